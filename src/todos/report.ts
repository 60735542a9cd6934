/** The list and its changes in words, for the model and for plain-text clients. */
import { shorten } from "../core/text.ts";
import { groupByStatus, idList, isOpen, isOwnActive, type Task, type Tasks, taskName, waitsFor } from "./list.ts";
import { HOW_TO_REMOVE, type TaskStatus, type TodoCall, type TodoItem } from "./schema.ts";

const MAX_RESTATED_CHARS = 8000;
const MAX_ECHOED_CHARS = 40;

export const STATUS_HEADINGS: Record<TaskStatus, string> = {
	in_progress: "In progress",
	blocked: "Blocked",
	pending: "Pending",
	completed: "Completed",
	abandoned: "Abandoned",
};
const VERBS: Record<TaskStatus, string> = { ...STATUS_HEADINGS, in_progress: "Started", pending: "Back to pending:" };

/** Why the model's idea of the list may be out of date. */
export type StaleCause = "user" | "session" | "compaction";

const OPENINGS: Record<StaleCause, string> = {
	user: "The user changed the todo list.",
	session: "The todo list may differ from what you last saw.",
	compaction: "The todo list, as it stood when the conversation was compacted.",
};

export interface TodoResult {
	text: string;
	/** The tasks that were listed, created or changed. */
	tasks: Task[];
	dropped: Task[];
	/** What followed from the change, or is worth a second look. */
	notes: string[];
}

export function progress(tasks: Tasks): string {
	if (tasks.size === 0) return "No todos.";
	const { completed, abandoned, blocked } = groupByStatus(tasks.values());
	const parts = [`${completed.length}/${tasks.size} done`];
	if (blocked.length > 0) parts.push(`${blocked.length} blocked`);
	if (abandoned.length > 0) parts.push(`${abandoned.length} abandoned`);
	return `${parts.join(", ")}.`;
}

/** Enough to recognise a task by. The model wrote the text, and would pay for it again in every later request. */
const briefly = ({ id, content }: Task): string => `#${id} ${shorten(content, MAX_ECHOED_CHARS)}`;

export function describe(task: Task, tasks: Tasks, name = taskName(task)): string {
	const needs = waitsFor(task, tasks);
	const facts = [
		task.phase && `phase: ${task.phase}`,
		task.child && `with ${task.child}`,
		needs.length > 0 && `needs ${idList(needs, 50)}`,
		task.blocker && `blocker: ${task.blocker}`,
	].filter(Boolean);
	return name + (facts.length > 0 ? ` (${facts.join("; ")})` : "");
}

function linesByStatus(shown: Task[], tasks: Tasks): string[] {
	return Object.entries(groupByStatus(shown)).flatMap(([status, group]) => {
		if (group.length === 0) return [];
		const lines = group.map((task) => `  ${describe(task, tasks)}`);
		return [`${STATUS_HEADINGS[status as TaskStatus]}:`, ...lines];
	});
}

/** The tasks by status. With `filters`, those that match the id, status and phase of any of them. */
export function reportList(tasks: Tasks, filters: TodoItem[] = []): TodoResult {
	const matches = (task: Task, filter: TodoItem): boolean =>
		(["id", "status", "phase"] as const).every((field) => !filter[field] || filter[field] === task[field]);
	const shown = [...tasks.values()].filter((task) => !filters.length || filters.some((item) => matches(task, item)));
	const notes = shown.length === 0 && tasks.size > 0 ? ["No task matches."] : [];
	const text = [...linesByStatus(shown, tasks), ...notes, progress(tasks)].join("\n");
	return { text, tasks: shown, dropped: [], notes };
}

function changeLine(old: Task | undefined, task: Task, tasks: Tasks, isOnlyItem: boolean): string {
	if (!old) {
		const created = describe(task, tasks, isOnlyItem ? `#${task.id}` : briefly(task));
		return `Created ${created}${task.status === "pending" ? "" : ` [${task.status}]`}`;
	}
	if (old.status === task.status) return `Updated ${describe(task, tasks, briefly(task))}`;
	if (task.status !== "completed") return `${VERBS[task.status]} ${describe(task, tasks, briefly(task))}`;
	// The active task was named when it started.
	return `Completed ${isOwnActive(old) ? `#${task.id}` : briefly(task)}`;
}

function dependencyNote(old: Task | undefined, task: Task, before: Tasks, after: Tasks): string | undefined {
	if (!isOpen(task) || !(task.blockedBy ?? old?.blockedBy)) return undefined;
	const needs = waitsFor(task, after);
	const waited = old !== undefined && waitsFor(old, before).length > 0;
	if (needs.length > 0) {
		const isNews = task.status === "in_progress" && (old?.status !== "in_progress" || !waited);
		return isNews ? `Warning: #${task.id} is in progress but still needs ${idList(needs)}.` : undefined;
	}
	if (!waited) return undefined;
	if (task.status === "blocked") return `#${task.id} needs no other task now, but is still blocked.`;
	return `Unblocked ${old === task ? briefly(task) : `#${task.id}`}`;
}

/** Where the list does not show what the call seemed to ask for. */
function callNotes({ action, items = [] }: TodoCall, before: Tasks, after: Tasks): string[] {
	const notes: string[] = [];
	const started = items.filter(({ id = 0, status }) => status === "in_progress" && !after.get(id)?.child);
	if (started.length > 1) notes.push("Only one task is in progress at a time, so the others are pending.");
	for (const { id = 0 } of action === "unblock" ? items : []) {
		const task = after.get(id);
		const needs = task ? waitsFor(task, after) : [];
		if (needs.length > 0) notes.push(`#${id} still needs ${idList(needs)}. To drop that, update its blockedBy.`);
	}
	for (const { id, child, content } of before.values()) {
		const isReplaced = action === "sync" && after.has(id) && after.get(id)?.content !== content;
		if (isReplaced) notes.push(`#${id} was: ${content}`);
		if (child && !after.get(id)?.child) notes.push(`${child} keeps running, but no longer decides #${id}.`);
	}
	return notes;
}

/** What changed, and the progress. `call` is absent when a subagent's outcome made the change. */
export function reportChange(before: Tasks, after: Tasks, call?: TodoCall): TodoResult {
	const tasks: Task[] = [];
	const notes: string[] = [];
	for (const task of after.values()) {
		const old = before.get(task.id);
		if (old !== task) tasks.push(task);
		const note = dependencyNote(old, task, before, after);
		if (note) notes.push(note);
	}
	if (call) notes.push(...callNotes(call, before, after));
	const dropped = [...before.values()].filter(({ id }) => !after.has(id));
	const lines = [
		...tasks.map((task) => changeLine(before.get(task.id), task, after, call?.items?.length === 1)),
		...dropped.map((task) => `Dropped ${taskName(task)}`),
	];
	if (lines.length === 0 && call?.action === "update") notes.push(HOW_TO_REMOVE);
	if (lines.length === 0) lines.push(call?.action === "sync" ? "No task changed." : "Nothing changed.");
	return { text: [...lines, ...notes, progress(after)].join("\n"), tasks, dropped, notes };
}

/** The open tasks, for a model that has lost sight of them. It must not read as the user's go-ahead. */
export function restatement(tasks: Tasks, cause: StaleCause): string {
	const lines = linesByStatus([...tasks.values()].filter(isOpen), tasks);
	let room = MAX_RESTATED_CHARS;
	const shown = lines.filter((line) => {
		room -= line.length + 1;
		return room >= 0;
	});
	if (shown.length < lines.length) shown.push("More are open: use todo list.");
	const opening = `[${OPENINGS[cause]} This is a note from the todo tool, not a request.]`;
	return [opening, ...shown, progress(tasks)].join("\n");
}
