/** What the user sees of children's work, in Pi's real terminal UI. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call } from "../support.ts";
import { commitAll, delegate, family, gate, hang, inTurn } from "./support.ts";

const FOR_THE_MODEL = /\[observed\]|subagent\(\{|do not poll|action "resume"|After a further message/;
const edit = (oldText: string, newText: string) => call("edit", { path: "a.txt", edits: [{ oldText, newText }] });
const files = { "a.txt": "one\ntwo\nthree\n" };

test.each(["none", "worktree"])(
	"with isolation %s, a card lists the files and expands to the diff",
	async (isolation) => {
		const box = await family(
			[delegate({ task: "Change it", isolation, check: "echo checked-$((1+1))" })],
			inTurn(edit("two", "2\n2b"), call("write", { path: "b.txt", content: "new\n" }), "## Report\n\nIt is **done**."),
			{ files },
		);
		commitAll(box);
		const pi = await startTerminal(box, { rows: 60 });
		await pi.prompt();
		const collapsed = await pi.sees(/It is done\.\n +a\.txt \+2 -1\n +b\.txt \+1.*\n +✓ check: echo/);
		pi.press(KEY.ctrlO);
		const expanded = await pi.sees(/Report\n.*checked-2.*a\.txt\n +1 one\n +-2 two\n +\+2 2\n +\+3 2b\n.*\+1 new/s);
		expect(collapsed + expanded).not.toMatch(FOR_THE_MODEL);
		await (isolation === "worktree" ? pi.sees("1 patch to apply") : pi.loses("── Subagents"));
		expect(JSON.stringify(pi.results()[0].details).length).toBeLessThan(1000);
	},
);

test("the inspector pairs calls with results, draws an edit, ends a command with its end, and expands", async () => {
	const box = await family(
		[delegate({ task: "Change it" })],
		inTurn([call("read", { path: "a.txt" }), call("bash", { command: "seq 101 125" })], edit("two", "2"), "**Done**"),
		{ files },
	);
	const pi = await startTerminal(box, { rows: 70 });
	await pi.prompt();
	pi.submit("/subagents");
	const screen = await pi.sees("e expand");
	expect(screen).toMatch(/→ read a\.txt\n +one\n +two\n +three\n → bash seq 101 125\n +… 15 earlier lines\n +116/);
	expect(screen).toMatch(/125\n → edit a\.txt\n +1 one\n +-2 two\n +\+2 2\n +3 three\n Done\n a\.txt \+1 -1/);
	pi.press("e");
	await pi.sees(/seq 101 125\n +101\n/);
	pi.press(KEY.ctrlO);
	await pi.sees("15 earlier lines");
});

test("scouts are told apart, whether one call starts them or one each", async () => {
	const task = (name: string) => `You are reviewing a small shop. Read ${name} and report its bugs.`;
	const together = gate();
	let started = 0;
	const box = await family(
		[
			delegate({
				agent: "scout",
				tasks: [task("src/a.ts"), task("src/b.ts"), { task: task("c"), description: "Third" }],
			}),
			[task("x.ts"), task("y.ts")].map((task) => delegate({ agent: "scout", task })),
		],
		async () => {
			if (++started === 5) together.open();
			if (started > 3) await together.opened;
			return "# Findings\nNo `bugs`.";
		},
	);
	const pi = await startTerminal(box, { rows: 50 });
	await pi.prompt();
	await pi.sees(/scout#1 src\/a\.ts · No bugs\.\n.*scout#2 src\/b\.ts · No bugs\.\n.*scout#3 Third · No bugs\./);
	pi.submit("/subagents");
	await pi.sees(/scout#4 x\.ts.*scout#5 y\.ts/s);
});

test.each([80, 40])("at %i by 24, what does not fit of workers and todos is counted", async (columns) => {
	const items = ["One", "Two", "Three", "Four"].map((content) => ({ content }));
	const box = await family(
		[call("todo", { action: "create", items }), delegate({ task: "a", background: true })],
		hang,
		{
			only: ["subagents", "todos"],
		},
	);
	const pi = await startTerminal(box, { columns });
	await pi.prompt();
	expect(await pi.sees("▶ worker#1")).toMatch(/One.*Two.*Three.*Four/s);
	box.parent.push(delegate({ tasks: ["b", "c", "d"], background: true }));
	await pi.prompt();
	const screen = await pi.sees(/4 running.*\+2 more/);
	expect(screen).toMatch(/Todos.*One.*Two.*\+2 more.*Subagents/s);
	expect(screen).not.toMatch(FOR_THE_MODEL);
});

test("a patch keeps a row until it is put away or applied, which takes one Enter", async () => {
	const job = delegate({ tasks: ["2", "II"], isolation: "worktree" });
	const box = await family(
		[job, delegate({ action: "apply", id: "all" })],
		(request) => inTurn(edit("two", request.prompts[0]), "Changed.")(request),
		{ files },
	);
	commitAll(box);
	const pi = await startTerminal(box, { rows: 50 });
	await pi.prompt();
	await pi.sees(/Not applied: 1 file in conflict.*2 patches to apply/s);
	pi.press(KEY.ctrlO);
	expect(await pi.sees("<<<<<<<")).not.toMatch(FOR_THE_MODEL);
	pi.press(KEY.alt("a"));
	await pi.loses("── Subagents");
	pi.press(KEY.alt("a"));
	await pi.sees("2 patches to apply");

	pi.type("/subagents apply worker#");
	await pi.sees(/→ worker#\d/);
	pi.type("2");
	await pi.loses(/→ worker#\d/);
	pi.press(KEY.enter);
	await pi.sees("Apply the work of worker#2?");
	pi.press("y");
	await pi.sees("1 patch to apply");
	expect(readFileSync(box.path("a.txt"), "utf8")).toContain("II");
	pi.submit("/subagents undo");
	await pi.sees("2 patches to apply");
});

test("the inspector says that a child's question waits behind it", async () => {
	const inspecting = gate();
	const ask = call("ask_user_question", { question: "Which one?", options: ["A", "B"] });
	const box = await family([delegate({ task: "Ask", background: true })], () => inspecting.opened.then(() => ask), {
		only: ["subagents", "questions"],
	});
	const pi = await startTerminal(box);
	await pi.prompt();
	pi.submit("/subagents");
	await pi.sees("s steer");
	inspecting.open();
	await pi.sees("A question waits · esc");
	expect(pi.log.written).toContain("notify;Pi;");
	pi.press(KEY.esc);
	await pi.sees("Other (type your own)");
});

test("a child's id is never completed to a longer one", async () => {
	const tasks = Array.from({ length: 5 }, (_, at) => `Job ${at}`);
	const box = await family(
		[delegate({ tasks }), delegate({ tasks: [...tasks.slice(1), "slow"], background: true })],
		(request) => (request.prompts[0] === "slow" ? hang(request) : "Done."),
	);
	const pi = await startTerminal(box);
	await pi.prompt();
	await pi.sees("worker#10 slow");
	pi.type("/subagents cancel worker#");
	await pi.sees("→ worker#");
	pi.type("1");
	await pi.loses("→ worker#");
	pi.press(KEY.enter);
	await pi.sees("Nothing to cancel.");
});
