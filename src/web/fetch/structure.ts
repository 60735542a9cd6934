/** The headings and code blocks of a page's text, and what follows from them: where to cut, an outline, a section. */
import querystring from "node:querystring";
import type { Page } from "./page.ts";

const MAX_OUTLINE = 40;
const MAX_HEADING_CHARS = 80;
/** A line that is a fence, perhaps inside a list or quote, or a heading. */
const MARK = /^(?:[ \t>]{0,40}(?:(?:[-*+]|\d{1,9}\.) +)?(`{3,}|~{3,})|(#{1,6}) )(.*)/gm;

export interface Heading {
	offset: number;
	level: number;
	/** As written, with its markup. */
	text: string;
}

export interface Span {
	start: number;
	end: number;
}

interface Structure {
	headings: Heading[];
	fences: Span[];
}

type Text = Pick<Page, "text" | "isMarkdown">;

const structures = new WeakMap<Text, Structure>();

function scan(text: string): Structure {
	const headings: Heading[] = [];
	const fences: Span[] = [];
	let open: { start: number; fence: string } | undefined;
	for (const { 0: line, 1: fence, 2: hashes, 3: rest = "", index } of text.matchAll(MARK)) {
		if (open) {
			if (!fence?.startsWith(open.fence) || rest.trim()) continue;
			fences.push({ start: open.start, end: index + line.length });
			open = undefined;
		} else if (hashes) {
			headings.push({ offset: index, level: hashes.length, text: rest });
		} else if (fence && !rest.includes("`")) {
			open = { start: index, fence };
		}
	}
	return { headings, fences };
}

export function structureOf(page: Text): Structure {
	const structure = structures.get(page) ?? scan(page.isMarkdown ? page.text : "");
	structures.set(page, structure);
	return structure;
}

/** A heading's words, without link targets. */
export function labelOf({ text }: Heading): string {
	const words = text.slice(0, 400).replace(/\[([^[\]]*)\]\([^)]*\)/g, "$1");
	return words.slice(0, MAX_HEADING_CHARS).toWellFormed().trim();
}

/** `offset`, or the one before it if it would split a character. */
export function onCharacter(text: string, offset: number): number {
	return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}

/** Where a part of at most `limit` characters ends: between blocks if that keeps half of it, else at a line or word. */
export function endOfPart(page: Text, start: number, limit: number): number {
	const { text } = page;
	if (start + limit >= text.length) return text.length;
	const least = start + Math.ceil(limit / 2);
	const window = text.slice(least, start + limit);
	const endsOf = (pattern: RegExp): number[] => [...window.matchAll(pattern)].map((m) => least + m.index + m[0].length);
	const { fences, headings } = structureOf(page);
	const near = fences.filter((fence) => fence.end > least && fence.start < start + limit);
	const outsideCode = (end: number): boolean => !near.some((fence) => fence.start < end && end <= fence.end);
	// A heading belongs with what follows it.
	const afterHeading = (end: number): boolean => {
		const heading = headings.findLast(({ offset }) => offset < end);
		return heading !== undefined && !text.slice(heading.offset, end).trim().includes("\n");
	};
	const lineEnds = endsOf(/\n/g);
	return (
		endsOf(/\n(\r?\n)+/g).findLast((end) => outsideCode(end) && !afterHeading(end)) ??
		lineEnds.findLast(outsideCode) ??
		lineEnds.at(-1) ??
		endsOf(/ /g).at(-1) ??
		(onCharacter(text, start + limit) > start ? onCharacter(text, start + limit) : start + 2)
	);
}

/** `span`, grown by at most `slack` at each end so that it does not start or end inside a code block. */
export function withWholeCode(page: Text, { start, end }: Span, slack: number): Span {
	const around = (offset: number) =>
		structureOf(page).fences.find((fence) => fence.start < offset && offset < fence.end);
	const grown = (offset: number, to = offset): number => (Math.abs(to - offset) <= slack ? to : offset);
	return { start: grown(start, around(start)?.start), end: grown(end, around(end)?.end) };
}

/** The headings outside `shown`. When there are too many: the higher levels, then an even spread of the next. */
export function outline(page: Text, shown: Span): { headings: Heading[]; total: number } {
	const all = structureOf(page).headings.filter(({ offset }) => offset < shown.start || offset >= shown.end);
	const chosen: Heading[] = [];
	for (let level = 1; level <= 6; level++) {
		const peers = all.filter((heading) => heading.level === level);
		const room = Math.min(peers.length, MAX_OUTLINE - chosen.length);
		chosen.push(...Array.from({ length: room }, (_, at) => peers[Math.floor((at * peers.length) / room)] ?? []).flat());
	}
	return { headings: chosen.sort((a, b) => a.offset - b.offset), total: all.length };
}

function startOfLine(text: string, line: number): number {
	let offset = 0;
	for (let passed = 1; passed < line && offset < text.length; passed++) {
		offset = text.indexOf("\n", offset) + 1 || text.length;
	}
	return offset;
}

const slug = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

/** What a URL's fragment points at: an anchor, lines such as `L10-L20`, or a heading by its words. */
export function locate(page: Page, fragment: string): Partial<Span> {
	const name = querystring.unescape(fragment);
	const anchor = page.anchors.get(name) ?? page.anchors.get(fragment) ?? page.anchors.get(`user-content-${name}`);
	if (anchor !== undefined) return { start: anchor };
	const [, first, last] = /^L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?$/.exec(name) ?? [];
	// Lines of converted HTML are not the lines that the link means.
	if (first && page.anchors.size === 0) {
		const end = Number(last) >= Number(first) ? startOfLine(page.text, Number(last) + 1) : undefined;
		return { start: startOfLine(page.text, Number(first)), end };
	}
	const { headings } = structureOf(page);
	const named = (words: string): Heading[] => headings.filter((heading) => slug(labelOf(heading)) === slug(words));
	// The second "Usage" of a README is #usage-1.
	const [, repeated = "", nth] = /^(.*)-(\d+)$/.exec(name) ?? [];
	return { start: (named(name)[0] ?? named(repeated)[Number(nth)])?.offset };
}
