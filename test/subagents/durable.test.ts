/** Children outlive a reload, a restart and a crash. */
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTask } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { Conversation } from "../../src/subagents/children/conversation.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { call, fc, runJson, sandbox, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, hang, inTurn, RELOAD } from "./support.ts";

const folder = (box) => join(box.agentDir, "pi-essentials", "children");
const savedFiles = (box) => readdirSync(folder(box)).map((name) => join(folder(box), name));
const write = (path: string) => call("write", { path, content: "made\n" });
const lastPrompt = ({ prompts }) => `Heard ${prompts.at(-1)}`;
const user = (content: string) => ({ role: "user", content, timestamp: 0 }) as const;

describe.each(["in-process", "process"])("with the %s runner", (runner) => {
	test("after kill -9 a child is interrupted, restarts only when asked, and goes on from its own prefix", async () => {
		const box = await family(
			[delegate({ task: "build it", description: "The build", background: true })],
			inTurn(["Starting.", write("a.txt"), call("bash", { command: "exit 4" })], (request) =>
				request.prompts.length > 1 ? "Built." : hang(request),
			),
			{ limits: { runner }, files: { "AGENTS.md": "Old rules." }, env: { PI_CACHE_RETENTION: "long" } },
		);
		const rpc = startRpc(box);
		await rpc.prompt();
		await expect.poll(() => box.asChildren()).toHaveLength(2);
		await expect.poll(() => readFileSync(savedFiles(box)[0], "utf8")).toContain("exited with code 4");
		rpc.child.kill("SIGKILL");
		await rpc.exited;
		appendFileSync(savedFiles(box)[0], '{"message":{"role":"assist');
		box.write("AGENTS.md", "New rules.");

		const again = startRpc(box, { args: ["--continue"] });
		expect(await again.command("/subagents")).toMatch(
			/^\[worker#1 interrupted\].*\n {2}Task: The build: build it\n1\/16/,
		);
		expect([box.asChildren().length, box.asParent().length]).toEqual([2, 2]);

		box.parent.push(delegate({ action: "resume", id: "worker#1" }));
		expect((await again.prompt())[0].text).toMatch(/^\[worker#1 done\]\nBuilt\.\n.*a\.txt \(new\)\n.*`exit 4` exit 4$/);
		expect(box.asParent()[2].prompts.join()).toMatch(/worker#1 interrupted.*Starting.*Changed: a\.txt \(new\)/s);
		const [, before, resumed] = box.asChildren().map(({ body }) => body);
		expect(resumed.tools).toEqual(before.tools);
		expect(resumed.messages.slice(0, -1)).toEqual(before.messages);
		expect([resumed.prompt_cache_key, typeof before.prompt_cache_key]).toEqual([before.prompt_cache_key, "string"]);
	});

	test("a child that hit a usage limit goes on with another model, without redoing its work", async () => {
		const box = await family(
			[delegate({ agent: "scout", task: "look" }), delegate({ action: "resume", id: "1", model: "other" })],
			inTurn(call("read", { path: "a.txt" }), (request) =>
				request.body.model === "main" ? { status: 429, error: "Usage limit" } : echoResults(request),
			),
			{ limits: { runner }, files: { "a.txt": "alpha" } },
		);
		const [failed, resumed] = (await runJson(box)).results;
		expect(failed.text).toMatch(/Usage limit.*"resume"/s);
		expect(resumed.text).toBe("[scout#1 done]\nalpha");
		const { messages } = box.asChildren()[2].body;
		expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "user"]);
		expect(messages[0].content).toMatch(/^You are a scout.*other/s);
	});
});

test("after a reload the user inspects a child, and resumes it through the gates with no turn of the parent's", async () => {
	const GATE = `export default (pi) => pi.on("tool_call", ({ input }) => input.path === "no.txt" ? { block: true, reason: "Denied" } : undefined);`;
	const box = await family(
		[delegate({ task: "first" })],
		inTurn("First answer.", [write("yes.txt"), write("no.txt")], echoResults),
		{ files: { ...RELOAD, "~/.pi/agent/extensions/gate.ts": GATE, "AGENTS.md": "Mind the gap." } },
	);
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.command("/again");
	expect(await rpc.command("/subagents show worker#1")).toBe("[worker#1 done]\nFirst answer.");
	expect(await rpc.command("/subagents resume 1")).toMatch(/^Add a message/);
	expect(await rpc.command("/subagents resume 1 --model other write both")).toContain("Resumed worker#1");
	await expect.poll(() => box.asParent().at(-1)?.prompts.at(-1)).toMatch(/worker#1 done.*Denied/s);
	expect([existsSync(box.path("yes.txt")), existsSync(box.path("no.txt"))]).toEqual([true, false]);
	expect(box.asChildren()[1]).toMatchObject({ prompts: ["first", "write both"], body: { model: "other" } });
	expect(box.asChildren()[1].system).toContain("Mind the gap.");
});

test("after pi -c a patch applies by its child's id, and new children get new ids", async () => {
	const box = await family([delegate({ task: "make", isolation: "worktree" })], inTurn(write("a.txt"), "Made."));
	commitAll(box);
	await runJson(box);
	box.parent.push(delegate({ action: "status" }), delegate({ agent: "scout", task: "look" }));
	const rpc = startRpc(box, { args: ["--continue"], answer: () => true });
	const [status, next] = await rpc.prompt();
	expect(status.text).toMatch(/^\[worker#1 done\]\n {2}Task: make\n {2}Patch of 1 file, not applied.*\.patch/);
	expect(status.details.children[0]).toMatchObject({ tokens: 2200, answer: "Made." });
	expect(next.text).toContain("[scout#2 done]");
	await rpc.command("/subagents apply worker#1");
	expect(readFileSync(box.path("a.txt"), "utf8")).toBe("made\n");
});

test("after kill -9 in a foreground call, the model hears of each child, and a copy's work applies by its id", async () => {
	const box = await family([delegate({ tasks: ["quick", "slow"], isolation: "worktree" })], (request) =>
		inTurn(write(request.prompts[0]), request.prompts[0] === "quick" ? "Made it." : hang)(request),
	);
	commitAll(box);
	const rpc = startRpc(box);
	await rpc.send({ type: "prompt", message: "go" });
	await expect.poll(() => box.asChildren()).toHaveLength(4);
	await rpc.waitFor(({ entry }) => entry?.data?.work?.patch);
	rpc.child.kill("SIGKILL");
	await rpc.exited;

	box.parent.push(...["worker#1", "worker#2"].map((id) => delegate({ action: "apply", id })));
	await runJson(box, "go on", ["--continue"]);
	expect(box.asParent()[1].prompts[1]).toMatch(/worker#1 done\]\nMade it.*worker#2 interrupted.*1 file: slow \+1/s);
	expect(["quick", "slow"].map((name) => readFileSync(box.path(name), "utf8"))).toEqual(["made\n", "made\n"]);
	box.parent.push(delegate({ action: "status" }));
	expect((await runJson(box, "go", ["--continue"])).results[0].text.match(/file, applied/g)).toHaveLength(2);
	expect(
		box
			.asParent()
			.at(-1)
			?.raw.match(/Result of background/g),
	).toHaveLength(1);
});

test.each(["SIGKILL", "SIGTERM"] as const)(
	"after %s a queued fork is not counted, and starts with its whole task when it is resumed",
	async (signal) => {
		const task = `${"Long. ".repeat(200)}The end.`;
		const box = await family(
			[delegate({ tasks: ["hang", { task, fork: true }, "third"] })],
			(request) => (request.prompts[0] === "hang" ? hang(request) : "Did it."),
			{ limits: { maxConcurrency: 1, spawnBudget: 3 } },
		);
		const rpc = startRpc(box);
		await rpc.send({ type: "prompt", message: "The parent's words." });
		await expect.poll(() => box.asChildren()).toHaveLength(1);
		rpc.child.kill(signal);
		await rpc.exited;

		const resume = (id: string) => delegate({ action: "resume", id });
		box.parent.push(delegate({ action: "status" }), resume("2"), delegate({ task: "new" }), resume("3"));
		const [status, resumed, , refused] = (await runJson(box, "go", ["--continue"])).results;
		expect(status.text).toMatch(/worker#1 interrupted.*worker#2 interrupted.*1\/3 spawned$/s);
		expect(resumed.text).toBe("[worker#2 done]\nDid it.");
		expect(box.asChildren()[1].prompts).toEqual(["The parent's words.", expect.stringContaining(task)]);
		expect(refused.text).toContain("0 of its 3 children left");
	},
);

test("a chain that broke off goes on step by step after a restart, in the same work", async () => {
	const step = (request) => {
		const [task] = request.prompts;
		if (task === "first") return inTurn(write("a.txt"), "One.")(request);
		if (task.startsWith("third")) return inTurn(call("bash", { command: "cat a.txt > c.txt" }), `Had ${task}`)(request);
		return request.body.model === "main" ? { status: 429, error: "Usage limit" } : "Two.";
	};
	const box = await family([delegate({ chain: ["first", "second", "third {previous}"], isolation: "worktree" })], step);
	commitAll(box);
	await runJson(box);
	box.parent.push(
		delegate({ action: "resume", id: "3" }),
		delegate({ action: "resume", id: "2", model: "other" }),
		delegate({ action: "resume", id: "3" }),
		delegate({ action: "apply", id: "all" }),
		delegate({ action: "status" }),
	);
	const [early, second, third, , status] = (await runJson(box, "go", ["--continue"])).results;
	expect(early.text).toBe("worker#3 follows worker#2, which has not finished. Resume that one first.");
	expect(second.text).toContain("Its chain goes on if you resume worker#3.");
	expect(status.text.match(/Patch of 2 files, applied/g)).toHaveLength(3);
	expect(third.text).toMatch(/^\[worker#3 done\]\nHad third Two\./);
	expect(["a.txt", "c.txt"].map((name) => readFileSync(box.path(name), "utf8"))).toEqual(["made\n", "made\n"]);
});

test("a conversation is private, is not one of Pi's sessions, and is pruned after 30 days", async () => {
	const box = await family([delegate({ tasks: ["old", "recent"] })], lastPrompt);
	await runJson(box);
	const files = savedFiles(box);
	expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
	expect(readdirSync(join(box.agentDir, "sessions"), { recursive: true })).toHaveLength(2);
	for (const file of files) {
		const days = readFileSync(file, "utf8").includes("Heard old") ? 31 : 29;
		const then = new Date(Date.now() - days * 86_400_000);
		utimesSync(file, then, then);
	}
	const rpc = startRpc(box, { args: ["--continue"] });
	await expect.poll(() => savedFiles(box)).toHaveLength(1);
	box.parent.push(...[1, 2].map((id) => delegate({ action: "resume", id, task: "more" })));
	const [old, recent] = await rpc.prompt();
	expect(old).toMatchObject({ isError: true, text: expect.stringContaining("after 30 days") });
	expect(recent.text).toBe("[worker#2 done]\nHeard more");
	expect(await rpc.command("/subagents show 1")).toMatch(/Heard old.*cannot be read/s);
});

test.each([
	["with --no-session", ["--no-session"], {}, /^\[worker#1 done\]\nHeard one$/],
	["if its folder cannot be made", [], { "~/.pi/agent/pi-essentials/children": "" }, /Heard one\n.*could not be saved/],
])("%s nothing is saved, and a child can still be resumed", async (_name, args, files, first) => {
	const calls = [delegate({ task: "one" }), delegate({ action: "resume", id: "1", task: "two" })];
	const box = await family(calls, lastPrompt, { files });
	const { results } = await runJson(box, "go", args);
	expect(results[0].text).toMatch(first);
	expect(box.asChildren()[1].prompts).toEqual(["one", "two"]);
	expect(statSync(folder(box), { throwIfNoEntry: false })?.isDirectory()).toBeFalsy();
});

test("a copy of the session resumes its own copy of a child", async () => {
	const resume = (task: string) => delegate({ action: "resume", id: "1", task });
	const box = await family([delegate({ task: "start" })], lastPrompt);
	const rpc = startRpc(box);
	await rpc.prompt();
	const { sessionFile } = (await rpc.send({ type: "get_state" })).data;
	const copy = box.write("~/copy.jsonl", readFileSync(sessionFile));
	box.parent.push(resume("in the original"));
	await rpc.prompt();
	box.parent.push(resume("in the copy"));
	await runJson(box, "go", ["--session", copy]);
	box.parent.push(resume("again"));
	await rpc.prompt();
	expect(box.asChildren().map(({ prompts }) => prompts.join())).toEqual([
		"start",
		"start,in the original",
		"start,in the copy",
		"start,in the original,again",
	]);
});

test("in print mode, /subagents resume waits for the child", async () => {
	const box = await family([delegate({ task: "one" })], lastPrompt);
	await runJson(box);
	expect((await runJson(box, "/subagents resume 1 two", ["--continue"])).stderr).toBe("[worker#1 done]\nHeard two\n");
	expect(box.asParent()).toHaveLength(2);
});

test("after a restart, a child's own child is still its own, and gains no tool", async () => {
	const resume = (id: string) => delegate({ action: "resume", id, task: "again" });
	const lead = inTurn(
		delegate({ task: "leaf" }),
		"Led.",
		resume("worker#2"),
		({ results }) => results.at(-1) as string,
	);
	const box = await family(
		[delegate({ agent: "lead", task: "lead" })],
		(request) => (request.prompts[0] === "lead" ? lead(request) : `Has ${request.tools}`),
		{
			limits: { allowNested: true },
			files: { "~/.pi/agent/agents/lead.md": "---\ndescription: Leads\ntools: read, subagent\n---\nLead." },
		},
	);
	await runJson(box);
	box.parent.push(resume("worker#2"), resume("lead#1"));
	const [refused, resumed] = (await runJson(box, "go", ["--continue"])).results;
	expect(refused.text).toBe("worker#2 worked for lead#1. Resume that one.");
	expect(resumed.text).toBe("[lead#1 done]\n[worker#2 done]\nHas read,subagent");
});

test("a child that was cut off while it waited for its own is told of them", async () => {
	const box = await family(
		[delegate({ task: "lead" })],
		(request) =>
			request.prompts[0] === "leaf" ? hang(request) : inTurn(delegate({ task: "leaf" }), lastPrompt)(request),
		{ limits: { allowNested: true } },
	);
	const rpc = startRpc(box);
	await rpc.send({ type: "prompt", message: "go" });
	await expect.poll(() => box.asChildren()).toHaveLength(2);
	rpc.child.kill("SIGKILL");
	await rpc.exited;
	box.parent.push(delegate({ action: "resume", id: "1" }));
	expect((await runJson(box, "go", ["--continue"])).results[0].text).toMatch(/worker#2 interrupted.*Task: leaf/s);
});

test("a resumed child that gains a tool is told of it in a new prefix", async () => {
	const box = await family([delegate({ task: "plan" })], inTurn("Planned.", write("a.txt"), "Made."));
	await runJson(box, "go", ["--tools", "read,subagent"]);
	box.parent.push(delegate({ action: "resume", id: "1", task: "do it" }));
	await runJson(box, "go", ["--continue", "--tools", "read,write,subagent"]);
	expect(box.asChildren().map(({ tools }) => tools.join())).toEqual(["read", "read,write", "read,write"]);
	expect(box.asChildren()[1].body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
	expect(existsSync(box.path("a.txt"))).toBe(true);
});

test("a resumed child answers to its agent's file as that is now", async () => {
	const agent = (tools: string) => `---\ndescription: Mine\ntools: ${tools}\n---\nWork.`;
	const path = "~/.pi/agent/agents/own.md";
	const box = await family([delegate({ agent: "own", task: "a" })], inTurn("Ready.", write("a.txt"), echoResults), {
		files: { [path]: agent("read, write") },
	});
	await runJson(box);
	box.write(path, agent("read"));
	box.parent.push(
		delegate({ action: "resume", id: "1", task: "b", isolation: "worktree" }),
		delegate({ action: "resume", id: "1", task: "b" }),
	);
	const [refused, resumed] = (await runJson(box, "go", ["--continue"])).results;
	expect(refused.text).toContain('cannot change its "isolation"');
	expect(resumed.text).toContain("write is not one of your tools");
	expect(existsSync(box.path("a.txt"))).toBe(false);
});

test.each(["in-process", "process"])("a resumed child (%s) starts from its summary", async (runner) => {
	const box = await family(
		[
			delegate({ agent: "scout", task: `EARLY ${"word ".repeat(500)}` }),
			delegate({ action: "resume", id: 1, task: "more" }),
		],
		({ prompts }) => (prompts.at(-1) === "more" ? "More." : "Found."),
		{ limits: { runner }, settings: { compaction: { reserveTokens: 999_000, keepRecentTokens: 1 } } },
	);
	const script = box.script;
	box.model.play((request) => (/summar/i.test(request.system) ? "The summary." : script(request)));
	await runJson(box);
	const resumed = box.asChildren().at(-1);
	expect(resumed?.prompts.join()).toMatch(/The summary.*more$/s);
	expect(resumed?.raw).not.toContain("EARLY");
	expect(resumed?.body.messages[0].content).toMatch(/^You are a scout/);
});

test("a session from 0.1 keeps its budget and its numbering, and a patch applies by the id on its card", async () => {
	const patch =
		"diff --git a/a.txt b/a.txt\nnew file mode 100644\nindex 0000000..3e75765\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+new\n";
	const box = await family([], () => "Fine.");
	commitAll(box);
	const path = box.write("~/.pi/agent/pi-essentials/patches/project-0a1b2c.patch", patch);
	const rpc = startRpc(box);
	await rpc.prompt();
	const { sessionFile } = (await rpc.send({ type: "get_state" })).data;
	await rpc.stop();
	const parentId = JSON.parse(readFileSync(sessionFile, "utf8").trim().split("\n").at(-1) as string).id;
	appendFileSync(
		sessionFile,
		`{"type":"custom","customType":"essentials-subagents","data":{"version":1,"lastNumber":7,"spawned":5},"id":"0a1b2c3d","parentId":"${parentId}","timestamp":"2026-12-30T10:00:00.000Z"}\n`,
	);
	appendFileSync(
		sessionFile,
		`{"type":"custom_message","customType":"essentials-subagent-result","content":"[worker#7 done]\\nMade.\\nChanged in its worktree: a.txt\\nPatch, not applied: ${path}\\nThe user can apply it with /subagents apply worker#7","display":true,"id":"1a1b2c3d","parentId":"0a1b2c3d","timestamp":"2026-12-30T10:00:00.000Z"}\n`,
	);
	box.parent.push(
		delegate({ task: "a" }),
		delegate({ action: "status" }),
		delegate({ action: "apply", id: "worker#7" }),
	);
	expect((await runJson(box, "go", ["--continue"])).results[1].text).toMatch(/^\[worker#8 done\].*6\/16 spawned$/s);
	expect(readFileSync(box.path("a.txt"), "utf8")).toBe("new\n");
});

test("a finished conversation leaves memory, and comes back from disk", async () => {
	enterSandbox(await sandbox());
	setFlagsFromString("--expose-gc");
	const collect = runInNewContext("gc");
	const conversation = new Conversation(true);
	conversation.add(user("one"));
	const first = new WeakRef(conversation.messages[0]);
	conversation.release();
	await nextTask();
	collect();
	expect(first.deref()).toBeUndefined();
	expect(conversation.messages).toEqual([user("one")]);
});

test("wherever a crash cuts the file, what was written whole comes back", async () => {
	const box = await sandbox();
	enterSandbox(box);
	const texts = fc.array(fc.string({ unit: "binary" }), { minLength: 1, maxLength: 5 });
	await fc.assert(
		fc.property(texts, fc.nat(), (said, cut) => {
			const conversation = new Conversation(true);
			for (const text of said) conversation.add(user(text));
			const link = conversation.toLink();
			const path = join(folder(box), link.file as string);
			const bytes = readFileSync(path);
			const kept = bytes.subarray(0, bytes.length - (cut % (bytes.length - bytes.indexOf("\n"))));
			writeFileSync(path, kept);
			const whole = said.slice(0, kept.filter((byte) => byte === 10).length - 1);

			const resumed = new Conversation(true, link);
			resumed.hold();
			resumed.add(user("next"));
			expect(new Conversation(true, resumed.toLink()).messages).toEqual([...whole, "next"].map(user));
		}),
	);
});

test("a conversation that a later release wrote is refused by its version", async () => {
	const box = await sandbox({ files: { "~/.pi/agent/pi-essentials/children/a.jsonl": '{"version":2}\n' } });
	enterSandbox(box);
	const conversation = new Conversation(true, { sessionId: "a", file: "a.jsonl", started: true });
	expect(() => conversation.hold()).toThrow("version 2, not 1");
});
