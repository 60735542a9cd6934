/** A part of a page, or the passages found in it, as a tool result. */
import { plural } from "../../core/text.ts";
import { formatCount } from "../../ui/frame.ts";
import type { Result } from "../call.ts";
import { formatWait } from "../http/errors.ts";
import type { FetchOutput } from "../tools.ts";
import type { CachedPage } from "./cache.ts";
import { findPassages } from "./find.ts";
import {
	endOfPart,
	labelOf,
	locate,
	onCharacter,
	outline,
	type Span,
	structureOf,
	withWholeCode,
} from "./structure.ts";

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

export function present(whole: CachedPage, part: Part): Result {
	const page = withoutUnaskedComments(whole, part);
	const { url, title, text, image, id: cacheId } = page;
	if (part.offset > 0 && part.offset >= text.length) {
		throw new Error(`Bad offset: the page ends at ${text.length}. Pass a smaller one, or use find.`);
	}
	const { outcome, footer, note, ...excerpt } = excerptOf(page, part);
	const notes = note ? [...page.notes, note] : page.notes;
	const head = [
		title && part.offset === 0 && !repeatsHeading(title, excerpt.content) && `Title: ${title}`,
		url !== page.key && `URL: ${url}`,
		part.reused && `Cached ${formatWait(Date.now() - page.fetchedAt)} ago; fresh: true downloads it again.`,
		...notes.map((line) => `Note: ${line}`),
	];
	const shown = [head.filter(Boolean).join("\n"), excerpt.content, footer].filter(Boolean).join("\n\n");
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
	const start = offset === 0 && fragment ? (locate(page, fragment).start ?? 0) : offset;
	if (start >= commentsAt) return page;
	const note = "For the comments, add #reader-comments to the URL.";
	return { ...page, text: text.slice(0, commentsAt), notes: [...notes, note] };
}

/** The heading that opens `content` says what the title does. A site's name is no news, but its version is. */
function repeatsHeading(title: string, content: string): boolean {
	const wordsOf = (text: string): string[] => text.toLowerCase().match(/\d+(?:\.\d+)+|[\p{L}\p{N}]+/gu) ?? [];
	const [, text = ""] = /^#{1,3} (.+)/m.exec(content.slice(0, 1000)) ?? [];
	const heading = wordsOf(labelOf({ offset: 0, level: 1, text }));
	const newIn = (text: string): string[] => wordsOf(text).filter((word) => !heading.includes(word));
	if (heading.length === 0 || newIn(title).some((word) => word.includes("."))) return false;
	const name = title.split(/ [-|–—·:]+ /).reduce((longest, part) => (part.length > longest.length ? part : longest));
	return newIn(name).length <= wordsOf(name).length / 2;
}

function excerptOf(page: CachedPage, part: Part): Excerpt {
	if (page.image) return { content: "", outcome: "image" };
	if (!page.text.trim()) return { content: page.text, outcome: "empty", note: "The page has no text." };
	return part.find === undefined ? reading(page, part) : finding(page, part.find, part);
}

function reading(page: CachedPage, { offset, limit, fragment }: Part): Excerpt {
	const { text, id: cacheId } = page;
	const section = offset === 0 && fragment ? locate(page, fragment) : { start: offset };
	const found = section.start !== undefined && section.start < text.length;
	const start = onCharacter(text, found ? (section.start ?? 0) : 0);
	const end = Math.min(endOfPart(page, start, limit), (found && section.end) || text.length);
	const note = found ? undefined : `The page has no section #${fragment.slice(0, 100)}, so it is read from the top.`;
	const excerpt = { content: text.slice(start, end), offset: start, ...(note && { note }) };
	const size = `${formatCount(text.length)} chars`;
	if (end - start === text.length) return { ...excerpt, outcome: size };
	const range = `Characters ${start}-${end} of ${text.length}`;
	const outcome = `${size} · read ${formatCount(end - start)}`;
	if (end === text.length) return { ...excerpt, outcome, footer: `[${range}: the end. cacheId: ${cacheId}]` };
	const footer = `[${range}. Next: ${nextCall({ cacheId, offset: end })}]${outlineText(page, { start, end })}`;
	return { ...excerpt, outcome, footer, nextOffset: end };
}

function outlineText(page: CachedPage, shown: Span = { start: 0, end: 0 }): string {
	const { headings, total } = outline(page, shown);
	if (total === 0) return "";
	const which = headings.length < total ? ` (${headings.length} of ${total}; find reaches the rest)` : "";
	const lines = headings.map((heading) => `${heading.offset} ${"#".repeat(heading.level)} ${labelOf(heading)}`);
	return `\nOther sections, by offset${which}:\n${lines.join("\n")}`;
}

function finding(page: CachedPage, find: string, { offset, limit }: Part): Excerpt {
	const { text, id: cacheId } = page;
	const { passages: spans, matches, stoppedAt, loose } = findPassages(text, find, offset, limit);
	const { passages, content, nextOffset = stoppedAt } = quote(page, spans, limit);
	const outcome = plural(matches, "match", "matches");
	const where = `for ${JSON.stringify(find)} in characters ${offset}-${stoppedAt ?? text.length}`;
	const more = nextOffset === undefined ? "" : ` More: ${nextCall({ cacheId, find, offset: nextOffset })}`;
	const how = loose ? ", by its words in any order" : "";
	const footer =
		matches > 0
			? `[${outcome} ${where}${how}. To read on, pass an offset with cacheId ${cacheId}.${more}]`
			: `[No match ${where}. Try one word, or read on with cacheId ${cacheId}.${more}]${outlineText(page)}`;
	return { content, passages, outcome, footer, ...(nextOffset !== undefined && { nextOffset }) };
}

/** As many of `spans` as fit `limit`, each with its offset and heading, and where the first that is left out starts. */
function quote(page: CachedPage, spans: Span[], limit: number): Pick<Excerpt, "passages" | "content" | "nextOffset"> {
	const passages: NonNullable<Excerpt["passages"]> = [];
	let content = "";
	let quotedTo = 0;
	for (const span of spans) {
		// The passage before may have grown over this one, to the end of a code block that they share.
		if (span.end <= quotedTo) continue;
		const grown = withWholeCode(page, span, limit / 4);
		const offset = Math.max(grown.start, Math.min(quotedTo, span.start));
		const text = page.text.slice(offset, grown.end);
		const heading = structureOf(page).headings.findLast((candidate) => candidate.offset <= offset);
		const block = `[offset ${offset}${heading ? `, under "${labelOf(heading)}"` : ""}]\n${text.trim()}`;
		const longer = content ? `${content}\n\n${block}` : block;
		if (content && longer.length > limit) return { passages, content, nextOffset: span.start };
		content = longer;
		quotedTo = grown.end;
		passages.push({ offset, text });
	}
	return { passages, content };
}
