/** Reading a server's JSON Schema, and mending it. */
import { unescape as percentDecode } from "node:querystring";
import { type Fields, fieldsIn, isRecord } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";

/** A schema can refer to itself. */
const MAX_REFERENCES = 5;
const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const SUBSCHEMAS = [
	"items",
	"prefixItems",
	"additionalProperties",
	"propertyNames",
	"anyOf",
	"oneOf",
	"allOf",
	"contains",
	"then",
	"else",
	"additionalItems",
	"unevaluatedItems",
	"unevaluatedProperties",
];
const SUBSCHEMAS_BY_NAME = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

const NEVER_EMPTY_FORMAT = /date|time|duration|email|hostname|ipv[46]|uuid|^(ur[il]|iri)$/;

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

export const requiredOf = (schema: Fields): string[] => (Array.isArray(schema.required) ? schema.required : []);

/** Undefined for a pattern that JavaScript cannot compile, such as Python's `(?P<name>…)`. */
const compile = (pattern: string, flags = ""): RegExp | undefined => attempt(() => new RegExp(pattern, flags));

/**
 * Turns `format` and `pattern` into hints. Notion asks for a `uuid` and takes one without dashes, and a pattern means
 * one thing in Python and another here. That they refuse an empty string is kept, so that it is known for a filler.
 */
function withHints({ format, pattern, ...schema }: Fields): Fields {
	const hints: string[] = [];
	let takesEmpty = true;
	if (typeof format === "string") {
		hints.push(`(${format})`);
		takesEmpty = !NEVER_EMPTY_FORMAT.test(format);
	}
	if (typeof pattern === "string") {
		hints.push(`(pattern: ${pattern})`);
		takesEmpty &&= compile(pattern.replace(/\\[AZz]/g, ""))?.test("") ?? true;
	}
	if (hints.length > 0) schema.description = [schema.description, ...hints].filter(Boolean).join(" ");
	if (!takesEmpty) schema.minLength ??= 1;
	return schema;
}

/** OpenAPI's `nullable`, or a default of null, as JSON Schema says it. */
function withNull({ nullable, ...schema }: Fields): Fields {
	if (nullable !== true && schema.default !== null) return schema;
	if (alternatives(schema, {}).some(({ type }) => type === "null")) return schema;
	if (typeof schema.type !== "string" && !schema.enum) return nullable ? { anyOf: [schema, { type: "null" }] } : schema;
	if (typeof schema.type === "string") schema.type = [schema.type, "null"];
	if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum = [...schema.enum, null];
	return schema;
}

/** The schema without what would make Pi, which checks arguments first, refuse calls that the server takes. */
export function mendSchema(schema: unknown, root: Fields): unknown {
	if (typeof schema === "boolean") return schema;
	if (!isRecord(schema)) return {};
	const mended = withHints(schema);
	if (isRecord(follow(mended.$ref, root))) mended.$ref = String(mended.$ref).replace(/\/oneOf(?=\/\d)/g, "/anyOf");
	else delete mended.$ref;
	if (![mended.type].flat().every((type) => TYPES.includes(type))) delete mended.type;
	// Older drafts have these as flags.
	for (const key of ["required", "exclusiveMinimum", "exclusiveMaximum"]) {
		if (typeof mended[key] === "boolean") delete mended[key];
	}
	if (!Object.keys(mended.patternProperties ?? {}).every((pattern) => compile(pattern, "u"))) {
		delete mended.patternProperties;
		delete mended.additionalProperties;
	}
	// Mending makes a schema take more, which would make these take less. So the server judges them.
	for (const key of ["not", "if"]) {
		if (/"(pattern\w*|format|\$ref)":/.test(JSON.stringify(mended[key]))) delete mended[key];
	}
	// Branches that differed only by a hint now both fit.
	if (mended.oneOf && !mended.anyOf) {
		mended.anyOf = mended.oneOf;
		delete mended.oneOf;
	}
	const mend = (one: unknown): unknown => mendSchema(one, root);
	for (const [key, value] of Object.entries(mended)) {
		if (SUBSCHEMAS.includes(key)) mended[key] = Array.isArray(value) ? value.map(mend) : mend(value);
		if (SUBSCHEMAS_BY_NAME.includes(key)) {
			const named = Object.entries(fieldsIn(value));
			mended[key] = Object.fromEntries(named.map(([name, one]) => [name, mend(one)]));
		}
	}
	return withNull(mended);
}

/** The schema with only the `$defs` that it uses. Servers made from an API's spec repeat them all in every tool. */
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
