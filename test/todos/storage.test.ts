import { mkdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { expect, test } from "vitest";
import { afterCompaction } from "../../src/todos/reminder.ts";
import { replay } from "../../src/todos/storage.ts";
import { call, runJson, sandbox, startRpc } from "../support.ts";
import { branchOf, notesIn, sessionFile, sessionLines, todo } from "./support.ts";

/** A session as release 0.1 wrote it. Never edit it: every later release must open it. */
const VERSION_1 = `{"type":"session","version":3,"id":"01900000-0000-7000-8000-000000000001","timestamp":"2027-01-01T10:00:00.000Z","cwd":"CWD"}
{"type":"message","id":"a0","parentId":null,"timestamp":"2027-01-01T10:00:01.000Z","message":{"role":"user","content":"plan it","timestamp":1798797601000}}
{"type":"custom","customType":"essentials-todos","data":{"v":1,"set":[{"id":1,"content":"Read the docs","status":"in_progress"},{"id":2,"content":"Build it","phase":"build","blockedBy":[1]},{"id":3,"content":"Ship it","status":"blocked","blockedBy":[2],"blocker":"CI"},{"id":4,"content":"Blog"},{"id":5,"content":"Review"},{"id":6,"content":"Spare"}]},"id":"a1","parentId":"a0","timestamp":"2027-01-01T10:00:02.000Z"}
{"type":"custom","customType":"essentials-todos","data":{"v":1,"set":[{"id":1,"status":"completed"},{"id":2,"status":"in_progress"}]},"id":"a2","parentId":"a1","timestamp":"2027-01-01T10:00:03.000Z"}
{"type":"custom","customType":"essentials-todos","data":{"v":1,"set":[{"id":4,"status":"abandoned"}]},"id":"a3","parentId":"a2","timestamp":"2027-01-01T10:00:04.000Z"}
{"type":"custom","customType":"essentials-todos","data":{"v":1,"set":[{"id":3,"status":"pending","blocker":null}],"drop":[6],"order":[1,2,5,3,4],"by":"user"},"id":"a4","parentId":"a3","timestamp":"2027-01-01T10:00:05.000Z"}
{"type":"custom","customType":"essentials-todos","data":{"v":1,"set":[{"id":5,"status":"in_progress","child":"reviewer#1"}]},"id":"a5","parentId":"a4","timestamp":"2027-01-01T10:00:06.000Z"}
`;

async function resume(text) {
	const box = await sandbox({ only: ["todos"] });
	const file = box.write("old.jsonl", text.replace('"CWD"', JSON.stringify(box.cwd)));
	return { box, file, rpc: startRpc(box, { args: ["--session", file] }) };
}

test("a version-1 session opens, and the task of a child that died with Pi is blocked", async () => {
	const { box, rpc } = await resume(VERSION_1);
	expect((await rpc.command("/todos")).split("\n")).toEqual([
		"In progress:",
		"  #2 Build it (phase: build)",
		"Blocked:",
		"  #5 Review (blocker: reviewer#1 ended without reporting back)",
		"Pending:",
		"  #3 Ship it (needs #2)",
		"Completed:",
		"  #1 Read the docs",
		"Abandoned:",
		"  #4 Blog",
		"1/5 done, 1 blocked, 1 abandoned.",
	]);
	expect(await rpc.command("/todos add More")).toContain("Created #7\n");
	await rpc.prompt();
	expect(notesIn(box.model.requests[0])).toEqual([expect.stringContaining("ended without reporting back")]);
});

test("a line cut short and an entry of a later format lose only themselves, and are reported", async () => {
	const lines = VERSION_1.split("\n");
	lines[4] = lines[4].slice(0, 70);
	lines[6] = lines[6].replace('"v":1', '"v":2');
	const { rpc } = await resume(lines.join("\n"));
	const listed = await rpc.command("/todos");
	expect(listed).toContain("Pending:\n  #5 Review\n  #3 Ship it (needs #2)\n  #4 Blog\nCompleted:\n  #1 Read the docs");
	expect(rpc.notices()[0]).toMatch(/skipped 1 entry of this session.*\n.*1 entry that a newer release wrote/);
});

test("a damaged row loses only itself, and a later change brings its task back", () => {
	const { list, damaged } = replay(
		branchOf([
			{
				v: 1,
				set: [
					{ id: 1, content: 7 },
					{ id: 2, content: "b\x1b[2J" },
					{ id: 3, status: "odd" },
				],
			},
			{ v: 1, set: [{ id: 1, status: "completed" }] },
		]),
	);
	expect([...list.tasks.values()]).toEqual([
		{ id: 2, content: "b", status: "pending" },
		{ id: 1, content: "(text lost from the session file)", status: "completed" },
	]);
	expect([damaged, list.nextId]).toEqual([1, 4]);
});

test("40 tasks of 80 characters taken to done, a call for each step, add under 30 KB with their results", async () => {
	const ids = Array.from({ length: 40 }, (_, index) => index + 1);
	const script = [
		ids.map((id) => todo("create", [`Implement step ${id} of the plan`.padEnd(80, ", and test it")])),
		ids.flatMap((id) => [todo("update", [{ id, status: "in_progress" }]), todo("complete", [id])]),
	];
	const box = await sandbox({ only: ["todos"], script });
	const file = box.path("session.jsonl");
	const { results } = await runJson(box, "go", ["--session", file]);
	expect(results.at(-1).text).toContain("40/40 done.");
	const entries = sessionLines(file).filter((line) => line.includes('"essentials-todos"'));
	const said = results.map(({ text, details }) => JSON.stringify(text) + (JSON.stringify(details) ?? ""));
	expect(entries).toHaveLength(120);
	expect(Buffer.byteLength(entries.join("\n") + said.join(""))).toBeLessThan(30_000);
});

test("the list follows codemode, /todos clear, fork, /new and resume", async () => {
	const code = `const made = await tools.todo({ action: "create", items: [{ content: "a" }, { content: "b" }] });
		return (await tools.todo({ action: "complete", id: made.tasks[0].id })).completed + " of " + made.total;`;
	const box = await sandbox({
		only: ["todos"],
		settings: { defaultTools: ["+codemode"] },
		script: [call("codemode", { code })],
	});
	const rpc = startRpc(box);
	expect((await rpc.prompt("first"))[0].text).toContain("1 of 2");
	expect(rpc.ui("setWidget").at(-1).widgetLines).toEqual([
		expect.stringMatching(/Todos ─+ ▪{5}▫{5} 1\/2/),
		"  ○ #2 b",
		"  ✓ #1 a",
	]);
	await rpc.prompt("second");
	const file = await sessionFile(rpc);
	expect(await rpc.command("/todos clear")).toBe("Dropped #1 a\nDropped #2 b\nNo todos.");
	expect(rpc.ui("setWidget").at(-1).widgetLines).toBeUndefined();

	const { messages } = (await rpc.send({ type: "get_fork_messages" })).data;
	await rpc.send({ type: "fork", entryId: messages.at(-1).entryId });
	expect(await rpc.command("/todos")).toBe("Pending:\n  #2 b\nCompleted:\n  #1 a\n1/2 done.");
	await rpc.send({ type: "new_session" });
	expect(rpc.ui("setWidget").at(-1).widgetLines).toBeUndefined();
	expect(await rpc.command("/todos")).toBe("No todos.");

	await rpc.send({ type: "switch_session", sessionPath: file });
	await rpc.prompt("third");
	expect(notesIn(box.model.requests.at(-1))).toEqual([expect.stringMatching(/The user changed.*\nNo todos\.$/)]);
	expect(await rpc.command("/todos add c")).toContain("Created #3\n");
	expect(rpc.events.filter(({ type }) => type === "extension_error")).toEqual([]);
});

test("a session file that cannot be written refuses the change and names the cause", async () => {
	const { rpc, file } = await resume(VERSION_1);
	const before = await rpc.command("/todos");
	renameSync(file, `${file}.aside`);
	mkdirSync(file);
	expect(await rpc.command("/todos clear")).toMatch(/session file cannot be written: E[A-Z]+.*Nothing was changed/);
	expect(await rpc.command("/todos")).toBe(before);
	rmdirSync(file);
	renameSync(`${file}.aside`, file);
	await rpc.command("/todos done 2");
	expect(readFileSync(file, "utf8")).toContain('{"v":1,"set":[{"id":2,"status":"completed"}],"by":"user"}');
});

test("the compaction note keeps its place as the conversation grows, and never splits a call from its result", () => {
	const at = (role, timestamp): any => ({ role, timestamp });
	const kept = [at("system", 60), at("compactionSummary", 50), at("assistant", 40), at("toolResult", 50)];
	const first = afterCompaction(kept, 50, "note");
	expect(first.map(({ role }) => role).slice(-2)).toEqual(["toolResult", "custom"]);
	expect(afterCompaction([...kept, at("assistant", 50), at("toolResult", 70)], 50, "note").slice(0, 5)).toEqual(first);
});
