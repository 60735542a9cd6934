/** Pieces of a page, gathered within a limit, and written out as passages that each say where they are. */
import type { Span } from "../../core/fences.ts";
import { shorten } from "../../core/text.ts";
import { fenceAround, headingIndexAt, headingLabel, indexAt, type PageText, structureOf } from "../fetch/structure.ts";
import type { Passage } from "../tools.ts";
import type { Piece } from "./pieces.ts";

const BETWEEN = "\n\n";
const INDENTED = /^(?:[ \t]*\r?\n)* {2,}\S/;
/** How far back a passage's list item is looked for. */
const MAX_ITEM_CHARS = 20_000;
const MAX_ITEM_NAME_CHARS = 60;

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
		const [heading, item] = [this.headingOver(offset), this.listItemAt(offset)];
		const place = [`offset ${offset}`, heading && `under "${heading}"`, item && `in "${item}"`]
			.filter(Boolean)
			.join(", ");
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

	/** The nearest heading that the passage does not show. The page's own title places nothing. */
	private headingOver(offset: number): string | undefined {
		const { headings } = structureOf(this.page);
		const nearest = headings[headingIndexAt(headings, offset)];
		const heading = nearest?.offset === offset ? nearest.parent : nearest;
		const isTitle = heading === headings[0] && heading?.level === 1;
		return heading && !isTitle ? headingLabel(heading) : undefined;
	}

	/** The start of the list item that indented text belongs to. In a reference, that names the function or option. */
	private listItemAt(offset: number): string | undefined {
		const { text, isMarkdown } = this.page;
		if (!isMarkdown) return undefined;
		const before = text.slice(Math.max(0, offset - MAX_ITEM_CHARS), offset);
		const lineStart = offset - before.length + before.lastIndexOf("\n") + 1;
		if (!INDENTED.test(text.slice(lineStart, lineStart + 100))) return undefined;
		const unindented = before.split("\n").findLast((line) => /^\S/.test(line));
		const [, name] = /^(?:[-*+]|\d+\.) (.+)/.exec(unindented ?? "") ?? [];
		return name && shorten(headingLabel({ text: name }), MAX_ITEM_NAME_CHARS);
	}

	private tableHeaderAt(offset: number): string | undefined {
		const { tables } = structureOf(this.page);
		const table = tables[indexAt(tables, offset, ({ start }) => start)];
		if (!table || offset < table.headerEnd || offset >= table.end) return undefined;
		const header = this.page.text.slice(table.start, table.headerEnd);
		return header.length <= this.limit / 2 ? header : undefined;
	}
}
