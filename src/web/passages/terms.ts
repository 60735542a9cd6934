/** The words of a query, and where they are in a text in any of their forms. No language has to be named. */
import { stemmer } from "stemmer";
import { isStopWord } from "./english.ts";

const MAX_TERMS = 40;
/** For `file` in a query's `readFile`. */
const NAME_PART_WEIGHT = 0.5;
/** For one Chinese character, or a pair that may be Japanese grammar. */
const FRAGMENT_WEIGHT = 0.3;
/** For a word that only starts alike, which is how other languages' endings are passed over, or sits inside another. */
const LIKENESS_WEIGHT = 0.5;
/** How much of a word another must share to start alike. */
const SHARED_PART = 0.7;

/** Scripts that put no space between words, or between a word and its particles. */
const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED = `[[${UNSPACED_SCRIPTS.map((script) => `\\p{scx=${script}}`).join("")}]&&[\\p{L}\\p{M}]]`;
const LETTER = `[[\\p{L}\\p{M}]--${UNSPACED}]`;
const CAMEL_HUMP = "(?<=\\p{Ll})(?=\\p{Lu})";

const QUERY_WORD = new RegExp(`(${UNSPACED}+)|[${LETTER}\\p{N}]+`, "gv");
const SPACED_WORD = new RegExp(`^${LETTER}+$`, "v");
const WORD_START = new RegExp(`(?<!${LETTER})|${CAMEL_HUMP}`, "vy");
const WORD_REST = new RegExp(`(?:(?!${CAMEL_HUMP})${LETTER}){0,30}`, "vy");
const LINK_TARGET = /\]\([^\s()]{1,2000}\)/g;
const ACCENTED = /[À-ſёЁ]/g;

export interface Term {
	word: string;
	weight: number;
}

/** A text, and the same in lower case without accents or link targets, at the same offsets. */
export interface Searchable {
	text: string;
	folded: string;
}

type Visit = (offset: number, weight: number) => void;

export function searchable(text: string): Searchable {
	const folded = text
		.replace(LINK_TARGET, (target) => " ".repeat(target.length))
		.replace(ACCENTED, (letter) => letter.normalize("NFD").charAt(0))
		.toLowerCase();
	return { text, folded };
}

/** The words that tell what `query` is about. */
export function termsOf(query: string): Term[] {
	const terms = new Map<string, Term>();
	for (const [word, unspaced] of query.normalize().matchAll(QUERY_WORD)) {
		for (const term of unspaced ? pairsOf(unspaced) : partsOf(word)) {
			if (term.weight > (terms.get(term.word)?.weight ?? 0)) terms.set(term.word, term);
		}
	}
	const all = [...terms.values()];
	const telling = all.filter(({ word }) => !isStopWord(word));
	return (telling.length > 0 ? telling : all).sort((a, b) => b.weight - a.weight).slice(0, MAX_TERMS);
}

/** The share of the query's terms that `text` has, from 0 to 1. */
export function coverage(text: string, query: string): number {
	const target = searchable(text);
	let found = 0;
	let total = 0;
	for (const { word, weight } of termsOf(query)) {
		let best = 0;
		visitWord(word, target, (_offset, likeness) => {
			best = Math.max(best, likeness);
		});
		found += best * weight;
		total += weight;
	}
	return total > 0 ? found / total : 0;
}

function partsOf(word: string): Term[] {
	const parts = word.split(new RegExp(CAMEL_HUMP, "u")).map((part) => ({ word: part, weight: NAME_PART_WEIGHT }));
	return [{ word, weight: 1 }, ...parts].map((term) => ({ ...term, word: searchable(term.word).folded }));
}

/** Without spaces to go by, each pair of neighbours stands in for a word. */
function pairsOf(run: string): Term[] {
	const characters = [...run];
	if (characters.length === 1) return [{ word: run, weight: /\p{sc=Han}/u.test(run) ? 1 : FRAGMENT_WEIGHT }];
	const pairs = characters.slice(1).map((second, at) => characters[at] + second);
	const singles = characters.filter((character) => /\p{sc=Han}/u.test(character));
	return [
		...pairs.map((word) => ({ word, weight: /\p{sc=Hiragana}/u.test(word) ? FRAGMENT_WEIGHT : 1 })),
		...singles.map((word) => ({ word, weight: FRAGMENT_WEIGHT })),
	];
}

/** Visits each place where `word` is, in order: with weight 1 for a form of it, and less for a likeness. */
export function visitWord(word: string, { text, folded }: Searchable, visit: Visit): void {
	if (!SPACED_WORD.test(word)) {
		visitLiteral(word, folded, visit);
		return;
	}
	const stem = stemmer(word);
	// A short English word is too often the start of another.
	const least = /^[a-z]+$/.test(word) ? 4 : 3;
	const alike = word.slice(0, Math.max(least, Math.round(word.length * SHARED_PART)));
	const root = commonStart(alike, stem.length > 3 ? stem.replace(/e$/, "") : stem);
	const weights = new Map<string, number>();
	const weigh = (form: string): number => {
		if (stemmer(form) === stem) return 1;
		return word.length >= least && form.startsWith(alike) ? LIKENESS_WEIGHT : 0;
	};
	for (let offset = folded.indexOf(root); offset >= 0; offset = folded.indexOf(root, offset + root.length)) {
		const startsWord = matchAt(WORD_START, text, offset) !== undefined;
		if (!startsWord && alike.length < 5) continue;
		const known = offset + (folded.startsWith(word, offset) ? word : root).length;
		const form = folded.slice(offset, known + (matchAt(WORD_REST, text, known)?.length ?? 0));
		const weight = weights.get(form) ?? weigh(form);
		weights.set(form, weight);
		if (weight > 0) visit(offset, startsWord ? weight : weight * LIKENESS_WEIGHT);
	}
}

/** For unspaced scripts and words with digits. `8` is not found in `18` or `80`. */
function visitLiteral(word: string, folded: string, visit: Visit): void {
	const bothDigits = (offset: number): boolean => /^\d\d/.test(folded.slice(offset - 1, offset + 1));
	for (let offset = folded.indexOf(word); offset >= 0; offset = folded.indexOf(word, offset + word.length)) {
		if (!bothDigits(offset) && !bothDigits(offset + word.length)) visit(offset, 1);
	}
}

function matchAt(sticky: RegExp, text: string, offset: number): string | undefined {
	sticky.lastIndex = offset;
	return sticky.exec(text)?.[0];
}

/** The start that two words share, which is never empty. */
function commonStart(word: string, other: string): string {
	let length = 1;
	while (length < word.length && word[length] === other[length]) length++;
	return word.slice(0, length);
}
