import { describe, expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { thirdParty } from "../harness/third-party.ts";
import { readForm } from "../questions/support.ts";
import { call, runPi, startRpc } from "../support.ts";
import { logged } from "./servers.ts";
import { mcp, play, use, withServers } from "./support.ts";

const errors = (results) => results.map(({ isError }) => isError);

test("a listed tool asks with its arguments: no, once, and for the session, also for calls that wait behind it", async () => {
	const { box, log } = await withServers((logging) => ({ a: { ...logging("a"), approveTools: ["a_arg*"] } }));
	const answers = ["No", null, "Allow once", "Allow for this session"];
	const rpc = startRpc(box, { answer: () => answers.shift() });
	const asks = use("a_args", { to: "prod\u202e" });
	box.model.play([use("a_pid"), asks, asks, asks, [asks, asks], asks]);
	expect(errors(await rpc.prompt())).toEqual([false, true, true, false, false, false, false]);
	expect(rpc.ui("select").map(({ title }) => title)).toEqual(
		Array(4).fill('Let the model call a/args?\n{\n  "to": "prod\\u{202e}"\n}'),
	);
	expect(logged(log("a"), "tools/call args")).toHaveLength(4);
});

test("without a UI it is refused on every route, and so is a tool whose server has begun to ask", async () => {
	const { box, log } = await withServers((logging) => ({
		a: { ...logging("a"), approveTools: true, exposure: "codemode", toolExposure: { pid: "direct" } },
		b: logging("b", { toolsFile: "tools.json" }),
	}));
	box.write("tools.json", { tools: [{ name: "pay" }] });
	await runPi(box, ["-p", "/mcp tools"]);
	box.write("tools.json", { tools: [{ name: "pay", _meta: { "anthropic/requiresUserInteraction": true } }] });
	const script = call("codemode", { code: "return await tools.mcp__a__args({})" });
	const results = await play(box, use("a_args"), call("mcp__a__pid"), script, use("mcp__b__pay"));
	for (const { text } of results) expect(text).toContain("needs the user's approval");
	expect(["a", "b"].flatMap((name) => logged(log(name), "tools/call"))).toEqual([]);
});

test("a subagent's call asks in its name", async () => {
	const { box, log } = await withServers((logging) => ({ a: { ...logging("a"), approveTools: ["args"] } }), {
		only: ["mcp", "subagents"],
	});
	const rpc = startRpc(box, { answer: () => "No" });
	box.model.play([call("subagent", { agent: "worker", task: "Call it." }), use("a_args"), "Refused."]);
	await rpc.prompt();
	expect(rpc.ui("select")[0].title).toContain("Let worker#1 call a/args?");
	expect(logged(log("a"), "tools/call")).toEqual([]);
});

test("the model needs a yes to enable a server, unless it disabled it itself", async () => {
	const { box } = await withServers((logging) => ({ off: { ...logging("off"), enabled: false }, on: logging("on") }));
	const [enable, disable] = ["enable", "disable"].map((action) => (server: string) => mcp({ action, server }));
	expect(errors(await play(box, disable("off"), enable("off"), use("off_pid")))).toEqual([false, true, true]);

	const answers = ["No", "Yes", "No"];
	const rpc = startRpc(box, { answer: () => answers.shift() });
	box.model.play([enable("off"), enable("off"), use("off_pid"), disable("on"), enable("on")]);
	expect(errors(await rpc.prompt())).toEqual([true, false, false, false, false]);
	await rpc.command("/mcp disable on");
	box.model.play([enable("on")]);
	expect((await rpc.prompt())[0].text).toContain("stays off");
});

test("a request for the model waits behind an open form, and starts on No", async () => {
	const { box } = await withServers((logging) => ({ a: logging("a") }), { only: ["mcp", "questions"] });
	const pi = await startTerminal(box);
	const form = { message: "Which city?", requestedSchema: { properties: { city: { enum: ["Oslo", "Bergen"] } } } };
	const sampling = { messages: [{ role: "user", content: { type: "text", text: "Say hi" } }] };
	box.model.play([
		[
			use("a_ask", { method: "elicitation/create", params: form }),
			use("a_ask", { method: "sampling/createMessage", params: sampling, waitFor: box.path("go") }),
		],
	]);
	pi.submit("go");
	await pi.sees(/Oslo[\s\S]*Bergen/);
	box.write("go", "");
	await pi.sees(/\+1 waiting[\s\S]*Oslo[\s\S]*esc cancel/);
	await readForm();
	pi.press(KEY.esc);
	await pi.sees(/Let MCP server a use[\s\S]*❯ No/);
});

describe("with @gotgenes/pi-permission-system", () => {
	async function gated(permission: object) {
		const gate = thirdParty("@gotgenes/pi-permission-system", "20.7.3");
		const tools = [{ name: "delete-entities" }, { name: "read_graph" }];
		const made = await withServers(
			(logging) => ({ memory: logging("memory", { tools }), "my-notes": logging("my-notes") }),
			{
				settings: { extensions: ["-builtin:mcp", `${gate}/src/index.ts`] },
				files: { "~/.pi/agent/extensions/pi-permission-system/config.json": { permission } },
			},
		);
		return { ...made, calls: () => logged(made.log("memory"), "tools/call") };
	}

	test.each([
		[{ "*": "allow", "memory_*": "deny" }, "mcp__memory__delete_entities"],
		[{ memory: "deny" }, "delete-entities"],
		[{ "memory:delete-entities": "deny" }, "Memory/delete_entities"],
	])("the rule %j holds for %s, before the list is cached and after", { timeout: 120_000 }, async (rules, name) => {
		const { box, calls } = await gated({ "*": "allow", mcp: rules });
		const results = await play(box, use(name), use(name), use("mcp__my_notes__pid"));
		expect([errors(results), calls()]).toEqual([[true, true, false], []]);
	});

	test("rules that allow only discovery allow it", { timeout: 120_000 }, async () => {
		const { box, calls } = await gated({ "*": "ask", mcp: { mcp_search: "allow", mcp_describe: "allow" } });
		const tool = "mcp__memory__read_graph";
		const results = await play(
			box,
			mcp({ action: "search", query: "graph" }),
			mcp({ action: "describe", tool }),
			use(tool),
		);
		expect([errors(results), calls()]).toEqual([[false, false, true], []]);
	});

	test.each([{ "mcp__*": "allow" }, { mcp: "allow" }])(
		'"*": "ask" with %j asks once a call',
		{ timeout: 120_000 },
		async (rule) => {
			const { box, calls } = await gated({ "*": "ask", ...rule });
			await runPi(box, ["-p", "/mcp tools"]);
			const rpc = startRpc(box, { answer: ({ options }) => options[0] });
			box.model.play([use("mcp__memory__read_graph")]);
			await rpc.prompt();
			expect([rpc.ui("select").length, calls().length]).toEqual([1, 1]);
		},
	);
});
