import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { complete } from "../../src/todos/command.ts";
import { claim } from "../../src/todos/delegation.ts";
import { STATUSES } from "../../src/todos/schema.ts";
import { card } from "../../src/todos/view/card.ts";
import { panelView } from "../../src/todos/view/panel.ts";
import { PLAIN } from "../../src/ui/frame.ts";
import { fc } from "../support.ts";
import { planOf } from "./support.ts";

const draw = ({ tasks }, width, rows, idle = false) =>
	panelView(tasks, idle).render({ style: PLAIN, width, rows, key: "alt+t" });

const { list } = planOf(
	{ content: "Read the docs", status: "completed", phase: "build" },
	{ content: "Sketch it", status: "completed" },
	{ content: "Wire the activity panel", status: "in_progress", phase: "build" },
	{ content: "Update the README", blockedBy: [3], phase: "docs" },
	{ content: "Tweet", status: "abandoned" },
);

test("the panel shows progress, phases, what a task waits for and what is hidden", () => {
	expect(draw(list, 60, 5)).toEqual([
		"── Todos build 1/2 ────────────────── ▪▪▪▪▪▪▫▫▫▫ 2/5 · alt+t",
		"  ▶ #3 Wire the activity panel · build",
		"  ○ #4 Update the README · needs #3 · docs",
		"  ✓ #1 Read the docs · build",
		"  +2 more (1 completed, 1 abandoned)",
	]);
});

test("only closed tasks are struck through", () => {
	const style = { ...PLAIN, strikethrough: (text) => `~${text}~` };
	const drawn = panelView(list.tasks, false).render({ style, width: 80, rows: 6 }).join("\n");
	expect(drawn.match(/~.*~/g)).toEqual(["~Read the docs~", "~Sketch it~", "~Tweet~"]);
});

test("one row still names the active task", () => {
	expect(draw(list, 40, 1)).toEqual(["── Todos ▶ #3 Wire the activity … ── 2/5"]);
});

test("an idle agent's task is paused, and a child's is not", () => {
	expect(draw(claim(list, 4, "worker#1"), 40, 3, true).slice(1)).toEqual([
		"  ▷ #3 Wire the activity panel · paused",
		"  ▶ #4 Update the README · worker#1",
	]);
});

test("a narrow line keeps its first fact whole", () => {
	const plan = planOf("a", { content: "Implement the tokenizer", status: "in_progress", blockedBy: [1] });
	expect(draw(plan.list, 40, 2, true)[1]).toBe("  ▷ #2 Implement the tokenizer · paused");
	expect(draw(plan.list, 40, 1, true)[0]).toMatch(/▷ #2 Impl.*… · paused ─+ 0\/2$/);
});

test("at any size the panel fits, with the active task and the true total", async () => {
	const content = fc.string({ unit: "grapheme", maxLength: 60 }).map((text) => `t${text}`);
	const item = fc.record(
		{ content, status: fc.constantFrom(...STATUSES), phase: content, blocker: content },
		{ requiredKeys: ["content"] },
	);
	const size = [fc.integer({ min: 1, max: 160 }), fc.integer({ min: 1, max: 12 })] as const;
	await fc.assert(
		fc.property(fc.array(item, { minLength: 1, maxLength: 30 }), ...size, fc.boolean(), (items, width, rows, idle) => {
			const plan = planOf(...items);
			const lines = draw(plan.list, width, rows, idle);
			expect(lines).toHaveLength(Math.min(rows, items.length + 1));
			expect(Math.max(...lines.map(visibleWidth))).toBeLessThanOrEqual(width);
			if (width < 30) return;
			const active = plan.tasks().find(({ status }) => status === "in_progress");
			if (active) expect(lines.join("\n")).toContain(`${idle ? "▷" : "▶"} #${active.id} `);
			expect(lines[0]).toMatch(
				new RegExp(
					` ${plan.statuses().filter((status) => status === "completed").length}/${items.length}( · alt\\+t)?$`,
				),
			);
		}),
		{ numRuns: 300 },
	);
});

test("Tab completes subcommands, and the ids that each can act on", () => {
	const values = (typed) => complete(typed, list).map(({ value }) => value);
	expect(values("d")).toEqual(["done", "delete"]);
	expect(values("done ")).toEqual(["done 3", "done 4"]);
	expect(values("done 3 ")).toEqual(["done 3 4"]);
	expect([values("done 3"), values("clear"), values("add ")]).toEqual([[], [], []]);
});

test("the card of a long change keeps its warning and the progress in view", () => {
	const items = ["a", "b", "c", "d", { content: "e", status: "in_progress", blockedBy: [1] }];
	const text = planOf().run({ action: "create", items });
	expect(card.result({ notes: 1 }, PLAIN, text)).toEqual({
		lines: [
			"0/5 done.",
			"Warning: #5 is in progress but still needs #1.",
			"Created #1 a",
			"Created #2 b",
			"Created #3 c",
		],
		more: "Created #4 d\nCreated #5 e (needs #1) [in_progress]",
	});
	const calls = [
		{ action: "create", items },
		{ action: "complete", items: [1, { id: 2 }] },
		{ items: [null] },
		{ action: "create", content: "Ship it" },
	];
	expect(calls.map((args) => card.call(args).trim())).toEqual([
		"create 5 tasks",
		"complete #1 #2",
		"",
		"create Ship it",
	]);
});
