/** Answers a page's requests in the browser's place, so that each one passes the guard and our own HTTP client. */
import type { IncomingHttpHeaders } from "node:http";
import { errorMessage } from "../../core/text.ts";
import type { HttpRequest } from "../http/client.ts";
import type { DevTools } from "./devtools.ts";

const MAX_REQUESTS = 2000;
const MAX_AT_ONCE = 16;
const MAX_TOTAL_BYTES = 100 * 1024 * 1024;
/** These add no text, or never end. */
const SKIPPED_TYPES = ["Image", "Media", "Font", "Ping", "EventSource", "Manifest", "Prefetch", "CSPViolationReport"];
/** These are about one connection, or are our client's to choose. */
const NOT_PASSED_ON = /^(host|connection|keep-alive|upgrade|expect|user-agent|content-length|\w+-encoding|alt-svc)$/;

export interface Resource {
	status: number;
	headers: IncomingHttpHeaders;
	/** Decompressed. */
	bytes: Buffer;
}

/** Makes one request for the page at `pageUrl`, following no redirect. It throws to refuse it. */
export type Relay = (request: HttpRequest, pageUrl: URL, signal: AbortSignal) => Promise<Resource>;

interface PausedRequest {
	requestId: string;
	frameId: string;
	resourceType: string;
	request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
}

export class PageRequests {
	/** The first cause of a failed request, for each host that had one. */
	readonly failures = new Map<string, string>();
	/** That of the page which the tab last loaded. */
	status = 200;
	/** When a request last ended. */
	lastActivity = performance.now();
	private readonly devTools: DevTools;
	private readonly relay: Relay;
	private readonly signal: AbortSignal;
	private readonly waiting: PausedRequest[] = [];
	/** The tab's own frame, which makes the first request, and the URL that it last loaded. */
	private top: { frameId: string; url: URL } | undefined;
	private running = 0;
	private count = 0;
	private totalBytes = 0;

	constructor(devTools: DevTools, relay: Relay, signal: AbortSignal) {
		this.devTools = devTools;
		this.relay = relay;
		this.signal = signal;
	}

	get busy(): boolean {
		return this.running > 0;
	}

	/** Enabled on the browser, and not on a tab, this also catches the requests of frames and workers. */
	async intercept(): Promise<void> {
		this.devTools.on<PausedRequest>("Fetch.requestPaused", (paused) => {
			const isSkipped = SKIPPED_TYPES.includes(paused.resourceType);
			if (isSkipped) return void this.reply("Fetch.failRequest", paused, { errorReason: "BlockedByClient" });
			this.waiting.push(paused);
			if (this.running < MAX_AT_ONCE) void this.answerWaiting();
		});
		await this.devTools.send("Fetch.enable");
	}

	private async answerWaiting(): Promise<void> {
		this.running++;
		for (let paused = this.waiting.shift(); paused; paused = this.waiting.shift()) await this.answer(paused);
		this.running--;
		this.lastActivity = performance.now();
	}

	private async answer(paused: PausedRequest): Promise<void> {
		try {
			if (++this.count > MAX_REQUESTS || this.totalBytes > MAX_TOTAL_BYTES) {
				throw new Error(`The page asked for over ${MAX_REQUESTS} files or 100 MB.`);
			}
			const request = toRequest(paused);
			this.top ??= { frameId: paused.frameId, url: request.url };
			const resource = await this.relay(request, this.top.url, this.signal);
			if (paused.resourceType === "Document" && paused.frameId === this.top.frameId) {
				this.top.url = request.url;
				this.status = resource.status;
			}
			this.totalBytes += resource.bytes.length;
			await this.reply("Fetch.fulfillRequest", paused, toResponse(resource));
		} catch (error) {
			const host = URL.parse(paused.request.url)?.host ?? "";
			if (!this.failures.has(host)) this.failures.set(host, errorMessage(error));
			await this.reply("Fetch.failRequest", paused, { errorReason: "Failed" });
		}
	}

	private async reply(method: string, { requestId }: PausedRequest, params: object): Promise<void> {
		// The page may have dropped the request meanwhile.
		await this.devTools.send(method, { requestId, ...params }).catch(() => {});
	}
}

function toRequest({ request }: PausedRequest): HttpRequest {
	const headers = Object.fromEntries(passedOn(request.headers).map(({ name, value }) => [name, value]));
	const parts = request.postDataEntries?.map(({ bytes = "" }) => Buffer.from(bytes, "base64"));
	return { url: new URL(request.url), method: request.method, headers, body: parts && Buffer.concat(parts) };
}

function toResponse({ status, headers, bytes }: Resource): object {
	// Without a phrase, the browser refuses a status that it does not know.
	return {
		responseCode: status,
		responsePhrase: "-",
		responseHeaders: passedOn(headers),
		body: bytes.toString("base64"),
	};
}

function passedOn(headers: IncomingHttpHeaders): { name: string; value: string }[] {
	const all = Object.entries(headers).flatMap(([name, values = []]) =>
		[values].flat().map((value) => ({ name: name.toLowerCase(), value })),
	);
	return all.filter(({ name }) => !NOT_PASSED_ON.test(name));
}
