/** A failed call in Pi's real terminal UI: the model is told what to do next, and the user is shown only the cause. */

import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { USER, use } from "../mcp/support.ts";
import { delegate, family, inTurn } from "../subagents/support.ts";
import { call, loopback, sandbox } from "../support.ts";

test.each([
	["todo", { action: "create", items: [{ content: "a", colour: "red" }] }, 'no field "colour".', "Its fields are"],
	["todo", { action: "clear", items: [{ id: 1 }] }, "takes no items. Nothing was changed.", "use delete"],
	["todo", { action: "explode" }, "Validation failed", "Received arguments"],
	["ask_user_question", { questions: "[{" }, "is not valid JSON.", "Send an array"],
	["ask_user_question", { question: "Which?", options: ["A", " "] }, 'blank "label".', "Name it"],
	["subagent", { agent: "nobody", task: "Look" }, 'no agent "nobody".', "Choose from"],
	["subagent", {}, '"task" is missing.', "Give exactly one"],
	["subagent", { task: "a", tasks: ["b"] }, "more than one of", "Give exactly one"],
	["subagent", { action: "cancel" }, "does not name one child.", "Name one child"],
	["web_fetch", {}, "it has no url.", "pass url"],
	["web_fetch", { cacheId: "gone" }, "within one session.", "Pass the url again"],
	["web_search", { query: "a", domains: ["not a domain!"] }, "Bad domain:", 'Write "a.com"'],
])("%s with %j", async (tool, args, cause, advice) => {
	const box = await sandbox({ script: [call(tool, args), "Done."] });
	const pi = await startTerminal(box, { columns: 160, rows: 50 });
	await pi.prompt();
	expect(await pi.sees(cause)).not.toContain(advice);
	const [result] = pi.results();
	expect(result.isError).toBe(true);
	expect(result.content[0].text).toContain(advice);
	pi.press(KEY.ctrlO);
	await pi.sees(advice);
});

/** Has one tool, `boom`, and dies of a call to it. */
const CRASHING_SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method } = JSON.parse(line);
	if (method === "tools/call") throw new Error(["database", "is", "locked"].join(" "));
	const tools = [{ name: "boom", inputSchema: { type: "object", properties: { n: { type: "integer" } } } }];
	const greeting = { protocolVersion: "2025-06-18", capabilities: { tools: {} } };
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: method === "initialize" ? greeting : { tools } }));
});`;

test("a server's own tool has our card, which names the error above a crash's stack trace", async () => {
	const direct = (args: object) => call("mcp__db__boom", args);
	const script = [direct({ n: "12345678901234567890" }), use("mcp__db__boom", { n: 1e19 }), direct({ n: 1 })];
	const box = await sandbox({ script, files: { "server.cjs": CRASHING_SERVER } });
	box.write(USER, { mcpServers: { db: { command: process.execPath, args: ["server.cjs"], directTools: true } } });
	const pi = await startTerminal(box, { columns: 160, rows: 50 });
	await pi.prompt();
	const screen = await pi.sees("Error: database is locked");
	expect(screen).toMatch(/db\/boom n: 1\d+\n args\.n would be rounded\..*too large to be read exactly/s);
	const advice = /Make this call|Send its digits/g;
	expect(screen).not.toMatch(advice);
	expect(box.model.requests.at(-1)?.results.join().match(advice)).toHaveLength(2);
});

test("a narrow card keeps what the user can do for a child, and the inspector leaves out what the child was told", async () => {
	const { url } = await loopback((_request, response) => response.writeHead(404).end());
	const box = await family([delegate({ task: "Look" })], inTurn(call("web_fetch", { url }), "Never sent."), {
		only: ["subagents", "web"],
		config: { subagents: { maxCost: 0.001 }, web: { allowedHosts: [new URL(url).host] } },
	});
	const pi = await startTerminal(box, { columns: 40, rows: 60 });
	const prompting = pi.prompt();
	await pi.sees("Your decision");
	pi.press(KEY.esc);
	await prompting;
	// The address is in the list of its last calls, which the child did not write.
	expect(await pi.sees(/\/subagents\s+resume\./)).not.toContain("Cites");
	pi.resize(160, 60);
	pi.submit("/subagents");
	expect(await pi.sees(/✗ web_fetch .*\n +HTTP 404/)).not.toContain("Check the URL");
	pi.press("e");
	await pi.sees("Check the URL");
});
