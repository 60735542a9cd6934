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
/** The share of a term's best score nearby that a piece gets, by its distance in pieces. Half crosses a heading. */
const NEARBY_SHARES = [0.5, 0.3, 0.18, 0.11];
/** The same for its section, and less in a long one. */
const SECTION_SHARE = 0.2;
/** What the first piece gains over the last. Pages open with their main points, and end with references and comments. */
const HEAD_START = 0.2;
/** Pieces that score under this share of the best are not worth their tokens. */
const MIN_SHARE = 0.15;

/** One term's score in each piece that has it, by the piece's index. */
type Scores = Map<number, number>;

const lengthOf = ({ start, end }: Piece): number => end - start;

/** The indexes of the pieces that bear on `query`, best first. */
export function rankPieces(page: PageText, pieces: Piece[], query: string): number[] {
	const totals = new Float64Array(pieces.length);
	const scoreWord = wordScorer(page, pieces);
	const sections = Map.groupBy(pieces.keys(), (index) => (pieces[index] as Piece).section);
	for (const { word, weight } of termsOf(query)) {
		creditAround(withSynonyms(word, scoreWord), pieces, sections, (index, score) => {
			if (index in totals) totals[index] = (totals[index] ?? 0) + score * weight;
		});
	}
	const scores = totals.map((total, index) => total * (1 + HEAD_START * (1 - index / pieces.length)));
	const scoreOf = (index: number): number => scores[index] ?? 0;
	const floor = MIN_SHARE * scores.reduce((best, score) => Math.max(best, score), 0);
	return [...scores.keys()].filter((index) => scoreOf(index) > floor).sort((a, b) => scoreOf(b) - scoreOf(a));
}

function withSynonyms(word: string, scoreWord: (word: string) => Scores): Scores {
	const best = scoreWord(word);
	for (const synonym of synonymsOf(word)) {
		for (const [index, score] of scoreWord(synonym)) raise(best, index, score * SYNONYM_WEIGHT);
	}
	return best;
}

/** Hands out a term's scores: to the pieces that have it, to those around them, and to their sections. */
function creditAround(
	own: Scores,
	pieces: Piece[],
	sections: Map<number, number[]>,
	credit: (index: number, score: number) => void,
): void {
	const nearby: Scores = new Map();
	const bySection: Scores = new Map();
	for (const [index, score] of own) {
		const { section } = pieces[index] as Piece;
		credit(index, score);
		for (const other of [index - 1, index + 1]) credit(other, score * NEIGHBOUR_SHARE);
		for (const [distance, share] of NEARBY_SHARES.entries()) {
			for (const other of [index - distance, index + distance]) {
				raise(nearby, other, score * share * (pieces[other]?.section === section ? 1 : 0.5));
			}
		}
		raise(bySection, section, score);
	}
	for (const [index, score] of nearby) credit(index, score);
	for (const [section, score] of bySection) {
		const indexes = sections.get(section) ?? [];
		for (const index of indexes) credit(index, (score * SECTION_SHARE) / indexes.length ** 0.25);
	}
}

function raise(scores: Scores, key: number, score: number): void {
	if (score > (scores.get(key) ?? 0)) scores.set(key, score);
}

/** Returns a function that scores a word. */
function wordScorer(page: PageText, pieces: Piece[]): (word: string) => Scores {
	const text = searchable(page.text);
	const from = pieces[0]?.start ?? 0;
	const averageLength = (page.text.length - from) / pieces.length;

	return (word) => {
		const counts: Scores = new Map();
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
