/** The `todo` tool as Pi and the model see it. */
import { type Static, Type } from "typebox";

/** The `customType` of our session entries and messages. */
export const ENTRY_TYPE = "essentials-todos";

export const STATUSES = ["pending", "in_progress", "completed", "blocked", "abandoned"] as const;
/** The status that means "not set", for a model that must fill in every field. */
export const KEEP_STATUS = "keep";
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

export const TODO_DESCRIPTION =
	"Plan multi-step work; the user sees the list. Keep tasks short, one in_progress. " +
	"Batch items: one update can complete a task and start the next. Name existing tasks by id. " +
	"blockedBy: ids that come first; in create, give new tasks unused ids to refer to them. " +
	'blocker: why stuck. phase: group label. To remove a field, update with only id and it, as "" or []. ' +
	"sync replaces the list with items; clear drops all.";

/** For an update that had no effect, which is what a model gets that fills every field and tries to empty one. */
export const HOW_TO_REMOVE =
	"To remove a phase, blockedBy or blocker, send only the id and that field, empty, or delete and create the task.";

export const ItemSchema = Type.Partial(
	Type.Object({
		id: Type.Integer(),
		content: Type.String(),
		status: Type.Enum([KEEP_STATUS, ...STATUSES], { type: "string" }),
		phase: Type.String(),
		blockedBy: Type.Array(Type.Integer()),
		blocker: Type.String(),
	}),
);

export const CallSchema = Type.Object({
	action: Type.Enum(ACTIONS, { type: "string" }),
	items: Type.Optional(Type.Array(ItemSchema)),
});

const TaskSchema = Type.Object({
	...ItemSchema.properties,
	status: Type.Enum(STATUSES, { type: "string" }),
	child: Type.Optional(Type.String()),
});

export const TodoOutput = Type.Object({
	tasks: Type.Array(TaskSchema, { description: "The tasks that were listed, created or changed." }),
	dropped: Type.Array(Type.Integer()),
	notes: Type.Array(Type.String()),
	completed: Type.Integer(),
	total: Type.Integer(),
});

export type TaskStatus = (typeof STATUSES)[number];
export type Action = (typeof ACTIONS)[number];

/** An item after `prepareCall`, which takes the neutral status out. */
export type TodoItem = Omit<Static<typeof ItemSchema>, "status"> & { status?: TaskStatus };

export interface TodoCall {
	action: Action;
	items?: TodoItem[];
}
