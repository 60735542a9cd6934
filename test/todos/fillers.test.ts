/** Calls from models that fill in every declared field, and from those that write another tool's fields. */
import { expect, test } from "vitest";
import { prepareCall } from "../../src/todos/arguments.ts";
import { STATUSES } from "../../src/todos/schema.ts";
import { call, runJson, sandbox } from "../support.ts";
import { planOf } from "./support.ts";

const BLANK = { id: 0, content: "", status: "keep", phase: "", blockedBy: [], blocker: "" };
const NULLS = Object.fromEntries(Object.keys(BLANK).map((name) => [name, null]));
const start = () => planOf("a", { content: "b", phase: "p", blockedBy: [1], blocker: "CI" });

function after(action, items) {
	const plan = start();
	return [plan.run({ action, items }), plan.tasks()];
}

test.each<[string, object]>([
	["create", { content: "c" }],
	["create", { id: 7, content: "c", status: "in_progress", blockedBy: [2] }],
	["update", { id: 2, status: "in_progress" }],
	["update", { id: 2, content: "new" }],
	["sync", { id: 2 }],
	["sync", { content: "b" }],
	["block", { id: 1, blocker: "why" }],
	...["complete", "reopen", "unblock", "abandon", "delete"].map((action): [string, object] => [action, { id: 2 }]),
])("%s %j does the same with every other field filled in", (action, item) => {
	for (const blank of [BLANK, NULLS, { ...BLANK, status: "", blockedBy: [0] }]) {
		expect(after(action, [{ ...blank, ...item }])).toEqual(after(action, [item]));
	}
});

test.each(["complete", "reopen", "block", "unblock", "abandon"])(
	"%s wins over the status of a filled item",
	(action) => {
		for (const status of STATUSES) {
			expect(after(action, [{ ...BLANK, id: 2, status }])).toEqual(after(action, [{ id: 2 }]));
		}
	},
);

test("complete wins over a lone pending, and a blank id or content is unset in any item", () => {
	expect(after("complete", [{ id: 2, status: "pending" }])).toEqual(after("complete", [2]));
	expect(after("complete", [{ id: 2, content: "", phase: "" }])).toEqual(after("complete", [2]));
	expect(after("create", [{ id: 0, content: "c" }])).toEqual(after("create", ["c"]));
});

test("a change of status erases neither phase nor dependencies, though only those two were filled in", () => {
	const item = { id: 2, status: "in_progress" };
	expect(after("update", [{ ...item, phase: "", blockedBy: [] }])).toEqual(after("update", [item]));
	expect(after("update", [{ id: 2, phase: "", blockedBy: [] }])[0]).not.toMatch(/phase|needs #/);
});

test("an item of fillers is no item, and never makes sync drop the list", () => {
	expect(prepareCall({ action: "list", items: [BLANK] })).toEqual({ action: "list" });
	expect(after("clear", [{ ...BLANK, status: "pending" }])[1]).toEqual([]);
	for (const items of [[BLANK], [{}], {}, ""]) expect(() => after("sync", items)).toThrow('sync needs "items"');
});

test.each([{ id: 1 }, { ...BLANK, id: 1 }])("an update that names no field is told which to give: %j", (item) => {
	expect(() => after("update", [item])).toThrow("Give its new status, content, phase, blockedBy or blocker");
});

test("a filled update that only tries to empty a field is told how to", () => {
	const [text] = after("update", [{ ...BLANK, id: 2, content: "b" }]);
	expect(text).toMatch(/^Nothing changed.\nTo remove a phase/);
});

test("real Pi takes a filled plan, and one written as Claude writes it", async () => {
	const todos = [{ content: "Run tests", status: "in_progress", activeForm: "Running tests" }];
	const calls = [
		{ action: "create", items: [{ ...BLANK, content: "Run tests", phase: "p" }] },
		{ todos },
		{ action: "update", taskId: "1", status: "completed", activeForm: "Running tests" },
	];
	const { results } = await runJson(
		await sandbox({ only: ["todos"], script: calls.map((args) => call("todo", args)) }),
	);
	expect(results.map(({ text }) => text.split("\n")[0])).toEqual([
		"Created #1 (phase: p)",
		"Started #1 Run tests (phase: p)",
		"Completed #1",
	]);
});
