/** Where a text holds a phrase as it was written, apart from case, line breaks and Markdown's marks. */
import type { Span } from "../../core/fences.ts";

/** Longer text is a question, not a quotation. */
const MAX_PHRASE_CHARS = 300;
/** Counting stops here, so that a common letter in a large page stays quick. */
export const MAX_MATCHES = 10_000;
const EMPHASIS = "[*_`]{0,3}";
const IN_QUOTES = /^["“](.*[^"”\s].*)["”]$/s;

/** A word as a pattern. Markdown may have put a backslash before its punctuation. */
function literal(word: string): string {
	return word.replace(/\\+|[!-/:-@[-`{-~]/g, (mark) =>
		mark.startsWith("\\") ? `\\\\{${mark.length},${mark.length * 2}}` : `\\\\?\\${mark}`,
	);
}

/** The words in order, across line breaks and emphasis. No text can match in two ways, so the search stays linear. */
function patternOf(phrase: string): RegExp {
	const words = phrase.trim().split(/\s+/);
	const gapBefore = (word: string): string => `${EMPHASIS}\\s{1,80}${/^[*_`]/.test(word) ? "" : EMPHASIS}`;
	return new RegExp(words.map((word, at) => (at > 0 ? gapBefore(word) : "") + literal(word)).join(""), "gi");
}

/** The matches from offset `from` on. A phrase in quotation marks that has none is tried without them. */
export function findPhrase(text: string, phrase: string, from: number): Span[] {
	if (phrase.length > MAX_PHRASE_CHARS) return [];
	const pattern = patternOf(phrase);
	pattern.lastIndex = from;
	const matches: Span[] = [];
	for (const { 0: match, index } of text.matchAll(pattern)) {
		if (matches.push({ start: index, end: index + match.length }) === MAX_MATCHES) break;
	}
	const [, quoted] = IN_QUOTES.exec(phrase) ?? [];
	return matches.length === 0 && quoted ? findPhrase(text, quoted, from) : matches;
}
