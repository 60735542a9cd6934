/** Downloads behind the guard, which checks every hop. */
import { CookieJar } from "../../core/cookies.ts";
import type { Resource } from "../browser/requests.ts";
import type { WebCall } from "../call.ts";
import { type Body, readBody } from "../http/body.ts";
import { type HttpClient, type HttpReply, type HttpRequest, withoutCredentials } from "../http/client.ts";
import { withDeadline } from "../http/deadline.ts";
import { checkAddresses, checkUrl, type GuardRules, isOpened } from "./guard.ts";
import { type Kind, kindOf } from "./kind.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8";
const MAX_ERROR_BYTES = 512 * 1024;

export interface Download extends Resource, Body {
	/** Where the redirects ended. */
	url: URL;
	kind: Kind;
}

/** Where a redirect or a meta refresh leads. Credentials follow only within an origin. */
export function nextHop(from: URL, location: string): URL {
	const to = URL.parse(location, withoutCredentials(from).href);
	if (!to) throw new Error(`Bad redirect: ${from.host} points to something that is not a URL.`);
	to.hash ||= from.hash;
	if (to.origin === from.origin && !to.username) {
		to.username = from.username;
		to.password = from.password;
	}
	return to;
}

/** The requests of one attempt to read a page. They share their cookies, and one deadline whose clock runs only while they do. */
export class Downloader {
	/** No hop so far had a query, credentials or a host that is not known to be public. */
	shareable = true;
	readonly signal: AbortSignal;
	private readonly http: HttpClient;
	private readonly config: WebCall["config"];
	private readonly rules: GuardRules;
	private cookies = new CookieJar();
	private spentMs = 0;

	constructor(http: HttpClient, rules: GuardRules, { config, signal }: Pick<WebCall, "config" | "signal">) {
		this.http = http;
		this.rules = rules;
		this.config = config;
		this.signal = signal;
	}

	/** For a further attempt at the same page, with the same cookies. */
	withNewDeadline(): Downloader {
		const next = new Downloader(this.http, this.rules, { config: this.config, signal: this.signal });
		next.cookies = this.cookies;
		return next;
	}

	/** Follows redirects. `ownHeaders` go to the first URL's origin and no other. */
	get(start: URL, ownHeaders: Record<string, string> = {}): Promise<Download> {
		return this.timed(async (signal) => {
			let url = start;
			for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
				const headers = { accept: ACCEPT, ...(url.origin === start.origin && ownHeaders) };
				const { reply, isPublic } = await this.send({ url, headers }, this.rules, signal);
				this.shareable &&= isPublic && !url.search && !url.username && !url.password;
				const { location } = reply.headers;
				if (!REDIRECTS.includes(reply.status) || !location) return this.receive(url, reply);
				reply.body.destroy();
				// Headers arrive as Latin-1, and servers write this one in UTF-8.
				url = nextHop(url, Buffer.from(location, "latin1").toString());
			}
			throw new Error(`Too many redirects: ${start.host} sent over ${MAX_REDIRECTS}. It may need a sign-in.`);
		});
	}

	/** One request by the scripts of the page at `pageUrl`. Those of a public page reach no private host, allowed or not. */
	async getForPage(request: HttpRequest, pageUrl: URL, signal: AbortSignal): Promise<Resource> {
		const publicOnly = { allowedHosts: [], allowFakeIp: this.rules.allowFakeIp };
		const { reply } = await this.send(request, isOpened(pageUrl, this.rules) ? this.rules : publicOnly, signal);
		const { bytes, cut } = await readBody(reply, request.url, () => this.config.fetch.maxBytes);
		if (cut) throw new Error(`Too large: ${request.url.pathname.slice(0, 200)} is over web.fetch.maxBytes.`);
		return { status: reply.status, headers: reply.headers, bytes };
	}

	/** Runs `work` in the time that is left. Work that runs side by side is counted once. */
	async timed<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
		const { spentMs, signal } = this;
		const deadline = { ms: this.config.fetch.timeoutMs, spentMs, option: "web.fetch.timeoutMs", signal };
		const started = performance.now();
		try {
			return await withDeadline(deadline, work);
		} finally {
			this.spentMs = Math.max(this.spentMs, spentMs + performance.now() - started);
		}
	}

	private async send(
		request: HttpRequest,
		rules: GuardRules,
		signal: AbortSignal,
	): Promise<{ reply: HttpReply; isPublic: boolean }> {
		const { url } = request;
		checkUrl(url, rules);
		const cookie = this.cookies.header(url);
		const headers = { ...(cookie && { cookie }), ...request.headers };
		let isPublic = false;
		const reply = await this.http.send({ ...request, headers }, signal, (addresses) => {
			checkAddresses(url, addresses, rules);
			isPublic = !isOpened(url, rules);
		});
		this.cookies.store(url, reply.headers["set-cookie"] ?? []);
		return { reply, isPublic };
	}

	private async receive(url: URL, reply: HttpReply): Promise<Download> {
		const { status, headers } = reply;
		let kind: Kind = "binary";
		const body = await readBody(reply, url, (head) => {
			kind = kindOf(headers["content-type"], url, head);
			return status >= 300 ? Math.min(MAX_ERROR_BYTES, this.capFor(kind)) : this.capFor(kind);
		});
		return { ...body, url, status, headers, kind };
	}

	private capFor(kind: Kind): number {
		if (kind === "binary") return 0;
		return kind === "pdf" ? this.config.fetch.maxPdfBytes : this.config.fetch.maxBytes;
	}
}
