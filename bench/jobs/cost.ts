/** Plays a scripted path through Pi, and counts what a user would pay for it. */
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { type Rpc, startRpc } from "../../test/harness/cli.ts";
import type { ModelRequest, Reply, Step } from "../../test/harness/model.ts";
import type { Sandbox } from "../../test/harness/sandbox.ts";
import { combine, inTurn, isChild, mean, sum } from "../measure.ts";

export type Cost = {
	/** Requests to the model, children's and the one for the last answer included. */
	turns: number;
	/** In all those requests. */
	tokens: number;
	/** Those that a provider's prefix cache would not cover. */
	uncached: number;
	/** One for each dialog. Typing the prompt is not counted. */
	keys: number;
};

/** The model: it yields each reply and is given the result of its call. It returns whether it got what was asked for. */
export type Path = Generator<Reply, boolean, string>;

export interface Outcome {
	name: string;
	ours: Cost;
	peers: Cost;
}

const DIALOGS = ["select", "confirm", "input", "editor"];
const counted = new Map<string, number>();

function tokensIn(part: string): number {
	if (!counted.has(part)) counted.set(part, countTokens(part, { allowedSpecial: "all" }));
	return counted.get(part);
}

/** Tools come before messages, as providers order them. */
const partsOf = ({ body }: ModelRequest): string[] =>
	[body.tools, ...body.messages].map((part) => JSON.stringify(part));

/** The parts after the longest start that an earlier request shares. */
function uncachedParts(parts: string[], earlier: string[][]): string[] {
	const differsAt = (other: string[]) => parts.findIndex((part, index) => part !== other[index]);
	const starts = earlier.map(differsAt);
	return starts.includes(-1) ? [] : parts.slice(Math.max(0, ...starts));
}

/** Its user takes the first option of any dialog. */
export const startJobs = (box: Sandbox): Rpc =>
	startRpc(box, { answer: ({ method, options }) => (method === "confirm" ? true : (options?.[0] ?? null)) });

/** Undefined if the path did not get its result. `child` plays the subagents. */
export async function play(
	box: Sandbox,
	rpc: Rpc,
	prompt: string,
	path: Path,
	child?: Step,
): Promise<Cost | undefined> {
	let succeeded: boolean | undefined;
	box.model.play((request) => {
		if (isChild(request)) return child(request);
		const step = path.next(request.results.at(-1));
		if (step.done !== true) return step.value;
		succeeded ??= step.value;
		return "Done.";
	});
	const dialogs = () => DIALOGS.flatMap(rpc.ui).length;
	const [from, dialogsBefore] = [box.model.requests.length, dialogs()];
	await rpc.prompt(prompt);
	if (!succeeded) return undefined;
	const all = box.model.requests.map(partsOf);
	const own = all.slice(from);
	const uncached = own.flatMap((parts, index) => uncachedParts(parts, all.slice(0, from + index)));
	return {
		turns: own.length,
		tokens: sum(own.flat().map(tokensIn)),
		uncached: sum(uncached.map(tokensIn)),
		keys: dialogs() - dialogsBefore,
	};
}

/** Plays a path for each item, each in a new conversation of one Pi. */
export async function playEach<Item>(
	box: Sandbox,
	items: Item[],
	promptFor: (item: Item) => string,
	pathFor: (item: Item) => Path,
): Promise<(Cost | undefined)[]> {
	const rpc = startJobs(box);
	const costs = await inTurn(items, async (item) => {
		await rpc.send({ type: "new_session" });
		box.model.requests.length = 0;
		return play(box, rpc, promptFor(item), pathFor(item));
	});
	await rpc.stop();
	return costs;
}

/**
 * The means over the items that every path finished, from {@link playEach} for our path and each of the peers'. The
 * peers get the least of each figure.
 */
export function meansOf(name: string, ours: (Cost | undefined)[], ...peers: (Cost | undefined)[][]): Outcome {
	const isFinished = (_: unknown, index: number) => [ours, ...peers].every((costs) => costs[index]);
	const finished = ours.filter(isFinished).length;
	if (ours.includes(undefined) || finished < ours.length / 2) throw new Error(`Too few paths finished: ${name}.`);
	const means = (costs: Cost[]) => combine(costs.filter(isFinished), mean);
	const least = combine(peers.map(means), (values) => Math.min(...values));
	return { name: `${name} (mean of ${finished})`, ours: means(ours), peers: least };
}
