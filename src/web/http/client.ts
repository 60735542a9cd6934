/**
 * One HTTP exchange, connected to the addresses that the caller has seen. It uses Node's own client, which Pi has
 * already loaded; undici is loaded only for those who have a proxy.
 */
import type { LookupAddress } from "node:dns";
import { lookup as resolveName } from "node:dns/promises";
import { once } from "node:events";
import type { Agent, IncomingHttpHeaders, IncomingMessage } from "node:http";
import { isIP, type LookupFunction } from "node:net";
import querystring from "node:querystring";
import { duplexPair, type Readable } from "node:stream";
import { abortable } from "../../core/abortable.ts";
import { lazy } from "../../core/lazy.ts";
import { explain } from "./errors.ts";

// An `import` of node:http would also evaluate its WebSocket getter, and with it a second copy of undici.
const http = process.getBuiltinModule("node:http");
const https = process.getBuiltinModule("node:https");
const loadProxy = lazy(() => import("./proxy.ts"));

const PROXY_VARIABLES = ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"];
/** Behind a proxy, local DNS may never answer. */
const PROXY_DNS_WAIT = { ms: 2000, message: "No local answer." };
const HEADERS = {
	"user-agent": "Mozilla/5.0 (compatible; pi-essentials)",
	"accept-encoding": "gzip, br",
	"accept-language": "en, *;q=0.5",
};

export interface Request {
	url: URL;
	headers?: Record<string, string>;
	/** Makes it a POST. */
	body?: string;
}

export interface Reply {
	status: number;
	headers: IncomingHttpHeaders;
	/** Still compressed. It ends with an error when the request's signal aborts. */
	body: Readable;
}

export interface Exchange extends Request {
	method: "GET" | "POST";
	lookup: LookupFunction;
	signal: AbortSignal;
}

export interface Network {
	resolve(hostname: string): Promise<LookupAddress[]>;
	/** Replaces TCP and TLS. */
	connect?: Agent["createConnection"];
}

const SYSTEM: Network = { resolve: (hostname) => resolveName(hostname, { all: true }) };

/** The host as an address or name is written outside a URL. */
export const bareHost = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

export class HttpClient {
	private readonly network: Network;
	private readonly agents: { plain: Agent; secure: Agent };

	constructor(network = SYSTEM) {
		this.network = network;
		// Node's 250 ms for each address gives up on slow routes.
		const options = { keepAlive: true, timeout: 5000, autoSelectFamilyAttemptTimeout: 2000 };
		this.agents = { plain: new http.Agent(options), secure: new https.Agent(options) };
		for (const agent of Object.values(this.agents)) agent.createConnection = network.connect ?? agent.createConnection;
	}

	/** Follows no redirect. `screen` sees the host's addresses before any is dialled, and throws to refuse them. */
	async send(request: Request, signal: AbortSignal, screen?: (addresses: string[]) => void): Promise<Reply> {
		signal.throwIfAborted();
		const { url, body } = request;
		let answer: Promise<LookupAddress[]> | undefined;
		const resolved = (): Promise<LookupAddress[]> => (answer ??= this.addressesOf(url));
		const screened = async (): Promise<LookupAddress[]> => {
			const addresses = await resolved();
			screen?.(addresses.map(({ address }) => address));
			return addresses;
		};
		const exchange: Exchange = {
			url: withoutCredentials(url),
			method: body === undefined ? "GET" : "POST",
			headers: { ...HEADERS, ...basicAuth(url), ...request.headers },
			body,
			lookup: pinnedTo(screened),
			signal,
		};
		const proxied = PROXY_VARIABLES.some((name) => process.env[name]);
		try {
			if (!proxied) return await abortable(screened(), signal).then(() => this.sendDirect(exchange));
			// The proxy resolves names itself, so only a local answer that `screen` refuses stops the request.
			const local = screen && (await abortable(resolved(), signal, PROXY_DNS_WAIT).catch(() => undefined));
			if (local) await screened();
			return await (await loadProxy()).sendByProxy(exchange);
		} catch (error) {
			signal.throwIfAborted();
			throw explain(error, url, proxied);
		}
	}

	close(): void {
		for (const agent of Object.values(this.agents)) agent.destroy();
	}

	private async addressesOf(url: URL): Promise<LookupAddress[]> {
		const address = bareHost(url);
		const family = isIP(address);
		return family ? [{ address, family }] : this.network.resolve(address);
	}

	private async sendDirect(exchange: Exchange): Promise<Reply> {
		const { url, body, ...options } = exchange;
		const [client, agent] = url.protocol === "https:" ? [https, this.agents.secure] : [http, this.agents.plain];
		const request = client.request(url, { ...options, agent, maxHeaderSize: 128 * 1024 });
		// An error after the headers reaches the reader through the body.
		request.on("error", () => {}).end(body);
		try {
			const [response] = (await once(request, "response", { signal: options.signal })) as [IncomingMessage];
			return { status: response.statusCode ?? 0, headers: response.headers, body: response };
		} catch (error) {
			// The server closed an idle connection just as it was used again.
			const stale = request.reusedSocket && (error as NodeJS.ErrnoException).code === "ECONNRESET";
			if (stale) return this.sendDirect(exchange);
			throw error;
		}
	}
}

/** An exchange in memory, which has Node's client compiled before a first call waits for it. */
export async function warmUp(): Promise<void> {
	const [near, far] = duplexPair();
	far.end("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok");
	const [response] = (await once(http.get({ createConnection: () => near }), "response")) as [IncomingMessage];
	await response.toArray();
}

function pinnedTo(screened: () => Promise<LookupAddress[]>): LookupFunction {
	return (_hostname, { all }, callback) => {
		screened().then(
			(addresses) => callback(null, all ? addresses : (addresses[0]?.address ?? ""), addresses[0]?.family),
			(error) => callback(error, ""),
		);
	};
}

export function withoutCredentials(url: URL): URL {
	return Object.assign(new URL(url), { username: "", password: "" });
}

function basicAuth({ username, password }: URL): Record<string, string> {
	if (!username && !password) return {};
	const pair = querystring.unescape(`${username}:${password}`);
	return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}
