/** What the five capabilities add to bare Pi before any of them is used. */
import { cpSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startRpc } from "../test/harness/cli.ts";
import { call } from "../test/harness/model.ts";
import { npm } from "../test/harness/npm.ts";
import { createSandbox, mcpServer, ROOT, type Sandbox } from "../test/harness/sandbox.ts";
import { idleCpu, interleave, memoryOf, ROUNDS, type Suite } from "./measure.ts";
import { ADAPTER_SETTINGS, PEER_NAMES, PEERS_DIR, peer } from "./peers.ts";
import { openTerminal } from "./terminal.ts";

function megabytesIn(folder: string): number {
	const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
	return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0) / 2 ** 20;
}

/** Installs our tarball as Pi does, where Pi does. */
function installOurs(box: Sandbox): string {
	const [{ filename }] = JSON.parse(npm(ROOT, "pack", "--json", "--pack-destination", box.home));
	const folder = join(box.agentDir, "npm");
	box.write("~/.pi/agent/npm/package.json", { private: true });
	npm(folder, "install", join(box.home, filename), "--legacy-peer-deps");
	return join(folder, "node_modules");
}

/** In the same place, as the length of a path counts for Pi's loader. */
function installPeers(box: Sandbox): void {
	PEER_NAMES.forEach(peer);
	cpSync(PEERS_DIR, join(box.agentDir, "npm"), { recursive: true, verbatimSymlinks: true });
}

async function contender(settings: object): Promise<Sandbox> {
	const box = await createSandbox({
		settings,
		files: {
			"~/.pi/agent/mcp.json": { settings: ADAPTER_SETTINGS, mcpServers: { everything: mcpServer("everything") } },
			"~/.pi/agent/extensions/subagent/config.json": { asyncByDefault: false },
		},
	});
	// Pi's loader caches compiled extensions in the temporary folder.
	box.env.TMPDIR = box.path("~/tmp");
	mkdirSync(box.env.TMPDIR);
	return box;
}

/** Lets a contender cache its server's tool list, as it has on every start but the first. */
async function warmUp(box: Sandbox, search: object) {
	box.model.play([call("mcp", search)]);
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.stop();
}

async function start(box: Sandbox) {
	const seen = box.model.requests.length;
	let memory = { own: 0, children: 0 };
	box.model.play([
		() => {
			memory = memoryOf(rpc.child.pid as number);
			return "Hello.";
		},
	]);
	const began = performance.now();
	const rpc = startRpc(box);
	await rpc.prompt();
	await rpc.stop();
	const { at, system, body } = box.model.requests[seen];
	const tokens = countTokens(system) + countTokens(JSON.stringify(body.tools));
	return { ms: at - began, megabytes: memory.own + memory.children, tokens };
}

async function startInTerminal(box: Sandbox) {
	box.model.play(["Hello."]);
	const began = performance.now();
	const { paints, stop } = openTerminal(box, ["go"]);
	await paints("Hello.");
	await stop();
	return { ms: box.model.requests.at(-1).at - began };
}

function coldStart(box: Sandbox) {
	rmSync(join(box.env.TMPDIR, "jiti"), { recursive: true });
	return start(box);
}

async function idleAfterStart(box: Sandbox) {
	const rpc = startRpc(box);
	await rpc.prompt();
	return idleCpu(rpc.child.pid).finally(rpc.stop);
}

const suite: Suite = async (report) => {
	const bare = await contender({ packages: [] });
	const builtIn = await contender({ packages: [], extensions: [] });
	const peers = await contender({ packages: PEER_NAMES.map((name) => `./npm/node_modules/${name}`) });
	const ours = await contender({ packages: ["./npm/node_modules/pi-essentials"] });
	const unbundled = await contender({
		packages: [],
		extensions: ["-builtin:mcp", "./npm/node_modules/pi-essentials/src/index.ts"],
		skills: ["./npm/node_modules/pi-essentials/skills"],
	});
	// What Pi spends on any package with an extension and a skill.
	const empty = await contender({ packages: ["./empty"] });
	empty.write("~/.pi/agent/empty/extensions/index.ts", "export default (_pi: unknown) => {};");
	empty.write("~/.pi/agent/empty/skills/empty/SKILL.md", "---\nname: empty\ndescription: Nothing\n---\n");
	try {
		const installed = megabytesIn(installOurs(ours));
		installOurs(unbundled);
		installPeers(peers);
		for (const box of [ours, unbundled]) await warmUp(box, { action: "search", query: "sum" });
		await warmUp(peers, { search: "sum" });
		const warm = await interleave(
			{
				bare: () => start(bare),
				ours: () => start(ours),
				peers: () => start(peers),
				builtIn: () => start(builtIn),
				empty: () => start(empty),
				unbundled: () => start(unbundled),
			},
			ROUNDS * 12,
		);
		const cold = await interleave({
			bare: () => start(bare),
			ours: () => coldStart(ours),
			peers: () => coldStart(peers),
			empty: () => coldStart(empty),
			unbundled: () => coldStart(unbundled),
		});
		const terminal = await interleave(
			{ bare: () => startInTerminal(bare), ours: () => startInTerminal(ours), peers: () => startInTerminal(peers) },
			ROUNDS * 12,
		);
		const added = (runs: Record<string, Record<string, number>>, key: string) => ({
			ours: runs.ours[key] - runs.bare[key],
			versus: { name: "five peers", value: runs.peers[key] - runs.bare[key] },
		});
		const overBuiltIn = (key: keyof typeof warm.bare) => ({
			...added(warm, key),
			versus: { name: "Pi's MCP alone", value: warm.builtIn[key] - warm.bare[key] },
		});
		report({ name: "Added to start, warm", unit: "ms", ...added(warm, "ms"), goal: { ratio: 15 } });
		report({ name: "The same in the terminal", unit: "ms", ...added(terminal, "ms"), goal: { ratio: 15 } });
		report({ name: "Added to start, cold loader cache", unit: "ms", ...added(cold, "ms"), goal: { ratio: 10 } });
		for (const [name, runs] of Object.entries({ warm, cold })) {
			for (const [other, { ms }] of Object.entries({
				"an empty package": runs.empty,
				"our source, unbundled": runs.unbundled,
			})) {
				const versus = { name: other, value: ms - runs.bare.ms };
				report({ name: `The ${name} start again`, unit: "ms", ...added(runs, "ms"), versus });
			}
		}
		report({ name: "Added memory", unit: "MB", ...added(warm, "megabytes"), goal: { ratio: 10 } });
		report({ name: "Added prompt tokens", unit: "tokens", ...added(warm, "tokens"), goal: { atMost: 1400 } });
		const peersSize = { name: "five peers", value: megabytesIn(join(PEERS_DIR, "node_modules")) };
		report({ name: "Installed size", unit: "MB", ours: installed, versus: peersSize, goal: { atMost: 20 } });
		report({ name: "Added to start, warm", unit: "ms", ...overBuiltIn("ms") });
		report({ name: "Added memory, servers included", unit: "MB", ...overBuiltIn("megabytes") });
		report({ name: "Added prompt tokens", unit: "tokens", ...overBuiltIn("tokens") });
		if (process.platform === "linux") {
			const [withUs, without] = await Promise.all([idleAfterStart(ours), idleAfterStart(bare)]);
			report({ name: "CPU when idle", unit: "ms/s", ours: withUs, versus: { name: "bare Pi", value: without } });
		}
	} finally {
		await Promise.all([bare, builtIn, peers, ours, unbundled, empty].map((box) => box.close()));
	}
};

export default suite;
