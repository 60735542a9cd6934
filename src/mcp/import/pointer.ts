/** Mentions `/essentials import` once, when there is something to import. It looks only after Pi has started. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../core/lazy.ts";
import { plural } from "../../core/text.ts";
import { tellOnce } from "../built-in.ts";
import { choicesStore } from "../config/load.ts";
import type { Server } from "../config/server.ts";

const loadOffers = lazy(() => import("./offers.ts"));
const AFTER_START_MS = 1500;
const IMPORT_TOPIC = "import";

export function pointToImport(pi: ExtensionAPI, ctx: ExtensionContext, existing: Server[]): void {
	async function look(): Promise<void> {
		if (choicesStore().read().told.includes(IMPORT_TOPIC)) return;
		const { offers } = (await loadOffers()).findOffers(ctx.cwd, existing);
		const servers = offers.filter(({ server }) => server).length;
		const agents = offers.length - servers;
		const found = [servers && plural(servers, "MCP server"), agents && plural(agents, "agent")].filter(Boolean);
		if (found.length === 0) return;
		const message = `Your other clients have ${found.join(" and ")}. To use them in Pi: /essentials import`;
		await tellOnce(ctx, IMPORT_TOPIC, message);
	}
	// A broken file is named by the command itself; a hint is no place for it.
	const timer = setTimeout(() => look().catch(() => {}), AFTER_START_MS).unref();
	pi.on("session_shutdown", () => clearTimeout(timer));
}
