/** Restrictions that a file puts on its servers from outside their entries, as other clients' settings do. */
import { type Fields, fieldsIn, isRecord } from "../../core/args.ts";
import { fitsPattern } from "../../core/wildcards.ts";
import { addUp, readServerRestrictions, type ServerRestrictions, withoutServer } from "./restrictions.ts";

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textsOf = (value: unknown): string[] => listOf(value).filter((item) => typeof item === "string");

/** The file's `settings`, in pi-mcp-adapter's spelling. They hold for the servers of every file. Throws if one is bad. */
export function settingsRestrictions(json: Fields): ServerRestrictions {
	// People also put these beside the servers.
	const { approveTools = null, includeTools = null } = json;
	return addUp(readServerRestrictions(fieldsIn(json.settings)), readServerRestrictions({ approveTools, includeTools }));
}

/** Claude Code's and Cursor's `permissions`. A rule about arguments, in brackets, is taken for the whole tool. */
function claudeRules({ permissions }: Fields, server: string): ServerRestrictions {
	const toolsIn = (rules: unknown): string[] =>
		textsOf(rules)
			.map((rule) => rule.replace(/^Mcp\((.*):(.*)\)$/, "mcp__$1__$2"))
			.filter((rule) => rule.startsWith("mcp__") || rule === "*")
			.flatMap((rule) => withoutServer(rule.replace(/\(.*/s, ""), server));
	const { deny, ask } = fieldsIn(permissions);
	return { excludeTools: toolsIn(deny), approveTools: toolsIn(ask) };
}

/** OpenCode's `tools`, `permission` and `permissions`, where a later rule makes an exception to an earlier one. */
function openCodeRules({ tools, permission, permissions }: Fields, server: string): ServerRestrictions {
	const rules: [pattern: unknown, effect: unknown][] = [
		...Object.entries(fieldsIn(tools)),
		...Object.entries(typeof permission === "string" ? { "*": permission } : fieldsIn(permission)),
		...listOf(permissions).map((rule): [unknown, unknown] => [fieldsIn(rule).action, fieldsIn(rule).effect]),
	];
	let only: string[] | undefined;
	let excludeTools: string[] = [];
	let approveTools: string[] = [];
	for (const [pattern, given] of rules) {
		const named = withoutServer(String(pattern), server);
		const effects = isRecord(given) ? Object.values(given) : [given];
		const denies = effects.includes(false) || effects.includes("deny");
		// `tools` and `permission` are separate gates, so a general yes in one lifts nothing in the other.
		const isGeneralYes = pattern === "*" && !denies;
		if (named.includes("*") && !isGeneralYes) {
			only = denies ? [] : undefined;
			excludeTools = [];
			approveTools = [];
		} else if (denies) excludeTools.push(...named);
		else if (!isGeneralYes) only?.push(...named);
		if (effects.includes("ask")) approveTools.push(...named);
	}
	return { includeLists: only && [only], excludeTools, approveTools };
}

/** Gemini's `tools.exclude`. A name with brackets is a rule about its shell. */
function geminiRules({ tools, excludeTools }: Fields): ServerRestrictions {
	const names = [...textsOf(fieldsIn(tools).exclude), ...textsOf(excludeTools)];
	return { excludeTools: names.filter((name) => !name.includes("(")) };
}

export function fileRestrictions(json: Fields, server: string): ServerRestrictions {
	return addUp(claudeRules(json, server), openCodeRules(json, server), geminiRules(json));
}

/** Whether Gemini's or Claude Code's lists of servers keep this one from running. */
export function switchesOff(json: Fields, name: string, entry: { command?: string; args?: string[]; url?: string }) {
	function isThisServer(item: unknown): boolean {
		const { serverName = item, serverUrl, serverCommand } = fieldsIn(item);
		if (typeof serverUrl === "string") return fitsPattern(serverUrl, entry.url ?? "");
		if (Array.isArray(serverCommand)) return String(serverCommand) === String([entry.command, ...(entry.args ?? [])]);
		return serverName === name;
	}
	const { allowed, excluded } = fieldsIn(json.mcp);
	const allowLists = [allowed, json.allowMCPServers, json.allowedMcpServers].filter(Array.isArray);
	const denyLists = [excluded, json.excludeMCPServers, json.deniedMcpServers, json.disabledMcpServers];
	const denied = [...denyLists, json.disabledMcpjsonServers].flatMap(listOf);
	return denied.some(isThisServer) || allowLists.some((list) => !list.some(isThisServer));
}
