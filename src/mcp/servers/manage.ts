/** What `/mcp`, the hub and the `mcp` tool can do to a server. Each action returns what to tell the one who asked. */
import { plural } from "../../core/text.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { findServer } from "../catalog/names.ts";
import type { ServerChoice } from "../config/load.ts";
import { isUsable, type Server } from "../config/server.ts";
import type { Pool } from "./pool.ts";
import type { SignIns } from "./sign-ins.ts";
import { describeServers, statusTable, toolList } from "./status.ts";

export type ManageAction =
	| "status"
	| "tools"
	| "enable"
	| "disable"
	| "reconnect"
	| "disconnect"
	| "auth"
	| "auth-start"
	| "auth-complete"
	| "logout";

export interface ManageRequest {
	/** The server. */
	name?: string;
	/** The address or code from the browser. */
	pasted?: string;
	signal?: AbortSignal;
}

interface ManagerParts {
	catalog: Catalog;
	pool: Pool;
	signIns: SignIns;
	/** Keeps the choice for this project, applies it, and returns the file that holds it. */
	save(server: Server, choice: ServerChoice): Promise<string>;
}

export class ServerManager {
	private readonly catalog: Catalog;
	private readonly pool: Pool;
	private readonly signIns: SignIns;
	private readonly save: ManagerParts["save"];

	constructor({ catalog, pool, signIns, save }: ManagerParts) {
		this.catalog = catalog;
		this.pool = pool;
		this.signIns = signIns;
		this.save = save;
	}

	async run(action: ManageAction, { name, pasted, signal }: ManageRequest): Promise<string> {
		const { catalog, signIns } = this;
		const server = (): Server => findServer(catalog, name);
		switch (action) {
			case "status":
				return statusTable(describeServers(catalog, this.pool, name ? [server()] : undefined), catalog.problems);
			case "tools":
				return this.listTools(name ? [this.usableServer(name)] : catalog.usable, signal);
			case "enable":
			case "disable":
				return this.setEnabled(server(), action === "enable");
			case "reconnect":
				return this.reconnect(this.namedOrStarted(name), signal);
			case "disconnect":
				return this.disconnect(this.namedOrStarted(name));
			case "auth":
				return pasted ? signIns.complete(server(), pasted) : signIns.run(server(), signal);
			case "auth-start":
				return signIns.start(server(), signal);
			case "auth-complete":
				if (!pasted) throw new Error("auth-complete needs the address that the browser ended on (redirectUrl).");
				return signIns.complete(server(), pasted);
			case "logout":
				return signIns.signOut(server());
		}
	}

	/** Applies the choice at once and keeps it for this project. Returns the file that holds it. */
	async choose(server: Server, choice: ServerChoice): Promise<string> {
		if (server.unapproved) throw this.pool.trouble(server);
		return this.save(server, choice);
	}

	private usableServer(name: string): Server {
		const server = findServer(this.catalog, name);
		if (!isUsable(server)) throw this.pool.trouble(server);
		return server;
	}

	private namedOrStarted(name: string | undefined): Server[] {
		if (name) return [this.usableServer(name)];
		return this.catalog.usable.filter((server) => this.pool.state(server) !== "idle");
	}

	private async listTools(servers: Server[], signal?: AbortSignal): Promise<string> {
		await this.pool.list(servers, signal);
		return toolList(describeServers(this.catalog, this.pool, servers));
	}

	private async setEnabled(server: Server, enabled: boolean): Promise<string> {
		const word = enabled ? "enabled" : "disabled";
		const isEnabled = server.entry.enabled !== false;
		if (!server.unapproved && isEnabled === enabled) return `${server.name} is already ${word}.`;
		const file = await this.choose(server, { enabled });
		const done = `${server.name} is ${word} for this project (saved in ${file}).`;
		const trouble = enabled && this.pool.trouble(findServer(this.catalog, server.name));
		return trouble ? `${done}\n${trouble.message}` : done;
	}

	private async reconnect(servers: Server[], signal?: AbortSignal): Promise<string> {
		const { catalog, pool } = this;
		if (servers.length === 0) return "No server is running. Each starts when it is used.";
		await Promise.all(servers.map((server) => pool.stop(server, "the user reconnected it")));
		await pool.list(servers, signal);
		const outcomes = servers.map((server) => {
			const tools = plural(catalog.toolsOf(server).length, "tool");
			return pool.trouble(server)?.message ?? `${server.name} is ${pool.state(server)}: ${tools}.`;
		});
		return outcomes.join("\n");
	}

	private async disconnect(servers: Server[]): Promise<string> {
		if (servers.length === 0) return "No server is running.";
		await Promise.all(servers.map((server) => this.pool.stop(server, "the user disconnected it")));
		return `Stopped ${servers.map(({ name }) => name).join(", ")}. A server starts again when it is used.`;
	}
}
