/** What Pi needs at start: the tool, its cards and the command. The rest loads on first use. */
import { existsSync, readdirSync } from "node:fs";
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { SubagentsFeature, TodosFeature } from "../core/contracts.ts";
import { pruneFolder, statePath } from "../core/files.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { listSome } from "../core/text.ts";
import { LastRequest } from "../pi/last-request.ts";
import { registerCommand } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Panels } from "../ui/panel.ts";
import { followAgentFiles } from "./agents/announce.ts";
import { CustomAgents } from "./agents/live.ts";
import { withBuiltIns } from "./agents/roster.ts";
import type { Runtime } from "./runtime.ts";
import { CHILD_ENTRY, Input, Output, prepareArguments, RESULT_MESSAGE, SUBAGENT_DESCRIPTION } from "./tool.ts";
import { card, renderResultMessage } from "./view/card.ts";

const KEEP_CONVERSATIONS_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_AGENTS_SHOWN = 12;

const loadRuntime = lazy(() => import("./runtime.ts"));

export function registerSubagents(
	host: Host,
	{ panels, dialogs, todos }: { panels: Panels; dialogs: Dialogs; todos(): TodosFeature | undefined },
): SubagentsFeature {
	const { pi } = host;
	const panel = panels.create("subagents");
	const request = new LastRequest(pi);
	const agents = new CustomAgents(host, dialogs);
	let session: ExtensionContext | undefined;
	let runtime: Runtime | undefined;

	async function getRuntime(): Promise<Runtime> {
		const { startRuntime } = await loadRuntime();
		if (!session) throw new Error("No session is running.");
		if (!runtime) {
			runtime = startRuntime(host, session, { panel, dialogs, todos, request, custom: () => agents.all });
			await runtime.supervisor.catchUp();
		}
		return runtime;
	}

	const tool: ToolDefinition<typeof Input> = {
		name: "subagent",
		label: "Subagent",
		description: SUBAGENT_DESCRIPTION,
		parameters: Input,
		outputSchema: Output,
		annotations: { readOnlyHint: false, openWorldHint: true },
		prepareArguments,
		prepareLoadout: ({ declared }) => ({ hiddenDeclarations: runtime?.supervisor.hiddenTools(declared) }),
		async execute(_id, args, signal, onUpdate, ctx) {
			const { supervisor } = await getRuntime();
			await host.refresh(ctx);
			return supervisor.execute(args, { ctx, signal, onUpdate });
		},
		...card,
	};
	host.tools.declare(tool);
	host.preload(tool.name, loadRuntime);
	pi.registerMessageRenderer(RESULT_MESSAGE, renderResultMessage);
	registerCommand(pi, "subagents", {
		description: "Inspect, steer, cancel and resume subagents, and apply their patches",
		load: async () => (await getRuntime()).command,
	});

	host.onStart((ctx) => {
		session = ctx;
	});
	followAgentFiles(host, agents, (description) => host.tools.declare({ ...tool, description }));
	host.onStart(async () => {
		const folder = statePath("worktrees");
		if (!existsSync(folder) || readdirSync(folder).length === 0) return;
		host.report("worktrees", await (await loadRuntime()).recoverIsolatedWork());
	});
	host.onStart(async (ctx) => {
		void pruneFolder(statePath("children"), KEEP_CONVERSATIONS_MS);
		const entries = ctx.sessionManager.getEntries();
		if (entries.some((entry) => entry.type === "custom" && entry.customType === CHILD_ENTRY)) await getRuntime();
	});
	pi.on("session_shutdown", () => {
		session = undefined;
		return runtime?.shutDown();
	});

	return {
		currentChild: () => runtime?.supervisor.caller?.id,
		childTools: () => runtime?.supervisor.caller?.tools,
		async status() {
			const { runner, spawnBudget } = host.config.subagents;
			const names = withBuiltIns(agents.all).map(({ name }) => name);
			const budget = runtime?.budgetSummary() ?? `up to ${spawnBudget}`;
			return [
				["Agents", listSome(names, MAX_AGENTS_SHOWN)],
				["Children", `${budget}, ${runner}`],
			];
		},
	};
}
