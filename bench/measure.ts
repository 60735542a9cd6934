/** What every suite measures with. */
import { execFileSync } from "node:child_process";
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import type { Call, ModelRequest, Reply, Step } from "../test/harness/model.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "../test/harness/sandbox.ts";

/** The default export of a suite's file. It throws if a call did not give its result, as that is no figure. */
export type Suite = (print: (cells: string[]) => void) => Promise<void>;

export const ROUNDS = Number(process.env.ROUNDS ?? 5);
/** For what takes a contender seconds. */
export const SLOW_ROUNDS = Math.ceil(ROUNDS / 2);
/** How long a quick model takes to write a short call. We load our code meanwhile; the peers load most at start. */
export const STREAM_MS = 300;
/** It marks a request as a child's, so each child's task starts with it. */
export const TASK = "Your task:";

export const isChild = ({ prompts }: ModelRequest) => prompts.some((prompt) => prompt.includes(TASK));
export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]) => sum(values) / values.length;

export function median(values: number[]): number {
	const sorted = values.toSorted((a, b) => a - b);
	return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** One record from many with the same keys. */
export function combine<Figures extends Record<string, number>>(runs: Figures[], into: (values: number[]) => number) {
	return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, into(runs.map((run) => run[key]))])) as Figures;
}

/** `work` for each item, one after the other. */
export async function inTurn<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
	const results: Result[] = [];
	for (const item of items) results.push(await work(item));
	return results;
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
			if (round > 0) samples.get(name).push(figures);
		}
	}
	return Object.fromEntries([...samples].map(([name, runs]) => [name, combine(runs, median)])) as Record<Name, Figures>;
}

export async function timed(work: () => unknown): Promise<number> {
	const start = performance.now();
	await work();
	return performance.now() - start;
}

export async function inSandbox<T>(options: SandboxOptions, work: (box: Sandbox) => Promise<T>): Promise<T> {
	const box = await createSandbox(options);
	return work(box).finally(box.close);
}

/** A Pi over RPC that has had its first turn, which is slow whatever is installed. */
export async function startPi(box: Sandbox): Promise<Rpc> {
	box.model.play([]);
	const rpc = startRpc(box);
	await rpc.prompt();
	return rpc;
}

/**
 * Has the model make one call, and `child` play any children. `ms` runs from the tool's start to its end. A call that
 * was {@link streamed} is timed from the end of the model's reply, so that no loading hides before the tool's start.
 */
export async function timeCall(box: Sandbox, rpc: Rpc, call: Call, expected: RegExp, child?: Step) {
	const parent: Reply[] = [call];
	box.model.play((request) => (isChild(request) ? child(request) : (parent.shift() ?? "Done.")));
	box.model.requests.length = 0;
	const [result] = await rpc.prompt();
	// Some peers return their failures as text.
	if (result.isError || result.details?.error || !expected.test(result.text)) {
		throw new Error(`${call.name} gave: ${result.text}`);
	}
	const repliedAt = box.model.requests[0].at + (call.streamMs ?? 0);
	const timeOf = (type: string) => rpc.events.findLast((event) => event.type === type && !event.parentToolCallId).at;
	const from = call.streamMs ? repliedAt : timeOf("tool_execution_start");
	return { ms: timeOf("tool_execution_end") - from, repliedAt, result };
}

/** The call as a real model sends it. */
export const streamed = (call: Call): Call => ({ ...call, streamMs: STREAM_MS });

/** Resident megabytes of a process with everything under it. Needs `ps`. */
export function megabytesOf(pid: number): number {
	const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
	const rows = table.map((line) => line.trim().split(/\s+/).map(Number));
	const processes = rows.map(([id, parent, kilobytes]) => ({ id, parent, kilobytes }));
	const total = ({ id, kilobytes }): number =>
		kilobytes + sum(processes.filter(({ parent }) => parent === id).map(total));
	return total(processes.find(({ id }) => id === pid)) / 1024;
}
