/** One option's value, with where it came from. */
import { MASK, maskUserInfo } from "../secrets.ts";
import type { OptionSchema } from "./schema.ts";

export interface Setting {
	/** Such as `web.fetch.maxBytes`. */
	key: string;
	value: unknown;
	schema: OptionSchema;
	/** Absent for a default. */
	file?: string;
}

/** A key or value that was left out. For an unknown key, `schema` is that of the block around it. */
export interface Mistake extends Setting {
	kind: "unknown key" | "bad value" | "user only";
}

/** A setting's value as it may be shown: no secret, and no password in an address. */
export function displayValue({ value, schema }: Setting): string {
	if (value === undefined) return "not set";
	if (schema.writeOnly) return MASK;
	return JSON.stringify(value, (_key, part) => (typeof part === "string" ? maskUserInfo(part) : part));
}
