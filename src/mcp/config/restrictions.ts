/** What an entry takes away from a server. Each client's spelling is honoured, and one that we cannot keep throws. */
import { type Fields, isFiller, isRecord } from "../../core/args.ts";
import { fitsPattern } from "../../core/wildcards.ts";

/** Each is on unless an entry says `false`. */
export const SWITCHES = ["inheritEnv", "exposeResources", "sampling", "elicitation"] as const;

/** Tool names are patterns. Restrictions only add up: no later file or choice lifts one. */
export interface ServerRestrictions extends Partial<Record<(typeof SWITCHES)[number], boolean>> {
	/** A tool must be in each of these. */
	includeLists?: string[][];
	excludeTools?: string[];
	approveTools?: string[];
}

export function addUp(...all: ServerRestrictions[]): ServerRestrictions {
	const sum: ServerRestrictions = {};
	const includeLists = all.flatMap((one) => one.includeLists ?? []);
	if (includeLists.length > 0) sum.includeLists = includeLists;
	for (const key of ["excludeTools", "approveTools"] as const) {
		const patterns = new Set(all.flatMap((one) => one[key] ?? []));
		if (patterns.size > 0) sum[key] = [...patterns];
	}
	for (const key of SWITCHES) if (all.some((one) => one[key] === false)) sum[key] = false;
	return sum;
}

export const restricts = (restrictions: ServerRestrictions): boolean => Object.keys(addUp(restrictions)).length > 0;

/** Whether `after` takes away all that `before` does. */
export function keepsAll(before: ServerRestrictions, after: ServerRestrictions): boolean {
	const within = (part: string[] = [], whole: string[] = []): boolean => part.every((item) => whole.includes(item));
	return (
		within(before.excludeTools, after.excludeTools) &&
		within(before.approveTools, after.approveTools) &&
		(before.includeLists ?? []).every((list) => after.includeLists?.some((other) => within(other, list))) &&
		SWITCHES.every((key) => before[key] !== false || after[key] === false)
	);
}

/** Keys are compared in lower case, without `_` and `-`. */
const plainKey = (key: string): string => key.toLowerCase().replace(/[-_]/g, "");
const INCLUDES = /^(include|included|allow|allowed|enabled)tools$/;
const EXCLUDES = /^(exclude|excluded|deny|denied|disallowed|disabled|blocked)tools$/;
const SOUNDS_RESTRICTIVE =
	/allow|deny|denied|block|[a-z]list$|clude|approv|confirm|permission|polic|restrict|filter|sandbox|readonly|cafile|tools$|toolsets?$|^ask$|^tool(config|rule|access)|^disabled./;
/** These give more than another client's default, or only change how it shows tools, so nothing is lost without them. */
const HARMLESS = /^(autoapprove|alwaysallow|samplingautoapprove|allow(http|insecure|install))|(direct|proxy)tools$/;
/** Of regular expressions, shell patterns and lists in one string. Such a name would fit no tool. */
const FOREIGN_SYNTAX = /[\^$|{}[\]\\!,]/;

function toolNames(value: unknown, key: string): string[] {
	const isList = Array.isArray(value) && value.every((name) => typeof name === "string");
	if (!isList) throw new Error(`"${key}" must be a list of tool names`);
	// Gemini lets a name carry arguments in brackets.
	const names = value.map((name) => name.replace(/(?<=[a-z\d])\([^|]*\)$/i, ""));
	const foreign = names.find((name) => FOREIGN_SYNTAX.test(name));
	if (foreign) {
		throw new Error(`"${key}" must be names, one a string, with only * and ? as patterns, unlike ${foreign}`);
	}
	return names;
}

/** Codex's modes. `writes` asks for every tool, as only the server would vouch that one merely reads. */
function approvalIn(mode: unknown, tool: string, key: string): ServerRestrictions {
	if (mode === "prompt" || mode === "writes") return { approveTools: [tool] };
	if (mode === undefined || mode === "auto" || mode === "approve") return {};
	throw new Error(`"${key}" must be auto, prompt, writes or approve`);
}

/** One pair of a `tools` table: `include` or `exclude` with a list, or a tool with its switch or its settings. */
function readToolRule(name: string, rule: unknown): ServerRestrictions {
	if (Array.isArray(rule)) return readKey(`${name}Tools`, rule);
	if (typeof rule === "boolean") return rule ? {} : { excludeTools: [name] };
	if (!isRecord(rule)) throw new Error(`"tools.${name}" must be true, false or an object`);
	const { approval_mode, enabled, disabled, ...others } = rule;
	const isOff = enabled === false || disabled === true;
	const approval = approvalIn(approval_mode, name, `tools.${name}.approval_mode`);
	return addUp(approval, readServerRestrictions(others), isOff ? { excludeTools: [name] } : {});
}

function readKey(key: string, value: unknown): ServerRestrictions {
	const plain = plainKey(key);
	if (plain === "tools" && isRecord(value)) {
		return addUp(...Object.entries(value).map(([name, rule]) => readToolRule(name, rule)));
	}
	if (plain === "tools" && value === "*") return {};
	if (plain === "tools" || INCLUDES.test(plain)) return { includeLists: [toolNames(value, key)] };
	if (EXCLUDES.test(plain)) return { excludeTools: toolNames(value, key) };
	if (plain === "approvetools" && typeof value === "boolean") return value ? { approveTools: ["*"] } : {};
	if (plain === "approvetools") return { approveTools: toolNames(value, key) };
	if (plain === "defaulttoolsapprovalmode") return approvalIn(value, "*", key);
	const name = SWITCHES.find((known) => plainKey(known) === plain);
	if (name && typeof value !== "boolean") throw new Error(`"${key}" must be true or false`);
	if (name) return { [name]: value };
	const limits = !isFiller(value) || (/allow/.test(plain) && value !== null);
	if (limits && SOUNDS_RESTRICTIVE.test(plain) && !HARMLESS.test(plain)) {
		const known = "includeTools, excludeTools and approveTools";
		throw new Error(`"${key}" must be removed, as it looks like a restriction that Pi cannot keep (it has ${known})`);
	}
	return {};
}

export function readServerRestrictions(fields: Fields): ServerRestrictions {
	return addUp(...Object.entries(fields).map(([key, value]) => (value === null ? {} : readKey(key, value))));
}

const plainName = (name: string): string => name.toLowerCase().replace(/[\s_./:-]+/g, "_");

/**
 * What `pattern` says about the tools of `server` if it starts with that server's name, as other clients write it:
 * `github_delete_*`, `mcp__github__delete_*` and `github/delete_*` all give `delete_*`, and `mcp__github` gives `*`.
 */
export function withoutServer(pattern: string, server: string): string[] {
	const names = [plainName(server), plainName(server).replace(/_?mcp$/, "")];
	const whole = names.flatMap((name) => [`mcp_${name}`, `mcp_${name}*`, `${name}*`]);
	if (["*", "mcp_*", ...whole].includes(plainName(pattern))) return ["*"];
	// A star at the start stands for the server's name, and may run on into the tool's.
	const starred = /^(?:mcp_+)?(\*(?!__).*)/s.exec(pattern)?.slice(1) ?? [];
	const rests = [...pattern.matchAll(/[\s_./:-]+/g)].flatMap(({ index, 0: gap }) => {
		const head = plainName(pattern.slice(0, index));
		const isServer = names.some((name) => [head, head.replace(/^mcp_/, "")].some((one) => fitsPattern(one, name)));
		return isServer ? [pattern.slice(index + gap.length)] : [];
	});
	return [...starred, ...rests];
}

/** Whether one of `patterns` names the tool, bare or after its server's name. Case and separators do not count. */
export function namesTool(patterns: string[] = [], server: string, tool: string): boolean {
	return patterns
		.flatMap((pattern) => [pattern, ...withoutServer(pattern, server)])
		.some((pattern) => fitsPattern(plainName(pattern), plainName(tool)));
}

type Restricted = { name: string; entry: ServerRestrictions };

export function offersTool({ name, entry }: Restricted, tool: string): boolean {
	const included = (entry.includeLists ?? []).every((list) => namesTool(list, name, tool));
	return included && !namesTool(entry.excludeTools, name, tool);
}

export function needsApproval({ name, entry }: Restricted, tool: string): boolean {
	return namesTool(entry.approveTools, name, tool);
}
