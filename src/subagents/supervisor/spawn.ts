/** Makes the children that a call asks for. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Message } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { curableError } from "../../core/errors.ts";
import { textOf } from "../../core/text.ts";
import { withoutPrefix } from "../../pi/prefix.ts";
import type { Agent } from "../agents/file.ts";
import { Child } from "../children/child.ts";
import { Conversation } from "../children/conversation.ts";
import { shellForChecks } from "../conversation/check.ts";
import { type Job, planLanes } from "../jobs/jobs.ts";
import { labelSiblings } from "../jobs/labels.ts";
import { modelName } from "../jobs/models.ts";
import type { Arguments } from "../tool.ts";
import { inside, type Place } from "../tools/place.ts";
import type { SubagentCall } from "./call.ts";
import type { LaneServices } from "./lane.ts";
import { checkTodos } from "./todos.ts";

/** The folder that a job is for. */
export function homeOf(job: Job, caller: Child | undefined, ctx: ExtensionContext): Place {
	const place = caller?.place ?? { cwd: ctx.cwd };
	return job.cwd ? { ...place, cwd: job.cwd } : place;
}

/** Refuses a job that would give its child a power that the caller lacks. */
function checkJob({ cwd, check }: Job, caller: Child | undefined, services: LaneServices): void {
	if (check) shellForChecks(caller, services);
	if (cwd && caller?.place.copy && !inside(caller.place.cwd, cwd)) {
		throw new Error('You work in a copy, so "cwd" must be a folder inside your own.');
	}
}

/** What the caller's model was last sent, and its reply, which is delegating. */
function lastExchangeOf({ caller, sent, ctx }: SubagentCall): { request: Message[]; reply?: AgentMessage } {
	if (!caller) {
		const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
		return { request: sent(), reply: messages.findLast(({ role }) => role === "assistant") };
	}
	const { context } = caller.conversation;
	const delegating = context.findLastIndex(({ role }) => role === "assistant");
	return { request: context.slice(0, delegating), reply: context[delegating] };
}

/** What a reply says beside its calls. A task such as "carry out the plan above" refers to it. */
function wordsOf(reply: AgentMessage | undefined): Message[] {
	if (reply?.role !== "assistant" || !textOf(reply.content).trim()) return [];
	const content = reply.content.filter(({ type }) => type === "text");
	return withoutPrefix([{ ...reply, content, stopReason: "stop" }]);
}

/** Starts a fork's conversation. On the caller's model it repeats the caller's request to the byte, for the cache. */
function inherit(conversation: Conversation, call: SubagentCall, isSameModel: boolean): void {
	const { request, reply } = lastExchangeOf(call);
	const messages = [...request, ...wordsOf(reply)];
	const own = call.caller?.conversation;
	const cacheId = own ? (own.cacheId ?? own.sessionId) : call.ctx.sessionManager.getSessionId();
	if (isSameModel) conversation.replaceContext(messages, cacheId);
	else conversation.replaceContext(withoutPrefix(messages));
}

/** Adds all of the call's children to the fleet, or none. They have not started yet. */
export async function spawn(
	args: Arguments,
	call: SubagentCall,
	custom: Agent[],
	services: LaneServices,
): Promise<Child[][]> {
	const { ctx, caller, signal } = call;
	const model = caller?.job.model ?? ctx.model;
	if (!model) throw curableError("No model is selected.", "choose one with /model");
	const parentModel = modelName(model);
	const planned = planLanes(args, {
		custom,
		model,
		cwd: caller?.place.cwd ?? ctx.cwd,
		maxParallel: services.limits().maxParallel,
		thinking: caller ? caller.job.thinking : ctx.thinkingLevel,
		byAgent: services.limits().models,
		available: () => ctx.modelRegistry.getAvailable(),
	});
	const jobs = planned.flat();
	for (const job of jobs) checkJob(job, caller, services);
	await checkTodos(jobs, caller ? undefined : services.todos());
	await services.budget.allowSpending(signal);
	let number = await services.budget.take(jobs.length, signal);

	const isSaved = ctx.sessionManager.getSessionFile() !== undefined;
	function create(job: Job): Child {
		const conversation = new Conversation(isSaved);
		if (job.fork) inherit(conversation, call, modelName(job.model) === parentModel);
		return new Child(number++, job, homeOf(job, caller, ctx), caller, conversation);
	}
	const lanes = planned.map((lane) => lane.map(create));
	for (const lane of lanes) for (const [index, child] of lane.entries()) child.previous = lane[index - 1];
	services.fleet.children.push(...lanes.flat());
	// Some models start parallel children with a call each.
	labelSiblings(services.fleet.active.map(({ job }) => job));
	return lanes;
}
