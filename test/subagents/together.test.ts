/** Children and the other features. */
import { expect, test } from "vitest";
import { call, loopback, mcpServer, runJson, startRpc } from "../support.ts";
import { delegate, echoResults, family, gate, hang, inTurn } from "./support.ts";

const HUNG_TOOL = `export default (pi) => pi.registerTool({ name: "stuck", description: "Never returns",
	parameters: { type: "object", properties: {} }, execute: () => new Promise(() => {}) });`;
const question = (text: string) =>
	call("ask_user_question", { questions: [{ question: text, options: [{ label: "Red" }, { label: "Blue" }] }] });

test("a child uses the parent's MCP server and web tools, but not its todos", async () => {
	const site = await loopback((_request, response) => response.setHeader("content-type", "text/plain").end("A page."));
	const box = await family(
		[delegate({ tasks: [{ agent: "worker", task: "use" }] })],
		inTurn(
			[
				call("mcp", { action: "call", tool: "everything_echo", args: { message: "hi" } }),
				call("web_fetch", { url: site.url }),
			],
			echoResults,
		),
		{
			only: ["subagents", "mcp", "web", "todos"],
			config: { web: { allowedHosts: [site.host] } },
			files: { "~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } } },
		},
	);
	const rpc = startRpc(box);
	expect((await rpc.prompt())[0].text).toMatch(/Echo: hi.*A page\./s);
	expect(await rpc.command("/web")).toContain("worker#1");
	expect(box.asChildren()[0].tools.toSorted().join()).toBe(
		"bash,edit,find,grep,ls,mcp,read,web_fetch,web_search,write",
	);
});

test("the time limit stops a hung tool, but not a child that waits for the user", async () => {
	const asked = gate();
	const box = await family(
		[
			delegate({ agent: "worker", task: "ask", background: true }),
			() => asked.opened.then(() => delegate({ agent: "worker", task: "idle" })),
		],
		(request) =>
			({ ask: inTurn(question("Which colour?"), echoResults), idle: hang, stuck: () => ["Trying.", call("stuck")] })[
				request.prompts[0]
			]?.(request) ?? "",
		{
			only: ["subagents", "questions"],
			limits: { timeoutMs: 1500 },
			files: { "~/.pi/agent/extensions/stuck.ts": HUNG_TOOL },
		},
	);
	const rpc = startRpc(box);
	const turn = rpc.prompt();
	const form = await rpc.waitFor(({ method }) => method === "select");
	expect(form.title).toContain("worker#1");
	asked.open();
	// The second child started later with the same limit, so the first is now past it.
	expect((await turn)[1].text).toContain("[worker#2 stopped] It reached the time limit of 1.5s");

	box.parent.push(question("Main asks"), delegate({ agent: "worker", task: "stuck" }));
	const from = rpc.events.length;
	rpc.respond(form, form.options[1]);
	const woken = await rpc.waitFor(({ method, title }) => method === "select" && title.includes("Main asks"), from);
	expect(box.asParent().at(-1)?.prompts.at(-1)).toMatch(/worker#1 done.*Blue/s);
	expect(woken.title).not.toContain("worker");
	rpc.respond(woken, woken.options[0]);
	const { result } = await rpc.waitFor(
		({ type, toolName }) => type === "tool_execution_end" && toolName === "subagent",
		from,
	);
	expect(result.content[0].text).toMatch(/stopped\] It reached the time limit.*Trying\./s);
});

test("a job's todo is completed or blocked with its outcome, also at exit", async () => {
	const job = (task: string, todo: number) => ({ agent: "scout", task, todo });
	const box = await family(
		[
			["one", "two", "three"].map((content) => call("todo", { action: "create", content })),
			delegate({ tasks: [job("good", 1), job("good", 9)] }),
			delegate({ tasks: [job("good", 1), job("bad", 2)] }),
			delegate({ ...job("slow", 3), background: true }),
		],
		(request) => ({ good: "Fine.", bad: { status: 400, error: "Down" } })[request.prompts[0]] ?? hang(request),
		{ only: ["subagents", "todos"] },
	);
	const rpc = startRpc(box);
	const [refused, mixed] = (await rpc.prompt()).slice(3);
	expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("9") });
	expect(mixed.text).toMatch(/scout#1 done.*Todo.*scout#2 failed.*Todo/s);
	expect(await rpc.command("/todos")).toContain("scout#3");
	await rpc.stop();
	box.parent.push(call("todo", { action: "list" }));
	const [list] = (await runJson(box, "go", ["--continue"])).results;
	expect(JSON.stringify(list.structuredContent)).toMatch(/completed.*blocked.*Down.*blocked.*session was closed/);
});

test("a child whose todo is gone can still be resumed", async () => {
	const box = await family(
		[
			call("todo", { action: "create", content: "one" }),
			delegate({ agent: "scout", task: "first", todo: 1 }),
			call("todo", { action: "delete", id: 1 }),
			delegate({ action: "resume", id: "1", task: "second" }),
		],
		({ prompts }) => `Did the ${prompts.at(-1)}.`,
		{ only: ["subagents", "todos"] },
	);
	expect((await runJson(box)).results[3].text).toMatch(/^\[scout#1 done\]\nDid the second/);
});
