/** Gives a child that has ended a new run. */
import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { advisedError } from "../../core/errors.ts";
import { withoutPrefix } from "../../pi/prefix.ts";
import type { Agent } from "../agents/file.ts";
import { findAgent } from "../agents/find.ts";
import type { Child } from "../children/child.ts";
import { Run } from "../children/run.ts";
import { checkFolder, checkTask, type Job } from "../jobs/jobs.ts";
import { modelName, resolveModel } from "../jobs/models.ts";
import type { Arguments } from "../tool.ts";
import { homeOf } from "./spawn.ts";

const GO_ON = "You were stopped before you finished. Go on from where you were, without redoing what is done.";

export function checkResumable({ id, run, job, parent, previous, started, conversation }: Child): void {
	if (run.active) throw advisedError(`${id} is still at work.`, "Steer it instead.");
	if (run.lane) throw advisedError(`The job that ${id} is part of has not ended.`, "Resume it after that.");
	if (parent && !parent.run.active) throw advisedError(`${id} worked for ${parent.id}.`, "Resume that one.");
	if (started) return;
	if (previous && previous.run.status !== "done") {
		throw advisedError(`${id} follows ${previous.id}, which has not finished.`, "Resume that one first.");
	}
	if (job.fork && conversation.context.length === 0) {
		throw advisedError(`What ${id} was forked from is gone.`, "Give its task to a new child.");
	}
}

/** Throws if `args` would change what a resume cannot. Repeating what the job already has is fine. */
function refuseChanges({ id, job, parent }: Child, args: Arguments, ctx: ExtensionContext): void {
	const base = parent?.place.cwd ?? ctx.cwd;
	const changes = {
		agent: args.agent && args.agent.toLowerCase() !== job.agent.name.toLowerCase(),
		isolation: args.isolation && !job.isolated,
		cwd: args.cwd && checkFolder(args.cwd, base) !== (job.cwd ?? base),
		outputSchema: args.outputSchema && !isDeepStrictEqual(args.outputSchema, job.outputSchema),
		todo: args.todo && args.todo !== job.todo,
	};
	const [field] = Object.entries(changes).find(([, isChanged]) => isChanged) ?? [];
	if (field) {
		throw advisedError(`Resuming ${id} cannot change its "${field}".`, "Leave that out, or start a new child.");
	}
}

/** The agent and the model are looked up again, as either may have gone or changed since. */
function renewJob({ job }: Child, args: Arguments, ctx: ExtensionContext, custom: Agent[]): Job {
	const parent = ctx.model ?? job.model;
	const isParents = modelName(job.model) === modelName(parent);
	const wanted = args.model ?? (isParents ? "inherit" : modelName(job.model));
	const { model, thinking = job.thinking } = resolveModel(wanted, ctx.modelRegistry.getAvailable(), parent);
	if (job.cwd) checkFolder(job.cwd, ctx.cwd);
	const agent = findAgent(job.agent.name, custom);
	if (agent.isolated && !job.isolated) {
		throw advisedError(`${agent.name} now works only in a copy.`, "Start a new child.");
	}
	return { ...job, agent, model, thinking, check: args.check ?? job.check };
}

/** What the child is told on resuming. One that never started needs no message: it gets its task. */
function messageFor({ run, started }: Child, { task }: Arguments): string | undefined {
	if (task !== undefined || run.status === "done") return checkTask(task);
	return started ? GO_ON : undefined;
}

/** Returns the message that the child goes on with, or throws the reason that it cannot. */
export function reopen(child: Child, args: Arguments, ctx: ExtensionContext, custom: Agent[]): string | undefined {
	checkResumable(child);
	refuseChanges(child, args, ctx);
	const message = messageFor(child, args);
	const job = renewJob(child, args, ctx, custom);
	const { conversation } = child;
	conversation.hold();
	// The system prompt names the model, and another model has no cache of it to lose.
	const isOtherModel = modelName(job.model) !== modelName(child.job.model);
	if (isOtherModel && conversation.context.length > 0) conversation.replaceContext(withoutPrefix(conversation.context));
	child.job = job;
	child.home = homeOf(job, child.parent, ctx);
	child.place = child.home;
	const { status, evidence } = child.run;
	child.run = new Run(child.messages.length);
	// Its report will be of the whole job, so the evidence must be too.
	if (status !== "done") child.run.evidence = structuredClone({ ...evidence, check: undefined, unseenUrls: [] });
	return message;
}
