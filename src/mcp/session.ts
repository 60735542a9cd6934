/** MCP in one Pi session: keeps Pi's tools, commands and footer in step with the servers. It starts none by itself. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Problem, QuestionsFeature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import type { Renderers } from "../ui/deferred.ts";
import { Catalog } from "./catalog/catalog.ts";
import { usesExposure } from "./config/entry.ts";
import type { McpConfig } from "./config/load.ts";
import type { Server } from "./config/server.ts";
import { anticipateCalls, catalogPublisher, declareCards, declareCommands, mcpTool, nameServers } from "./declare.ts";
import type { Pool } from "./pool.ts";

const loadPool = lazy(() => import("./pool.ts"));
/** How long a prompt waits for `direct` tools, which must be in its request. */
const DIRECT_WAIT_MS = 10_000;
/** Pi's tools that reach ours, by the exposure that asks for them. */
const REACHING_TOOLS = { codemode: "codemode", deferred: "tool_search" } as const;

interface Links {
	questions(): QuestionsFeature | undefined;
	readConfig(ctx: ExtensionContext): McpConfig;
}

export class McpSession {
	readonly host: Host;
	readonly links: Links;
	readonly catalog: Catalog;
	/** Views that redraw when a server's state changes. */
	readonly watchers = new Set<() => void>();
	/** Files and entries that were skipped. */
	problems: Problem[] = [];
	cwd = process.cwd();
	private readonly card: Renderers;
	private context: ExtensionContext | undefined;
	private running: Pool | undefined;
	private closed = false;
	private conversing = false;
	/** The servers that the model was last told of. */
	private told: string | undefined;
	/** Each is turned on once, so that it stays off when the user or plan mode turns it off. */
	private readonly activated = new Set<string>();
	private directTools: Promise<unknown> | undefined;

	constructor(host: Host, links: Links, config: McpConfig) {
		const { pi } = host;
		this.host = host;
		this.links = links;
		this.card = declareCards(host);
		const publish = catalogPublisher(host, this.pool);
		this.catalog = new Catalog(() => {
			if (this.closed) return;
			// Adding a provider, even one that changes nothing, is what makes Pi read its commands again.
			if (publish(this.catalog)) this.context?.ui.addAutocompleteProvider((provider) => provider);
			this.changed();
		});
		this.catalog.setServers(config.servers);
		this.declareTool();
		declareCommands(pi, this.pool);
		anticipateCalls(host, this.catalog, this.pool);

		pi.on("before_agent_start", () => this.beforePrompt());
		pi.on("tool_call", async ({ toolName }, { signal }) => {
			const reaches = Object.values<string>(REACHING_TOOLS).includes(toolName);
			if (!reaches || this.catalog.unlisted.length === 0) return;
			const pool = await this.pool();
			await pool.list(pool.worthListing(), signal);
		});
		pi.on("session_shutdown", async () => {
			this.closed = true;
			await this.running?.close();
		});
	}

	get ctx(): ExtensionContext {
		if (!this.context || this.closed) throw new Error("This Pi session has ended.");
		return this.context;
	}

	/** The connections. Asking for them loads the MCP client. */
	readonly pool = async (): Promise<Pool> => {
		const { Pool } = await loadPool();
		this.running ??= new Pool(this);
		return this.running;
	};

	async apply(ctx: ExtensionContext, config = this.links.readConfig(ctx)): Promise<void> {
		this.context = ctx;
		this.cwd = ctx.cwd;
		this.problems = config.problems;
		this.catalog.setServers(config.servers);
		if (!this.conversing) this.declareTool();
		this.activateReachingTools(config);
		await this.running?.dropOutdated();

		const declared = (server: Server): boolean => usesExposure(server.entry, "direct");
		const eager = this.catalog.usable.filter(({ entry }) => entry.lifecycle === "eager");
		const needed = this.catalog.unlisted.filter(declared);
		if (eager.length + needed.length === 0) return;
		const pool = await this.pool();
		void pool.list(eager);
		this.directTools = pool.list(needed, undefined, DIRECT_WAIT_MS);
	}

	changed(): void {
		if (this.closed || !this.context) return;
		const { usable } = this.catalog;
		const count = (state: string): number => usable.filter((server) => this.running?.state(server) === state).length;
		const isUsed = this.running !== undefined && count("idle") < usable.length;
		const notes = [
			// Measuring its first emoji takes the terminal over 10 ms, so the bolt waits until a server is used.
			`${isUsed ? "⚡ " : ""}mcp ${count("running")}/${usable.length}`,
			count("needs sign-in") > 0 && `${count("needs sign-in")} need auth`,
			count("failed") > 0 && `${count("failed")} failed`,
		];
		this.ctx.ui.setStatus("mcp", usable.length > 0 ? notes.filter(Boolean).join(" · ") : undefined);
		for (const redraw of this.watchers) redraw();
	}

	private declareTool(): void {
		const servers = nameServers(this.catalog.usable);
		if (servers !== this.told)
			this.host.keepToolsOff(() => this.host.pi.registerTool(mcpTool(servers, this.pool, this.card)));
		this.told = servers;
	}

	/** A changed description would void the provider's cache, so later changes reach the model as a message. */
	private async beforePrompt() {
		this.conversing = true;
		await this.directTools;
		const servers = nameServers(this.catalog.usable);
		if (servers === this.told) return undefined;
		this.told = servers;
		return { message: { customType: "mcp-servers", content: `The MCP servers are now: ${servers}.`, display: false } };
	}

	private activateReachingTools({ autoEnableCodemode }: McpConfig): void {
		const { pi } = this.host;
		const wanted = (["codemode", "deferred"] as const)
			.filter((exposure) => exposure !== "codemode" || autoEnableCodemode)
			.filter((exposure) => this.catalog.usable.some(({ entry }) => usesExposure(entry, exposure)))
			.map((exposure) => REACHING_TOOLS[exposure])
			.filter((name) => !this.activated.has(name));
		for (const name of wanted) this.activated.add(name);
		if (wanted.length > 0) pi.setActiveTools([...new Set([...pi.getActiveTools(), ...wanted])]);
	}
}
