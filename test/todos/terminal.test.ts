import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, sandbox } from "../support.ts";
import { notesIn, todo } from "./support.ts";

const panelOf = (screen) => /── Todos.*(\n {2}\S.*)*/.exec(screen)[0].split("\n");

test("at 40x15 the panel shows #14 of 14, paused once the agent stops, and folds by key and command", async () => {
	const items = Array.from({ length: 14 }, (_, n) => ({
		content: `Step ${n + 1}`,
		status: n === 13 ? "in_progress" : "pending",
	}));
	const reply = Promise.withResolvers<string>();
	const box = await sandbox({ only: ["todos"], script: [todo("create", items), () => reply.promise] });
	const pi = await startTerminal(box, { columns: 40, rows: 15 });
	expect(pi.screen()).not.toContain("Todos");
	pi.submit("go");
	expect(panelOf(await pi.sees("▶ #14 Step 14"))).toHaveLength(3);
	pi.press(KEY.esc);
	await pi.sees("▷ #14 Step 14 · paused");
	const ctrlShiftT = "\x1b[116;6u";
	for (const toggle of [() => pi.press(KEY.alt("t")), () => pi.press(ctrlShiftT), () => pi.submit("/todos toggle")]) {
		toggle();
		expect(panelOf(await pi.sees("── Todos ▷ #14"))).toHaveLength(1);
		toggle();
		await pi.sees("  ○ #1 Step 1");
	}
	pi.submit("/todos clear");
	await pi.loses("── Todos");
});

test("at 80x24 beside a running subagent, every task is shown or counted", async () => {
	const turns = [
		todo("create", ["a", "b", "c", "d", "e"]),
		call("subagent", { agent: "scout", task: "x", background: true }),
	];
	const box = await sandbox({ only: ["todos", "subagents"] });
	box.model.play(({ tools }) => (tools.includes("todo") ? (turns.shift() ?? "Done.") : new Promise(() => {})));
	const pi = await startTerminal(box);
	await pi.prompt();
	const panel = panelOf(await pi.sees(/Done\.[\s\S]*── Subagents/)).join("\n");
	expect(panel.match(/○ #/g).length + Number(/\+(\d) more/.exec(panel)[1])).toBe(5);
});

test("configured keys replace the defaults, and a finished plan leaves when the agent stops", async () => {
	const reply = Promise.withResolvers<string>();
	const script = [todo("create", ["Alpha"]), "Planned.", todo("complete", [1]), () => reply.promise];
	const box = await sandbox({ only: ["todos"], config: { keys: { todos: ["alt+k"] } }, script });
	const pi = await startTerminal(box);
	await pi.prompt();
	await pi.sees(/▫{10} 0\/1 · alt\+k\n {2}○ #1 Alpha/);
	pi.press(KEY.alt("t"), KEY.alt("k"));
	await pi.sees("── Todos ○ #1");
	pi.press(KEY.alt("k"));
	const turn = pi.prompt();
	await pi.sees(/── Todos finished.*\n {2}✓ #1 Alpha/);
	reply.resolve("Done.");
	await turn;
	await pi.loses("── Todos");
	await pi.runtime.session.reload();
	pi.submit("/todos toggle");
	expect(await pi.sees("no task is open")).not.toContain("── Todos");
	pi.submit("/todos add Beta");
	await pi.sees("  ○ #2 Beta\n  ✓ #1 Alpha");
});

test("a routine card is one line, dropped work gets a second, and neither shows the model's text", async () => {
	const script = [
		todo("create", ["Alpha", { content: "Beta", blockedBy: [1] }]),
		todo("unblock", [2]),
		todo("sync", [1]),
	];
	const pi = await startTerminal(await sandbox({ only: ["todos"], script }), { rows: 50 });
	await pi.prompt();
	expect(await pi.sees("Done.")).toMatch(
		/todo create 2 tasks.*\n+ todo unblock #2.*\n+ todo sync.*\n Dropped unfinished: #2 Beta.*\n+ Done/,
	);
	pi.press(KEY.ctrlO);
	expect(await pi.sees("#2 Beta · pending")).not.toContain("blockedBy");
});

test("the open /todos screen follows the agent's changes", async () => {
	const reply = Promise.withResolvers<any>();
	const box = await sandbox({ only: ["todos"], script: [() => reply.promise] });
	const pi = await startTerminal(box);
	const turn = pi.prompt();
	pi.submit("/todos");
	await pi.sees("No todos.");
	reply.resolve(todo("create", ["Alpha"]));
	await turn;
	expect((await pi.sees("❯ ○ #1 Alpha")).match(/── Todos/g)).toHaveLength(1);
});

test("/todos ticks, reopens, adds, deletes and undoes; the list follows /reload and /tree", async () => {
	const box = await sandbox({ only: ["todos"], script: [todo("create", ["Alpha", "Beta"])] });
	const pi = await startTerminal(box, { rows: 30 });
	await pi.prompt();
	const { session } = pi.runtime;
	const planned = session.sessionManager.getLeafId();
	pi.submit("/todos");
	expect((await pi.sees("Pending (2)\n❯ ○ #1 Alpha")).match(/── Todos/g)).toHaveLength(1);
	pi.press(" ");
	await pi.sees("❯ ○ #2 Beta\n Completed (1)\n  ✓ #1 Alpha");
	pi.press(KEY.down, " ");
	await pi.sees("Pending (2)");
	pi.press("a");
	await pi.sees("New task");
	pi.submit("Gamma");
	await pi.sees("❯ ○ #3 Gamma");
	pi.press(KEY.up, "d");
	await pi.loses("○ #2 Beta");
	pi.press("u");
	await pi.sees("❯ ○ #2 Beta");
	pi.press(KEY.up, "d", KEY.esc);
	await pi.loses("esc close");
	await pi.sees("  ○ #2 Beta\n  ○ #3 Gamma");

	await session.reload();
	expect(panelOf(await pi.sees("○ #3")).slice(1)).toEqual(["  ○ #2 Beta", "  ○ #3 Gamma"]);
	await pi.prompt();
	expect(notesIn(box.model.requests.at(-1))).toEqual([expect.stringContaining("#2 Beta\n  #3 Gamma")]);
	const edited = session.sessionManager.getLeafId();

	await session.navigateTree(planned);
	await pi.sees("○ #1 Alpha\n  ○ #2 Beta");
	await pi.prompt();
	expect(notesIn(box.model.requests.at(-1))).toEqual([]);
	await session.navigateTree(edited);
	await pi.sees("○ #3 Gamma");
	await session.navigateTree(planned, { summarize: true });
	await pi.prompt();
	expect(notesIn(box.model.requests.at(-1))).toEqual([expect.stringContaining("#1 Alpha\n  #2 Beta")]);
});
