import { expect, test } from "vitest";
import { sandbox, startRpc } from "../support.ts";
import { notesIn, sessionFile, todo } from "./support.ts";

const PLAN = todo("create", [{ content: "Old", status: "completed" }, "Parse", "Print"]);

/** The provider's cache holds only if a request starts with the whole of the one before. */
function expectSamePrefix(earlier, later) {
	expect(later.body.messages.slice(0, earlier.body.messages.length)).toEqual(earlier.body.messages);
}

test("the user's changes are restated once, idle or mid-run, and start no turn", async () => {
	const box = await sandbox({ only: ["todos"], script: [PLAN] });
	const rpc = startRpc(box);
	const { requests } = box.model;
	await rpc.prompt();
	await rpc.command("/todos done 2");
	await rpc.command("/todos add Test");
	await rpc.prompt();
	await rpc.prompt();
	expect(requests.map((request) => notesIn(request).length)).toEqual([0, 0, 1, 1]);
	expect(notesIn(requests[3])[0]).toMatch(/not a request.\]\nPending:\n {2}#3 Print\n {2}#4 Test\n2\/4 done.$/);

	const meanwhile = (command, reply) => () => rpc.command(command).then(() => reply);
	box.model.play([
		meanwhile("/todos delete 4", todo("update", [{ id: 3, status: "in_progress" }])),
		meanwhile("/todos add Late", "Done."),
	]);
	await rpc.prompt();
	expect(requests).toHaveLength(6);
	expect(notesIn(requests[5])[1]).toMatch(/In progress:\n {2}#3 Print\n2\/3 done.$/);
	await rpc.prompt();
	expect(notesIn(requests[6])).toHaveLength(3);
	for (const [index, request] of requests.slice(1).entries()) expectSamePrefix(requests[index], request);
});

test("after /compact the open tasks are in every request once, also after a restart", async () => {
	const box = await sandbox({ only: ["todos"], script: [PLAN], settings: { compaction: { keepRecentTokens: 1 } } });
	const rpc = startRpc(box);
	const { requests } = box.model;
	await rpc.prompt();
	await rpc.prompt("more");
	expect((await rpc.send({ type: "compact" })).success).toBe(true);
	const file = await sessionFile(rpc);
	const count = requests.length;
	box.model.play([todo("complete", [2])]);
	await rpc.prompt();
	await rpc.stop();
	await startRpc(box, { args: ["--session", file] }).prompt();
	const later = requests.slice(count);
	expect(later).toHaveLength(3);
	expect(notesIn(later[0])).toEqual([
		expect.stringMatching(/compacted.*\nPending:\n {2}#2 Parse\n {2}#3 Print\n1\/3 done.$/),
	]);
	expectSamePrefix(later[0], later[1]);
	expectSamePrefix(later[1], later[2]);
	expect(notesIn(later[2])).toHaveLength(1);
});

test("a compaction in the middle of a run restates the tasks in the very next request", async () => {
	const compaction = { keepRecentTokens: 100, reserveTokens: 995_000 };
	const box = await sandbox({ only: ["todos"], settings: { compaction } });
	box.write("big.txt", "word word word\n".repeat(1900));
	const turns = [PLAN, { name: "read", args: { path: "big.txt" } }];
	box.model.play(({ tools }) => (tools.length > 0 ? (turns.shift() ?? "Done.") : "Summary."));
	const rpc = startRpc(box);
	await rpc.prompt();
	const asked = box.model.requests.filter(({ tools }) => tools.length > 0);
	expect(asked.map((request) => notesIn(request).length)).toEqual([0, 0, 1]);
	expect(asked[2].prompts.at(-1)).toContain("#2 Parse");
});

test("a list that the user cleared just before a compaction is still reported as empty", async () => {
	const box = await sandbox({ only: ["todos"], script: [PLAN], settings: { compaction: { keepRecentTokens: 1 } } });
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.command("/todos clear");
	expect((await rpc.send({ type: "compact" })).success).toBe(true);
	await rpc.prompt();
	expect(notesIn(box.model.requests.at(-1))).toEqual([expect.stringMatching(/The user changed.*\nNo todos.$/)]);
});
