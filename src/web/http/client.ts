/** One HTTP exchange, connected to the addresses that the caller has seen, by the same proxy rules as Pi's own. */
import type { LookupAddress } from "node:dns";
import { lookup as resolveName } from "node:dns/promises";
import type { EventEmitter } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import { isIP, type LookupFunction, type Socket } from "node:net";
import querystring from "node:querystring";
import { duplexPair, type Readable } from "node:stream";
// In a compiled Pi, the bare name gives Bun's stand-in, whose agents are empty.
import { type buildConnector, Client, type Dispatcher, EnvHttpProxyAgent, Pool } from "undici/index.js";
import { abortable } from "../../core/abortable.ts";
import { explainNetworkError, isConnectionLost } from "./errors.ts";

const PROXY_VARIABLES = ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"];
/** Behind a proxy, local DNS may never answer. */
const PROXY_DNS_WAIT = { ms: 2000, message: "No local answer." };
const HEADERS = {
	"user-agent": "Mozilla/5.0 (compatible; pi-essentials)",
	"accept-encoding": "gzip, br",
	"accept-language": "en, *;q=0.5",
};

export interface HttpRequest {
	url: URL;
	/** By default POST if there is a body, else GET. */
	method?: string;
	/** Names are in lower case. */
	headers?: Record<string, string>;
	body?: string | Buffer;
}

export interface HttpReply {
	status: number;
	/** Of a repeated header there is only the first, except that `set-cookie` is a list of all. */
	headers: IncomingHttpHeaders;
	/** Still compressed. It ends with an error when the request's signal aborts. */
	body: Readable;
}

/** Sees a host's addresses before any is dialled, and throws to refuse them. */
type AddressCheck = (addresses: string[]) => void;

export interface Network {
	resolve(hostname: string): Promise<LookupAddress[]>;
	/** Replaces TCP and TLS. */
	connector?(lookup: LookupFunction): buildConnector.connector;
}

const SYSTEM: Network = {
	// Names under .localhost are loopback by definition, though not every system knows it.
	resolve: (hostname) => resolveName(hostname.endsWith(".localhost") ? "localhost" : hostname, { all: true }),
};

export class HttpClient {
	private readonly network: Network;
	/** By the addresses that each dials, so that a kept connection serves only a request that accepted them. */
	private readonly agents = new Map<string, Dispatcher>();

	constructor(network = SYSTEM) {
		this.network = network;
	}

	/** Follows no redirect. */
	async send(request: HttpRequest, signal: AbortSignal, check?: AddressCheck): Promise<HttpReply> {
		signal.throwIfAborted();
		const proxied = PROXY_VARIABLES.some((name) => process.env[name]);
		try {
			return await (proxied ? this.sendByProxy(request, signal, check) : this.sendDirectly(request, signal, check));
		} catch (error) {
			signal.throwIfAborted();
			throw explainNetworkError(error, request.url, proxied);
		}
	}

	close(): void {
		for (const agent of this.agents.values()) void agent.destroy();
		this.agents.clear();
	}

	private async sendDirectly(request: HttpRequest, signal: AbortSignal, check?: AddressCheck): Promise<HttpReply> {
		const addresses = await abortable(this.resolve(request.url), signal);
		check?.(addresses.map(({ address }) => address));
		const key = JSON.stringify(addresses);
		const kept = this.agents.get(key);
		try {
			if (kept) return await exchange(kept, request, signal);
		} catch (error) {
			// The server may have closed an idle connection just as it was used again.
			if (!isConnectionLost(error)) throw error;
		}
		const agent = this.createAgent(async () => addresses);
		// A closed agent still finishes the requests that it has.
		void this.agents.get(key)?.close();
		this.agents.set(key, agent);
		return exchange(agent, request, signal);
	}

	/** The proxy resolves names itself, so only a local answer that `check` refuses stops the request. */
	private async sendByProxy(request: HttpRequest, signal: AbortSignal, check?: AddressCheck): Promise<HttpReply> {
		const resolving = check && this.resolve(request.url);
		const checked = async (): Promise<LookupAddress[]> => {
			const addresses = await (resolving ?? this.resolve(request.url));
			check?.(addresses.map(({ address }) => address));
			return addresses;
		};
		const answered = resolving && (await abortable(resolving, signal, PROXY_DNS_WAIT).catch(() => false));
		if (answered) await checked();
		// The agent pins a host that NO_PROXY exempts by this request's check, so it serves no other request.
		const agent = this.createAgent(checked);
		const release = (): void => void agent.destroy();
		try {
			const reply = await exchange(agent, request, signal);
			reply.body.on("close", release);
			return reply;
		} catch (error) {
			release();
			throw error;
		}
	}

	/** Every address of the URL's host. */
	async resolve(url: URL): Promise<LookupAddress[]> {
		const address = bareHost(url);
		const family = isIP(address);
		return family ? [{ address, family }] : this.network.resolve(address);
	}

	/** An agent that dials a name only at `addresses`. The caller's signal is the one limit on a slow answer. */
	private createAgent(addresses: () => Promise<LookupAddress[]>): Dispatcher {
		const lookup = lookupFrom(addresses);
		return new EnvHttpProxyAgent({
			// Node's 250 ms for each address gives up on slow routes.
			connect: this.network.connector?.(lookup) ?? { lookup, autoSelectFamilyAttemptTimeout: 2000, timeout: 60_000 },
			headersTimeout: 0,
			bodyTimeout: 0,
			maxHeaderSize: 128 * 1024,
			allowH2: false,
			proxyTunnel: true,
			factory: createPool,
			clientFactory: createPool,
		});
	}
}

async function exchange(agent: Dispatcher, request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
	const { url, body, method = body === undefined ? "GET" : "POST" } = request;
	const headers = { ...HEADERS, ...basicAuth(url), ...request.headers };
	const path = url.pathname + url.search;
	const response = await abortable(agent.request({ origin: url.origin, path, method, headers, body, signal }), signal);
	// A body that is dropped unread reports that as an error.
	response.body.on("error", () => {});
	const received: IncomingHttpHeaders = {};
	for (const [name, value = []] of Object.entries(response.headers)) {
		const values = [value].flat();
		received[name] = name === "set-cookie" ? values : values[0];
	}
	return { status: response.statusCode, headers: received, body: response.body };
}

/** Runs the client once without any connection. */
export async function exchangeInMemory(): Promise<void> {
	const [near, far] = duplexPair();
	far.once("data", () => far.end("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"));
	const connect: buildConnector.connector = (_options, done) => queueMicrotask(() => done(null, near as Socket));
	const url = new URL("http://a.invalid/");
	const pool = createPool(url, { connect });
	const reply = await exchange(pool, { url }, new AbortController().signal);
	await reply.body.toArray();
	await pool.destroy();
}

function createPool(origin: string | URL, options: object): Dispatcher {
	const factory = (origin: URL, options: object): Dispatcher => ignoringErrorEvents(new Client(origin, options));
	return ignoringErrorEvents(new Pool(origin, { ...options, factory }));
}

/** A dropped body can be reported as an event too, which unheard would end Pi. The request itself rejects anyway. */
function ignoringErrorEvents(dispatcher: Dispatcher): Dispatcher {
	(dispatcher as EventEmitter).on("error", () => {});
	return dispatcher;
}

function lookupFrom(addresses: () => Promise<LookupAddress[]>): LookupFunction {
	return (_hostname, { all }, callback) => {
		addresses().then(
			(found) => (all ? callback(null, found) : callback(null, found[0]?.address ?? "", found[0]?.family)),
			(error) => callback(error, ""),
		);
	};
}

/** The host as an address or name is written outside a URL. */
export const bareHost = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

export function withoutCredentials(url: URL): URL {
	return Object.assign(new URL(url), { username: "", password: "" });
}

function basicAuth({ username, password }: URL): Record<string, string> {
	if (!username && !password) return {};
	const pair = querystring.unescape(`${username}:${password}`);
	return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
}
