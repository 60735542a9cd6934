import { generateUnifiedPatch, initTheme } from "@earendil-works/pi-coding-agent";
import { stripTerminalSequences, visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { labelOf, labelSiblings } from "../../src/subagents/jobs/labels.ts";
import { card } from "../../src/subagents/view/card.ts";
import { readUnifiedDiff } from "../../src/subagents/view/rich-text.ts";
import { aloneLines, briefLines, fullLines } from "../../src/subagents/view/summary.ts";
import { PLAIN } from "../../src/ui/frame.ts";
import { fc } from "../support.ts";

initTheme("dark");

function labels(tasks: string[]) {
	const jobs = tasks.map((task) => ({ task }));
	labelSiblings(jobs);
	return jobs.map(labelOf);
}

test.each([
	[
		["Carefully review src/auth.ts.", "Carefully review src/admin.ts.", "Write the docs"],
		["src/auth.ts", "src/admin.ts", "Write the docs"],
	],
	[
		["Summarise chapter 1 of the manual", "Summarise chapter 2 of the manual"],
		["chapter 1", "chapter 2"],
	],
	[
		["Find the flaky test", "Find the flaky test"],
		["Find the flaky test", "Find the flaky test"],
	],
	[
		["Review the change", "Review the change for security"],
		["change", "change for security"],
	],
	[
		["请仔细阅读这个项目的源代码中的登录模块并报告问题", "请仔细阅读这个项目的源代码中的支付系统并报告问题"],
		["登录模块", "支付系统"],
	],
	[
		[`${"Background. ".repeat(500)}\nTopic: tax`, `${"Background. ".repeat(500)}\nTopic: mail`],
		["tax", "mail"],
	],
])("siblings are labelled by what differs: %#", (tasks, expected) => {
	expect(labels(tasks)).toEqual(expected);
});

test("tasks that differ in one word get different labels", async () => {
	const text = fc.string({ unit: fc.constantFrom("a", "b", " ", ". ", "\n"), maxLength: 300, size: "max" });
	const words = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,8}$/), { minLength: 2, maxLength: 8 });
	await fc.assert(
		fc.property(text, words, text, (before, names, after) => {
			expect(new Set(labels(names.map((name) => `${before} ${name} ${after}`))).size).toBe(names.length);
		}),
	);
});

test("each line of a diff gets its number, even one that looks like a header", async () => {
	const file = fc.array(fc.constantFrom("a", "b", "", "-- x", "++ x", "@@ -1 +1 @@", "diff --git a b"));
	await fc.assert(
		fc.property(file, file, (before, after) => {
			const [old, now] = [before, after].map((lines) => lines.map((line) => `${line}\n`).join(""));
			fc.pre(old !== now);
			const files = readUnifiedDiff(generateUnifiedPatch("a/f", old, now) + generateUnifiedPatch("g", old, now));
			expect(files.map(({ path }) => path)).toEqual(["a/f", "g"]);
			for (const line of files[0].lines.filter((line) => line !== "   ...")) {
				const [, sign, number, text] = /^(.) *(\d+) (.*)$/.exec(line);
				expect(text).toBe((sign === "-" ? before : after)[Number(number) - 1]);
			}
		}),
	);
});

test("a child's lines hold no control character of its own, and an expanded card keeps to the width", async () => {
	const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "漢", "# ", "|", "`", "\x1b]0;x\x07", "\x07", "\r") });
	await fc.assert(
		fc.property(text, text, fc.integer({ min: 20, max: 160 }), (answer, path, width) => {
			const diff = generateUnifiedPatch("f", "", answer);
			const files = [{ path, added: 1 }, { path: "f" }];
			const evidence = { files, diff, commands: [{ command: path }], unseenUrls: [path] };
			const child: any = { id: "a#1", status: "done", label: path, answer, tokens: 1, cost: 1, ms: 1, evidence };
			const full = fullLines(child, PLAIN, width);
			expect(full.filter((line) => visibleWidth(line) > width)).toEqual([]);
			const all = [...full, ...aloneLines(child, PLAIN, width), ...briefLines(child, PLAIN, width)];
			expect(all.filter((line) => line.includes("0;x") || /\p{Cc}/u.test(stripTerminalSequences(line)))).toEqual([]);
		}),
	);
});

test("an expanded card leaves out a scratch file's diff, and names the files that have none", () => {
	const diff = generateUnifiedPatch("scratch", "", "x\n") + generateUnifiedPatch('dir/é "a".txt', "", "kept\n");
	const evidence = { files: [{ path: 'dir/é "a".txt' }, { path: "logo.png" }], diff, commands: [], unseenUrls: [] };
	const child: any = { id: "a#1", status: "done", tokens: 0, cost: 0, ms: 0, evidence };
	const shown = stripTerminalSequences(fullLines(child, PLAIN, 80).join("\n"));
	expect(shown).toMatch(/\+1 kept\n {2}No diff is kept for logo.png$/);
	expect(shown).not.toContain("scratch");
});

test("a result from 0.1 still shows its note, and a patch that is gone is said to be", () => {
	const child: any = { id: "a#1", status: "done", note: "Found it.", tokens: 0, cost: 0, ms: 0 };
	expect(aloneLines(child, PLAIN, 80)).toEqual(["✓ a#1", "  Found it."]);
	expect(fullLines({ ...child, patchFile: "missing.patch" }, PLAIN, 80).at(-1)).toContain("no longer kept");
});

test.each([
	[{ agent: "scout", task: "Look", action: "status", isolation: "worktree", id: "" }, "subagent scout Look"],
	[{ subagent_type: "scout", prompt: "Look", run_in_background: true }, "subagent scout (background) Look"],
	[{ task: "Look", prompt: "Other" }, "subagent worker Look"],
])("the card of %j names what runs", (args, title) => {
	const [line] = card.renderCall(args, PLAIN as any, { state: {} } as any).render(80);
	expect(stripTerminalSequences(line).trim()).toBe(title);
});
