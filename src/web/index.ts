/** Registers `web_search`, `web_fetch` and `/web`. What does the work loads on first use. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CurrentChild, Feature } from "../core/contracts.ts";
import { type Host, tell } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { deferCards, type Panels } from "../ui/deferred.ts";
import type { WebRuntime } from "./runtime.ts";
import { fetchTool, searchTool } from "./tools.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));
const loadCards = lazy(() => import("./view/cards.ts"));

const SUBCOMMANDS = [
	{ value: "clear", label: "clear", description: "Clear the activity log" },
	{ value: "toggle", label: "toggle", description: "Fold or unfold the panel" },
];

export function registerWeb(host: Host, links: { panels: Panels; currentChild: CurrentChild }): Feature {
	const { pi } = host;
	const getPanel = links.panels.add("web");
	const cards = deferCards(host, loadCards);
	const ended = new AbortController();
	let session: WebRuntime | undefined;

	async function openSession(): Promise<WebRuntime> {
		const [{ WebRuntime }, panel] = await Promise.all([loadRuntime(), getPanel()]);
		session ??= new WebRuntime(panel);
		return session;
	}

	async function begin(signal: AbortSignal | undefined, ctx: ExtensionContext) {
		const child = links.currentChild();
		const web = await openSession();
		const either = AbortSignal.any(signal ? [signal, ended.signal] : [ended.signal]);
		const choose = (title: string, options: string[]) =>
			ctx.ui.select(child ? `${child}: ${title}` : title, options, { signal: either });
		const call = { child, config: host.config.web, cwd: ctx.cwd, signal: either };
		return { web, call: ctx.hasUI ? { ...call, choose } : call };
	}

	pi.registerTool({
		...searchTool,
		...cards.tool(({ searchCard }) => searchCard),
		async execute(_id, args, signal, _onUpdate, ctx) {
			const { web, call } = await begin(signal, ctx);
			return web.search(args, call);
		},
	});

	pi.registerTool({
		...fetchTool,
		...cards.tool(({ fetchCard }) => fetchCard),
		async execute(_id, args, signal, _onUpdate, ctx) {
			const { web, call } = await begin(signal, ctx);
			return web.fetch(args, call);
		},
	});

	host.preload(searchTool.name, openSession);
	host.preload(fetchTool.name, openSession);

	pi.registerCommand("web", {
		description: "Show recent web searches and fetches",
		getArgumentCompletions: (prefix) => SUBCOMMANDS.filter(({ value }) => value.startsWith(prefix.trim())),
		async handler(args, ctx) {
			const subcommand = args.trim();
			if (subcommand === "clear") {
				session?.activity.clear();
				tell(ctx, "Web activity cleared.");
			} else if (subcommand === "" || subcommand === "toggle") {
				if (!session?.activity.entries.length) tell(ctx, "No web activity yet.");
				else if (subcommand === "toggle") (await getPanel()).toggle();
				else await session.activity.show(ctx);
			} else {
				tell(ctx, `There is no "/web ${subcommand}". Use /web, /web clear or /web toggle.`, "error");
			}
		},
	});

	pi.on("agent_end", () => session?.activity.rest());
	pi.on("session_shutdown", () => {
		ended.abort();
		session?.close();
	});

	return { status: async () => [["Search providers", (await loadRuntime()).describeChain(host.config.web.search)]] };
}
