/** Registers `web_search`, `web_fetch` and `/web`. What does the work loads on first use. */
import type { Feature } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { registerCommand } from "../ui/command.ts";
import type { Panels } from "../ui/panel.ts";
import type { WebLinks, WebRuntime } from "./runtime.ts";
import { fetchTool, searchTool } from "./tools.ts";
import { fetchCard, searchCard } from "./view/cards.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));

export function registerWeb(host: Host, links: WebLinks & { panels: Panels }): Feature {
	const { pi } = host;
	const panel = links.panels.create("web");
	const sessionEnd = new AbortController();
	let runtime: WebRuntime | undefined;

	async function open(): Promise<WebRuntime> {
		const { WebRuntime } = await loadRuntime();
		runtime ??= new WebRuntime(host, links, panel, sessionEnd.signal);
		return runtime;
	}

	host.tools.declare({
		...searchTool,
		...searchCard,
		execute: async (_id, args, signal, _onUpdate, ctx) => (await open()).search(args, ctx, signal),
	});
	host.tools.declare({
		...fetchTool,
		...fetchCard,
		execute: async (_id, args, signal, _onUpdate, ctx) => (await open()).fetch(args, ctx, signal),
	});
	host.preload(searchTool.name, open);
	host.preload(fetchTool.name, async () => (await loadRuntime()).preloadFetch());

	registerCommand(pi, "web", {
		description: "Show recent web searches and fetches",
		load: async () => (await open()).command,
	});

	pi.on("agent_end", () => runtime?.leaveScreen());
	// Once the agent has turned to other work, the panel would only repeat the cards.
	pi.on("tool_execution_start", ({ toolName, parentToolCallId }) => {
		if (!parentToolCallId && toolName !== searchTool.name && toolName !== fetchTool.name) runtime?.leaveScreen();
	});
	pi.on("session_shutdown", () => {
		sessionEnd.abort();
		return runtime?.close();
	});

	return { status: async (ctx) => (await open()).status(ctx), grants: async (ctx) => (await open()).grants(ctx) };
}
