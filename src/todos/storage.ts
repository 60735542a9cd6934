/** The list as small entries on the session branch: each holds what one change did. */
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord } from "../core/args.ts";
import { safeLine } from "../core/text.ts";
import { Format, FormatError } from "../core/versioned.ts";
import { hasOpen, type List, type ListDraft, type Task, type Tasks } from "./list.ts";
import type { StaleCause } from "./report.ts";
import { ENTRY_TYPE, STATUSES } from "./schema.ts";

const FORMAT = new Format<StoredChange>(1, "v");
const LOST_CONTENT = "(text lost from the session file)";

interface StoredChange {
	/** For each new or changed task, its id and the fields that differ. `null` removes a field. */
	set?: Fields[];
	drop?: number[];
	/** Every id, when the order is other than the old tasks followed by the new. */
	order?: number[];
	/** Present when the model was not told of the change. */
	by?: StaleCause;
}

export interface Replayed {
	list: List;
	/** Why the model is due a restatement. */
	staleBy?: StaleCause;
	/** Entries that could not be read in full, and those of a later format. */
	damaged: number;
	newer: number;
}

const isId = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) > 0;
const isIds = (value: unknown): value is number[] => Array.isArray(value) && value.every(isId);

function differences(old: Partial<Task>, task: Task): Fields {
	const names = Object.keys({ ...old, ...task }) as (keyof Task)[];
	const changed = names.filter((name) => name === "id" || JSON.stringify(old[name]) !== JSON.stringify(task[name]));
	return Object.fromEntries(changed.map((name) => [name, task[name] ?? null]));
}

/** The entry that turns `before` into `after`, or undefined if they are the same. */
export function encode(before: Tasks, after: Tasks, by?: StaleCause): Fields | undefined {
	const ids = [...after.keys()];
	const kept = [...before.keys()].filter((id) => after.has(id));
	const set = [...after.values()]
		.filter((task) => task !== before.get(task.id))
		.map((task) => differences(before.get(task.id) ?? { status: "pending" }, task));
	const drop = [...before.keys()].filter((id) => !after.has(id));
	const isReordered = kept.some((id, index) => id !== ids[index]);
	if (set.length === 0 && drop.length === 0 && !isReordered) return undefined;
	const change: StoredChange = {};
	if (set.length > 0) change.set = set;
	if (drop.length > 0) change.drop = drop;
	if (isReordered) change.order = ids;
	if (by) change.by = by;
	return FORMAT.stamp(change);
}

/** A stored task with its changes, or undefined if they are damaged. */
function patched(tasks: Tasks, patch: unknown): Task | undefined {
	if (!isRecord(patch) || !isId(patch.id)) return undefined;
	const task: Fields = { ...(tasks.get(patch.id) ?? { id: patch.id, content: LOST_CONTENT, status: "pending" }) };
	for (const name of ["content", "status", "phase", "blockedBy", "blocker", "child"]) {
		const value = patch[name];
		if (value === undefined) continue;
		if (value === null) delete task[name];
		else if (name === "blockedBy" ? !isIds(value) : typeof value !== "string") return undefined;
		// Sessions are shared and edited, so their text is outside text.
		else task[name] = typeof value === "string" ? safeLine(value) : value;
	}
	if (task.status !== "in_progress" && task.child) delete task.child;
	return task.content && STATUSES.some((status) => status === task.status) ? (task as unknown as Task) : undefined;
}

/** Applies what it can of one entry, and returns whether that was all of it. */
function applyChange(list: ListDraft, { set = [], drop = [], order = [] }: StoredChange): boolean {
	let whole = Array.isArray(set) && isIds(drop) && isIds(order);
	for (const patch of Array.isArray(set) ? set : []) {
		const task = patched(list.tasks, patch);
		if (task) list.tasks.set(task.id, task);
		else whole = false;
		if (isRecord(patch) && isId(patch.id)) list.nextId = Math.max(list.nextId, patch.id + 1);
	}
	for (const id of isIds(drop) ? drop : []) list.tasks.delete(id);
	for (const id of isIds(order) ? order : []) {
		const task = list.tasks.get(id);
		if (task && list.tasks.delete(id)) list.tasks.set(id, task);
	}
	return whole;
}

/** Applies one stored entry to `list`. Returns who made the change, and what kept any of it from being read. */
function readEntry(list: ListDraft, stored: unknown): { by?: StaleCause; fault?: "damaged" | "newer" } {
	try {
		const change = FORMAT.open(stored);
		return { by: change.by, fault: applyChange(list, change) ? undefined : "damaged" };
	} catch (error) {
		if (!(error instanceof FormatError)) throw error;
		return { fault: error.isNewer ? "newer" : "damaged" };
	}
}

export function replay(branch: readonly SessionEntry[]): Replayed {
	const list: ListDraft = { tasks: new Map(), nextId: 1 };
	const result: Replayed = { list, damaged: 0, newer: 0 };
	let previous: SessionEntry | undefined;
	for (const entry of branch) {
		const afterGap = previous !== undefined && entry.parentId !== previous.id;
		if (afterGap) result.damaged++;
		// The model has lost what came before a gap, and a branch summary tells of changes that were left behind.
		if ((afterGap || entry.type === "branch_summary") && list.nextId > 1) result.staleBy = "session";
		previous = entry;
		const isRestatement = entry.type === "custom_message" && entry.customType === ENTRY_TYPE;
		if (isRestatement || (entry.type === "compaction" && hasOpen(list.tasks))) {
			result.staleBy = undefined;
		} else if (entry.type === "custom" && entry.customType === ENTRY_TYPE) {
			const { by, fault } = readEntry(list, entry.data);
			if (by) result.staleBy = by === "user" ? "user" : "session";
			if (!fault) continue;
			result[fault]++;
			result.staleBy = "session";
		}
	}
	return result;
}

/** The current branch. Pi's own ends at a line that it could not parse; this goes on from the entry above that line. */
export function wholeBranch(session: ExtensionContext["sessionManager"]): SessionEntry[] {
	let branch = session.getBranch();
	for (let first = branch[0]; first?.parentId; first = branch[0]) {
		const entries = session.getEntries();
		const above = entries[entries.indexOf(first) - 1];
		if (!above || branch.includes(above)) break;
		branch = session.getBranch(above.id).concat(branch);
	}
	return branch;
}
