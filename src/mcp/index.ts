/** MCP: decides whether we or Pi's built-in support serve this session, and follows the session's life. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { McpFeature } from "../core/contracts.ts";
import type { Host, StartReason } from "../core/host.ts";
import { serialQueue } from "../core/serial.ts";
import { piFlags } from "../pi/argv.ts";
import { commandSource } from "../pi/commands.ts";
import { nameMissedFiles, pointToSetting } from "./built-in.ts";
import { LiveConfig } from "./config/live.ts";
import { loadServers, type McpConfig } from "./config/load.ts";
import { pointToImport } from "./import/pointer.ts";
import { type McpLinks, McpSession } from "./session.ts";

export function registerMcp(host: Host, links: McpLinks): McpFeature {
	const { pi } = host;
	if (piFlags().noMcp) return { status: async () => [["Servers", "off with --no-mcp"]] };
	const live = new LiveConfig(host, links.dialogs);
	const inTurn = serialQueue();
	let session: McpSession | undefined;
	let ownsCommand = true;
	let started = false;

	const open = (config: McpConfig) => new McpSession(host, { ...links, live, refresh, ownsCommand }, config);
	// Whoever has `/mcp` serves the servers that extensions register.
	const registered = () => (ownsCommand ? pi.getMcpServers() : []);

	function refresh(ctx: ExtensionContext): Promise<void> {
		return inTurn(async () => session?.apply(ctx, await live.readAndAsk(ctx, registered())));
	}

	async function start(ctx: ExtensionContext, reason: StartReason): Promise<void> {
		started = true;
		const otherCommand = session ? undefined : commandSource(pi, "mcp");
		ownsCommand = otherCommand === undefined;
		const config = live.start(ctx, registered(), reason === "reload");
		// Pi's own support reads its files only at start, so servers that come later are ours to serve.
		const isBuiltInIdle = otherCommand === "builtin" && config.servers.length === 0;
		if (!ownsCommand && !isBuiltInIdle) return nameMissedFiles(ctx, config.servers);
		session ??= open(config);
		await session.apply(ctx, config);
		if (!ctx.hasUI || !host.config.mcp.enabled) return;
		pointToImport(pi, ctx, config.servers);
		if (config.servers.length > 0 && !pi.getSettings().extensions?.includes("-builtin:mcp")) await pointToSetting(ctx);
	}

	// Registering `/mcp` while Pi loads replaces its own MCP support, with a warning, so that takes a server.
	// Until the session starts, the project can only be guessed, and has no consent.
	const guessed = commandSource(pi, "mcp") ? undefined : loadServers({ cwd: process.cwd() });
	if (guessed?.servers.length) session = open(guessed);
	host.onStart((ctx, reason) => (started ? refresh(ctx) : start(ctx, reason)));
	host.onRefresh(refresh);
	// An edit that came while the model worked is noted now, so that `/reload` does not take it for the user's.
	pi.on("agent_end", (_event, ctx) => void (session && live.read(ctx, registered())));
	// A server that another extension registers before our start is read then.
	pi.on("mcp_servers_change", (_event, ctx) => (started ? refresh(ctx) : undefined));
	return {
		status: async () => (session ? session.status() : [["Servers", "left to the other /mcp"]]),
		async importFromClients(ctx) {
			if (!session) throw new Error("Another /mcp serves this session. Start Pi in this project to import.");
			return session.importFromClients(ctx);
		},
	};
}
