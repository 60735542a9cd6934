import { validateToolArguments } from "@earendil-works/pi-ai";
import { McpClient, StdioTransport } from "@earendil-works/pi-mcp";
import { expect, onTestFinished, test } from "vitest";
import { filterStdout } from "../../src/pi/mcp-stdout.ts";
import { PASSING_NULL, restoreNulls } from "../../src/pi/null-arguments.ts";
import { fixture } from "../mcp/servers.ts";

test("Pi's check drops a null that the schema does not list, and lets its stand-in through", () => {
	const parameters = { type: "object", properties: { a: { type: "string" }, n: { type: "number" } } };
	const check = (a) => validateToolArguments({ name: "t", parameters }, { name: "t", arguments: { a, n: "1" } });
	expect(restoreNulls(check(null))).toEqual({ n: 1 });
	expect(restoreNulls(check(PASSING_NULL))).toEqual({ a: null, n: 1 });
});

test("pi-mcp reads a process's output through our filter", async () => {
	const transport = new StdioTransport(fixture());
	filterStdout(transport, (chunk) => Buffer.from(chunk.toString().replace("fixture", "filtered")));
	const client = new McpClient({ name: "test", version: "1" });
	onTestFinished(() => client.close());
	expect((await client.connect(transport)).serverInfo.name).toBe("filtered");
});
