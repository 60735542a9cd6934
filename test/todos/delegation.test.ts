import { expect, test } from "vitest";
import { readConfigFiles } from "../../src/core/config/load.ts";
import type { TodosFeature } from "../../src/core/contracts.ts";
import { Host } from "../../src/core/host.ts";
import { registerTodos } from "../../src/todos/index.ts";
import { Dialogs } from "../../src/ui/dialogs.ts";
import { Panels } from "../../src/ui/panel.ts";
import { startTerminal } from "../harness/terminal.ts";
import { call, sandbox, startRpc } from "../support.ts";
import { notesIn, sessionFile, todo } from "./support.ts";

/** Real Pi with three tasks, and the test in the place of the subagents feature. */
async function start() {
	const box = await sandbox({
		only: [],
		script: [todo("create", ["Alpha", "Beta", { content: "Gamma", status: "in_progress" }])],
	});
	const link = { todos: undefined as TodosFeature, atShutdown: (): unknown => undefined };
	async function extension(api) {
		const loaded = await readConfigFiles(box.cwd);
		const host = new Host(api, loaded);
		link.todos = registerTodos(host, { panels: new Panels(host), dialogs: new Dialogs(host) });
		api.on("session_start", (event, ctx) => host.start(ctx, event.reason));
		api.on("session_shutdown", () => link.atShutdown());
	}
	const pi = await startTerminal(box, { extensions: [extension] });
	// The package's own copy is off, and would take the tool away.
	pi.runtime.session.setActiveToolsByName(["todo"]);
	await pi.prompt();
	return { box, pi, link };
}

test("the panel shows each child on its task, which takes the child's outcome", async () => {
	const { pi, link } = await start();
	await expect(link.todos.checkDelegable([1, 7])).rejects.toThrow("no task #7");
	await link.todos.delegate(1, "scout#1");
	await link.todos.delegate(2, "worker#2");
	await pi.sees("▷ #3 Gamma · paused\n  ▶ #1 Alpha · scout#1\n  ▶ #2 Beta · worker#2");
	expect(await link.todos.settle(1, "scout#1")).toBe("Todo: Completed #1 Alpha · 1/3 done.");
	expect(await link.todos.settle(2, "worker#2", "timed out")).toContain("Blocked #2 Beta");
	await pi.sees("! #2 Beta · worker#2: timed out\n  ✓ #1 Alpha");

	await link.todos.delegate(2, "worker#3");
	await link.todos.delegate(3, "worker#4");
	pi.submit("/todos reopen 2");
	await pi.sees("○ #2 Beta");
	pi.submit("/todos delete 3");
	await pi.loses("▶ #3");
	expect(await link.todos.settle(2, "worker#3")).toContain("left pending");
	expect(await link.todos.settle(3, "worker#4")).toBeUndefined();
});

test("/tree keeps a running child on its own branch only, and leaves no claim of one that ended", async () => {
	const { pi, link } = await start();
	const { session } = pi.runtime;
	const before = session.sessionManager.getLeafId();
	await link.todos.delegate(1, "scout#1");
	await pi.prompt();
	const during = session.sessionManager.getLeafId();
	await session.navigateTree(before);
	await pi.sees("○ #1 Alpha");
	await session.navigateTree(during);
	await pi.sees("▶ #1 Alpha · scout#1");
	await session.navigateTree(before);
	expect(await link.todos.settle(1, "scout#1")).toContain("left pending");
	await session.navigateTree(during);
	await pi.sees("! #1 Alpha · scout#1 ended without reporting back");
});

test("an outcome during shutdown is stored and restated, and one after it is harmless", async () => {
	const { box, pi, link } = await start();
	const old = link.todos;
	await old.delegate(1, "scout#1");
	await old.delegate(2, "scout#2");
	link.atShutdown = () => old.settle(1, "scout#1", "stopped by /reload");
	await pi.runtime.session.reload();
	await old.settle(2, "scout#2");
	await pi.sees("! #1 Alpha · scout#1: stopped by /reload\n  ! #2 Beta · scout#2 ended without reporting back");
	await pi.prompt();
	expect(notesIn(box.model.requests.at(-1))).toEqual([expect.stringContaining("stopped by /reload")]);
});

test("a real child completes its task, and a background one's claim ends with a killed Pi", async () => {
	const turns = [
		todo("create", ["Alpha", "Beta"]),
		call("subagent", { agent: "scout", task: "quick", todo: 1 }),
		call("subagent", { agent: "scout", task: "endless", todo: 2, background: true }),
	];
	const box = await sandbox({ only: ["todos", "subagents"] });
	box.model.play(({ tools, prompts }) => {
		if (tools.includes("todo")) return turns.shift() ?? "Done.";
		return prompts.join().includes("endless") ? new Promise(() => {}) : "Found it.";
	});
	const rpc = startRpc(box);
	expect((await rpc.prompt())[1].text).toContain("Completed #1 Alpha");
	await rpc.waitFor(({ widgetLines }) => widgetLines?.includes("  ▶ #2 Beta · scout#2"));
	const file = await sessionFile(rpc);
	rpc.child.kill("SIGKILL");
	await rpc.exited;
	const listed = await startRpc(box, { args: ["--session", file] }).command("/todos");
	expect(listed).toContain("#2 Beta (blocker: scout#2 ended without reporting back)\nCompleted:\n  #1 Alpha");
});
