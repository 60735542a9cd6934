/** The passages of a page for a phrase, keywords or a question: exact matches first, then the best of the rest. */
import type { Span } from "../../core/fences.ts";
import { type Heading, indexAt, isInHeading, type PageText, structureOf } from "../fetch/structure.ts";
import type { Passage } from "../tools.ts";
import { findPhrase, MAX_MATCHES } from "./phrase.ts";
import { cutPieces, type Piece } from "./pieces.ts";
import { Quotation } from "./quotation.ts";
import { rankPieces } from "./rank.ts";

/** How much `find` returns when the call names no limit. */
export const FIND_CHARS = 6600;
const MAX_FIND_CHARS = 2000;
/** The share of the limit that one code block or table row may take. */
const WHOLE_SHARE = 0.7;
const LINKED_SHARE = 0.4;
const MAX_HEADING_MATCHES = 3;
/** After this many pieces that did not fit, none will. */
const MAX_MISFITS = 10;
const MAX_LEADS = 5;

export interface Found {
	/** The passages as the model reads them. */
	content: string;
	passages: Passage[];
	/** How many exact matches there are, up to {@link MAX_MATCHES}. */
	matches: number;
	/** Where the exact matches go on, if not all are quoted. */
	nextOffset?: number;
	/** The best sections of which nothing is quoted, best first. */
	leads: Heading[];
}

export interface Scope {
	/** The most characters to quote, unless one piece is more. */
	limit: number;
	/** The offset to search from. */
	from?: number;
	/** The section that the URL points at. Its start is quoted whatever the query. */
	linked?: Span;
}

export function findPassages(page: PageText, query: string, { limit, from = 0, linked }: Scope): Found {
	if (query.length > MAX_FIND_CHARS) throw new Error(`Bad find: keep it under ${MAX_FIND_CHARS} characters.`);
	if (!query.trim()) throw new Error("Bad find: give a question, keywords or a phrase.");
	const pieces = cutPieces(page, from, Math.ceil(limit * WHOLE_SHARE));
	const quotation = new Quotation(page, pieces, limit);

	const matches = findPhrase(page.text, query, from);
	// A heading that has the phrase starts the section about it. Later calls only go on through the page.
	const inHeadings = from === 0 ? matches.filter(({ start }) => isInHeading(page, start)) : [];
	for (const match of inHeadings.slice(0, MAX_HEADING_MATCHES)) quotation.add(...piecesOf(match, pieces));
	const leftOut = matches.find((match) => !quotation.add(...piecesOf(match, pieces)));

	if (linked) {
		const opening = { start: linked.start, end: Math.min(linked.end, linked.start + limit * LINKED_SHARE) };
		for (const index of piecesOf(opening, pieces)) quotation.add(index);
	}

	const ranked = rankPieces(page, pieces, query);
	let misfits = leftOut ? MAX_MISFITS : 0;
	for (const index of ranked) {
		if (misfits === MAX_MISFITS) break;
		if (!quotation.add(index)) misfits++;
	}

	const leads = leadsOf(page, pieces, ranked, quotation);
	const uncounted = matches.length === MAX_MATCHES ? matches.at(-1)?.end : undefined;
	const nextOffset = leftOut ? resumeAt(leftOut, pieces, from) : uncounted;
	return { ...quotation.write(), matches: matches.length, nextOffset, leads };
}

function leadsOf(page: PageText, pieces: Piece[], ranked: number[], quotation: Quotation): Heading[] {
	const { headings } = structureOf(page);
	const sections = new Set(ranked.map((index) => (pieces[index] as Piece).section));
	for (const [index, { section }] of pieces.entries()) if (quotation.has(index)) sections.delete(section);
	return [...sections].flatMap((section) => headings[section] ?? []).slice(0, MAX_LEADS);
}

/** The indexes of the pieces that hold `span`. */
function piecesOf({ start, end }: Span, pieces: Piece[]): number[] {
	const [first = 0, last = 0] = [start, end - 1].map((offset) => indexAt(pieces, offset, (piece) => piece.start));
	return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

/** An offset after `from` at which a search finds `match` again, with the text that leads up to it. */
function resumeAt(match: Span, pieces: Piece[], from: number): number {
	const [index = 0] = piecesOf(match, pieces);
	const { start } = pieces[index] as Piece;
	return start > from ? start : Math.max(match.start, from + 1);
}
