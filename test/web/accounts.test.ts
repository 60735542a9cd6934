/** Search on the user's model account, through Pi's own registry and adapters. Only the provider's server is scripted. */
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { describe, expect, test, vi } from "vitest";
import { describeChain } from "../../src/web/search/chain.ts";
import { call, loopback, sandbox, startRpc } from "../support.ts";
import { callWith, clearEnvironment, html, internet } from "./support.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "account" } };
const TOKEN = `e30.${btoa(JSON.stringify(claims))}.signature`;
const SIGN_IN = { type: "oauth", access: TOKEN, refresh: "refresh", expires: 8e12 };
const key = (key: string) => ({ type: "api_key", key });

const done = (item: object) => ({ type: "response.output_item.done", output_index: 0, item });
const searched = (sources: object[]) =>
	done({ type: "web_search_call", status: "completed", action: { type: "search", sources } });
const COMPLETED = {
	type: "response.completed",
	response: { status: "completed", output: [], usage: { input_tokens: 9000, output_tokens: 100, total_tokens: 9100 } },
};
const CITED = "https://a.test/doc?utm_source=openai";
const SAID = `1. Buffers hold 64 KB. ([a.test](${CITED}))\n2. See https://invented.test/.`;
const citation = { type: "url_citation", url: CITED, title: "A", start_index: 23, end_index: SAID.indexOf("\n") };
const said = (annotations: object[]) =>
	done({ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text: SAID, annotations }] });
const OPENAI_FOUND = [
	searched([{ url: "https://b.test/?utm_source=chatgpt.com&v=2" }, { type: "api", name: "weather" }, { url: CITED }]),
	done({ type: "web_search_call", status: "completed", action: { type: "open_page", url: CITED } }),
	said([citation]),
	COMPLETED,
];

const claude = (content: unknown, searches: number, stop_reason = "end_turn") => [
	{ type: "message_start", message: { id: "m", model: "any", usage: { input_tokens: 9000, output_tokens: 1 } } },
	{ type: "content_block_start", index: 0, content_block: { type: "server_tool_use", id: "s", name: "web_search" } },
	{ type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: '{"query":"q"}' } },
	{ type: "content_block_stop", index: 0 },
	{ type: "content_block_start", index: 1, content_block: { type: "web_search_tool_result", content } },
	{ type: "content_block_stop", index: 1 },
	{ type: "content_block_start", index: 2, content_block: { type: "text", text: "" } },
	{
		type: "content_block_delta",
		index: 2,
		delta: { type: "citations_delta", citation: { url: "https://a.test/doc", cited_text: "Buffers hold 64 KB." } },
	},
	{ type: "content_block_stop", index: 2 },
	{
		type: "message_delta",
		delta: { stop_reason },
		usage: { output_tokens: 100, server_tool_use: { web_search_requests: searches } },
	},
	{ type: "message_stop" },
];
const CLAUDE_HITS = [
	{ type: "web_search_result", url: "https://b.test/?v=2", title: "b.test" },
	{ type: "web_search_result", url: "https://a.test/doc", title: "A" },
];
const HITS = [
	{ title: "A", url: "https://a.test/doc", snippet: "Buffers hold 64 KB." },
	{ title: "b.test", url: "https://b.test/?v=2", snippet: "" },
];

/** A home whose three providers lead to one server. It plays `replies`: a list of events, an HTTP error, or nothing. */
async function accountHome(auth: object, replies: any[], options = {}) {
	const requests: { body: any; headers: any }[] = [];
	const server = await loopback(async (request, response) => {
		const bytes = await buffer(request);
		const body = JSON.parse(String(request.headers["content-encoding"] ? zstdDecompressSync(bytes) : bytes));
		const reply = replies[requests.push({ body, headers: request.headers }) - 1];
		if (reply?.status) return void response.writeHead(reply.status).end(JSON.stringify({ error: reply.error }));
		if (!reply) return;
		response.setHeader("content-type", "text/event-stream");
		response.end(reply.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
	});
	const box = await sandbox({ only: ["web"], ...options });
	const scripted = {
		baseUrl: `${box.model.url}/v1`,
		api: "openai-completions",
		apiKey: "none",
		models: [{ id: "main" }],
	};
	const there = { baseUrl: server.url };
	box.write("~/.pi/agent/models.json", {
		providers: { scripted, openai: there, "openai-codex": there, anthropic: there },
	});
	box.write("~/.pi/agent/auth.json", auth);
	return { box, requests };
}

async function withAccounts(auth: object, replies: any[], { search = {}, current = "scripted", env = {} }: any = {}) {
	const net = await internet({ "mcp.exa.ai": { status: 429 }, "html.duckduckgo.com": html("") }, { web: { search } });
	clearEnvironment();
	for (const name of ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"]) vi.stubEnv(name, env[name]);
	vi.stubEnv("PI_OFFLINE", "1");
	const { box, requests } = await accountHome(auth, replies);
	const paths = { authPath: join(box.agentDir, "auth.json"), modelsPath: join(box.agentDir, "models.json") };
	const registry = new ModelRegistry(await ModelRuntime.create(paths));
	const offered = registry.getAvailable().filter(({ provider }) => provider === current);
	const counted: any[] = [];
	const models = {
		registry,
		current: offered.toSorted((a, b) => b.cost.input - a.cost.input)[0],
		scoped: [] as any[],
		countUsage: (record) => counted.push(record),
	};
	return {
		requests,
		counted,
		models,
		hosts: net.hosts,
		chain: () => describeChain(callWith({ search }).config.search, models).replace(/\([\w.-]+, /g, "("),
		search: (args = {}, signal?) => net.search(args, signal, models),
	};
}

const feeIn = ({ usage: { cost } }) => cost.total - cost.input - cost.output;

describe.each([
	["an OpenAI key", "openai", { openai: key("sk-secret") }, 0.01],
	["a ChatGPT sign-in", "openai", { openai: SIGN_IN }, 0],
	["a Codex sign-in", "openai-codex", { "openai-codex": SIGN_IN, openai: key("sk-secret") }, 0],
])("on %s", (_name, provider, auth, fee) => {
	const options = { search: { provider: "openai" } };

	test("the cheapest model searches within the terms, and its cost is counted", async () => {
		const { search, requests, counted, models } = await withAccounts(auth, [OPENAI_FOUND], options);
		const { results, notes } = await search({ domains: ["a.test", "b.test"], recency: "week" });
		expect(results).toEqual(HITS);
		expect(notes).toEqual([expect.stringContaining("cannot filter by date"), expect.stringContaining("A model wrote")]);

		const [{ body }] = requests;
		const tools = [{ type: "web_search", filters: { allowed_domains: ["a.test", "b.test"] } }];
		expect(body).toMatchObject({ tools, store: false, stream: true });
		expect(body.include).toContain("web_search_call.action.sources");
		for (const field of ["max_output_tokens", "max_tool_calls", "temperature"]) expect(body).not.toHaveProperty(field);
		expect(body.input.map(({ role }) => role)).toEqual(["user"]);
		const prices = models.registry.getAvailable().filter((model) => model.provider === provider);
		const least = Math.min(...prices.map(({ cost }) => cost.input));
		expect(models.registry.find(provider, body.model)?.cost.input).toBe(least);
		expect(counted).toMatchObject([{ provider, model: body.model, usage: { input: 9000 } }]);
		expect(feeIn(counted[0])).toBeCloseTo(fee, 6);
	});

	test("no hits, no search and a failure inside HTTP 200 are kept apart", async () => {
		const failed = { type: "response.failed", response: { error: { code: "server_error", message: "Broke" } } };
		const replies = [
			[searched([]), COMPLETED],
			[said([]), COMPLETED],
			[searched([]), failed],
			[{ type: "error", code: "rate_limit_exceeded", message: "Slow down" }],
			{ status: 401, error: { message: `Bad token ${provider === "openai" && fee ? "sk-secret" : TOKEN}` } },
		];
		const { search, counted } = await withAccounts(auth, replies, options);
		expect((await search()).text).toMatch(/^No results from openai/);
		for (const cause of ["ran no search", "Broke", "Slow down", "Bad token …"]) {
			await expect(search()).rejects.toThrow(cause);
		}
		expect(counted.length).toBe(fee ? 3 : 2);
	});
});

describe("on Anthropic", () => {
	const auth = { anthropic: key("sk-ant-api-secret") };
	const options = { search: { provider: "anthropic" } };

	test("a key gives cited text, also from a paused turn, and the fee is counted", async () => {
		const replies = [claude(CLAUDE_HITS, 1), claude(CLAUDE_HITS, 1, "pause_turn")];
		const { search, requests, counted } = await withAccounts(auth, replies, options);
		expect((await search({ domains: ["-c.test"] })).results).toEqual(HITS);
		expect((await search({ domains: ["a.test", "-c.test"] })).results).toEqual([HITS[0]]);
		const tool = { type: "web_search_20250305", name: "web_search", max_uses: 1 };
		expect(requests.map(({ body }) => body.tools)).toEqual([
			[{ ...tool, blocked_domains: ["c.test"] }],
			[{ ...tool, allowed_domains: ["a.test"] }],
		]);
		expect(feeIn(counted[0])).toBeCloseTo(0.01, 6);
	});

	test("an empty list is no hits, and an error code is a failure without a fee", async () => {
		const replies = [claude([], 1), claude({ error_code: "too_many_requests" }, 0)];
		const { search, counted } = await withAccounts(auth, replies, options);
		expect((await search()).text).toMatch(/^No results from anthropic/);
		await expect(search()).rejects.toThrow("Its search failed (too_many_requests)");
		expect(feeIn(counted[1])).toBeCloseTo(0, 6);
	});

	test.each([
		[{ anthropic: SIGN_IN }, {}],
		[{}, { ANTHROPIC_OAUTH_TOKEN: "sk-ant-oat01-x" }],
		[{}, { ANTHROPIC_AUTH_TOKEN: "sk-ant-oat01-x" }],
	])("a subscription is never used: %j %j", async (auth, env) => {
		const { search, requests } = await withAccounts(auth, [claude(CLAUDE_HITS, 1)], { ...options, env });
		await expect(search()).rejects.toThrow("a Claude subscription may not be used");
		expect(requests).toEqual([]);
	});
});

describe("auto", () => {
	const KEYLESS = "exa (no key) → duckduckgo (no key)";
	const SIGNED_IN = "exa (no key) → openai (on your sign-in) → duckduckgo (no key)";

	test.each([
		["openai-codex", { "openai-codex": SIGN_IN }, {}, SIGNED_IN],
		["openai", { openai: SIGN_IN }, {}, SIGNED_IN],
		["openai", { openai: key("sk-1"), "openai-codex": SIGN_IN }, {}, KEYLESS],
		["anthropic", { anthropic: key("sk-1"), openai: SIGN_IN }, {}, KEYLESS],
		["openai", { openai: SIGN_IN }, { searxngUrl: "http://s.lan" }, "searxng"],
	])("with a model of %s, case %#", async (current, auth, search, expected) => {
		expect((await withAccounts(auth, [], { current, search })).chain()).toBe(expected);
	});

	test("asks the sign-in after keyless Exa fails, and DuckDuckGo after that", async () => {
		const replies = [OPENAI_FOUND, { status: 429, error: { message: "Limit reached" } }];
		const { search, hosts, requests } = await withAccounts({ openai: SIGN_IN }, replies, { current: "openai" });
		expect((await search()).text).toMatch(/^2 results from openai[\s\S]*Skipped exa/);
		await expect(search()).rejects.toThrow(/- exa: .*\n- openai: .*Limit reached.*\n- duckduckgo/);
		expect([hosts(), requests.length]).toEqual([["mcp.exa.ai", "html.duckduckgo.com"], 2]);
	});
});

test("the session's model serves where the plan lacks the cheapest, or the user keeps to it", async () => {
	const refusal = { status: 400, error: { message: "The model is not supported with a ChatGPT account." } };
	const options = { current: "openai-codex", search: { provider: "openai" } };
	const replies = [refusal, OPENAI_FOUND, OPENAI_FOUND];
	const { search, requests, models } = await withAccounts({ "openai-codex": SIGN_IN }, replies, options);
	expect((await search()).results).toEqual(HITS);
	models.scoped.push(models.current);
	await search();
	expect(requests.map(({ body }) => body.model === models.current.id)).toEqual([false, true, true]);
});

test("a cancel ends the request", async () => {
	const { search, requests } = await withAccounts({ openai: key("sk-1") }, [], { search: { provider: "openai" } });
	const cancel = new AbortController();
	const searching = search({}, cancel.signal);
	await expect.poll(() => requests.length).toBe(1);
	cancel.abort();
	await expect(searching).rejects.toThrow("aborted");
});

test("in the real CLI, the fee reaches the session's totals, and the provider gets only the query", async () => {
	const config = { web: { search: { provider: ["openai", "anthropic"] } } };
	const script = [call("web_search", { query: "buffer size" })];
	const { box, requests } = await accountHome({ anthropic: key("sk-1") }, [claude(CLAUDE_HITS, 1)], { config, script });
	const rpc = startRpc(box);
	expect((await rpc.prompt("A private remark"))[0].text).toMatch(/^2 results from anthropic[\s\S]*openai: Not set up/);
	expect(JSON.stringify(requests[0].body)).not.toContain("private remark");
	const { cost } = (await rpc.send({ type: "get_session_stats" })).data;
	expect(cost).toBeGreaterThan(0.01);
});
