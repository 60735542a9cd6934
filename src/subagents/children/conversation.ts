/** Takes one child from a prompt to its ending, within its limits, whichever the runner. */
import type { AssistantMessage, Message, Usage } from "@earendil-works/pi-ai";
import type { AgentSessionEvent, AgentToolResult, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Fields } from "../../core/args.ts";
import { lazy } from "../../core/lazy.ts";
import { plural, textOf } from "../../core/text.ts";
import { formatDuration } from "../../ui/frame.ts";
import { runInProcess } from "../runners/in-process.ts";
import type { Briefing } from "../runners/runner.ts";
import type { Forwarder } from "../tools/forward.ts";
import type { Child } from "./child.ts";
import type { Fleet } from "./fleet.ts";

const loadProcessRunner = lazy(() => import("../runners/process.ts"));

const SUBMIT = "submit_result";
const MAX_REJECTED_RESULTS = 3;

export interface Services {
	pi: ExtensionAPI;
	fleet: Fleet;
	forwarder: Forwarder;
}

function brief(child: Child, { forwarder }: Services): Omit<Briefing, "history"> {
	const { agent, outputSchema, fork } = child.job;
	const { appendSystemPrompt = "", contextFiles = [], skills = [] } = child.parent.prompt ?? {};
	const tools = forwarder.toolsFor(child);
	child.tools = tools.map(({ name }) => name);
	const rules = [
		"You are a subagent. The agent that gave you the task sees only your final answer, so make that complete in itself.",
		"If a tool that you need is missing or refused, say so in your answer. Do not work around it.",
		fork && "The conversation before your task is that agent's. Use it as background, and do only your task.",
		child.place.worktree &&
			"You work in a temporary git worktree, and your changes are returned as a patch. Stay inside it. Files that git ignores, such as dependencies, are not there.",
		outputSchema && `Give your final answer by calling ${SUBMIT}.`,
		...new Set(tools.flatMap(({ promptGuidelines }) => promptGuidelines ?? [])),
	];
	const customPrompt = [agent.prompt, rules.filter(Boolean).join("\n")].join("\n\n");
	if (outputSchema) tools.push({ name: SUBMIT, description: "Give your final answer.", parameters: outputSchema });
	return { system: { customPrompt, appendSystemPrompt, contextFiles, skills }, tools };
}

/** Ends the child when its time is up, leaving out what it spends waiting for the user. Returns how to stop. */
function limitTime(child: Child, fleet: Fleet): () => void {
	const { timeoutMs } = fleet.limits;
	let leftMs = timeoutMs;
	let counting: { since: number; timer: NodeJS.Timeout } | undefined;
	function expire(): void {
		child.run.end("stopped", `It reached the time limit of ${formatDuration(timeoutMs)} (subagents.timeoutMs).`);
	}
	function update(): void {
		if (!fleet.waitsForUser(child)) {
			counting ??= { since: performance.now(), timer: setTimeout(expire, Math.max(0, leftMs)) };
		} else if (counting) {
			clearTimeout(counting.timer);
			leftMs -= performance.now() - counting.since;
			counting = undefined;
		}
	}
	update();
	const unwatch = fleet.watch(update);
	return () => {
		unwatch();
		clearTimeout(counting?.timer);
	};
}

function charge(child: Child, { pi }: Services, provider: string, model: string, usage?: Usage): void {
	if (!usage?.totalTokens) return;
	child.count(usage);
	try {
		pi.appendUsage({ kind: "subagent", provider, model, usage, note: child.id });
	} catch {
		// Pi reports a session that it cannot write, and the child's answer is worth more than this entry.
	}
}

function recordMessage(child: Child, message: Message, services: Services): void {
	const { run, inbox } = child;
	child.messages.push(message);
	if (message.role === "user") {
		const seen = inbox.indexOf(textOf(message.content));
		if (seen >= 0) inbox.splice(seen, 1);
	} else if (message.role === "assistant") {
		run.streaming = "";
		run.turns++;
		charge(child, services, message.provider, message.model, message.usage);
	} else if (message.role === "toolResult" && message.toolName === SUBMIT && message.isError) {
		if (++run.rejectedResults < MAX_REJECTED_RESULTS) return;
		run.end(
			"failed",
			`Its answer did not fit outputSchema in ${run.rejectedResults} tries. ${textOf(message.content).slice(0, 500)}`,
		);
	}
}

function record(child: Child, event: AgentSessionEvent, services: Services): void {
	const { run, job } = child;
	const { maxTurns } = services.fleet.limits;
	if (event.type === "message_update" && event.assistantMessageEvent.type === "text_delta") {
		run.streaming += event.assistantMessageEvent.delta;
	} else if (event.type === "message_end" && event.message.role !== "system") {
		// A child has no extensions of its own, so it has no custom messages.
		recordMessage(child, event.message as Message, services);
	} else if (event.type === "compaction_end") {
		charge(child, services, job.model.provider, job.model.id, event.result?.usage);
	} else if (event.type === "turn_end" && event.toolResults.length > 0 && run.turns >= maxTurns) {
		if (run.output) run.end("done");
		else run.end("stopped", `It reached the limit of ${plural(maxTurns, "turn")} (subagents.maxTurns).`);
	} else {
		return;
	}
	services.fleet.changed();
}

async function callTool(
	child: Child,
	name: string,
	args: unknown,
	services: Services,
): Promise<AgentToolResult<unknown>> {
	const { run } = child;
	if (name === SUBMIT && child.job.outputSchema) {
		// Pi has checked the arguments against the schema, and sent back any that did not fit.
		run.output = args as Fields;
		return { content: [{ type: "text", text: "Received." }], details: {}, terminate: true };
	}
	const call = { name, args };
	run.calls.add(call);
	services.fleet.changed();
	const result = await services.forwarder.call(child, name, args);
	run.calls.delete(call);
	services.fleet.changed();
	return result;
}

/** Pi's prompt resolves normally when the provider fails, so the last reply has to tell. */
function providerFailure(reply: AssistantMessage | undefined): string | undefined {
	if (!reply) return "Its model never replied.";
	if (reply.stopReason === "length") return "Its answer was cut off at the model's output limit.";
	const failed = reply.stopReason === "error" || reply.stopReason === "aborted";
	return failed ? `Its model failed: ${reply.errorMessage?.slice(0, 1000) ?? reply.stopReason}` : undefined;
}

/** Ends the child, or returns the prompt that it must go on with. */
function conclude(child: Child): string | undefined {
	const { run, job, inbox } = child;
	const reply = child.messages.slice(run.firstMessage).findLast((message) => message.role === "assistant");
	const failure = run.output ? undefined : providerFailure(reply);
	if (failure) {
		run.end("failed", failure);
	} else if (inbox.length > 0) {
		return inbox.splice(0).join("\n\n");
	} else if (run.output || (!job.outputSchema && textOf(reply?.content ?? "").trim())) {
		run.end("done");
	} else if (job.outputSchema && !run.reminded) {
		run.reminded = true;
		return `Give your answer by calling ${SUBMIT}.`;
	} else {
		run.end("failed", job.outputSchema ? "It gave no answer that fits outputSchema." : "It ended without an answer.");
	}
	return undefined;
}

export async function converse(child: Child, task: string, services: Services): Promise<void> {
	const { run, job, parent } = child;
	const { pi, fleet } = services;
	const runner = fleet.limits.runner === "process" ? (await loadProcessRunner()).runAsProcess : runInProcess;
	const briefing = brief(child, services);
	const stopClock = limitTime(child, fleet);
	try {
		for (let prompt: string | undefined = task; prompt !== undefined && run.active; prompt = conclude(child)) {
			await runner(
				{
					...briefing,
					history: [...(job.fork ? parent.history : []), ...child.messages],
					prompt,
					cwd: child.place.cwd,
					model: job.model,
					thinking: job.thinking,
					signal: run.signal,
					callTool: (name, args) => callTool(child, name, args, services),
					onEvent: (event) => record(child, event, services),
					onReady(steer) {
						child.deliver = steer;
						for (const text of child.inbox) steer(text);
					},
				},
				{ pi, ctx: parent.ctx },
			);
			child.deliver = undefined;
		}
	} finally {
		child.deliver = undefined;
		stopClock();
	}
}
