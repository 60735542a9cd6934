/** The headings and code blocks of a page's text, and what follows from them: where to cut, an outline, a section. */
import querystring from "node:querystring";
import { findFences, type Span } from "../../core/fences.ts";
import type { Page } from "./page.ts";

const MAX_HEADING_CHARS = 80;
const HEADING_LINE = /^(#{1,6}) (.*)/gm;
/** The line under a table's header, with the line breaks around it. */
const TABLE_RULE = /\n[ \t>]*\| ?:?-[-:| ]*\r?\n/g;
const TABLE_END = /\n(?![ \t>]*\|)/g;

export interface Heading {
	offset: number;
	level: number;
	/** As written, with its markup. */
	text: string;
	parent?: Heading;
}

interface MarkdownTable extends Span {
	/** Where its first row starts. */
	headerEnd: number;
}

interface Structure {
	headings: Heading[];
	fences: Span[];
	tables: MarkdownTable[];
}

export type PageText = Pick<Page, "text" | "isMarkdown">;

const structures = new WeakMap<PageText, Structure>();

function scan(text: string): Structure {
	const { closed: fences, openAt = text.length } = findFences(text);
	const headings: Heading[] = [];
	for (const { 1: hashes = "", 2: words = "", index } of text.slice(0, openAt).matchAll(HEADING_LINE)) {
		if (fenceAround(fences, index)) continue;
		let parent = headings.at(-1);
		while (parent && parent.level >= hashes.length) parent = parent.parent;
		headings.push({ offset: index, level: hashes.length, text: words, parent });
	}
	return { headings, fences, tables: findTables(text) };
}

function findTables(text: string): MarkdownTable[] {
	const tables: MarkdownTable[] = [];
	for (const { 0: rule, index } of text.matchAll(TABLE_RULE)) {
		// A row of dashes starts no new table.
		if (index < (tables.at(-1)?.end ?? 0)) continue;
		const headerEnd = index + rule.length;
		TABLE_END.lastIndex = headerEnd - 1;
		tables.push({ start: lineStartAt(text, index), headerEnd, end: TABLE_END.exec(text)?.index ?? text.length });
	}
	return tables;
}

/** The index of the last of `items` that starts at or before `offset`, or -1. They must be in order. */
export function indexAt<Item>(items: Item[], offset: number, startOf: (item: Item) => number): number {
	let low = 0;
	let high = items.length;
	while (low < high) {
		const middle = (low + high) >> 1;
		if (startOf(items[middle] as Item) <= offset) low = middle + 1;
		else high = middle;
	}
	return low - 1;
}

/** The index of the heading that `offset` is under, or -1. */
export function headingIndexAt(headings: Heading[], offset: number): number {
	return indexAt(headings, offset, (heading) => heading.offset);
}

export function isInHeading(page: PageText, offset: number): boolean {
	const { headings } = structureOf(page);
	const heading = headings[headingIndexAt(headings, offset)];
	return heading !== undefined && offset <= heading.offset + heading.level + heading.text.length;
}

function lineStartAt(text: string, offset: number): number {
	return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** The code block that a cut at `offset` would split, or part from its last line break. */
export function fenceAround(fences: Span[], offset: number): Span | undefined {
	const fence = fences[indexAt(fences, offset - 1, ({ start }) => start)];
	return fence && offset <= fence.end ? fence : undefined;
}

export function structureOf(page: PageText): Structure {
	const structure = structures.get(page) ?? scan(page.isMarkdown ? page.text : "");
	structures.set(page, structure);
	return structure;
}

/** A heading's words, without link targets. */
export function headingLabel({ text }: Pick<Heading, "text">): string {
	const words = text.slice(0, 400).replace(/\[([^[\]]*)\]\([^)]*\)/g, "$1");
	return words.slice(0, MAX_HEADING_CHARS).toWellFormed().trim();
}

/** `offset`, or the one before it if it would split a character. */
export function onCharacter(text: string, offset: number): number {
	return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}

/** Where a part of at most `limit` characters ends: between blocks if that keeps half of it, else at a line or word. */
export function endOfPart(page: PageText, start: number, limit: number): number {
	const { text } = page;
	if (start + limit >= text.length) return text.length;
	const least = start + Math.ceil(limit / 2);
	const window = text.slice(least, start + limit);
	const { fences, headings } = structureOf(page);
	const endsOf = (pattern: RegExp): number[] =>
		Array.from(window.matchAll(pattern), (match) => least + match.index + match[0].length);
	const outsideCode = (end: number): boolean => !fenceAround(fences, end);
	// A heading belongs with what follows it.
	const afterHeading = (end: number): boolean => {
		const heading = headings[headingIndexAt(headings, end - 1)];
		return heading !== undefined && !text.slice(heading.offset, end).trim().includes("\n");
	};
	const lineEnds = endsOf(/\n/g);
	return (
		endsOf(/\n(\r?\n)+/g).findLast((end) => outsideCode(end) && !afterHeading(end)) ??
		lineEnds.findLast(outsideCode) ??
		lineEnds.at(-1) ??
		endsOf(/ /g).at(-1) ??
		hardCut(text, start, limit)
	);
}

/** The end of the next `limit` characters. It splits no character, and keeps at least one. */
export function hardCut(text: string, start: number, limit: number): number {
	const end = onCharacter(text, start + limit);
	return end > start ? end : start + 2;
}

/** At most `most` of `headings`, in order: the higher levels, then an even spread of the next. */
export function outline(headings: Heading[], most: number): Heading[] {
	const chosen: Heading[] = [];
	for (let level = 1; level <= 6; level++) {
		const peers = headings.filter((heading) => heading.level === level);
		const room = Math.min(peers.length, most - chosen.length);
		for (let at = 0; at < room; at++) chosen.push(peers[Math.floor((at * peers.length) / room)] as Heading);
	}
	return chosen.sort((a, b) => a.offset - b.offset);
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
export function locateFragment(page: Page, fragment: string): Partial<Span> {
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
	const bySlug = Map.groupBy(headings, (heading) => slug(headingLabel(heading)));
	const named = (words: string): Heading[] => bySlug.get(slug(words)) ?? [];
	// The second "Usage" of a README is #usage-1.
	const [, repeated = "", nth] = /^(.*)-(\d+)$/.exec(name) ?? [];
	return { start: (named(name)[0] ?? named(repeated)[Number(nth)])?.offset };
}
