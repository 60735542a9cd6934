/** A part of a page, or the passages found in it, as a tool result. */
import { advisedError } from "../../core/errors.ts";
import { formatCount, plural } from "../../core/text.ts";
import type { WebResult } from "../call.ts";
import { formatWait } from "../http/errors.ts";
import { findPassages } from "../passages/find.ts";
import { MAX_MATCHES } from "../passages/phrase.ts";
import type { FetchOutput } from "../tools.ts";
import type { CachedPage } from "./cache.ts";
import {
	endOfPart,
	type Heading,
	headingLabel,
	locateFragment,
	onCharacter,
	outline,
	structureOf,
} from "./structure.ts";

const MAX_OUTLINE = 40;
/** A `find` of this many words asks a question, and does not just check for a name. */
const QUESTION_WORDS = 4;

export interface Part {
	offset: number;
	limit: number;
	fragment: string;
	find?: string;
	/** The URL was served from the cache, which the caller may not expect. */
	reused?: boolean;
}

interface Excerpt extends Pick<FetchOutput, "content" | "offset" | "nextOffset" | "passages"> {
	outcome: string;
	footer?: string;
	note?: string;
}

const nextCall = (args: object): string => `web_fetch(${JSON.stringify(args)})`;

export function present(whole: CachedPage, part: Part): WebResult {
	const page = withoutUnaskedComments(whole, part);
	const { url, title, text, image, id: cacheId } = page;
	if (part.offset > 0 && part.offset >= text.length) {
		throw advisedError(`Bad offset: the page ends at ${text.length}.`, "Pass a smaller one, or use find.");
	}
	const { outcome, footer, note, ...excerpt } = excerptOf(page, part);
	const notes = note ? [...page.notes, note] : page.notes;
	const head = [
		title && part.offset === 0 && !repeatsHeading(title, excerpt.content) && `Title: ${title}`,
		url !== page.key && `URL: ${url}`,
		part.reused && `Cached ${formatWait(Date.now() - page.fetchedAt)} ago; fresh: true downloads it again.`,
		...notes.map((line) => `Note: ${line}`),
	];
	const headLines = head.filter(Boolean).join("\n");
	const shown = [headLines, excerpt.content, footer].filter(Boolean).join("\n\n");
	return {
		content: [{ type: "text", text: shown }, ...(image ? [{ type: "image" as const, ...image }] : [])],
		structuredContent: { url, title, notes, cacheId, totalChars: text.length, ...excerpt } satisfies FetchOutput,
		details: { outcome: part.reused ? `${outcome} · cached` : outcome, lines: title ? [title] : [], notes },
	};
}

/** Comments can be longer than their article. They are read by `find`, or from a fragment or offset within them. */
function withoutUnaskedComments(page: CachedPage, { offset, fragment, find }: Part): CachedPage {
	const { commentsAt, text, notes } = page;
	if (commentsAt === undefined || find !== undefined) return page;
	const start = offset === 0 && fragment ? (locateFragment(page, fragment).start ?? 0) : offset;
	if (start >= commentsAt) return page;
	const note = "For the comments, add #reader-comments to the URL.";
	return { ...page, text: text.slice(0, commentsAt), notes: [...notes, note] };
}

/** The words of `text`, with a version such as `3.11` as one. */
const wordsOf = (text: string): string[] => text.toLowerCase().match(/\d+(?:\.\d+)+|[\p{L}\p{N}]+/gu) ?? [];

/** Whether the heading that opens `content` says what the title does. A site's name is no news, but its version is. */
function repeatsHeading(title: string, content: string): boolean {
	const [, text = ""] = /^#{1,3} (.+)/m.exec(content.slice(0, 1000)) ?? [];
	const headingWords = wordsOf(headingLabel({ text }));
	const newIn = (text: string): string[] => wordsOf(text).filter((word) => !headingWords.includes(word));
	const addsVersion = newIn(title).some((word) => word.includes("."));
	if (headingWords.length === 0 || addsVersion) return false;
	const [pageName = ""] = title.split(/ [-|–—·:]+ /).sort((a, b) => b.length - a.length);
	return newIn(pageName).length <= wordsOf(pageName).length / 2;
}

function excerptOf(page: CachedPage, part: Part): Excerpt {
	if (page.image) return { content: "", outcome: "image" };
	if (!page.text.trim()) return { content: page.text, outcome: "empty", note: "The page has no text." };
	return part.find === undefined ? reading(page, part) : finding(page, part.find, part);
}

/** Where the part starts and must end, and a note if its fragment is not in the page. */
function sectionOf(page: CachedPage, { offset, fragment }: Part): { start: number; end?: number; note?: string } {
	if (offset > 0 || !fragment) return { start: offset };
	const { start, end } = locateFragment(page, fragment);
	if (start !== undefined && start < page.text.length) return { start, end };
	return { start: 0, note: `The page has no section #${fragment.slice(0, 100)}, so it is read from the top.` };
}

function reading(page: CachedPage, part: Part): Excerpt {
	const { text, id: cacheId } = page;
	const section = sectionOf(page, part);
	const start = onCharacter(text, section.start);
	const end = Math.min(endOfPart(page, start, part.limit), section.end ?? text.length);
	const excerpt = { content: text.slice(start, end), offset: start, note: section.note };
	const size = `${formatCount(text.length)} chars`;
	if (end - start === text.length) return { ...excerpt, outcome: size };
	const range = `Characters ${start}-${end} of ${text.length}`;
	const outcome = `${size} · read ${formatCount(end - start)}`;
	if (end === text.length) return { ...excerpt, outcome, footer: `[${range}: the end. cacheId: ${cacheId}]` };
	const others = structureOf(page).headings.filter(({ offset }) => offset < start || offset >= end);
	const footer = `[${range}. Next: ${nextCall({ cacheId, offset: end })}]${outlineText(others)}`;
	return { ...excerpt, outcome, footer, nextOffset: end };
}

function headingLines(headings: Heading[]): string {
	return headings
		.map((heading) => `${heading.offset} ${"#".repeat(heading.level)} ${headingLabel(heading)}`)
		.join("\n");
}

function outlineText(all: Heading[]): string {
	if (all.length === 0) return "";
	const shown = outline(all, MAX_OUTLINE);
	const which = shown.length < all.length ? ` (${shown.length} of ${all.length}; find reaches the rest)` : "";
	return `\nOther sections, by offset${which}:\n${headingLines(shown)}`;
}

function finding(page: CachedPage, find: string, part: Part): Excerpt {
	const { text, id: cacheId } = page;
	const from = onCharacter(text, part.offset);
	const { start, end = text.length } = sectionOf(page, part);
	const scope = { limit: part.limit, from, linked: from === 0 && start > 0 ? { start, end } : undefined };
	const { content, passages, matches, nextOffset, leads } = findPassages(page, find, scope);
	// "Summarize this page" has no passages of its own, and any question is best served by all of a short page.
	const isQuestion = matches === 0 && find.trim().split(/\s+/).length >= QUESTION_WORDS;
	const isShort = text.length - from <= part.limit;
	if (isQuestion && (isShort || passages.length === 0)) {
		const read = reading(page, isShort ? { ...part, fragment: "" } : part);
		const note = isShort ? undefined : "No word of find is in the page, so it is read in order.";
		return { ...read, note, passages: [{ offset: read.offset ?? 0, text: read.content }] };
	}

	const range = `characters ${from}-${text.length}`;
	if (passages.length === 0) {
		const footer = `[No match in ${range}. Try other words, or read on with cacheId ${cacheId}.]`;
		return { content, passages, outcome: "no match", footer: footer + outlineText(structureOf(page).headings) };
	}
	const exact = plural(matches, "exact match", "exact matches").replace(`${MAX_MATCHES}`, "$&+");
	const what = matches > 0 ? `${exact} in ${range}` : `No exact match; these are the closest passages of ${range}`;
	const more = nextOffset === undefined ? "" : ` More: ${nextCall({ cacheId, find, offset: nextOffset })}`;
	const sections = leads.length > 0 ? `\nNext closest sections, by offset:\n${headingLines(leads)}` : "";
	const footer = `[${what}. To read on, pass an offset with cacheId ${cacheId}.${more}]${sections}`;
	const outcome = matches > 0 ? plural(matches, "match", "matches") : plural(passages.length, "passage");
	return { content, passages, outcome, footer, ...(nextOffset !== undefined && { nextOffset }) };
}
