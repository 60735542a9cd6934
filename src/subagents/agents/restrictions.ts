/**
 * What an agent file forbids, in the spellings of Claude Code, OpenCode, Cursor and Pi's other subagent packages.
 * A restriction is never ignored: it holds, or it takes the whole tool and says so, or it makes this throw.
 */
import { type Fields, fieldsIn, isFiller, isRecord } from "../../core/args.ts";
import type { CallRule, Verdict } from "./call-rules.ts";
import { type FrontMatter, type FrontMatterField, plainKey } from "./front-matter.ts";
import { isMcpTool, KNOWN_TOOLS, matcher, PI_TOOLS, piNames, READ_ONLY_TOOLS, type ToolAccess } from "./tool-names.ts";

export interface Restrictions extends ToolAccess {
	callRules: CallRule[];
	/** Where the agent gets less than its file means. Its results say so. */
	notes: string[];
}

/**
 * `partly`: after asking, or not for some commands or paths. Where no {@link CallRule} can hold that, it takes the tool.
 * `exception`: allowed for some commands or paths, which neither gives the tool nor takes it.
 */
type Effect = "allow" | "deny" | "partly" | "exception";

interface Rule {
	tool: string;
	effect: Effect;
	/** The verdict as written, by command or path. */
	patterns: Fields;
}

/** Tools that would do what a denied one does. */
const SAME_POWER: Record<string, string[]> = { read: ["grep"], bash: ["powershell"], mcp: ["mcp__*"] };
/** The tools whose calls can be judged one by one. The other two reach further tools. */
const JUDGED_TOOLS = KNOWN_TOOLS.filter((name) => name !== "mcp" && name !== "subagent");
/** Permissions that cut across tools. */
const NOT_ONE_TOOL =
	/^(external_?directory|path)|^(network|internet|web|filesystem|files|tools|special|default_?policy)$/i;
/** OpenCode's permissions for what a child cannot do anyway. */
const IDLE_PERMISSIONS = ["doom_loop", "plan_enter", "plan_exit"];
/** Claude Code's modes that forbid nothing by themselves. The parent's gates decide. */
const OPEN_MODES = ["default", "acceptedits", "auto", "bypasspermissions"];
/** The events at which a hook can block an agent. */
const BLOCKING_HOOK = /tool|stop|permission|prompt/;
const RESTRICTING_KEY = /allow|deny|denied|forbid|block|restrict|exclu|permis|sandbox|readonly|tools$/;
const RESTRICTING_TOP_KEY = /^max|timeout|budget|approv|^runner$|^launcher$/;

const cannotHold = (key: string): Error => new Error(`"${key.slice(0, 60)}" cannot be enforced here`);

export function isOn({ key, value }: FrontMatterField): boolean {
	const word = String(value ?? false).toLowerCase();
	if (["true", "yes", "on"].includes(word)) return true;
	if (["false", "no", "off"].includes(word)) return false;
	throw new Error(`"${key}" must be true or false`);
}

/** The names in a list or a line. One may have a rule in brackets, as `Bash(git diff:*)` does. */
export function namesIn({ key, value }: FrontMatterField): string[] {
	const items = [value ?? []].flat();
	if (items.some((item) => typeof item !== "string")) throw new Error(`"${key}" must be a list of names`);
	return items.join(",").match(/[^\s,;("']+(?: ?\([^)]*\))?/g) ?? [];
}

/** `bash`, from `Bash(git diff:*)`. */
const toolOf = (name: string): string => name.replace(/ ?\(.*/s, "").toLowerCase();

/** `git diff:*`, from `Bash(git diff:*)`. */
const patternOf = (name: string): string => /\((.*)\)/s.exec(name)?.[1] ?? "*";

function effectOf(value: unknown, key: string): Effect {
	if (isRecord(value)) {
		const effects = new Set(Object.values(value).map((inner) => effectOf(inner, key)));
		if (effects.has("deny") && effects.size === 1 && "*" in value) return "deny";
		if (effects.has("deny") || effects.has("partly")) return "partly";
		return "*" in value ? "allow" : "exception";
	}
	const word = String(value).toLowerCase();
	if (word === "allow" || word === "true") return "allow";
	if (word === "deny" || word === "false") return "deny";
	if (word === "ask") return "partly";
	throw new Error(`"${key}" must hold allow, ask or deny`);
}

function ruleOn(name: string, written: unknown, key: string): Rule {
	const patterns = isRecord(written) && !name.includes("(") ? written : { [patternOf(name)]: written };
	return { tool: toolOf(name), effect: effectOf(patterns, key), patterns };
}

/** One effect for every tool, a map from tool to effect, or a list of `{ action, resource, effect }`. */
function rulesIn({ key, value }: FrontMatterField): Rule[] {
	if (Array.isArray(value)) {
		return value.map((item) => {
			if (!isRecord(item) || typeof item.action !== "string") throw cannotHold(key);
			return ruleOn(item.action, { [String(item.resource ?? "*")]: item.effect }, key);
		});
	}
	const byTool = isRecord(value) ? value : { "*": value ?? "allow" };
	return Object.entries(byTool).map(([name, written]) => ruleOn(name, written, key));
}

function keepOnly(access: Restrictions, names: string[]): void {
	const { tools = ["*"] } = access;
	access.tools = [...new Set([...tools.filter(matcher(names)), ...names.filter(matcher(tools))])];
}

function deny(access: Restrictions, written: string): void {
	access.deniedTools.push(...piNames(written).flatMap((name) => [name, ...(SAME_POWER[name] ?? [])]));
}

function noteLoss(access: Restrictions, tool: string, key: string): void {
	access.notes.push(`It went without ${tool}: its file's "${key}" allows only part of that, which cannot be enforced.`);
}

/** Leaves the agent a tool under rules for each call. Returns false, and does nothing, if those cannot hold `patterns`. */
function judgeEachCall(access: Restrictions, written: string, patterns: Fields): boolean {
	const [tool = written] = piNames(written);
	const verdicts = Object.entries(patterns).map(([pattern, word]) => ({ pattern, word: String(word).toLowerCase() }));
	const canHold = tool === "bash" ? ["allow", "ask", "deny"] : ["allow", "ask"];
	if (!JUDGED_TOOLS.includes(tool) || !verdicts.every(({ word }) => canHold.includes(word))) return false;

	const named = (verdict: Verdict): string[] =>
		verdicts.filter(({ pattern, word }) => word === verdict && pattern !== "*").map(({ pattern }) => pattern);
	const commands = { allow: tool === "bash" ? named("allow") : [], ask: named("ask"), deny: named("deny") };
	const otherwise = verdicts.some(({ pattern, word }) => pattern === "*" && word === "deny") ? "deny" : "ask";
	access.callRules.push({ tool, commands, otherwise });
	// A child of its own, or a tool of the same power, would not be under the rules.
	access.deniedTools.push("subagent", ...(SAME_POWER[tool] ?? []), ...(written === tool ? [] : [written]));
	return true;
}

/** OpenCode calls an MCP tool `server_tool`. */
function asMcpTool(name: string): string[] {
	const isOwn = isMcpTool(name) || piNames(name).some((tool) => KNOWN_TOOLS.includes(tool));
	return !isOwn && /\w[_*]/.test(name) ? [`mcp__${name.replace(/_+/g, "*")}`] : [];
}

/** A rule for `*` overrides those before it, and those after it are its exceptions. */
function applyRules(access: Restrictions, field: FrontMatterField): void {
	const rules = rulesIn(field).filter(({ tool, effect }) => effect !== "exception" && !IDLE_PERMISSIONS.includes(tool));
	const allowed = (some: Rule[]): string[] =>
		some.filter(({ effect }) => effect === "allow").flatMap(({ tool }) => piNames(tool));
	const defaultAt = rules.findLastIndex(({ tool }) => tool === "*");
	const byDefault = rules[defaultAt]?.effect ?? "allow";
	const judged: string[] = [];
	for (const [index, { tool, effect, patterns }] of rules.entries()) {
		if (effect === "allow" || tool === "*") continue;
		if (NOT_ONE_TOOL.test(tool)) throw cannotHold(`${field.key}.${tool}`);
		// OpenCode's `edit` covers every way of writing a file.
		const alsoWrite = tool === "edit" && !allowed(rules).includes("write") ? ["write"] : [];
		const names = [tool, ...alsoWrite];
		const verdicts = byDefault === "deny" ? { "*": "deny", ...patterns } : patterns;
		if (effect === "partly" && names.every((name) => judgeEachCall(access, name, verdicts))) {
			if (index > defaultAt) judged.push(...names.flatMap(piNames));
			continue;
		}
		if (effect === "partly") noteLoss(access, tool, field.key);
		for (const name of [...names, ...asMcpTool(tool)]) deny(access, name);
	}
	if (byDefault === "partly") noteLoss(access, "most tools", field.key);
	if (byDefault !== "allow") keepOnly(access, [...allowed(rules.slice(defaultAt + 1)), ...judged]);
}

function applyAllowList(access: Restrictions, field: FrontMatterField): void {
	if (field.value === null) throw new Error(`"${field.key}" is empty. Write [] for no tools, or remove it for all`);
	const isAll = typeof field.value === "string" && /^(all( tools)?|inherit)$/i.test(field.value);
	const names = isAll ? ["*"] : namesIn(field).map((name) => name.replace(/ ?\(\*\)$/, ""));
	const whole = names.filter((name) => !name.includes("(")).flatMap(piNames);
	const inPart = names.filter((name) => name.includes("(") && !whole.includes(toolOf(name)));
	const kept = [...whole];
	for (const [tool, rules] of Map.groupBy(inPart, toolOf)) {
		const allowed = Object.fromEntries(rules.map((name) => [patternOf(name), "allow"]));
		if (judgeEachCall(access, tool, { ...allowed, "*": "deny" })) kept.push(...piNames(tool));
		else noteLoss(access, tool, field.key);
	}
	if (access.tools) keepOnly(access, kept);
	else access.tools = kept;
}

function applyDenyList(access: Restrictions, field: FrontMatterField): void {
	for (const name of namesIn(field)) {
		const tool = toolOf(name);
		const pattern = patternOf(name);
		if (pattern !== "*" && judgeEachCall(access, tool, { [pattern]: "deny" })) continue;
		deny(access, tool);
		if (!name.includes("(")) continue;
		noteLoss(access, tool, field.key);
		// In Claude Code, a rule on paths for one of these holds for both.
		if (tool === "edit" || tool === "write") access.deniedTools.push("edit", "write");
	}
}

function applyServers(access: Restrictions, field: FrontMatterField): void {
	if ([field.value].flat().some((item) => isRecord(item) && !isFiller(item))) {
		throw new Error(`"${field.key}" can only name servers. Define them in mcp.json`);
	}
	access.servers = isFiller(field.value) ? [] : namesIn(field).map((name) => `mcp__${name}`);
	const { tools = ["*"] } = access;
	if (!tools.some(isMcpTool)) access.tools = [...tools, ...access.servers];
}

function isReadOnly(fields: FrontMatter): boolean {
	const mode = fields.takeText("permissionMode")?.toLowerCase() ?? "default";
	if (mode !== "plan" && !OPEN_MODES.includes(mode)) throw cannotHold(`permissionMode: ${mode}`);
	const sandbox = fields.takeText("sandboxMode");
	if (sandbox && sandbox !== "read-only") throw cannotHold(`sandbox_mode: ${sandbox}`);
	return fields.take("readonly").some(isOn) || mode === "plan" || sandbox !== undefined;
}

/** Which extension a tool comes from is not known here, so any choice among them leaves Pi's own tools. */
function limitsExtensions(fields: FrontMatter): boolean {
	const chosen = fields.take("extensions").filter(({ value }) => value !== true);
	const excluded = fields.take("excludeExtensions").filter(({ value }) => !isFiller(value));
	return fields.take("isolated").some(isOn) || chosen.length + excluded.length > 0;
}

function checkHooks(access: Restrictions, { key, value }: FrontMatterField): void {
	if (isFiller(value)) return;
	if (!isRecord(value)) throw cannotHold(key);
	const blocking = Object.keys(value).find((event) => BLOCKING_HOOK.test(plainKey(event)));
	if (blocking) throw cannotHold(`${key}.${blocking}`);
	access.notes.push("The hooks in its file were not run.");
}

/** Refuses a key that we do not know but that reads as a restriction, as a misspelt one does. */
function checkUnread({ key, value }: FrontMatterField): void {
	if (value === null) return;
	if (RESTRICTING_KEY.test(plainKey(key)) || RESTRICTING_TOP_KEY.test(plainKey(key))) throw cannotHold(key);
	const inner = Object.keys(fieldsIn(value)).find((name) => RESTRICTING_KEY.test(plainKey(name)));
	if (inner) throw cannotHold(`${key}.${inner}`);
}

/** Call it once the other fields have been taken. */
export function readRestrictions(fields: FrontMatter): Restrictions {
	const access: Restrictions = { deniedTools: [], callRules: [], notes: [] };
	for (const field of fields.take("tools", "tool", "allowedTools")) {
		if (isRecord(field.value)) applyRules(access, field);
		else applyAllowList(access, field);
	}
	for (const field of fields.take("mcpServers")) applyServers(access, field);
	for (const field of fields.take("permission", "permissions")) applyRules(access, field);
	for (const field of fields.take("disallowedTools", "deniedTools", "excludeTools")) applyDenyList(access, field);
	if (isReadOnly(fields)) keepOnly(access, READ_ONLY_TOOLS);
	if (limitsExtensions(fields)) keepOnly(access, PI_TOOLS);
	const nesting = fields.take("allowNestedSubagents", "allowedAgents", "allowedSubagents", "maxSubagentDepth");
	if (nesting.some(({ value }) => value !== true)) deny(access, "subagent");
	for (const field of fields.take("hooks")) checkHooks(access, field);
	for (const field of fields.unread) checkUnread(field);
	return access;
}
