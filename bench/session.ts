/** Whole sessions with everything on: each tool, command and panel, first and later, in the terminal and over RPC. */
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { startRpc } from "../test/harness/cli.ts";
import { type Call, call, type ModelRequest, type Reply, type Step } from "../test/harness/model.ts";
import { createSandbox, type Sandbox } from "../test/harness/sandbox.ts";
import { KEY } from "../test/harness/terminal.ts";
import { hasRealTools } from "../test/mcp/real-tools.ts";
import { idleCpu, interleave, median, memoryOf, ROUNDS, STREAM_MS, type Suite, timed, upTo } from "./measure.ts";
import { ADAPTER_SETTINGS, PEER_NAMES, peer, peerFiles } from "./peers.ts";
import { realServers } from "./servers.ts";
import { startSite } from "./site.ts";
import { openTerminal } from "./terminal.ts";

const SESSION_ROUNDS = Math.ceil(ROUNDS / 2);
/** Longer than Pi's frame interval and its wait after Esc, so that no step is timed with the one before. */
const SETTLE_MS = 150;
const TASK = "Read the notes.";
const CLICK = { uid: "1", pageId: 1 };
const SIZES = {
	usual: { servers: 5, todos: 100, fetches: 50, children: 2, turns: 8 },
	large: { servers: 50, todos: 1000, fetches: 500, children: 16, turns: 80 },
};
type Size = typeof SIZES.usual;
type Figures = Record<string, number>;

/** Each side's spelling of the `n`th call of each tool, and what each of its commands draws. */
const SIDES = {
	ours: {
		calls: (site: string, n: number) => ({
			todo: call("todo", { action: "create", content: `Step ${n}` }),
			mcp: call("mcp", { action: "call", tool: "mcp__s0__click_0", args: CLICK }),
			web_search: call("web_search", { query: `query ${n}` }),
			web_fetch: call("web_fetch", { url: `${site}/page/0?${n}` }),
			subagent: call("subagent", { agent: "worker", task: TASK }),
		}),
		commands: { "/todos": "esc", "/mcp": "esc", "/web": "esc", "/subagents": "esc", "/essentials": "esc" },
		listTools: "/mcp tools",
	},
	peers: {
		calls: (site: string, n: number) => ({
			todo: call("todo", { action: "create", subject: `Step ${n}` }),
			mcp: call("mcp", { tool: "s0_click_0", args: CLICK }),
			web_search: call("web_search", { query: `query ${n}` }),
			web_fetch: call("fetch_content", { url: `${site}/page/0?${n}` }),
			subagent: call("subagent", { agent: "delegate", task: TASK, async: false }),
		}),
		commands: { "/todos": "Pending", "/mcp": "esc" },
		listTools: "/mcp reconnect",
	},
};
type Side = (typeof SIDES)[keyof typeof SIDES];

/** A call that fails is no figure. */
const SUCCESS = {
	read: /A line/,
	todo: /#\d+/,
	mcp: /"uid"/,
	web_search: /a\.test\/4/,
	web_fetch: /[\s\S]{500}/,
	fetch_content: /[\s\S]{500}/,
	subagent: /Read\.|^Started/m,
};
/** Those that do work of their own, and what each draws. */
const SUBCOMMANDS = {
	"/todos done 1": "done.",
	"/mcp tools s0": "_39 - ",
	"/mcp disable s1": "is disabled",
	"/mcp enable s1": "is enabled",
	"/subagents steer worker#1 Go on": "will read",
	"/web clear": "cleared",
};
const PANEL_KEYS = ["t", "a", "w"];

/** The two ways in which a user reaches Pi. */
const INTERFACES = {
	async terminal(box: Sandbox, args?: string[], readyAt = "1.0M") {
		const pi = openTerminal(box, args);
		await pi.paints(readyAt);
		async function timeKeys(keys: string, drawn: string) {
			await sleep(SETTLE_MS);
			return pi.timeKeys(keys, drawn);
		}
		return {
			pid: pi.pid,
			stop: pi.stop,
			timeKeys,
			prompt: (answer: string) => timeKeys(`go${KEY.enter}`, answer),
			async command(name: string, drawn: string) {
				await sleep(SETTLE_MS);
				pi.press(KEY.paste(name));
				const ms = await timeKeys(KEY.enter, drawn);
				if (drawn === "esc") pi.press(KEY.esc);
				// Pi would not draw the same notice twice in a row.
				else await timeKeys(`${KEY.paste("/session")}${KEY.enter}`, "Tokens");
				return ms;
			},
		};
	},
	async RPC(box: Sandbox, args?: string[]) {
		const rpc = startRpc(box, { args });
		await rpc.send({ type: "get_state" });
		return {
			pid: rpc.child.pid,
			stop: rpc.stop,
			timeKeys: undefined,
			prompt: () => rpc.prompt(),
			command: (name: string) => timed(() => rpc.command(name), 1),
		};
	},
};
type Pi = Awaited<ReturnType<(typeof INTERFACES)[keyof typeof INTERFACES]>>;

let turnCount = 0;
const isChild = ({ prompts }: ModelRequest) => prompts.some((prompt) => prompt.includes(TASK));

/** One turn with these calls. Returns the wait from the end of the model's reply to its next request. */
async function turn(box: Sandbox, pi: Pi, calls: Call[], child: Step = () => "Read."): Promise<number> {
	const answer = `Answer${++turnCount}.`;
	const replies: Reply[] = [calls, answer];
	const asked: ModelRequest[] = [];
	box.model.play((request) => {
		if (isChild(request)) return child(request);
		asked.push(request);
		return replies.shift();
	});
	await pi.prompt(answer);
	const [name, result] = [calls.at(-1).name, asked.at(-1).results.at(-1)];
	if (!SUCCESS[name].test(result)) throw new Error(`${name} gave: ${result}`);
	return asked.at(-1).at - asked[0].at - (calls[0].streamMs ?? 0);
}

async function firstAndLater(name: string, work: (run: number) => Promise<number>): Promise<Figures> {
	const times: number[] = [];
	for (const run of upTo(6)) times.push(await work(run));
	return { [`${name}, first`]: times[0], [`${name}, later`]: median(times.slice(1)) };
}

async function useTools(box: Sandbox, pi: Pi, side: Side, site: string): Promise<Figures> {
	const figures = {};
	for (const tool of Object.keys(side.calls(site, 0))) {
		const use = (n: number) => turn(box, pi, [{ ...side.calls(site, n)[tool], streamMs: n === 1 ? STREAM_MS : 0 }]);
		Object.assign(figures, await firstAndLater(`\`${tool}\``, use));
	}
	return figures;
}

async function useCommands(pi: Pi, side: Side): Promise<Figures> {
	const figures = {};
	for (const [name, drawn] of Object.entries(side.commands)) {
		Object.assign(figures, await firstAndLater(`\`${name}\``, () => pi.command(name, drawn)));
	}
	return figures;
}

async function useSubcommands(pi: Pi): Promise<Figures> {
	const figures = {};
	for (const [line, drawn] of Object.entries(SUBCOMMANDS)) figures[`\`${line}\``] = await pi.command(line, drawn);
	return figures;
}

async function foldPanels(pi: Pi): Promise<Figures> {
	const figures = {};
	for (const key of pi.timeKeys ? PANEL_KEYS : []) {
		Object.assign(figures, await firstAndLater(`\`alt+${key}\``, () => pi.timeKeys(KEY.alt(key), `alt+${key}`)));
	}
	return figures;
}

async function fill(box: Sandbox, pi: Pi, site: string, { todos, fetches, children, turns }: Size) {
	await turn(box, pi, [call("todo", { action: "create", items: upTo(todos).map((n) => ({ content: `Step ${n}` })) })]);
	await turn(
		box,
		pi,
		upTo(fetches).map((n) => call("web_fetch", { url: `${site}/page/1?${n}`, limit: 600 })),
	);
	// The children then wait on their model for good, so that their panel stays live.
	const { promise: allWaiting, resolve } = Promise.withResolvers<void>();
	let waiting = 0;
	const tasks = upTo(children).map(() => ({ agent: "worker", task: TASK }));
	await turn(box, pi, [call("subagent", { tasks, background: true })], ({ results }) => {
		if (results.length < turns) return call("read", { path: "notes.txt" });
		if (++waiting === children) resolve();
		return new Promise(() => {});
	});
	await allWaiting;
}

/** A file of 50 MB, in which a real turn that used each tool is repeated. */
async function longSession(box: Sandbox, site: string): Promise<string> {
	const file = box.path("long.jsonl");
	const pi = await INTERFACES.RPC(box, ["--session", file]);
	await turn(box, pi, [...Object.values(SIDES.ours.calls(site, 1)), call("web_fetch", { url: `${site}/manual/1` })]);
	await pi.stop();
	const session = SessionManager.open(file);
	const messages = session
		.getEntries()
		.flatMap((entry) => (entry.type === "message" && entry.message.role !== "system" ? entry.message : []));
	for (let copy = 0; statSync(file).size < 50 * 2 ** 20; copy++) {
		for (const message of messages)
			session.appendMessage(JSON.parse(JSON.stringify(message).replaceAll("call_", `call${copy}_`)));
	}
	return file;
}

const suite: Suite = async (report) => {
	if (!hasRealTools) return console.log("Skipped: the real tool lists are not on this machine.");
	const site = await startSite();
	const boxes: Sandbox[] = [];

	/** A home whose MCP tool lists are cached, as on every start but the first. */
	async function home(side: Side, size: Size): Promise<Sandbox> {
		const box = await createSandbox({
			settings: side === SIDES.peers ? { packages: PEER_NAMES.map(peer) } : {},
			config: {
				web: { allowedHosts: [site.host], search: { provider: "searxng", searxngUrl: site.url } },
				subagents: { maxParallel: 16, maxConcurrency: 17, spawnBudget: 100 },
			},
			files: { ...peerFiles(site.url), "notes.txt": "A line of the notes.\n".repeat(100) },
		});
		boxes.push(box);
		box.write("~/.pi/agent/mcp.json", { settings: ADAPTER_SETTINGS, mcpServers: realServers(box, size.servers) });
		const rpc = startRpc(box);
		await rpc.command(side.listTools);
		await rpc.stop();
		return box;
	}

	try {
		const ours = await home(SIDES.ours, SIZES.usual);
		const peers = await home(SIDES.peers, SIZES.usual);
		const large = await home(SIDES.ours, SIZES.large);
		const bare = await createSandbox({ settings: { packages: [] } });
		boxes.push(bare);
		const long = await longSession(ours, site.url);
		const lastAnswer = `Answer${turnCount}.`;
		for (const [where, open] of Object.entries(INTERFACES)) {
			const session = (box: Sandbox, work: (pi: Pi) => Promise<Figures>) => async () => {
				const pi = await open(box);
				// Pi's own first tool call is slow, whatever the tool.
				await turn(box, pi, [call("read", { path: "notes.txt" })]);
				const figures = await work(pi).finally(pi.stop);
				box.model.requests.length = 0;
				return figures;
			};
			const whole = (box: Sandbox, side: Side) =>
				session(box, async (pi) => ({
					...(await useTools(box, pi, side, site.url)),
					...(await useCommands(pi, side)),
				}));
			const filled = (box: Sandbox, size: Size) =>
				session(box, async (pi) => {
					await fill(box, pi, site.url, size);
					const memory = memoryOf(pi.pid).own;
					const screens = { ...(await useCommands(pi, SIDES.ours)), ...(await foldPanels(pi)) };
					const tools = Object.entries(await useTools(box, pi, SIDES.ours, site.url));
					// Filling the session has used most tools already.
					const later = Object.fromEntries(tools.filter(([name]) => name.endsWith("later")));
					return { ...screens, ...(await useSubcommands(pi)), ...later, memory };
				});

			const both = await interleave(
				{ ours: whole(ours, SIDES.ours), peers: whole(peers, SIDES.peers) },
				SESSION_ROUNDS,
			);
			for (const [name, value] of Object.entries(both.peers)) {
				const versus = { name: "five peers", value };
				report({ name: `${where}: ${name}`, unit: "ms", ours: both.ours[name], versus, goal: { ratio: 2 } });
			}
			const sized = await interleave(
				{ usual: filled(ours, SIZES.usual), large: filled(large, SIZES.large) },
				SESSION_ROUNDS,
			);
			for (const [name, value] of Object.entries(sized.usual)) {
				const versus = { name: "usual size", value };
				const unit = name === "memory" ? "MB" : "ms";
				report({ name: `${where}, ten times the size: ${name}`, unit, ours: sized.large[name], versus });
			}

			const resume = (box: Sandbox) => async () => {
				const began = performance.now();
				// The footer is drawn before extensions start, and before the transcript.
				const pi = await open(box, ["--session", long], lastAnswer);
				const ms = performance.now() - began;
				await pi.stop();
				return { ms };
			};
			const resumed = await interleave({ ours: resume(ours), bare: resume(bare) }, SESSION_ROUNDS);
			const versus = { name: "bare Pi", value: resumed.bare.ms };
			report({ name: `${where}: resume a 50 MB session`, unit: "ms", ours: resumed.ours.ms, versus });
		}
		if (process.platform === "linux") {
			const [used, unused] = [await INTERFACES.terminal(ours), await INTERFACES.terminal(bare)];
			await useTools(ours, used, SIDES.ours, site.url);
			await useCommands(used, SIDES.ours);
			const [withUs, value] = await Promise.all([idleCpu(used.pid), idleCpu(unused.pid)]);
			report({
				name: "terminal: CPU when idle after all that",
				unit: "ms/s",
				ours: withUs,
				versus: { name: "bare Pi", value },
			});
		}
	} finally {
		await Promise.all(boxes.map((box) => box.close()));
		site.close();
	}
};

export default suite;
