/** MCP servers that list the tools of real ones, and answer a call with its arguments. */
import { startRpc } from "../test/harness/cli.ts";
import type { Sandbox } from "../test/harness/sandbox.ts";
import { realLists } from "../test/mcp/real-tools.ts";
import { fixture } from "../test/mcp/servers.ts";
import { ADAPTER_SETTINGS } from "./contenders.ts";

/** The commands that list every server's tools. */
const LIST_TOOLS = { ours: "/mcp tools", peers: "/mcp reconnect" };

/** The entry of a server with these tools. An echo would not fit their output schemas. */
export function listing(box: Sandbox, name: string, tools: object[]) {
	const listed = tools.map((tool) => ({ ...tool, outputSchema: undefined }));
	return fixture({ toolsFile: box.write(`~/tools-${name}.json`, { tools: listed }) });
}

/** Entries for servers `s0`, `s1`, …, each of which lists 40 tools. */
export function manyServers(box: Sandbox, count: number, prefix = "s") {
	const real = realLists().flatMap(({ tools }) => tools);
	const entry = (server: number) => {
		const tools = Array.from({ length: 40 }, (_, tool) => real[(server * 40 + tool) % real.length]);
		const renamed = tools.map((tool, at) => ({ ...tool, name: `${tool.name}_${at}` }));
		return [prefix + server, listing(box, prefix + server, renamed)];
	};
	return Object.fromEntries(Array.from({ length: count }, (_, server) => entry(server)));
}

/** Configures the servers and has their tool lists cached, as they are on every start but the first. */
export async function addServers(box: Sandbox, side: keyof typeof LIST_TOOLS, mcpServers: object) {
	box.write("~/.pi/agent/mcp.json", { settings: side === "peers" ? ADAPTER_SETTINGS : undefined, mcpServers });
	const rpc = startRpc(box);
	await rpc.command(LIST_TOOLS[side]);
	await rpc.stop();
}
