/** Registers each server's tools and prompts with Pi, and keeps them in step with the catalog. */
import type {
	AgentToolResult,
	ExtensionCommandContext,
	ExtensionContext,
	ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { Fields } from "../../core/args.ts";
import type { Host } from "../../core/host.ts";
import { safeLine, shorten } from "../../core/text.ts";
import { refreshCompletions } from "../../pi/commands.ts";
import { fitArguments } from "../catalog/arguments.ts";
import { type Catalog, type Listing, type Tool, toolLabel } from "../catalog/catalog.ts";
import { type Server, serverId } from "../config/server.ts";
import type { ServerCall } from "./call.ts";
import { setAsideLargeInteger } from "./large-integers.ts";

const MAX_NAMESPACE_DESCRIPTION_CHARS = 250;

export interface PromptCall {
	server: string;
	name: string;
	/** What follows the command. */
	typed: string;
}

interface Handlers {
	callTool(call: ServerCall): Promise<AgentToolResult<unknown>>;
	runPrompt(call: PromptCall, ctx: ExtensionCommandContext): Promise<void>;
}

function namespaceOf({ name, entry }: Server, listing: Listing | undefined): ToolDefinition["namespace"] {
	const instructions = listing?.instructions;
	const about = entry.description ?? instructions?.split("\n", 1)[0] ?? "";
	const description = shorten(safeLine(about), MAX_NAMESPACE_DESCRIPTION_CHARS);
	return { name: `mcp__${serverId(name)}`, aliases: [name], description, instructions };
}

function hasChanged(tool: Tool, before: Tool | undefined): boolean {
	if (tool.exposure !== (before?.exposure ?? "hidden")) return true;
	if (!before || tool.parameters === before.parameters) return false;
	return JSON.stringify({ ...tool, server: 0 }) !== JSON.stringify({ ...before, server: 0 });
}

export class Publisher {
	private readonly host: Host;
	private readonly handlers: Handlers;
	private readonly tools = new Map<string, Tool>();
	private readonly commands = new Set<string>();

	constructor(host: Host, handlers: Handlers) {
		this.host = host;
		this.handlers = handlers;
	}

	/** `ctx` is undefined until the session starts. */
	publish(catalog: Catalog, ctx: ExtensionContext | undefined): void {
		this.publishTools(catalog);
		const known = this.commands.size;
		this.publishPrompts(catalog);
		if (ctx && this.commands.size > known) refreshCompletions(ctx.ui);
	}

	/** Registers only what has changed: once the session runs, each registration makes Pi rebuild its whole registry. */
	private publishTools(catalog: Catalog): void {
		// Pi cannot unregister a tool.
		const withdrawn = [...this.tools.values()]
			.filter(({ id }) => !catalog.tools.has(id))
			.map((gone): Tool => ({ ...gone, exposure: "hidden" }));
		const changed = [...withdrawn, ...catalog.tools.values()].filter((tool) =>
			hasChanged(tool, this.tools.get(tool.id)),
		);
		if (changed.length === 0) return;

		const definitions = [...Map.groupBy(changed, ({ server }) => server)].flatMap(([server, tools]) => {
			const listing = catalog.listing(server);
			const shared = { namespace: namespaceOf(server, listing), outputSchema: listing?.resultSchema };
			return tools.map((tool) => this.definitionOf(tool, shared));
		});
		this.host.tools.register(...definitions);
		// Pi would go on declaring a tool that is no longer direct.
		const demoted = changed
			.filter(({ id, exposure }) => exposure !== "direct" && this.tools.get(id)?.exposure === "direct")
			.map(({ id }) => id);
		if (demoted.length > 0) this.host.tools.deactivate(...demoted);
		for (const tool of changed) this.tools.set(tool.id, tool);
	}

	private definitionOf(tool: Tool, shared: Partial<ToolDefinition>): ToolDefinition {
		const { id, exposure } = tool;
		return {
			name: id,
			label: toolLabel(id),
			description: tool.description,
			parameters: tool.parameters,
			prepareArguments: (sent) => fitArguments(sent, tool.parameters, setAsideLargeInteger),
			outputSchema: tool.resultSchema ?? shared.outputSchema,
			annotations: tool.annotations,
			// Pi's `codemode` exposure would list each tool in the system prompt.
			exposure: exposure === "codemode" ? "deferred" : exposure,
			namespace: shared.namespace,
			execute: (_id, args, signal, onUpdate) => this.handlers.callTool({ id, args: args as Fields, signal, onUpdate }),
		};
	}

	private publishPrompts(catalog: Catalog): void {
		for (const server of catalog.servers) {
			for (const { id, name, description } of catalog.listing(server)?.prompts ?? []) {
				this.commands.add(id);
				this.host.pi.registerCommand(id, {
					description: safeLine(description),
					handler: (typed, ctx) => this.handlers.runPrompt({ server: server.name, name, typed }, ctx),
				});
			}
		}
	}
}
