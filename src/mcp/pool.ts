/** The session's connections, one for each server that was needed, and what they may ask of Pi. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { abortable } from "../core/abortable.ts";
import { displayPath } from "../core/files.ts";
import { tell } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { nearest } from "../core/nearest.ts";
import { errorMessage } from "../core/text.ts";
import type { Catalog } from "./catalog/catalog.ts";
import type { Choice } from "./config/load.ts";
import { isUsable, type Server } from "./config/server.ts";
import { Connection, type ConnectionState } from "./connection/connection.ts";
import { Credentials } from "./connection/credentials.ts";
import type { Surroundings } from "./connection/open.ts";
import type { McpSession } from "./session.ts";

const loadElicitation = lazy(() => import("./requests/elicitation.ts"));
const loadSampling = lazy(() => import("./requests/sampling.ts"));
const loadSave = lazy(() => import("./config/save.ts"));
const loadStore = lazy(() => import("./auth/store.ts"));

/** One slow server must not hold up a search of the others. It goes on starting. */
const LIST_WAIT_MS = 30_000;

export type ServerState = ConnectionState | "disabled" | "needs approval" | "invalid";

export class Pool {
	readonly session: McpSession;
	readonly catalog: Catalog;
	/** Sign-ins that listen for the browser, by server. */
	readonly signIns = new Map<string, AbortController>();
	private readonly connections = new Map<string, Connection>();
	private readonly instructed = new Set<string>();
	private readonly ending = new AbortController();

	constructor(session: McpSession) {
		this.session = session;
		this.catalog = session.catalog;
	}

	/** Aborts when the session ends. */
	get signal(): AbortSignal {
		return this.ending.signal;
	}

	/** The server of that name, or the only server when there is no name. */
	server(name: string | undefined): Server {
		const { servers } = this.catalog;
		const names = servers.map((server) => server.name);
		const found = name ? this.catalog.server(name) : servers.length === 1 && servers[0];
		if (found) return found;
		if (!name) throw new Error(`Name the server: ${names.join(", ") || "none is configured"}.`);
		throw new Error(`There is no MCP server "${name}". Nearest: ${nearest(name, names, 5).join(", ") || "none"}.`);
	}

	state(server: Server): ServerState {
		if (server.unapproved) return "needs approval";
		if (server.entry.enabled === false) return "disabled";
		return server.problem ? "invalid" : (this.connections.get(server.key)?.state ?? "idle");
	}

	/** Why the server gives no tools now, with the next step. */
	trouble(server: Server): string | undefined {
		const about = `MCP server "${server.name}"`;
		const source = displayPath(server.source, this.session.cwd);
		if (server.unapproved) return `${about} is in ${source}, which only the user can approve, in /mcp.`;
		if (server.entry.enabled === false) return `${about} is disabled. To use it: /mcp enable ${server.name}`;
		if (server.problem) return `${about} cannot start: ${server.problem}. Correct ${source}, then /reload.`;
		return this.connections.get(server.key)?.error;
	}

	/** Starts nothing yet. Throws for a server that may not run. */
	connection(server: Server): Connection {
		if (!isUsable(server) || this.signal.aborted) throw new Error(this.trouble(server) ?? "This session has ended.");
		const connection = this.connections.get(server.key) ?? new Connection(server, this.surroundings(server));
		this.connections.set(server.key, connection);
		return connection;
	}

	/** Also for a server that is turned off, which can still be signed out of. */
	credentials(server: Server): Credentials {
		if (server.unapproved) throw new Error(this.trouble(server));
		return this.connections.get(server.key)?.credentials ?? new Credentials(server, this.surroundings(server));
	}

	/** Starts the servers side by side and waits for their lists. It never rejects: see {@link trouble}. */
	async list(servers: Server[], signal?: AbortSignal, waitMs = LIST_WAIT_MS): Promise<void> {
		if (servers.length === 0) return;
		const lists = Promise.allSettled(servers.map(async (server) => this.connection(server).listed()));
		const patience = AbortSignal.any([AbortSignal.timeout(waitMs), ...(signal ? [signal] : [])]);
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

	/** Applies the choice at once and keeps it for this project. Returns the file that holds it. */
	async choose(server: Server, choice: Choice): Promise<string> {
		if (server.unapproved) throw new Error(this.trouble(server));
		const { host, ctx } = this.session;
		const path = await (await loadSave()).saveChoice(host, ctx, server.name, choice);
		await this.session.apply(this.session.ctx);
		return displayPath(path, ctx.cwd);
	}

	/** Closes the connections whose server was removed, changed or turned off. */
	async dropOutdated(): Promise<void> {
		const closing = [...this.connections].map(async ([key, connection]) => {
			const server = this.catalog.usable.find((usable) => usable.key === key);
			if (server) return void Object.assign(connection, { server });
			this.connections.delete(key);
			await connection.close();
		});
		await Promise.all(closing);
	}

	async close(): Promise<void> {
		this.ending.abort(new Error("This Pi session has ended."));
		await Promise.all([...this.connections.values()].map((connection) => connection.close()));
	}

	/** Shows how a command ended, unless the session did first: its `ctx` is then not to be touched. */
	async tellOutcome(ctx: ExtensionContext, work: Promise<string | undefined>): Promise<void> {
		try {
			const text = await work;
			if (text && !this.signal.aborted) tell(ctx, text);
		} catch (error) {
			if (!this.signal.aborted) tell(ctx, errorMessage(error), "error");
		}
	}

	/** Lines for `/essentials`. */
	async status(): Promise<[string, string][]> {
		const states = Map.groupBy(this.catalog.servers, (server) => this.state(server));
		const summary = [...states].map(([state, servers]) => `${state}: ${servers.map(({ name }) => name).join(", ")}`);
		return [
			["Servers", summary.join("; ") || "none configured"],
			["Token store", await (await loadStore()).describeStore()],
		];
	}

	private surroundings(server: Server): Surroundings {
		const { session } = this;
		const { cwd, hasUI } = session.ctx;
		const questions = hasUI ? session.links.questions() : undefined;
		const asker = `MCP server ${server.name}`;
		return {
			cwd,
			defaults: () => session.host.config.mcp,
			providerKey: (provider) => session.ctx.modelRegistry.getApiKeyForProvider(provider),
			onListing: (listing) => this.catalog.setListing(server, listing),
			onChange: () => session.changed(),
			elicit:
				questions &&
				(async (params, signal) =>
					(await loadElicitation()).elicit(params, (form) =>
						questions.ask(session.ctx, { id: crypto.randomUUID(), questions: form, asker, signal }),
					)),
			sample: hasUI
				? async (params, signal) => (await loadSampling()).sample(session, server.name, params, signal)
				: undefined,
		};
	}
}
