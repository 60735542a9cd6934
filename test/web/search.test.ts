import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { describeChain } from "../../src/web/search/chain.ts";
import { Pacer } from "../../src/web/search/pacer.ts";
import { brave } from "../../src/web/search/providers/brave.ts";
import { duckduckgo } from "../../src/web/search/providers/duckduckgo.ts";
import { searchTool } from "../../src/web/tools.ts";
import { DATA, fc } from "../support.ts";
import { callWith, clearEnvironment, html, internet, json, NO_MODELS } from "./support.ts";

const HIT = { title: "A & B", url: "https://a.test/", snippet: "x < y" };
const { title, url, snippet } = HIT;
const FILTERS = { query: "q", numResults: 3, recency: "week", domains: ["a.test", "-b.test"] };
const mcp = (text: string, rest = {}) => ({
	jsonrpc: "2.0",
	id: 1,
	result: { content: [{ type: "text", text }], ...rest },
});
const sse = (message: object) => `event: message\r\ndata: ${JSON.stringify(message)}\r\n\r\n`;
const exaBlock = `Title: ${title}\nURL: ${url}\nPublished: N/A\nAuthor: N/A\nHighlights:\n${snippet}`;
const duckHit = (href: string, kind = "web-result") =>
	`<div class="result ${kind}"><a class="result__a" href="${href}">A &amp; B</a><a class="result__snippet"><b>x</b> &lt; y</a></div>`;
const CHALLENGE = html('<form id="challenge-form"></form>');

/** For each provider: its setup, an answer with a hit, one with none, its refusals, and the request for FILTERS. */
const CONTRACTS = {
	searxng: {
		host: "searx.lan",
		settings: { searxngUrl: "http://searx.lan/base/" },
		found: json({ results: [{ title, url, content: snippet }], unresponsive_engines: [["bing", "timeout"]] }),
		empty: json({ results: [], unresponsive_engines: [] }),
		refusals: [
			[json({ results: [], unresponsive_engines: [["bing", "timeout"]] }), "Its engines failed (bing: timeout)"],
			[{ status: 403 }, "Add json to search.formats"],
			[{ status: 429 }, "limiter"],
			[{ status: 302, headers: { location: "https://elsewhere.test/" } }, "It redirects"],
		],
		sent: { path: "/base/search", query: { q: "q site:a.test -site:b.test", format: "json", time_range: "week" } },
	},
	brave: {
		host: "api.search.brave.com",
		settings: { braveApiKey: "KEY" },
		found: json({
			type: "search",
			web: { results: [{ title: "A &amp; B", url, description: "<strong>x</strong> &lt; y" }] },
		}),
		empty: json({ type: "search" }),
		refusals: [
			[json({ error: { code: "SUBSCRIPTION_TOKEN_INVALID" } }, 422), "The key was refused"],
			[json({ error: { code: "QUOTA_LIMITED" } }, 429), "credit is used up"],
			[json({ error: { code: "RATE_LIMITED" } }, 429, { "retry-after": "60" }), "Paused for 60 s"],
		],
		sent: {
			path: "/res/v1/web/search",
			query: { q: "q site:a.test NOT site:b.test", count: "3", freshness: "pw" },
			headers: { "x-subscription-token": "KEY" },
		},
	},
	tavily: {
		host: "api.tavily.com",
		settings: { tavilyApiKey: "KEY" },
		found: json({ results: [{ title, url, content: snippet }] }),
		empty: json({ results: [] }),
		refusals: [
			[json({}, 401), "The key was refused"],
			[json({}, 432), "credit is used up"],
			[json({ detail: { error: "Bad request for KEY" } }, 400), "HTTP 400: Bad request for …."],
		],
		sent: {
			path: "/search",
			body: {
				query: "q",
				max_results: 3,
				time_range: "week",
				include_domains: ["a.test"],
				exclude_domains: ["b.test"],
			},
			headers: { authorization: "Bearer KEY" },
		},
	},
	exa: {
		host: "api.exa.ai",
		settings: { exaApiKey: "KEY" },
		found: json({ results: [{ title, url, highlights: [snippet] }] }),
		empty: json({ results: [] }),
		refusals: [
			[json({}, 401), "The key was refused"],
			[json({}, 402), "credit is used up"],
		],
		sent: {
			path: "/search",
			body: {
				numResults: 3,
				includeDomains: ["a.test"],
				startPublishedDate: expect.any(String),
				contents: { highlights: true },
			},
			headers: { "x-api-key": "KEY" },
		},
	},
	"exa without a key": {
		host: "mcp.exa.ai",
		found: ({ url: asked }) =>
			asked.search ? json(mcp(JSON.stringify({ results: [{ title, url, text: snippet }] }))) : sse(mcp(exaBlock)),
		empty: sse(mcp("No search results found. Please try a different query.")),
		refusals: [
			[json({ error: { code: -32000 } }, 429, { "retry-after": "7200" }), "Set EXA_API_KEY. Paused for 2 h"],
			[sse(mcp("You've hit the free rate limit", { isError: true })), "allowance is used up"],
			[json(mcp("Please get a key", { _meta: { "ai.exa/rateLimited": true } })), "allowance is used up"],
			[json(mcp("Broken", { isError: true })), "reported an error (Broken)"],
			[json(mcp("Some new notice")), "Unreadable answer"],
		],
		sent: {
			query: { tools: "web_search_advanced_exa" },
			body: { params: { name: "web_search_advanced_exa", arguments: { query: "q", excludeDomains: ["b.test"] } } },
		},
	},
	jina: {
		host: "s.jina.ai",
		settings: { jinaApiKey: "KEY" },
		found: json({ data: [{ title, url, description: snippet }] }),
		empty: json({ data: null, message: "No search results available for query q" }, 422),
		refusals: [
			[json({}, 401), "The key was refused"],
			[json({ message: "Bad count" }, 422), "HTTP 422: Bad count"],
		],
		sent: {
			query: { site: "a.test", count: "3" },
			headers: { authorization: "Bearer KEY", "x-respond-with": "no-content" },
		},
	},
	duckduckgo: {
		host: "html.duckduckgo.com",
		found: html(
			duckHit("https://ad.a.test/", "result--ad") +
				duckHit(`//duckduckgo.com/l/?uddg=${encodeURIComponent("https://duckduckgo.com/y.js?ad=1")}`) +
				duckHit(`//duckduckgo.com/l/?uddg=${encodeURIComponent(url)}&amp;rut=1`),
		),
		empty: {
			...html('<input value="challenge-form anomaly-modal"><div class="no-results">No results.</div>'),
			status: 202,
		},
		refusals: [200, 202, 403].map((status) => [{ ...CHALLENGE, status }, "for a bot"]),
		sent: { path: "/html/", form: { q: "q site:a.test -site:b.test", df: "w" } },
	},
};

describe.each(Object.entries<any>(CONTRACTS))("%s", (label, { host, settings, found, empty, refusals, sent }) => {
	const [provider] = label.split(" ");
	const answering = (route) => internet({ [host]: route }, { web: { search: { provider, ...settings } } });

	test("gives results, and sends the filters", async () => {
		expect(await (await answering(found)).search()).toMatchObject({ provider, results: [HIT], notes: [] });
		const net = await answering(found);
		expect((await net.search(FILTERS)).results).toEqual([HIT]);
		const [{ url: asked, headers, body }] = net.requests;
		const [query, form] = [asked.searchParams, new URLSearchParams(body)].map(Object.fromEntries);
		expect({ path: asked.pathname, query, form, headers, body: sent.body && JSON.parse(body) }).toMatchObject(sent);
	});

	test("keeps empty, refused and unreadable apart", async () => {
		expect((await (await answering(empty)).search()).text).toContain(`No results from ${provider}`);
		const common = [
			[html("<h1>Sign in to the Wi-Fi</h1>"), "Unreadable answer"],
			[json({}), "Unreadable answer"],
			[{ status: 503 }, "HTTP 503"],
		];
		for (const [route, message] of [...refusals, ...common]) {
			const net = await answering(route);
			await expect(net.search()).rejects.toThrow(message);
			expect(net.hosts()).toEqual([host]);
		}
	});
});

const SAVED = join(DATA, "duckduckgo");
describe.skipIf(!existsSync(SAVED))(`DuckDuckGo's saved pages (skipped without ${SAVED})`, () => {
	const answering = (name: string, status = 200) =>
		internet(
			{ "html.duckduckgo.com": { status, body: readFileSync(join(SAVED, `ddg-${name}.html`)) } },
			{ web: { search: { provider: "duckduckgo" } } },
		);

	test.each([
		["html-results-2025-08", "https://go.dev/"],
		["html-results-2025-04", "https://en.wikipedia.org/wiki/Foo_Fighters"],
	])("%s", async (name, first) => {
		const { results } = await (await answering(name)).search({ numResults: 20 });
		expect([results.length, results[0].url]).toEqual([10, first]);
		for (const hit of results) expect(hit.snippet).toMatch(/^[^<]{20,}$/);
	});

	test.each([200, 202])("the challenge as %i starts a pause", async (status) => {
		const net = await answering("challenge-2026-11", status);
		await expect(net.search()).rejects.toThrow(/for a bot.*Paused for 15 min/);
		await expect(net.search()).rejects.toThrow(/for a bot.*Paused for another/);
		expect(net.requests).toHaveLength(1);
	});
});

describe("the chain", () => {
	const { searxng, tavily } = CONTRACTS;

	test.each([
		[{}, {}, "exa (no key) → duckduckgo (no key)"],
		[{ jinaApiKey: "k" }, { BRAVE_API_KEY: "k" }, "brave → jina → exa (no key) → duckduckgo (no key)"],
		[{ exaApiKey: "k", braveApiKey: " " }, {}, "exa → duckduckgo (no key)"],
		[{ tavilyApiKey: "k" }, { SEARXNG_URL: "http://me:pw@s.lan" }, "searxng → tavily"],
		[
			{ provider: ["jina", "exa"], braveApiKey: "k" },
			{},
			"jina (not ready. Set web.search.jinaApiKey or JINA_API_KEY.) → exa (no key)",
		],
	])("%j with %j", (search, env, expected) => {
		clearEnvironment();
		for (const [name, value] of Object.entries<string>(env)) vi.stubEnv(name, value);
		expect(describeChain(callWith({ search }).config.search, NO_MODELS)).toBe(expected);
	});

	test("a failure moves on and is told; an empty answer does not move on", async () => {
		const web = { search: { ...searxng.settings, ...tavily.settings } };
		const net = await internet({ [searxng.host]: { status: 403 }, [tavily.host]: tavily.found }, { web });
		expect((await net.search()).text).toMatch(/^1 result from tavily[\s\S]*Note: Skipped searxng: JSON is off/);
		const empty = await internet({ [searxng.host]: searxng.empty }, { web });
		await empty.search();
		expect(empty.hosts()).toEqual([searxng.host]);
	});

	test("each provider has its own deadline, and one that is named but not set up says how", async () => {
		const search = { provider: ["brave", "exa", "duckduckgo"], timeoutMs: 50 };
		const net = await internet({ "mcp.exa.ai": () => {}, "html.duckduckgo.com": () => {} }, { web: { search } });
		await expect(net.search()).rejects.toThrow(/brave: .*BRAVE_API_KEY.*exa: Timed out.*duckduckgo: Timed out/s);
	});

	test("with no setup, the error lists each cause and a cure", async () => {
		const net = await internet({ "mcp.exa.ai": { status: 429 }, "html.duckduckgo.com": CHALLENGE });
		await expect(net.search()).rejects.toThrow(/- exa: .*EXA_API_KEY.*\n- duckduckgo: .*bot.*\n.*BRAVE_API_KEY/);
	});

	test("a cancelled search asks no further provider", async () => {
		const cancel = new AbortController();
		const net = await internet({ "mcp.exa.ai": () => void cancel.abort() });
		await expect(net.search({}, cancel.signal)).rejects.toThrow("aborted");
		expect(net.hosts()).toEqual(["mcp.exa.ai"]);
	});

	test("a short Retry-After is waited out, once", async () => {
		const limited = json({}, 429, { "retry-after": "0" });
		const answers = [limited, tavily.found, limited, limited];
		const net = await internet(
			{ [tavily.host]: () => answers.shift() },
			{ web: { search: { provider: "tavily", ...tavily.settings } } },
		);
		expect((await net.search()).results).toEqual([HIT]);
		await expect(net.search()).rejects.toThrow("Rate limited");
		expect(net.requests).toHaveLength(4);
	});
});

describe("queries and hits", () => {
	const searxng = (results: object[]) =>
		internet({ "s.lan": json({ results }) }, { web: { search: { searxngUrl: "http://s.lan/search" } } });

	test("hits are counted, filtered again, told apart and made safe", async () => {
		const urls = ["https://a.test/", "https://a.test/", "javascript:1", "https://docs.a.test/", "https://nota.test/"];
		const net = await searxng(urls.map((url) => ({ url, content: `\x1b[2Jone\ntwo ${"é".repeat(900)}` })));
		const hosts = async (args) => (await net.search(args)).results.map((hit) => hit.title);
		expect(await hosts({ numResults: 2 })).toEqual(["a.test", "docs.a.test"]);
		expect(await hosts({ domains: ["https://www.A.test/path", "-docs.a.test"] })).toEqual(["a.test"]);
		expect((await net.search()).results[0].snippet).toMatch(/^one two é{296}…$/);
		expect((await net.search({ domains: ["b.test"] })).notes).toEqual(["The domains ruled out 3 results."]);
		await expect(net.search({ domains: ["a|b"] })).rejects.toThrow(/^Bad domain/);
		await expect(net.search({ query: " " })).rejects.toThrow(/^Empty query/);
	});

	test("words that would be commands are quoted", async () => {
		const net = await searxng([]);
		await net.search({ query: "!!g css :hover <div> a!=b" });
		expect(net.requests[0].url).toMatchObject({ pathname: "/search" });
		expect(net.requests[0].url.searchParams.get("q")).toBe('"!!g" css ":hover" "<div>" a!=b');
		const { body } = duckduckgo.request({ text: "css !important", count: 5, include: [], exclude: [] }, "");
		expect(new URLSearchParams(body).get("q")).toBe('css "!important"');
	});

	test("a separator inside a page's text does not start a keyless Exa hit", async () => {
		const text = `${exaBlock}\n\n---\n\nTitle: Not a hit\nmore\n\n---\n\n${exaBlock.replace("a.test", "b.test")}`;
		const { results } = await (await internet({ "mcp.exa.ai": sse(mcp(text)) })).search();
		expect(results.map((hit) => hit.url)).toEqual(["https://a.test/", "https://b.test/"]);
	});

	test.each([
		["without a key", {}, "mcp.exa.ai", (body) => sse(mcp(JSON.stringify(body)))],
		["with a key", { exaApiKey: "k" }, "api.exa.ai", json],
	])("Exa %s has no results where it leaves the list out", async (_how, search, host, reply) => {
		const net = await internet({ [host]: reply({ requestId: "1", searchTime: 80 }) }, { web: { search } });
		expect((await net.search({ domains: ["a.test"] })).text).toMatch(/^No results from exa \(only a\.test\)/);
		expect(net.hosts()).toEqual([host]);
	});

	test("a call with every field filled is the plain call, and a limit is named in the result", async () => {
		const net = await searxng([{ url }]);
		const filled = { query: "q", read: false, numResults: 0, recency: "any", domains: [""] };
		const [plain, full] = [await net.search(), await net.search(searchTool.prepareArguments(filled))];
		expect([full.text, net.requests[1].url.href]).toEqual([plain.text, net.requests[0].url.href]);
		const limited = searchTool.prepareArguments({ query: "q", recency: "day", blocked_domains: ["b.test"] });
		expect((await net.search(limited)).text).toMatch(/^1 result from searxng \(past day only; not b\.test\):/);
	});

	test("the count's spellings have an order, and preparing twice changes nothing", async () => {
		const { prepareArguments } = searchTool;
		expect(prepareArguments({ query: "q", num_search_results: 1, limit: 2, numResults: 3 })).toEqual({
			query: "q",
			numResults: 3,
		});
		expect(prepareArguments({ query: "q", num_search_results: 1, limit: 2 }).numResults).toBe(2);
		expect(prepareArguments({ q: "q", num_search_results: 1, domainFilter: '["a.test"]' })).toEqual({
			query: "q",
			numResults: 1,
			domains: ["a.test"],
		});
		const args = fc.dictionary(fc.constantFrom("query", "limit", "numResults", "domains", "recency"), fc.jsonValue());
		await fc.assert(
			fc.property(
				args,
				(sent) => void expect(prepareArguments(prepareArguments(sent))).toEqual(prepareArguments(sent)),
			),
		);
	});
});

describe("read: true", () => {
	const filler = "Streams are everywhere, and this says little about them. ".repeat(5);
	const page = (fact: string) => `${`${filler}\n\n`.repeat(200)}${fact}\n\n${`${filler}\n\n`.repeat(200)}`;
	const web = { search: { searxngUrl: "http://s.lan" } };
	const found = (urls: string[]) => json({ results: urls.map((url) => ({ url, content: "A snippet." })) });
	const args = { query: "default buffer size of streams", read: true };

	test("gives each page's best passages in about 10,000 characters, and names those that failed", async () => {
		const urls = ["https://a.test/", "https://gone.test/", "http://10.0.0.5/", "https://b.test/", "https://c.test/"];
		const net = await internet(
			{
				"s.lan": found([...urls, "https://sixth.test/"]),
				"a.test": page("The buffer holds 64 KB by default."),
				"b.test": page("Its default size was 16 KB."),
				"c.test": "Nothing here.",
			},
			{ web },
		);
		const { text, results, details } = await net.search({ ...args, numResults: 6 });
		expect(text).toMatch(/1\. a\.test\nhttps:\/\/a\.test\/\ncacheId \w+, \d+ chars\n\[offset \d+\][^[]*64 KB/);
		expect(text).toMatch(/gone\.test\/\nNot read: HTTP 404.*\nA snippet\.\n\n3\..*\n.*\nNot read: /);
		expect(text).toMatch(/16 KB[\s\S]*No passage has the query's words\. A snippet\.\n\n6\. sixth\.test\n\S+$/);
		expect(text.length).toBeLessThan(10_300);
		expect(details.outcome).toBe("6 hits · 3 read · searxng");
		expect(net.hosts().toSorted()).toEqual(["a.test", "b.test", "c.test", "gone.test", "s.lan"]);
		const [{ cacheId, passages }] = results;
		expect((await net.fetch({ cacheId, offset: passages[0].offset })).content.startsWith(passages[0].text)).toBe(true);
	});

	test("fetches side by side, and a cancel ends it", async () => {
		const cancel = new AbortController();
		let waiting = 0;
		const hang = () => void (++waiting === 2 && cancel.abort());
		const routes = { "s.lan": found(["https://a.test/", "https://b.test/"]), "a.test": hang, "b.test": hang };
		await expect((await internet(routes, { web })).search(args, cancel.signal)).rejects.toThrow("aborted");
	});
});

describe("pacing", () => {
	/** The second at which each of `count` parallel searches may start, or why it may not. */
	function paced(provider) {
		let now = 0;
		// Time moves on only when every waiter is asleep.
		const sleep = (ms: number) => {
			const until = now + ms;
			return new Promise(setImmediate).then(() => {
				now = Math.max(now, until);
			});
		};
		const pacer = new Pacer(provider, { now: () => now, sleep });
		const turn = () =>
			pacer.turn(new AbortController().signal).then(
				() => now / 1000,
				(error) => error.message,
			);
		return { pacer, turn, parallel: (count: number) => Promise.all(Array.from({ length: count }, turn)) };
	}

	test("parallel searches take turns, and one that would wait too long fails", async () => {
		expect(await paced(duckduckgo).parallel(5)).toEqual([0, 10, 20, 30, expect.stringContaining("Retry in 10 s")]);
	});

	test("DuckDuckGo gets ten searches in ten minutes", async () => {
		const { turn } = paced(duckduckgo);
		for (let count = 0; count < 10; count++) expect(await turn()).toBe(count * 10);
		expect(await turn()).toContain("Retry in 9 min");
	});

	test("Brave is asked once a second until it states a higher rate", async () => {
		const { pacer, parallel, turn } = paced(brave);
		expect(await parallel(2)).toEqual([0, 1.1]);
		pacer.headers = { "x-ratelimit-limit": "50, 0" };
		expect(await turn()).toBeCloseTo(1.122);
	});

	test("a pause stops the searches that are waiting", async () => {
		const { pacer, parallel } = paced(duckduckgo);
		const turns = parallel(2);
		pacer.pause(600_000, "Blocked.");
		expect(await turns).toEqual([0, "Blocked. Paused for another 10 min."]);
	});
});
