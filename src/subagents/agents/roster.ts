/** The agents that a call can name: the built-in ones, and the custom ones that join or replace them. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readUserFile } from "../../core/files.ts";
import { type Agent, parseAgentFile } from "./file.ts";

export const BUILT_IN_NAMES = ["scout", "worker", "reviewer", "oracle"];
const BUILT_IN_FOLDER = fileURLToPath(new URL("../../../agents", import.meta.url));

const builtIns = new Map<string, Agent>();

/** Names are the same in any case. */
export const keyOf = (name: string): string => name.trim().toLowerCase().replaceAll(" ", "-");

/** Reads a built-in agent only when it is asked for. */
export function builtInAgent(key: string): Agent | undefined {
	if (BUILT_IN_NAMES.includes(key) && !builtIns.has(key)) {
		const path = join(BUILT_IN_FOLDER, `${key}.md`);
		builtIns.set(key, parseAgentFile(readUserFile(path) ?? "", path).agent);
	}
	return builtIns.get(key);
}

/** The agent that holds the name, even if it cannot run. */
export function agentNamed(name: string, custom: Agent[]): Agent | undefined {
	const key = keyOf(name);
	return custom.find((agent) => keyOf(agent.name) === key) ?? builtInAgent(key);
}

/** Every agent that can run. */
export function withBuiltIns(custom: Agent[]): Agent[] {
	const all = new Set([...BUILT_IN_NAMES.flatMap((name) => agentNamed(name, custom) ?? []), ...custom]);
	return [...all].filter(({ unavailable }) => !unavailable);
}
