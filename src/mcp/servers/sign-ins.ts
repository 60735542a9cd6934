/** Signing in and out as the user or the model asks for it. Each flow returns what to tell them. */
import { anySignal } from "../../core/abortable.ts";
import { advisedError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import { openBrowser } from "../auth/browser.ts";
import { usesOAuth } from "../auth/credentials.ts";
import { beginSignIn, finishSignIn, type SignIn } from "../auth/sign-in.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Server } from "../config/server.ts";
import { causeOf } from "../connection/faults.ts";
import type { Pool } from "./pool.ts";

/** Shows the address, and resolves to what the user pastes, or to undefined if they give up or `signal` aborts. */
export type SignInDialog = (server: string, url: string, signal: AbortSignal) => Promise<string | undefined>;

const alreadySignedIn = ({ name }: Server): string =>
	`Already signed in to ${name}. To change accounts, log out first.`;

function requireOAuth({ name, entry }: Server): void {
	if (!usesOAuth(entry)) throw new Error(`MCP server "${name}" does not use OAuth.`);
}

export class SignIns {
	private readonly catalog: Catalog;
	private readonly pool: Pool;
	private readonly dialog: () => SignInDialog | undefined;
	/** Sign-ins that listen for the browser, by server. */
	private readonly listening = new Map<string, AbortController>();

	constructor(catalog: Catalog, pool: Pool, dialog: () => SignInDialog | undefined) {
		this.catalog = catalog;
		this.pool = pool;
		this.dialog = dialog;
	}

	/** Opens the browser and waits. Without a user at hand it does what {@link start} does. */
	async run(server: Server, signal?: AbortSignal): Promise<string> {
		const dialog = this.dialog();
		if (!dialog) return this.start(server, signal);
		const signIn = await this.begin(server, signal);
		if (!signIn) return alreadySignedIn(server);
		const asking = new AbortController();
		try {
			const typing = dialog(server.name, signIn.url, anySignal(asking.signal, signal));
			openBrowser(signIn.url);
			const browserReturned = signIn.finished.then(() => true as const);
			const outcome = await this.explained(server, Promise.race([browserReturned, typing]));
			if (outcome === true) return await this.reconnect(server);
			if (!outcome?.trim()) throw new Error(`The sign-in to ${server.name} was cancelled.`);
			return await this.complete(server, outcome);
		} finally {
			asking.abort();
			this.stopListening(server);
		}
	}

	async start(server: Server, signal?: AbortSignal): Promise<string> {
		const { name } = server;
		const signIn = await this.begin(server, signal);
		if (!signIn) return alreadySignedIn(server);
		// If the browser never comes back here, the address is pasted instead.
		signIn.finished.then(() => this.reconnect(server)).catch(() => {});
		return (
			`To sign in to ${name}, the user opens:\n${signIn.url}\n` +
			`If the browser then fails to load a page, give its address to auth-complete: /mcp auth-complete ${name} ADDRESS`
		);
	}

	async complete(server: Server, pasted: string): Promise<string> {
		requireOAuth(server);
		const { credentials } = this.pool.connection(server);
		const wasWaiting = await this.explained(server, finishSignIn(credentials, pasted.trim()));
		if (!wasWaiting) {
			if (await credentials.hasTokens()) return alreadySignedIn(server);
			throw advisedError(`No sign-in to ${server.name} is waiting.`, "Begin one with auth-start.");
		}
		this.stopListening(server);
		return this.reconnect(server);
	}

	async signOut(server: Server): Promise<string> {
		requireOAuth(server);
		this.stopListening(server);
		await this.pool.stop(server, "the user signed out");
		const removed = await this.pool.credentials(server).tokenStore().remove();
		return removed ? `Signed out of ${server.name}.` : `No sign-in to ${server.name} was stored.`;
	}

	/** Undefined when the server is content as it is. */
	private async begin(server: Server, signal?: AbortSignal): Promise<SignIn | undefined> {
		requireOAuth(server);
		const { pool } = this;
		const connection = pool.connection(server);
		const { credentials } = connection;
		// A server may list its tools to anyone and refuse only calls.
		const wasRefused = connection.state === "needs sign-in" || credentials.challenge?.error === "insufficient_scope";
		if (!wasRefused) await pool.list([server], signal);
		signal?.throwIfAborted();
		if (connection.state === "failed") throw connection.error;
		if (server.entry.oauth?.grantType === "client_credentials") {
			throw new Error(`MCP server "${server.name}" uses client credentials, so there is no sign-in to make.`);
		}
		if (!wasRefused && connection.state === "running" && (await credentials.hasTokens())) return undefined;

		this.stopListening(server);
		const listening = new AbortController();
		this.listening.set(server.name, listening);
		const stop = (): void => listening.abort();
		signal?.addEventListener("abort", stop);
		try {
			const beginning = beginSignIn(credentials, AbortSignal.any([listening.signal, pool.signal]));
			const signIn = await this.explained(server, beginning);
			// It rejects when we stop listening, which can be before anyone waits for it.
			signIn.finished.catch(() => {});
			return signIn;
		} finally {
			signal?.removeEventListener("abort", stop);
		}
	}

	private stopListening({ name }: Server): void {
		this.listening.get(name)?.abort();
	}

	private async reconnect(server: Server): Promise<string> {
		const connection = this.pool.connection(server);
		await connection.restartSignedIn();
		return `Signed in to ${server.name}: ${plural(this.catalog.listing(server)?.tools.length ?? 0, "tool")}.`;
	}

	private async explained<T>(server: Server, work: Promise<T>): Promise<T> {
		try {
			return await work;
		} catch (error) {
			const cause = causeOf(error, this.pool.credentials(server).secrets);
			throw new Error(`The sign-in to ${server.name} failed: ${cause}.`);
		}
	}
}
