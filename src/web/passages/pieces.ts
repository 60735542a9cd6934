/** Cuts a page into pieces of a paragraph or so, which are what `find` ranks and quotes. */
import type { Span } from "../../core/fences.ts";
import { fenceAround, hardCut, headingIndexAt, type PageText, structureOf } from "../fetch/structure.ts";

const MIN_CHARS = 160;
const MAX_CHARS = 800;

const BLANK_LINES = /\n(?:[ \t>]*\r?\n)+/;
/** Not after a colon, which announces the next block. */
const BLOCK_END = new RegExp(`(?<![:：]\\r?)${BLANK_LINES.source}`);
const ITEM_OR_ROW_END = /\n(?= *(?:[-*+]|\d+\.) | *\|(?! ?:?-))/;
const SENTENCE_END = /[.!?]\s+|[。！？]/;
/** Where a piece may end, best first. */
const PROSE_BREAKS = [BLOCK_END, ITEM_OR_ROW_END, SENTENCE_END, /\n/, / /];
const CODE_BREAKS = [BLANK_LINES, /\n/, / /];
const REST_OF_ITEM = /^\n*(?: {2}.*\n+)+(?=[-*+] )/;
const ROW_START = /^[ \t>]*\|/;

export interface Piece extends Span {
	/** The index of the heading that its text is under, or -1. */
	section: number;
}

/** Pieces of at most `maxChars` that add up to the page from offset `from`. Code and rows stay whole if they fit. */
export function cutPieces(page: PageText, from: number, maxChars: number): Piece[] {
	const { text } = page;
	const { headings, fences } = structureOf(page);
	const most = Math.min(MAX_CHARS, maxChars);
	const least = Math.min(MIN_CHARS, most >> 1);

	function pieceAt(start: number): Piece {
		const section = sectionAt(start);
		const sectionEnd = headings[section + 1]?.offset ?? text.length;
		const end = endOfItem(start, firstBreak(start, sectionEnd));
		const whole = fenceAt(end) ?? rowAt(start, end);
		if (!whole || whole.end - whole.start > maxChars) return { start, end, section };
		return { start, end: whole.end - start <= maxChars ? whole.end : whole.start, section };
	}

	/** A heading with nothing under it goes with the next one. */
	function sectionAt(start: number): number {
		let section = headingIndexAt(headings, start);
		for (let next = headings[section + 1]; next && next.offset - start <= least; next = headings[section + 1]) {
			const before = text.slice(Math.max(start, headings[section]?.offset ?? 0), next.offset);
			if (!/^(#.*)?\s*$/.test(before)) break;
			section++;
		}
		return section;
	}

	function firstBreak(start: number, sectionEnd: number): number {
		if (sectionEnd - start <= least * 2) return sectionEnd;
		const from = start + least;
		const window = text.slice(from, Math.min(sectionEnd, start + most));
		const isCode = !page.isMarkdown || fenceAround(fences, from);
		for (const pattern of isCode ? CODE_BREAKS : PROSE_BREAKS) {
			const match = pattern.exec(window);
			if (match) return from + match.index + match[0].length;
			if (sectionEnd - start <= most) return sectionEnd;
		}
		return hardCut(text, start, most);
	}

	/** The rest of one list item does not run on into the next, where it would seem to be about that one. */
	function endOfItem(start: number, end: number): number {
		const rest = page.isMarkdown ? REST_OF_ITEM.exec(text.slice(start, end)) : null;
		return rest ? start + rest[0].length : end;
	}

	/** The code block that a cut would split, with its line break. */
	function fenceAt(cut: number): Span | undefined {
		const fence = fenceAround(fences, cut);
		return fence && { start: fence.start, end: text.indexOf("\n", fence.end) + 1 || text.length };
	}

	/** The table row that a cut would split, if it starts in this piece. */
	function rowAt(start: number, cut: number): Span | undefined {
		const lineStart = start + text.slice(start, cut).lastIndexOf("\n") + 1;
		if (!ROW_START.test(text.slice(lineStart, cut))) return undefined;
		const length = text.slice(lineStart, lineStart + maxChars).indexOf("\n") + 1 || text.length - lineStart;
		return { start: lineStart, end: lineStart + length };
	}

	const pieces: Piece[] = [];
	for (let start = from; start < text.length; ) {
		const piece = pieceAt(start);
		pieces.push(piece);
		start = piece.end;
	}
	return pieces;
}
