/** Agent files: Markdown with YAML front matter, in Pi's spelling or Claude Code's. */
import { existsSync, readdirSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord, mergeAliases } from "../../core/args.ts";
import type { ProjectFile } from "../../core/consent.ts";
import type { Problem } from "../../core/contracts.ts";
import { displayPath, readUserFile } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";

export interface Agent {
	name: string;
	description: string;
	prompt: string;
	model?: string;
	thinking?: ThinkingLevel;
	/** Names, which may hold `*`. Absent means all that the parent can share. */
	tools?: string[];
	deniedTools: string[];
	/** It always works in a copy of the project. */
	isolated?: boolean;
}

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const BUILT_IN_NAMES = ["scout", "worker", "reviewer", "oracle"];
const BUILT_IN_FOLDER = fileURLToPath(new URL("../../../agents", import.meta.url));

/** Claude Code's names that differ from Pi's by more than case. */
const PI_TOOL_NAMES = new Map([
	["glob", "find"],
	["multiedit", "edit"],
	["webfetch", "web_fetch"],
	["websearch", "web_search"],
	["askuserquestion", "ask_user_question"],
	["task", "subagent"],
	["agent", "subagent"],
]);

function readFields(text: string): { fields: Fields; body: string } {
	const yaml = text
		.trimStart()
		// Text that was pasted from a web page has no-break spaces, which YAML does not take for spaces.
		.replaceAll("\u00a0", " ")
		// Claude Code writes descriptions with bare colons, which YAML accepts only in a block.
		.replace(/^(description:)[ \t]+(?=[^\s"'>|])/im, "$1 >-\n ");
	const { frontmatter, body } = parseFrontmatter(yaml);
	if (!isRecord(frontmatter) || Object.keys(frontmatter).length === 0) {
		throw new Error("it must start with a name and description between two --- lines");
	}
	const entries = Object.entries(frontmatter).filter(([, value]) => value !== null);
	const fields = Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase().replace(/[-_]/g, ""), value]));
	// A tool list that went unread would mean every tool.
	return { fields: mergeAliases(fields, { tools: ["tool", "allowedtools"] }), body };
}

function textField(fields: Fields, key: string): string | undefined {
	if (typeof fields[key] === "object") throw new Error(`"${key}" must be text`);
	return fields[key] === undefined ? undefined : String(fields[key]).trim() || undefined;
}

function toolNames(value: unknown, key: string): string[] {
	const items = [value].flat();
	if (items.some((item) => typeof item !== "string")) throw new Error(`"${key}" must be a list of tool names`);
	return (items.join(",").match(/[^\s,;(]+(\([^)]*\))?/g) ?? []).map((written) => {
		const name = written.toLowerCase();
		return PI_TOOL_NAMES.get(name) ?? name;
	});
}

export function parseAgent(text: string, path: string): Agent {
	const { fields, body } = readFields(text);
	const name = textField(fields, "name") ?? basename(path, extname(path));
	if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,63}$/u.test(name)) {
		throw new Error('"name" must be up to 64 letters, digits, spaces, dots, dashes or underscores');
	}
	const description = textField(fields, "description")?.replace(/\s+/g, " ");
	if (!description) throw new Error('"description" is missing');
	const level = fields.thinking === false ? "off" : textField(fields, "thinking")?.toLowerCase();
	const thinking = THINKING_LEVELS.find((known) => known === level);
	if (level && !thinking) throw new Error(`"thinking" must be one of ${THINKING_LEVELS.join(", ")}`);
	const isolation = textField(fields, "isolation")?.toLowerCase() ?? "none";
	if (isolation !== "none" && isolation !== "worktree") throw new Error('"isolation" must be none or worktree');
	return {
		name: name.replaceAll(" ", "-"),
		description,
		prompt: body || description,
		model: textField(fields, "model"),
		thinking,
		isolated: isolation === "worktree" || undefined,
		// A rule such as `Bash(git diff:*)` cannot be enforced here: it grants nothing, and denies the whole tool.
		tools: fields.tools === undefined ? undefined : toolNames(fields.tools, "tools"),
		deniedTools: toolNames(fields.disallowedtools ?? [], "disallowedTools").map((rule) => rule.replace(/\(.*/s, "")),
	};
}

function effectsOf({ name, description, tools, model, prompt }: Agent): string[] {
	return [
		`${BUILT_IN_NAMES.includes(name.toLowerCase()) ? "replaces" : "adds"} the agent ${name}: ${description}`,
		`gives it ${tools ? tools.join(", ") || "no tools" : "every tool"}${model ? ` and the model ${model}` : ""}`,
		`tells it: ${prompt}`,
	];
}

/** The user's agents, then those of the project's that are consented. The project's win a shared name. */
export function loadCustomAgents(
	folders: { user: string; project: string },
	allows: (file: ProjectFile) => boolean,
): { agents: Agent[]; problems: Problem[] } {
	const agents = new Map<string, Agent>();
	const problems: Problem[] = [];
	function attempt(path: string, read: () => void): void {
		try {
			read();
		} catch (error) {
			const cause = errorMessage(error).replace(/( at line \d+, column \d+:)?\n.*/s, "");
			problems.push({ message: `Skipped ${displayPath(path)}: ${cause}.`, cure: "Correct it, then /reload." });
		}
	}
	for (const folder of [folders.user, folders.project].filter(existsSync)) {
		const taken = new Map<string, string>();
		function add(path: string): void {
			const text = readUserFile(path);
			if (text === undefined) throw new Error("it links to a file that does not exist");
			const agent = parseAgent(text, path);
			const key = agent.name.toLowerCase();
			if (taken.has(key)) throw new Error(`${taken.get(key)} already defines the agent ${agent.name}`);
			taken.set(key, basename(path));
			if (folder === folders.user || allows({ path, text, effects: () => effectsOf(agent) })) agents.set(key, agent);
		}
		attempt(folder, () => {
			const names = readdirSync(folder).filter((name) => /^(?!\.|readme\.).*\.md$/i.test(name));
			for (const path of names.sort().map((name) => join(folder, name))) attempt(path, () => add(path));
		});
	}
	return { agents: [...agents.values()], problems };
}

const builtIns = new Map<string, Agent>();

/** Reads a built-in agent only when it is asked for. */
export function findAgent(name: string, custom: Agent[]): Agent {
	const key = name.trim().toLowerCase();
	const known = custom.find((agent) => agent.name.toLowerCase() === key) ?? builtIns.get(key);
	if (known) return known;
	if (!BUILT_IN_NAMES.includes(key)) {
		const names = withBuiltIns(custom).map((agent) => agent.name);
		throw new Error(`There is no agent "${name.slice(0, 80)}". Choose from ${names.join(", ")}.`);
	}
	const path = join(BUILT_IN_FOLDER, `${key}.md`);
	const agent = parseAgent(readUserFile(path) ?? "", path);
	builtIns.set(key, agent);
	return agent;
}

export function withBuiltIns(custom: Agent[]): Agent[] {
	return [...new Set([...BUILT_IN_NAMES.map((name) => findAgent(name, custom)), ...custom])];
}
