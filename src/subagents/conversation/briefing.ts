/** What a child is told before its task: its role, its rules and its tools. */
import { getCurrentTools, type Tool } from "@earendil-works/pi-ai";
import { shownSkills } from "../../pi/last-request.ts";
import { withoutPrefix } from "../../pi/prefix.ts";
import { skillsOf } from "../agents/skills.ts";
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import { SUBMIT, submitParameters } from "../jobs/output-schema.ts";
import type { Briefing, Declaration, SharedTool } from "../runners/runner.ts";
import { LOOKUPS } from "../tools/place.ts";
import { searchRules } from "./search-by-read.ts";

export interface Opening extends Omit<Briefing, "history"> {
	/** The first message of the run. */
	prompt: string;
}

/** How a child with an `outputSchema` is to answer. One that shares its parent's tools has no tool for it. */
export function answerRule({ job, tools }: Child): string {
	if (tools.includes(SUBMIT)) return `Give your final answer by calling ${SUBMIT}.`;
	return `Your final reply must be only JSON that fits this schema: ${JSON.stringify(job.outputSchema)}`;
}

function roleOf(child: Child, skillTexts: string[], moreRules: string[]): string {
	const { agent, outputSchema, fork, check } = child.job;
	const rules = [
		"You are a subagent. The agent that gave you the task sees only your final answer, so make that complete in itself.",
		"If a tool that you need is missing or refused, say so in your answer. Do not work around it.",
	];
	if (fork) {
		rules.push("The conversation before your task is that agent's. Use it as background, and do only your task.");
	}
	rules.push(...(child.place.copy?.briefing ?? []));
	if (check) rules.push(`When you finish, this command is run and must pass: ${check}`);
	if (outputSchema) rules.push(answerRule(child));
	return [agent.prompt, ...skillTexts, [...rules, ...moreRules].join("\n")].join("\n\n");
}

/** The task of a fork that sends its parent's system prompt and tools, which say nothing of its own role. */
function taskWithRole(child: Child, task: string, skillTexts: string[], declared: Tool[]): string {
	const usable = declared.map(({ name }) => name).filter((name) => child.tools.includes(name));
	const role = roleOf(child, skillTexts, [
		`You may call only these tools, and any other is refused: ${usable.join(", ") || "none"}.`,
		...searchRules(child.tools, usable),
		`Your working directory is ${child.place.cwd}`,
	]);
	return `<role>\n${role}\n</role>\n\n${task}`;
}

/** The tools that the child's conversation declares, if its prefix can stay as it is. Else the prefix is dropped. */
function settlePrefix({ conversation }: Child, shared: SharedTool[]): Tool[] | undefined {
	const { context } = conversation;
	if (context.length === 0) return undefined;
	const declared = getCurrentTools(context);
	// Lookup tools are worth less than the cache. Any other tool that the model is not shown is worth more.
	const isShown = ({ name }: SharedTool): boolean =>
		LOOKUPS.includes(name) || declared.some((tool) => tool.name === name);
	if (context[0]?.role === "system" && shared.every(isShown)) return declared;
	conversation.replaceContext(withoutPrefix(context));
	return undefined;
}

/** Where the child does not run as its agent's file says, for its result. */
function departuresFromFile({ agent, modelNote }: Child["job"], missingSkills: string[]): string[] {
	const notes = modelNote ? [modelNote] : [];
	if (missingSkills.length > 0) {
		notes.push(`It went without skills that are hidden or not installed: ${missingSkills.join(", ")}.`);
	}
	return [...notes, ...(agent.notes ?? [])];
}

/** Settles which tools the child has and what its requests start with. `shared` are the parent's tools that it may call. */
export function brief(child: Child, task: string, shared: SharedTool[], origin: Origin): Opening {
	const declared = settlePrefix(child, shared);
	const tools: Declaration[] = [...shared];
	const { outputSchema } = child.job;
	if (outputSchema) {
		const parameters = submitParameters(outputSchema);
		const known = declared?.find(({ name }) => name === SUBMIT);
		const isDeclared = !declared || JSON.stringify(known?.parameters) === JSON.stringify(parameters);
		if (isDeclared) tools.push({ name: SUBMIT, description: "Give your final answer.", parameters });
	}
	child.tools = tools.map(({ name }) => name);
	// The rest are registered too, so that a call to one gets a refusal that explains itself.
	tools.push(...(declared ?? []).filter(({ name }) => !child.tools.includes(name)));

	const guidelines = new Set(shared.flatMap(({ promptGuidelines }) => promptGuidelines ?? []));
	const { appendSystemPrompt = "", contextFiles = [] } = origin.prompt ?? {};
	const { texts, listed, missing } = skillsOf(child.job.agent, shownSkills(origin.prompt ?? {}));
	if (!child.started) child.run.notes.push(...departuresFromFile(child.job, missing));
	return {
		system: { customPrompt: roleOf(child, texts, [...guidelines]), appendSystemPrompt, contextFiles, skills: listed },
		tools,
		prompt: declared && !child.started ? taskWithRole(child, task, texts, declared) : task,
	};
}
