/** Some models fill every declared field, and some may send no other. These tests follow the schemas that Pi sends. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { beforeAll, describe, expect, test } from "vitest";
import { serve } from "../harness/http.ts";
import { createSandbox } from "../harness/sandbox.ts";
import { commitAll, hang, isChild } from "../subagents/support.ts";
import { call, mcpServer, ROOT, startRpc } from "../support.ts";

const TOOLS = ["ask_user_question", "mcp", "subagent", "todo", "web_fetch", "web_search"];
const ANSWER = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

/** `idle` names the enums that cannot apply to the call, so that a model may pick any of their values. */
type Step = [tool: string, args: object | ((results: string[]) => object), about?: { idle?: string; fails?: true }];
const cacheId = (results) => /cacheId\W+(\w+)/.exec(results.findLast((text) => text.includes("cacheId")))[1];

const documentedCalls = (site: string): Step[] => [
	["todo", { action: "create", items: [{ content: "A" }, { content: "B" }, { content: "C" }] }],
	["todo", { action: "create", items: [{ id: 4, content: "D", phase: "Late", blockedBy: [1] }] }],
	["todo", { action: "update", items: [{ id: 1, status: "in_progress" }] }],
	["todo", { action: "complete", items: [{ id: 1 }] }, { idle: "status" }],
	["todo", { action: "update", items: [{ id: 4, status: "in_progress" }] }],
	["todo", { action: "update", items: [{ id: 4, content: "D, renamed" }] }],
	["todo", { action: "block", items: [{ id: 2, blocker: "CI" }] }, { idle: "status" }],
	["todo", { action: "list" }],
	["todo", { action: "unblock", items: [{ id: 2 }] }, { idle: "status" }],
	["todo", { action: "abandon", items: [{ id: 3 }] }, { idle: "status" }],
	["todo", { action: "reopen", items: [{ id: 3 }] }, { idle: "status" }],
	["todo", { action: "delete", items: [{ id: 3 }] }, { idle: "status" }],
	["todo", { action: "sync", items: [{ id: 2, content: "B" }, { id: 4, content: "D" }, { content: "E" }] }],
	["todo", { action: "list" }],

	["subagent", { task: "Plain" }],
	["subagent", { action: "run", agent: "scout", task: "Look", description: "Looks", model: "other", cwd: "app" }],
	[
		"subagent",
		{
			agent: "scout",
			tasks: [
				{ task: "One", todo: 2, model: "other", cwd: "app" },
				{ agent: "oracle", task: "Two", description: "2", check: "true", isolation: "worktree" },
			],
		},
	],
	[
		"subagent",
		{
			chain: [
				{ agent: "scout", task: "First" },
				{ task: "Then {previous}", description: "2", model: "other" },
			],
			todo: 4,
		},
	],
	["subagent", { task: "Count", outputSchema: ANSWER }],
	["subagent", { task: "Recall", fork: true }],
	["subagent", { task: "Write", isolation: "worktree", check: "test -f new.txt", todo: 5 }],
	["subagent", { action: "apply", id: "worker#9" }, { idle: "isolation" }],
	["subagent", { action: "resume", id: "scout#2", task: "More" }],
	["subagent", { task: "Hang", background: true }],
	["subagent", { action: "steer", id: "worker#10", task: "Hurry" }, { idle: "isolation" }],
	["subagent", { action: "cancel", id: "all" }, { idle: "isolation" }],
	["subagent", { action: "status" }, { idle: "isolation" }],
	["subagent", { action: "status", id: "worker#1" }, { idle: "isolation" }],
	["subagent", { action: "agents", task: "review" }, { idle: "isolation" }],
	["todo", { action: "clear" }, { idle: "status" }],

	["web_search", { query: "streams" }],
	["web_search", { query: "topic 70", read: true }],
	["web_search", { query: "vite", numResults: 1, recency: "month", domains: ["vite.dev", "-reddit.com"] }],
	["web_fetch", { url: `${site}/page` }],
	["web_fetch", (results) => ({ cacheId: cacheId(results), offset: 500, limit: 300 })],
	["web_fetch", { url: `${site}/page#topic-40` }],
	["web_fetch", { url: `${site}/page`, find: "topic 70", fresh: true }],

	["mcp", { action: "search", query: "add two numbers" }],
	["mcp", { action: "search", server: "everything", offset: 5 }],
	["mcp", { action: "describe", tool: "mcp__everything__echo" }],
	["mcp", { action: "call", tool: "mcp__everything__get_sum", args: { a: 0, b: 2 } }],
	["mcp", { action: "call", tool: "mcp__everything__get_tiny_image" }],
	["mcp", { action: "resources", server: "everything" }],
	["mcp", { action: "read", server: "everything", uri: "demo://resource/static/document/features.md" }],
	["mcp", { action: "status" }],
	["mcp", { action: "auth", server: "everything" }, { fails: true }],
	["mcp", { action: "auth-start", server: "everything" }, { fails: true }],
	["mcp", { action: "auth-complete", server: "everything", redirectUrl: `${site}/?code=1` }, { fails: true }],
	["mcp", { action: "logout", server: "everything" }, { fails: true }],
	["mcp", { action: "disable", server: "everything" }],
	["mcp", { action: "enable", server: "everything" }],

	["ask_user_question", { questions: [{ question: "Name?" }] }],
	["ask_user_question", { questions: [{ question: "Which?", options: [{ label: "A" }, { label: "B" }] }] }],
	[
		"ask_user_question",
		{
			questions: [
				{ question: "Some?", multiSelect: true, options: [{ label: "A", value: "a" }, { label: "B" }] },
				{ question: "Few?", multiSelect: true, minSelect: 1, maxSelect: 1, options: [{ label: "A" }, { label: "B" }] },
				{
					...{ question: "Store?", id: "store", header: "Store", context: "For the cache.", noOther: true },
					options: [{ label: "A", description: "Fast", preview: "`a`", recommended: true }, { label: "B" }],
				},
			],
		},
	],
];

/** What a model sends for a field that it does not mean. */
type Filler = (schema: any, isIdle: boolean) => unknown;
const BLANKS = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };
const blank: Filler = (schema) => schema.enum?.[0] ?? BLANKS[schema.type];
const blankItem: Filler = (schema) => {
	if (schema.items) return [blankItem(schema.items, false)];
	return schema.properties ? fill({}, schema, blankItem) : blank(schema, false);
};
const FILLERS: [string, Filler][] = [
	["blanks and first values", blank],
	["nulls", () => null],
	["lists of one blank item", blankItem],
	["the second value of an idle enum", (schema, isIdle) => (isIdle ? schema.enum[1] : blank(schema, false))],
	["the last value of an idle enum", (schema, isIdle) => (isIdle ? schema.enum.at(-1) : blankItem(schema, false))],
];

function fill(value, schema, filler: Filler, idle?: string) {
	if (schema.items) return value.map((item) => fill(item, schema.items, filler, idle));
	if (!schema.properties) return value;
	const fields = Object.entries(schema.properties).map(([key, field]) => [
		key,
		key in value ? fill(value[key], field, filler, idle) : filler(field, key === idle),
	]);
	return Object.fromEntries(fields);
}

function childReply(request) {
	const task = request.prompts.at(-1);
	if (task.includes("Hang")) return hang(request);
	if (task.includes("Count")) return call("submit_result", { n: 1 });
	if (task.includes("Write") && request.results.length === 0) return call("write", { path: "new.txt", content: "x" });
	return `${request.body.model} with ${request.tools} and ${request.results.length} results did ${task.slice(-40)}`;
}

/** Plays every call in one real Pi, and returns all that came of them. */
async function playAll(filler?: Filler) {
	const fetched: string[] = [];
	const page = Array.from({ length: 99 }, (_, at) => `## Topic ${at}\n\n${`About topic ${at}. `.repeat(30)}`).join(
		"\n\n",
	);
	const site = await serve((request, response) => {
		fetched.push(request.url);
		const results = [`${site.url}/page`, "https://vite.dev/"].map((url) => ({ url, title: "A", content: "About" }));
		if (!request.url.startsWith("/search")) response.setHeader("content-type", "text/markdown").end(page);
		else response.end(JSON.stringify({ results: request.url.includes("vite") ? results : results.slice(0, 1) }));
	});
	const box = await createSandbox({
		config: { web: { allowedHosts: [site.host], search: { searxngUrl: site.url } } },
		files: { "app/a.txt": "", "~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } } },
	});
	box.defer(site.close);
	commitAll(box);
	const steps = documentedCalls(site.url);
	const sent: { name: string; args: any }[] = [];
	const hanging = Promise.withResolvers<void>();
	box.model.play(async (request) => {
		if (request.prompts.at(-1).includes("Hang")) hanging.resolve();
		if (isChild(request) || request.prompts.at(-1).includes("<role>")) return childReply(request);
		const [name, written, { idle } = {}] = steps[sent.length] ?? [];
		if (!name) return "Done.";
		const args: any = typeof written === "function" ? written(request.results) : written;
		if (args.action === "steer") await hanging.promise;
		sent.push({ name, args });
		const { parameters } = request.body.tools.find((tool) => tool.function.name === name).function;
		return call(name, filler ? fill(args, parameters, filler, idle) : args);
	});
	const rpc = startRpc(box, { answer: ({ method, options }) => (method === "confirm" ? true : (options?.[0] ?? "1")) });
	const results = await rpc.prompt().finally(box.close);

	/** Without what differs from run to run: folders, ports, ids and durations. */
	const steady = (value) =>
		JSON.parse(
			JSON.stringify(value)
				.replaceAll(box.home, "~")
				.replaceAll(site.host, "site")
				.replace(/\b[0-9a-f]{6,}\b/g, "id")
				.replace(/\b[\d.]+m?s\b/g, "a while"),
		);
	const dialogs = ["select", "input", "confirm"].flatMap((method) => rpc.ui(method));
	const declared = box.model.requests[0].body.tools.map((tool) => tool.function);
	return {
		steps,
		sent,
		declared: Object.fromEntries(declared.filter(({ name }) => TOOLS.includes(name)).map((tool) => [tool.name, tool])),
		outcome: steady({
			results: results.map(({ text, isError }, at) => ({ call: sent[at], text, isError })),
			dialogs: dialogs.map(({ title, options, message }) => ({ title, options, message })),
			fetched,
		}),
	};
}

/** Each schema inside `schema`, with its path and whether it may be left out. */
function* walk(schema, path: string, isOptional = false) {
	yield { schema, path, isOptional };
	if (schema.items) yield* walk(schema.items, `${path}[]`);
	for (const [key, field] of Object.entries(schema.properties ?? {})) {
		yield* walk(field, `${path}.${key}`, !schema.required?.includes(key));
	}
}

/** The paths of the fields in `value`, down to the objects that are free-form. */
function pathsIn(value, path: string): string[] {
	if (Array.isArray(value)) return [path, ...value.flatMap((item) => pathsIn(item, `${path}[]`))];
	if (typeof value !== "object" || /\.(args|outputSchema)$/.test(path)) return [path];
	return [path, ...Object.entries(value).flatMap(([key, field]) => pathsIn(field, `${path}.${key}`))];
}

let plain: Awaited<ReturnType<typeof playAll>>;
let schemas: { schema: any; path: string; isOptional: boolean }[];
beforeAll(async () => {
	plain = await playAll();
	schemas = TOOLS.flatMap((name) => [...walk(plain.declared[name].parameters, name)]);
}, 90_000);

test("the plain calls work, and between them use every declared field and action", () => {
	const { steps, sent, outcome } = plain;
	expect(outcome.results).toHaveLength(steps.length);
	expect(outcome.results.filter(({ isError }, at) => isError !== (steps[at][2]?.fails ?? false))).toEqual([]);
	const used = sent.flatMap(({ name, args }) => [...pathsIn(args, name), `${name} ${args.action}`]);
	const actions = TOOLS.flatMap((name) =>
		(plain.declared[name].parameters.properties.action?.enum ?? []).map((action) => `${name} ${action}`),
	);
	expect([...schemas.map(({ path }) => path), ...actions].filter((path) => !used.includes(path))).toEqual([]);
});

// A first value that is not neutral would change what the filled call does.
test.for(FILLERS)("each call does the same with every other field filled: %s", async ([, filler]) => {
	expect((await playAll(filler)).outcome).toEqual(plain.outcome);
});

test("a free-form object says that it takes any field", () => {
	const freeForm = schemas.filter(({ schema }) => schema.type === "object" && !schema.properties);
	expect(freeForm.map(({ path, schema }) => [path, schema.additionalProperties])).toEqual([
		["mcp.args", true],
		["subagent.outputSchema", true],
	]);
});

describe("the model is told to send only what is declared", () => {
	const read = (path) => readFileSync(join(ROOT, path), "utf8");
	const wordsOf = (...tools) =>
		schemas
			.filter(({ path }) => tools.includes(path.split(".")[0]))
			.flatMap(({ path, schema }) => [path.split(".").at(-1), ...(schema.enum ?? [])]);
	const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

	test("by the descriptions and results", () => {
		const descriptions = [...TOOLS.map((name) => plain.declared[name]), ...schemas.map(({ schema }) => schema)];
		// A resource is in its server's words.
		const results = plain.outcome.results.filter(({ call }) => call.args.action !== "read").map(({ text }) => text);
		const hints = [...descriptions.map(({ description = "" }) => description), ...results].flatMap((text) => [
			...captures(text, /[{,] ?"?(\w+)"?: ?(?:"|\d|true)(?=[^\n]*\}\))/g),
			...captures(text, /\baction"?:? ?"([\w-]+)"/gi),
			...captures(text, /(?<!#)\b([a-z]\w*)(?:: true|=\d)/g),
		]);
		expect(hints).toContain("read");
		expect(hints.filter((word) => !wordsOf(...TOOLS).includes(word))).toEqual([]);
	});

	test("by any message in the source that names an action", () => {
		const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" });
		const sources = files.filter((name) => name.endsWith(".ts")).map((name) => read(join("src", name)));
		const actions = sources.flatMap((text) => captures(text, /(?:\b[aA]ction |\(\{action: |"action": ?)"([\w-]+)"/g));
		expect(actions).toContain("agents");
		expect(actions.filter((action) => !wordsOf(...TOOLS).includes(action))).toEqual([]);
	});

	test("by the skill", () => {
		const NO_ARGUMENTS = ["scout", "worker", "reviewer", "oracle", "mcpServers", "codemode", "object"];
		const sections = read("skills/pi-essentials/SKILL.md").split(/^## /m).slice(1);
		const strays = sections.flatMap((section) => {
			const tools = TOOLS.filter((name) => section.split("\n")[0].includes(name));
			const known = [...wordsOf(...tools), ...TOOLS, ...NO_ARGUMENTS];
			const named = tools.length > 0 ? captures(section, /`([a-z][a-zA-Z-]*)(?:: [^`]+)?`/g) : [];
			return named.filter((word) => !known.includes(word)).map((word) => `${tools}: ${word}`);
		});
		expect(strays).toEqual([]);
	});

	test("by the examples in the docs", () => {
		const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
		const blocks = pages
			.filter((page) => page.endsWith(".md"))
			.flatMap((page) => captures(read(page), /```js\n(.*?)```/gs));
		const paths: string[] = [];
		const tools = Object.fromEntries(TOOLS.map((name) => [name, (args) => paths.push(...pathsIn(args, name))]));
		for (const block of blocks) if (TOOLS.includes(block.split("(")[0])) runInNewContext(block, tools);
		expect(paths).toEqual(expect.arrayContaining(TOOLS));
		expect(paths.filter((used) => !schemas.some(({ path }) => path === used))).toEqual([]);
	});
});
