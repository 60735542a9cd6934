/** Pieces of a page, gathered within a limit, and written out as passages that each say where they are. */
import type { Span } from "../../core/fences.ts";
import {
	fenceAround,
	headingIndexAt,
	indexAt,
	labelOf,
	lineAround,
	type PageText,
	structureOf,
} from "../fetch/structure.ts";
import type { Passage } from "../tools.ts";
import type { Piece } from "./pieces.ts";

const BETWEEN = "\n\n";
const IN_ROW = /^[ \t>]*\|/;

export class Quotation {
	/** The indexes of the pieces, in the order that they were added. */
	private readonly chosen = new Set<number>();
	private size = 0;
	private readonly page: PageText;
	private readonly pieces: Piece[];
	private readonly limit: number;

	constructor(page: PageText, pieces: Piece[], limit: number) {
		this.page = page;
		this.pieces = pieces;
		this.limit = limit;
	}

	has(index: number): boolean {
		return this.chosen.has(index);
	}

	/** Adds all of these pieces, or none if they would pass the limit. The first ones are always taken. */
	add(...indexes: number[]): boolean {
		const before = this.size;
		const fresh = indexes.filter((index) => !this.has(index));
		for (const index of fresh) {
			this.size += this.costOf(index);
			this.chosen.add(index);
		}
		if (before === 0 || fresh.length === 0 || this.size <= this.limit) return true;
		for (const index of fresh) this.chosen.delete(index);
		this.size = before;
		return false;
	}

	/** Neighbouring pieces make one passage, which takes the place of the first of them to be added. */
	write(): { content: string; passages: Passage[] } {
		const spans: Span[] = [];
		const written = new Set<number>();
		for (const index of this.chosen) {
			if (written.has(index)) continue;
			let [first, last] = [index, index];
			while (this.has(first - 1)) written.add(--first);
			while (this.has(last + 1)) written.add(++last);
			spans.push({ start: this.piece(first).start, end: this.piece(last).end });
		}
		const textOf = ({ start, end }: Span): string => this.page.text.slice(start, end);
		const block = (span: Span): string =>
			this.opening(span.start) +
			textOf(span)
				.replace(/^[\r\n]+/, "")
				.trimEnd() +
			this.closing(span.end);
		return {
			content: spans.map(block).join(BETWEEN),
			passages: spans.map((span) => ({ offset: span.start, text: textOf(span) })),
		};
	}

	private piece(index: number): Piece {
		return this.pieces[index] as Piece;
	}

	/** A piece either needs its own opening and closing, or saves those of the neighbour that it joins. */
	private costOf(index: number): number {
		const { start, end } = this.piece(index);
		const seam = (offset: number): number => this.closing(offset).length + BETWEEN.length + this.opening(offset).length;
		const before = this.has(index - 1) ? -this.closing(start).length : BETWEEN.length + this.opening(start).length;
		const after = this.has(index + 1) ? this.closing(end).length - seam(end) : this.closing(end).length;
		return before + (end - start) + after;
	}

	/** The line that places a passage, then what it cannot be read without: its table's header, or its code's fence. */
	private opening(offset: number): string {
		const { headings } = structureOf(this.page);
		const nearest = headings[headingIndexAt(headings, offset)];
		const heading = nearest?.offset === offset ? nearest.parent : nearest;
		// The page's own title places nothing.
		const isTitle = heading === headings[0] && heading?.level === 1;
		const place = heading && !isTitle ? `offset ${offset}, under "${labelOf(heading)}"` : `offset ${offset}`;
		const fence = this.fenceAt(offset);
		if (fence) return `[${place}, inside code]\n${fence}\n`;
		const header = this.tableHeaderAt(offset);
		return header ? `[${place}, after its table's header]\n${header}` : `[${place}]\n`;
	}

	private closing(offset: number): string {
		const fence = this.fenceAt(offset);
		return fence ? `\n${fence}\n[The code goes on.]` : "";
	}

	/** The backticks or tildes of the code block that `offset` is inside. */
	private fenceAt(offset: number): string | undefined {
		const fence = fenceAround(structureOf(this.page).fences, offset + 1);
		if (!fence || fence.start === offset) return undefined;
		return /`{3,}|~{3,}/.exec(this.page.text.slice(fence.start, fence.start + 100))?.[0];
	}

	private tableHeaderAt(offset: number): string | undefined {
		const { text } = this.page;
		const { tableHeaders } = structureOf(this.page);
		const header = tableHeaders[indexAt(tableHeaders, offset, ({ start }) => start)];
		if (!header || header.start === offset || header.end - header.start > this.limit / 2) return undefined;
		const { start } = lineAround(text, offset);
		const isRow = IN_ROW.test(text.slice(start, start + 50)) && !text.slice(header.start, offset).includes("\n\n");
		return isRow ? text.slice(header.start, Math.min(header.end, start)) : undefined;
	}
}
