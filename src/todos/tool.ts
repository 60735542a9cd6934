/** Runs a call of the model, and gives the model, scripts and the card each their form of the result. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { limitOutput } from "../core/output.ts";
import { listSome } from "../core/text.ts";
import { groupByStatus, isOpen, type Task, taskName } from "./list.ts";
import type { Plan } from "./plan.ts";
import type { TodoResult } from "./report.ts";
import type { TodoCall } from "./schema.ts";

const MAX_CARD_TASKS = 50;
const MAX_NAMED_DROPS = 5;

/** What the card shows besides the call's arguments. A routine call has none, as Pi stores details in the session. */
export interface TodoDetails {
	/** The tasks that were listed, or that a batch brought, one a line. */
	tasks?: string;
	/** The unfinished tasks that the call removed. */
	dropped?: string;
}

function cardList(tasks: Task[]): string {
	const lines = tasks.slice(0, MAX_CARD_TASKS).map((task) => `${taskName(task)} · ${task.status.replace("_", " ")}`);
	if (tasks.length > lines.length) lines.push(`+${tasks.length - lines.length} more`);
	return lines.join("\n");
}

function detailsOf({ action }: TodoCall, { tasks, dropped }: TodoResult): TodoDetails | undefined {
	const details: TodoDetails = {};
	const bringsBatch = (action === "create" || action === "sync") && tasks.length > 1;
	if (action === "list" || bringsBatch) details.tasks = cardList(tasks);
	const unfinished = dropped.filter(isOpen);
	if (unfinished.length > 0) details.dropped = listSome(unfinished.map(taskName), MAX_NAMED_DROPS);
	return Object.keys(details).length > 0 ? details : undefined;
}

export async function runTool(plan: Plan, call: TodoCall): Promise<AgentToolResult<TodoDetails | undefined>> {
	const result = plan.run(call);
	const { text, tasks, dropped, notes } = result;
	const total = plan.list.tasks.size;
	const completed = groupByStatus(plan.list.tasks.values()).completed.length;

	const limited = await limitOutput(text, "todos.txt");
	return {
		content: [{ type: "text", text: limited.text }],
		details: detailsOf(call, result),
		structuredContent: { tasks, dropped: dropped.map(({ id }) => id), notes, completed, total },
	};
}
