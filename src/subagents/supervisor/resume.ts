/** Gives a child that has ended a new run. */
import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Agent } from "../agents/file.ts";
import { findAgent } from "../agents/find.ts";
import type { Child } from "../children/child.ts";
import { Run } from "../children/run.ts";
import { withoutPrefix } from "../conversation/briefing.ts";
import { checkFolder, checkTask, type Job } from "../jobs/jobs.ts";
import { modelName, resolveModel } from "../jobs/models.ts";
import type { Arguments } from "../tool.ts";
import { homeOf } from "./spawn.ts";

const GO_ON = "You were stopped before you finished. Go on from where you were, without redoing what is done.";

function checkResumable({ id, run, parent, started }: Child): void {
	if (run.active) throw new Error(`${id} is still at work. Steer it instead.`);
	if (run.lane) throw new Error(`The job that ${id} is part of has not ended. Resume it after that.`);
	if (!started) throw new Error(`${id} never started. Give its task to a new child.`);
	if (parent && !parent.run.active) throw new Error(`${id} worked for ${parent.id}. Resume that one.`);
}

/** Repeating what the job already has is fine. Were anything else ignored, the child would act unlike its parent meant. */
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
	if (field) throw new Error(`Resuming ${id} cannot change its "${field}". Leave that out, or start a new child.`);
}

/** The agent and the model are looked up again, as either may have gone or changed since. */
function renewJob({ job }: Child, args: Arguments, ctx: ExtensionContext, custom: Agent[]): Job {
	const parent = ctx.model ?? job.model;
	const isParents = modelName(job.model) === modelName(parent);
	const wanted = args.model ?? (isParents ? "inherit" : modelName(job.model));
	const { model, thinking = job.thinking } = resolveModel(wanted, ctx.modelRegistry.getAvailable(), parent);
	if (job.cwd) checkFolder(job.cwd, ctx.cwd);
	const agent = findAgent(job.agent.name, custom);
	if (agent.isolated && !job.isolated) throw new Error(`${agent.name} now works only in a copy. Start a new child.`);
	return { ...job, agent, model, thinking, check: args.check ?? job.check };
}

/** Returns the message that the child goes on with, or throws the reason that it cannot. */
export function reopen(child: Child, args: Arguments, ctx: ExtensionContext, custom: Agent[]): string {
	checkResumable(child);
	refuseChanges(child, args, ctx);
	const message = checkTask(child.run.status === "done" ? args.task : (args.task ?? GO_ON));
	const job = renewJob(child, args, ctx, custom);
	const { conversation } = child;
	conversation.hold();
	// The system prompt names the model, and another model has no cache of it to lose.
	const isOtherModel = modelName(job.model) !== modelName(child.job.model);
	if (isOtherModel) conversation.replaceContext(withoutPrefix(conversation.context));
	child.job = job;
	child.home = homeOf(job, child.parent, ctx);
	child.place = child.home;
	child.run = new Run(child.messages.length);
	return message;
}
