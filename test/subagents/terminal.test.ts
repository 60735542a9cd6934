import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter } from "node:path";
import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { Child } from "../../src/subagents/children/child.ts";
import { Fleet } from "../../src/subagents/children/fleet.ts";
import { fleetPanel } from "../../src/subagents/view/panel.ts";
import { Transcript } from "../../src/subagents/view/transcript.ts";
import { PLAIN } from "../../src/ui/frame.ts";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, fc } from "../support.ts";
import { commitAll, delegate, family, gate, hang, inTurn } from "./support.ts";

test("the panel opens the inspector, where a child is steered, cancelled, resumed and applied", async () => {
	const reply = gate<string>();
	const box = await family(
		[delegate({ agent: "worker", tasks: ["first job", "second job"], isolation: "worktree", background: true })],
		(request) =>
			request.prompts[0] === "second job"
				? hang(request)
				: inTurn(
						["\x1b]0;title\x07Writing.", call("write", { path: "made.txt", content: "made\n" })],
						() => reply.opened,
						({ prompts }) => `Heard ${prompts.at(-1)}`,
					)(request),
	);
	commitAll(box);
	const pi = await startTerminal(box);
	await pi.prompt();
	await pi.sees(/2 running · 2\/16 spawned.*\n.*worker#1 first job · thinking +1\.1k · \$0\.002/);
	pi.submit("/subagents toggle");
	await pi.loses("first job · thinking");
	pi.press(KEY.left);
	await pi.sees("first job · thinking");
	pi.press("x", KEY.left, "y");
	await pi.sees(/^yx$/m);
	pi.press(KEY.right, KEY.backspace, KEY.backspace, KEY.down);
	await pi.sees(/❯ ▶ worker#1.*│.*│ Writing\.\n.*│ → write made\.txt/s);
	expect(pi.log.written).not.toContain("title\x07");

	pi.type("sleft\r");
	await pi.sees("› left (not read yet)");
	reply.open("Written.");
	await pi.sees(/Heard left.*made\.txt \+1/s);
	pi.press(KEY.down, "x");
	await pi.sees("You cancelled it.");
	await expect.poll(() => box.asParent().at(-1)?.prompts.at(-1)).toContain("worker#1 done");
	await pi.sees("r resume");
	pi.type("r\r");
	await pi.sees("worker#2 running");
	pi.press("x");
	await pi.sees("worker#2 cancelled");
	pi.press(KEY.up);
	pi.type("rright\r");
	await pi.sees(/Heard right.*a apply/s);
	pi.press("a");
	await pi.sees(/Apply the work of worker#1\?.*\+made/s);
	expect(existsSync(box.path("made.txt"))).toBe(false);
	pi.press("y");
	await pi.sees("Applied the work");
	expect(readFileSync(box.path("made.txt"), "utf8")).toBe("made\n");
});

test("Esc stops foreground children only, and does not lose a background result", async () => {
	const answer = gate<string>();
	const box = await family(
		[
			delegate({ agent: "scout", task: "quick", background: true }),
			delegate({ agent: "scout", task: "slow", background: true }),
			delegate({ agent: "scout", task: "slow" }),
		],
		(request) => (request.prompts[0] === "quick" ? answer.opened : hang(request)),
	);
	const pi = await startTerminal(box, { rows: 40 });
	const turn = pi.prompt();
	await pi.sees("3 running · 3/16");
	answer.open("Quick answer.");
	await pi.sees("2 running · 3/16");
	pi.press(KEY.esc);
	await turn;
	await pi.sees(/It was interrupted.*background result.*Quick answer.*1 running/s);
	expect(box.asParent()).toHaveLength(3);

	pi.submit("/model");
	await pi.sees("other");
	pi.press(KEY.down, KEY.esc);
	await pi.loses("other");
	pi.submit("/subagents");
	await pi.sees("s steer");
	await pi.runtime.newSession();
	await pi.loses("Subagents");
});

test("a Herdr pane follows the conversation, by command and by key", async () => {
	const reply = gate<string>();
	const box = await family(
		[delegate({ agent: "scout", task: "$(private task)", background: true })],
		() => reply.opened,
	);
	const script = `#!/bin/sh\nprintf '%s|' "$@" >> "$HOME/calls"; echo >> "$HOME/calls"\necho '{"result":{"pane":{"pane_id":"w1:p2"}}}'`;
	chmodSync(box.write("~/bin/herdr", script), 0o755);
	box.env.PATH = box.path("~/bin") + delimiter + box.env.PATH;
	const pi = await startTerminal(box);
	await pi.prompt();
	pi.submit("/subagents pane");
	await pi.sees("not running inside Herdr");
	process.env.HERDR_ENV = "1";
	pi.submit("/subagents pane 1");
	await pi.sees("Opened scout#1");
	const calls = () => readFileSync(box.path("~/calls"), "utf8").trim().split("\n");
	expect(calls()[0]).toBe(`pane|split|--current|--direction|right|--cwd|${box.cwd}|--no-focus|`);
	const path = /^pane\|run\|w1:p2\|tail -n \+1 -f '([^']+)'\|$/.exec(calls()[1])?.[1] as string;
	reply.open("Found it.");
	await expect.poll(() => readFileSync(path, "utf8")).toBe("scout#1\n› $(private task)\nFound it.\n[scout#1 done]\n");
	pi.submit("/subagents");
	await pi.sees("h pane");
	pi.press("h");
	await expect.poll(calls).toHaveLength(4);
});

function fleetOf(tasks: string[]) {
	const fleet = new Fleet();
	fleet.children.push(
		...tasks.map((task, index) => new Child(index + 1, { agent: { name: "探す" }, task } as any, { cwd: "." })),
	);
	return fleet;
}

test("the panel keeps to any size, and draws no control character", async () => {
	const tasks = fc.array(fc.string({ unit: "binary" }), { minLength: 1, maxLength: 9 });
	await fc.assert(
		fc.property(tasks, fc.integer({ min: 1, max: 160 }), fc.integer({ min: 1, max: 8 }), (texts, width, rows) => {
			const lines = fleetPanel(fleetOf(texts), "1/16 spawned").render({ style: PLAIN, width, rows, key: "alt+a" });
			expect(lines.length).toBeLessThanOrEqual(rows);
			expect(lines.filter((line) => visibleWidth(line) > width || /\p{Cc}/u.test(line))).toEqual([]);
		}),
	);
});

test("the panel's title ends with its keys, folded or not", () => {
	const title = (width: number, rows: number) =>
		fleetPanel(fleetOf(["task"]), "1/16 spawned").render({ style: PLAIN, width, rows, key: "alt+a" })[0];
	expect(title(80, 1)).toMatch(/^── Subagents 1 queued · 1\/16 spawned ─+ \+1 more · ↓ open · alt\+a$/);
	expect(title(80, 4)).toMatch(/^── Subagents 1 queued · 1\/16 spawned ─+ ↓ open · alt\+a$/);
	expect(title(40, 4)).toBe("── Subagents 1 queued · 1/16 spawned ─ ↓");
	expect(title(39, 4)).toMatch(/^── Subagents 1 queued ─+ ↓$/);
});

test("scrolling a transcript shows what slicing all of its lines would", async () => {
	const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 8 });
	await fc.assert(
		fc.property(sizes, fc.array(fc.integer({ min: -12, max: 12 })), (lengths, moves) => {
			const [child] = fleetOf(["task"]).children;
			const texts = lengths.map((length, message) => Array.from({ length }, (_, line) => `${message}.${line}`));
			for (const lines of texts)
				child.messages.push({ role: "assistant", content: [{ type: "text", text: lines.join("\n") }] } as any);
			const all = texts.flat();
			const transcript = new Transcript(PLAIN, 40);
			let end = all.length;
			let bookmark;
			for (const by of moves) {
				bookmark = transcript.scroll(child, 5, by, bookmark);
				end = Math.min(all.length, Math.max(5, end + by));
				expect(transcript.lines(child, 5, bookmark)).toEqual(all.slice(Math.max(0, end - 5), end));
			}
		}),
	);
});

test("a gate's dialog over the inspector stops the child's clock, and the inspector alone does not", async () => {
	const inspecting = gate();
	const box = await family(
		[delegate({ agent: "worker", tasks: ["gated", "hung"], background: true })],
		(request) =>
			request.prompts[0] === "hung"
				? hang(request)
				: inTurn(() => inspecting.opened.then(() => call("ls")), call("bash", { command: "sleep 60" }))(request),
		{ limits: { timeoutMs: 3000 } },
	);
	const asking = (pi) =>
		pi.on("tool_call", async ({ toolName }, ctx) => void (toolName === "ls" && (await ctx.ui.confirm("May it?", ""))));
	const pi = await startTerminal(box, { extensions: [asking] });
	await pi.prompt();
	pi.submit("/subagents");
	await pi.sees("s steer");
	inspecting.open();
	await pi.sees("May it?");
	await expect.poll(() => box.asChildren().find(({ prompts }) => prompts[0] === "hung")?.signal.aborted).toBe(true);
	pi.press(KEY.enter);
	await pi.sees(/bash sleep 60.*It reached the time limit/s);
});
