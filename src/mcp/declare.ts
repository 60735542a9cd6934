/** What Pi is told about: the `mcp` tool, `/mcp`, and each server's tools and prompts. Their work loads on first use. */
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Static } from "typebox";
import { type Fields, filledFields, isRecord, mergeAliases, unquoteJson } from "../core/args.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { safeLine, shorten } from "../core/text.ts";
import { deferCards, type Renderers } from "../ui/deferred.ts";
import type { Catalog, Tool } from "./catalog/catalog.ts";
import { type Server, serverId } from "./config/server.ts";
import type { Pool } from "./pool.ts";
import type { McpDetails } from "./view/cards.ts";

const loadActions = lazy(() => import("./tool/actions.ts"));
const loadCall = lazy(() => import("./tool/call.ts"));
const loadSearch = lazy(() => import("./tool/search.ts"));
const loadCommands = lazy(() => import("./commands.ts"));
const loadCards = lazy(() => import("./view/cards.ts"));
const loadPrompts = lazy(() => import("./prompts.ts"));

const ACTIONS = [
	...["search", "describe", "call", "resources", "read", "status"],
	...["enable", "disable", "auth", "auth-start", "auth-complete", "logout"],
] as const;
const text = { type: "string" } as const;
const Parameters = {
	type: "object",
	required: ["action"],
	properties: {
		action: { type: "string", enum: ACTIONS },
		query: text,
		tool: text,
		args: { type: "object", additionalProperties: true },
		server: text,
		uri: text,
		redirectUrl: text,
	},
} as const;
/** A cut list tells the model about `offset`, which saves declaring it in every request. */
export type McpArguments = Static<typeof Parameters> & { args?: Fields; offset?: unknown; limit?: unknown };

/** For a call without `action`. */
const IMPLIED_ACTIONS = Object.entries({ tool: "call", uri: "read", query: "search", redirectUrl: "auth-complete" });

export function prepareArguments(sent: unknown): McpArguments {
	const filled = filledFields(sent);
	const fields = mergeAliases(filled, {
		query: ["search"],
		tool: ["name", "describe"],
		args: ["arguments", "params", "input"],
		redirectUrl: ["code"],
	});
	const implied = "describe" in filled ? "describe" : IMPLIED_ACTIONS.find(([field]) => fields[field])?.[1];
	const action = String(fields.action ?? implied ?? "status")
		.toLowerCase()
		.replace("_", "-");
	// Dropping a parameter that was put beside `args` would run the tool in a way that nobody meant.
	const stray = Object.keys(fields).filter((key) => !["action", "tool", "server", "args"].includes(key));
	if (action === "call" && stray.length > 0)
		throw new Error(`The tool's parameters go inside args: ${stray.join(", ")}.`);
	if (fields.args !== undefined) fields.args = parseToolArguments(fields.args);
	return { ...fields, action: action.replace(/^list$/, "search").replace(/^login$/, "auth") } as McpArguments;
}

/** Unlike our own arguments, a server's keep their nulls, which can mean "clear this field". */
function parseToolArguments(args: unknown): Fields {
	const parsed = unquoteJson(args);
	if (isRecord(parsed)) return parsed;
	throw new Error(`args must be an object of the tool's parameters, not ${JSON.stringify(args).slice(0, 80)}.`);
}

export function nameServers(servers: Server[]): string {
	const named = servers.map(({ name, entry }) =>
		entry.description ? `${name} (${shorten(safeLine(entry.description), 120)})` : name,
	);
	return named.join(", ") || "none yet";
}

export const toolLabel = (id: string): string => id.replace(/^mcp__(.+?)__/, "$1/");

/** Has every server's tool drawn, as a resumed session can hold unknown ones. Returns the `mcp` tool's own card. */
export function declareCards(host: Host): Renderers {
	const cards = deferCards(host, loadCards);
	host.pi.registerToolRenderer(
		(name, next) => next() ?? (name.startsWith("mcp__") ? cards.tool((all) => all.serverToolCard(name)) : undefined),
	);
	return cards.tool(({ mcpCard }) => mcpCard);
}

export function mcpTool(
	servers: string,
	pool: () => Promise<Pool>,
	card: Renderers,
): ToolDefinition<typeof Parameters, McpDetails> {
	return {
		name: "mcp",
		label: "MCP",
		description:
			`Use the tools of these MCP servers: ${servers}. First search (query: the task in a few words), then call ` +
			"(tool, args). describe gives a tool's full schema. resources lists a server's; read takes a uri. " +
			"status explains missing tools; auth signs in.",
		parameters: Parameters,
		prepareArguments,
		outputSchema: { type: "object", properties: {}, additionalProperties: true },
		// A call is judged again under the real tool's name and hints, so a permission gate need not ask twice.
		annotations: { destructiveHint: false, openWorldHint: false },
		directCallError: (name, { declared }) =>
			name.startsWith("mcp__") && !declared.some((tool) => tool.name === name)
				? `Call it through the mcp tool: {"action":"call","tool":"${name}","args":{…}}`
				: undefined,
		execute: async (_id, args, signal, onUpdate, ctx) =>
			(await loadActions()).runAction(args, { pool: await pool(), ctx, signal, onUpdate }),
		...card,
	};
}

/** Starts the server, or builds the index, while the model is still writing the call that needs it. */
export function anticipateCalls(host: Host, catalog: Catalog, pool: () => Promise<Pool>): void {
	const { pi } = host;
	let lastPrepared: string | undefined;

	async function prepare(tool: Tool | undefined): Promise<void> {
		const running = await pool();
		if (tool && running.state(tool.server) === "idle") void running.list([tool.server]);
		await loadActions();
		if (tool) await loadCall();
		else (await loadSearch()).prepareSearch(running);
	}

	host.preload("mcp", pool);
	pi.on("message_update", ({ assistantMessageEvent: event }) => {
		const call = event.type === "toolcall_delta" ? event.partial.content[event.contentIndex] : undefined;
		if (call?.type !== "toolCall" || call.id === lastPrepared || !call.name.startsWith("mcp")) return;
		// Only a whole id is sure to mean its server: the text is still growing.
		const tool = catalog.tools.get(call.name === "mcp" ? String(call.arguments?.tool) : call.name);
		const isDue = tool ? tool.exposure !== "hidden" : call.name === "mcp" && call.arguments?.action === "search";
		if (!isDue || !pi.getActiveTools().includes(call.name)) return;
		lastPrepared = call.id;
		// A failure comes up again at the call, which reports it.
		prepare(tool).catch(() => {});
	});
}

export function declareCommands(pi: ExtensionAPI, pool: () => Promise<Pool>): void {
	for (const [name, prefix, description] of [
		["mcp", "", "Manage MCP servers: state, tools, sign-in"],
		["mcp-auth", "auth ", "Sign in to an MCP server"],
	] as const) {
		pi.registerCommand(name, {
			description,
			getArgumentCompletions: async (typed) => (await loadCommands()).complete(await pool(), prefix, typed),
			handler: async (typed, ctx) => (await loadCommands()).runCommand(await pool(), ctx, prefix + typed),
		});
	}
}

/** What the tools of one server share. */
function serverParts(server: Server, catalog: Catalog): Partial<ToolDefinition> {
	const { instructions, resultSchema } = catalog.listing(server) ?? {};
	const description = shorten(safeLine(server.entry.description ?? instructions?.split("\n", 1)[0] ?? ""), 250);
	const namespace = { name: `mcp__${serverId(server.name)}`, aliases: [server.name], description, instructions };
	return { namespace, outputSchema: resultSchema };
}

function serverTool(tool: Tool, shared: Partial<ToolDefinition>, pool: () => Promise<Pool>): ToolDefinition {
	const { id, exposure } = tool;
	return {
		name: id,
		label: toolLabel(id),
		description: tool.description,
		parameters: tool.parameters,
		outputSchema: tool.resultSchema ?? shared.outputSchema,
		annotations: tool.annotations,
		// Pi's `codemode` exposure would list each tool in the system prompt.
		exposure: exposure === "codemode" ? "deferred" : exposure,
		namespace: shared.namespace,
		execute: async (_id, args, signal, onUpdate) =>
			(await loadCall()).callServerTool(await pool(), id, args as Fields, signal, onUpdate),
	};
}

function isNews(tool: Tool, before: Tool | undefined): boolean {
	if (tool.exposure !== (before?.exposure ?? "hidden")) return true;
	if (!before || tool.parameters === before.parameters) return false;
	return JSON.stringify({ ...tool, server: 0 }) !== JSON.stringify({ ...before, server: 0 });
}

/**
 * Returns a function that makes Pi's tools and commands match the catalog, and tells whether a command is new. Once
 * the session runs, each registration makes Pi rebuild its whole registry, so only what has changed is registered.
 */
export function catalogPublisher(host: Host, pool: () => Promise<Pool>): (catalog: Catalog) => boolean {
	const { pi } = host;
	const commands = new Set<string>();
	const published = new Map<string, Tool>();
	return (catalog) => {
		// Pi cannot unregister a tool.
		const withdrawn = [...published.values()]
			.filter(({ id }) => !catalog.tools.has(id))
			.map((gone): Tool => ({ ...gone, exposure: "hidden" }));
		const changed = [...withdrawn, ...catalog.tools.values()].filter((tool) => isNews(tool, published.get(tool.id)));
		// Pi would go on declaring a tool that is no longer direct.
		const demoted = changed.filter(
			({ id, exposure }) => exposure !== "direct" && published.get(id)?.exposure === "direct",
		);
		if (changed.length > 0) {
			host.keepToolsOff(() => {
				for (const [server, tools] of Map.groupBy(changed, ({ server }) => server)) {
					const shared = serverParts(server, catalog);
					for (const tool of tools) pi.registerTool(serverTool(tool, shared, pool));
				}
			});
		}
		if (demoted.length > 0)
			pi.setActiveTools(pi.getActiveTools().filter((name) => !demoted.some(({ id }) => id === name)));
		for (const tool of changed) published.set(tool.id, tool);

		const known = commands.size;
		for (const server of catalog.servers) {
			for (const { id, name, description } of catalog.listing(server)?.prompts ?? []) {
				commands.add(id);
				pi.registerCommand(id, {
					description: safeLine(description),
					handler: async (typed, ctx) => (await loadPrompts()).runPrompt(await pool(), ctx, server.name, name, typed),
				});
			}
		}
		return commands.size > known;
	};
}
