/** A session's first MCP call beside pi-mcp-adapter: with five real servers, and with 50 servers of 2,000 tools. */
import { call } from "../test/harness/model.ts";
import { mcpServer, type Sandbox } from "../test/harness/sandbox.ts";
import { withPeers, withUs } from "./contenders.ts";
import { inSandbox, interleave, type Suite, startPi, timeCall } from "./measure.ts";
import { compared } from "./rows.ts";
import { addServers, manyServers } from "./servers.ts";
import { requireData } from "./site.ts";

const PEER = "pi-mcp-adapter";
const CASES = {
	"First MCP call, which starts its server": {
		servers: () => ({
			a: mcpServer("everything"),
			b: mcpServer("everything"),
			c: mcpServer("everything"),
			d: mcpServer("filesystem", "."),
			e: mcpServer("filesystem", "."),
		}),
		server: "a",
		tool: "echo",
		args: { message: "marker" },
	},
	"The same among 2,000 tools": {
		servers: (box: Sandbox) => manyServers(box, 50),
		server: "s0",
		tool: "click_0",
		args: { uid: "marker", pageId: 1 },
	},
};

/** The call takes no time to write. A streamed one hides most of the server's start, and leaves no wait to compare. */
async function firstCall(box: Sandbox, args: object) {
	const rpc = await startPi(box);
	const { ms } = await timeCall(box, rpc, call("mcp", args), /marker/).finally(rpc.stop);
	return { ms };
}

const suite: Suite = async (print) => {
	requireData();
	for (const [name, { servers, server, tool, args }] of Object.entries(CASES)) {
		const { ours, peer } = await inSandbox(withUs(), (ourBox) =>
			inSandbox(withPeers([PEER]), async (peerBox) => {
				await addServers(ourBox, "ours", servers(ourBox));
				await addServers(peerBox, "peers", servers(peerBox));
				return interleave({
					ours: () => firstCall(ourBox, { action: "call", tool: `mcp__${server}__${tool}`, args }),
					peer: () => firstCall(peerBox, { tool: `${server}_${tool}`, args }),
				});
			}),
		);
		print(compared({ name, unit: "ms", ours: ours.ms, beside: [PEER, peer.ms] }));
	}
};

export default suite;
