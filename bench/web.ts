/** Search and fetch through the real Pi CLI, beside pi-web-access. Every server is on loopback. */
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { inSandbox, interleave, median, STREAM_MS, type Suite, timeCall } from "./measure.ts";
import { peer, peerFiles } from "./peers.ts";
import { LATER_PAGES, PDFS, startSite } from "./site.ts";

const PEER = "pi-web-access";

/** `/stall` tells the event loop's longest standstill since it was last asked, and `/heap` the megabytes in use. */
const PROBES = `import { monitorEventLoopDelay } from "node:perf_hooks";
export default (pi) => {
	pi.registerCommand("heap", { handler(_args, ctx) {
		process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
		// Buffers are freed only by the second collection.
		process.getBuiltinModule("node:vm").runInNewContext("gc(); gc()");
		const { heapUsed, external } = process.memoryUsage();
		ctx.ui.notify(String((heapUsed + external) / 2 ** 20));
	} });
	const delay = monitorEventLoopDelay({ resolution: 2 });
	pi.registerCommand("stall", { handler(_args, ctx) {
		ctx.ui.notify(String(delay.max / 1e6));
		delay.reset();
		delay.enable();
	} });
};`;

const suite: Suite = async (report) => {
	const site = await startSite();
	const files = { "~/.pi/agent/extensions/probes.js": PROBES };
	const search = { provider: "searxng", searxngUrl: site.url };
	const ours: SandboxOptions = { only: ["web"], files, config: { web: { allowedHosts: [site.host], search } } };
	const theirs: SandboxOptions = {
		settings: { packages: [peer(PEER)] },
		files: { ...files, ...peerFiles(site.url) },
	};

	function session<T>(options: SandboxOptions, work: (pi: ReturnType<typeof driver>) => Promise<T>) {
		return inSandbox(options, async (box) => {
			const rpc = startRpc(box);
			await rpc.prompt();
			return work(driver(box, rpc, options === ours ? "web_fetch" : "fetch_content"));
		});
	}

	function driver(box: Sandbox, rpc: Rpc, fetchTool: string) {
		async function time(name: string, args: object, expected: RegExp) {
			const { ms, result } = await timeCall(box, rpc, name, args);
			// The peer returns its failures as text.
			if (result.details?.error || !expected.test(result.text)) throw new Error(`${name} gave: ${result.text}`);
			return ms;
		}
		const fetch = (path: string, args = {}) => time(fetchTool, { url: site.url + path, ...args }, /[\s\S]{300}/);
		return {
			fetch,
			fetchTool,
			/** Timed from the end of the model's reply, so that no loading hides before the tool's start. */
			async first(name: string, args: object, streamMs: number) {
				box.model.play([{ name, args, streamMs }]);
				const [result] = await rpc.prompt();
				if (result.isError || result.details?.error) throw new Error(`${name} gave: ${result.text}`);
				const ended = rpc.events.findLast(({ type }) => type === "tool_execution_end").at;
				return ended - (box.model.requests.at(-2)?.at ?? 0) - streamMs;
			},
			search: (query: string) => time("web_search", { query }, /a\.test\/4/),
			megabytes: async () => Number(await rpc.command("/heap")),
			async withStall(path: string) {
				await rpc.command("/stall");
				return { ms: await fetch(path), stall: Number(await rpc.command("/stall")) };
			},
		};
	}

	async function inTurn(count: number, work: (n: number) => Promise<number>) {
		const times: number[] = [];
		for (let n = 1; n <= count; n++) times.push(await work(n));
		return times;
	}

	async function compare(rows: Record<string, any[]>, work, rounds?: number) {
		const both = await interleave(
			{ ours: () => session(ours, work), theirs: () => session(theirs, work) } as any,
			rounds,
		);
		for (const [key, [name, unit, goal = { ratio: 2 }]] of Object.entries(rows)) {
			report({
				name,
				unit,
				goal: goal ?? undefined,
				ours: both.ours[key],
				versus: { name: PEER, value: both.theirs[key] },
			});
		}
	}

	try {
		const page = (pi, streamMs: number) => pi.first(pi.fetchTool, { url: `${site.url}/page/0` }, streamMs);
		const found = (pi, streamMs: number) => pi.first("web_search", { query: "first" }, streamMs);
		await compare(
			{ first: ["First page of a session", "ms", { ratio: 5 }], later: ["Later pages, each", "ms", { ratio: 15 }] },
			async (pi) => ({
				first: await page(pi, STREAM_MS),
				later: (await inTurn(LATER_PAGES, (n) => pi.fetch(`/page/${n}`))).reduce((a, b) => a + b) / LATER_PAGES,
			}),
		);
		await compare({ first: ["First search", "ms"], later: ["A later search", "ms"] }, async (pi) => ({
			first: await found(pi, STREAM_MS),
			later: median(await inTurn(15, (n) => pi.search(`query ${n}`))),
		}));
		for (const [name, first] of Object.entries({ page, search: found })) {
			const row = { ms: [`First ${name}, if the call takes no time to stream`, "ms", null] };
			await compare(row, async (pi) => ({ ms: await first(pi, 0) }));
		}
		// These take the peer seconds, so they get fewer rounds. It refuses HTML over 5 MB.
		const slow = (name: string, path: string) =>
			compare(
				{ ms: [name, "ms"], stall: [`${name}, longest stall`, "ms"] },
				// The first page of a session, which loads the code, has its own row.
				(pi) => pi.fetch("/page/0").then(() => pi.withStall(path)),
				3,
			);
		await slow("1 MB page", "/manual/1");
		for (const [n, { name }] of PDFS.entries()) await slow(name, `/pdf/${n}`);

		const { large } = await interleave({
			large: () =>
				session(ours, async (pi) => {
					await pi.fetch("/page/0");
					const [one, six, ten] = [
						await pi.fetch("/manual/1"),
						await pi.withStall("/manual/6"),
						await pi.withStall("/manual/10"),
					];
					const next = await pi.fetch("/manual/10", { offset: 3_000_000 });
					// With an offset, even a local page comes from the cache.
					const find = await pi.fetch("/manual/10", { find: "Method 9999", offset: 1 });
					return { one, sixStall: six.stall, ten: ten.ms, tenStall: ten.stall, next, find };
				}),
		});
		report({
			name: "10 MB page",
			unit: "ms",
			ours: large.ten,
			versus: { name: "ten 1 MB pages", value: large.one * 10 },
		});
		report({ name: "6 MB page, longest stall", unit: "ms", ours: large.sixStall, goal: { atMost: 100 } });
		report({ name: "10 MB page, longest stall", unit: "ms", ours: large.tenStall });
		report({ name: "10 MB page, a later part", unit: "ms", ours: large.next });
		report({ name: "10 MB page, find", unit: "ms", ours: large.find });

		await session(ours, async (pi) => {
			// Short parts keep the conversation, which Pi sends anew at every turn, from being what is measured.
			const fetch = (n: number) => pi.fetch(`/page/${n % 10}?${n}`, { limit: 600 });
			const first = await inTurn(50, fetch);
			const before = await pi.megabytes();
			const last = (await inTurn(450, (n) => fetch(50 + n))).slice(-50);
			report({
				name: "Last 50 of 500 fetches, each",
				unit: "ms",
				ours: median(last),
				versus: { name: "the first 50", value: median(first) },
			});
			report({
				name: "Pi's heap after 500 fetches",
				unit: "MB",
				ours: await pi.megabytes(),
				versus: { name: "after 50", value: before },
			});
		});
	} finally {
		site.close();
	}
};

export default suite;
