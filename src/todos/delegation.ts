/** Tasks that subagents work on. */
import { advisedError } from "../core/errors.ts";
import { safeLine, shorten } from "../core/text.ts";
import { edited, isOpen, type List } from "./list.ts";
import { apply, findTask } from "./rules.ts";

const MAX_FAILURE_CHARS = 200;

export function checkDelegable({ tasks }: List, ids: number[]): void {
	for (const [index, id] of ids.entries()) {
		const task = findTask(tasks, id);
		if (!isOpen(task)) throw advisedError(`Task #${id} is ${task.status}.`, "Reopen it, or name another.");
		if (task.child) throw advisedError(`${task.child} is working on task #${id}.`, "Wait for it, or name another.");
		if (ids.indexOf(id) < index) {
			throw advisedError(`Two jobs name task #${id}.`, "Name it on the one that finishes it.");
		}
	}
}

/** Puts `child` on the task, unless that was closed, taken or deleted while the child was queued. */
export function claim(list: List, id: number, child: string): List {
	const task = list.tasks.get(id);
	if (!task || !isOpen(task) || task.child) return list;
	const claimed = edited(task, { status: "in_progress", blocker: undefined, child: safeLine(child) });
	return { ...list, tasks: new Map(list.tasks).set(id, claimed) };
}

/** Completes the task, or blocks it with `failure`, if it is still the child's. */
export function release(list: List, id: number, child: string, failure?: string): List {
	if (list.tasks.get(id)?.child !== safeLine(child)) return list;
	if (failure === undefined) return apply(list, { action: "complete", items: [{ id }] });
	const reason = safeLine(failure.includes(child) ? failure : `${child}: ${failure || "failed"}`);
	return apply(list, { action: "block", items: [{ id, blocker: shorten(reason, MAX_FAILURE_CHARS) }] });
}

/** Blocks each task whose child is not running, as after a crash, or on a branch that its result never reached. */
export function releaseOrphans(list: List, isRunning: (id: number, child: string) => boolean): List {
	let next = list;
	for (const { id, child } of list.tasks.values()) {
		if (child && !isRunning(id, child)) next = release(next, id, child, `${child} ended without reporting back`);
	}
	return next;
}
