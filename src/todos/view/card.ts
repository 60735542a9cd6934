/** A call in the transcript. It takes one line, as the panel shows the list, and a second for work that it dropped. */
import type { Fields } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import { plural, safeLine } from "../../core/text.ts";
import type { Card } from "../../ui/card.ts";
import { prepareCall } from "../arguments.ts";
import type { TodoCall, TodoItem } from "../schema.ts";
import type { TodoDetails } from "../tool.ts";

/** `#2 in progress`. */
function changeOf({ id, status }: TodoItem): string {
	return typeof status === "string" ? `#${id} ${status.replace("_", " ")}` : `#${id}`;
}

/** What a call is about: the tasks that it changes, the text of its one new task, or how many tasks it brings. */
function subjectOf({ action, items = [] }: TodoCall): string {
	if (action !== "create" && action !== "sync") {
		const named = items.filter(({ id }) => id !== undefined);
		return named.map(changeOf).join(", ");
	}
	return items.length > 1 ? plural(items.length, "task") : (items[0]?.content ?? "");
}

function callLine(args: Fields): string {
	// They may still be arriving, or be wrong, which the result then says.
	const call = attempt(() => prepareCall(args));
	return call ? `${call.action ?? ""} ${subjectOf(call)}` : String(args.action ?? "");
}

export const todoCard: Card<TodoDetails> = {
	title: "todo",
	call: callLine,
	prepare: prepareCall,
	quiet: true,
	result({ tasks, dropped }, style) {
		if (typeof tasks !== "string" && typeof dropped !== "string") return undefined;
		const lines = dropped ? [style.fg("warning", safeLine(`Dropped unfinished: ${dropped}`))] : [];
		return { lines, more: tasks };
	},
};
