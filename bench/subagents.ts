/** Delegation beside pi-subagents at its fastest, with children that answer at once, then at ten times the size. */
import { execFileSync } from "node:child_process";
import { setImmediate as nextTick } from "node:timers/promises";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import { call, type ModelRequest, type Reply, type Step } from "../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { KEY, startTerminal } from "../test/harness/terminal.ts";
import { inSandbox, interleave, median, memoryOf, STREAM_MS, type Suite, timed } from "./measure.ts";
import { peer, peerFiles } from "./peers.ts";

const TASK = "Answer at once.";
const ANSWER = "The child's answer.";
const PEER = "pi-subagents";
const isChild = ({ prompts }: ModelRequest) => prompts.some((prompt) => prompt.includes(TASK));
const jobs = (count: number, agent: string) =>
	Array.from({ length: count }, (_, n) => ({ agent, task: `${TASK} ${n}` }));
const ours = (limits = {}): SandboxOptions => ({
	only: ["subagents"],
	config: { subagents: { spawnBudget: 1000, ...limits } },
});

/** Has the parent make one call, and `child` play the children. */
function script(box: Sandbox, args: object, child: Step = () => ANSWER, streamMs = 0) {
	const parent: Reply[] = [{ ...call("subagent", args), streamMs }];
	box.model.play((request) => (isChild(request) ? child(request) : (parent.shift() ?? "Done.")));
}

/** Times a call from the tool's start to its end. One that lacks an answer is no figure. */
async function timeDelegation(box: Sandbox, rpc: Rpc, args: object, answers = 1, child?: Step) {
	script(box, args, child);
	const from = rpc.events.length;
	const [result] = await rpc.prompt();
	if (result.isError || result.text.split(ANSWER).length <= answers) throw new Error(`No answers: ${result.text}`);
	const at = (type: string) =>
		rpc.events.slice(from).find((event) => event.type === type && !event.parentToolCallId).at;
	return at("tool_execution_end") - at("tool_execution_start");
}

/** Timed from the end of the model's reply, so that no loading hides before the tool's start. */
async function timeFirst(box: Sandbox, rpc: Rpc, args: object, streamMs: number) {
	script(box, args, undefined, streamMs);
	const from = box.model.requests.length;
	const [result] = await rpc.prompt();
	if (result.isError || !result.text.includes(ANSWER)) throw new Error(`No answer: ${result.text}`);
	return rpc.events.findLast(({ type }) => type === "tool_execution_end").at - box.model.requests[from].at - streamMs;
}

async function ready(box: Sandbox) {
	const rpc = startRpc(box);
	await rpc.prompt("Hello.");
	const megabytes = () => {
		const { own, children } = memoryOf(rpc.child.pid as number);
		return own + children;
	};
	return { rpc, megabytes };
}

function usualCalls(options: SandboxOptions, one: object, eight: object) {
	return async () => {
		const instant = await inSandbox(options, async (box) => timeFirst(box, (await ready(box)).rpc, one, 0));
		return inSandbox(options, async (box) => {
			const { rpc, megabytes } = await ready(box);
			const first = await timeFirst(box, rpc, one, STREAM_MS);
			const repeats: number[] = [];
			for (let run = 0; run < 3; run++) repeats.push(await timeDelegation(box, rpc, one));
			const parallel = await timeDelegation(box, rpc, eight, 8);
			// Memory is read while children run, in a call of its own, as reading it takes time.
			let peak = 0;
			await timeDelegation(box, rpc, eight, 8, () => {
				peak = Math.max(peak, megabytes());
				return ANSWER;
			});
			return { instant, first, repeat: median(repeats), parallel, peak };
		});
	};
}

/** The least that a child can cost: one of Pi's sessions for each task, with a worker's tools, and nothing around it. */
const FLOOR = `import * as sdk from "@earendil-works/pi-coding-agent";
const extensions = () => ({ extensions: [], errors: [], runtime: sdk.createExtensionRuntime() });
const nothing = () => ({ skills: [], prompts: [], themes: [], agentsFiles: [], diagnostics: [] });
async function answer(task, { cwd, model, modelRegistry }) {
	const loaded = extensions();
	const own = { getExtensions: () => loaded, getSystemPrompt: () => "Work.", getAppendSystemPrompt: () => [] };
	const { session } = await sdk.createAgentSession({
		cwd, model, modelRuntime: modelRegistry.runtime, tools: ["read", "bash", "edit", "write", "grep", "find", "ls"],
		resourceLoader: new Proxy(own, { get: (own, key) => own[key] ?? nothing }),
		sessionManager: sdk.SessionManager.inMemory(cwd), settingsManager: sdk.SettingsManager.inMemory(),
	});
	await session.prompt(task);
	const text = session.getLastAssistantText();
	session.dispose();
	return { type: "text", text };
}
export default (pi) => pi.registerTool({
	name: "subagent", description: "Delegate.", parameters: { type: "object" },
	execute: async (_id, args, _signal, _update, ctx) =>
		({ content: await Promise.all((args.tasks ?? [args]).map(({ task }) => answer(task, ctx))) }),
});`;

async function besidePeer(report: Parameters<Suite>[0]) {
	const theirs = {
		settings: { packages: [peer(PEER)] },
		files: peerFiles(),
	};
	const ourCalls = [jobs(1, "worker")[0], { tasks: jobs(8, "worker") }] as const;
	const { us, them, floor, bare } = await interleave({
		// The peer's workflows run up to 20 children at once.
		us: usualCalls(ours({ maxConcurrency: 8 }), ...ourCalls),
		them: usualCalls(
			theirs,
			{ ...jobs(1, "delegate")[0], async: false },
			{ workflow: "parallel", async: false, args: { tasks: jobs(8, "delegate") } },
		),
		floor: usualCalls({ settings: { packages: [] }, files: { "~/.pi/agent/extensions/floor.ts": FLOOR } }, ...ourCalls),
		// Pi alone grows as it makes requests, so it makes as many turns as the parents do.
		bare: () =>
			inSandbox({ settings: { packages: [] } }, async (box) => {
				const { rpc, megabytes } = await ready(box);
				for (let turn = 0; turn < 11; turn++) await rpc.prompt();
				return { instant: 0, first: 0, repeat: 0, parallel: 0, peak: megabytes() };
			}),
	});
	const beside = (name: string, unit: string, ours: number, value: number, ratio?: number) =>
		report({ name, unit, ours, versus: { name: PEER, value }, goal: ratio ? { ratio } : undefined });
	beside("First call", "ms", us.first, them.first, 10);
	beside("First call, if it takes no time to stream", "ms", us.instant, them.instant);
	beside("A repeat", "ms", us.repeat, them.repeat, 3);
	beside("Eight in parallel", "ms", us.parallel, them.parallel, 10);
	beside("Memory added to Pi while eight run", "MB", us.peak - bare.peak, them.peak - bare.peak, 5);
	const besideFloor = (name: string, ours: number, value: number) =>
		report({ name, unit: "ms", ours, versus: { name: "Pi's sessions alone", value } });
	besideFloor("A repeat, beside its floor", us.repeat, floor.repeat);
	besideFloor("Eight in parallel, beside its floor", us.parallel, floor.parallel);
}

/** A child that reads a file `turns` times, saying a paragraph each time, then ends as `last` does. */
function reader(turns: number, last: Step = () => ANSWER): Step {
	const paragraph = "The parser reads one token at a time and keeps no state between files. ".repeat(6);
	return (request) =>
		request.results.length < turns ? [paragraph, call("read", { path: "notes.txt" })] : last(request);
}
const NOTES = { "notes.txt": "A line of the notes.\n".repeat(100) };

async function largerJobs(report: Parameters<Suite>[0]) {
	const [worker] = jobs(1, "worker");
	const sources = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`src/${n % 30}/${n}.ts`, `// ${n}\n`]));
	const { us } = await interleave({
		us: () =>
			inSandbox({ ...ours({ maxParallel: 80 }), files: { ...NOTES, ...sources } }, async (box) => {
				const identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"];
				for (const args of [["init"], ["add", "-A"], [...identity, "commit", "-m", "start"]]) {
					execFileSync("git", args, { cwd: box.cwd, env: box.env, stdio: "ignore" });
				}
				const { rpc } = await ready(box);
				const time = (args: object, answers = 1, child?: Step) => timeDelegation(box, rpc, args, answers, child);
				await time(worker, 1, reader(1));
				return {
					eight: await time({ tasks: jobs(8, "worker") }, 8),
					eighty: await time({ tasks: jobs(80, "worker") }, 80),
					fewTurns: await time(worker, 1, reader(8)),
					manyTurns: await time(worker, 1, reader(80)),
					longTask: await time({ ...worker, task: TASK + " More detail.".repeat(16_000) }),
					worktree: await time({ ...worker, isolation: "worktree" }),
				};
			}),
	});
	const { process } = await interleave({
		process: () =>
			inSandbox(ours({ runner: "process" }), async (box) => ({
				ms: await timeDelegation(box, (await ready(box)).rpc, worker),
			})),
	});
	report({ name: "80 tasks in one call", unit: "ms", ours: us.eighty, versus: { name: "8 tasks", value: us.eight } });
	report({
		name: "A child of 80 turns",
		unit: "ms",
		ours: us.manyTurns,
		versus: { name: "8 turns", value: us.fewTurns },
	});
	report({ name: "A 200 KB task", unit: "ms", ours: us.longTask });
	report({ name: "A child in a worktree of 1,000 files", unit: "ms", ours: us.worktree });
	report({ name: "First call with the process runner", unit: "ms", ours: process.ms });
}

/** Milliseconds to open the inspector, and from a key to its frame, while every child waits on its model. */
function inspector(children: number, turns: number) {
	return inSandbox({ ...ours({ maxParallel: 16, maxConcurrency: 16 }), files: NOTES }, async (box) => {
		const { promise: allWaiting, resolve } = Promise.withResolvers<void>();
		let waiting = 0;
		const wait = () => {
			if (++waiting === children) resolve();
			return new Promise<Reply>(() => {});
		};
		script(box, { tasks: jobs(children, "worker"), background: true }, reader(turns, wait));
		const pi = await startTerminal(box, { columns: 160, rows: 50 });
		await pi.prompt();
		await allWaiting;
		await pi.sees(`${children} running`);
		async function drawn(key: string, text: string) {
			const from = pi.log.written.length;
			pi.press(key);
			while (!pi.log.written.includes(text, from)) await nextTick();
		}
		const open = await timed(() => drawn(KEY.down, "steer"), 1);
		const key = await timed((run) => drawn(run % 2 ? KEY.up : KEY.down, `${run % 2 ? 1 : 2}/${children}`));
		return { open, key };
	});
}

/** The tokens of a request from its first difference to `cached` on, with tools before messages as providers order them. */
function uncachedTokens(request: ModelRequest, cached: ModelRequest) {
	const parts = ({ body }: ModelRequest): string[] =>
		[body.tools, ...body.messages].map((part) => JSON.stringify(part));
	const [sent, known] = [parts(request), parts(cached)];
	const differs = sent.findIndex((part, index) => part !== known[index]);
	return encode(sent.slice(differs).join("")).length;
}

/** What a fork pays full price for, if the provider has cached its parent's last request. */
async function forkTokens(report: Parameters<Suite>[0]) {
	const line = (n: number) => `Module ${n} parses its input, checks the result and reports each error by line.\n`;
	const notes = Array.from({ length: 580 }, (_, n) => line(n)).join("");
	const { uncached, all } = await inSandbox({ ...ours(), files: { "notes.txt": notes } }, async (box) => {
		const reads = Array(5).fill(call("read", { path: "notes.txt" }));
		const parent = [...reads, call("subagent", { task: TASK, fork: true })];
		box.model.play((request) => (isChild(request) ? ANSWER : (parent.shift() ?? "Done.")));
		await startRpc(box).prompt();
		const fork = box.model.requests.findIndex(isChild);
		const [cached, request] = box.model.requests.slice(fork - 1, fork + 1);
		return { uncached: uncachedTokens(request, cached), all: encode(request.raw).length };
	});
	if (all < 50_000) throw new Error(`The conversation has only ${all} tokens.`);
	report({
		name: "Uncached tokens of a fork from a 50,000-token conversation",
		unit: "tokens",
		ours: uncached,
		versus: { name: "its whole request", value: all },
		goal: { atMost: 2000 },
	});
}

const suite: Suite = async (report) => {
	await forkTokens(report);
	await besidePeer(report);
	await largerJobs(report);
	// The first one loads the views.
	await inspector(2, 1);
	const usual = await inspector(2, 8);
	const large = await inspector(16, 80);
	const versus = (value: number) => ({ name: "2 children of 8 turns", value });
	report({
		name: "Open the inspector on 16 children of 80 turns",
		unit: "ms",
		ours: large.open,
		versus: versus(usual.open),
	});
	report({ name: "A key there, to its frame", unit: "ms", ours: large.key, versus: versus(usual.key) });
};

export default suite;
