import { expect, test } from "vitest";
import { ToolError } from "../../src/core/errors.ts";
import { prepareCall } from "../../src/todos/arguments.ts";
import { claim, release } from "../../src/todos/delegation.ts";
import { EMPTY, isOwnActive } from "../../src/todos/list.ts";
import { reportChange } from "../../src/todos/report.ts";
import { apply, tidy } from "../../src/todos/rules.ts";
import { ACTIONS, STATUSES } from "../../src/todos/schema.ts";
import { encode, replay } from "../../src/todos/storage.ts";
import { fc } from "../support.ts";
import { branchOf, planOf } from "./support.ts";

/** Any other class, such as TypeError, is a bug. */
const REFUSALS = [Error, ToolError];

const id = fc.integer({ min: 1, max: 7 });
const text = fc.constantFrom("a", "b", "é 日本", "x\ny", "\x1b[31mred");
const fields = {
	content: text,
	status: fc.constantFrom(...STATUSES),
	phase: fc.constantFrom("", "build"),
	blockedBy: fc.array(id, { maxLength: 2 }),
	blocker: fc.constantFrom("", "CI"),
};
const items = (required) =>
	fc.array(fc.record({ id, ...fields }, { requiredKeys: [required] }), { minLength: 1, maxLength: 3 });
const step = fc.oneof(
	{
		weight: 4,
		arbitrary: fc.record({ action: fc.constantFrom("create", "create", "create", "sync"), items: items("content") }),
	},
	{ weight: 12, arbitrary: fc.record({ action: fc.constantFrom(...ACTIONS.slice(2, -2)), items: items("id") }) },
	{ weight: 3, arbitrary: fc.record({ job: fc.constantFrom("start", "start", "succeed", "fail"), id }) },
	{ weight: 1, arbitrary: fc.constant({ action: "clear" }) },
);
const steps = fc.array(step, { minLength: 10, maxLength: 60, size: "max" });

/** The list after a step; a refused call leaves it as it was. */
function advance(list, step) {
	if (step.job === "start") return claim(list, step.id, "scout#1");
	if (step.job) return release(list, step.id, "scout#1", step.job === "fail" ? "broke" : undefined);
	try {
		return apply(list, step);
	} catch (error) {
		if (!REFUSALS.includes(error.constructor)) throw error;
		return list;
	}
}

function isSound(tasks) {
	const all: any[] = [...tasks.values()];
	const depth = (id, left) =>
		left > 0 && (tasks.get(id).blockedBy ?? []).every((next) => tasks.has(next) && depth(next, left - 1));
	const isTask = (task) => depth(task.id, all.length) && /^\P{Cc}+$/u.test(task.content);
	return (
		all.filter(isOwnActive).length <= 1 &&
		all.every((task) => isTask(task) && (!task.child || task.status === "in_progress"))
	);
}

test("any sequence of actions keeps the rules, and replays from storage to the same list", async () => {
	let applied = 0;
	await fc.assert(
		fc.property(steps, (sequence: any[]) => {
			let list = planOf("a", "b", "c", "d", "e").list;
			const stored = [encode(EMPTY.tasks, list.tasks)];
			const used = new Set(list.tasks.keys());
			for (const step of sequence) {
				const before = list;
				const frozen = JSON.stringify([...before.tasks]);
				list = advance(before, step);
				expect(JSON.stringify([...before.tasks])).toBe(frozen);
				if (list === before) continue;
				applied++;
				expect(isSound(list.tasks)).toBe(true);
				const report = reportChange(before.tasks, list.tasks, step.action && step);
				for (const id of before.tasks.keys()) {
					if (list.tasks.has(id)) continue;
					expect(["delete", "sync", "clear"]).toContain(step.action);
					expect(report.text).toContain(`Dropped #${id} `);
				}
				for (const { id, content, phase } of list.tasks.values()) {
					const old = before.tasks.get(id);
					const item = step.items?.find((item) => item.id === id);
					if (!old && !item) expect(used.has(id)).toBe(false);
					if (old && !item?.content) expect(content).toBe(old.content);
					if (old && item?.phase === undefined && step.action !== "sync") expect(phase).toBe(old.phase);
					used.add(id);
				}
				const change = encode(before.tasks, list.tasks);
				if (change) stored.push(change);
				const replayed = replay(branchOf(stored));
				expect([...replayed.list.tasks]).toEqual([...list.tasks]);
				expect([replayed.list.nextId, replayed.damaged]).toEqual([list.nextId, 0]);
			}
		}),
		{ numRuns: 300 },
	);
	expect(applied).toBeGreaterThan(1500);
});

test("whatever replaces one entry, the tasks of the other entries survive", async () => {
	const junk = fc.oneof(
		fc.jsonValue(),
		fc.record({ v: fc.constant(1), set: fc.jsonValue(), order: fc.jsonValue() }),
		fc.record({
			v: fc.constant(1),
			set: fc.array(fc.record({ id: fc.constant(3), status: fc.jsonValue(), blockedBy: fc.jsonValue() })),
		}),
	);
	await fc.assert(
		fc.property(junk, (data) => {
			const created = (id) => ({ v: 1, set: [{ id, content: `t${id}`, status: "in_progress", blockedBy: [3] }] });
			const tasks = new Map(replay(branchOf([created(1), data, created(2)])).list.tasks);
			tidy(tasks);
			expect([tasks.get(1)?.content, tasks.get(2)?.content]).toEqual(["t1", "t2"]);
			expect(isSound(tasks)).toBe(true);
		}),
	);
});

test("any arguments give a request or a plain error, and preparing twice changes nothing", async () => {
	const value = fc.oneof(fc.jsonValue(), id, text, fc.constantFrom(...ACTIONS), items("id"));
	const key = fc.constantFrom("action", "items", "ids", "id", "text", "__proto__", ...Object.keys(fields));
	await fc.assert(
		fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(key, value, { maxKeys: 3 })), (args) => {
			let request;
			try {
				request = prepareCall(args);
			} catch (error) {
				return void expect(REFUSALS).toContain(error.constructor);
			}
			expect(prepareCall(request)).toEqual(request);
		}),
		{ numRuns: 1000 },
	);
});
