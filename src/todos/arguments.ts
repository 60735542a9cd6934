/** What models really send to `todo`, made into the declared call. Pi checks it against the schema afterwards. */
import { type Fields, isFiller, isRecord, looseList, looseObject, mergeAliases, unquoteJson } from "../core/args.ts";
import { advisedError } from "../core/errors.ts";
import { ItemSchema, KEEP_STATUS, type TodoCall } from "./schema.ts";

const ITEM_FIELDS = Object.keys(ItemSchema.properties);
/** Fields of Claude's own todo tools that say nothing which `content` and the order do not. */
const IGNORED_FIELDS = ["activeForm", "active_form", "priority"];
const FIELD_SPELLINGS = {
	id: ["taskId"],
	content: ["text", "title", "subject"],
	blockedBy: ["blocked_by", "dependsOn"],
	blocker: ["reason"],
};
const ACTION_SPELLINGS = new Map(Object.entries({ add: "create", done: "complete", remove: "delete", get: "list" }));
const STATUS_SPELLINGS = new Map(
	Object.entries({ todo: "pending", done: "completed", complete: "completed", cancelled: "abandoned" }),
);
/** The actions that read an item's status. Each of the others settles the task's fate itself. */
const READS_STATUS: unknown[] = ["list", "create", "update", "sync"];
/** The actions that would be pointless if every item stayed pending. */
const LEAVES_PENDING: unknown[] = ["complete", "block", "abandon"];
/** The start of a JSON object or list, as opposed to a title such as `[api] Add paging`. */
const JSON_START = /^\s*(\[\s*)?(\{\s*["']|\{\s*\w+\s*:)|^\s*\[\s*(["']|\d+\s*,)/;
const BARE_ID = /^\s*#?\d+\s*$/;

function looseWord(value: unknown, spellings: Map<string, string>): unknown {
	if (typeof value !== "string") return value;
	const word = value.trim().toLowerCase().replace(/[ -]/g, "_");
	return spellings.get(word) ?? word;
}

/** An id, from `3`, `"3"` or `"#3"`. */
function parseId(value: unknown): number {
	const id = typeof value === "string" ? Number(value.replace(/^\s*#/, "")) : value;
	if (typeof id === "number" && Number.isSafeInteger(id) && id > 0) return id;
	throw new Error(`A task id is a whole number from 1, not ${JSON.stringify(value)?.slice(0, 80)}.`);
}

/** The ids in text such as `2 3` or `#2, #3`. */
export function parseIds(text: string): number[] {
	return text.match(/[^\s,]+/g)?.map(parseId) ?? [];
}

/** Undefined for a list of fillers, such as `[0]`. Only an empty list removes dependencies. */
function looseIds(value: unknown): number[] | undefined {
	const parsed = unquoteJson(value);
	if (typeof parsed === "string") return parseIds(parsed);
	const listed = looseList(parsed) ?? [];
	const ids = listed.filter((id) => !isFiller(id)).map(parseId);
	return ids.length === 0 && listed.length > 0 ? undefined : ids;
}

/** An item's fields. Bare text is a title only if it can be nothing else, as `sync` drops every task for it. */
function itemFields(item: unknown, action: unknown): Fields {
	const value = unquoteJson(item);
	if (isRecord(value)) return value;
	if (typeof value !== "string") return { id: value };
	if (JSON_START.test(value)) {
		throw advisedError('"items" holds JSON that does not parse.', "Send it as a list of objects.");
	}
	const isTitle = (action === "create" || action === "sync") && !BARE_ID.test(value);
	return isTitle ? { content: value } : { id: value };
}

/** Whether the item comes from a model that fills in every field, whose empty values therefore ask for nothing. */
function isPadded(fields: Fields): boolean {
	// Nobody takes a task out of its phase and drops its dependencies in passing, as they change its status.
	const blanksBoth = fields.phase === "" && "blockedBy" in fields && isFiller(fields.blockedBy);
	if (blanksBoth && !isFiller(fields.status)) return true;
	return fields.content === "" || ITEM_FIELDS.every((name) => name in fields);
}

/** Whether `value` is the empty value that removes the field `name`. */
function removesField(name: string, value: unknown): boolean {
	if (["blockedBy", ...FIELD_SPELLINGS.blockedBy].includes(name)) return Array.isArray(value);
	return ["phase", "blocker", ...FIELD_SPELLINGS.blocker].includes(name) && value === "";
}

function regularItem(fields: Fields, action: unknown): Fields {
	const padded = isPadded(fields);
	const meant = Object.entries(fields).filter(([name, value]) => {
		if (IGNORED_FIELDS.includes(name)) return false;
		return !isFiller(value) || (!padded && removesField(name, value));
	});
	const item = mergeAliases(Object.fromEntries(meant), FIELD_SPELLINGS);
	const unknown = Object.keys(item).find((name) => !ITEM_FIELDS.includes(name));
	if (unknown !== undefined) {
		throw advisedError(`A task has no field "${unknown.slice(0, 80)}".`, `Its fields are ${ITEM_FIELDS.join(", ")}.`);
	}
	if ("id" in item) item.id = parseId(item.id);
	if ("blockedBy" in item) item.blockedBy = looseIds(item.blockedBy);
	item.status = looseWord(item.status, STATUS_SPELLINGS);
	const yieldsToAction = padded && !READS_STATUS.includes(action);
	if (item.status === KEEP_STATUS || yieldsToAction) delete item.status;
	return looseObject(item);
}

const hasFields = (item: Fields): boolean => Object.keys(item).length > 0;

/** Fields at the top level are one item, or, beside `items`, what those items share. */
function regularItems(items: unknown, topLevel: Fields, action: unknown): Fields[] | undefined {
	const shared = regularItem(topLevel, action);
	const parsed = unquoteJson(items);
	const sent = isFiller(parsed) ? [] : (looseList(parsed) ?? []);
	const listed = sent.map((item) => regularItem(itemFields(item, action), action)).filter(hasFields);
	if (listed.length > 0) {
		if ("id" in shared || "content" in shared) {
			throw advisedError('There is a task both in "items" and beside it.', 'Put every task in "items".');
		}
		return listed.map((item) => regularItem({ ...shared, ...item }, action));
	}
	if (hasFields(shared)) return [shared];
	// An empty list makes `sync` drop every task, which a list of fillers must not.
	return Array.isArray(parsed) && parsed.length === 0 ? [] : undefined;
}

export function prepareCall(raw: unknown): TodoCall {
	const args = unquoteJson(raw);
	const sent = isRecord(args) ? args : looseObject(args);
	const { action: word, items, todos, tasks, ids, ...topLevel } = sent;
	const lists = Object.entries({ items, todos, tasks, ids }).filter(([, list]) => !isFiller(list));
	const merged = mergeAliases(Object.fromEntries(lists), { items: ["todos", "tasks", "ids"] });
	// Claude's own tool has no action: it sends the whole list as `todos`.
	const action = isFiller(word) && !isFiller(todos) ? "sync" : looseWord(word, ACTION_SPELLINGS);
	const all = regularItems(merged.items ?? items ?? todos ?? tasks, topLevel, action);
	if (LEAVES_PENDING.includes(action) && all?.every(({ status }) => status === "pending")) {
		for (const item of all) delete item.status;
	}
	return (all ? { action, items: all } : { action }) as TodoCall;
}
