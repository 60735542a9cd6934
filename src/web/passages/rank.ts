/** Ranks a page's pieces for a query by BM25. It looks only for the query's words, so a page needs no index. */
import { isInHeading, type PageText } from "../fetch/structure.ts";
import { synonymsOf } from "./english.ts";
import type { Piece } from "./pieces.ts";
import { searchable, termsOf, visitWord } from "./terms.ts";

/** BM25's usual k1 and b. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
const SYNONYM_WEIGHT = 0.5;
/** The share of its neighbours' scores that a piece gets: an answer is often next to its topic's words. */
const NEIGHBOUR_SHARE = 0.3;
/** A long piece takes the room of several short ones. */
const LENGTH_COST = 0.15;
/** Pieces that score under this share of the best are not worth their tokens. */
const MIN_SHARE = 0.15;

const lengthOf = ({ start, end }: Piece): number => end - start;

/** The indexes of the pieces that bear on `query`, best first. */
export function rankPieces(page: PageText, pieces: Piece[], query: string): number[] {
	const own = scorePieces(page, pieces, query);
	const scores = pieces.map((piece, index) => {
		const neighbours = (own[index - 1] ?? 0) + (own[index + 1] ?? 0);
		const score = (own[index] ?? 0) + NEIGHBOUR_SHARE * neighbours;
		return score / Math.max(100, lengthOf(piece)) ** LENGTH_COST;
	});
	const scoreOf = (index: number): number => scores[index] ?? 0;
	const floor = MIN_SHARE * scores.reduce((best, score) => Math.max(best, score), 0);
	return [...scores.keys()].filter((index) => scoreOf(index) > floor).sort((a, b) => scoreOf(b) - scoreOf(a));
}

/** The sum over the query's terms of the best score of each, or of a synonym. */
function scorePieces(page: PageText, pieces: Piece[], query: string): Float64Array {
	const scoreWord = wordScorer(page, pieces);
	const totals = new Float64Array(pieces.length);
	for (const { word, weight } of termsOf(query)) {
		const best = scoreWord(word);
		for (const synonym of synonymsOf(word)) {
			for (const [index, score] of scoreWord(synonym)) {
				best.set(index, Math.max(best.get(index) ?? 0, score * SYNONYM_WEIGHT));
			}
		}
		for (const [index, score] of best) totals[index] = (totals[index] ?? 0) + score * weight;
	}
	return totals;
}

/** Returns a function that gives a word's score in each piece that has one, by the piece's index. */
function wordScorer(page: PageText, pieces: Piece[]): (word: string) => Map<number, number> {
	const text = searchable(page.text);
	const from = pieces[0]?.start ?? 0;
	const averageLength = (page.text.length - from) / pieces.length;

	return (word) => {
		const counts = new Map<number, number>();
		const add = (index: number, count: number) => counts.set(index, (counts.get(index) ?? 0) + count);
		let index = -1;
		let countedSection = -1;
		visitWord(word, text, (offset, weight) => {
			if (offset < from) return;
			while (offset >= (pieces[index]?.end ?? 0)) index++;
			add(index, weight);
			const { section } = pieces[index] as Piece;
			if (section === countedSection || !isInHeading(page, offset)) return;
			// A heading's word counts once in each piece under it.
			countedSection = section;
			for (let under = index; pieces[under]?.section === section; under++) add(under, weight);
		});

		const holders = [...counts.values()].reduce((sum, count) => sum + Math.min(1, count), 0);
		const rarity = Math.log(1 + (pieces.length - holders + 0.5) / (holders + 0.5));
		for (const [at, count] of counts) {
			const relativeLength = lengthOf(pieces[at] as Piece) / averageLength;
			const damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relativeLength);
			counts.set(at, (rarity * count) / (count + damping));
		}
		return counts;
	};
}
