/** What each action does to the list. A call gives a new list or throws, so a batch applies whole or not at all. */
import { advisedError } from "../core/errors.ts";
import { safeLine } from "../core/text.ts";
import {
	edited,
	idList,
	isOpen,
	isOwnActive,
	type List,
	type ListDraft,
	type Task,
	type Tasks,
	waitsFor,
} from "./list.ts";
import { type Action, HOW_TO_REMOVE, type TaskStatus, type TodoCall, type TodoItem } from "./schema.ts";

const MAX_TASKS = 10_000;
export const MAX_TEXT_CHARS = 2000;
const MAX_CHOSEN_ID = 1_000_000_000;

/** The status that an action gives an item that names none. */
const STATUS_OF: Partial<Record<Action, TaskStatus>> = {
	complete: "completed",
	reopen: "pending",
	block: "blocked",
	abandon: "abandoned",
};

export function findTask(tasks: Tasks, id: number): Task {
	const task = tasks.get(id);
	if (task) return task;
	const known = tasks.size > 0 ? `The list has ${idList([...tasks.keys()], 20)}.` : "The list is empty.";
	throw new Error(`There is no task #${id}. ${known}`);
}

function cleanText(field: string, text: string): string {
	if (text.length > MAX_TEXT_CHARS) {
		throw advisedError(
			`A task's ${field} has ${text.length} characters, and the limit is ${MAX_TEXT_CHARS}.`,
			"Shorten it.",
		);
	}
	return safeLine(text);
}

/** The status of a task whose item names none: a blocker blocks it, and taking the blocker away unblocks it. */
function impliedStatus(task: Task, blocker: string | undefined): TaskStatus {
	if (blocker && isOpen(task)) return "blocked";
	return blocker === "" && task.blocker && task.status === "blocked" ? "pending" : task.status;
}

function withItem(task: Task, item: TodoItem): Task {
	const changes = { ...item };
	for (const field of ["content", "phase", "blocker"] as const) {
		if (item[field] !== undefined) changes[field] = cleanText(field, item[field]);
	}
	if (changes.content === "") throw advisedError(`The content of #${task.id} is empty.`, "Say what is to be done.");
	if (item.blockedBy) changes.blockedBy = [...new Set(item.blockedBy)];
	const status = item.status ?? impliedStatus(task, changes.blocker);
	// A blocker and a child belong to the status that they came with.
	const expired = status === task.status ? {} : { blocker: undefined, child: undefined };
	return edited(task, { ...expired, ...changes, status });
}

/** Adds or edits a task for each item. An item without an id is given one, above all the supplied ids. */
function putItems(draft: ListDraft, items: TodoItem[], existing: Tasks): void {
	for (const { id } of items) {
		if (id === undefined || existing.has(id)) continue;
		if (id > MAX_CHOSEN_ID) throw advisedError(`The id ${id} is above ${MAX_CHOSEN_ID}.`, "Leave it out to get one.");
		draft.nextId = Math.max(draft.nextId, id + 1);
	}
	for (const [index, item] of items.entries()) {
		item.id ??= draft.nextId++;
		const task = withItem(existing.get(item.id) ?? { id: item.id, content: "", status: "pending" }, item);
		if (!task.content) throw new Error(`Item ${index + 1} is a new task, so it needs "content".`);
		draft.tasks.set(task.id, task);
	}
}

function create(draft: ListDraft, items: TodoItem[]): void {
	const taken = items.flatMap(({ id }) => (id !== undefined && draft.tasks.has(id) ? [id] : []));
	if (taken.length > 0) {
		throw advisedError(
			`The list already has ${idList(taken)}.`,
			`Use update, or number new tasks from ${draft.nextId}.`,
		);
	}
	putItems(draft, items, draft.tasks);
}

/** An item with another text than its id had is a task of a new plan, and must not inherit "completed". */
function withoutInheritance(item: TodoItem, old: Task | undefined): TodoItem {
	if (!old || item.content === undefined || cleanText("content", item.content) === old.content) return item;
	const status = item.status ?? (item.blocker ? "blocked" : "pending");
	return { phase: "", blockedBy: [], blocker: "", ...item, status };
}

/** Replaces the list with `items`. One without an id means the task that has the same text. */
function sync(draft: ListDraft, items: TodoItem[]): void {
	const existing = draft.tasks;
	const named = new Set(items.map(({ id }) => id));
	const unnamed = [...existing.values()].filter(({ id }) => !named.has(id));
	const byContent = Map.groupBy(unnamed, ({ content }) => content);
	for (const item of items) {
		const sameText = byContent.get(cleanText("content", item.content ?? ""));
		item.id ??= sameText?.shift()?.id;
		Object.assign(item, withoutInheritance(item, existing.get(item.id ?? 0)));
	}
	draft.tasks = new Map();
	putItems(draft, items, existing);
}

function changeEach(draft: ListDraft, action: Action, items: TodoItem[]): void {
	const targets = items.map((item, index) => {
		if (item.id !== undefined) return { item, task: findTask(draft.tasks, item.id) };
		throw advisedError(`Item ${index + 1} needs the "id" of the task to ${action}.`, "To add a task, use create.");
	});
	for (const { item, task } of targets) {
		if (action === "delete") draft.tasks.delete(task.id);
		else draft.tasks.set(task.id, withItem(task, changesOf(action, item, task)));
	}
}

/** The item, with what its action implies. */
function changesOf(action: Action, item: TodoItem, task: Task): TodoItem {
	if (action === "update" && Object.keys(item).length === 1) {
		throw advisedError(
			`The update of #${task.id} names no field.`,
			`Give its new status, content, phase, blockedBy or blocker. ${HOW_TO_REMOVE}`,
		);
	}
	if (action !== "unblock") return { status: STATUS_OF[action], ...item };
	const status = task.status === "blocked" ? "pending" : undefined;
	// A reason that comes with `unblock` is no new blocker.
	return { status, ...item, blocker: "" };
}

function checkItems(action: Action, items: TodoItem[] | undefined): TodoItem[] {
	if (action === "clear") {
		if (items?.length) throw advisedError("clear drops every task and takes no items.", "To drop some, use delete.");
		return [];
	}
	if (!items || (items.length === 0 && action !== "sync")) {
		const example = action === "create" || action === "sync" ? '{"content":"Write the tests"}' : '{"id":1}';
		throw new Error(`${action} needs "items", such as [${example}].`);
	}
	checkSize(items.length);
	const seen = new Set<number>();
	for (const { id } of items) {
		if (id === undefined) continue;
		if (seen.has(id)) throw advisedError(`#${id} is in "items" twice.`, "Give each task one item.");
		seen.add(id);
	}
	return items;
}

function checkSize(count: number): void {
	if (count > MAX_TASKS) throw advisedError(`A list holds ${MAX_TASKS} tasks, not ${count}.`, "Delete or merge some.");
}

/** A cycle that `starts` lead to, as its ids. The search has its own stack, as a chain can be as long as the list. */
function findCycle(tasks: Tasks, starts: number[]): number[] | undefined {
	const cleared = new Set<number>();
	const onPath = new Set<number>();
	const stack = [{ id: 0, rest: starts.values() }];
	for (let top = stack.at(-1); top; top = stack.at(-1)) {
		const id = top.rest.next().value;
		if (id === undefined) {
			stack.pop();
			onPath.delete(top.id);
			cleared.add(top.id);
		} else if (onPath.has(id)) {
			const path = [...onPath];
			return [...path.slice(path.indexOf(id)), id];
		} else if (!cleared.has(id)) {
			onPath.add(id);
			stack.push({ id, rest: (tasks.get(id)?.blockedBy ?? []).values() });
		}
	}
	return undefined;
}

function checkDependencies(before: List, tasks: Tasks, items: TodoItem[]): void {
	const supplied = new Set(items.flatMap(({ blockedBy }) => blockedBy ?? []));
	const missing = [...supplied].filter((id) => !tasks.has(id));
	if (missing.length > 0) {
		const added = [...tasks.keys()].filter((id) => !before.tasks.has(id));
		const cure = added.length > 0 ? `This call's new tasks would be ${idList(added)}.` : "Use list to see the ids.";
		throw advisedError(`blockedBy names ${idList(missing)}, which the list would not have.`, cure);
	}
	const cycle = findCycle(tasks, [...supplied]);
	if (!cycle) return;
	const steps = cycle.map((id) => `#${id}`);
	if (steps.length > 30) steps.splice(15, steps.length - 30, "…");
	throw advisedError(`These tasks would wait for each other: ${steps.join(" → ")}.`, "Remove one from its blockedBy.");
}

/** Drops dependencies on tasks that are gone, and leaves the agent one task in progress: `active`, or else the last. */
export function tidy(tasks: Map<number, Task>, active?: number): void {
	const own: Task[] = [];
	for (let task of tasks.values()) {
		if (task.blockedBy?.some((id) => !tasks.has(id))) {
			task = edited(task, { blockedBy: task.blockedBy.filter((id) => tasks.has(id)) });
			tasks.set(task.id, task);
		}
		if (isOwnActive(task)) own.push(task);
	}
	const kept = active ?? own.at(-1)?.id;
	for (const task of own) if (task.id !== kept) tasks.set(task.id, edited(task, { status: "pending" }));
}

/** A task that was blocked by nothing but its dependencies is pending again once they are done. */
function unblockReady(before: Tasks, tasks: Map<number, Task>): void {
	for (const task of tasks.values()) {
		if (task.status !== "blocked" || task.blocker) continue;
		const old = before.get(task.id);
		const waited = old?.status === "blocked" && waitsFor(old, before).length > 0;
		if (waited && waitsFor(task, tasks).length === 0) tasks.set(task.id, edited(task, { status: "pending" }));
	}
}

/** The task that a call starts; of several, the last in `items`. */
function startedTask(before: Tasks, tasks: Tasks, items: TodoItem[]): number | undefined {
	const started = (id: number): boolean =>
		tasks.get(id)?.status === "in_progress" && before.get(id)?.status !== "in_progress";
	return items.findLast(({ id }) => id !== undefined && started(id))?.id;
}

/** The list after any action but `list`. */
export function apply(list: List, { action, items: given }: TodoCall): List {
	const items = checkItems(action, given).map((item) => ({ ...item }));
	const draft = { tasks: new Map(list.tasks), nextId: list.nextId };
	if (action === "clear") draft.tasks.clear();
	else if (action === "create") create(draft, items);
	else if (action === "sync") sync(draft, items);
	else changeEach(draft, action, items);
	checkSize(draft.tasks.size);
	if (action !== "delete") checkDependencies(list, draft.tasks, items);
	tidy(draft.tasks, startedTask(list.tasks, draft.tasks, items));
	unblockReady(list.tasks, draft.tasks);
	return draft;
}
