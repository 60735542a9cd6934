/** Runs children one after another, in one worktree if they are isolated. A lone job is a lane of one. */
import type { TodosFeature } from "../../core/contracts.ts";
import { lazy } from "../../core/lazy.ts";
import { errorMessage } from "../../core/text.ts";
import { insertPrevious } from "../jobs/jobs.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import type { Child } from "./child.ts";
import { converse, type Services } from "./conversation.ts";

const loadWorktrees = lazy(() => import("../worktrees/worktree.ts"));

export interface LaneServices extends Services {
	todos(): TodosFeature | undefined;
}

async function settleTodo({ id, job, run }: Child, todos: TodosFeature | undefined): Promise<void> {
	if (job.todo === undefined) return;
	try {
		const line = await todos?.settle(job.todo, id, run.status === "done" ? undefined : run.reason || run.status);
		if (line) run.notes.push(line);
	} catch (error) {
		run.notes.push(`Todo #${job.todo} was not updated: ${errorMessage(error)}`);
	}
}

async function runChild(
	child: Child,
	task: string,
	services: LaneServices,
	isolate: () => Promise<void>,
): Promise<void> {
	const { fleet } = services;
	const { run, job } = child;
	try {
		await fleet.takeSlot(child);
		if (!run.active) return;
		run.status = "running";
		run.startedAt = performance.now();
		fleet.changed();
		if (job.todo !== undefined) await services.todos()?.delegate(job.todo, child.id);
		if (job.isolated) await isolate();
		await converse(child, task, services);
	} catch (error) {
		run.end("failed", errorMessage(error));
	} finally {
		fleet.freeSlot(child);
		if (run.startedAt !== undefined) await settleTodo(child, services.todos());
		fleet.changed();
	}
}

/** Never rejects: each child holds its own outcome. `message` resumes a child in place of its first task. */
export async function runLane(lane: Child[], services: LaneServices, message?: string): Promise<void> {
	let worktree: Worktree | undefined;
	let previous: Child | undefined;
	for (const child of lane) {
		if (previous && previous.run.status !== "done") {
			child.run.end("skipped", `${previous.id} did not finish.`);
			continue;
		}
		const task = message ?? (lane.length > 1 ? insertPrevious(child.job.task, previous?.answer ?? "") : child.job.task);
		await runChild(child, task, services, async () => {
			const from = child.parent.child?.place ?? { cwd: child.parent.ctx.cwd };
			worktree ??= await (await loadWorktrees()).Worktree.open(from, child.work);
			child.place = worktree.place;
		});
		previous = child;
	}
	const work = await worktree?.close();
	for (const child of lane) if (work && child.place === worktree?.place) child.work = work;
}
