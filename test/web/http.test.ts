/** Real sockets on loopback: pinning, proxies and lost connections. Only DNS is replaced. */
import { connect, Socket } from "node:net";
import { gzipSync } from "node:zlib";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Fetcher } from "../../src/web/fetch/fetcher.ts";
import { warmUp } from "../../src/web/fetch/warm-up.ts";
import { HttpClient } from "../../src/web/http/client.ts";
import { retryAfterMs } from "../../src/web/http/errors.ts";
import { loopback } from "../support.ts";
import { callWith, clearEnvironment } from "./support.ts";

beforeEach(clearEnvironment);

/** `here.test` is loopback, and no other name resolves. */
function fetcherFor(allowedHosts: string[] = [], fetch = {}) {
	const http = new HttpClient({
		async resolve(name) {
			if (name === "here.test") return [{ address: "127.0.0.1", family: 4 }];
			throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: "ENOTFOUND" });
		},
	});
	onTestFinished(() => http.close());
	const fetcher = new Fetcher(http);
	return async (url: string) =>
		((await fetcher.fetch({ url, fresh: true }, callWith({ allowedHosts, fetch }))).structuredContent as any).content;
}

/** A site, and a proxy that tunnels to it whatever it is asked for. */
async function proxiedSite() {
	const site = await loopback((request, response) => {
		if (request.url === "/endless") response.write("a start");
		else if (request.url === "/moved") response.writeHead(302, { location: "/" }).end("moved");
		else response.setHeader("content-encoding", "gzip").end(gzipSync(`from ${request.headers.host}`));
	});
	const proxy = await loopback(() => {});
	const tunnels: string[] = [];
	proxy.server.on("connect", (request, client) => {
		tunnels.push(`${request.url} ${request.headers["proxy-authorization"]}`);
		const upstream = connect(site.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
		client
			.on("error", () => {})
			.pipe(upstream)
			.on("error", () => {})
			.pipe(client);
		client.on("close", () => upstream.destroy());
	});
	vi.stubEnv("HTTP_PROXY", `http://me:pw@localhost:${proxy.port}`);
	return { site, proxy, tunnels };
}

test("a name is dialled at its pinned address, and a stale kept-alive connection is replaced", async () => {
	const used = new Set();
	let dropped = 0;
	const site = await loopback((request, response) => {
		if (used.has(request.socket)) {
			dropped++;
			return void request.socket.destroy();
		}
		used.add(request.socket);
		response.end(request.headers.host);
	});
	const fetch = fetcherFor(["here.test"]);
	for (const _time of [1, 2, 3, 4])
		expect(await fetch(`http://here.test:${site.port}/`)).toBe(`here.test:${site.port}`);
	expect(dropped).toBeGreaterThan(0);
});

test("network failures name their cause", async () => {
	const site = await loopback((request, response) => {
		response.writeHead(200, { "content-length": 100 }).write("half", () => request.socket.destroy());
	});
	const fetch = fetcherFor([site.host]);
	await expect(fetch("http://gone.test/")).rejects.toThrow(/^Unknown host: gone\.test/);
	await expect(fetch(site.url)).rejects.toThrow(/^Connection lost/);
	await expect(fetch(`https://${site.host}`)).rejects.toThrow(/^Unreadable answer.*scheme/s);
	site.close();
	await expect(fetch(site.url)).rejects.toThrow(/^Connection refused/);
});

test("an opened host that is written without a scheme is tried with both", async () => {
	const site = await loopback((_request, response) => response.end("plain"));
	const fetch = fetcherFor(["here.test"]);
	expect(await fetch(`here.test:${site.port}/docs`)).toBe("plain");
	await expect(fetch(`https://here.test:${site.port}/`)).rejects.toThrow("does not speak https. Try the scheme http.");
});

test("a proxy carries names that only it can resolve, and the guard still holds", async () => {
	const { site, tunnels } = await proxiedSite();
	const fetch = fetcherFor();
	expect(await fetch("http://far.test/moved")).toBe("from far.test");
	expect(tunnels).toEqual(Array(2).fill(`far.test:80 Basic ${btoa("me:pw")}`));
	for (const host of ["127.0.0.1", "localhost", "here.test"]) {
		await expect(fetch(`http://${host}:${site.port}/`)).rejects.toThrow(/^Blocked/);
	}
	expect(tunnels).toHaveLength(2);
	await expect(fetcherFor([], { timeoutMs: 300 })("http://far.test/endless")).rejects.toThrow(/^Timed out/);
});

test("a request that needs no guard, as a search, asks no local DNS behind a proxy", async () => {
	await proxiedSite();
	const resolve = vi.fn(() => new Promise<never>(() => {}));
	const reply = await new HttpClient({ resolve }).send({ url: new URL("http://far.test/") }, callWith().signal);
	reply.body.destroy();
	expect([reply.status, resolve.mock.calls]).toEqual([200, []]);
});

test("NO_PROXY hosts are dialled directly, checked and pinned", async () => {
	const { site, tunnels } = await proxiedSite();
	vi.stubEnv("NO_PROXY", "other.test, here.test");
	const url = `http://here.test:${site.port}/`;
	expect(await fetcherFor(["here.test"])(url)).toBe(`from here.test:${site.port}`);
	await expect(fetcherFor()(url)).rejects.toThrow(/^Blocked/);
	expect(tunnels).toEqual([]);
});

test("a dead proxy is named, without its password", async () => {
	(await proxiedSite()).proxy.close();
	const { message } = await fetcherFor()("http://far.test/").catch((error) => error);
	expect(message).toContain("A proxy is set");
	expect(message).not.toContain("pw");
});

test("warming up opens no connection, also behind a proxy", async () => {
	await proxiedSite();
	const dial = vi.spyOn(Socket.prototype, "connect");
	onTestFinished(() => dial.mockRestore());
	await warmUp();
	expect(dial).not.toHaveBeenCalled();
});

test("Retry-After holds seconds or a date", () => {
	expect(retryAfterMs({ "retry-after": "7" })).toBe(7000);
	expect(retryAfterMs({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() })).toBeGreaterThan(3_000_000);
	expect(retryAfterMs({ "retry-after": "soon" })).toBeUndefined();
	expect(retryAfterMs({})).toBeUndefined();
});
