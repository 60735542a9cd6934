/** Writes a page's blocks as paragraphs, code and pipe tables. */
import { fenced } from "../../core/fences.ts";
import { isDue, type Work } from "../extract/slices.ts";
import { collapse, type Writer } from "../extract/writer.ts";
import { LEADER } from "./aligned-tables.ts";
import type { Table } from "./cells.ts";
import type { Line, TextSpan } from "./drawing.ts";
import { type Block, isTable } from "./layout.ts";
import { isRightToLeft } from "./right-to-left.ts";
import { isCode, isLineNumber, joinSpans, spacedOut } from "./text.ts";

/** Distances between baselines, as multiples of the text's size. */
const PARAGRAPH_STEP = 1.42;

/** A gap starts a paragraph. Code is fenced if it has several lines, or a gap on both sides. */
export function* writeBlocks(blocks: Block[], out: Writer): Work {
	for (let at = 0; at < blocks.length; at++) {
		if (isDue(1000)) yield;
		const block = blocks[at] as Block;
		if (isTable(block)) {
			writeTable(block, out);
			continue;
		}
		const code = codeFrom(blocks, at);
		const startsParagraph = hasGap(blocks[at - 1], block);
		if (code.length > 1 || (code.length === 1 && startsParagraph && hasGap(block, blocks[at + 1]))) {
			out.break(2);
			yield* out.block(fenced(codeOf(code)));
			out.break(2);
			at += code.length - 1;
		} else {
			out.break(startsParagraph ? 2 : 1);
			out.text(joinSpans(block).replace(LEADER, " … "));
		}
	}
}

/** The lines of code that start at `start`. A blank one may still have its number. */
function codeFrom(blocks: Block[], start: number): Line[] {
	const lines: Line[] = [];
	for (let line = blocks[start]; line && !isTable(line); line = blocks[start + lines.length]) {
		const above = lines.at(-1)?.at(-1);
		const isBlank = above && line.length === 1 && isLineNumber(line[0], above);
		if (!isBlank && !isCode(line)) break;
		lines.push(line);
	}
	return lines;
}

function hasGap(before: Block | undefined, after: Block | undefined): boolean {
	if (!before || !after || isTable(before) || isTable(after)) return false;
	const above = largestOf(before);
	const below = largestOf(after);
	return above.angle !== below.angle || Math.abs(above.y - below.y) > PARAGRAPH_STEP * Math.min(above.size, below.size);
}

const largestOf = (line: Line): TextSpan => line.reduce((largest, span) => (span.size > largest.size ? span : largest));

function codeOf(lines: Line[]): string {
	const margin = lines.reduce((least, [{ left }]) => Math.min(least, left), Number.POSITIVE_INFINITY);
	const pitch = lines[0]?.find((span) => span.pitch)?.pitch ?? 1;
	return lines.map((line, at) => (hasGap(lines[at - 1], line) ? "\n" : "") + spacedOut(line, margin, pitch)).join("\n");
}

function writeTable({ rows, columns }: Table, out: Writer): void {
	const startsAtRight = isRightToLeft(rows.join());
	out.break(2);
	for (const [index, row] of rows.entries()) {
		const cells = row.map((text) => collapse(text).replaceAll("|", "\\|"));
		if (startsAtRight) cells.reverse();
		out.line(`| ${cells.join(" | ")} |`);
		if (index === 0) out.line(`|${" --- |".repeat(columns.length)}`);
	}
	out.break(2);
}
