import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { call, runJson, runPi, sandbox } from "../support.ts";

test("single-item calls work in real Pi, and the tool stays within its tokens", async () => {
	const calls = [
		{ action: "create", content: "Implement feature", phase: "build" },
		{ action: "create", content: "Add repository tests", phase: "verify", blockedBy: [1] },
		{ action: "update", id: 2, status: "in_progress" },
		{ action: "block", id: 2, blocker: "Waiting for CI" },
		{ action: "complete", id: 1 },
		{ action: "list" },
		{ action: "complete", id: 9 },
	];
	const box = await sandbox({ only: ["todos"], script: calls.map((args) => call("todo", args)) });
	const { results, stderr } = await runJson(box);
	expect(stderr).toBe("");
	expect(results.map(({ text }) => text.split("\n"))).toEqual([
		["Created #1 (phase: build)", "0/1 done."],
		["Created #2 (phase: verify; needs #1)", "0/2 done."],
		[
			"Started #2 Add repository tests (phase: verify; needs #1)",
			"Warning: #2 is in progress but still needs #1.",
			"0/2 done.",
		],
		["Blocked #2 Add repository tests (phase: verify; needs #1; blocker: Waiting for CI)", "0/2 done, 1 blocked."],
		["Completed #1 Implement feature", "#2 needs no other task now, but is still blocked.", "1/2 done, 1 blocked."],
		[
			"Blocked:",
			"  #2 Add repository tests (phase: verify; blocker: Waiting for CI)",
			"Completed:",
			"  #1 Implement feature (phase: build)",
			"1/2 done, 1 blocked.",
		],
		["There is no task #9. The list has #1, #2. Nothing was changed."],
	]);
	expect(results.at(-1).isError).toBe(true);
	const declared = box.model.requests.map(({ body }) =>
		JSON.stringify(body.tools.find((tool) => tool.function.name === "todo").function),
	);
	expect(new Set(declared).size).toBe(1);
	expect(encode(declared[0]).length, declared[0]).toBeLessThanOrEqual(250);
});

test("a session without todos loads only what registers the tool", async () => {
	const box = await sandbox({ only: ["todos"], env: { JITI_DEBUG: "1" } });
	const { stdout, stderr } = await runJson(box);
	const loaded = new Set((stdout + stderr).match(/(?<=src[\\/]todos[\\/])[\w\\/]+\.ts/g));
	expect([...loaded].sort()).toEqual(["arguments.ts", "index.ts", "schema.ts", "view/card.ts"]);
});

test("the rules load while the model writes its first call", async () => {
	const box = await sandbox({
		only: ["todos"],
		env: { JITI_DEBUG: "1" },
		script: [call("todo", { action: "none" })],
	});
	const { stdout, stderr, results } = await runJson(box);
	// The call is refused before it runs, so nothing else asks for them.
	expect(results[0].isError).toBe(true);
	expect(stdout + stderr).toMatch(/todos[\\/]plan\.ts/);
});

test("/todos works in print mode, and explains a wrong use", async () => {
	const box = await sandbox({ only: ["todos"] });
	const commands = ["add Ship  it", "done #1", "", "done", "done x", "clear 1", "toggle"].map(
		(text) => `/todos ${text}`,
	);
	const { stderr } = await runPi(box, ["-p", ...commands]);
	expect(stderr.trim().split("\n")).toEqual([
		"Created #1",
		"0/1 done.",
		"Completed #1 Ship it",
		"1/1 done.",
		"Completed:",
		"  #1 Ship it",
		"1/1 done.",
		"Name the tasks, as in /todos done 2 3.",
		'A task id is a whole number from 1, not "x".',
		"/todos clear acts on the whole list, and takes nothing after it.",
		"This mode has no panels.",
	]);
	expect(box.model.requests).toEqual([]);
});
