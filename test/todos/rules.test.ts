import { describe, expect, test } from "vitest";
import { prepareCall } from "../../src/todos/arguments.ts";
import { checkDelegable, claim, release } from "../../src/todos/delegation.ts";
import { reportList, restatement } from "../../src/todos/report.ts";
import { planOf } from "./support.ts";

describe("batches", () => {
	test("a plan with dependencies is one call, with generated or chosen ids", () => {
		const plan = planOf("a", { content: "b", blockedBy: [1, 3] }, "c");
		const items = [
			{ content: "d", blockedBy: [10] },
			{ id: 10, content: "e" },
		];
		expect(plan.run({ action: "create", items })).toBe("Created #11 d (needs #10)\nCreated #10 e\n0/5 done.");
	});

	test.each([
		{
			action: "update",
			items: [
				{ id: 1, status: "completed" },
				{ id: 2, status: "in_progress" },
			],
		},
		{ action: "complete", items: [{ id: 2, status: "in_progress" }, { id: 1 }] },
	])("finishing one and starting the next is one call: $action", (args) => {
		const plan = planOf({ content: "a", status: "in_progress" }, { content: "b", blockedBy: [1] }, "c");
		expect(plan.run(args)).toBe("Completed #1\nStarted #2 b\nUnblocked #2\n1/3 done.");
	});

	test("a result repeats only the start of a long text, but all of one that it drops", () => {
		const long = `${"x".repeat(38)}🚀 and the rest`;
		const plan = planOf(long);
		expect(plan.run({ action: "complete", id: 1 })).toBe(`Completed #1 ${"x".repeat(38)}…\n1/1 done.`);
		expect(plan.run({ action: "delete", id: 1 })).toBe(`Dropped #1 ${long}\nNo todos.`);
	});

	test("update changes only what it names, and an empty value removes a field", () => {
		const plan = planOf("a", { content: "b", phase: "p", blockedBy: [1], blocker: "CI" });
		plan.run({ action: "update", id: 2, content: "new", phase: null });
		const kept = { id: 2, content: "new", status: "blocked", blocker: "CI" };
		expect(plan.tasks()[1]).toEqual({ ...kept, phase: "p", blockedBy: [1] });
		plan.run({ action: "update", id: 2, phase: "", blockedBy: [] });
		expect(plan.tasks()[1]).toEqual(kept);
		expect(plan.run({ action: "update", id: 2, content: "new" })).toMatch(/^Nothing changed/);
	});

	test("delete and clear say what they drop, and its ids are not generated again", () => {
		const plan = planOf("a", { content: "b", blockedBy: [3] }, "c");
		expect(plan.run({ action: "delete", id: 3 })).toBe("Updated #2 b\nDropped #3 c\nUnblocked #2\n0/2 done.");
		expect(plan.run({ action: "clear" })).toBe("Dropped #1 a\nDropped #2 b\nNo todos.");
		expect(plan.run({ action: "create", content: "d" })).toMatch(/^Created #4\n/);
	});

	test("sync keeps supplied ids and unnamed fields, knows tasks by their text, and drops the rest", () => {
		const plan = planOf({ content: "a", status: "completed", phase: "p" }, "b", { content: "c", blockedBy: [2] });
		const text = plan.run({ action: "sync", items: ["c", { id: 7, content: "x", status: "blocked" }, { id: 1 }, "y"] });
		expect(text).toContain("Dropped #2 b");
		expect(plan.tasks()).toEqual([
			{ id: 3, content: "c", status: "pending" },
			{ id: 7, content: "x", status: "blocked" },
			{ id: 1, content: "a", status: "completed", phase: "p" },
			{ id: 8, content: "y", status: "pending" },
		]);
		expect(plan.run({ action: "sync", items: [] })).toMatch(/No todos.$/);
	});

	test("a new plan that is synced over the ids of a finished one inherits nothing", () => {
		const plan = planOf({ content: "a", phase: "p" }, { content: "b", blockedBy: [1] });
		plan.run({ action: "complete", items: [1, 2] });
		const items = [
			{ id: 1, content: "x" },
			{ id: 2, content: "y", blocker: "CI" },
		];
		expect(plan.run({ action: "sync", items })).toMatch(/#1 was: a\n#2 was: b\n0\/2 done, 1 blocked.$/);
		expect(plan.tasks()).toEqual([
			{ id: 1, content: "x", status: "pending" },
			{ id: 2, content: "y", status: "blocked", blocker: "CI" },
		]);
	});

	test("bare numbers in sync are ids, not titles", () => {
		const plan = planOf("a", "b", "c");
		plan.run({ action: "sync", items: [3, "#1", "2"] });
		expect(plan.tasks().map(({ content }) => content)).toEqual(["c", "a", "b"]);
	});

	test.each(['[{"id":1,"content":"a"},]', "[{'id': 1}]", "[{id: 1}]", '["a", "b', "[1, 2,]", ['{"id":1']])(
		"broken JSON is refused, and does not become the one task of the list: %j",
		(items) => {
			expect(() => planOf("a").run({ action: "sync", items })).toThrow("JSON that does not parse");
		},
	);

	test.each([
		[
			{ action: "create", items: ["x", { id: 2, content: "y" }] },
			"already has #2. Use update, or number new tasks from 4",
		],
		[{ action: "create", items: ["x", { phase: "p" }] }, 'Item 2 is a new task, so it needs "content"'],
		[{ action: "create", content: " \x1b[2J " }, "is empty"],
		[{ action: "create", content: "x".repeat(2001) }, "2001 characters, and the limit is 2000"],
		[{ action: "create", items: Array(10_001).fill("x") }, "holds 10000 tasks"],
		[{ action: "create", id: 2 ** 53 - 1, content: "x" }, "Leave it out"],
		[
			{ action: "create", content: "x", blockedBy: [8, 1, 9] },
			"names #8, #9, which the list would not have. This call's new tasks would be #4",
		],
		[{ action: "create", content: "x", description: "y" }, 'no field "description"'],
		[{ action: "create", content: "x", items: ["y"] }, 'Put every task in "items"'],
		[{ action: "update", id: 1, blockedBy: [3] }, "#3 → #2 → #1 → #3"],
		[{ action: "update", id: 1, blockedBy: [1] }, "#1 → #1"],
		[{ action: "update", content: "x" }, 'needs the "id"'],
		[{ action: "complete", items: [1, 9] }, "no task #9. The list has #1, #2, #3"],
		[{ action: "complete", items: [1, 1] }, '#1 is in "items" twice'],
		[{ action: "complete", id: "first" }, 'not "first"'],
		[{ action: "complete", id: 1.5 }, "not 1.5"],
		[{ action: "clear", status: "completed" }, "To drop some, use delete"],
		[{ action: "sync" }, 'sync needs "items"'],
		[{ action: "sync", items: [{ id: 2, blockedBy: [1] }] }, "names #1"],
	])("a bad call names its fault (%#)", (args, message) => {
		const plan = planOf("a", { content: "b", blockedBy: [1] }, { content: "c", blockedBy: [2] });
		expect(() => plan.run(args)).toThrow(message);
	});

	test("a chain as long as the list is checked without overflow, and its cycle is named briefly", () => {
		const plan = planOf(...Array.from({ length: 10_000 }, (_, n) => ({ content: "t", blockedBy: n ? [n] : [] })));
		expect(() => plan.run({ action: "update", id: 1, blockedBy: [10_000] })).toThrow(/^.{50,400}$/);
	});
});

describe("statuses", () => {
	test("starting a task returns the active one to pending, and says so", () => {
		const plan = planOf("a", { content: "b", status: "in_progress" }, "c");
		expect(plan.run({ action: "update", id: 1, status: "in_progress" })).toContain("Back to pending: #2 b");
		expect(plan.run({ action: "update", items: [3, 2], status: "in_progress" })).toContain("Only one task");
		expect(plan.statuses()).toEqual(["pending", "in_progress", "pending"]);
	});

	test("a task is unblocked by its last open dependency, completed or abandoned", () => {
		const plan = planOf("a", "b", { content: "c", blockedBy: [1, 2] }, "d");
		plan.run({ action: "block", id: 4, blockedBy: [2] });
		expect(plan.run({ action: "complete", id: 1 })).not.toContain("Unblocked");
		expect(plan.run({ action: "abandon", id: 2 })).toContain("Unblocked #3 c\nUnblocked #4\n1/4 done, 1 abandoned.");
		expect(plan.statuses()).toEqual(["completed", "abandoned", "pending", "pending"]);
	});

	test("unblock lifts the blocker but not dependencies, and reopens nothing", () => {
		const plan = planOf("a", { content: "b", blockedBy: [1], blocker: "CI" }, { content: "c", status: "completed" });
		expect(plan.run({ action: "unblock", items: [2, 3] })).toContain("#2 still needs #1");
		expect(plan.tasks()[1]).toEqual({ id: 2, content: "b", status: "pending", blockedBy: [1] });
		expect(plan.statuses()[2]).toBe("completed");
		plan.run({ action: "reopen", id: 3 });
		expect(plan.statuses()[2]).toBe("pending");
	});

	test.each([
		{ action: "update", id: 1, blocker: "" },
		{ action: "unblock", id: 1, reason: "CI is back" },
	])("lifting the blocker makes the task pending: $action", (args) => {
		const plan = planOf({ content: "a", blocker: "CI" });
		plan.run(args);
		expect(plan.tasks()).toEqual([{ id: 1, content: "a", status: "pending" }]);
	});

	test("list filters by id, status and phase", () => {
		const { list } = planOf({ content: "a", phase: "p" }, { content: "b", status: "completed" }, "c");
		const ids = (...filters) => reportList(list.tasks, filters).tasks.map(({ id }) => id);
		expect([ids(), ids({ status: "pending" }), ids({ phase: "p" }, { id: 2 })]).toEqual([
			[1, 2, 3],
			[1, 3],
			[1, 2],
		]);
	});

	test("a restatement of a long list is cut, and starts with the active task", () => {
		const { list } = planOf(...Array(999).fill("a task of usual length"), { content: "last", status: "in_progress" });
		const text = restatement(list.tasks, "compaction");
		expect(text).toMatch(/In progress:\n {2}#1000 last\n.*More are open: use todo list.\n0\/1000 done.$/s);
		expect(text.length).toBeLessThan(8300);
	});
});

describe("delegation", () => {
	test("delegated tasks run beside each other and the agent's own", () => {
		const plan = planOf({ content: "a", status: "in_progress" }, "b", "c", "d");
		plan.list = claim(claim(plan.list, 1, "scout#1"), 2, "scout#2");
		plan.run({ action: "update", id: 3, status: "in_progress" });
		plan.run({ action: "update", items: [1, 4], status: "in_progress" });
		expect(plan.statuses()).toEqual(["in_progress", "in_progress", "pending", "in_progress"]);
		plan.list = release(release(plan.list, 1, "scout#1"), 2, "scout#2", `timed\nout ${"x".repeat(5000)}`);
		expect(plan.statuses()).toEqual(["completed", "blocked", "pending", "in_progress"]);
		expect(plan.tasks()[1].blocker).toMatch(/^scout#2: timed out x{100,200}…$/);
	});

	test("a decision made while the child was queued or running stands", () => {
		const plan = planOf("a", "b");
		plan.list = claim(plan.list, 1, "scout#1");
		expect(plan.run({ action: "abandon", items: [1, 2] })).toContain("scout#1 keeps running");
		expect(release(plan.list, 1, "scout#1")).toBe(plan.list);
		expect(claim(plan.list, 2, "scout#2")).toBe(plan.list);
	});

	test.each([
		[[9], "no task #9"],
		[[1], "#1 is completed"],
		[[2], "scout#1 is working on task #2"],
		[[3, 3], "Two jobs name task #3"],
	])("%j cannot be delegated", (ids, message) => {
		const list = claim(
			planOf({ content: "a", status: "completed" }, "b", { content: "c", blocker: "x" }).list,
			2,
			"scout#1",
		);
		expect(() => checkDelegable(list, ids)).toThrow(message);
		expect(() => checkDelegable(list, [3])).not.toThrow();
	});
});

test.each([
	[{ action: "create", items: '[{"text":"a","blocked_by":"[1]"}]' }, "create", [{ content: "a", blockedBy: [1] }]],
	[
		{ action: "add", todos: ["a", "[b] c"], phase: "p" },
		"create",
		[
			{ content: "a", phase: "p" },
			{ content: "[b] c", phase: "p" },
		],
	],
	[
		{ action: "update", items: { id: "#2", status: "In-Progress", phase: null } },
		"update",
		[{ id: 2, status: "in_progress" }],
	],
	[
		{ action: "update", id: 3, status: "complete", blockedBy: "#1, 2" },
		"update",
		[{ id: 3, status: "completed", blockedBy: [1, 2] }],
	],
	[{ action: "done", ids: [1, "2"] }, "complete", [{ id: 1 }, { id: 2 }]],
	[{ action: "block", id: 1, reason: "CI", items: [] }, "block", [{ id: 1, blocker: "CI" }]],
	['{"action":"list","items":null}', "list", undefined],
])("loose arguments are understood: %j", (args, action, items) => {
	expect(prepareCall(args)).toEqual({ action, items });
});
