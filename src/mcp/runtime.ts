/** The lazy boundary: everything that needs the MCP client, put together for one session. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { QuestionsFeature } from "../core/contracts.ts";
import { displayPath } from "../core/files.ts";
import { type Host, tell } from "../core/host.ts";
import { errorMessage } from "../core/text.ts";
import { describeStore } from "./auth/store.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { type CommandParts, complete, runCommand } from "./commands.ts";
import type { Choice } from "./config/load.ts";
import { saveChoice } from "./config/save.ts";
import type { Server } from "./config/server.ts";
import type { Surroundings } from "./connection/link.ts";
import { runPrompt } from "./prompts.ts";
import { elicit } from "./servers/elicitation.ts";
import { ServerManager } from "./servers/manage.ts";
import { Pool } from "./servers/pool.ts";
import { sample } from "./servers/sampling.ts";
import { SignIns } from "./servers/sign-ins.ts";
import { summarizeStates } from "./servers/status.ts";
import { runAction } from "./tool/actions.ts";
import { callServerTool, type ServerCall } from "./tool/call.ts";
import type { McpArguments } from "./tool/declaration.ts";
import type { ToolCall } from "./tool/result.ts";
import { signInDialog } from "./view/sign-in.ts";

export interface RuntimeNeeds {
	host: Host;
	catalog: Catalog;
	/** The session's current context. It throws once the session has ended. */
	context(): ExtensionContext;
	questions(): QuestionsFeature | undefined;
	/** Reads the config again and applies it. */
	reload(): Promise<void>;
}

export type Runtime = ReturnType<typeof createRuntime>;

function surroundingsOf(server: Server, { host, context, questions }: RuntimeNeeds): Surroundings {
	const { cwd, hasUI } = context();
	const surroundings: Surroundings = {
		cwd,
		defaults: () => host.config.mcp,
		providerKey: (provider) => context().modelRegistry.getApiKeyForProvider(provider),
	};
	if (!hasUI) return surroundings;
	surroundings.sample = (params, signal) =>
		sample(params, { pi: host.pi, ctx: context(), server: server.name, signal });
	const forms = questions();
	if (forms) {
		const asker = `MCP server ${server.name}`;
		surroundings.elicit = (params, signal) =>
			elicit(params, (form) => forms.ask(context(), { id: crypto.randomUUID(), questions: form, asker, signal }));
	}
	return surroundings;
}

export function createRuntime(needs: RuntimeNeeds) {
	const { host, catalog, context, reload } = needs;

	async function save(server: Server, choice: Choice): Promise<string> {
		const ctx = context();
		const path = await saveChoice(host, ctx, server.name, choice);
		await reload();
		return displayPath(path, ctx.cwd);
	}

	const pool = new Pool(catalog, (server) => surroundingsOf(server, needs));
	const signIns = new SignIns(catalog, pool, () => signInDialog(context()));
	const manager = new ServerManager({ catalog, pool, signIns, save });
	const parts = { catalog, pool, manager };
	const commandParts = (ctx: ExtensionCommandContext): CommandParts => ({ ...parts, host, ctx });

	/** Shows how a command ended, unless the session ended first: its `ctx` is then not to be touched. */
	async function tellOutcome(ctx: ExtensionContext, work: Promise<string | undefined>): Promise<void> {
		try {
			const text = await work;
			if (text && !pool.signal.aborted) tell(ctx, text);
		} catch (error) {
			if (!pool.signal.aborted) tell(ctx, errorMessage(error), "error");
		}
	}

	return {
		pool,
		runAction: (args: McpArguments, call: ToolCall) => runAction(args, { ...parts, ...call }),
		callServerTool: (call: ServerCall) => callServerTool(call, parts),
		complete: (implied: string, typed: string) => complete(parts, implied, typed),
		runCommand: (line: string, ctx: ExtensionCommandContext) => tellOutcome(ctx, runCommand(commandParts(ctx), line)),
		runPrompt: (server: string, name: string, typed: string, ctx: ExtensionCommandContext) =>
			tellOutcome(ctx, runPrompt({ server, name, typed }, { catalog, pool, pi: host.pi, ctx })),
		/** Lines for `/essentials`. */
		status: async (): Promise<[string, string][]> => [
			["Servers", summarizeStates(catalog, pool)],
			["Token store", await describeStore()],
		],
	};
}
