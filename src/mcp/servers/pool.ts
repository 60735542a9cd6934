/** The session's connections, one for each server that was needed. */
import { abortable, anySignal } from "../../core/abortable.ts";
import { ToolError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { Watchers } from "../../core/watchers.ts";
import { Credentials } from "../auth/credentials.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { SWITCHES } from "../config/restrictions.ts";
import { isUsable, type Server } from "../config/server.ts";
import { Connection, type ConnectionState } from "../connection/connection.ts";
import type { Surroundings } from "../connection/link.ts";

/** One slow server must not hold up a search of the others. It goes on starting. */
const LIST_WAIT_MS = 30_000;

export type ServerState = ConnectionState | "disabled" | "needs approval" | "invalid";

export class Pool {
	private readonly catalog: Catalog;
	private readonly surroundingsOf: (server: Server) => Surroundings;
	/** By the server's key. */
	private readonly connections = new Map<string, Connection>();
	/** Connections of servers that are gone from the config, while their last calls run. */
	private readonly leaving = new Set<Connection>();
	private readonly instructed = new Set<string>();
	private readonly watchers = new Watchers();
	/** Calls its listener when a server's state changes, and returns how to stop. */
	readonly watch = this.watchers.add;
	private readonly ending = new AbortController();

	constructor(catalog: Catalog, surroundingsOf: (server: Server) => Surroundings) {
		this.catalog = catalog;
		this.surroundingsOf = surroundingsOf;
	}

	/** Aborts when the session ends. */
	get signal(): AbortSignal {
		return this.ending.signal;
	}

	state(server: Server): ServerState {
		if (server.unapproved || server.unconfirmed) return "needs approval";
		if (server.entry.enabled === false) return "disabled";
		return server.problem ? "invalid" : (this.connections.get(server.key)?.state ?? "idle");
	}

	/** Why the server gives no tools now, with the next step. */
	trouble(server: Server): Error | undefined {
		const about = `MCP server "${server.name}"`;
		const source = displayPath(server.source, this.catalog.cwd);
		const waitsForUser = (state: string, verb: string): Error =>
			new ToolError(
				`${about} ${state} ${source}, which only the user can ${verb}, in /mcp.`,
				`${about} ${state} ${source}. You can ${verb} it in /mcp.`,
			);
		if (server.unapproved) return waitsForUser("is in", "approve");
		if (server.entry.enabled === false) return new Error(`${about} is disabled. To use it: /mcp enable ${server.name}`);
		if (server.unconfirmed) return waitsForUser("was edited in", "confirm");
		if (server.problem) return new Error(`${about} cannot start: ${server.problem}. Correct ${source}.`);
		return this.connections.get(server.key)?.error;
	}

	/** Starts nothing yet. Throws for a server that may not run. */
	connection(server: Server): Connection {
		if (!isUsable(server) || this.signal.aborted) throw this.trouble(server) ?? new Error("This session has ended.");
		const connection = this.connections.get(server.key) ?? this.createConnection(server);
		this.connections.set(server.key, connection);
		return connection;
	}

	/** Also for a server that is turned off, which can still be signed out of. */
	credentials(server: Server): Credentials {
		if (server.unapproved || server.unconfirmed) throw this.trouble(server);
		return (
			this.connections.get(server.key)?.credentials ?? new Credentials(server, this.surroundingsOf(server).providerKey)
		);
	}

	/** Starts the servers side by side and waits for their lists. It never rejects: see {@link trouble}. */
	async list(servers: Server[], signal?: AbortSignal, waitMs = LIST_WAIT_MS): Promise<void> {
		if (servers.length === 0) return;
		const lists = Promise.allSettled(servers.map(async (server) => this.connection(server).listed()));
		const patience = anySignal(AbortSignal.timeout(waitMs), signal);
		await Promise.allSettled([abortable(lists, patience)]);
	}

	/** Servers without a list, but for those that failed: each search would wait for them again. */
	worthListing(): Server[] {
		return this.catalog.unlisted.filter((server) => this.state(server) !== "failed");
	}

	/** The server's advice on using it, the first time that it is asked for. */
	takeInstructions(server: Server): string | undefined {
		if (this.instructed.has(server.key)) return undefined;
		this.instructed.add(server.key);
		return this.catalog.listing(server)?.instructions;
	}

	async stop(server: Server, why: string): Promise<void> {
		await this.connections.get(server.key)?.stop(why);
	}

	/** Lets go of the connections whose server was removed, changed or turned off. Their running calls still end. */
	async dropOutdated(): Promise<void> {
		const closing: Promise<void>[] = [];
		for (const [key, connection] of this.connections) {
			const server = this.catalog.usable.find((usable) => usable.key === key);
			if (server && SWITCHES.every((name) => server.entry[name] === connection.server.entry[name])) {
				connection.server = server;
				continue;
			}
			this.connections.delete(key);
			this.leaving.add(connection);
			const isBusy = connection.isBusy;
			const closed = connection.closeWhenDone().finally(() => this.leaving.delete(connection));
			if (!isBusy) closing.push(closed);
		}
		await Promise.all(closing);
	}

	async close(): Promise<void> {
		this.ending.abort(new Error("This Pi session has ended."));
		await Promise.all([...this.connections.values(), ...this.leaving].map((connection) => connection.close()));
	}

	private createConnection(server: Server): Connection {
		return new Connection(server, this.surroundingsOf(server), {
			onListing: (listing) => this.catalog.setListing(server, listing),
			onChange: () => this.watchers.notify(),
		});
	}
}
