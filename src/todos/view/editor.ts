/** The screen that `/todos` opens in a terminal, where the user ticks, reopens, adds and deletes tasks. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { tellOutcome } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { MenuAction, MenuRow } from "../../ui/menu.ts";
import { isOpen, type List, type Task } from "../list.ts";
import type { Plan } from "../plan.ts";
import type { Action } from "../schema.ts";
import { UndoHistory } from "../undo.ts";
import { menuRows } from "./menu.ts";
import { progressBar } from "./task.ts";

/** The most useful first, as a narrow screen drops hints from the end. */
function keysFor(ctx: ExtensionContext, history: UndoHistory, task: Task | undefined): MenuAction<"add">[] {
	const edit = (key: KeyId, label: string, change: () => void): MenuAction<"add"> => ({
		key,
		label,
		run: () => void tellOutcome(ctx, change),
	});
	const add: MenuAction<"add"> = { key: "a", label: "add", run: () => "add" };
	const undo = history.canUndo ? [edit("u", "undo", () => history.undo())] : [];
	if (!task) return [add, ...undo];

	const onTask = (key: KeyId, label: string, action: Action): MenuAction<"add"> =>
		edit(key, label, () => history.run({ action, items: [{ id: task.id }] }));
	const tick = isOpen(task) ? onTask("space", "tick", "complete") : onTask("space", "reopen", "reopen");
	const unblock = task.status === "blocked" ? [onTask("r", "unblock", "unblock")] : [];
	return [tick, ...undo, add, onTask("d", "delete", "delete"), ...unblock];
}

export async function editList(ctx: ExtensionContext, plan: Plan, dialogs: Dialogs): Promise<void> {
	const history = new UndoHistory(plan);
	let built: { list: List; width: number; rows: MenuRow<Task>[] } | undefined;
	let added: number | undefined;
	const show = () =>
		dialogs.menu<Task, "add">(ctx, {
			title: "Todos",
			summary: (style) => (plan.list.tasks.size > 0 ? progressBar(style, plan.list.tasks, 10) : ""),
			rows(style, width) {
				const { list } = plan;
				if (built?.list !== list || built.width !== width) {
					built = { list, width, rows: menuRows(style, width, list.tasks) };
				}
				return built.rows;
			},
			actions: (task) => keysFor(ctx, history, task),
			startAt: ({ id }) => id === added,
			watch: (redraw) => plan.watch(redraw),
		});
	while (await show()) {
		const content = await dialogs.input(ctx, "New task");
		added = plan.list.nextId;
		if (content?.trim()) await tellOutcome(ctx, () => history.run({ action: "create", items: [{ content }] }));
	}
}
