/** Reading pages and PDFs beside pi-web-access. */
import { call } from "../test/harness/model.ts";
import type { SandboxOptions } from "../test/harness/sandbox.ts";
import { withPeers, withUs } from "./contenders.ts";
import {
	inSandbox,
	inTurn,
	interleave,
	mean,
	SLOW_ROUNDS,
	type Suite,
	startPi,
	streamed,
	sum,
	timeCall,
	upTo,
} from "./measure.ts";
import { compared } from "./rows.ts";
import { PDFS, pagesBySize, type Site, withSite } from "./site.ts";

const PEER = "pi-web-access";
const LATER_PAGES = 15;
const SOME_TEXT = /[\s\S]{300}/;

/** `/stall` tells the event loop's longest standstill since it was last asked. */
const PROBE = `import { monitorEventLoopDelay } from "node:perf_hooks";
export default (pi) => {
	const delay = monitorEventLoopDelay({ resolution: 2 });
	pi.registerCommand("stall", { handler(_args, ctx) {
		ctx.ui.notify(String(delay.max / 1e6));
		delay.reset();
		delay.enable();
	} });
};`;

interface Reader {
	/** The milliseconds of the session's first page. */
	first: number;
	fetch(path: string): Promise<number>;
	stall(): Promise<number>;
}

function inBoth<Figures extends Record<string, number>>(
	site: Site,
	firstPage: string,
	work: (reader: Reader) => Promise<Figures>,
	rounds?: number,
) {
	const session = (options: SandboxOptions, tool: string) => () =>
		inSandbox(options, async (box) => {
			box.write("~/.pi/agent/extensions/probe.js", PROBE);
			const rpc = await startPi(box);
			const get = (path: string) => call(tool, { url: site.url + path });
			const { ms: first } = await timeCall(box, rpc, streamed(get(firstPage)), SOME_TEXT);
			return work({
				first,
				fetch: async (path) => (await timeCall(box, rpc, get(path), SOME_TEXT)).ms,
				stall: async () => Number(await rpc.command("/stall")),
			});
		});
	const ours = session(withUs(site), "web_fetch");
	return interleave({ ours, peer: session(withPeers([PEER], site), "fetch_content") }, rounds);
}

const suite: Suite = (print) =>
	withSite(async (site) => {
		const saved = pagesBySize();
		const pageAt = (share: number) => `/saved/${saved[Math.floor(share * saved.length)]}`;
		const later = upTo(LATER_PAGES).map((step) => pageAt((step - 0.5) / LATER_PAGES));
		const usual = await inBoth(site, pageAt(0.5), async ({ first, fetch }) => ({
			first,
			later: mean(await inTurn(later, fetch)),
		}));
		async function readLong({ fetch, stall }: Reader) {
			await stall();
			const page = await fetch("/manual/1024");
			const pdfs = sum(await inTurn([...PDFS.keys()], (index) => fetch(`/pdf/${index}`)));
			return { page, pdfs, stall: await stall() };
		}
		const long = await inBoth(site, pageAt(0.5), readLong, SLOW_ROUNDS);
		const cold = await inBoth(site, "/pdf/0", async ({ first }) => ({ first }), SLOW_ROUNDS);

		const row = (name: string, { ours, peer }, key: string, ratio?: number) =>
			print(compared({ name, unit: "ms", ours: ours[key], beside: [PEER, peer[key]], goal: ratio && { ratio } }));
		row("First page of a session", usual, "first", 5);
		row("Later pages, each", usual, "later", 10);
		row("A page of 1 MB", long, "page");
		row("Three PDF manuals, 610 pages in all", long, "pdfs", 2);
		row("Longest freeze of Pi during those four", long, "stall");
		row("A PDF manual of 113 pages, as a session's first call", cold, "first", 2);
	});

export default suite;
