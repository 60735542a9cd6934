/** An agent file: Markdown with YAML front matter, in Pi's spelling or another client's. */
import { basename } from "node:path";
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import { THINKING_LEVELS } from "../../core/config/schema.ts";
import { errorMessage } from "../../core/text.ts";
import type { CallRule } from "./call-rules.ts";
import { type FrontMatter, splitFile } from "./front-matter.ts";
import { isOn, namesIn, readRestrictions } from "./restrictions.ts";
import type { ToolAccess } from "./tool-names.ts";

export interface Agent extends ToolAccess {
	name: string;
	description: string;
	prompt: string;
	model?: string;
	thinking?: ThinkingLevel;
	/** It always works in a copy of the project. */
	isolated?: boolean;
	maxTurns?: number;
	timeoutMs?: number;
	/** The skills whose text it starts with. Absent means that it gets its parent's list of skills. */
	skills?: string[];
	callRules?: CallRule[];
	/** Where it gets less than its file means. */
	notes?: string[];
	/** Why it cannot run. It still holds its name, or an agent with fewer restrictions would run in its place. */
	unavailable?: string;
}

export const SWITCHED_OFF = "its file switches it off for delegation";

export function unavailableAgent(name: string, reason: string): Agent {
	return { name, description: "", prompt: "", tools: [], deniedTools: [], unavailable: reason };
}

/** The written name, or the file's if that is a title such as `C++ Expert`, which cannot be part of an id or a path. */
function chooseName(written: string | undefined, fileName: string): string {
	const isTitle = written !== undefined && /^\p{L}.*[+#/&():,'’]/u.test(written);
	const name = written === undefined || isTitle ? fileName : written;
	if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,63}$/u.test(name)) return name.replaceAll(" ", "-");
	throw new Error('"name" must be up to 64 letters, digits, spaces, dots, dashes or underscores');
}

function readThinking(fields: FrontMatter): ThinkingLevel | undefined {
	const written = fields.takeText("thinking", "effort", "reasoningEffort")?.toLowerCase();
	if (written === undefined || written === "inherit") return undefined;
	const level = written === "false" || written === "none" ? "off" : THINKING_LEVELS.find((known) => known === written);
	if (!level) throw new Error(`"thinking" or "effort" must be one of ${THINKING_LEVELS.join(", ")}`);
	return level;
}

/** 0 means no limit of its own. */
function readLimit(fields: FrontMatter, name: string, ...spellings: string[]): number | undefined {
	const limit = Number(fields.takeText(name, ...spellings) ?? 0);
	if (!Number.isInteger(limit) || limit < 0) throw new Error(`"${name}" must be a whole number`);
	return limit || undefined;
}

function readTimeout(fields: FrontMatter): number | undefined {
	const minutes = readLimit(fields, "timeout_mins");
	return readLimit(fields, "timeoutMs") ?? (minutes && minutes * 60_000);
}

function readIsolation(fields: FrontMatter): true | undefined {
	const isolation = fields.takeText("isolation")?.toLowerCase() ?? "none";
	if (isolation !== "none" && isolation !== "worktree") throw new Error('"isolation" must be none or worktree');
	return isolation === "worktree" || undefined;
}

function readSkills(fields: FrontMatter): string[] | undefined {
	const inherits = fields.take("inheritSkills").every(isOn);
	const lists = fields.take("skills", "skill").filter(({ value }) => value !== true && value !== null);
	if (lists.length === 0) return inherits ? undefined : [];
	return lists.flatMap((field) => (field.value === false ? [] : namesIn(field)));
}

function isSwitchedOff(fields: FrontMatter): boolean {
	const isForUserAlone = fields.takeText("mode") === "primary" || fields.take("disable-model-invocation").some(isOn);
	return isForUserAlone || fields.take("disable", "disabled").some(isOn) || !fields.take("enabled").every(isOn);
}

function readAgent(name: string, fields: FrontMatter, body: string): Agent {
	const description = fields.takeText("description")?.replace(/(\s|\\n)+/g, " ");
	if (!description) throw new Error('"description" is missing');
	return {
		name,
		description,
		prompt: body || description,
		model: fields.takeText("model"),
		thinking: readThinking(fields),
		isolated: readIsolation(fields),
		maxTurns: readLimit(fields, "maxTurns", "maxSteps", "steps"),
		timeoutMs: readTimeout(fields),
		skills: readSkills(fields),
		...readRestrictions(fields),
	};
}

export interface ParsedFile {
	agent: Agent;
	/** What is wrong with the file. Its agent is then unavailable. */
	fault?: string;
}

export function refusedFile(path: string, error: unknown, name = nameFromPath(path)): ParsedFile {
	// YAML's messages go on to quote the file.
	const fault = errorMessage(error).replace(/( at line \d+, column \d+:)?\n.*/s, "");
	return { agent: unavailableAgent(name, `its file was skipped: ${fault}`), fault };
}

const nameFromPath = (path: string): string => basename(path).replace(/(\.agent)?\.md$/i, "");

export function parseAgentFile(text: string, path: string): ParsedFile {
	let name = nameFromPath(path);
	try {
		const { fields, body } = splitFile(text);
		name = chooseName(fields.takeText("name"), name);
		if (isSwitchedOff(fields)) return { agent: unavailableAgent(name, SWITCHED_OFF) };
		return { agent: readAgent(name, fields, body) };
	} catch (error) {
		return refusedFile(path, error, name);
	}
}
