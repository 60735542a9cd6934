/** The first use of each feature in a session, in the terminal and over RPC, at a usual size and at ten times that. */
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { type Call, call, type Reply, type Step } from "../test/harness/model.ts";
import { createSandbox, type Sandbox } from "../test/harness/sandbox.ts";
import { KEY } from "../test/harness/terminal.ts";
import { withUs } from "./contenders.ts";
import { INTERFACES, type Pi } from "./interfaces.ts";
import { inTurn, interleave, isChild, median, ROUNDS, STREAM_MS, type Suite, streamed, TASK, upTo } from "./measure.ts";
import { commitProject, editSources } from "./project.ts";
import { round } from "./rows.ts";
import { addServers, manyServers } from "./servers.ts";
import { type Site, withSite } from "./site.ts";

/** A server has 40 tools. Each child works in a copy, takes `turns`, and changes `changed` of the project's `files`. */
const USUAL = { servers: 5, agents: 15, pageKilobytes: 100, files: 500, changed: 20, children: 2, turns: 8 };
type Size = typeof USUAL;
const TENFOLD = Object.fromEntries(Object.entries(USUAL).map(([key, value]) => [key, value * 10])) as Size;
type Open = (typeof INTERFACES)[keyof typeof INTERFACES];
type Figures = Record<string, number>;

/** A round starts Pi eight times, and a hundred servers. */
const SCALE_ROUNDS = Math.ceil(ROUNDS / 3);
const MCP_FILE = "~/.pi/agent/mcp.json";
const SAVED_SESSION = "~/saved.jsonl";
let answersGiven = 0;
/** Each is new, so that the screen cannot show it too early. */
const nextAnswer = () => `Answer${++answersGiven}.`;

function writeAgents(box: Sandbox, folder: string, prefix: string, count: number) {
	const prompt = "Check each change against the tests, and report what you found by file and line.\n".repeat(60);
	for (const n of upTo(count)) {
		const head = `name: ${prefix}${n}\ndescription: Reviews part ${n} for faults in its database code.\ntools: Read, Grep`;
		box.write(`${folder}/${prefix}${n}.md`, `---\n${head}\n---\n${prompt}`);
	}
}

/** `ms` runs until the first request to the model. */
async function start(box: Sandbox, open: Open, args: string[] = []) {
	const answer = nextAnswer();
	box.model.play([answer]);
	const began = performance.now();
	const pi = await open(box, args, answer);
	return { pi, ms: box.model.requests.at(-1).at - began };
}

/** From Enter to the request, which holds the look for edited files. */
async function timePrompt(box: Sandbox, pi: Pi): Promise<number> {
	const answer = nextAnswer();
	box.model.play([answer]);
	const sentAt = await pi.prompt(answer);
	return box.model.requests.at(-1).at - sentAt;
}

/** From the end of the model's reply to its next request. */
async function timeTool(box: Sandbox, pi: Pi, made: Call, expected: RegExp, child?: Step): Promise<number> {
	const answer = nextAnswer();
	const replies: Reply[] = [streamed(made), answer];
	box.model.play((request) => (isChild(request) ? child(request) : replies.shift()));
	box.model.requests.length = 0;
	await pi.prompt(answer);
	const [asked, answered] = box.model.requests.splice(0).filter((request) => !isChild(request));
	if (!expected.test(answered.results.at(-1))) throw new Error(`${made.name} gave: ${answered.results.at(-1)}`);
	return answered.at - asked.at - STREAM_MS;
}

async function saveChildren(box: Sandbox, { children, turns, changed }: Size) {
	const { pi } = await start(box, INTERFACES.rpc, ["--session", box.path(SAVED_SESSION)]);
	const tasks = upTo(children).map((n) => ({ task: `${TASK} change part ${n}.` }));
	const child: Step = ({ results }) => {
		if (results.length === 0) return call("bash", { command: editSources(changed) });
		return results.length < turns ? ["I read on.", call("read", { path: "src/part1/file1.ts" })] : "Changed.";
	};
	const allSaved = new RegExp(`(\\.patch.*){${children}}`, "s");
	await timeTool(box, pi, call("subagent", { tasks, isolation: "worktree" }), allSaved, child);
	await pi.stop();
}

async function fill(box: Sandbox, size: Size) {
	// The other files come later, so that the children's copies are quick to make.
	commitProject(box, size.changed);
	writeAgents(box, "~/.pi/agent/agents", "own", size.agents);
	await addServers(box, "ours", manyServers(box, size.servers));
	await saveChildren(box, size);
	commitProject(box, size.files);
	writeAgents(box, "~/.claude/agents/imported", "other", size.agents);
	box.write("~/.claude.json", { mcpServers: manyServers(box, size.servers, "other") });
}

async function inNewSession(box: Sandbox, open: Open, size: Size, site: Site): Promise<Figures> {
	const { pi, ms } = await start(box, open);
	const tool = (name: string, args: object, expected: RegExp) => timeTool(box, pi, call(name, args), expected);
	const kilobytes = size.pageKilobytes;
	const find = { url: `${site.url}/manual/${kilobytes}`, find: "What does method 42 return?" };
	const entry = JSON.stringify({ mcpServers: manyServers(box, 1, "added") });
	const servers = readFileSync(box.path(MCP_FILE));
	const figures = {
		"Pi's whole start": ms,
		"A prompt, until it is sent": median(await inTurn(upTo(3), () => timePrompt(box, pi))),
		'`action: "agents"`': await tool("subagent", { action: "agents", task: "database" }, /own1/),
		"`/subagents agents`": await pi.command({ line: "/subagents agents database", tells: "Reviews part" }),
		"An MCP search": await tool("mcp", { action: "search", query: "take a screenshot" }, /screenshot_\d+\(/),
		"A page with `find`": await tool("web_fetch", find, /Method 42/),
		"A search with `read: true`": await tool("web_search", { query: `${kilobytes}`, read: true }, /Method \d/),
		"A page in the browser": await tool("web_fetch", { url: `${site.url}/app/${kilobytes}` }, /Method 1\b/),
		"`/mcp add`": await pi.command({ line: `/mcp add ${entry}`, tells: "It has" }),
		"`/essentials import`, which starts each server": await pi.command({
			line: "/essentials import",
			screen: ["Import into Pi", KEY.enter],
			tells: `Copied ${size.agents} agents`,
		}),
	};
	await pi.stop();
	box.write(MCP_FILE, servers);
	rmSync(box.path("~/.pi/agent/agents/imported"), { recursive: true });
	return figures;
}

async function inSavedSession(box: Sandbox, open: Open, size: Size): Promise<Figures> {
	copyFileSync(box.path(SAVED_SESSION), box.path("~/resumed.jsonl"));
	const { pi, ms } = await start(box, open, ["--session", box.path("~/resumed.jsonl")]);
	const undo = () => pi.command({ line: "/subagents undo", tells: "Took back" });
	const figures = {
		"Pi's whole start, with saved children": ms,
		"Inspecting one": await pi.command({
			line: "/subagents show worker#1",
			screen: ["pgup/pgdn", KEY.esc],
			tells: "Changed.",
		}),
		"The list of patches": await pi.command({ line: "/subagents apply ", tells: "not applied" }),
		'`action: "apply"`': await timeTool(
			box,
			pi,
			call("subagent", { action: "apply", id: "worker#1" }),
			new RegExp(`^Applied .* ${size.changed} files`),
		),
		"`/subagents undo`": await undo(),
		"`/subagents apply`": await pi.command({
			line: "/subagents apply worker#2",
			screen: ["Apply the work", "y"],
			tells: "takes it back",
		}),
	};
	await undo();
	await pi.stop();
	return figures;
}

const suite: Suite = (print) =>
	withSite(async (site) => {
		const options = withUs(site, { subagents: { maxParallel: TENFOLD.children, spawnBudget: TENFOLD.children } });
		Object.assign((options.config as any).web, { fetch: { browser: true } });
		const [usual, tenfold] = [await createSandbox(options), await createSandbox(options)];
		const use = (box: Sandbox, size: Size, open: Open) => async () => ({
			...(await inNewSession(box, open, size, site)),
			...(await inSavedSession(box, open, size)),
		});
		try {
			await fill(usual, USUAL);
			await fill(tenfold, TENFOLD);
			const columns = await inTurn(Object.values(INTERFACES), (open) =>
				interleave({ usual: use(usual, USUAL, open), tenfold: use(tenfold, TENFOLD, open) }, SCALE_ROUNDS),
			);
			for (const name of Object.keys(columns[0].usual)) {
				print([name, ...columns.map((times) => `${round(times.usual[name])} → ${round(times.tenfold[name])}`)]);
			}
		} finally {
			await Promise.all([usual.close(), tenfold.close()]);
		}
	});

export default suite;
