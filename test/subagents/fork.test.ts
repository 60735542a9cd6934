/** A fork repeats its parent's request, so that the provider's cache holds. */
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { withoutPrefix } from "../../src/pi/prefix.ts";
import { call, runJson, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, isChild } from "./support.ts";

const CACHE_KEYS = { PI_CACHE_RETENTION: "long" };
const extension = (body: string) => ({ "~/.pi/agent/extensions/other.ts": `export default (pi) => { ${body} };` });

/** Plays `steps` in order, counting only the replies after the task. */
const afterTask =
	(...steps) =>
	(request) => {
		const { messages } = request.body;
		const task = messages.findIndex(({ content }) => JSON.stringify(content)?.includes("You are a subagent."));
		const step = steps[messages.slice(task).filter(({ role }) => role === "assistant").length];
		return typeof step === "function" ? step(request) : step;
	};

function expectToExtend(later, earlier) {
	expect(JSON.stringify(later.body.tools)).toBe(JSON.stringify(earlier.body.tools));
	const { messages } = earlier.body;
	expect(JSON.stringify(later.body.messages.slice(0, messages.length))).toBe(JSON.stringify(messages));
	expect(later.body.prompt_cache_key).toBe(earlier.body.prompt_cache_key ?? "a key");
}

describe.each(["in-process", "process"])("with the %s runner", (runner) => {
	test("a fork sends its parent's request and then its role, is refused what its agent lacks, and keeps that prefix", async () => {
		const box = await family(
			[call("read", { path: "a.txt" }), delegate({ agent: "oracle", task: "judge", fork: true })],
			afterTask(
				[call("write", { path: "b.txt", content: "" }), call("read", { path: "a.txt" })],
				echoResults,
				"Again.",
			),
			{ limits: { runner }, files: { "a.txt": "alpha" }, env: CACHE_KEYS },
		);
		const { results } = await runJson(box);
		expect(results[1].text).toContain("write is not one of your tools as oracle.\nalpha");
		expect(existsSync(box.path("b.txt"))).toBe(false);
		box.parent.push(delegate({ action: "resume", id: "1", task: "more" }));
		expect((await runJson(box, "go", ["--continue"])).results[0].text).toContain("Again.");

		const [first, second, resumed] = box.asChildren();
		expectToExtend(first, box.asParent()[1]);
		expect(first.body.messages).toHaveLength(box.asParent()[1].body.messages.length + 1);
		expect(first.prompts.at(-1)).toMatch(/^<role>\nYou give a second opinion.*refused: read, bash\..*judge$/s);
		expectToExtend(second, first);
		expectToExtend(resumed, second);
	});
});

test.each([
	["forces the prompt", `pi.on("before_agent_start", (event) => ({ systemPrompt: "Forced. " + event.systemPrompt }));`],
	[
		"edits the context",
		`pi.on("context", ({ messages }) => ({ messages: [{ role: "user", content: "Injected.", timestamp: 0 }, ...messages] }));`,
	],
	[
		"hides a tool",
		`pi.registerTool({ name: "hider", description: "Hides", parameters: { type: "object", properties: {} },
			prepareLoadout: () => ({ hiddenDeclarations: ["edit"] }), execute: async () => ({ content: [] }) });`,
	],
	[
		"changes the tools between prompts",
		`let prompts = 0; pi.on("input", () => { if (++prompts === 2) pi.setActiveTools(["read", "subagent"]); });`,
	],
])("a fork repeats the request when an extension %s", async (_name, body) => {
	const box = await family(["Hello.", delegate({ agent: "scout", task: "look", fork: true })], () => "Seen.", {
		files: extension(body),
		env: CACHE_KEYS,
	});
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.prompt();
	expectToExtend(box.asChildren()[0], box.asParent()[1]);
});

test("a forked scout searches through read, and sees what its parent said as it delegated", async () => {
	const read = (path: string) => call("read", { path });
	const box = await family(
		[["The plan is to find the needle.", delegate({ agent: "scout", task: "do that", fork: true })]],
		afterTask([read("src?grep=ne+dle?"), read("?find=*.ts"), read("src?ls")], echoResults),
		{ files: { "src/a.ts": "a needle\n", "src/b.md": "hay\n" }, env: CACHE_KEYS },
	);
	commitAll(box);
	expect((await runJson(box)).results[0].text).toBe("[scout#1 done]\na.ts:1: a needle\nsrc/a.ts\na.ts\nb.md");
	const [fork] = box.asChildren();
	expectToExtend(fork, box.asParent()[0]);
	expect(fork.body.messages.at(-2)).toEqual({ role: "assistant", content: "The plan is to find the needle." });
	expect(fork.prompts.at(-1)).toContain("DIR?grep=REGEX");
});

test("a fork with an outputSchema keeps the prefix, and answers in JSON", async () => {
	const outputSchema = { type: "array", items: { type: "integer" } };
	const box = await family(
		[delegate({ task: "count", fork: true, outputSchema })],
		afterTask("One and two.", '["one"]', "Here:\n```json\n[1, 2]\n```"),
		{ env: CACHE_KEYS },
	);
	const [result] = (await runJson(box)).results;
	expect(result.structuredContent.children[0]).toMatchObject({ status: "done", output: [1, 2] });
	expectToExtend(box.asChildren()[0], box.asParent()[0]);
});

test("a child's own fork repeats that child's request", async () => {
	const box = await family(
		[delegate({ task: "lead" })],
		({ prompts, results }) =>
			prompts.length > 1 || results.length > 0 ? "Done." : delegate({ agent: "scout", task: "look", fork: true }),
		{ limits: { allowNested: true }, env: CACHE_KEYS },
	);
	await runJson(box);
	expectToExtend(box.asChildren()[1], box.asChildren()[0]);
});

test("a fork whose tools its parent is not shown gets a prompt and tools of its own, in front", async () => {
	const box = await family([], () => "Seen.", {
		settings: { codemode: { mode: "only" }, defaultTools: ["+codemode"] },
	});
	box.parent.push(call("codemode", { code: 'return await tools.subagent({ task: "look", fork: true })' }));
	await runJson(box);
	const fork = box.model.requests.find(isChild);
	expect(fork?.body.messages.map(({ role }) => role)).toEqual(["system", "user", "user"]);
	expect(fork?.system).toMatch(/^You are an engineer/);
	expect(fork?.tools).toContain("edit");
});

test("thinking does not follow a conversation to another prefix", () => {
	const thinking = { type: "thinking", thinking: "Hm.", thinkingSignature: "signed" };
	const text = { type: "text", text: "Yes." };
	const moved = withoutPrefix([
		{ role: "system" },
		{ role: "assistant", model: "m", content: [thinking, text] },
	] as any);
	expect(moved).toEqual([{ role: "assistant", model: expect.not.stringMatching(/^m$/), content: [text] }]);
});
