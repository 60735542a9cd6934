/** `/todos` and its subcommands. */
import type { Command, Completion, Subcommand } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { parseIds } from "./arguments.ts";
import { isOpen, type Task, type Tasks } from "./list.ts";
import type { Plan } from "./plan.ts";
import type { Action, TodoCall } from "./schema.ts";
import { editList } from "./view/editor.ts";
import type { PlanPanel } from "./view/plan-panel.ts";

/** Completes the last id in `typed` from the tasks that `offers` accepts. */
function completeIds(typed: string, tasks: Tasks, offers: (task: Task) => boolean): Completion[] {
	const last = /\d*$/.exec(typed)?.[0] ?? "";
	// Enter takes the highlighted suggestion, so a whole id must not be offered a longer one.
	if (tasks.has(Number(last))) return [];
	const lead = typed.slice(0, typed.length - last.length);
	const named: string[] = lead.match(/\d+/g) ?? [];
	return [...tasks.values()]
		.filter((task) => offers(task) && `${task.id}`.startsWith(last) && !named.includes(`${task.id}`))
		.map(({ id, content }) => ({ value: lead + id, label: `#${id}`, description: content }));
}

export function todosCommand(plan: Plan, panel: PlanPanel, dialogs: Dialogs): Command {
	const run = (call: TodoCall): string => plan.run(call, "user").text;

	const wholeList = (action: "list" | "clear", about: string): Subcommand => ({
		about,
		run(rest) {
			if (rest) throw new Error(`/todos ${action} acts on the whole list, and takes nothing after it.`);
			return run({ action });
		},
	});

	const byId = (name: string, action: Action, about: string, offers: (task: Task) => boolean): Subcommand => ({
		about,
		complete: (typed) => completeIds(typed, plan.list.tasks, offers),
		run(rest) {
			const ids = [...new Set(parseIds(rest))];
			if (ids.length === 0) throw new Error(`Name the tasks, as in /todos ${name} 2 3.`);
			return run({ action, items: ids.map((id) => ({ id })) });
		},
	});

	return {
		bare(ctx) {
			if (ctx.mode !== "tui") return run({ action: "list" });
			return panel.hideDuring(() => editList(ctx, plan, dialogs));
		},
		subcommands: {
			list: wholeList("list", "Print the tasks by status"),
			add: {
				about: "Add a task",
				run(content) {
					if (!content) throw new Error("Say what to add, as in /todos add Write the tests.");
					return run({ action: "create", items: [{ content }] });
				},
			},
			done: byId("done", "complete", "Tick tasks, by id", isOpen),
			reopen: byId("reopen", "reopen", "Make tasks pending again, by id", ({ status }) => status !== "pending"),
			delete: byId("delete", "delete", "Delete tasks, by id", () => true),
			clear: wholeList("clear", "Delete every task"),
			toggle: {
				about: "Fold or unfold the panel",
				run(_rest, ctx) {
					if (!ctx.hasUI) return "This mode has no panels.";
					return panel.toggle() ? undefined : "There is no panel to fold, as no task is open.";
				},
			},
		},
	};
}
