/** A whole internet on one loopback server. Names are resolved from a table, and every connection leads to the server. */
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { ConfigSchema } from "../../src/core/config/schema.ts";
import { Fetcher } from "../../src/web/fetch/fetcher.ts";
import { HttpClient } from "../../src/web/http/client.ts";
import { search } from "../../src/web/search/search.ts";
import { loopback } from "../support.ts";

/** Counts as public. It is never dialled. */
export const PUBLIC = "93.184.216.34";

function settle(schema, given) {
	if (!schema.properties) return given ?? schema.default;
	return Object.fromEntries(Object.entries(schema.properties).map(([key, part]) => [key, settle(part, given?.[key])]));
}

/** A call with the default config under `web`, and none of the developer's keys or proxies. */
export function callWith(web = {}, signal = new AbortController().signal) {
	return { config: settle(ConfigSchema.properties.web, web), signal, cwd: process.cwd() };
}

export const NO_MODELS: any = { registry: { getAvailable: () => [] }, scoped: [] };

export function clearEnvironment() {
	const ours = /_proxy$|_API_KEY$|^SEARXNG_URL$|^(GH|GITHUB)_TOKEN$|^npm_config_/i;
	for (const name of Object.keys(process.env).filter((name) => ours.test(name))) vi.stubEnv(name, undefined);
	const agentDir = mkdtempSync(join(tmpdir(), "pi-web-"));
	vi.stubEnv("PI_CODING_AGENT_DIR", agentDir);
	onTestFinished(() => rmSync(agentDir, { recursive: true }));
}

export const html = (body: string, headers = {}) => ({ body, headers: { "content-type": "text/html", ...headers } });
export const json = (body: unknown, status = 200, headers = {}) => ({
	status,
	body: JSON.stringify(body),
	headers: { "content-type": "application/json", ...headers },
});
export const redirect = (location: string) => ({ status: 302, headers: { location } });

/**
 * `routes` maps `host/path`, or just `host`, to text, to `{ status, headers, body }`, or to a function that returns one
 * of them or writes the response itself.
 */
export async function internet(routes: Record<string, any>, { web = {}, dns = {}, choose }: any = {}) {
	clearEnvironment();
	const requests: { url: URL; method?: string; headers: any; body: string }[] = [];
	const server = await loopback(async (request, response) => {
		const url = new URL(`http://${request.headers.host}${request.url}`);
		const seen = { url, method: request.method, headers: request.headers, body: await text(request) };
		requests.push(seen);
		const route = routes[url.host + url.pathname] ?? routes[url.host] ?? { status: 404 };
		const reply = typeof route === "function" ? await route(seen, response) : route;
		if (reply === undefined) return;
		const { status = 200, headers = {}, body = "" } = typeof reply === "string" ? { body: reply } : reply;
		response.writeHead(status, headers).end(body);
	});
	const resolved: string[] = [];
	/** The addresses that each connection was pinned to. */
	const dialled: string[] = [];
	const http = new HttpClient({
		async resolve(name) {
			resolved.push(name);
			const addresses = typeof dns[name] === "function" ? await dns[name]() : (dns[name] ?? [PUBLIC]);
			return addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
		},
		connector:
			(lookup: any) =>
			({ hostname }, connected) => {
				lookup(hostname, { all: true }, (_error, addresses) =>
					dialled.push(...addresses.map(({ address }) => address)),
				);
				const socket = connect(server.port, "127.0.0.1", () => connected(null, socket));
			},
	});
	onTestFinished(() => http.close());
	const fetcher = new Fetcher(http);
	const pacers = new Map();
	const flatten = (result): any => ({
		...result,
		...result.structuredContent,
		text: result.content[0].text,
		parts: result.content,
	});
	return {
		requests,
		resolved,
		dialled,
		fetcher,
		http,
		hosts: () => requests.map(({ url }) => url.host),
		fetch: (args, signal?) =>
			fetcher
				.fetch(typeof args === "string" ? { url: args } : args, { ...callWith(web, signal), choose })
				.then(flatten),
		search(args = {}, signal?, models = NO_MODELS) {
			const call = { ...callWith(web, signal), models };
			const openPage = (url) =>
				fetcher.fetch({ url }, call).then((result) => fetcher.cache.byId(flatten(result).cacheId));
			return search({ query: "q", ...args }, call, { http, pacers }, openPage).then(flatten);
		},
	};
}
