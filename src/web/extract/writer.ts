/** Markdown's syntax: spacing, indentation, inline marks and escapes, and the offset at which each anchor lands. */

import { advisedError } from "../../core/errors.ts";
import { isDue, type Work } from "./slices.ts";

/** Inline syntax around text. It is written only once there is text, and closes and opens again at a line's end. */
interface Mark {
	open: string;
	close: string;
	state: "waiting" | "open" | "spent";
}

/** A list item or quote: what its first line starts with, and then the others. */
interface Indent {
	first: string;
	rest: string;
	isUsed: boolean;
}

const MAX_INDENTS = 12;
const PIECE_CHARS = 32_768;
/** Links and indentation make Markdown longer than its source, but only a page built for it comes near this. */
const MAX_CHARS = 64_000_000;

/** Whitespace other than one plain space. */
const LOOSE_SPACE = /\s{2,}|[^\S ]/g;
/** Soft hyphens, zero-width spaces, control characters and the glyphs of icon fonts. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it matches
const INVISIBLE = /[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ue000-\uf8ff]/g;
/** A source line that wraps between these characters has no space there. */
const WRAPPED_CJK =
	/(?<=[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff60])[ \t]*\r?\n\s*(?=[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff60])/g;
/** The only prose that is escaped: a line's start that would read as a heading, a quote or a fence. */
const FALSE_BLOCK = /^(?:#{1,6}(?: |$)|>|```|~~~)/;

export function collapse(text: string): string {
	return text.replace(INVISIBLE, "").replace(WRAPPED_CJK, "").replace(LOOSE_SPACE, " ");
}

/** A copy. In V8 a slice keeps its whole source alive, here the page's HTML, for as long as the result is cached. */
export function detached(text: string): string {
	return ` ${text}`.slice(1);
}

export class Writer {
	readonly anchors = new Map<string, number>();
	/** Inside a heading or a term, breaks become spaces. */
	isOneLine = false;
	private done = "";
	private parts: string[] = [];
	private length = 0;
	private lineStart = 0;
	private headingEnd = -1;
	private marks: Mark[] = [];
	private indents: Indent[] = [];
	private waitingAnchors: string[] = [];
	/** Line feeds owed before the next text. */
	private breaks = 1;
	private owesSpace = false;
	private justClosed: Mark | undefined;

	/** Prose, whose whitespace collapses. */
	text(raw: string): void {
		if (raw.trim() === "") {
			this.owesSpace ||= raw !== "";
			return;
		}
		const spaced = collapse(raw);
		const text = spaced.trim();
		if (spaced.startsWith(" ")) this.space();
		const startsLine = this.breaks > 0 && !this.isOneLine && this.marks.length === 0;
		if (text) this.inline(startsLine && FALSE_BLOCK.test(text) ? `\\${text}` : text);
		if (spaced.endsWith(" ")) this.space();
	}

	space(): void {
		this.owesSpace = true;
	}

	/** Markdown that is ready, within a line. */
	inline(markdown: string): void {
		if (this.breaks > 0) this.startLine();
		else if (this.owesSpace) this.push(" ");
		this.owesSpace = false;
		for (const mark of this.marks) {
			if (mark.state !== "waiting") continue;
			mark.state = "open";
			// `<b>a</b><b>b</b>` is one bold run.
			const continues = this.justClosed?.open === mark.open && this.justClosed.close === mark.close;
			if (continues) this.length -= (this.parts.pop() as string).length;
			else this.push(mark.open);
			this.justClosed = undefined;
		}
		this.push(markdown);
		this.placeAnchors();
	}

	/** A whole line that is ready, such as a table's row. No mark applies to it. */
	line(markdown: string): void {
		this.endLine(1);
		this.startLine();
		this.push(markdown);
		this.placeAnchors();
		this.breaks = 1;
	}

	/** Whole lines that are ready, such as a fence with its code. */
	*block(markdown: string): Work {
		this.line("");
		const indent = this.indentation();
		for (let at = 0; at < markdown.length; at += PIECE_CHARS) {
			const piece = markdown.slice(at, at + PIECE_CHARS);
			this.push(indent ? piece.replaceAll("\n", `\n${indent}`) : piece);
			if (isDue(piece.length)) yield;
		}
	}

	/** Ends the line (1) or the paragraph (2), unless it is ended already. */
	break(lineFeeds: number): void {
		if (this.isOneLine) this.space();
		else this.endLine(lineFeeds);
	}

	private endLine(lineFeeds: number): void {
		if (this.breaks === 0) for (const mark of this.marks.toReversed()) this.closeMark(mark);
		// A list item's first block stays on the line of its marker.
		if (this.indents.at(-1)?.isUsed !== false) this.breaks = Math.max(this.breaks, lineFeeds);
	}

	/** A `<br>`: two in a row end the paragraph. */
	lineBreak(): void {
		this.break(this.breaks > 0 ? 2 : 1);
	}

	/** Lets the next line follow without a blank one, as list items do. */
	tighten(): void {
		this.breaks = Math.min(this.breaks, 1);
	}

	/** Starts a mark, and returns what ends it. The same mark within itself adds nothing. */
	mark(open: string, close: string): () => void {
		if (this.marks.some((mark) => mark.open === open)) return () => {};
		const mark: Mark = { open, close, state: "waiting" };
		this.marks.push(mark);
		return () => {
			this.closeMark(mark);
			this.marks.pop();
		};
	}

	/** Starts an indented block, and returns what ends it. */
	indent(first: string, rest: string): () => void {
		if (this.isOneLine || this.indents.length >= MAX_INDENTS) return () => {};
		this.indents.push({ first, rest, isUsed: false });
		return () => void this.indents.pop();
	}

	/** Names the line that the next text lands on. */
	anchor(name: string): void {
		this.waitingAnchors.push(name);
	}

	/** Anchors at the end of a heading name the heading, and not what follows. */
	endHeading(): void {
		this.placeAnchors();
		this.headingEnd = this.length;
	}

	/** Names the heading that was just written, if one was: some sites put the permalink after it. */
	anchorHeading(name: string): void {
		if (this.length !== this.headingEnd) return;
		this.anchor(name);
		this.placeAnchors();
	}

	private placeAnchors(): void {
		if (this.waitingAnchors.length === 0) return;
		for (const name of this.waitingAnchors.splice(0)) {
			if (!this.anchors.has(name)) this.anchors.set(detached(name), this.lineStart);
		}
	}

	get size(): number {
		return this.length;
	}

	finish(): string {
		this.placeAnchors();
		return this.done + this.parts.join("");
	}

	private closeMark(mark: Mark): void {
		if (mark.state !== "open") return;
		this.push(mark.close);
		this.justClosed = mark;
		// A link around several blocks gives its address once.
		mark.state = mark.open === "[" ? "spent" : "waiting";
	}

	private indentation(): string {
		let text = "";
		for (const indent of this.indents) if (indent.isUsed) text += indent.rest;
		return text;
	}

	private startLine(): void {
		if (this.length > 0) this.push(this.breaks > 1 ? `\n${this.indentation().trimEnd()}\n` : "\n");
		this.lineStart = this.length;
		for (const indent of this.indents) {
			this.push(indent.isUsed ? indent.rest : indent.first);
			indent.isUsed = true;
		}
		this.breaks = 0;
	}

	private push(text: string): void {
		if (this.length > MAX_CHARS)
			throw advisedError("Too large: the page's text is over 64 million characters.", "Use another source.");
		if (this.parts.length >= 4096) this.done += this.parts.splice(0).join("");
		this.parts.push(text);
		this.length += text.length;
		this.justClosed = undefined;
	}
}
