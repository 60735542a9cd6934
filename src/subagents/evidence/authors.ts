/** Tells whose a change is, when several agents work in one folder. The disk does not say, so their calls must. */
import { basename } from "node:path";

/** A file's times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20;

/** One call that can change files, with its times since 1970. */
export interface Deed {
	/** The file that an edit or write names. */
	path?: string;
	command?: string;
	fromMs: number;
	/** Infinite while it runs. */
	toMs: number;
}

/** How plainly a command names a file: 2 as where its output goes, 1 in any other way, 0 not at all. */
function mention({ command = "" }: Deed, path: string): number {
	const words = command.match(/>|[^\s'"`;|&<>()=,]+/g) ?? [];
	const name = basename(path);
	const places = [...words.keys()].filter((index) => basename(words[index] ?? "") === name);
	if (places.some((index) => words[index - 1] === ">")) return 2;
	return places.length > 0 ? 1 : 0;
}

/** Who changed `path` while `own` ran beside `others`. `changedMs` is absent for a file that is gone. */
export function authorOf(path: string, changedMs: number | undefined, own: Deed, others: Deed[]) {
	if (others.some((other) => other.path === path)) return "other";
	const wasRunning = ({ fromMs, toMs }: Deed): boolean =>
		changedMs === undefined || (changedMs >= fromMs - CLOCK_SLACK_MS && changedMs <= toMs + CLOCK_SLACK_MS);
	const rivals = others.filter((other) => other.command !== undefined && wasRunning(other));
	if (rivals.length === 0) return "own";
	const ours = mention(own, path);
	const theirs = Math.max(...rivals.map((rival) => mention(rival, path)));
	if (ours === theirs) return "either";
	return ours > theirs ? "own" : "other";
}
