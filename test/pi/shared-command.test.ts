import { createMcpExtension } from "@earendil-works/pi-coding-agent";
import { test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { fixture } from "../mcp/servers.ts";
import { sandbox } from "../support.ts";

test("/mcp add, and then the hub, reach us past Pi's own /mcp", async () => {
	const builtIn = { name: "mcp", factory: createMcpExtension(), builtin: true, replaceable: true };
	const box = await sandbox({ only: ["mcp"], settings: { extensions: [] } });
	const pi = await startTerminal(box, { rows: 30, builtIns: [builtIn] });
	pi.submit(`/mcp add a ${JSON.stringify(fixture())}`);
	await pi.sees(/Stop Pi's start-up warning\?\s+Added a to/);
	pi.press(KEY.enter);
	await pi.loses("Stop Pi's start-up warning?");
	pi.submit("/mcp");
	await pi.sees(/● a +running/);
});
