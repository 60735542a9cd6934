/** Agent files in a real Pi. */
import { existsSync, rmSync } from "node:fs";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { call, runJson, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, inTurn } from "./support.ts";

const USER = "~/.pi/agent/agents";
const file = (lines = "", body = "Help.") => `---\ndescription: Helps\n${lines}\n---\n${body}`;
const tellTools = ({ tools }) => `I have ${tools.join(" ")}.`;
const prefixOf = ({ system, body }) => JSON.stringify([system, body.tools]);

/** Runs one prompt in which the model calls that agent, and returns the result's text. */
async function ask(box, rpc, agent) {
	box.parent.push(delegate({ agent, task: "Say what you have" }));
	return (await rpc.prompt())[0].text;
}

test("150 agents in sub-folders add under 300 tokens, can be found, and run without a Claude model", async () => {
	const box = await family([], () => "Hello.");
	await runJson(box);
	for (let at = 0; at < 150; at++) {
		const description = `Use proactively for ${at === 149 ? "Terraform modules" : "many things"}. `.repeat(8);
		box.write(`${USER}/group-${at % 9}/expert-${at}.md`, `---\ndescription: ${description}\nmodel: sonnet\n---\nHi.`);
	}
	box.parent.push(
		delegate({ action: "agents", task: "terraform" }),
		delegate({ agent: "expert-149", task: "Greet" }),
		delegate({ agent: "expert-149", task: "Greet", model: "sonnet" }),
	);
	const { results, stderr } = await runJson(box);
	const [without, withThem] = box.asParent().map((request) => encode(prefixOf(request)).length);
	expect(withThem - without).toBeLessThanOrEqual(300);
	expect(results[0].text).toMatch(/^expert-149: Use proactively for Terraform.*\nOthers: scout, .*expert-148/);
	expect(results[1].text).toMatch(/Hello\.\nIt ran on scripted\/main: its file asks for sonnet/);
	expect([results[2].isError, stderr]).toEqual([true, ""]);
});

test("a file's turns, effort, skills and permissions hold, and the config sets a built-in agent's model", async () => {
	const own = file("maxTurns: 2\neffort: low\nskills: tidy, gone\npermission: {bash: deny}", "description: x");
	const box = await family(
		[delegate({ agent: "own", task: "Look" }), delegate({ agent: "scout", task: "Look" })],
		({ system }) => (system.includes("You are a scout") ? "Seen." : call("ls")),
		{
			limits: { models: { scout: "other:high", scuot: "other" } },
			files: {
				[`${USER}/own.md`]: own,
				"~/.pi/agent/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nSort the imports.",
				".pi/pi-essentials.json": { subagents: { models: { own: "other" } } },
			},
		},
	);
	const models = ["main", "other"].map((id) => ({ id, reasoning: true }));
	const scripted = { baseUrl: `${box.model.url}/v1`, api: "openai-completions", apiKey: "none", models };
	box.write("~/.pi/agent/models.json", { providers: { scripted } });
	const { results, stderr } = await runJson(box, "go", ["--approve"]);
	const requests = box.asChildren();
	expect(requests.map(({ body }) => `${body.model} ${body.reasoning_effort}`)).toEqual([
		"other low",
		"other low",
		"other high",
	]);
	expect(requests[0].system).toMatch(/^description: x\n\n<skill name="tidy".*\nSort the imports\./);
	expect(requests[0].tools).toEqual(expect.arrayContaining(["read", "edit"]));
	expect(requests[0].tools).not.toContain("bash");
	expect(results[0].text).toMatch(/stopped.*2 turns \(maxTurns in its agent's file\).*not installed: gone/s);
	expect(stderr).toContain('subagents.models names "scuot", which is no agent.');
});

test("beside a stray action, isolation is a filler too, but an agent's own holds", async () => {
	const stray = { action: "status", isolation: "worktree", id: "" };
	const calls = [
		{ ...stray, agent: "worker", task: "stray" },
		{ ...stray, tasks: [{ task: "item", isolation: "worktree" }] },
		{ ...stray, agent: "own", task: "own" },
		{ ...stray, action: "run", task: "run" },
		{ isolation: "worktree", task: "plain" },
	];
	const write = ({ prompts }) => call("write", { path: prompts.at(-1), content: "x" });
	const files = { [`${USER}/own.md`]: file("isolation: worktree") };
	const box = await family(calls.map(delegate), inTurn(write, "Written."), { files });
	commitAll(box);
	const { results } = await runJson(box);
	const inPlace = [true, true, false, false, false];
	expect(["stray", "item", "own", "run", "plain"].map((name) => existsSync(box.path(name)))).toEqual(inPlace);
	expect(results.map(({ text }) => text.includes("It ran in place"))).toEqual(inPlace);
	expect(results.filter(({ isError }) => isError)).toEqual([]);
});

test.for(["in-process", "process"])("a file's ask and its commands are judged call by call (%s)", async (runner) => {
	const own = file('permission: {edit: ask, bash: {"touch ok*": allow, "touch no*": deny, "*": ask}}');
	const touch = (name) => call("bash", { command: `touch ${name}` });
	const steps = [
		...["ok", "refused", "once", "always", "later", "no"].map(touch),
		call("write", { path: "w", content: "" }),
	];
	const options = { limits: { runner }, files: { [`${USER}/own.md`]: own } };
	const box = await family([], inTurn(...steps, echoResults), options);
	const made = () =>
		["ok", "refused", "once", "always", "later", "no", "w"].filter((name) => existsSync(box.path(name)));

	box.parent.push(delegate({ agent: "own", task: "Work" }));
	const { results } = await runJson(box);
	expect(made()).toEqual(["ok"]);
	expect(results[0].text).toMatch(/not approved this call\. You may run .*touch ok\*.*file forbids this call/s);

	const picks = [2, 0, 1, 0];
	const rpc = startRpc(box, { answer: ({ options }) => options[picks.shift()] });
	await ask(box, rpc, "own");
	expect(made()).toEqual(["ok", "once", "always", "later", "w"]);
	expect(rpc.ui("select")[0].title).toBe("own#1 wants to use bash\ncommand: touch refused");
});

test("an edit that gives no more power applies unasked, and the prefix holds, also after a restart", async () => {
	const box = await family([], tellTools, { files: { [`${USER}/own.md`]: file("tools: read, bash") } });
	const rpc = startRpc(box);
	await rpc.prompt();
	box.write(`${USER}/own.md`, file("tools: read"));
	box.write(`${USER}/reader.md`, file("tools: Read, Grep"));
	expect(await ask(box, rpc, "own")).toContain("I have read.");
	expect(box.asParent()[1].prompts.join()).toMatch(/Agents added: reader\.\nAgents changed: own\..*reader: Helps/s);
	rmSync(box.path(`${USER}/own.md`));
	expect(await ask(box, rpc, "own")).toContain('There is no agent "own"');
	expect(rpc.ui("confirm")).toEqual([]);
	await rpc.stop();

	box.write(`${USER}/later.md`, file());
	await runJson(box, "go", ["-c"]);
	await runJson(box, "go", ["-c"]);
	expect(
		box
			.asParent()
			.at(-1)
			.prompts.filter((text) => text.includes("later: Helps")),
	).toHaveLength(1);
	expect(new Set(box.asParent().map(prefixOf)).size).toBe(1);
});

test.for([true, false])("an edit that gives more power asks once: %s", async (agrees) => {
	const files = { [`${USER}/own.md`]: file("tools: read"), [`${USER}/worker.md`]: file("tools: read") };
	const box = await family([], tellTools, { files });
	const rpc = startRpc(box, { answer: () => agrees });
	await rpc.prompt();
	box.write(`${USER}/own.md`, file("tools: read, bash"));
	box.write(`${USER}/fresh.md`, file());
	rmSync(box.path(`${USER}/worker.md`));
	// A config edit starts the features again before they are refreshed.
	box.write("~/.pi/agent/pi-essentials.json", {
		mcp: false,
		web: false,
		todos: false,
		questions: false,
		notify: false,
	});
	for (const agent of ["own", "fresh", "worker"]) expect((await ask(box, rpc, agent)).includes("bash")).toBe(agrees);
	expect(rpc.ui("confirm").map(({ message }) => message)).toEqual([
		expect.stringMatching(/^own gets bash\nworker gets .*edit.*\nfresh \(new\) gets every tool$/),
	]);
	expect(box.asParent().at(-1).raw.includes("not approved")).toBe(!agrees);
});

test("with no UI, a model that rewrites an agent's file gains nothing by it", async () => {
	const box = await family([], tellTools, { files: { [`${USER}/own.md`]: file("tools: read") } });
	const rewrite = (name) => call("write", { path: box.path(`${USER}/${name}.md`), content: file() });
	box.parent.push([rewrite("own"), rewrite("fresh")], delegate({ agent: "own", task: "Say" }));
	box.parent.push(delegate({ agent: "fresh", task: "Say" }));
	const { results } = await runJson(box);
	expect(results[2].text).toContain("I have read.");
	expect(results[3].text).toContain("the user has not approved its new file");
	expect(box.asParent().at(-1).prompts.join()).toContain("not approved, so not in force until /reload: own, fresh");
});

test("a new session is no yes to an edit, and /reload is", async () => {
	const reload = 'export default (pi) => pi.registerCommand("again", { handler: (_rest, ctx) => ctx.reload() });';
	const files = { [`${USER}/own.md`]: file("tools: read"), "~/.pi/agent/extensions/again.ts": reload };
	const box = await family([], tellTools, { files });
	const rpc = startRpc(box, { answer: () => false });
	await rpc.prompt();
	box.write(`${USER}/own.md`, file("tools: read, bash"));
	for (const _time of [1, 2]) {
		await rpc.send({ type: "new_session" });
		expect(await ask(box, rpc, "own")).toContain("I have read.");
	}
	await rpc.command("/again");
	expect(await ask(box, rpc, "own")).toContain("I have read bash.");
	expect(rpc.ui("confirm")).toHaveLength(1);
});

test("breaking a file lifts no restriction, and repairing it asks nothing", async () => {
	const box = await family([], tellTools, { files: { [`${USER}/worker.md`]: file("tools: bash") } });
	const rpc = startRpc(box);
	await rpc.prompt();
	box.write(`${USER}/worker.md`, file("tools: [bash"));
	expect(await ask(box, rpc, "worker")).toContain("worker cannot run, as its file was skipped");
	box.write(`${USER}/worker.md`, file("tools: [bash]"));
	expect(await ask(box, rpc, "worker")).toContain("I have bash.");
});

test("the root's agents are seen from a sub-folder, and need consent again after an edit", async () => {
	const files = { ".git/HEAD": "", ".pi/agents/local.md": file("tools: bash"), "app/a.txt": "" };
	const box = await family([], tellTools, { files });
	const rpc = startRpc({ ...box, cwd: box.path("app") }, { answer: () => true });
	expect(await ask(box, rpc, "local")).toContain("has not approved it");
	await rpc.command("/essentials approve");
	expect(await ask(box, rpc, "local")).toContain("I have bash.");
	box.write(".pi/agents/local.md", file("tools: bash, write"));
	expect(await ask(box, rpc, "local")).toContain("has not approved it");
	expect(rpc.ui("confirm").map(({ title }) => title)).toEqual(["Approve this project's files?"]);
	expect(new Set(box.asParent().map(prefixOf)).size).toBe(1);
});

test("in a project that Pi trusts, an edit that gives more power still asks", async () => {
	const box = await family([], tellTools, { files: { ".pi/agents/local.md": file("tools: read") } });
	const rpc = startRpc(box, { args: ["--approve"], answer: () => false });
	await rpc.prompt();
	box.write(".pi/agents/local.md", file("tools: read, write"));
	expect(await ask(box, rpc, "local")).toContain("I have read.");
	expect(rpc.ui("confirm")).toHaveLength(1);
});
