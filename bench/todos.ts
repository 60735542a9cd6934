/** Todos beside @juicesharp/rpiv-todo: calls, session bytes, long lists and long sessions. */
import { readFileSync, statSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { Plan } from "../src/todos/plan.ts";
import { ENTRY_TYPE } from "../src/todos/schema.ts";
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import { call } from "../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { startTerminal } from "../test/harness/terminal.ts";
import { inSandbox, interleave, median, STREAM_MS, type Suite, timeCall, timed, upTo } from "./measure.ts";
import { peer } from "./peers.ts";

const PEER = "rpiv-todo";
const MB = 1024 * 1024;
const title = (id: number) => `Implement step ${id} of the plan`;

/** How each side is set up and called, and how its session holds a list. */
const SIDES = {
	ours: {
		options: () => ({ only: ["todos"] }),
		create: (ids: number[]) => [{ action: "create", items: ids.map((id) => ({ content: title(id) })) }],
		store(session: SessionManager, ids: number[]) {
			session.appendCustomEntry(ENTRY_TYPE, { v: 1, set: ids.map((id) => ({ id, content: title(id) })) });
		},
	},
	peer: {
		options: () => ({ settings: { packages: [peer("@juicesharp/rpiv-todo")] } }),
		create: (ids: number[]) => ids.map((id) => ({ action: "create", subject: title(id) })),
		store(session: SessionManager, ids: number[]) {
			const tasks = ids.map((id) => ({ id, subject: title(id), status: "pending" }));
			appendCall(session, "todo", "Created", { action: "create", params: {}, tasks, nextId: ids.length + 1 });
		},
	},
};
type Side = Omit<(typeof SIDES)[keyof typeof SIDES], "options"> & { options(): SandboxOptions };

/** Pi's own share of a call: a tool that does nothing. */
const IDLE_TOOL = `export default (pi) => pi.registerTool({ name: "todo", label: "todo", description: "Nothing.",
	parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "ok" }] }) });`;
const FLOOR: Side = {
	...SIDES.ours,
	options: () => ({ settings: { packages: [] }, files: { "~/.pi/agent/extensions/idle.ts": IDLE_TOOL } }),
};

/** Both sides take this call. */
const setStatus = (id: number, status: string) => ({ action: "update", id, status });

function appendCall(session: SessionManager, name: string, text: string, details?: object) {
	const id = `call_${session.getLeafId()}`;
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost };
	const source = { api: "openai-completions", provider: "scripted", model: "main", usage, stopReason: "toolUse" };
	const messages: any[] = [
		{ role: "assistant", content: [{ type: "toolCall", id, name, arguments: {} }], ...source },
		{ role: "toolResult", toolCallId: id, toolName: name, content: [{ type: "text", text }], details, isError: false },
	];
	for (const message of messages) session.appendMessage({ ...message, timestamp: Date.now() });
}

function newSession(box: Sandbox) {
	const session = SessionManager.create(box.cwd, box.path("sessions"));
	session.appendMessage({ role: "user", content: "go", timestamp: Date.now() });
	return session;
}

async function startReady(box: Sandbox, file: string) {
	const rpc = startRpc(box, { args: ["--session", file] });
	await rpc.send({ type: "get_state" });
	return rpc;
}

/**
 * `gap` is what the user waits: from one request to the model, over the call, to the next. `call` is the tool alone,
 * which for us includes storing the change, while Pi stores the peer's after the call has ended.
 */
async function laterCalls(box: Sandbox, rpc: Rpc, ids: number[]) {
	const times = { call: [], gap: [] };
	for (const id of ids) {
		times.call.push((await timeCall(box, rpc, "todo", setStatus(id, "completed"))).ms);
		const [before, after] = box.model.requests.slice(-2);
		times.gap.push(after.at - before.at);
	}
	return { call: median(times.call), gap: median(times.gap) };
}

const calls = (side: Side) =>
	inSandbox(side.options(), async (box) => {
		const rpc = await startReady(box, box.path("session.jsonl"));
		// Pi's own first tool call is slow, whatever the tool.
		await timeCall(box, rpc, "read", { path: box.write("note.txt", "note") });
		box.model.play([{ ...call("todo", side.create([1])[0]), streamMs: STREAM_MS }]);
		if ((await rpc.prompt())[0].isError) throw new Error("The first call failed.");
		const [before, after] = box.model.requests.slice(-2);
		const first = after.at - before.at - STREAM_MS;
		for (const id of upTo(15)) await timeCall(box, rpc, "todo", side.create([id + 1])[0]);
		return { first, ...(await laterCalls(box, rpc, upTo(15))) };
	});

/** 40 tasks taken to done in the fewest calls that the side allows, or with a call for every step. */
const wholePlan = (side: Side, batched: boolean) =>
	inSandbox(side.options(), async (box) => {
		const ids = upTo(40);
		const steps = ids.flatMap((id) => [setStatus(id, "in_progress"), setStatus(id, "completed")]);
		const pairs = upTo(41).map((id) => ({
			action: "update",
			items: steps.slice(Math.max(0, 2 * id - 3), 2 * id - 1).map(({ id, status }) => ({ id, status })),
		}));
		const turns = batched ? [...side.create(ids), ...pairs] : [...ids.flatMap((id) => side.create([id])), ...steps];
		box.model.play([turns.map((args) => call("todo", args))]);
		const file = box.path("session.jsonl");
		const results = await (await startReady(box, file)).prompt();
		if (results.some(({ isError }) => isError)) throw new Error("A call of the plan failed.");
		const lines = readFileSync(file, "utf8").split("\n");
		const entries = lines.filter((line) => line.includes(`"customType":"${ENTRY_TYPE}"`)).join("\n");
		const said = results.map(({ text, details }) => JSON.stringify(text) + (JSON.stringify(details) ?? ""));
		return Buffer.byteLength(entries + said.join("")) / 1000;
	});

const longList = (side: Side) =>
	inSandbox(side.options(), async (box) => {
		const session = newSession(box);
		side.store(session, upTo(1000));
		const rpc = await startReady(box, session.getSessionFile());
		return laterCalls(box, rpc, upTo(15));
	});

/** From launch until Pi has listed the todos of a 50 MB session. Without a side: until bare Pi answers. */
const longSession = (side?: Side) =>
	inSandbox(side?.options() ?? { settings: { packages: [] } }, async (box) => {
		const session = newSession(box);
		side?.store(session, upTo(40));
		const file = session.getSessionFile();
		for (const _ of upTo(5000)) appendCall(session, "read", "A line of a file that was read.\n".repeat(300));
		if (statSync(file).size < 50 * MB) throw new Error("The session is under 50 MB.");
		const start = performance.now();
		const rpc = await startReady(box, file);
		if (side && !(await rpc.command("/todos")).includes(title(40))) throw new Error("The list was not restored.");
		return { ms: performance.now() - start };
	});

/** In Pi's real terminal UI: a change, its entry on disk, and the frame that shows it. */
const changeAndRedraw = (count: number) =>
	inSandbox({ only: ["todos"] }, async (box) => {
		const session = newSession(box);
		SIDES.ours.store(session, upTo(count));
		let tui: any;
		const spy = (api) =>
			api.on("session_start", (_event, { ui }) =>
				ui.setWidget("spy", (given) => {
					tui = given;
					return { render: () => [], invalidate() {} };
				}),
			);
		const pi = await startTerminal(box, { resume: session.getSessionFile(), extensions: [spy] });
		const tool = pi.runtime.session.getToolDefinition("todo");
		const ms = await timed(async (run) => {
			const request = tool.prepareArguments(setStatus(count - run, "in_progress"));
			await tool.execute("call", request, undefined, undefined, undefined);
			tui.renderNow();
		}, 51);
		await pi.sees(`#${count - 50} ${title(count - 50)}`);
		pi.submit("/todos");
		await pi.sees("esc close");
		const key = await timed(() => {
			pi.press("j");
			tui.renderNow();
		}, 51);
		return { ms, key };
	});

/** The worst case: every entry of the session is one of ours. */
async function restore(entries: number) {
	const session = SessionManager.inMemory();
	for (const n of upTo(entries)) {
		const id = (n % 1000) + 1;
		const change = n <= 1000 ? { id, content: title(id) } : { id, status: n % 3 ? "completed" : "pending" };
		session.appendCustomEntry(ENTRY_TYPE, { v: 1, set: [change] });
	}
	const host: any = { pi: { on: () => () => {} }, report() {} };
	const ctx: any = { sessionManager: session };
	return timed(() => {
		if (new Plan(host, ctx).list.tasks.size !== 1000) throw new Error("Tasks are missing.");
	}, 5);
}

const suite: Suite = async (report) => {
	const beside = (name: string, unit: string, ours: number, value: number, goal?: any) =>
		report({ name, unit, ours, versus: { name: PEER, value }, goal });
	const sideBySide = <Figures extends Record<string, number>>(run: (side: Side) => Promise<Figures>) =>
		interleave({ ours: () => run(SIDES.ours), peer: () => run(SIDES.peer), floor: () => run(FLOOR) });

	const small = await sideBySide(calls);
	beside("First call, from the end of the reply to the next request", "ms", small.ours.first, small.peer.first, {
		ratio: 2,
	});
	beside("Later call", "ms", small.ours.call, small.peer.call, { atMost: 10 });
	beside("Later call, request to request", "ms", small.ours.gap, small.peer.gap);
	const floor = (ours: number, value: number) =>
		report({ name: "The same, beside Pi's own time", unit: "ms", ours, versus: { name: "an idle tool", value } });
	floor(small.ours.gap, small.floor.gap);
	const long = await sideBySide(longList);
	beside("A call with 1,000 tasks", "ms", long.ours.call, long.peer.call, { atMost: 10 });
	beside("The same, request to request", "ms", long.ours.gap, long.peer.gap, { ratio: 2 });
	floor(long.ours.gap, long.floor.gap);

	const peerBytes = await wholePlan(SIDES.peer, false);
	beside("Session growth, 40 tasks in 42 batched calls", "KB", await wholePlan(SIDES.ours, true), peerBytes, {
		atMost: 30,
	});
	beside("Session growth, 40 tasks in 120 calls", "KB", await wholePlan(SIDES.ours, false), peerBytes, { atMost: 30 });

	const resumed = await interleave({
		ours: () => longSession(SIDES.ours),
		peer: () => longSession(SIDES.peer),
		bare: () => longSession(),
	});
	beside("Resume a 50 MB session and list its todos", "ms", resumed.ours.ms, resumed.peer.ms);
	report({
		name: "The same, beside Pi's own time",
		unit: "ms",
		ours: resumed.ours.ms,
		versus: { name: "bare Pi", value: resumed.bare.ms },
	});

	const [hundred, thousand] = [await changeAndRedraw(100), await changeAndRedraw(1000)];
	const smaller = (value: number) => ({ name: "100 tasks", value });
	report({
		name: "A change and its redraw, 1,000 tasks",
		unit: "ms",
		ours: thousand.ms,
		versus: smaller(hundred.ms),
		goal: { atMost: 5 },
	});
	report({
		name: "A key in /todos and its redraw, 1,000 tasks",
		unit: "ms",
		ours: thousand.key,
		versus: smaller(hundred.key),
		goal: { atMost: 5 },
	});
	report({ name: "Restore 10,000 entries", unit: "ms", ours: await restore(10_000), goal: { atMost: 50 } });
	report({ name: "Restore 100,000 entries", unit: "ms", ours: await restore(100_000), goal: { atMost: 500 } });
};

export default suite;
