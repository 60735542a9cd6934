import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { call, runJson, startRpc } from "../support.ts";
import { delegate, echoResults, family, gate, hang, inTurn, letChildrenEnd } from "./support.ts";

const schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

describe.each(["in-process", "process"])("the %s runner", (runner) => {
	test("a child uses its tools and answers; it can be resumed, or forked from the parent", async () => {
		const task = `/not-a-command ${"é".repeat(100_000)}\u2028end`;
		const box = await family(
			[
				delegate({ agent: "scout", task }),
				delegate({ action: "resume", id: "scout#1", task: "and again" }),
				delegate({ agent: "oracle", task: "judge", fork: true, model: "other", background: true }),
			],
			(request) =>
				request.prompts.at(-1) === "judge"
					? "Sound."
					: inTurn([call("read", { path: "a.txt" }), call("ls")], echoResults, "Again.")(request),
			{ limits: { runner }, files: { "a.txt": "alpha", "AGENTS.md": "Mind the gap." } },
		);
		const { results, stderr } = await runJson(box, "the user's wish");
		expect(stderr).toBe("");
		expect(results.map(({ text }) => text)).toEqual([
			"[scout#1 done]\nalpha\na.txt\nAGENTS.md",
			"[scout#1 done]\nAgain.",
			"[oracle#2 done]\nSound.",
		]);
		const [first, , resumed, forked] = box.asChildren();
		expect(first.prompts).toEqual([task]);
		expect(first.tools.toSorted()).toEqual(["find", "grep", "ls", "read"]);
		expect(first.system).toMatch(/^You are a scout.*Mind the gap/s);
		expect(resumed.prompts).toEqual([task, "and again"]);
		expect(forked.prompts).toEqual(["the user's wish", "judge"]);
		expect(forked.system).toMatch(/^You give a second opinion/);
		expect(forked.tools.toSorted()).toEqual(["bash", "find", "grep", "ls", "read"]);
		expect(forked.body.model).toBe("other");
	});

	test("outputSchema is enforced, with a reminder and a retry", async () => {
		const box = await family(
			[delegate({ agent: "scout", task: "count", outputSchema: schema })],
			inTurn("Three.", call("submit_result", { count: "many" }), call("submit_result", { count: 3 })),
			{ limits: { runner } },
		);
		const [result] = (await runJson(box)).results;
		expect(result.text).toBe('[scout#1 done]\n{"count":3}');
		expect(result.structuredContent.children[0].output).toEqual({ count: 3 });
		expect(box.asChildren()).toHaveLength(3);
	});

	test("a background child is checked and steered, wakes the parent, and is paid for once", async () => {
		const reply = gate<string>();
		const box = await family(
			[delegate({ agent: "scout", task: "look", background: true }), "Waiting."],
			inTurn(
				() => reply.opened,
				({ prompts }) => `Read: ${prompts.at(-1)}`,
			),
			{ limits: { runner } },
		);
		const rpc = startRpc(box);
		expect((await rpc.prompt())[0].text).toMatch(/^Started scout#1/);
		await expect.poll(() => box.asChildren()).toHaveLength(1);
		box.parent.push(delegate({ action: "status" }), delegate({ action: "steer", id: 1, message: "look left" }));
		const [status] = await rpc.prompt();
		expect(status.text).toBe("[scout#1 running] 0 turns so far; now thinking\n  Task: look\n1/16 spawned");
		const from = rpc.events.length;
		reply.open("First.");
		await rpc.waitFor(({ type }) => type === "agent_settled", from);
		expect(box.asParent().at(-1)?.prompts.at(-1)).toContain(
			"[scout#1 done]\nFirst.\n\n(After a further message:)\nRead: look left",
		);
		const { data } = await rpc.send({ type: "get_session_stats" });
		expect(data.cost).toBeCloseTo(box.model.requests.length * 0.002, 6);
	});

	test("limits and provider failures end a child with the reason and what it had", async () => {
		const box = await family(
			[delegate({ agent: "scout", tasks: ["loop", "break"] })],
			({ prompts }) => (prompts[0] === "loop" ? ["Still looking.", call("ls")] : { status: 400, error: "No credit" }),
			{ limits: { runner, maxTurns: 2 } },
		);
		const [result] = (await runJson(box)).results;
		expect(result.isError).toBe(true);
		expect(result.text).toMatch(/scout#1 stopped\] It reached the limit of 2 turns.*Still looking.*last calls: ls/s);
		expect(result.text).toMatch(/scout#2 failed\] Its model failed: .*No credit/);
	});
});

test("eight tasks run four at a time, and one failure keeps the seven answers", async () => {
	const four = gate();
	let running = 0;
	let most = 0;
	const tasks = Array.from({ length: 8 }, (_, index) => ({ agent: "scout", task: `t${index}` }));
	const box = await family([delegate({ tasks: JSON.stringify(tasks) })], async ({ prompts: [task] }) => {
		most = Math.max(most, ++running);
		if (running === 4) four.open();
		await four.opened;
		running--;
		return task === "t2" ? { status: 400, error: "Overloaded" } : `${task} ${"ü".repeat(task === "t0" ? 5 : 40_000)}`;
	});
	const [{ text, isError, structuredContent }] = (await runJson(box)).results;
	expect({ most, isError }).toEqual({ most: 4, isError: false });
	expect(text.match(/ done\]\nt\d/g)).toHaveLength(7);
	expect(text).toMatch(/scout#3 failed.*Overloaded/);
	expect(Buffer.byteLength(text)).toBeLessThanOrEqual(102_400);
	expect(structuredContent.children[0].answer).toBe("t0 üüüüü");
	expect(readFileSync(structuredContent.children[7].file, "utf8")).toBe(`t7 ${"ü".repeat(40_000)}`);
});

test("a chain hands answers on literally, and stops at a failure without spending the rest", async () => {
	const box = await family(
		[
			delegate({ agent: "scout", chain: ["start", { task: "<{previous}|{previous}>", outputSchema: schema }] }),
			delegate({ agent: "scout", chain: ["start", "silent", "never"] }),
			delegate({ agent: "scout", task: "wrong", outputSchema: schema }),
			delegate({ agent: "scout", tasks: ["a", "b"] }),
		],
		({ prompts: [task] }) =>
			({ start: "$& $1 {previous}", silent: "", wrong: call("submit_result", {}) })[task] ??
			call("submit_result", { count: 1 }),
		{ limits: { spawnBudget: 6 } },
	);
	const [chain, broken, wrong, over] = (await runJson(box)).results;
	expect(box.asChildren()[1].prompts).toEqual(["<$& $1 {previous}|$& $1 {previous}>"]);
	expect(chain.text).toBe('[scout#1 done]\n\n[scout#2 done]\n{"count":1}');
	expect(broken).toMatchObject({
		isError: true,
		text: "[scout#3 done]\n$& $1 {previous}\n\n[scout#4 failed] It ended without an answer.\n\n[scout#5 skipped] scout#4 did not finish.",
	});
	expect(wrong.text).toMatch(/failed\] Its answer did not fit outputSchema in 3 tries.*count/s);
	expect(over.text).toContain("1 of its 6 children left, and the call needs 2");
});

test("nested children share the budget, cannot deadlock on one slot, and never gain tools", async () => {
	const box = await family(
		[delegate({ agent: "lead", tasks: ["lead", "lead"] }), delegate({ action: "status" })],
		(request) =>
			request.prompts[0] === "lead"
				? inTurn(
						[1, 2].map(() => delegate({ agent: "worker", task: "leaf", background: true })),
						echoResults,
					)(request)
				: `has ${request.tools}`,
		{
			limits: { allowNested: true, maxConcurrency: 1, spawnBudget: 5 },
			files: { "~/.pi/agent/agents/lead.md": "---\ndescription: Leads\ntools: read, subagent\n---\nLead." },
		},
	);
	const [result, status] = (await runJson(box)).results;
	expect(result.text.match(/has read,subagent$/gm)).toHaveLength(3);
	expect(result.text).toContain("0 of its 5 children left");
	expect(status.text).toContain("5/5 spawned");
});

test("the model cancels a background child and is not woken for it", async () => {
	const started = gate();
	const box = await family(
		[
			delegate({ agent: "scout", task: "look", background: true }),
			() => started.opened.then(() => delegate({ action: "cancel", id: "scout#1" })),
		],
		inTurn(["Half way.", call("ls")], (request) => {
			started.open();
			return hang(request);
		}),
	);
	const rpc = startRpc(box);
	const [, cancelled] = await rpc.prompt();
	expect(cancelled.text).toMatch(/cancelled\] Its parent cancelled it.\nWhat it had so far:\nHalf way/);
	await rpc.prompt("next");
	expect(box.asParent().at(-1)?.prompts).toEqual(["go", "next"]);
});

test("a background result waits for a compaction to end", async () => {
	const [answer, summary] = [gate<string>(), gate<string>()];
	const box = await family([delegate({ agent: "scout", task: "look", background: true })], () => answer.opened, {
		settings: { compaction: { keepRecentTokens: 1 } },
	});
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.prompt("more");
	const compacting = gate();
	box.parent.push(() => {
		compacting.open();
		return summary.opened;
	});
	const compacted = rpc.send({ type: "compact" });
	await compacting.opened;
	await letChildrenEnd(rpc, () => answer.open("Found."));
	const from = rpc.events.length;
	summary.open("The summary.");
	expect((await compacted).success).toBe(true);
	await rpc.waitFor(({ type }) => type === "agent_settled", from);
	expect(box.asParent().at(-1)?.prompts.join()).toMatch(/The summary.*scout#1 done\]\nFound/s);
});

test("a gate that ends the turn stops the child", async () => {
	const STOP = `export default (pi) => pi.on("tool_call", ({ toolName }) =>
		toolName === "bash" ? { block: true, reason: "The user said stop.", terminate: true } : undefined);`;
	const box = await family([delegate({ task: "work" })], () => call("bash", { command: "true" }), {
		files: { "~/.pi/agent/extensions/stop.ts": STOP },
	});
	expect((await runJson(box)).results[0].text).toMatch(/^\[worker#1 stopped\] bash ended its work: The user said stop/);
	expect(box.asChildren()).toHaveLength(1);
});

test("an outputSchema may describe a list, and a job without an agent gets worker", async () => {
	const outputSchema = { type: "array", items: { type: "string" } };
	const box = await family([delegate({ task: "list", outputSchema })], () => call("submit_result", { result: ["a"] }));
	const [{ text, structuredContent }] = (await runJson(box)).results;
	expect([text, structuredContent.children[0].output]).toEqual(['[worker#1 done]\n["a"]', ["a"]]);
});
