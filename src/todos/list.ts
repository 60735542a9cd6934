/** The list, and the questions that rules and views ask of it. */
import { listSome } from "../core/text.ts";
import type { TaskStatus } from "./schema.ts";

/** Never changed in place: the same object means the same task. Its text is one safe line. */
export type Task = {
	readonly id: number;
	readonly content: string;
	readonly status: TaskStatus;
	readonly phase?: string;
	readonly blockedBy?: number[];
	readonly blocker?: string;
	/** The subagent that works on it, only while it is in progress. */
	readonly child?: string;
};

/** By id, in the plan's order. */
export type Tasks = ReadonlyMap<number, Task>;

export interface List {
	readonly tasks: Tasks;
	/** Above every id that this branch has used. */
	readonly nextId: number;
}

/** A list while it is being changed. */
export interface ListDraft {
	tasks: Map<number, Task>;
	nextId: number;
}

export const EMPTY: List = { tasks: new Map(), nextId: 1 };

export const taskName = ({ id, content }: Task): string => `#${id} ${content}`;

export const isOpen = ({ status }: Task): boolean => status !== "completed" && status !== "abandoned";

export const hasOpen = (tasks: Tasks): boolean => [...tasks.values()].some(isOpen);

/** Whether the main agent itself is working on it. */
export const isOwnActive = ({ status, child }: Task): boolean => status === "in_progress" && !child;

/** The dependencies that an open task still waits for. */
export function waitsFor(task: Task, tasks: Tasks): number[] {
	if (!task.blockedBy || !isOpen(task)) return [];
	return task.blockedBy.filter((id) => {
		const dependency = tasks.get(id);
		return dependency && isOpen(dependency);
	});
}

/** The tasks in each status, the most pressing status first. */
export function groupByStatus(tasks: Iterable<Task>): Record<TaskStatus, Task[]> {
	const groups: Record<TaskStatus, Task[]> = {
		in_progress: [],
		blocked: [],
		pending: [],
		completed: [],
		abandoned: [],
	};
	for (const task of tasks) groups[task.status].push(task);
	return groups;
}

/** `task` with `changes`, where an empty value removes a field. It is the same object if nothing differs. */
export function edited(task: Task, changes: Partial<Task>): Task {
	const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
	const next = Object.fromEntries(Object.entries({ ...task, ...changes }).filter(([, value]) => isSet(value)));
	return JSON.stringify(next) === JSON.stringify(task) ? task : (next as unknown as Task);
}

/** `#1, #2, #3 and 4 more`. */
export function idList(ids: readonly number[], most = 10): string {
	const names = ids.map((id) => `#${id}`);
	return listSome(names, most);
}
