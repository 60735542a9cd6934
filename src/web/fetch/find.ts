/** The passages of a page that hold some text. */
import { onCharacter, type Span } from "./structure.ts";

const MAX_FIND_CHARS = 200;
const CONTEXT_CHARS = 300;
const MAX_PASSAGE_CHARS = 2000;
/** Counting stops here, so that a common letter in a large page stays quick. */
const MAX_MATCHES = 10_000;

const EMPHASIS = "[*_`]{0,3}";

export interface Found {
	passages: Span[];
	matches: number;
	/** Where the search stopped, if that was before the end. */
	stoppedAt?: number;
	/** The words were found near each other, but not as written. */
	loose: boolean;
}

/** A word as a pattern. Markdown may have put a backslash before its punctuation. */
function literal(word: string): string {
	return word.replace(/\\+|[!-/:-@[-`{-~]/g, (mark) =>
		mark.startsWith("\\") ? `\\\\{${mark.length},${mark.length * 2}}` : `\\\\?\\${mark}`,
	);
}

/** The words in order, across line breaks and emphasis. No text can match in two ways, so the search stays linear. */
function phrase(words: string[]): string {
	const gapBefore = (word: string): string => `${EMPHASIS}\\s{1,80}${/^[*_`]/.test(word) ? "" : EMPHASIS}`;
	return words.map((word, at) => (at > 0 ? gapBefore(word) : "") + literal(word)).join("");
}

/** The match with the text around it, trimmed to whole lines or words. */
function around(text: string, start: number, end: number, context: number): Span {
	const from = Math.max(0, start - context);
	const to = Math.min(text.length, end + context);
	const before = text.slice(from, start);
	const after = text.slice(end, to);
	const lead = from === 0 ? 0 : before.indexOf("\n") + 1 || before.indexOf(" ") + 1;
	const tail = [after.lastIndexOf("\n"), after.lastIndexOf(" ")].find((at) => at >= 0 && to < text.length);
	return { start: onCharacter(text, from + lead), end: onCharacter(text, end + (tail ?? after.length)) };
}

function collect(text: string, pattern: RegExp, from: number, limit: number, others: RegExp[] = []): Found {
	const passages: Span[] = [];
	let matches = 0;
	let tried = 0;
	const loose = others.length > 0;
	pattern.lastIndex = from;
	for (const { 0: match, index } of text.matchAll(pattern)) {
		if (++tried > MAX_MATCHES) return { passages, matches, loose, stoppedAt: index };
		const span = around(text, index, index + match.length, Math.min(CONTEXT_CHARS, limit >> 2));
		if (!others.every((word) => word.test(text.slice(span.start, span.end)))) continue;
		matches++;
		const last = passages.at(-1);
		if (last && index + match.length <= last.end) continue;
		if (last && span.start <= last.end && span.end - last.start <= Math.min(MAX_PASSAGE_CHARS, limit)) {
			last.end = span.end;
		} else {
			passages.push({ start: Math.min(index, Math.max(span.start, last?.end ?? from)), end: span.end });
		}
	}
	return { passages, matches, loose };
}

/** Searches from offset `from`, ignoring case, line breaks and emphasis. Each passage fits `limit`, if its match does. */
export function findPassages(text: string, wanted: string, from: number, limit: number): Found {
	if (wanted.length > MAX_FIND_CHARS) throw new Error(`Bad find: keep it under ${MAX_FIND_CHARS} characters.`);
	const words = wanted.split(/\s+/).filter(Boolean);
	if (words.length === 0) throw new Error("Bad find: name a word or phrase.");
	const exact = collect(text, new RegExp(phrase(words), "gi"), from, limit);
	if (exact.matches > 0 || words.length === 1) return exact;
	const [longest = "", ...others] = words.toSorted((a, b) => b.length - a.length).map(literal);
	const patterns = others.map((word) => new RegExp(word, "i"));
	return collect(text, new RegExp(longest, "gi"), from, limit, patterns);
}
