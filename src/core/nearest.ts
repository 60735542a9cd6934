import { distance } from "fastest-levenshtein";

/** The `count` candidates that are spelled most like `word`, nearest first. */
export function nearest(word: string, candidates: Iterable<string>, count = 1): string[] {
	const typed = word.slice(0, 200).toLowerCase();
	return [...candidates]
		.map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
		.sort((a, b) => a.edits - b.edits)
		.slice(0, count)
		.map(({ candidate }) => candidate);
}
