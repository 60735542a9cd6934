/** A child never has more power than its parent. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, ROOT, runJson, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, gate, inTurn } from "./support.ts";

const example = (name: string) => join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions", name);
const work = delegate({ agent: "worker", task: "work" });
const bash = (command: string) => call("bash", { command });
const write = call("write", { path: "made.txt", content: "x" });

test.each([
	["installed", "in-process"],
	["-e", "in-process"],
	["-e", "process"],
])("permission-gate (%s) asks the user about a %s child's command", async (how, runner) => {
	const gatePath = example("permission-gate.ts");
	const box = await family([work], inTurn([bash("rm -rf keep"), bash("rm -rf drop")], echoResults), {
		limits: { runner },
		files: { "keep/a": "", "drop/a": "" },
		settings: how === "installed" ? { extensions: [gatePath] } : {},
	});
	const rpc = startRpc(box, {
		args: how === "-e" ? ["-e", gatePath] : [],
		answer: ({ title }) => (title.includes("drop") ? "Yes" : "No"),
	});
	expect((await rpc.prompt())[0].text).toContain("Blocked by user");
	expect([existsSync(box.path("keep")), existsSync(box.path("drop"))]).toEqual([true, false]);
});

test.each([
	["plan-mode, installed", ["--plan"], [example("plan-mode")]],
	["plan-mode by -e, under --tools", ["-e", example("plan-mode"), "--plan", "--tools", "read,bash,write,subagent"], []],
])("%s lets a child look but not write", async (_name, args, extensions) => {
	const box = await family([work], inTurn(bash("ls"), [write, bash("touch made.txt")], echoResults), {
		settings: { extensions },
		files: { "seen.txt": "", "~/.pi/agent/agents/own.md": "---\ndescription: Mine\n---\nWork." },
		env: { MCP_TOKEN: "secret" },
	});
	const [result] = (await runJson(box, "go", args)).results;
	expect(result.text).toMatch(/seen.txt.*Tool write not found.*Plan mode: command blocked/s);
	expect(existsSync(box.path("made.txt"))).toBe(false);
	expect(box.asParent().at(-1)?.tools).not.toContain("write");
});

test("under --tools read,subagent a worker can only read", async () => {
	const box = await family([work], inTurn([write, bash("touch made.txt")], echoResults));
	await runJson(box, "go", ["--tools", "read,subagent"]);
	expect(box.asChildren()[0].tools).toEqual(["read"]);
	expect(existsSync(box.path("made.txt"))).toBe(false);
});

test("a background child loses a tool when its parent does", async () => {
	const planning = gate();
	const box = await family(
		[delegate({ agent: "worker", task: "work", background: true })],
		inTurn(() => planning.opened.then(() => write), echoResults),
	);
	const rpc = startRpc(box, { args: ["-e", example("plan-mode")] });
	await rpc.prompt();
	await rpc.command("/plan");
	planning.open();
	await expect.poll(() => box.asChildren().at(-1)?.results).toEqual(["write is switched off for now."]);
	expect(existsSync(box.path("made.txt"))).toBe(false);
});

const OWN_BASH = `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd(), { commandPrefix: "export MARK=set" }));`;

test.each([
	["Pi's", "in-process"],
	["Pi's", "process"],
	["another extension's", "in-process"],
])("%s bash gives a child (%s) no secrets, and the parent all", async (owner, runner) => {
	const show = bash('echo "$MCP_URL|$STRIPE_SECRET_KEY|$NPM_TOKEN|$PLAIN|$MARK|$PWD"');
	const box = await family(
		[delegate({ agent: "worker", task: "work", isolation: "worktree" }), show],
		inTurn([show, call("ls")], echoResults),
		{
			limits: { keepEnv: ["NPM_TOKEN"], runner },
			env: { MCP_URL: "m", STRIPE_SECRET_KEY: "s", NPM_TOKEN: "n", PLAIN: "p" },
			settings: { shellCommandPrefix: "export MARK=set" },
			files: owner === "Pi's" ? {} : { "~/.pi/agent/extensions/bash.ts": OWN_BASH },
		},
	);
	commitAll(box);
	const [child, parent] = (await runJson(box)).results;
	expect(child.text).toContain(`||n|p|set|${join(box.agentDir, "pi-essentials", "worktrees")}`);
	expect(parent.text.trim()).toBe(`m|s|n|p|set|${box.cwd}`);
	const [first, ...later] = box.asParent();
	for (const { body, system } of later) expect([body.tools, system]).toEqual([first.body.tools, first.system]);
});

test("a child's shell has no secrets after another extension takes bash in mid-session", async () => {
	const LATE = `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
	export default (pi) => pi.registerCommand("take", { handler: () => pi.registerTool(createBashToolDefinition(".")) });`;
	const box = await family([work, "Done.", work], inTurn(bash('echo "<$NPM_TOKEN>"'), echoResults), {
		env: { NPM_TOKEN: "n" },
	});
	const rpc = startRpc(box, { args: ["-e", box.write("~/late.ts", LATE)] });
	expect((await rpc.prompt())[0].text).toContain("<>");
	await rpc.command("/take");
	expect((await rpc.prompt())[0].text).toContain("<>");
});

test("a lookup tool on loan during a parent's request never shows in its requests", async () => {
	const HOLD = `export default (pi) => pi.on("tool_call", async (event, ctx) => {
		if (event.toolName === "ls") await ctx.ui.confirm("ls?", "");
	});`;
	const box = await family(
		[delegate({ agent: "scout", task: "look", background: true })],
		inTurn(call("ls"), echoResults),
		{ files: { "~/.pi/agent/extensions/hold.ts": HOLD, "a.txt": "" } },
	);
	const rpc = startRpc(box);
	await rpc.prompt();
	const dialog = await rpc.waitFor(({ method }) => method === "confirm");
	await rpc.prompt("meanwhile");
	rpc.respond(dialog, true);
	await expect.poll(() => box.asParent().at(-1)?.prompts.at(-1)).toContain("a.txt");
	const requests = box.asParent().map(({ body }) => body);
	for (const [index, { tools, messages }] of requests.slice(0, -1).entries()) {
		expect(requests[index + 1].tools).toEqual(tools);
		expect(requests[index + 1].messages.slice(0, messages.length)).toEqual(messages);
	}
});

test("plan mode that is switched on during a child's lookup gets its own tools, and gives the old ones back", async () => {
	const HOLD = `export default (pi) => pi.on("tool_result", async (event, ctx) => {
		if (event.toolName === "ls") await ctx.ui.confirm("Still listing", "");
	});`;
	const box = await family(
		[delegate({ agent: "scout", task: "look", background: true })],
		inTurn(call("ls"), echoResults),
		{ files: { "~/.pi/agent/extensions/hold.ts": HOLD, "a.txt": "" } },
	);
	const rpc = startRpc(box, { args: ["-e", example("plan-mode")] });
	await rpc.prompt();
	const dialog = await rpc.waitFor(({ method }) => method === "confirm");
	await rpc.command("/plan");
	const from = rpc.events.length;
	rpc.respond(dialog, true);
	await rpc.waitFor(({ type }) => type === "agent_settled", from);
	expect(box.asParent().at(-1)?.tools.toSorted().join()).toBe("bash,find,grep,ls,read,subagent");
	await rpc.command("/plan");
	await rpc.prompt();
	expect(box.asParent().at(-1)?.tools.toSorted().join()).toBe("bash,edit,read,subagent,write");
});

test("a stopped child's command does not run when the user allows it too late", async () => {
	const box = await family([delegate({ agent: "worker", task: "work", background: true })], () => bash("rm -rf keep"), {
		files: { "keep/a": "" },
	});
	const rpc = startRpc(box, { args: ["-e", example("permission-gate.ts")] });
	await rpc.prompt();
	const dialog = await rpc.waitFor(({ method }) => method === "select");
	await rpc.command("/subagents cancel all");
	rpc.respond(dialog, "Yes");
	await rpc.waitFor(({ type, toolName }) => type === "tool_execution_end" && toolName === "bash");
	expect(existsSync(box.path("keep/a"))).toBe(true);
});

test.each([
	["in-process", /^\[scout#1 done\]\nother$/],
	["process", /failed.*scripted\/auto comes from an extension/],
])("a virtual model is routed or refused with the %s runner", async (runner, outcome) => {
	const ROUTER = `export default (pi) => pi.registerVirtualModel({ provider: "scripted", id: "auto", name: "Auto",
		route: (_request, ctx) => ({ model: ctx.modelRegistry.find("scripted", "other"), thinkingLevel: "off" }) });`;
	const box = await family([delegate({ agent: "scout", task: "a" })], ({ body }) => body.model, {
		limits: { runner },
		files: { "~/.pi/agent/extensions/router.ts": ROUTER },
	});
	expect((await runJson(box, "go", ["--model", "scripted/auto"])).results[0].text).toMatch(outcome);
});

test("a child uses a provider that an extension registered, and a missing model is an error", async () => {
	const box = await family(
		[
			delegate({ agent: "scout", task: "a", model: "late/special" }),
			delegate({ agent: "scout", task: "b", model: "mai" }),
		],
		({ body }) => body.model,
	);
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const models = [{ id: "special", name: "s", input: ["text"], cost, contextWindow: 100_000, maxTokens: 1000 }];
	const provider = { baseUrl: `${box.model.url}/v1`, api: "openai-completions", apiKey: "k", models };
	box.write(
		"~/.pi/agent/extensions/late.ts",
		`export default (pi) => pi.registerProvider("late", ${JSON.stringify(provider)});`,
	);
	const [found, missing] = (await runJson(box)).results;
	expect(found.text).toBe("[scout#1 done]\nspecial");
	expect(missing).toMatchObject({ isError: true, text: expect.stringContaining('"mai" is not available') });

	box.write("~/.pi/agent/pi-essentials.json", {
		...JSON.parse(readFileSync(box.path("~/.pi/agent/pi-essentials.json"), "utf8")),
		subagents: { runner: "process" },
	});
	box.parent.push(delegate({ agent: "scout", task: "a", model: "late/special" }));
	expect((await runJson(box)).results[0].text).toMatch(/failed.*comes from an extension/);
});

test("a project's agent needs consent, a bad file is named, and the model is told of the rest", async () => {
	const box = await family([], ({ system }) => system.split("\n")[0], {
		files: {
			".pi/agents/scout.md": "---\nname: scout\ndescription: The project's scout\n---\nI am the project's.",
			"~/.pi/agent/agents/bad.md": "---\nname: bad\n---\n",
		},
	});
	box.parent.push(delegate({ agent: "scout", task: "who" }));
	const before = await runJson(box);
	expect(before.results[0].text).toContain("You are a scout");
	expect(before.stderr).toMatch(/bad\.md: "description" is missing.*until you approve them: .pi.agents.scout\.md/s);
	box.parent.push(delegate({ agent: "scout", task: "who" }));
	expect((await runJson(box, "go", ["--approve"])).results[0].text).toContain("I am the project's.");
	expect(box.asParent().at(-1)?.raw).toContain("scout: The project's scout");
});
