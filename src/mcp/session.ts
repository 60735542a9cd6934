/** MCP in one Pi session: keeps Pi's tools, commands and footer in step with the servers. It starts none by itself. */
import type {
	ExtensionCommandContext,
	ExtensionContext,
	MessageUpdateEvent,
	ToolRenderers,
} from "@earendil-works/pi-coding-agent";
import type { CurrentChild, QuestionsFeature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { shareCommand } from "../pi/shared-command.ts";
import { commandHandler, registerCommand, splitFirstWord, tellOutcome } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { fitArguments } from "./catalog/arguments.ts";
import { Catalog } from "./catalog/catalog.ts";
import { usesExposure } from "./config/entry.ts";
import type { LiveConfig } from "./config/live.ts";
import type { McpConfig } from "./config/load.ts";
import type { McpRuntime } from "./runtime.ts";
import type { Pool } from "./servers/pool.ts";
import { mcpDeclaration, nameServers, prepareArguments } from "./tool/declaration.ts";
import { asGatesRead } from "./tool/gates.ts";
import { setAsideLargeInteger } from "./tool/large-integers.ts";
import { Publisher } from "./tool/publisher.ts";
import { mcpCard, serverToolCard } from "./view/cards.ts";
import { footerText } from "./view/footer.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));
/** How long a prompt waits for `direct` tools, which must be in its request. */
const DIRECT_WAIT_MS = 10_000;
/** Pi's tools that reach ours, by the exposure that asks for them. */
const REACHING_TOOLS = { codemode: "codemode", deferred: "tool_search" } as const;

/** What the other parts of the package offer MCP. */
export interface McpLinks {
	dialogs: Dialogs;
	questions(): QuestionsFeature | undefined;
	currentChild: CurrentChild;
}

interface SessionLinks extends McpLinks {
	live: LiveConfig;
	/** Reads the files again and applies them. */
	refresh(ctx: ExtensionContext): Promise<void>;
	/** False while Pi's built-in support is loaded too, which it is when there was no server at start. */
	ownsCommand: boolean;
}

export class McpSession {
	private readonly host: Host;
	private readonly links: SessionLinks;
	private readonly catalog = new Catalog();
	private readonly publisher: Publisher;
	private ctx: ExtensionContext | undefined;
	private loaded: McpRuntime | undefined;
	/** There is none until a server is first needed. */
	private pool: Pool | undefined;
	private closed = false;
	private conversing = false;
	/** The list of servers that the model has, from the tool's description or a later message. */
	private announcedServers: string | undefined;
	/** The servers whose entry was edited since the model was last told. */
	private readonly editedServers = new Set<string>();
	private appliedConfig: string | undefined;
	/** Each is turned on once, so that it stays off when the user or plan mode turns it off. */
	private readonly activatedTools = new Set<string>();
	private directToolsListed: Promise<unknown> | undefined;
	private lastAnticipatedCall: string | undefined;

	constructor(host: Host, links: SessionLinks, config: McpConfig) {
		const { pi } = host;
		this.host = host;
		this.links = links;
		this.publisher = new Publisher(host, {
			callTool: async (call) => (await this.runtime()).callServerTool(call),
			runPrompt: (call, ctx) => tellOutcome(ctx, async () => (await this.runtime()).runPrompt(call, ctx)),
		});
		this.catalog.watch(() => this.publish());
		this.catalog.setConfig(config, process.cwd());
		this.declareTool();
		this.declareCommands();
		pi.registerToolRenderer((name, next) => this.renderersFor(name, next()));
		host.preload("mcp", () => this.runtime());
		pi.on("message_update", (event) => this.anticipateCall(event));
		pi.on("before_agent_start", () => this.beforePrompt());
		pi.on("tool_call", ({ toolName }, { signal }) => this.listBeforeReaching(toolName, signal));
		pi.on("session_shutdown", async () => {
			this.closed = true;
			await this.pool?.close();
		});
	}

	async apply(ctx: ExtensionContext, config: McpConfig): Promise<void> {
		this.ctx = ctx;
		const text = JSON.stringify(config);
		if (text === this.appliedConfig) return;
		this.appliedConfig = text;
		if (this.conversing) this.noteEdits(config);
		this.catalog.setConfig(config, ctx.cwd);
		if (!this.conversing || this.announcedServers === undefined) this.declareTool();
		this.activateReachingTools(config);
		await this.pool?.dropOutdated();

		const eager = this.catalog.usable.filter(({ entry }) => entry.lifecycle === "eager");
		const direct = this.catalog.unlisted.filter(({ entry }) => usesExposure(entry, "direct"));
		if (eager.length + direct.length === 0) return;
		const { pool } = await this.runtime();
		void pool.list(eager);
		this.directToolsListed = pool.list(direct, undefined, DIRECT_WAIT_MS);
	}

	async status(): Promise<[string, string][]> {
		return this.catalog.servers.length > 0 ? (await this.runtime()).status() : [["Servers", "none configured"]];
	}

	async importFromClients(ctx: ExtensionCommandContext): Promise<string | undefined> {
		return (await this.runtime()).importFromClients(ctx);
	}

	private context(): ExtensionContext {
		if (!this.ctx || this.closed) throw new Error("This Pi session has ended.");
		return this.ctx;
	}

	private async runtime(): Promise<McpRuntime> {
		const { createRuntime } = await loadRuntime();
		if (this.loaded) return this.loaded;
		this.loaded = createRuntime({
			...this.links,
			host: this.host,
			catalog: this.catalog,
			context: () => this.context(),
			reload: () => this.links.refresh(this.context()),
		});
		this.pool = this.loaded.pool;
		this.pool.watch(() => this.drawFooter());
		return this.loaded;
	}

	private publish(): void {
		if (this.closed) return;
		this.publisher.publish(this.catalog, this.ctx);
		this.drawFooter();
	}

	private drawFooter(): void {
		if (this.closed) return;
		const states = this.catalog.usable.map((server) => this.pool?.state(server) ?? "idle");
		this.ctx?.ui.setStatus("mcp", footerText(states));
	}

	private declareTool(): void {
		const servers = nameServers(this.catalog.usable);
		// Without a server the tool would only cost tokens.
		const isUnneeded = this.announcedServers === undefined && this.catalog.servers.length === 0;
		if (isUnneeded || servers === this.announcedServers) return;
		this.announcedServers = servers;
		this.host.tools.declare({
			...mcpDeclaration(servers),
			...mcpCard,
			prepareArguments: (sent) => asGatesRead(prepareArguments(sent), this.catalog),
			execute: async (_id, args, signal, onUpdate, ctx) => {
				await this.links.refresh(ctx);
				const news = this.takeNews();
				if (news) this.host.pi.sendMessage(news, { deliverAs: "steer", triggerTurn: false });
				return (await this.runtime()).runAction(args, { ctx, signal, onUpdate });
			},
		});
	}

	private declareCommands(): void {
		const { pi } = this.host;
		const load = async () => (await this.runtime()).command;
		if (this.links.ownsCommand) {
			registerCommand(pi, "mcp", { description: "Manage MCP servers: add, state, tools, sign-in", load });
		} else {
			shareCommand(pi, "mcp", { takes: (typed) => this.isOurUse(typed), handler: commandHandler("mcp", { load }) });
		}
		registerCommand(pi, "mcp-auth", { description: "Sign in to an MCP server", load, implies: "auth" });
	}

	/** Our card for a server's tool, unless `found` can draw it. A resumed session can hold tools that are no longer known. */
	private renderersFor(name: string, found: ToolRenderers | undefined): ToolRenderers | undefined {
		if (!name.startsWith("mcp__") || found?.renderCall || found?.renderResult) return found;
		const tool = this.catalog.tools.get(name);
		return serverToolCard(name, tool && ((sent) => fitArguments(sent, tool.parameters, setAsideLargeInteger)));
	}

	/** Whether we answer this use of Pi's own `/mcp`, which knows no later server but those that extensions register. */
	private isOurUse(typed: string): boolean {
		const [subcommand, rest] = splitFirstWord(typed.trim());
		if (!this.host.config.mcp.enabled) return false;
		if (subcommand === "add" || subcommand === "remove") return true;
		return this.catalog.servers.length > 0 && !this.host.pi.getMcpServers().some(({ name }) => name === rest);
	}

	/** Starts a server while the model is still writing the arguments of a call to it. */
	private anticipateCall({ assistantMessageEvent: event }: MessageUpdateEvent): void {
		const call = event.type === "toolcall_delta" ? event.partial.content[event.contentIndex] : undefined;
		if (call?.type !== "toolCall" || call.id === this.lastAnticipatedCall) return;
		// Only a whole id is sure to mean its server: the text is still growing.
		const tool = this.catalog.tools.get(call.name === "mcp" ? String(call.arguments?.tool) : call.name);
		if (!tool || tool.exposure === "hidden" || !this.host.pi.getActiveTools().includes(call.name)) return;
		this.lastAnticipatedCall = call.id;
		this.runtime()
			.then(({ pool }) => (pool.state(tool.server) === "idle" ? pool.list([tool.server]) : undefined))
			// A failure comes up again at the call, which reports it.
			.catch(() => {});
	}

	private noteEdits({ servers }: McpConfig): void {
		for (const { name, entry } of servers) {
			const before = this.catalog.usable.find((server) => server.name === name);
			if (before && JSON.stringify(before.entry) !== JSON.stringify(entry)) this.editedServers.add(name);
		}
	}

	/** What has changed since the model was told. It goes in a message: a changed description would void the cache. */
	private takeNews() {
		const { usable } = this.catalog;
		const servers = nameServers(usable);
		const edited = usable.map(({ name }) => name).filter((name) => this.editedServers.has(name));
		this.editedServers.clear();
		const isSameList = this.announcedServers === undefined || servers === this.announcedServers;
		if (isSameList && edited.length === 0) return undefined;
		this.announcedServers = servers;
		const edits = edited.length > 0 ? ` The settings of ${edited.join(", ")} changed, so their tools may have.` : "";
		return { customType: "mcp-servers", content: `The MCP servers are now: ${servers}.${edits}`, display: false };
	}

	private async beforePrompt() {
		this.conversing = true;
		await this.directToolsListed;
		const message = this.takeNews();
		return message && { message };
	}

	/** Fetches the missing lists before Pi's `codemode` or `tool_search` runs, as those see only registered tools. */
	private async listBeforeReaching(toolName: string, signal: AbortSignal | undefined): Promise<undefined> {
		const reaches = Object.values<string>(REACHING_TOOLS).includes(toolName);
		if (!reaches || this.catalog.unlisted.length === 0) return;
		const { pool } = await this.runtime();
		await pool.list(pool.worthListing(), signal);
	}

	private activateReachingTools({ autoEnableCodemode }: McpConfig): void {
		const wanted = (["codemode", "deferred"] as const)
			.filter((exposure) => exposure !== "codemode" || autoEnableCodemode)
			.filter((exposure) => this.catalog.usable.some(({ entry }) => usesExposure(entry, exposure)))
			.map((exposure) => REACHING_TOOLS[exposure])
			.filter((name) => !this.activatedTools.has(name));
		for (const name of wanted) this.activatedTools.add(name);
		this.host.tools.activate(...wanted);
	}
}
