/** What all five features add to bare Pi before any is used: with one MCP server, up to the first model request. */
import { cpSync, globSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startRpc } from "../test/harness/cli.ts";
import { npm } from "../test/harness/npm.ts";
import { copyCheckout } from "../test/harness/pack.ts";
import { createSandbox, mcpServer, type Sandbox } from "../test/harness/sandbox.ts";
import { ourFolder, PEER_NAMES, peersFolder, withPeers } from "./contenders.ts";
import { interleave, megabytesOf, ROUNDS, SLOW_ROUNDS, type Suite, sum } from "./measure.ts";
import { compared, type Goal } from "./rows.ts";
import { addServers } from "./servers.ts";

/** Bare Pi's own start varies by more than we add to it. */
const WARM_ROUNDS = ROUNDS * 24;
const SERVERS = { everything: mcpServer("everything") };

function megabytesIn(folder: string): number {
	const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
	return sum(files.map(({ parentPath, name }) => statSync(join(parentPath, name)).size)) / 2 ** 20;
}

async function home(packages: string[], settings = {}, files = {}): Promise<Sandbox> {
	const box = await createSandbox({ settings: { packages, ...settings }, files });
	// Pi's loader caches compiled extensions in the temporary folder.
	box.env.TMPDIR = box.path("~/tmp");
	mkdirSync(box.env.TMPDIR);
	return box;
}

/** Each goes where Pi puts it, as the length of a path counts for Pi's loader. */
async function install(boxes: Record<string, Sandbox>) {
	const { tarball, git, peers, builtIn } = boxes;
	cpSync(ourFolder(), join(tarball.agentDir, "npm"), { recursive: true, verbatimSymlinks: true });
	cpSync(peersFolder(), join(peers.agentDir, "npm"), { recursive: true, verbatimSymlinks: true });
	const clone = join(git.agentDir, "git/host/owner/pi-essentials");
	copyCheckout(clone);
	npm(clone, "install", "--omit=dev", "--legacy-peer-deps", "--ignore-scripts", "--prefer-offline");
	await addServers(tarball, "ours", SERVERS);
	await addServers(git, "ours", SERVERS);
	await addServers(peers, "peers", SERVERS);
	builtIn.write("~/.pi/agent/mcp.json", { mcpServers: SERVERS });
}

async function start(box: Sandbox) {
	let megabytes = 0;
	box.model.play(() => {
		megabytes = megabytesOf(rpc.child.pid);
		return "Hello.";
	});
	const began = performance.now();
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.stop();
	const { at, system, body, tools } = box.model.requests.pop();
	const tokens = countTokens(system) + countTokens(JSON.stringify(body.tools));
	return { ms: at - began, megabytes, tokens, tools: tools.length };
}

/** As after an install. Node's own compile cache stays. */
function coldStart(box: Sandbox) {
	rmSync(join(box.env.TMPDIR, "jiti"), { recursive: true });
	const compiled = globSync("npm/node_modules/pi-essentials/dist/*.cache", { cwd: box.agentDir });
	for (const name of compiled) rmSync(join(box.agentDir, name));
	return start(box);
}

const suite: Suite = async (print) => {
	const boxes = {
		bare: await home([]),
		builtIn: await home([], { extensions: [] }),
		tarball: await home(["./npm/node_modules/pi-essentials"]),
		git: await home(["./git/host/owner/pi-essentials"]),
		peers: await home(
			PEER_NAMES.map((name) => `./npm/node_modules/${name}`),
			{},
			withPeers([]).files,
		),
	};
	try {
		await install(boxes);
		const starts = Object.entries(boxes).map(([name, box]) => [name, () => start(box)] as const);
		const warm = await interleave(Object.fromEntries(starts), WARM_ROUNDS);
		const missing = ["tarball", "git", "peers"].find((name) => warm[name].tools < warm.bare.tools + 6);
		if (missing) throw new Error(`Some tools of "${missing}" did not load.`);
		const coldStarts = ["tarball", "git", "peers"].map((name) => [name, () => coldStart(boxes[name])] as const);
		const cold = await interleave({ bare: () => start(boxes.bare), ...Object.fromEntries(coldStarts) }, SLOW_ROUNDS);

		const row = (name: string, unit: string, figure: (side: string) => number, side: string, goal?: Goal) =>
			print(compared({ name, unit, ours: figure(side), beside: ["five peers", figure("peers")], goal }));
		const added = (runs: typeof warm, key: string) => (side: string) => runs[side][key] - runs.bare[key];
		const [warmMs, coldMs] = [added(warm, "ms"), added(cold, "ms")];
		row("Start, installed from npm", "ms", warmMs, "tarball", { ratio: 12 });
		row("Start, installed from git", "ms", warmMs, "git");
		row("First start after an install from npm", "ms", coldMs, "tarball");
		row("First start after an install from git", "ms", coldMs, "git");
		row("Memory", "MB", added(warm, "megabytes"), "tarball", { ratio: 10 });
		row("Tokens in each request", "tokens", added(warm, "tokens"), "tarball", { atMost: 1500 });
		const size = (side: string) => megabytesIn(join(boxes[side].agentDir, "npm/node_modules"));
		row("Installed size", "MB", size, "tarball", { atMost: 25 });
		const builtIn = (name: string, unit: string, figure: (side: string) => number) =>
			print(compared({ name, unit, ours: figure("tarball"), beside: ["Pi's own MCP", figure("builtIn")] }));
		builtIn("Start, beside MCP alone", "ms", warmMs);
		builtIn("Tokens, beside MCP alone", "tokens", added(warm, "tokens"));
	} finally {
		await Promise.all(Object.values(boxes).map((box) => box.close()));
	}
};

export default suite;
