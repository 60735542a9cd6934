/** Registers the `todo` tool and `/todos`. A session that has no todos loads nothing more. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TodosFeature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { deferCards, type Panels } from "../ui/deferred.ts";
import type { Plan } from "./plan.ts";
import { ENTRY_TYPE, OutputSchema, prepareRequest, RequestSchema } from "./schema.ts";

const loadPlan = lazy(() => import("./plan.ts"));
const loadCard = lazy(() => import("./view/card.ts"));
const loadCommand = lazy(() => import("./command.ts"));

const DESCRIPTION =
	"Plan multi-step work; the user sees the list. Keep tasks short, one in_progress. Batch items: update can finish one and start the next. blockedBy: prerequisite ids (create accepts yours). blocker: why stuck. sync replaces the list.";

export function registerTodos(host: Host, { panels }: { panels: Panels }): TodosFeature {
	const { pi } = host;
	const getPanel = panels.add("todos");
	let session: ExtensionContext | undefined;
	let plan: Plan | undefined;

	async function openPlan(): Promise<Plan> {
		const [{ Plan }, panel] = await Promise.all([loadPlan(), getPanel()]);
		if (!session) throw new Error("Todos are not available before the session starts.");
		plan ??= new Plan(host, session, panel);
		return plan;
	}

	host.onStart(async (ctx) => {
		session = ctx;
		// Any branch counts, as `/tree` can move there.
		const entries = ctx.sessionManager.getEntries();
		if (entries.some((entry) => entry.type === "custom" && entry.customType === ENTRY_TYPE)) await openPlan();
	});

	host.preload("todo", () => Promise.all([loadPlan(), getPanel()]));
	pi.registerTool({
		name: "todo",
		label: "Todo",
		description: DESCRIPTION,
		parameters: RequestSchema,
		outputSchema: OutputSchema,
		// It changes nothing but its own list, whose history the session keeps.
		annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false },
		prepareArguments: prepareRequest,
		async execute(_id, request, signal) {
			const opened = await openPlan();
			signal?.throwIfAborted();
			return opened.answer(request);
		},
		...deferCards(host, loadCard).tool(({ renderers }) => renderers),
	});

	pi.registerCommand("todos", {
		description: "Show and edit the todo list",
		getArgumentCompletions: async (typed) => (await loadCommand()).complete(typed, plan?.list),
		async handler(args, ctx) {
			const { runCommand } = await loadCommand();
			await runCommand(args, ctx, await openPlan(), await getPanel());
		},
	});

	return {
		status: async () => [["Tasks", plan?.progress ?? "No todos."]],
		checkDelegable: async (ids) => (await openPlan()).checkDelegable(ids),
		delegate: async (id, child) => (await openPlan()).delegate(id, child),
		settle: async (id, child, failure) => plan?.settle(id, child, failure),
	};
}
