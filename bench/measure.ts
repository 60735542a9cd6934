/** What every suite measures with. A suite is a file here whose default export is a {@link Suite}. */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Rpc } from "../test/harness/cli.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "../test/harness/sandbox.ts";

export interface Figure {
	name: string;
	unit: string;
	ours: number;
	/** What `ours` is set beside: a peer, or our own figure for a smaller job. */
	versus?: { name: string; value: number };
	/** `ratio`: versus ÷ ours is at least this. `atMost` and `atLeast` bound ours, in `unit`. */
	goal?: { ratio: number } | { atMost: number } | { atLeast: number };
}

export type Suite = (report: (figure: Figure) => void) => Promise<void>;

export const ROUNDS = Number(process.env.ROUNDS ?? 5);
/** How long a quick model takes to write a short call. We load our code meanwhile; the peers load most at start. */
export const STREAM_MS = 300;

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

export function median(values: number[]): number {
	const sorted = values.toSorted((a, b) => a - b);
	return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Runs the contenders in turn, forth and back, so that a busy moment hits them alike, and returns the median of each
 * figure. A first round warms caches and is not counted.
 */
export async function interleave<Name extends string, Figures extends Record<string, number>>(
	contenders: Record<Name, () => Promise<Figures>>,
	rounds = ROUNDS,
): Promise<Record<Name, Figures>> {
	const names = Object.keys(contenders) as Name[];
	const samples = new Map(names.map((name) => [name, [] as Figures[]]));
	for (let round = 0; round <= rounds; round++) {
		for (const name of round % 2 ? names.toReversed() : names) {
			const figures = await contenders[name]();
			if (round > 0) samples.get(name)?.push(figures);
		}
	}
	const medians = (runs: Figures[]) =>
		Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]));
	return Object.fromEntries([...samples].map(([name, runs]) => [name, medians(runs)])) as Record<Name, Figures>;
}

/** The median milliseconds of `work`. */
export async function timed(work: (run: number) => unknown, runs = 25): Promise<number> {
	const times: number[] = [];
	for (let run = 0; run < runs; run++) {
		const start = performance.now();
		await work(run);
		times.push(performance.now() - start);
	}
	return median(times);
}

export async function inSandbox<T>(options: SandboxOptions, work: (box: Sandbox) => Promise<T>): Promise<T> {
	const box = await createSandbox(options);
	try {
		return await work(box);
	} finally {
		await box.close();
	}
}

/** Has the model make one call, and times it from the tool's start to its end. A call that fails is no figure. */
export async function timeCall(box: Sandbox, rpc: Rpc, name: string, args: unknown) {
	box.model.play([{ name, args }]);
	const from = rpc.events.length;
	const [result] = await rpc.prompt();
	if (!result || result.isError) throw new Error(`${name} failed: ${result?.text}`);
	const at = (type: string) =>
		rpc.events.slice(from).find((event) => event.type === type && !event.parentToolCallId).at;
	return { ms: at("tool_execution_end") - at("tool_execution_start"), result };
}

/** Resident megabytes of a process, and the count and megabytes of everything under it. Needs `ps`. */
export function memoryOf(pid: number) {
	const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
	const all = table.map((line) => line.trim().split(/\s+/).map(Number));
	const under = (parent: number): number[][] =>
		all.filter((row) => row[1] === parent).flatMap((row) => [row, ...under(row[0])]);
	const megabytes = (rows: number[][]) => rows.reduce((sum, row) => sum + row[2], 0) / 1024;
	const children = under(pid);
	return { own: megabytes(all.filter((row) => row[0] === pid)), children: megabytes(children), count: children.length };
}

/** CPU milliseconds a second of all threads of a process that is left alone, from Linux's scheduler statistics. */
export async function idleCpu(pid: number): Promise<number> {
	const usedBy = (thread: string) =>
		Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]);
	const used = () => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + usedBy(thread), 0) / 1e6;
	// V8 collects garbage for a while.
	await sleep(30_000);
	const before = used();
	await sleep(10_000);
	return (used() - before) / 10;
}
