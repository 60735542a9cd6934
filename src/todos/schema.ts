/** The shapes that Pi needs at start: the tool's parameters and output, and what models send in their place. */
import type { Static } from "typebox";
import { type Fields, isRecord, looseList, looseObject, mergeAliases, unquoteJson } from "../core/args.ts";

/** The `customType` of our session entries and messages. */
export const ENTRY_TYPE = "essentials-todos";

export const STATUSES = ["pending", "in_progress", "completed", "blocked", "abandoned"] as const;
export const ACTIONS = [
	"list",
	"create",
	"update",
	"complete",
	"reopen",
	"block",
	"unblock",
	"abandon",
	"delete",
	"clear",
	"sync",
] as const;

const ItemSchema = {
	type: "object",
	properties: {
		id: { type: "integer" },
		content: { type: "string" },
		status: { type: "string", enum: STATUSES },
		phase: { type: "string" },
		blockedBy: { type: "array", items: { type: "integer" } },
		blocker: { type: "string" },
	},
} as const;

export const RequestSchema = {
	type: "object",
	required: ["action"],
	properties: { action: { type: "string", enum: ACTIONS }, items: { type: "array", items: ItemSchema } },
} as const;

export const OutputSchema = {
	type: "object",
	required: ["tasks", "dropped", "notes", "completed", "total"],
	properties: {
		tasks: {
			type: "array",
			items: { type: "object", properties: { ...ItemSchema.properties, child: { type: "string" } } },
			description: "The tasks that were listed, created or changed.",
		},
		dropped: { type: "array", items: { type: "integer" } },
		notes: { type: "array", items: { type: "string" } },
		completed: { type: "integer" },
		total: { type: "integer" },
	},
};

export type Status = (typeof STATUSES)[number];
export type Action = (typeof ACTIONS)[number];
export type Item = Static<typeof ItemSchema>;
export type Request = Static<typeof RequestSchema>;

const ITEM_FIELDS = Object.keys(ItemSchema.properties);
const FIELD_SPELLINGS = {
	content: ["text", "title", "subject"],
	blockedBy: ["blocked_by", "dependsOn"],
	blocker: ["reason"],
};
const ACTION_SPELLINGS = new Map(Object.entries({ add: "create", done: "complete", remove: "delete", get: "list" }));
const STATUS_SPELLINGS = new Map(
	Object.entries({ todo: "pending", done: "completed", complete: "completed", cancelled: "abandoned" }),
);
/** The start of a JSON object or list, as opposed to a title such as `[api] Add paging`. */
const JSON_START = /^\s*(\[\s*)?(\{\s*["']|\{\s*\w+\s*:)|^\s*\[\s*(["']|\d+\s*,)/;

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
export const parseIds = (text: string): number[] => text.match(/[^\s,]+/g)?.map(parseId) ?? [];

function looseIds(value: unknown): number[] | undefined {
	const parsed = unquoteJson(value);
	return typeof parsed === "string" ? parseIds(parsed) : looseList(parsed)?.map(parseId);
}

/** An item's fields. Bare text is a title only if it can be nothing else, as `sync` drops every task for it. */
function itemFields(item: unknown, takesTitle: boolean): Fields {
	const value = unquoteJson(item);
	if (isRecord(value)) return looseObject(value);
	if (typeof value !== "string") return { id: value };
	if (JSON_START.test(value)) throw new Error('"items" holds JSON that does not parse. Send it as a list of objects.');
	return takesTitle && !/^\s*#?\d+\s*$/.test(value) ? { content: value } : { id: value };
}

function looseItem(fields: Fields): Fields {
	const item = mergeAliases(fields, FIELD_SPELLINGS);
	const unknown = Object.keys(item).find((name) => !ITEM_FIELDS.includes(name));
	if (unknown !== undefined) {
		throw new Error(`A task has no field "${unknown.slice(0, 80)}". Its fields are ${ITEM_FIELDS.join(", ")}.`);
	}
	if ("id" in item) item.id = parseId(item.id);
	if ("status" in item) item.status = looseWord(item.status, STATUS_SPELLINGS);
	if ("blockedBy" in item) item.blockedBy = looseIds(item.blockedBy);
	return item;
}

/** Fields at the top level are one item, or, beside `items`, what those items share. Pi then checks the schema. */
export function prepareRequest(args: unknown): Request {
	const { action: word, items, ...rest } = mergeAliases(looseObject(args), { items: ["todos", "tasks", "ids"] });
	const action = looseWord(word, ACTION_SPELLINGS);
	const shared = looseItem(rest);
	const takesTitle = action === "create" || action === "sync";
	const listed = looseList(items)?.map((item) => ({ ...shared, ...looseItem(itemFields(item, takesTitle)) }));
	if (listed?.length && ("id" in shared || "content" in shared)) {
		throw new Error('There is a task both in "items" and beside it. Put every task in "items".');
	}
	const single = Object.keys(shared).length > 0 && !listed?.length;
	const all = single ? [shared] : listed;
	return (all ? { action, items: all } : { action }) as Request;
}
