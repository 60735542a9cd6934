import type { Sandbox } from "../test/harness/sandbox.ts";
import { realLists } from "../test/mcp/real-tools.ts";
import { fixture } from "../test/mcp/servers.ts";

/** Entries for servers `s0`, `s1`, …, each of which lists 40 tools of real servers. */
export function realServers(box: Sandbox, count: number) {
	const real = realLists().flatMap(({ tools }) => tools);
	const entry = (server: number) => {
		const tools = Array.from({ length: 40 }, (_, tool) => real[(server * 40 + tool) % real.length]);
		const renamed = tools.map((tool, at) => ({ ...tool, name: `${tool.name}_${at}` }));
		return fixture({ toolsFile: box.write(`~/tools-${server}.json`, { tools: renamed }) });
	};
	return Object.fromEntries(Array.from({ length: count }, (_, server) => [`s${server}`, entry(server)]));
}
