/** A tool's JSON Schema as a line that a model can call it from. */
import type { Fields } from "../../core/args.ts";
import { safeLine, shorten } from "../../core/text.ts";
import type { ListedTool } from "./catalog.ts";
import { alternatives, propertiesOf, requiredOf } from "./schema.ts";

const MAX_SIGNATURE_CHARS = 420;
const MAX_SUMMARY_CHARS = 140;
const MAX_CHOICES = 8;

/** `levels` is how many objects deep fields are still spelled out. A list counts half, so that lists of lists end. */
function plainType(schema: Fields, root: Fields, levels: number): string {
	const choices = "const" in schema ? [schema.const] : schema.enum;
	if (Array.isArray(choices)) {
		const shown = choices.slice(0, MAX_CHOICES).map((choice) => JSON.stringify(choice));
		return shown.join("|") + (choices.length > MAX_CHOICES ? "|…" : "");
	}
	if (schema.type === "array") {
		const item = levels < -1 ? "any" : typeOf(schema.items, root, levels - 0.5);
		return /^(\w+|\{.*\})$/.test(item) ? `${item}[]` : `(${item})[]`;
	}
	if (propertiesOf(schema).length > 0) return levels > 0 ? `{${fieldsOf(schema, root, levels - 1)}}` : "object";
	return typeof schema.type === "string" ? schema.type : "any";
}

function typeOf(schema: unknown, root: Fields, levels: number): string {
	return [...new Set(alternatives(schema, root).map((one) => plainType(one, root, levels)))].join("|");
}

function fieldsOf(schema: Fields, root: Fields, levels: number, typeOptional = true): string {
	const required = requiredOf(schema);
	const fields = propertiesOf(schema).map(([name, field]) => {
		if (required.includes(name)) return `${name}: ${typeOf(field, root, levels)}`;
		return typeOptional ? `${name}?: ${typeOf(field, root, levels)}` : `${name}?`;
	});
	return fields.join(", ");
}

/** `id(path: string, lines?: number)`, with as much detail as fits. */
export function signature({ id, parameters }: ListedTool): string {
	let fields = fieldsOf(parameters, parameters, 1);
	if (fields.length > MAX_SIGNATURE_CHARS) fields = fieldsOf(parameters, parameters, 0);
	if (fields.length > MAX_SIGNATURE_CHARS) fields = fieldsOf(parameters, parameters, 0, false);
	return `${id}(${shorten(safeLine(fields), MAX_SIGNATURE_CHARS)})`;
}

/** The first line of the description, cut at a sentence where one ends in time. */
export function toolSummary({ description }: Pick<ListedTool, "description">): string {
	const line = safeLine(description.slice(0, 1000).split(/\n\s*\n|\n(?=[^a-z])/, 1)[0] ?? "");
	if (line.length <= MAX_SUMMARY_CHARS) return line;
	return /^.{20,}[.!?](?= )/.exec(line.slice(0, MAX_SUMMARY_CHARS))?.[0] ?? shorten(line, MAX_SUMMARY_CHARS);
}
