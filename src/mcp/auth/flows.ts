/** Signing in and out as the user or the model asks for it. Each flow returns what to tell them. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { plural } from "../../core/text.ts";
import type { Server } from "../config/server.ts";
import { usesOAuth } from "../connection/credentials.ts";
import { causeOf } from "../connection/faults.ts";
import type { Pool } from "../pool.ts";
import { showSignInAddress } from "../view/sign-in.ts";
import { openBrowser } from "./browser.ts";
import { oauthClient } from "./provider.ts";
import { beginSignIn, finishSignIn, type SignIn } from "./sign-in.ts";

export class SignInFlow {
	private readonly pool: Pool;
	private readonly server: Server;

	constructor(pool: Pool, server: Server) {
		if (!usesOAuth(server.entry)) throw new Error(`MCP server "${server.name}" does not use OAuth.`);
		this.pool = pool;
		this.server = server;
	}

	/** Opens the browser and waits. Without a user at hand it does what {@link start} does. */
	async run(ctx: ExtensionContext, signal?: AbortSignal): Promise<string> {
		if (!ctx.hasUI) return this.start(signal);
		const { name } = this.server;
		const signIn = await this.begin(signal);
		if (!signIn) return this.alreadySignedIn();
		showSignInAddress(ctx, name, signIn.url);
		openBrowser(signIn.url);
		const asking = new AbortController();
		try {
			const title = `Waiting for the sign-in to ${name}. If the browser is on another machine, paste the address it ends on.`;
			const typing = ctx.ui.input(title, "", { signal: AbortSignal.any([asking.signal, ...(signal ? [signal] : [])]) });
			const pasted = await this.explained(Promise.race([signIn.finished.then(() => null), typing]));
			if (pasted === null) return await this.reconnect();
			if (!pasted?.trim()) throw new Error(`The sign-in to ${name} was cancelled.`);
			return await this.complete(pasted);
		} finally {
			asking.abort();
			this.stopListening();
		}
	}

	async start(signal?: AbortSignal): Promise<string> {
		const { name } = this.server;
		const signIn = await this.begin(signal);
		if (!signIn) return this.alreadySignedIn();
		// If the browser never comes back here, the address is pasted instead.
		signIn.finished.then(() => this.reconnect()).catch(() => {});
		return (
			`To sign in to ${name}, the user opens:\n${signIn.url}\n` +
			`If the browser then fails to load a page, give its address to auth-complete: /mcp auth-complete ${name} ADDRESS`
		);
	}

	async complete(pasted: string): Promise<string> {
		const { credentials } = this.pool.connection(this.server);
		if (!(await this.explained(finishSignIn(credentials, pasted.trim())))) {
			if (await this.hasTokens()) return this.alreadySignedIn();
			throw new Error(`No sign-in to ${this.server.name} is waiting. Begin one with auth-start.`);
		}
		this.stopListening();
		return this.reconnect();
	}

	async signOut(): Promise<string> {
		const { pool, server } = this;
		this.stopListening();
		await pool.stop(server, "the user signed out");
		const removed = await (await oauthClient(pool.credentials(server))).store.remove();
		return removed ? `Signed out of ${server.name}.` : `No sign-in to ${server.name} was stored.`;
	}

	/** Undefined when the server is content as it is. */
	private async begin(signal?: AbortSignal): Promise<SignIn | undefined> {
		const { pool, server } = this;
		const connection = pool.connection(server);
		const { credentials } = connection;
		// A server may list its tools to anyone and refuse only calls.
		const wasRefused = connection.state === "needs sign-in" || credentials.challenge?.error === "insufficient_scope";
		if (!wasRefused) await pool.list([server], signal);
		signal?.throwIfAborted();
		if (connection.state === "failed") throw new Error(connection.error);
		if (server.entry.oauth?.grantType === "client_credentials") {
			throw new Error(`MCP server "${server.name}" uses client credentials, so there is no sign-in to make.`);
		}
		if (!wasRefused && connection.state === "running" && (await this.hasTokens())) return undefined;

		this.stopListening();
		const listening = new AbortController();
		pool.signIns.set(server.name, listening);
		const stop = (): void => listening.abort();
		signal?.addEventListener("abort", stop);
		try {
			const signIn = await this.explained(beginSignIn(credentials, AbortSignal.any([listening.signal, pool.signal])));
			// It rejects when we stop listening, which can be before anyone waits for it.
			signIn.finished.catch(() => {});
			return signIn;
		} finally {
			signal?.removeEventListener("abort", stop);
		}
	}

	private stopListening(): void {
		this.pool.signIns.get(this.server.name)?.abort();
	}

	private async hasTokens(): Promise<boolean> {
		const { store } = await oauthClient(this.pool.credentials(this.server));
		return Boolean((await store.load())?.tokens);
	}

	private alreadySignedIn(): string {
		return `Already signed in to ${this.server.name}. To change accounts, log out first.`;
	}

	private async reconnect(): Promise<string> {
		const { pool, server } = this;
		const connection = pool.connection(server);
		connection.credentials.challenge = undefined;
		await connection.stop("the user signed in");
		await connection.listed();
		return `Signed in to ${server.name}: ${plural(pool.catalog.toolsOf(server).length, "tool")}.`;
	}

	private async explained<T>(work: Promise<T>): Promise<T> {
		try {
			return await work;
		} catch (error) {
			const cause = this.pool.credentials(this.server).redact(causeOf(error));
			throw new Error(`The sign-in to ${this.server.name} failed: ${cause.slice(0, 500)}.`);
		}
	}
}
