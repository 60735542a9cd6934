/**
 * Lets a fork search. It sends its parent's tools, which mostly lack `grep`, `find` and `ls`, and many providers let a
 * model call only what is declared. So it asks for those through the path of a `read`.
 */
import { isRecord } from "../../core/args.ts";
import { LOOKUPS, SHELLS } from "../tools/place.ts";

export interface Call {
	name: string;
	args: unknown;
}

const FORMS: Record<string, string> = { grep: "DIR?grep=REGEX", find: "DIR?find=GLOB", ls: "DIR?ls" };
const SEARCH = /^(.*?)\?(?:(grep|find)=(.+)|ls)$/s;

/** What to tell a fork that has no other way to search. `usable` are those of its `tools` that it is shown. */
export function searchRules(tools: string[], usable: string[]): string[] {
	const hidden = LOOKUPS.filter((name) => tools.includes(name) && !usable.includes(name));
	if (hidden.length === 0 || !usable.includes("read") || SHELLS.some((name) => usable.includes(name))) return [];
	return [`To search, call read with a path of this form: ${hidden.map((name) => FORMS[name]).join(", ")}`];
}

/** The lookup that a `read` stands for, or else the call as it is. */
export function asLookup(call: Call): Call {
	const { name, args } = call;
	const match = name === "read" && isRecord(args) && SEARCH.exec(String(args.path));
	if (!match) return call;
	const [, path, lookup = "ls", pattern] = match;
	return { name: lookup, args: { ...(pattern && { pattern }), path: path || "." } };
}
