/** One server's life: started on demand, shared by parallel calls, stopped when idle, and started again after a fault. */
import { once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { McpClient, McpRequestOptions } from "@earendil-works/pi-mcp";
import { abortable } from "../../core/abortable.ts";
import { MAX_TIMER_MS } from "../../core/config/schema.ts";
import { Credentials } from "../auth/credentials.ts";
import type { Listing } from "../catalog/catalog.ts";
import type { Server } from "../config/server.ts";
import { followChanges } from "./changes.ts";
import { Deadlines } from "./deadlines.ts";
import { explainFailure, isBroken, isExpiredSession, isTransient, needsSignIn } from "./faults.ts";
import type { Link, Surroundings } from "./link.ts";
import { readListing } from "./listing.ts";
import { openLink } from "./open.ts";

export type ConnectionState = "idle" | "starting" | "running" | "failed" | "needs sign-in";

/** A server that was only asked for its list holds no state, and a search can start dozens. */
const UNUSED_IDLE_MS = 60_000;
const LIST_PATIENCE_MS = 5000;
const RETRY_DELAY_MS = 250;

interface RequestOptions extends Pick<McpRequestOptions, "signal" | "onProgress"> {
	/** Sending it twice does no harm. */
	repeatable?: boolean;
}

type Send<T> = (client: McpClient, options: McpRequestOptions) => Promise<T>;

interface ConnectionEvents {
	onListing(listing: Listing): Promise<void>;
	onChange(): void;
}

/** One start of the server, until it stops. */
interface ServerRun {
	link: Promise<Link>;
	ending: AbortController;
	listed?: Promise<void>;
	listingQueued?: boolean;
	/** Fetches at once a changed list that is waiting its turn. */
	catchUp?(): void;
	requests: number;
	/** It has been sent more than a request for its list, so it may hold state. */
	used: boolean;
}

interface FailureOptions {
	/** Absent if the start itself failed. */
	link?: Link;
	/** Added to the message where the request's fate is unknown. */
	caveat?: string;
	/** Retires the run, whatever the error. */
	fatal?: boolean;
}

export class Connection {
	/** Replaced when a setting that needs no restart changes. */
	server: Server;
	readonly credentials: Credentials;
	state: ConnectionState = "idle";
	/** What went wrong last, with the next step. */
	error: Error | undefined;
	private readonly surroundings: Surroundings;
	private readonly events: ConnectionEvents;
	private current: ServerRun | undefined;
	private readonly runs = new Set<ServerRun>();
	private closed = false;
	private idleTimer: NodeJS.Timeout | undefined;
	private restartReason: string | undefined;
	private readonly deadlines = new Deadlines();

	constructor(server: Server, surroundings: Surroundings, events: ConnectionEvents) {
		this.server = server;
		this.surroundings = surroundings;
		this.events = events;
		this.credentials = new Credentials(server, surroundings.providerKey);
	}

	get isBusy(): boolean {
		return [...this.runs].some((run) => run.requests > 0);
	}

	private get timeoutMs(): number {
		const { timeout, requestTimeoutMs } = this.server.entry;
		const ownMs = timeout ? timeout * 1000 : requestTimeoutMs;
		return Math.min(ownMs ?? this.surroundings.defaults().requestTimeoutMs, MAX_TIMER_MS);
	}

	/** Starts the server if need be, and resolves once the catalog has its current list. */
	async listed(): Promise<void> {
		const run = this.start();
		await run.link;
		run.catchUp?.();
		await run.listed;
	}

	/** Starts the server if need be, and gives its list a moment to arrive. A known tool may work without it. */
	async started(signal?: AbortSignal): Promise<void> {
		const run = this.start();
		await abortable(run.link, signal);
		await abortable(Promise.resolve(run.listed), signal, { ms: LIST_PATIENCE_MS, message: "" }).catch(() => {});
	}

	/** Why the server lost what it held since the last call, if it did. It is told once. */
	takeRestartReason(): string | undefined {
		const reason = this.restartReason;
		this.restartReason = undefined;
		return reason;
	}

	/** Sends a request. Its answer, its progress and its error come without the server's secrets. */
	async request<T>(send: Send<T>, { onProgress: report, ...options }: RequestOptions = {}): Promise<T> {
		const { secrets } = this.credentials;
		const onProgress: typeof report =
			report && ((progress) => report({ ...progress, message: secrets.redact(String(progress.message ?? "")) }));
		return secrets.redactResult(await this.deliver(send, { ...options, onProgress }));
	}

	/** A request is sent again only if it is `repeatable`, or if the server refused it unread. */
	private async deliver<T>(send: Send<T>, options: RequestOptions): Promise<T> {
		for (let attempt = 1; ; attempt++) {
			options.signal?.throwIfAborted();
			const run = this.start();
			run.requests++;
			let link: Link | undefined;
			try {
				link = await abortable(run.link, options.signal);
				if (link.needsList) await abortable(Promise.resolve(run.listed), options.signal);
				run.used = true;
				const { client } = link;
				return await this.deadlines.run((limited) => send(client, limited), { ...options, timeoutMs: this.timeoutMs });
			} catch (error) {
				if (!link) throw error;
				if (options.signal?.aborted) throw new Error("Cancelled. The server was told, but may have done the work.");
				const expired = isExpiredSession(error);
				if (expired) this.retire(run, "its session had expired");
				const mayRepeat = expired || (options.repeatable && isTransient(error));
				if (attempt > 1 || !mayRepeat) {
					const caveat = options.repeatable ? "" : " The call may have run, and was not repeated.";
					throw this.fail(run, error, { link, caveat });
				}
				if (!expired) await sleep(RETRY_DELAY_MS);
			} finally {
				run.requests--;
				this.settle(run);
			}
		}
	}

	/** `why` completes "it restarted because …". The next request starts the server again. */
	async stop(why: string): Promise<void> {
		if (this.current) this.retire(this.current, why);
		this.setState("idle");
		await Promise.all([...this.runs].map((run) => this.end(run)));
	}

	/** Starts the server afresh, with the tokens that were just saved. */
	async restartSignedIn(): Promise<void> {
		this.credentials.challenge = undefined;
		await this.stop("the user signed in");
		await this.listed();
	}

	/** Takes no new request, and closes when the running ones have ended. */
	async closeWhenDone(): Promise<void> {
		this.closed = true;
		const busy = [...this.runs].filter((run) => run.requests > 0);
		if (this.current) this.retire(this.current, "it was closed");
		// The calls that still run have lost nothing.
		this.restartReason = undefined;
		await Promise.all(busy.map(({ ending }) => ending.signal.aborted || once(ending.signal, "abort")));
		await this.close();
	}

	async close(): Promise<void> {
		this.closed = true;
		await this.stop("it was closed");
		await this.credentials.settled();
	}

	private start(): ServerRun {
		if (this.closed) throw new Error(`MCP server "${this.server.name}" was turned off or changed.`);
		clearTimeout(this.idleTimer);
		if (!this.current) {
			const ending = new AbortController();
			const run: ServerRun = { ending, requests: 0, used: false, link: Promise.resolve().then(() => this.open(run)) };
			this.current = run;
			this.runs.add(run);
			this.setState("starting");
		}
		this.settle(this.current);
		return this.current;
	}

	private async open(run: ServerRun): Promise<Link> {
		const { server, credentials, timeoutMs, deadlines } = this;
		const { elicit, sample, keepWaiting } = this.surroundings;
		const asking = { elicit: elicit && deadlines.pausing(elicit), sample: sample && deadlines.pausing(sample) };
		const { signal } = run.ending;
		try {
			const link = await openLink({ server, credentials, timeoutMs, signal, keepWaiting, ...asking });
			link.client.onClose(() => run === this.current && this.fail(run, link.fault(), { link }));
			// A call that waits for this start goes out first.
			this.relist(run, link, nextTurn());
			run.catchUp = followChanges(link.client, signal, () => this.relist(run, link, run.listed));
			if (run === this.current) this.setState("running");
			// Later listings are not use, and must not keep the server from going idle.
			run.listed?.then(
				() => this.settle(run),
				() => {},
			);
			return link;
		} catch (error) {
			throw this.fail(run, error, { fatal: true });
		}
	}

	/** A burst of changes shares one listing. */
	private relist(run: ServerRun, link: Link, after: Promise<unknown> | undefined): void {
		if (run.listingQueued) return;
		run.listingQueued = true;
		run.listed = Promise.allSettled([after]).then(async () => {
			run.listingQueued = false;
			try {
				await this.events.onListing(await readListing(link.client, this.server.name, this.credentials.secrets));
			} catch (error) {
				// A known tool may work although the list does not.
				throw this.fail(run, error, { link, fatal: !run.used });
			}
		});
		// A failure is in `error`, for those who do not wait.
		run.listed.catch(() => {});
	}

	/** Returns the error to show. A fault of the connection itself also retires the run. */
	private fail(run: ServerRun, error: unknown, { link, caveat = "", fatal }: FailureOptions): Error {
		const { name } = this.server;
		if (run.ending.signal.aborted) return new Error(`MCP server "${name}" was stopped.${caveat}`);
		const unauthorized = needsSignIn(error);
		const explained = explainFailure(error, { server: this.server, secrets: this.credentials.secrets, link, caveat });
		if (run === this.current && (fatal || unauthorized || isBroken(error))) {
			this.retire(run, unauthorized ? "it needed a sign-in" : "it had crashed or lost its connection");
			this.setState(unauthorized ? "needs sign-in" : "failed", explained);
			this.settle(run);
		}
		return explained;
	}

	/** New requests start a new run. This one ends when its own requests have. */
	private retire(run: ServerRun, why: string): void {
		if (run !== this.current) return;
		this.current = undefined;
		clearTimeout(this.idleTimer);
		if (run.used) this.restartReason = why;
	}

	/** Ends a retired run, or sets the idle timer of the current one, once it has no request. */
	private settle(run: ServerRun): void {
		if (run.requests > 0) return;
		if (run !== this.current) return void this.end(run);
		const { idleTimeout, lifecycle = "lazy" } = this.server.entry;
		const idleMs = idleTimeout === undefined ? this.surroundings.defaults().idleTimeoutMs : idleTimeout * 60_000;
		clearTimeout(this.idleTimer);
		if (idleMs === 0 || lifecycle !== "lazy" || this.state !== "running") return;
		const waitMs = Math.min(idleMs, run.used ? MAX_TIMER_MS : UNUSED_IDLE_MS);
		this.idleTimer = setTimeout(() => run.requests === 0 && this.stop("it had been idle"), waitMs).unref();
	}

	private async end(run: ServerRun): Promise<void> {
		run.ending.abort();
		// A start that failed has closed what it opened.
		await run.link.then((link) => link.close()).catch(() => {});
		this.runs.delete(run);
	}

	private setState(state: ConnectionState, error?: Error): void {
		this.state = state;
		this.error = error;
		this.events.onChange();
	}
}
