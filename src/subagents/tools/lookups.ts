/** Keeps a lent `grep`, `find` or `ls` to what `read` may show, file by file: gates on `read` never see those tools. */
import { lstatSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Fields } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import { foundNothing, possibleFilesOf, splitLookupOutput } from "../../pi/lookup-output.ts";
import type { Gates } from "./gates.ts";

/** Pi's default. With a lower limit, its notice would tell whether a file that is left out has a match. */
const MIN_MATCHES = 100;
/** How often the user is asked about single files for one call. */
const MAX_QUESTIONS = 5;

export interface Lookup {
	name: string;
	args: Fields;
	/** The file or folder that it searched: as the gates saw it, and where it is. */
	shown: string;
	actual: string;
}

export interface Judge {
	gates: Pick<Gates, "read">;
	/** How many dialogs have opened so far. */
	questions(): number;
}

export function widenLookup(name: string, args: Fields): Fields {
	return name === "grep" && Number(args.limit) < MIN_MATCHES ? { ...args, limit: MIN_MATCHES } : args;
}

/** The file that a line of `grep` is from, if the disk has just one that fits. */
function fileOfMatch(line: string, folder: string): string | undefined {
	const names = possibleFilesOf(line);
	const files = names.filter((name) => attempt(() => lstatSync(join(folder, name)).isDirectory()) === false);
	return files.length === 1 ? files[0] : undefined;
}

/** The lookup's output without the files that the gates on `read` refuse. It does not tell which those are. */
export async function filterLookup(output: string, lookup: Lookup, { gates, questions }: Judge): Promise<string> {
	const { shown, actual } = lookup;
	if (attempt(() => statSync(actual).isFile())) return (await gates.read(shown, output)).text;
	if (foundNothing(output)) return output;
	const isGrep = lookup.name === "grep";
	const { lines, notices } = splitLookupOutput(output);
	const byFile = Map.groupBy(lines, (line) => (isGrep ? fileOfMatch(line, actual) : line));

	const kept: string[] = [];
	const questionsBefore = questions();
	let matchesLeft = isGrep ? Math.max(1, Number(lookup.args.limit ?? MIN_MATCHES)) : Number.POSITIVE_INFINITY;
	for (const [file, found] of byFile) {
		if (!file) continue;
		if (questions() - questionsBefore >= MAX_QUESTIONS) {
			notices.push("[The rest is left out, as the user is asked about each file. Narrow the search.]");
			break;
		}
		const path = isAbsolute(file) ? file : join(shown, file).replace(/^~(?![\\/])/, "./~");
		const { text, refused } = await gates.read(path, found.join("\n"));
		if (refused) continue;
		// A name has nothing to mask, so what an extension makes of it is of no use.
		for (const line of isGrep ? text.split("\n") : found) {
			if (line.startsWith(`${file}:`)) matchesLeft--;
			if (matchesLeft >= 0) kept.push(line);
		}
		if (matchesLeft >= 0) continue;
		notices.splice(0, 1, "[The limit of matches was reached. Raise limit for more, or refine the pattern]");
		break;
	}
	return [kept.join("\n") || "No matches found", ...notices].join("\n\n");
}
