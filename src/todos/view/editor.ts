/** The screen that `/todos` opens in a terminal, where the user ticks, reopens, adds and deletes tasks. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../core/host.ts";
import { errorMessage } from "../../core/text.ts";
import { type MenuAction, type MenuRow, showMenu } from "../../ui/menu.ts";
import { History } from "../history.ts";
import { isOpen, type List, type Task } from "../list.ts";
import type { Plan } from "../plan.ts";
import type { Action } from "../schema.ts";
import { menuRows } from "./menu.ts";
import { progressBar } from "./task.ts";

/** Runs `work`, and tells the user if it fails. */
export function attempt(ctx: ExtensionContext, work: () => void): undefined {
	try {
		work();
	} catch (error) {
		tell(ctx, errorMessage(error), "error");
	}
}

/** The most useful first, as a narrow screen drops hints from the end. */
function keysFor(ctx: ExtensionContext, history: History, task: Task | undefined): MenuAction<"add">[] {
	const add: MenuAction<"add"> = { key: "a", label: "add", run: () => "add" };
	const undo: MenuAction<"add">[] = history.canUndo
		? [{ key: "u", label: "undo", run: () => attempt(ctx, () => history.undo()) }]
		: [];
	if (!task) return [add, ...undo];
	const key = (key: MenuAction<"add">["key"], label: string, action: Action): MenuAction<"add"> => ({
		key,
		label,
		run: () => attempt(ctx, () => history.run({ action, items: [{ id: task.id }] })),
	});
	const tick = isOpen(task) ? key("space", "tick", "complete") : key("space", "reopen", "reopen");
	const unblock = task.status === "blocked" ? [key("r", "unblock", "unblock")] : [];
	return [tick, ...undo, add, key("d", "delete", "delete"), ...unblock];
}

export async function editList(ctx: ExtensionContext, plan: Plan): Promise<void> {
	const history = new History(plan);
	let built: { list: List; width: number; rows: MenuRow<Task>[] } | undefined;
	let added: number | undefined;
	const show = () =>
		showMenu<Task, "add">(ctx, {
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
			watch: (redraw) => plan.showOn(redraw),
		});
	while (await show()) {
		const content = await ctx.ui.input("New task");
		added = plan.list.nextId;
		if (content?.trim()) attempt(ctx, () => history.run({ action: "create", items: [{ content }] }));
	}
}
