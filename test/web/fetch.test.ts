import { once } from "node:events";
import { brotliCompressSync, crc32, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PageCache } from "../../src/web/fetch/cache.ts";
import { markdownPage } from "../../src/web/fetch/page.ts";
import { makePdf } from "./pdf/make-pdf.ts";
import { html, internet, json, redirect } from "./support.ts";

const typed = (type: string, body: unknown, headers = {}) => ({ body, headers: { "content-type": type, ...headers } });
const fetchOne = async (route, web = {}) => (await internet({ "a.test": route }, { web })).fetch("https://a.test/");
const SHELL = html(
	'<title>App</title><body><noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div><script src="/app.js"></script>',
);
const WALL = { ...html("<title>Just a moment...</title>", { "cf-mitigated": "challenge" }), status: 403 };

function png() {
	const chunk = (name: string, data: Buffer) => {
		const body = Buffer.concat([Buffer.from(name), data]);
		const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
		return Buffer.concat([word(data.length), body, word(crc32(body))]);
	};
	const header = chunk("IHDR", Buffer.from("00000002000000010800000000", "hex"));
	const pixels = chunk("IDAT", deflateSync(Buffer.from([0, 0, 255])));
	return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), header, pixels, chunk("IEND", Buffer.alloc(0))]);
}

describe("kinds of content", () => {
	test("Markdown is asked for first, and it, JSON and source code pass through", async () => {
		const bodies = {
			"text/markdown": "# A\n\n<b>kept</b>\n",
			"application/json": '{"id": 12345678901234567890}',
			"video/mp2t": 'const tag = "<meta charset=koi8-r> é";\r\n',
			"text/plain": "<html><p>source</p></html>",
		};
		for (const [type, body] of Object.entries(bodies)) {
			const net = await internet({ "a.test": typed(type, body) });
			expect((await net.fetch("a.test")).content).toBe(body);
			expect(net.requests[0].headers.accept).toMatch(/^text\/markdown,.*\*\/\*;q=[\d.]+$/);
		}
	});

	test.each([
		["the header", typed("text/html; charset=windows-1252", Buffer.from("<p>café</p>", "latin1"))],
		["a meta tag", typed("text/html", Buffer.from("<meta charset=iso-8859-1><p>café</p>", "latin1"))],
		["a UTF-16 BOM", typed("text/plain", Buffer.from("\ufeffcafé", "utf16le"))],
		["a UTF-8 BOM", typed("text/plain; charset=iso-8859-1", "\ufeffcafé")],
		["nothing", { body: "<!doctype html><p>café</p>" }],
	])("the encoding comes from %s", async (_name, route) => {
		expect((await fetchOne(route)).content.trim()).toBe("café");
	});

	test.each([
		["gzip", gzipSync("text")],
		["deflate", deflateSync("text")],
		["br", brotliCompressSync("text")],
		["zstd", zstdCompressSync("text")],
		["gzip, br", brotliCompressSync(gzipSync("text"))],
		["utf-8", "text"],
	])("Content-Encoding: %s", async (encoding, body) => {
		expect((await fetchOne({ body, headers: { "content-encoding": encoding } })).content).toBe("text");
	});

	test("a PDF is known by its bytes, has its own cap, and says when it has no text", async () => {
		const pdf = typed(
			"application/octet-stream",
			makePdf(Array.from({ length: 9 }, (_, n) => `Words of page ${n + 1}`)),
		);
		const net = await internet({ "a.test": pdf }, { web: { fetch: { maxBytes: 1024 } } });
		expect((await net.fetch("a.test")).content).toContain("Words of page 9");
		expect((await net.fetch("a.test/#page=9")).content).not.toContain("Words of page 8");
		await expect(fetchOne(pdf, { fetch: { maxPdfBytes: 1024 } })).rejects.toThrow("web.fetch.maxPdfBytes");
		await expect(fetchOne({ body: makePdf([""]) })).rejects.toThrow(/^No text layer/);
	});

	test("of many PDFs at once, no more than ten are in memory", async () => {
		let held = 0;
		let most = 0;
		const net = await internet({
			"a.test": ({ url }) => {
				most = Math.max(most, ++held);
				return { body: makePdf([`File ${url.search}`]) };
			},
		});
		const read = (n: number) => net.fetch(`a.test/?${n}`).finally(() => held--);
		const results = await Promise.all(Array.from({ length: 14 }, (_, n) => read(n)));
		for (const [n, { content }] of results.entries()) expect(content).toContain(`File ?${n}`);
		expect(most).toBeLessThanOrEqual(10);
	}, 60_000);

	test("an image returns as an image, unless it is damaged", async () => {
		const { parts, title } = await fetchOne(typed("image/jpeg", png()));
		expect([title, parts[1]]).toEqual([
			"Image, 2×1",
			{ type: "image", mimeType: "image/png", data: png().toString("base64") },
		]);
		await expect(fetchOne(typed("image/png", png().subarray(0, 30)))).rejects.toThrow(/^Unreadable image/);
	});

	test("another binary is refused without waiting for its end", async () => {
		const endless = (_request, response) =>
			void response.setHeader("content-type", "application/zip").write(Buffer.alloc(4096));
		await expect(fetchOne(endless)).rejects.toThrow(/^Binary file: it is application\/zip/);
	});

	test("a binary that is sent as HTML is refused, but HTML with a stray NUL is read", async () => {
		await expect(fetchOne(typed("text/html", gzipSync("an archive")))).rejects.toThrow(/^Binary file/);
		expect((await fetchOne(html("\ufeff\n<p>Some words</p>\0"))).content).toContain("Some words");
	});

	test.each(["gzip", "br", "zstd"])("an empty body that claims to be %s keeps its status", async (encoding) => {
		await expect(fetchOne({ status: 404, headers: { "content-encoding": encoding } })).rejects.toThrow(/^HTTP 404/);
	});

	test("a short page is a page, and an empty one says so", async () => {
		expect((await fetchOne(html("<title>Status</title><p>OK</p>"))).content).toContain("OK");
		expect((await fetchOne({ status: 204 })).notes).toEqual(["The page has no text."]);
	});
});

describe("failures and limits", () => {
	test("an HTTP error gives its status, a next step and what the server said", async () => {
		await expect(fetchOne(json({ message: "No such id" }, 404))).rejects.toThrow(/^HTTP 404: .*search.*No such id/s);
		await expect(fetchOne(json({}, 429, { "retry-after": "90" }))).rejects.toThrow("Try again in 90 s");
		await expect(fetchOne({ ...SHELL, status: 500 })).rejects.toThrow(/^HTTP 500/);
		await expect(fetchOne({ body: "not gzip", headers: { "content-encoding": "gzip" } })).rejects.toThrow(/^Damaged/);
	});

	test("an error page gives its body line by line, and a long one its end too", async () => {
		const trace = "TypeError: user is undefined<br> &nbsp; &nbsp;at show (/app/routes.js:12:9)";
		const express = html(
			`<!DOCTYPE html><html><head><title>Error</title></head><body><pre>${trace}</pre></body></html>`,
		);
		await expect(fetchOne({ ...express, status: 500 })).rejects.toThrow(/user is undefined\n +at show \(\/app\/routes/);
		await expect(fetchOne({ ...typed("text/markdown", "# Moved"), status: 410 })).rejects.toThrow("# Moved");
		const traceback = `Traceback:\n${"  File \x1b[31ma.py\n".repeat(9000)}KeyError: 'id'`;
		const { message } = await fetchOne({ status: 500, body: traceback }).catch((error) => error);
		expect(message).toMatch(/Traceback:\n {2}File a\.py.*KeyError: 'id'$/s);
		expect(message.length).toBeLessThan(4200);
	});

	test("cookies last for one fetch, and go only where they belong", async () => {
		const cookies = [
			"pass=1; Domain=.site.test; Path=/; Secure",
			"own=1",
			"admin=1; Domain=site.test; Path=/admin",
			"old=1; Domain=site.test; Max-Age=0",
			"foreign=1; Domain=other.test",
		];
		const net = await internet({
			"www.site.test": ({ headers }) => redirect(headers.cookie ? "https://other.test/" : "https://id.site.test/"),
			"id.site.test": { status: 302, headers: { location: "https://www.site.test/", "set-cookie": cookies } },
			"other.test": "the page",
		});
		for (const path of ["a", "b"]) expect((await net.fetch(`www.site.test/${path}`)).content).toBe("the page");
		const sent = [undefined, undefined, "pass=1", undefined];
		expect(net.requests.map(({ headers }) => headers.cookie)).toEqual([...sent, ...sent]);
	});

	test("a cookie that comes with a meta refresh goes along, also from http to https", async () => {
		const bounce = html('<meta http-equiv="refresh" content="0;url=https://a.test/in">', { "set-cookie": "seen=1" });
		const net = await internet({ "a.test/": bounce, "a.test/in": ({ headers }) => `${headers.cookie}` });
		expect((await net.fetch("http://a.test/")).content).toBe("seen=1");
	});

	test("redirects and meta refreshes are followed, and loops end", async () => {
		const refresh = (to: string) => html(`<meta http-equiv="refresh" content="0;url=${to}"><p>Here</p>`);
		const net = await internet({
			"a.test/old": redirect(Buffer.from("/é").toString("latin1")),
			"a.test/%C3%A9": refresh("/new"),
			"a.test/new": refresh("/new"),
			"a.test/loop": redirect("/loop"),
			"a.test/on": ({ url }) => refresh(`/on${url.search || "?"}x`),
		});
		expect((await net.fetch("a.test/old")).url).toBe("https://a.test/new");
		for (const url of ["a.test/loop", "a.test/on"]) await expect(net.fetch(url)).rejects.toThrow(/^Too many redirects/);
	});

	test("one deadline covers DNS, redirects and a body that never ends", async () => {
		let closed: Promise<unknown> | undefined;
		const routes = {
			"a.test/endless": (_request, response) => {
				const drip = setInterval(() => response.write("x"), 5);
				closed = once(response, "close").then(() => clearInterval(drip));
			},
			"a.test/slow": () => new Promise((resolve) => setTimeout(resolve, 200, redirect("/slow"))),
		};
		const dns = { "mute.test": () => new Promise(() => {}) };
		const net = await internet(routes, { dns, web: { fetch: { timeoutMs: 500 } } });
		const urls = ["a.test/endless", "a.test/slow", "mute.test"];
		await Promise.all(urls.map((url) => expect(net.fetch(url)).rejects.toThrow(/^Timed out.*web\.fetch\.timeoutMs/)));
		await closed;
	});

	test("300 MB of gzipped text is cut at the cap, and says so", async () => {
		const body = Buffer.concat(Array(300).fill(gzipSync("some text\n".repeat(104_858))));
		const page = await fetchOne(typed("text/plain", body, { "content-encoding": "gzip" }));
		expect(page.totalChars).toBe(10 * 1024 * 1024);
		expect(page.text).toContain("The download was cut at 10.0MB (web.fetch.maxBytes)");
	});

	test("30,000 nested elements are read", async () => {
		expect((await fetchOne(html(`${"<div>".repeat(30_000)}The deepest words`))).content).toContain("The deepest words");
	});

	test.each([
		[{}, "pass url"],
		[{ cacheId: "x" }, "Pass the url again"],
		[{ url: "a.test", offset: -1 }, "from 0 up"],
		[{ url: "a.test", offset: 4 }, "the page ends at 4"],
		[{ url: "a.test", find: " " }, "Bad find"],
	])("%j is refused", async (args, message) => {
		await expect((await internet({ "a.test": "text" })).fetch(args)).rejects.toThrow(message);
	});
});

describe("shells and bot walls", () => {
	const reader = json({ data: { title: "App", content: "The real text" } });
	const on = { fetch: { jinaFallback: true } };

	test("are named, and go to no one else by default", async () => {
		const net = await internet({ "a.test": SHELL, "b.test": WALL });
		await expect(net.fetch("a.test")).rejects.toThrow(/^JavaScript shell.*web\.fetch\.jinaFallback/s);
		await expect(net.fetch("b.test")).rejects.toThrow(/^Bot wall/);
		expect(net.hosts()).toEqual(["a.test", "a.test", "b.test"]);
	});

	test.each([SHELL, WALL])("are read through Jina when that is on", async (route) => {
		const net = await internet({ "a.test": route, "r.jina.ai": reader }, { web: on });
		const page = await net.fetch("https://a.test/docs#token");
		expect(page.text).toMatch(/Read through r\.jina\.ai.*The real text/s);
		expect(net.requests.at(-1)).toMatchObject({ url: { pathname: "/https://a.test/docs" }, headers: { dnt: "1" } });
	});

	test("Jina never sees other failures, or a trip with a query, credentials or a private host", async () => {
		const routes = {
			"a.test": SHELL,
			"a.test/gone": { status: 404 },
			"a.test/forbidden": { status: 403 },
			"a.test/via-query": redirect("/hop?signature=1"),
			"a.test/hop": redirect("/"),
			"inner.test": redirect("https://a.test/"),
			"r.jina.ai": reader,
		};
		const net = await internet(routes, { web: { ...on, allowedHosts: ["inner.test"] } });
		for (const url of ["a.test/?key=1", "a.test/via-query", "https://me:pw@a.test/", "inner.test"]) {
			await expect(net.fetch(url)).rejects.toThrow("It was not sent to r.jina.ai");
		}
		for (const url of ["a.test/gone", "a.test/forbidden"]) await expect(net.fetch(url)).rejects.toThrow(/^HTTP 40/);
		expect(net.hosts()).not.toContain("r.jina.ai");
	});

	test("the target's error is not taken for a page when Jina reports it as a success", async () => {
		const data = { content: "Not found", warning: "Target URL returned error 404: Not Found" };
		const net = await internet({ "a.test": SHELL, "r.jina.ai": json({ data }) }, { web: on });
		await expect(net.fetch("a.test")).rejects.toThrow("r.jina.ai failed too. Target URL returned error 404");
	});
});

describe("the cache", () => {
	test("serves a URL for an hour and says so; fresh downloads again and leaves old offsets true", async () => {
		vi.useFakeTimers({ toFake: ["Date"] });
		onTestFinished(() => void vi.useRealTimers());
		let version = 0;
		const net = await internet({ "a.test": () => `version ${++version}` });
		const { cacheId } = await net.fetch("a.test");
		vi.setSystemTime(Date.now() + 59 * 60_000);
		expect((await net.fetch("a.test")).text).toMatch(/Cached 59 min ago; fresh: true.*version 1/s);
		expect((await net.fetch({ url: "a.test", fresh: true })).content).toBe("version 2");
		expect((await net.fetch({ cacheId })).content).toBe("version 1");
		expect((await net.fetch("a.test")).content).toBe("version 2");
		vi.setSystemTime(Date.now() + 60 * 60_000);
		await expect(net.fetch({ cacheId })).rejects.toThrow(/^Unknown cacheId/);
		expect((await net.fetch("a.test")).content).toBe("version 3");
	});

	test("a call with both url and cacheId is refused only if they are different pages", async () => {
		const net = await internet({ "a.test": "first", "b.test": "second" });
		const { cacheId } = await net.fetch("a.test");
		await expect(net.fetch({ url: "b.test", cacheId, offset: 1 })).rejects.toThrow("of another page");
		expect((await net.fetch({ url: "b.test", cacheId: "none", offset: 1 })).content).toBe("econd");
	});

	test("a page that its server calls changeable is downloaded again, except to read on", async () => {
		let version = 0;
		const net = await internet({
			"a.test": () => ({ body: `v${++version}`, headers: { "cache-control": "no-cache" } }),
		});
		await net.fetch("a.test");
		expect((await net.fetch("a.test")).content).toBe("v2");
		expect((await net.fetch({ url: "a.test", offset: 1 })).content).toBe("2");
	});

	test("a page that came through a host is gone once that host is no longer allowed", async () => {
		const web = { allowedHosts: ["inner.test"] };
		const routes = { "a.test": redirect("https://inner.test/"), "inner.test": "private" };
		const net = await internet(routes, { web, dns: { "inner.test": ["10.0.0.5"] } });
		const { cacheId } = await net.fetch("a.test");
		web.allowedHosts = [];
		await expect(net.fetch({ cacheId })).rejects.toThrow(/^Unknown cacheId/);
		await expect(net.fetch("a.test")).rejects.toThrow(/^Blocked/);
	});

	test("parallel calls share a download, which outlives one that is cancelled", async () => {
		const answer = Promise.withResolvers();
		const net = await internet({ "a.test": () => answer.promise });
		const cancel = new AbortController();
		const [first, second] = [net.fetch("a.test", cancel.signal), net.fetch("a.test")];
		await expect.poll(() => net.requests.length).toBe(1);
		cancel.abort();
		await expect(first).rejects.toThrow("aborted");
		answer.resolve("shared");
		expect((await second).content).toBe("shared");
		expect(net.requests).toHaveLength(1);
	});

	test("drops the least recently used pages to stay within its size, but keeps the newest", () => {
		const cache = new PageCache(250_000);
		const add = (key: string, size: number) =>
			cache.add(key, markdownPage(new URL("http://a.test"), "", "x".repeat(size), ""));
		const kept = () => ["a", "b", "c", "d"].filter((key) => cache.byKey(key));
		add("a", 100_000);
		add("b", 100_000);
		cache.byKey("a");
		add("c", 100_000);
		expect(kept()).toEqual(["a", "c"]);
		add("d", 300_000);
		expect(kept()).toEqual(["d"]);
	});
});

test.each([
	[
		"Vite",
		'<title>Error</title><script type="module">const error = {"message":"No \\"x\\"","stack":"at a.js:3"}</script>',
	],
	["Next.js", '<template data-next-error-message="No &quot;x&quot;" data-next-error-stack="at a.js:3"></template>'],
	[
		"Rails",
		`<header role="banner"><h1>Error</h1><p>No "x"</header><main><p>at a.js:3 ${"and so on ".repeat(60)}</main>`,
	],
])("the error page of %s gives its cause and its stack", async (_server, body) => {
	const net = await internet({ "a.test": { ...html(body), status: 500 } });
	await expect(net.fetch("a.test")).rejects.toThrow(/No "x"\s+at a.js:3/);
});

test("a stub that sets a cookie and refreshes is followed back, but only once", async () => {
	const stub = (to) => html(`<meta http-equiv="refresh" content="0;url=${to}">Wait`, { "set-cookie": "a=1" });
	const net = await internet({
		"a.test/self": ({ headers }) => (headers.cookie ? "Let in" : stub("/self")),
		"a.test/other": ({ headers }) => (headers.cookie ? "Let in" : redirect("/gate")),
		"a.test/gate": stub("/other"),
		"a.test/clock": stub("/clock"),
	});
	for (const path of ["self", "other"]) expect((await net.fetch(`a.test/${path}`)).content).toBe("Let in");
	expect((await net.fetch("a.test/clock")).content.trim()).toBe("Wait");
});
