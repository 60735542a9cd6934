/** MCP: decides whether we or Pi's built-in support serve this session, and follows the session's life. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Feature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { piFlags } from "../pi/argv.ts";
import { nameMissedFiles, pointToSetting } from "./built-in.ts";
import { allProblems, loadServers, type McpConfig } from "./config/load.ts";
import { type McpLinks, McpSession } from "./session.ts";

export function registerMcp(host: Host, links: McpLinks): Feature {
	const { pi } = host;
	if (piFlags().noMcp) return { status: async () => [["Servers", "off with --no-mcp"]] };
	let session: McpSession | undefined;
	let started = false;
	let summary = "none configured";

	function readConfig(ctx: ExtensionContext): McpConfig {
		if (!host.config.mcp.enabled) return { servers: [], problems: [], autoEnableCodemode: false };
		const consents = host.consent.allows.bind(host.consent);
		const config = loadServers({ cwd: ctx.cwd, consents, registered: pi.getMcpServers() });
		host.report("mcp", allProblems(config, ctx.cwd));
		return config;
	}

	/** Registering `/mcp` while Pi loads replaces its own MCP support, so it waits until there is a server. */
	function takeOver(config: McpConfig): void {
		if (config.servers.length === 0) return;
		session ??= new McpSession(host, { ...links, readConfig }, config);
	}

	async function follow(ctx: ExtensionContext): Promise<void> {
		started = true;
		const config = readConfig(ctx);
		if (!session && config.servers.length > 0 && hasMcpCommand(host)) {
			summary = "left to the other /mcp";
			return nameMissedFiles(ctx, config.servers);
		}
		takeOver(config);
		await session?.apply(ctx, config);
		if (session && ctx.hasUI && !pi.getSettings().extensions?.includes("-builtin:mcp")) {
			await pointToSetting(ctx);
		}
	}

	// Until the session starts, the project can only be guessed, and has no consent.
	if (!hasMcpCommand(host)) takeOver(loadServers({ cwd: process.cwd() }));
	host.onStart(follow);
	// A server that another extension registers before our start is read then.
	pi.on("mcp_servers_change", (_event, ctx) => (started ? follow(ctx) : undefined));
	return { status: async () => (session ? session.status() : [["Servers", summary]]) };
}

function hasMcpCommand({ pi }: Host): boolean {
	try {
		return pi.getCommands().some(({ name }) => name === "mcp");
	} catch {
		// Pi is still loading extensions, and ours will replace its own.
		return false;
	}
}
