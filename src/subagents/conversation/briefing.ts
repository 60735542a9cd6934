/** What a child is told before its task: its system prompt and its tools. */
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Briefing, Declaration } from "../runners/runner.ts";

/** The tool through which a child answers under `outputSchema`. */
export const SUBMIT = "submit_result";

type SharedTool = Declaration & { promptGuidelines?: string[] };

/** What the child must know of the folder that it works in. */
export function placeRules({ place }: Child): string[] {
	return place.copy?.briefing ?? [];
}

function rulesFor(child: Child, tools: SharedTool[]): string[] {
	const { outputSchema, fork } = child.job;
	const rules = [
		"You are a subagent. The agent that gave you the task sees only your final answer, so make that complete in itself.",
		"If a tool that you need is missing or refused, say so in your answer. Do not work around it.",
	];
	if (fork)
		rules.push("The conversation before your task is that agent's. Use it as background, and do only your task.");
	rules.push(...placeRules(child));
	if (outputSchema) rules.push(`Give your final answer by calling ${SUBMIT}.`);
	const guidelines = new Set(tools.flatMap(({ promptGuidelines }) => promptGuidelines ?? []));
	return [...rules, ...guidelines];
}

export function brief(child: Child, shared: SharedTool[], { prompt }: Origin): Omit<Briefing, "history"> {
	const { agent, outputSchema } = child.job;
	const { appendSystemPrompt = "", contextFiles = [], skills = [] } = prompt ?? {};
	const customPrompt = `${agent.prompt}\n\n${rulesFor(child, shared).join("\n")}`;
	const tools: Declaration[] = [...shared];
	if (outputSchema) tools.push({ name: SUBMIT, description: "Give your final answer.", parameters: outputSchema });
	return { system: { customPrompt, appendSystemPrompt, contextFiles, skills }, tools };
}
