/** Words for a mistake in a config file. Loaded only when there is one. */
import type { Problem } from "../contracts.ts";
import { displayPath } from "../files.ts";
import { nearest } from "../nearest.ts";
import { ConfigSchema, type OptionSchema } from "./schema.ts";
import { displayValue, type Mistake } from "./setting.ts";

function allKeys(schema: OptionSchema, prefix = ""): string[] {
	return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
		prefix + name,
		...allKeys(field, `${prefix}${name}.`),
	]);
}

function nearestKey({ key, schema }: Mistake): string | undefined {
	const nameAt = key.lastIndexOf(".") + 1;
	const name = key.slice(nameAt);
	// A right name in the wrong block is as common as a misspelling.
	const elsewhere = allKeys(ConfigSchema).filter((known) => `.${known}`.endsWith(`.${name}`));
	if (elsewhere.length > 0) return nearest(key, elsewhere)[0];
	return key.slice(0, nameAt) + nearest(name, Object.keys(schema.properties ?? {}))[0];
}

function expected(schema: OptionSchema): string {
	if (schema.examples) return `a value like ${JSON.stringify(schema.examples[0])}`;
	if (schema.anyOf) return `${expected(schema.anyOf[0] ?? {})}, or a list of them`;
	if (schema.enum) return `one of ${schema.enum.join(", ")}`;
	if (schema.properties) return schema.properties.enabled ? "true, false or an object" : "an object";
	if (schema.type === "integer") return `a whole number from ${schema.minimum} to ${schema.maximum}`;
	if (schema.type === "boolean") return "true or false";
	const kind = schema.type === "array" ? "a list of strings" : "a string";
	const [example] = Array.isArray(schema.default) ? schema.default : [];
	const purpose = schema.description?.replace(/\.$/, "");
	return `${kind}${example ? ` like "${example}"` : ""} (${purpose})`;
}

export function explainMistake(mistake: Mistake, path: string, userPath: string): Problem {
	const { key, value, schema, kind } = mistake;
	const file = displayPath(path);
	if (kind === "user only") {
		return { message: `${file}: a project cannot set "${key}".`, cure: `Move it to ${displayPath(userPath)}.` };
	}
	if (kind === "unknown key") {
		const meant = nearestKey(mistake);
		const cure = meant === key ? "Write each part of it as a nested object." : `Did you mean "${meant}"?`;
		return { message: `${file}: unknown key "${key}".`, cure };
	}
	const choices = (schema.anyOf?.[0] ?? schema).enum;
	const guess =
		choices && typeof value === "string" ? ` Did you mean "${nearest(value, choices.map(String))[0]}"?` : "";
	// A block given as a list or string may hold a secret.
	const shown = schema.properties ? "that value" : displayValue(mistake).slice(0, 80);
	return { message: `${file}: "${key}" cannot be ${shown}.`, cure: `Use ${expected(schema)}.${guess}` };
}
