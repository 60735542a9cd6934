/** Tool arguments: what models really send, made regular in `prepareArguments`, before Pi checks the schema. */
import { isDeepStrictEqual } from "node:util";
import { advisedError } from "./errors.ts";

export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function ifText(value: unknown): string | undefined {
	return typeof value === "string" ? value : undefined;
}

/** The fields of an object. Anything else has none. */
export function fieldsIn(value: unknown): Fields {
	return isRecord(value) ? value : {};
}

/** Parses an array or object that was sent as a JSON string. Anything else is returned as it is. */
export function unquoteJson(value: unknown): unknown {
	if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
	try {
		return JSON.parse(value);
	} catch {
		// Text may start with a bracket. Where a list or object was due, the schema check names the field.
		return value;
	}
}

/** A copy of an object without its `null` fields, which models send for "not set". `name` is for the error. */
export function looseObject(value: unknown, name = "arguments"): Fields {
	const parsed = unquoteJson(value) ?? {};
	if (!isRecord(parsed)) throw new Error(`${name} must be an object, not ${JSON.stringify(parsed).slice(0, 80)}.`);
	return Object.fromEntries(Object.entries(parsed).filter(([, field]) => field != null));
}

/** Whether `value` is what a model that must fill every field sends for "not set". */
export function isFiller(value: unknown): boolean {
	if (typeof value === "string") return value.trim() === "";
	if (typeof value === "object" && value !== null) return Object.values(value).every(isFiller);
	return !value;
}

/**
 * {@link looseObject} without its fillers: `""`, `0`, `false`, and lists and objects that hold nothing else. What
 * remains is unchanged, so call it on each nested object too. Fields in `keep` stay, as their blank has a meaning.
 */
export function withoutFillers(value: unknown, { name = "arguments", keep = [] as readonly string[] } = {}): Fields {
	const fields = Object.entries(looseObject(value, name));
	return Object.fromEntries(fields.filter(([key, field]) => keep.includes(key) || !isFiller(field)));
}

/** A list, from a list, a JSON string or one bare item. */
export function looseList(value: unknown): unknown[] | undefined {
	const parsed = unquoteJson(value);
	if (parsed == null) return undefined;
	return Array.isArray(parsed) ? parsed : [parsed];
}

/** A copy of `fields` with other spellings renamed, as in `{ multiSelect: ["multiple"] }`. They must agree. */
export function mergeAliases(fields: Fields, aliases: Record<string, readonly string[]>): Fields {
	const merged = { ...fields };
	for (const [name, spellings] of Object.entries(aliases)) {
		const [first, ...others] = [name, ...spellings].filter((spelling) => fields[spelling] !== undefined);
		if (first === undefined) continue;
		const rival = others.find((other) => !isDeepStrictEqual(fields[other], fields[first]));
		if (rival) throw advisedError(`"${first}" and "${rival}" mean the same but disagree.`, `Send only "${name}".`);
		for (const spelling of spellings) delete merged[spelling];
		merged[name] = fields[first];
	}
	return merged;
}
