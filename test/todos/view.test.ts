import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { todosCommand } from "../../src/todos/command.ts";
import { claim } from "../../src/todos/delegation.ts";
import { STATUSES } from "../../src/todos/schema.ts";
import { todoCard } from "../../src/todos/view/card.ts";
import { panelView } from "../../src/todos/view/panel.ts";
import { complete } from "../../src/ui/command.ts";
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
	expect(draw(list, 40, 1)).toEqual(["── Todos ▶ #3 Wire the acti… ── +4 · 2/5"]);
});

test("with no row to spare, the title counts the tasks that are not shown", () => {
	expect(draw(list, 80, 2)[0]).toMatch(/─ \+4 more · ▪+▫+ 2\/5 · alt\+t$/);
	expect(draw(list, 40, 3)[0]).toMatch(/─ \+3 more · 2\/5$/);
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
	expect(draw(plan.list, 40, 1, true)[0]).toMatch(/▷ #2 Im.*… · paused ─+ \+1 · 0\/2$/);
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
			const listed = lines.filter((line) => /^(── Todos| ) [▶▷!○✓✗] /.test(line)).length;
			const counted = Number(
				/^ {2}\+(\d+) more|─ \+(\d+)( more)? · /m.exec(lines.join("\n"))?.slice(1).find(Boolean) ?? 0,
			);
			if (width >= 40 && !lines[0].includes("finished")) expect(listed + counted).toBe(items.length);
			expect(lines[0]).toMatch(
				new RegExp(
					` ${plan.statuses().filter((status) => status === "completed").length}/${items.length}( · alt\\+t)?$`,
				),
			);
		}),
		{ numRuns: 300 },
	);
});

test("Tab completes subcommands, and the ids that each can act on", async () => {
	const command = todosCommand({ list } as any, undefined, undefined);
	const values = async (typed) => (await complete(command, typed)).map(({ value }) => value);
	expect(await values("d")).toEqual(["done ", "delete "]);
	expect(await values("done ")).toEqual(["done 3", "done 4"]);
	expect(await values("done 3 ")).toEqual(["done 3 4"]);
	expect(await values("done #3, #")).toEqual(["done #3, #4"]);
	for (const whole of ["done 3", "clear", "add "]) expect(await values(whole)).toEqual([]);
});

test.each([
	[{ action: "create", items: ["a", "b"] }, "create 2 tasks"],
	[{ action: "create", content: "Ship it" }, "create Ship it"],
	[{ action: "complete", items: [1, { id: 2, status: "in_progress" }] }, "complete #1, #2 in progress"],
	[{ action: "update", items: [{ id: 2, status: "keep", content: "" }] }, "update #2"],
	[{ action: "update", items: '[{"id"' }, "update"],
	[{ items: [null] }, ""],
])("the card's title for %j", (args, title) => expect(todoCard.call(args).trim()).toBe(title));
