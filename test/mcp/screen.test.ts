import { expect, test } from "vitest";
import { startTerminal } from "../harness/terminal.ts";
import { mcp, use, withServers } from "./support.ts";

test("a routine call takes one line, and the footer a row only for what needs the user", async () => {
	const { box } = await withServers((logging) => ({ a: logging("a"), bad: logging("bad", { fail: "no license" }) }));
	const pi = await startTerminal(box, { rows: 40 });
	box.model.play([mcp({ action: "search", query: "pid", server: "a" }), use("mcp__a__args", { n: 1 })]);
	await pi.prompt("go");
	await pi.sees(/^ mcp search a pid → 1 tool: a\/pid\s+mcp a\/args n: 1 → \{"n":1\}\s+Done\./m);
	expect(pi.screen()).not.toMatch(/^mcp/im);

	box.model.play([use("bad_pid")]);
	await pi.prompt("again");
	await pi.sees(/no license[\s\S]*^MCP: 1 failed · \/mcp/m);
});
