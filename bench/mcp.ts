/** MCP beside pi-mcp-adapter and Pi's built-in support: five real servers, then 50 servers with 2,000 tools. */
import { McpClient, StdioTransport } from "@earendil-works/pi-mcp";
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import { createSandbox, mcpServer, type Sandbox } from "../test/harness/sandbox.ts";
import { hasRealTools } from "../test/mcp/real-tools.ts";
import { interleave, median, memoryOf, STREAM_MS, type Suite, timeCall, timed } from "./measure.ts";
import { ADAPTER_SETTINGS, peer } from "./peers.ts";
import { realServers } from "./servers.ts";

const ADAPTER = "pi-mcp-adapter";
const QUERIES = ["take a screenshot", "create pull request", "read a text file", "list channels", "search pages"];
const ECHO = { message: "hello" };

/** How each extension spells a step. */
const CONTENDERS = {
	ours: {
		options: () => ({ only: ["mcp"] }),
		settings: {},
		search: (query: string) => ({ action: "search", query }),
		describe: (tool: string) => ({ action: "describe", tool }),
		call: (tool: string, args: object) => ({ action: "call", tool: `mcp__${tool.replace("_", "__")}`, args }),
		fill: (rpc: Rpc) => rpc.command("/mcp tools"),
	},
	adapter: {
		options: () => ({ settings: { packages: [peer(ADAPTER)] } }),
		settings: ADAPTER_SETTINGS,
		search: (search: string) => ({ search }),
		describe: (describe: string) => ({ describe }),
		call: (tool: string, args: object) => ({ tool, args }),
		fill: (rpc: Rpc) => rpc.command("/mcp reconnect"),
	},
};
type Contender = (typeof CONTENDERS)["ours" | "adapter"];

async function inPi<T>(box: Sandbox, work: (rpc: Rpc, startMs: number) => Promise<T>): Promise<T> {
	const began = performance.now();
	const rpc = startRpc(box);
	try {
		box.model.play([]);
		await rpc.prompt();
		return await work(rpc, box.model.requests.at(-1).at - began);
	} finally {
		await rpc.stop();
	}
}

async function medianCall(box: Sandbox, rpc: Rpc, calls: object[]): Promise<number> {
	const times = [];
	for (const args of calls) times.push((await timeCall(box, rpc, "mcp", args)).ms);
	return median(times);
}

/** Runs `measure` in a new Pi for each round and contender, with their tool lists cached. `bare` is Pi alone. */
async function compare<Figures extends Record<string, number>>(
	servers: (box: Sandbox) => object,
	measure: (box: Sandbox, rpc: Rpc, contender: Contender) => Promise<Figures>,
) {
	const boxes: Sandbox[] = [await createSandbox({ settings: { packages: [] } })];
	async function prepare(contender: Contender) {
		const box = await createSandbox(contender.options());
		boxes.push(box);
		box.write("~/.pi/agent/mcp.json", { settings: contender.settings, mcpServers: servers(box) });
		await inPi(box, contender.fill);
		return () => inPi(box, async (rpc, start) => ({ start, ...(await measure(box, rpc, contender)) }));
	}
	try {
		const bare = () => inPi(boxes[0], async (_rpc, start) => ({ start }) as Figures & { start: number });
		return await interleave({ ours: await prepare(CONTENDERS.ours), adapter: await prepare(CONTENDERS.adapter), bare });
	} finally {
		await Promise.all(boxes.map((box) => box.close()));
	}
}

const fiveServers = () => ({
	a: mcpServer("everything"),
	b: mcpServer("everything"),
	c: mcpServer("everything"),
	d: mcpServer("filesystem", "."),
	e: mcpServer("filesystem", "."),
});

/** The same calls with the client alone: the floor for anyone. */
async function direct() {
	const client = new McpClient({ name: "bench", version: "1" });
	const first = await timed(async () => {
		await client.connect(new StdioTransport(mcpServer("everything")));
		await client.callTool("echo", ECHO);
	}, 1);
	const warm = await timed(() => client.callTool("echo", ECHO));
	await client.close();
	return { first, warm };
}

async function builtInMemory(): Promise<number> {
	const box = await createSandbox({
		settings: { packages: [], extensions: [] },
		files: { "~/.pi/agent/mcp.json": { mcpServers: fiveServers() } },
	});
	return inPi(box, async (rpc) => {
		// Its status waits until every server has connected.
		await rpc.command("/mcp");
		return memoryOf(rpc.child.pid).children;
	}).finally(box.close);
}

/** About a model's time to answer a result. */
const THINKING_MS = 1000;

/** The wait after a call that the model took a moment to write, as real ones do. */
async function afterWriting(box: Sandbox, rpc: Rpc, args: object): Promise<number> {
	box.model.play([{ name: "mcp", args, streamMs: STREAM_MS }]);
	const [result] = await rpc.prompt();
	if (result.isError) throw new Error(result.text);
	const ended = rpc.events.findLast(({ type }) => type === "tool_execution_end").at;
	return ended - box.model.requests.at(-2).at - STREAM_MS;
}

async function usualSize(report: Parameters<Suite>[0]) {
	const { ours, adapter, bare } = await compare(fiveServers, async (box, rpc, { call, describe, search }) => {
		const idle = memoryOf(rpc.child.pid).children;
		const time = async (args: object) => (await timeCall(box, rpc, "mcp", args)).ms;
		const first = await time(call("a_echo", ECHO));
		const warm = await medianCall(box, rpc, Array(25).fill(call("a_echo", ECHO)));
		const firstSearch = await afterWriting(box, rpc, search("read a text file"));
		const written = await afterWriting(box, rpc, call("c_echo", ECHO));
		await time(describe("b_echo"));
		await new Promise((resolve) => setTimeout(resolve, THINKING_MS));
		return { idle, first, written, warm, firstSearch, described: await time(call("b_echo", ECHO)) };
	});
	const { floor } = await interleave({ floor: direct });
	const beside = (name: string, pick: (figures: typeof ours) => number, goal?: { ratio: number }) =>
		report({ name, unit: "ms", ours: pick(ours), versus: { name: ADAPTER, value: pick(adapter) }, goal });

	const builtIn = { name: "Pi's built-in", value: await builtInMemory() };
	report({ name: "5 idle servers: their memory", unit: "MB", ours: ours.idle, versus: builtIn, goal: { atMost: 0 } });
	beside("5 servers: added to Pi's start", ({ start }) => start - bare.start, { ratio: 2 });
	beside("First call, starting its server", ({ first }) => first, { ratio: 2 });
	report({
		name: "The same beside a bare client",
		unit: "ms",
		ours: ours.first,
		versus: { name: "pi-mcp alone", value: floor.first },
	});
	beside(`First call, written in ${STREAM_MS} ms`, ({ written }) => written, { ratio: 2 });
	beside("First call, a second after describe", ({ described }) => described, { ratio: 2 });
	beside("Warm call", ({ warm }) => warm);
	report({ name: "Warm call, over a direct one", unit: "ms", ours: ours.warm - floor.warm, goal: { atMost: 3 } });
	beside(`First search, written in ${STREAM_MS} ms`, ({ firstSearch }) => firstSearch);
}

async function tenTimes(report: Parameters<Suite>[0]) {
	const { ours, adapter, bare } = await compare(
		(box) => realServers(box, 50),
		async (box, rpc, { call, search }) => {
			const click = call("s0_click_0", { uid: "1", pageId: 1 });
			return {
				first: await medianCall(box, rpc, [click]),
				warm: await medianCall(box, rpc, Array(15).fill(click)),
				firstSearch: await afterWriting(box, rpc, search(QUERIES[0])),
				search: await medianCall(box, rpc, [...QUERIES, ...QUERIES].map(search)),
				status: await timed(() => rpc.command("/mcp status"), 3),
			};
		},
	);
	const beside = (name: string, pick: (figures: typeof ours) => number, goal?: object) =>
		report({
			name: `2,000 tools: ${name}`,
			unit: "ms",
			ours: pick(ours),
			versus: { name: ADAPTER, value: pick(adapter) },
			goal,
		});
	beside("added to Pi's start", ({ start }) => start - bare.start, { ratio: 2 });
	beside("first call", ({ first }) => first, { ratio: 2 });
	beside("warm call", ({ warm }) => warm);
	beside(`first search, written in ${STREAM_MS} ms`, ({ firstSearch }) => firstSearch);
	beside("later search", ({ search }) => search, { atMost: 10 });
	beside("/mcp status", ({ status }) => status);
}

const suite: Suite = async (report) => {
	await usualSize(report);
	if (hasRealTools) await tenTimes(report);
	else console.log("The case of 2,000 tools is skipped: the real tool lists are not on this machine.");
};
export default suite;
