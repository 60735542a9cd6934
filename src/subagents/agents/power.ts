/** What an agent may do, in words for a user who is asked to approve it. */
import { isDeepStrictEqual } from "node:util";
import type { Agent } from "./file.ts";
import { BUILT_IN_NAMES, keyOf } from "./roster.ts";
import { isMcpTool, KNOWN_TOOLS, piNames, READ_ONLY_TOOLS, toolFilter } from "./tool-names.ts";

/** What a new agent is measured against: anything more than reading on the parent's model is asked for. */
const HARMLESS: Agent = { name: "", description: "", prompt: "", tools: READ_ONLY_TOOLS, deniedTools: [] };
/** Stand for the tools that neither file names. */
const OTHER_TOOLS = ["other extensions' tools", "mcp__*"];

export function effectsOf({ name, description, tools, model, prompt }: Agent): string[] {
	return [
		`${BUILT_IN_NAMES.includes(keyOf(name)) ? "replaces" : "adds"} the agent ${name}: ${description}`,
		`gives it ${tools ? tools.join(", ") || "no tools" : "every tool"}${model ? ` and the model ${model}` : ""}`,
		`tells it: ${prompt}`,
	];
}

function toolsGained(before: Agent, after: Agent): string[] {
	const named = [before, after].flatMap(({ tools = [], deniedTools, servers = [] }) => [
		...tools,
		...deniedTools,
		...servers,
	]);
	const [had, has] = [toolFilter(before), toolFilter(after)];
	const isGained = (name: string, isShown: boolean): boolean => has(name, isShown) && !had(name, isShown);
	const inPiSpelling = named.filter((name) => name !== "*").map((name) => piNames(name)[0] ?? name);
	const candidates = new Set([...KNOWN_TOOLS, ...inPiSpelling, ...OTHER_TOOLS]);
	return [...candidates].filter((name) => isGained(name, true) || (isMcpTool(name) && isGained(name, false)));
}

/** The tools that it still has, but without a rule that held their calls. */
function toolsFreed({ callRules = [] }: Agent, after: Agent): string[] {
	const dropped = callRules.filter((rule) => !after.callRules?.some((kept) => isDeepStrictEqual(kept, rule)));
	return [...new Set(dropped.map(({ tool }) => tool))].filter((tool) => toolFilter(after)(tool, true));
}

/** The ways in which `after` can do more than `before`. A new prompt is none: a task can say as much. */
export function powersGained(before: Agent | undefined, after: Agent): string[] {
	if (after.unavailable) return [];
	const base = before && !before.unavailable ? before : HARMLESS;
	const isRaised = (limit: "maxTurns" | "timeoutMs"): boolean => (after[limit] ?? Infinity) > (base[limit] ?? Infinity);
	const gains: string[] = [];
	if (before?.unavailable) gains.push("can run again");
	const tools = toolsGained(base, after);
	if (tools.length > 0) gains.push(`gets ${base === HARMLESS && !after.tools ? "every tool" : tools.join(", ")}`);
	const freed = toolsFreed(base, after);
	if (freed.length > 0) gains.push(`has other rules for ${freed.join(", ")}`);
	if ((after.model ?? "inherit") !== (base.model ?? "inherit")) gains.push(`runs on ${after.model ?? "your model"}`);
	if (base.isolated && !after.isolated) gains.push("works in your files, not in a copy");
	if (isRaised("maxTurns")) gains.push("may take more turns");
	if (isRaised("timeoutMs")) gains.push("may take more time");
	return gains;
}
