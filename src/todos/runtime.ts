/** The lazy boundary of todos: it joins one session's plan to the tool, the panel and the command. */
import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "../core/host.ts";
import type { Command } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Panel } from "../ui/panel.ts";
import { todosCommand } from "./command.ts";
import { Plan } from "./plan.ts";
import type { TodoCall } from "./schema.ts";
import { runTool, type TodoDetails } from "./tool.ts";
import { PlanPanel } from "./view/plan-panel.ts";

export interface Todos {
	plan: Plan;
	command: Command;
	runTool(call: TodoCall): Promise<AgentToolResult<TodoDetails | undefined>>;
}

export function startTodos(host: Host, ctx: ExtensionContext, panel: Panel, dialogs: Dialogs): Todos {
	const plan = new Plan(host, ctx);
	const planPanel = new PlanPanel(host.pi, plan, panel, ctx.isIdle());
	return { plan, command: todosCommand(plan, planPanel, dialogs), runTool: (call) => runTool(plan, call) };
}
