/** Downloads behind the guard. Every hop is checked, and all of a trip's requests share one deadline. */
import type { IncomingHttpHeaders } from "node:http";
import type { Call } from "../call.ts";
import { type Body, readBody } from "../http/body.ts";
import { type HttpClient, withoutCredentials } from "../http/client.ts";
import { withDeadline } from "../http/deadline.ts";
import { checkAddresses, checkUrl } from "./guard.ts";
import { type Kind, kindOf } from "./kind.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8";
const MAX_ERROR_BYTES = 512 * 1024;

export interface Download extends Body {
	/** Where the redirects ended. */
	url: URL;
	status: number;
	headers: IncomingHttpHeaders;
	kind: Kind;
}

/** Where a redirect or a meta refresh leads. Credentials follow only within an origin. */
export function nextHop(from: URL, location: string): URL {
	const to = URL.parse(location, withoutCredentials(from).href);
	if (!to) throw new Error(`Bad redirect: ${from.host} points to something that is not a URL.`);
	to.hash ||= from.hash;
	if (to.origin === from.origin && !to.username)
		Object.assign(to, { username: from.username, password: from.password });
	return to;
}

export class Trip {
	/** No hop so far had a query, credentials or a host that is not known to be public. */
	shareable = true;
	readonly signal: AbortSignal;
	private readonly http: HttpClient;
	private readonly config: Call["config"];

	static run<T>(http: HttpClient, { config, signal }: Call, work: (trip: Trip) => Promise<T>): Promise<T> {
		const deadline = { ms: config.fetch.timeoutMs, option: "web.fetch.timeoutMs", signal };
		return withDeadline(deadline, (either) => work(new Trip(http, config, either)));
	}

	private constructor(http: HttpClient, config: Call["config"], signal: AbortSignal) {
		this.http = http;
		this.config = config;
		this.signal = signal;
	}

	/** `ownHeaders` go to the first URL's origin and no other. */
	async get(start: URL, ownHeaders: Record<string, string> = {}): Promise<Download> {
		let url = start;
		for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
			const reply = await this.send(url, { accept: ACCEPT, ...(url.origin === start.origin && ownHeaders) });
			const { status, headers } = reply;
			if (REDIRECTS.includes(status) && headers.location) {
				reply.body.destroy();
				// Headers arrive as Latin-1, and servers write this one in UTF-8.
				url = nextHop(url, Buffer.from(headers.location, "latin1").toString());
				continue;
			}
			let kind: Kind = "binary";
			const body = await readBody(reply, url, (head) => {
				kind = kindOf(headers["content-type"], url, head);
				return status >= 300 ? Math.min(MAX_ERROR_BYTES, this.capFor(kind)) : this.capFor(kind);
			});
			return { ...body, url, status, headers, kind };
		}
		throw new Error(`Too many redirects: ${start.host} sent over ${MAX_REDIRECTS}. It may need cookies or a sign-in.`);
	}

	private async send(url: URL, headers: Record<string, string>) {
		checkUrl(url, this.config);
		let isPublic = false;
		const reply = await this.http.send({ url, headers }, this.signal, (addresses) => {
			isPublic = checkAddresses(url, addresses, this.config);
		});
		this.shareable &&= isPublic && !url.search && !url.username && !url.password;
		return reply;
	}

	private capFor(kind: Kind): number {
		if (kind === "binary") return 0;
		return kind === "pdf" ? this.config.fetch.maxPdfBytes : this.config.fetch.maxBytes;
	}
}
