/** The lazy boundary: everything that needs the MCP client, put together for one session. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CurrentChild, QuestionsFeature } from "../core/contracts.ts";
import { displayPath } from "../core/files.ts";
import type { Host } from "../core/host.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { describeStore } from "./auth/store.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { mcpCommand } from "./commands.ts";
import type { LiveConfig } from "./config/live.ts";
import type { ServerChoice } from "./config/load.ts";
import { saveChoice } from "./config/save.ts";
import type { Server } from "./config/server.ts";
import type { Surroundings } from "./connection/link.ts";
import { importFromClients } from "./import/command.ts";
import { runPrompt } from "./prompts.ts";
import { elicit } from "./servers/elicitation.ts";
import { ServerManager } from "./servers/manage.ts";
import { Pool } from "./servers/pool.ts";
import { sample } from "./servers/sampling.ts";
import { SignIns } from "./servers/sign-ins.ts";
import { summarizeStates } from "./servers/status.ts";
import { runAction } from "./tool/actions.ts";
import { ToolApprovals } from "./tool/approvals.ts";
import { callServerTool, type ServerCall } from "./tool/call.ts";
import type { McpArguments } from "./tool/declaration.ts";
import type { PromptCall } from "./tool/publisher.ts";
import type { ToolCall } from "./tool/result.ts";
import { signInDialog } from "./view/sign-in.ts";

interface RuntimeNeeds {
	host: Host;
	dialogs: Dialogs;
	catalog: Catalog;
	/** The session's current context. It throws once the session has ended. */
	context(): ExtensionContext;
	currentChild: CurrentChild;
	questions(): QuestionsFeature | undefined;
	live: LiveConfig;
	/** Reads the config again and applies it. */
	reload(): Promise<void>;
}

export type McpRuntime = ReturnType<typeof createRuntime>;

function surroundingsOf(server: Server, { host, dialogs, context, questions }: RuntimeNeeds): Surroundings {
	const { hasUI } = context();
	const surroundings: Surroundings = {
		defaults: () => host.config.mcp,
		providerKey: (provider) => context().modelRegistry.getApiKeyForProvider(provider),
	};
	if (!hasUI) return surroundings;
	if (server.entry.sampling !== false) {
		surroundings.sample = (params, signal) =>
			sample(params, { pi: host.pi, ctx: context(), dialogs, server: server.name, signal });
	}
	surroundings.keepWaiting = async (body, signal) => {
		const title = `MCP server ${server.name} has not started yet, and may be waiting for you to sign in.`;
		const answer = await dialogs.choose(context(), { title, body, options: ["Keep waiting", "Stop it"], signal });
		return answer === "Keep waiting";
	};
	const forms = questions();
	if (forms && server.entry.elicitation !== false) {
		const asker = `MCP server ${server.name}`;
		surroundings.elicit = (params, signal) =>
			elicit(params, (form) => forms.ask(context(), { id: crypto.randomUUID(), questions: form, asker, signal }));
	}
	return surroundings;
}

export function createRuntime(needs: RuntimeNeeds) {
	const { host, dialogs, catalog, context, reload, live } = needs;

	async function save(server: Server, choice: ServerChoice): Promise<string> {
		const ctx = context();
		const path = await saveChoice(host, ctx, server.name, choice);
		live.acceptChoice(server.name, choice);
		await reload();
		return displayPath(path, ctx.cwd);
	}

	const pool = new Pool(catalog, (server) => surroundingsOf(server, needs));
	const signIns = new SignIns(catalog, pool, () => signInDialog(context(), dialogs));
	const manager = new ServerManager({ catalog, pool, signIns, save });
	const approvals = new ToolApprovals({
		asker: needs.currentChild,
		canAsk: () => context().hasUI,
		choose: (question) => dialogs.choose(context(), question),
	});
	catalog.watch(() => approvals.noteEnabled(catalog.usable));
	const parts = { catalog, pool, manager, approvals };
	const commandParts = { ...parts, host, dialogs, signIns, live };

	return {
		pool,
		runAction: (args: McpArguments, call: ToolCall) => runAction(args, { ...parts, ...call }),
		callServerTool: (call: ServerCall) => callServerTool(call, parts),
		command: mcpCommand(commandParts),
		importFromClients: (ctx: ExtensionCommandContext) => importFromClients({ ...commandParts, ctx }),
		runPrompt: (call: PromptCall, ctx: ExtensionContext) => runPrompt(call, { ...parts, pi: host.pi, ctx, dialogs }),
		/** Lines for `/essentials`. */
		status: async (): Promise<[string, string][]> => [
			["Servers", summarizeStates(catalog, pool)],
			["Token store", await describeStore()],
		],
	};
}
