/** One scripted conversation that uses every tool. The demo plays it to a person, and the tests check it. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Marked } from "@earendil-works/pi-tui";
import { PI_CLI } from "../test/harness/cli.ts";
import { serve } from "../test/harness/http.ts";
import { call, type ModelRequest, type Reply, type Step } from "../test/harness/model.ts";
import { createSandbox, mcpServer, type SandboxOptions } from "../test/harness/sandbox.ts";

export const PROMPT = "Show me what pi-essentials can do.";
/** A real page of Pi's manual, which the loopback site serves as HTML. */
export const MANUAL = readFileSync(join(dirname(PI_CLI), "../../docs/tui.md"), "utf8");

const SERVER_FILE = `import { createServer } from "node:http";
import { loadPrices } from "./prices.ts";

createServer(async (_request, response) => response.end(await loadPrices())).listen(8080);
`;

const PRICES_FILE = `export async function loadPrices() {
	return JSON.stringify({ tea: 3 });
}
`;

const TEST_FILE = `import assert from "node:assert";
import test from "node:test";
import { loadPrices } from "./prices.ts";

test("tea has a price", async () => assert(JSON.parse(await loadPrices()).tea > 0));
`;

const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });

/** What each child does, by its task. */
const CHILD_STEPS: Record<string, Reply[]> = {
	"What does server.ts do on each request?": [
		call("read", { path: "server.ts" }),
		"`server.ts:4` calls loadPrices() on **every** request, with no cache.",
	],
	"Add coffee to the prices": [edit("prices.ts", "tea: 3", "tea: 3, coffee: 4"), "Coffee costs 4."],
	"Read the port from PORT": [
		edit("server.ts", "8080", "process.env.PORT ?? 8080"),
		"It is still 8080 without `PORT`.",
	],
};

const QUESTION = {
	header: "Cache",
	question: "Which cache should the server get?",
	context: "The scout found that `loadPrices()` runs on **every** request.",
	options: [
		{
			label: "In memory",
			description: "Fast, one copy in each process",
			preview: "```ts\nlet prices: Promise<string>;\nconst cached = () =>\n  (prices ??= loadPrices());\n```",
			recommended: true,
		},
		{
			label: "Redis",
			description: "Shared, one more service to run",
			preview: '```ts\nconst prices =\n  (await redis.get("prices")) ??\n  (await loadPrices());\n```',
		},
		{ label: "None", description: "Leave it as it is" },
	],
};

/** A SearXNG endpoint and the documentation site that it finds. */
function serveSite() {
	return serve((request, response) => {
		if (request.url?.startsWith("/search")) {
			const url = `http://${request.headers.host}/docs/tui`;
			const results = [{ url, title: "Terminal UI", content: "Components, keys and themes for Pi extensions." }];
			response.setHeader("content-type", "application/json");
			return response.end(JSON.stringify({ results, unresponsive_engines: [] }));
		}
		const nav = '<nav><a href="/">Home</a> <a href="/docs">Docs</a></nav>';
		response.setHeader("content-type", "text/html; charset=utf-8");
		response.end(`<!doctype html><title>Terminal UI</title>${nav}<main>${new Marked().parse(MANUAL)}</main>`);
	});
}

const advance = (done: number) =>
	call("todo", {
		action: "update",
		items: [
			{ id: done, status: "completed" },
			{ id: done + 1, status: "in_progress" },
		],
	});

function agentSteps(site: string): (Reply | Step)[] {
	const plan = [
		{ content: "Call an MCP server", status: "in_progress" },
		{ content: "Search the web and read a page" },
		{ content: "Have a scout read the project" },
		{ content: "Have two workers edit and test side by side" },
		{ content: "Ask which cache to add", blockedBy: [3] },
	];
	const [survey, ...changes] = Object.keys(CHILD_STEPS);
	return [
		[
			"The model here is a script; Pi and every tool are real. First, a plan.",
			call("todo", { action: "create", items: plan }),
		],
		["No MCP server runs until one is needed.", call("mcp", { action: "search", query: "add two numbers" })],
		call("mcp", { action: "call", tool: "mcp__everything__get_sum", args: { a: 19, b: 23 } }),
		["Next the web, played by a server on this machine.", advance(1), call("web_search", { query: "pi terminal ui" })],
		call("web_fetch", { url: `${site}/docs/tui` }),
		["A subagent takes the next task.", call("todo", { action: "complete", id: 2 })],
		call("subagent", { agent: "scout", task: survey, todo: 3 }),
		[
			"Two workers get a copy of the project each, and must pass its tests there.",
			call("todo", { action: "update", id: 4, status: "in_progress" }),
			call("subagent", { tasks: changes.map((task) => ({ task })), isolation: "worktree", check: "node --test" }),
		],
		[
			"Both passed, so their work is merged into your files and tested again.",
			call("subagent", { action: "apply", id: "all", check: "node --test" }),
		],
		["The last step is yours.", advance(4)],
		({ tools }) =>
			tools.includes("ask_user_question") ? call("ask_user_question", { questions: [QUESTION] }) : "Done.",
		call("todo", { action: "complete", id: 5 }),
		({ results }) =>
			`The form told me: ${results.at(-2)}\n\nThat was all five. Try \`/essentials\`, \`/mcp\`, \`/subagents\`, \`/web\` and \`/todos\`, or ctrl+o to expand the cards. Ctrl+D leaves.`,
	];
}

export async function createTour({ pauseMs = 0, ...options }: SandboxOptions & { pauseMs?: number } = {}) {
	const site = await serveSite();
	async function script(request: ModelRequest): Promise<Reply> {
		await sleep(pauseMs);
		const steps = request.tools.includes("todo") ? agentSteps(site.url) : CHILD_STEPS[request.prompts[0] ?? ""];
		const step = steps?.[request.body.messages.filter(({ role }) => role === "assistant").length];
		if (!step) return "The script has ended. `npm start` opens Pi with your own model.";
		return typeof step === "function" ? step(request) : step;
	}
	const box = await createSandbox({
		script,
		config: { web: { allowedHosts: [site.host], search: { searxngUrl: site.url } } },
		...options,
		files: {
			"server.ts": SERVER_FILE,
			"prices.ts": PRICES_FILE,
			"prices.test.ts": TEST_FILE,
			"~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } },
			...options.files,
		},
	});
	box.defer(site.close);
	const git = (...args: string[]) => execFileSync("git", args, { cwd: box.cwd, env: box.env, stdio: "pipe" });
	git("init");
	git("add", "--all");
	git("-c", "user.name=demo", "-c", "user.email=demo@localhost", "commit", "--message", "Start");
	return { ...box, site };
}
