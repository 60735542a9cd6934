/** Registers the `todo` tool and `/todos`. A session that has no todos loads nothing more. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TodosFeature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { toolCard } from "../ui/card.ts";
import { registerCommand } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Panels } from "../ui/panel.ts";
import { prepareCall } from "./arguments.ts";
import type { Todos } from "./runtime.ts";
import { CallSchema, ENTRY_TYPE, TODO_DESCRIPTION, type TodoCall, TodoOutput } from "./schema.ts";
import { todoCard } from "./view/card.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));

export function registerTodos(host: Host, { panels, dialogs }: { panels: Panels; dialogs: Dialogs }): TodosFeature {
	const panel = panels.create("todos");
	let session: ExtensionContext | undefined;
	let todos: Todos | undefined;

	async function open(): Promise<Todos> {
		const { startTodos } = await loadRuntime();
		if (!session) throw new Error("Todos are not available before the session starts.");
		todos ??= startTodos(host, session, panel, dialogs);
		return todos;
	}

	host.onStart(async (ctx) => {
		session = ctx;
		// Any branch counts, as `/tree` can move there.
		const entries = ctx.sessionManager.getEntries();
		if (entries.some((entry) => entry.type === "custom" && entry.customType === ENTRY_TYPE)) await open();
	});

	host.preload("todo", loadRuntime);
	host.tools.declare({
		name: "todo",
		label: "Todo",
		description: TODO_DESCRIPTION,
		parameters: CallSchema,
		outputSchema: TodoOutput,
		// It changes nothing but its own list, whose history the session keeps.
		annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false },
		prepareArguments: prepareCall,
		async execute(_id, call, signal) {
			const { runTool } = await open();
			signal?.throwIfAborted();
			return runTool(call as TodoCall);
		},
		...toolCard(todoCard),
	});

	registerCommand(host.pi, "todos", {
		description: "Show and edit the todo list",
		load: async () => (await open()).command,
	});

	return {
		status: async () => [["Tasks", todos?.plan.progress ?? "No todos."]],
		checkDelegable: async (ids) => (await open()).plan.checkDelegable(ids),
		delegate: async (id, child) => (await open()).plan.delegate(id, child),
		settle: async (id, child, failure) => todos?.plan.settle(id, child, failure),
		completeBlocked: async (id, blocker) => todos?.plan.completeBlocked(id, blocker),
		blockCompleted: async (id, content, blocker) => todos?.plan.blockCompleted(id, content, blocker),
	};
}
