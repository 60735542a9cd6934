/** A lane: children that run one after another, in one worktree if they are isolated. A lone job is a lane of one. */
import type { TodosFeature } from "../../core/contracts.ts";
import { errorMessage } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Slots } from "../children/slots.ts";
import { converse } from "../conversation/converse.ts";
import type { Services } from "../conversation/services.ts";
import { insertPrevious } from "../jobs/jobs.ts";
import { Worktree } from "../worktrees/worktree.ts";
import { settleTodo } from "./todos.ts";

export interface LaneServices extends Services {
	slots: Slots;
	todos(): TodosFeature | undefined;
}

/** Runs `work` once the child has a slot, and ends the child if it throws. */
async function runChild(child: Child, services: LaneServices, work: () => Promise<void>): Promise<void> {
	const { fleet, slots } = services;
	const { run, job } = child;
	try {
		await slots.take(child);
		if (!run.active) return;
		run.start();
		fleet.changed();
		if (job.todo !== undefined) await services.todos()?.delegate(job.todo, child.id);
		await work();
	} catch (error) {
		run.end("failed", errorMessage(error));
	} finally {
		slots.free(child);
		if (run.startedAt !== undefined) await settleTodo(child, services.todos());
		fleet.changed();
	}
}

/** Never rejects: each child holds its own outcome. `message` resumes a child in place of its first task. */
export async function runLane(lane: Child[], origin: Origin, services: LaneServices, message?: string): Promise<void> {
	let worktree: Worktree | undefined;
	let previous: Child | undefined;
	for (const child of lane) {
		if (previous && previous.run.status !== "done") {
			child.run.end("skipped", `${previous.id} did not finish.`);
			continue;
		}
		const task = lane.length > 1 ? insertPrevious(child.job.task, previous?.answer ?? "") : child.job.task;
		await runChild(child, services, async () => {
			if (child.job.isolated) {
				worktree ??= await Worktree.open(child.home, child.work);
				child.place = worktree.place;
			}
			await converse(child, message ?? task, origin, services);
		});
		previous = child;
	}
	if (!worktree) return;
	const work = await worktree.close();
	for (const child of lane) if (child.place === worktree.place) child.work = work;
}
