/** What Pi needs at start: the tool and the command. The rest loads on first use. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import {
	type BuildSystemPromptOptions,
	CONFIG_DIR_NAME,
	getAgentDir,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { SubagentsFeature, TodosFeature } from "../core/contracts.ts";
import { statePath } from "../core/files.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { deferCards, type Panels } from "../ui/deferred.ts";
import type { Agent } from "./jobs/agents.ts";
import type { Supervisor } from "./supervisor.ts";
import { describeTool, Input, Output, prepareArguments, RESULT_MESSAGE } from "./tool.ts";

const loadAgents = lazy(() => import("./jobs/agents.ts"));
const loadSupervisor = lazy(() => import("./supervisor.ts"));
const loadCard = lazy(() => import("./view/card.ts"));
const loadCommand = lazy(() => import("./command.ts"));
const loadWorktrees = lazy(() => import("./worktrees/worktree.ts"));

export function registerSubagents(
	host: Host,
	links: { panels: Panels; todos(): TodosFeature | undefined },
): SubagentsFeature {
	const { pi } = host;
	const getPanel = links.panels.add("subagents");
	const load = () => Promise.all([loadSupervisor(), getPanel()]);
	const cards = deferCards(host, loadCard);
	let custom: Agent[] = [];
	let prompt: BuildSystemPromptOptions | undefined;
	let supervisor: Supervisor | undefined;

	const tool: ToolDefinition<typeof Input> = {
		name: "subagent",
		label: "Subagent",
		description: describeTool([]),
		parameters: Input,
		outputSchema: Output,
		annotations: { readOnlyHint: false, openWorldHint: true },
		prepareArguments,
		prepareLoadout: ({ declared }) => ({ hiddenDeclarations: supervisor?.forwarder.hiddenTools(declared) }),
		async execute(_id, args, signal, onUpdate, ctx) {
			const [{ Supervisor }, panel] = await load();
			supervisor ??= new Supervisor(host, ctx, panel, links.todos);
			return supervisor.execute(args, { ctx, signal, onUpdate, custom, prompt });
		},
		...cards.tool(({ card }) => card),
	};
	pi.registerTool(tool);
	host.preload(tool.name, load);
	pi.registerMessageRenderer(
		RESULT_MESSAGE,
		cards.message(({ renderResultMessage }) => renderResultMessage),
	);
	pi.registerCommand("subagents", {
		description: "Inspect, steer, cancel and resume subagents, and apply their patches",
		getArgumentCompletions: async (typed) => (await loadCommand()).complete(typed, supervisor),
		handler: async (typed, ctx) =>
			(await loadCommand()).runCommand(typed, { ctx, panel: await getPanel(), supervisor, custom }),
	});

	host.onStart(async (ctx) => {
		const folders = { user: join(getAgentDir(), "agents"), project: join(ctx.cwd, CONFIG_DIR_NAME, "agents") };
		if (!Object.values(folders).some(existsSync)) return;
		const found = (await loadAgents()).loadCustomAgents(folders, (file) => host.consent.allows(file));
		host.report("agent files", found.problems);
		const changed = describeTool(found.agents) !== describeTool(custom);
		custom = found.agents;
		if (changed) host.keepToolsOff(() => pi.registerTool({ ...tool, description: describeTool(custom) }));
	});
	host.onStart(async () => {
		const folder = statePath("worktrees");
		if (!existsSync(folder) || readdirSync(folder).length === 0) return;
		host.report("worktrees", await (await loadWorktrees()).recoverWorktrees());
	});
	pi.on("before_agent_start", (event) => {
		prompt = event.systemPromptOptions;
	});
	pi.on("session_shutdown", () => supervisor?.shutDown());

	return {
		currentChild: () => supervisor?.forwarder.caller?.id,
		async status() {
			const { runner, spawnBudget } = host.config.subagents;
			const names = (await loadAgents()).withBuiltIns(custom).map(({ name }) => name);
			return [
				["Agents", names.join(", ")],
				["Children", supervisor ? `${supervisor.fleet.budget}, ${runner}` : `up to ${spawnBudget}, ${runner}`],
			];
		},
	};
}
