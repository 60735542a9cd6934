/** `/todos`: its subcommands and their completion. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { tell } from "../core/host.ts";
import type { Panel } from "../ui/panel.ts";
import { EMPTY, isOpen, type List, type Task } from "./list.ts";
import type { Plan } from "./plan.ts";
import { type Action, parseIds, type Request } from "./schema.ts";
import { attempt, editList } from "./view/editor.ts";

const SUBCOMMANDS = {
	list: "Print the tasks by status",
	add: "Add a task",
	done: "Tick tasks, by id",
	reopen: "Make tasks pending again, by id",
	delete: "Delete tasks, by id",
	clear: "Delete every task",
	toggle: "Fold or unfold the panel",
};

/** The subcommands that take ids, and the tasks that each offers. */
const BY_ID = new Map<string, { action: Action; offers(task: Task): boolean }>([
	["done", { action: "complete", offers: isOpen }],
	["reopen", { action: "reopen", offers: ({ status }) => status !== "pending" }],
	["delete", { action: "delete", offers: () => true }],
]);

export function complete(typed: string, { tasks }: List = EMPTY): AutocompleteItem[] {
	const [name = "", ...words] = typed.trimStart().split(/[\s,]+#?/);
	const last = words.pop();
	if (last === undefined) {
		return Object.entries(SUBCOMMANDS)
			.filter(([value]) => value.startsWith(name) && value !== name)
			.map(([value, description]) => ({ value, label: value, description }));
	}
	const offers = BY_ID.get(name)?.offers;
	// Enter takes the highlighted suggestion, so a whole id must not be offered a longer one.
	if (!offers || tasks.has(Number(last))) return [];
	return [...tasks.values()]
		.filter((task) => offers(task) && `${task.id}`.startsWith(last) && !words.includes(`${task.id}`))
		.map(({ id, content }) => ({ value: [name, ...words, id].join(" "), label: `#${id}`, description: content }));
}

function parseRequest(name: string, rest: string): Request {
	if (name === "add") {
		if (!rest) throw new Error("Say what to add, as in /todos add Write the tests.");
		return { action: "create", items: [{ content: rest }] };
	}
	const action = BY_ID.get(name)?.action;
	if (action) {
		const ids = new Set(parseIds(rest));
		if (ids.size === 0) throw new Error(`Name the tasks, as in /todos ${name} 2 3.`);
		return { action, items: [...ids].map((id) => ({ id })) };
	}
	if (!rest && (name === "list" || name === "clear")) return { action: name };
	throw new Error("Use /todos, or /todos list, add <text>, done <ids>, reopen <ids>, delete <ids>, clear or toggle.");
}

export async function runCommand(args: string, ctx: ExtensionContext, plan: Plan, panel: Panel): Promise<void> {
	const [, name = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
	if (!name && ctx.mode === "tui") return editList(ctx, plan);
	if (name !== "toggle") attempt(ctx, () => tell(ctx, plan.run(parseRequest(name || "list", rest), "user").text));
	else if (ctx.hasUI && panel.view) panel.toggle();
	else tell(ctx, ctx.hasUI ? "There is no panel to fold, as the list is empty." : "This mode has no panels.");
}
