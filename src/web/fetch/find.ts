/** The passages of a page that hold some text. */
import { onCharacter, type Span } from "./structure.ts";

const MAX_FIND_CHARS = 200;
const CONTEXT_CHARS = 300;
const MAX_PASSAGE_CHARS = 2000;
/** Counting stops here, so that a common letter in a large page stays quick. */
const MAX_MATCHES = 10_000;

export interface Found {
	passages: Span[];
	matches: number;
	/** There are more matches than were counted. */
	capped: boolean;
	/** The words were found near each other, but not as written. */
	loose: boolean;
}

/** A word as a pattern. Markdown may have put a backslash before its punctuation. */
const literal = (word: string): string => word.replace(/[!-/:-@[-`{-~]/g, "\\\\?\\$&");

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
	pattern.lastIndex = from;
	for (const { 0: match, index } of text.matchAll(pattern)) {
		if (++tried > MAX_MATCHES) break;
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
	return { passages, matches, capped: tried > MAX_MATCHES, loose: others.length > 0 };
}

/** Searches from offset `from`, ignoring case, line breaks and emphasis. Each passage fits `limit`, if its match does. */
export function findPassages(text: string, wanted: string, from: number, limit: number): Found {
	if (wanted.length > MAX_FIND_CHARS) throw new Error(`Bad find: keep it under ${MAX_FIND_CHARS} characters.`);
	const words = wanted.split(/\s+/).filter(Boolean);
	if (words.length === 0) throw new Error("Bad find: name a word or phrase.");
	// The gap cannot match the same text in two ways, so the search stays linear.
	const gap = "(?=([*_`]{0,3}\\s{1,80}))\\N[*_`]{0,3}";
	const phrase = words.map((word, at) => (at ? gap.replace("N", String(at)) : "") + literal(word)).join("");
	const exact = collect(text, new RegExp(phrase, "gi"), from, limit);
	if (exact.matches > 0 || words.length === 1) return exact;
	const [longest = "", ...others] = words.toSorted((a, b) => b.length - a.length).map(literal);
	const patterns = others.map((word) => new RegExp(word, "i"));
	return collect(text, new RegExp(longest, "gi"), from, limit, patterns);
}
