/** Reading a server's JSON Schema, mending it, and making arguments fit it. */
import { unescape as percentDecode } from "node:querystring";
import { type Fields, isRecord, unquoteJson } from "../../core/args.ts";

/** A schema can refer to itself. */
const MAX_REFERENCES = 4;
const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const SUBSCHEMAS = ["items", "prefixItems", "additionalProperties", "propertyNames", "anyOf", "oneOf", "allOf"];
const SUBSCHEMAS_BY_NAME = ["properties", "$defs", "definitions"];

const pathOf = (reference: string): string[] =>
	reference.split("/").map((key) => percentDecode(key).replaceAll("~1", "/").replaceAll("~0", "~"));

function follow(reference: unknown, root: Fields): unknown {
	if (typeof reference !== "string" || !/^#($|\/)/.test(reference)) return undefined;
	return pathOf(reference)
		.slice(1)
		.reduce<unknown>((at, key) => (at as Fields | undefined)?.[key], root);
}

/** The plain schemas that `schema` stands for, through references and unions. */
export function alternatives(schema: unknown, root: Fields, depth = 0): Fields[] {
	if (!isRecord(schema) || depth > MAX_REFERENCES) return [{}];
	if (schema.$ref) return alternatives(follow(schema.$ref, root), root, depth + 1);
	const union = schema.anyOf ?? schema.oneOf ?? schema.allOf;
	if (Array.isArray(union) && !schema.type) return union.flatMap((one) => alternatives(one, root, depth + 1));
	return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

export const propertiesOf = (schema: Fields): [string, unknown][] =>
	isRecord(schema.properties) ? Object.entries(schema.properties) : [];

function compiles(pattern: unknown): boolean {
	try {
		return new RegExp(pattern as string) instanceof RegExp;
	} catch {
		// Such as Python's `(?P<name>…)`.
		return false;
	}
}

/** Pi checks arguments before the server sees them. This takes out what would make it refuse calls that the server takes. */
export function mendSchema(schema: unknown, root: Fields): unknown {
	if (typeof schema === "boolean") return schema;
	if (!isRecord(schema)) return {};
	const { format, nullable, ...mended } = schema;
	if (!compiles(mended.pattern)) delete mended.pattern;
	if (!isRecord(follow(mended.$ref, root))) delete mended.$ref;
	if (![mended.type].flat().every((type) => TYPES.includes(type))) delete mended.type;
	if (nullable === true && typeof mended.type === "string") mended.type = [mended.type, "null"];
	// A format is only a hint: Notion asks for a `uuid`, and takes one without dashes.
	if (typeof format === "string") mended.description = [mended.description, `(${format})`].filter(Boolean).join(" ");
	const mend = (one: unknown): unknown => mendSchema(one, root);
	for (const [key, value] of Object.entries(mended)) {
		if (SUBSCHEMAS.includes(key)) mended[key] = Array.isArray(value) ? value.map(mend) : mend(value);
		if (!SUBSCHEMAS_BY_NAME.includes(key)) continue;
		mended[key] = Object.fromEntries(
			Object.entries(isRecord(value) ? value : {}).map(([name, one]) => [name, mend(one)]),
		);
	}
	return mended;
}

/** Servers made from an API's spec repeat all its definitions in every tool, which `describe` and each start would pay for. */
export function withoutUnusedDefinitions(schema: Fields): Fields {
	const { $defs, ...rest } = schema;
	if (!isRecord($defs)) return schema;
	const used = new Map<string, unknown>();
	const unread: unknown[] = [rest];
	for (const part of unread) {
		for (const [, quoted = ""] of JSON.stringify(part).matchAll(/"\$(?:ref|dynamicRef)":("(?:[^"\\]|\\.)*")/g)) {
			const [start, block, name = ""] = pathOf(JSON.parse(quoted));
			// An anchor or an address could mean any of them.
			if (start !== "#") return schema;
			if (block !== "$defs" || used.has(name) || !Object.hasOwn($defs, name)) continue;
			used.set(name, $defs[name]);
			unread.push($defs[name]);
		}
	}
	return used.size > 0 ? { ...rest, $defs: Object.fromEntries(used) } : rest;
}

/** Parses JSON text where the schema wants an object or a list, and would not take text. */
export function fitToSchema(value: unknown, schema: unknown, root: Fields): unknown {
	const options = alternatives(schema, root);
	const object = options.find((one) => one.type === "object" || one.properties);
	const list = options.find((one) => one.type === "array");
	const takesText = options.some((one) => one.type === "string" || !(one.type || one.properties));
	const parsed = (object || list) && !takesText ? unquoteJson(value) : value;
	if (list && Array.isArray(parsed)) return parsed.map((item) => fitToSchema(item, list.items, root));
	if (!object || !isRecord(parsed)) return parsed;
	const fields = new Map(propertiesOf(object));
	return Object.fromEntries(
		Object.entries(parsed).map(([key, field]) => [key, fitToSchema(field, fields.get(key), root)]),
	);
}
