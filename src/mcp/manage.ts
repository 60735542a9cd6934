/** What `/mcp`, the hub and the `mcp` tool can do to a server. Each action returns what to tell the one who asked. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazy } from "../core/lazy.ts";
import { plural } from "../core/text.ts";
import { isUsable, type Server } from "./config/server.ts";
import type { Pool } from "./pool.ts";
import { describeServers, statusTable, toolList } from "./view/status.ts";

const loadFlows = lazy(() => import("./auth/flows.ts"));

export interface Request {
	pool: Pool;
	ctx: ExtensionContext;
	/** The server. */
	name?: string;
	/** The address or code from the browser. */
	pasted?: string;
	signal?: AbortSignal;
}

const signIn = async ({ pool, name }: Request) => new (await loadFlows()).SignInFlow(pool, pool.server(name));

/** The server named, which must be usable, or else those of `all`. */
function chosen({ pool, name }: Request, all: (server: Server) => boolean): Server[] {
	if (!name) return pool.catalog.usable.filter(all);
	const server = pool.server(name);
	if (!isUsable(server)) throw new Error(pool.trouble(server));
	return [server];
}

async function setEnabled({ pool, name }: Request, enabled: boolean): Promise<string> {
	const server = pool.server(name);
	const word = enabled ? "enabled" : "disabled";
	if (!server.unapproved && (server.entry.enabled !== false) === enabled) return `${server.name} is already ${word}.`;
	const file = await pool.choose(server, { enabled });
	const trouble = enabled && pool.trouble(pool.server(server.name));
	return `${server.name} is ${word} for this project (saved in ${file}).${trouble ? `\n${trouble}` : ""}`;
}

export const MANAGE = {
	status: async ({ pool, name }: Request) =>
		statusTable(describeServers(pool, name ? [pool.server(name)] : undefined), pool.session.problems),
	async tools(request: Request) {
		const servers = chosen(request, () => true);
		await request.pool.list(servers, request.signal);
		return toolList(describeServers(request.pool, servers));
	},
	enable: (request: Request) => setEnabled(request, true),
	disable: (request: Request) => setEnabled(request, false),
	async reconnect(request: Request) {
		const { pool } = request;
		const servers = chosen(request, (server) => pool.state(server) !== "idle");
		await Promise.all(servers.map((server) => pool.stop(server, "the user reconnected it")));
		await pool.list(servers, request.signal);
		const outcome = (server: Server): string =>
			pool.trouble(server) ??
			`${server.name} is ${pool.state(server)}: ${plural(pool.catalog.toolsOf(server).length, "tool")}.`;
		return servers.map(outcome).join("\n") || "No server is running. Each starts when it is used.";
	},
	async disconnect(request: Request) {
		const { pool } = request;
		const servers = chosen(request, (server) => pool.state(server) !== "idle");
		await Promise.all(servers.map((server) => pool.stop(server, "the user disconnected it")));
		const names = servers.map(({ name }) => name).join(", ");
		return names ? `Stopped ${names}. A server starts again when it is used.` : "No server is running.";
	},
	async auth(request: Request) {
		const flow = await signIn(request);
		return request.pasted ? flow.complete(request.pasted) : flow.run(request.ctx, request.signal);
	},
	"auth-start": async (request: Request) => (await signIn(request)).start(request.signal),
	async "auth-complete"(request: Request) {
		if (!request.pasted) throw new Error("auth-complete needs the address that the browser ended on (redirectUrl).");
		return (await signIn(request)).complete(request.pasted);
	},
	logout: async (request: Request) => (await signIn(request)).signOut(),
} satisfies Record<string, (request: Request) => Promise<string>>;
