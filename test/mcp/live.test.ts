import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, runJson, sandbox, startRpc } from "../support.ts";
import { fixture, isAlive, logged } from "./servers.ts";
import { USER, use } from "./support.ts";

async function start(mcpServers: object, options = {}) {
	const box = await sandbox({ only: ["mcp"], files: { [USER]: { mcpServers } }, ...options });
	const user = { agrees: true };
	const rpc = startRpc(box, { answer: ({ options }) => options?.at(-1) ?? user.agrees });
	await rpc.prompt();
	const edit = (changes: object) => box.write(USER, { mcpServers: { ...mcpServers, ...changes } });
	async function run(...calls) {
		box.model.play(calls);
		return (await rpc.prompt()).map(({ text }) => text);
	}
	return { box, rpc, user, edit, run, asked: () => rpc.ui("confirm").map(({ message }) => message) };
}

test("an edit restarts only what changed, and reaches the model in a message under the same prefix", async () => {
	const { box, edit, run, asked } = await start({ same: fixture(), changed: fixture({}, "1"), gone: fixture({}, "2") });
	const [same, changed, gone] = await run(use("same_pid"), use("changed_pid"), use("gone_pid"));
	edit({ changed: { ...fixture({}, "1"), env: { TOKEN: "hunter2" } }, gone: undefined, added: fixture({}, "3") });
	const after = await run(use("same_pid"), use("changed_pid"), use("added_pid"));
	expect([after[0], isAlive(changed), isAlive(gone)]).toEqual([same, false, false]);
	expect(after.slice(1).map(isAlive)).toEqual([true, true]);
	expect(asked()).toEqual([expect.stringMatching(/^changed has changed\n.*TOKEN to ••••••\nadded is new\n {2}runs /s)]);
	const [first, last] = [box.model.requests[0], box.model.requests.at(-1)];
	expect(last.prompts.join()).toContain("The MCP servers are now: same, changed, added. The settings of changed");
	expect([last.body.tools, last.system]).toEqual([first.body.tools, first.system]);
});

test("a server that the model writes does not run without a yes, which is asked for once", async () => {
	const { box, rpc, user, run, asked } = await start({ a: fixture() });
	const log = box.path("~/log");
	const content = JSON.stringify({ mcpServers: { b: { ...fixture({ log }), lifecycle: "eager" } } });
	user.agrees = false;
	const results = await run(call("write", { path: box.path(USER), content }), use("b_pid"), use("b_pid"));
	expect(results[2]).toContain("only the user can confirm");
	expect([logged(log, "start"), asked().length]).toEqual([[], 1]);
	user.agrees = true;
	expect(await rpc.command("/mcp confirm b")).toContain("b may run.");
	expect(await run(use("b_args"))).toEqual(["{}"]);
});

test("without a user, a server that is new since start never runs", async () => {
	const box = await sandbox({ only: ["mcp"], files: { [USER]: { mcpServers: { a: fixture() } } } });
	const log = box.path("~/log");
	const content = JSON.stringify({ mcpServers: { a: fixture({ log }) } });
	box.model.play([call("write", { path: box.path(USER), content }), use("a_pid")]);
	expect((await runJson(box)).results[1].isError).toBe(true);
	expect(logged(log, "start")).toEqual([]);
});

test("a stricter entry applies at once, and a looser one asks", async () => {
	const { rpc, user, edit, run, asked } = await start({ a: fixture(), off: { ...fixture({}, "1"), enabled: false } });
	const [pid] = await run(use("a_pid"));
	edit({ a: { ...fixture(), excludeTools: ["a_args"] } });
	const [hidden, samePid] = await run(use("a_args"), use("a_pid"));
	expect([hidden === "{}", samePid, asked()]).toEqual([false, pid, []]);
	user.agrees = false;
	edit({ off: fixture({}, "1") });
	expect(await run(use("a_args"))).not.toEqual(["{}"]);
	expect(asked()).toEqual([
		expect.stringMatching(/a has lost a restriction.*before: does not offer a_args\noff was turned on/s),
	]);
	expect(await rpc.command("/mcp")).toMatch(/\na +needs approval/);
});

test("a running call ends although its server is removed", async () => {
	const { box, rpc, edit } = await start({});
	const log = box.path("~/log");
	edit({ a: fixture({ log }) });
	box.model.play([use("a_ask", { method: "ping", waitFor: box.path("go") })]);
	const results = rpc.prompt();
	await expect.poll(() => logged(log, "tools/call"), { timeout: 30_000 }).toHaveLength(1);
	edit({});
	expect(await rpc.command("/mcp")).toContain("No MCP server");
	box.write("go", "");
	expect((await results)[0]).toMatchObject({ isError: false, text: "{}" });
});

test("a half-written file changes nothing, and an edited project file needs consent again", async () => {
	const { box, rpc, run, asked } = await start({ a: fixture() });
	const [pid] = await run(use("a_pid"));
	box.write(USER, '{"mcpServers": {');
	box.write(".mcp.json", { mcpServers: { p: fixture({}, "1") } });
	expect(await run(use("a_pid"), use("p_args"))).toEqual([pid, expect.stringContaining("only the user can approve")]);
	expect(rpc.notices().join()).toMatch(/The edit to .*mcp.json was skipped: line 1/);
	await rpc.command("/essentials approve");
	expect([await run(use("p_args")), asked().length]).toEqual([["{}"], 1]);
	box.write(".mcp.json", { mcpServers: { p: fixture({}, "2") } });
	expect(await run(use("p_args"))).toEqual([expect.stringContaining("only the user can approve")]);
});

test("with the built-in off and a broken file, /mcp is the hub with the error, and follows the repair", async () => {
	const box = await sandbox({ only: ["mcp"], files: { [USER]: '{"mcpServers": {,}}' } });
	const pi = await startTerminal(box);
	pi.submit("/mcp");
	await pi.sees(/MCP servers[\s\S]*Add a server[\s\S]*mcp.json was skipped: line 1/);
	pi.press(KEY.esc);
	await pi.loses("MCP servers");
	box.write(USER, { mcpServers: { a: fixture() } });
	pi.submit("/mcp");
	await pi.sees("a is new");
	pi.press(KEY.up, KEY.enter);
	await pi.sees(/❯ ○ a +idle/);
	expect(box.model.requests).toEqual([]);
});

test("when every server is broken, a search opens with the causes", async () => {
	const { run } = await start({ a: fixture({ fail: "no license" }), b: { url: "${NO_URL}" } });
	for (const text of await run(...["x", "y"].map((query) => call("mcp", { action: "search", query })))) {
		expect(text).toMatch(/^MCP server "a".*no license.*NO_URL is not set.*There is no tool to search.$/s);
	}
});

const RELOAD = 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() })';

test.each([
	["/new", (rpc) => rpc.send({ type: "new_session" })],
	["/reload", (rpc) => rpc.command("/again")],
])("%s does not stand for a yes to what the model wrote", async (_name, restart) => {
	const files = { [USER]: { mcpServers: { a: fixture() } }, "~/.pi/agent/extensions/again.ts": RELOAD };
	const { box, rpc, user, run, asked } = await start({}, { files });
	const log = box.path("~/log");
	const content = JSON.stringify({ mcpServers: { a: fixture(), b: { ...fixture({ log }), lifecycle: "eager" } } });
	user.agrees = false;
	await run(call("write", { path: box.path(USER), content }));
	for (const round of [1, 2]) {
		await restart(rpc);
		expect(await run(use("a_args"), use("b_pid"))).toEqual(["{}", expect.stringContaining("only the user can")]);
		expect([logged(log, "start"), asked().length]).toEqual([[], round]);
	}
	user.agrees = true;
	await rpc.command("/mcp confirm b");
	await restart(rpc);
	expect([await run(use("b_args")), asked().length]).toEqual([["{}"], 3]);
});

test("/new does not stand for a yes to an edit of pi-essentials.json", async () => {
	const { box, rpc, user, asked } = await start({}, { only: ["mcp"], config: { mcp: true } });
	user.agrees = false;
	box.write("~/.pi/agent/pi-essentials.json", { web: true, subagents: false, todos: false, questions: false });
	for (const _session of [1, 2]) {
		await rpc.send({ type: "new_session" });
		await rpc.prompt();
		expect(box.model.requests.at(-1).tools).not.toContain("web_fetch");
	}
	expect(asked()).toEqual(["web.enabled: false → true"]);
});

test("a child process starts no server from the files", async () => {
	const options = {
		only: ["mcp", "subagents"],
		config: { subagents: { runner: "process" } },
		settings: { extensions: [] },
	};
	const { box, user, run } = await start({ a: fixture() }, options);
	const log = box.path("~/log");
	const content = JSON.stringify({ mcpServers: { b: { ...fixture({ log }), lifecycle: "eager" } } });
	user.agrees = false;
	const results = await run(call("write", { path: box.path(USER), content }), call("subagent", { task: "Say done" }));
	expect([results.length, logged(log, "start")]).toEqual([2, []]);
});

test("logging out of a disabled server that the model wrote runs none of its commands", async () => {
	const { box, run } = await start({ a: fixture() });
	const b = { url: "http://127.0.0.1:1/mcp", enabled: false, oauth: { clientId: "!echo id > ran; echo id" } };
	const write = call("write", { path: box.path(USER), content: JSON.stringify({ mcpServers: { b } }) });
	const [, outcome] = await run(write, call("mcp", { action: "logout", server: "b" }));
	expect([outcome, existsSync(box.path("ran"))]).toEqual(["No sign-in to b was stored.", false]);
});
