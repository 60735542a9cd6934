/** Tables whose columns are set apart by gaps alone. */
import { bandOf, cellsOf, columnOf, isNumber, makeTable, type Table } from "./cells.ts";
import {
	type Extent,
	isWord,
	type Line,
	linesFromTop,
	linesInOrder,
	linesUp,
	middleOf,
	overlaps,
	shareOf,
	type TextSpan,
} from "./drawing.ts";
import { type Rules, reaches } from "./rules.ts";
import { isCode } from "./text.ts";

/** Distances, as multiples of the text's size. */
const MAX_ROW_STEP = 3.2;
const MIN_GUTTER = 0.4;
const WIDE_GUTTER = 1.5;
const PROSE_WIDTH = 14;
const MAX_COLUMNS = 100;
const LIST_MARKER = /^(?:[^\p{L}\p{N}]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\[\w+\])$/iu;
const EQUATION = /^=(?: |$)| =$/;
const SECTION = /^\d\d?(?:\.\d\d?)*$/;
/** The dots that lead to a page's number in a list of contents. */
export const LEADER = /(?: ?\.){5,} ?/;

export function findAlignedTables(spans: TextSpan[], rules: Rules): Table[] {
	return pageColumns(spans).flatMap((column) => tablesIn(column, rules));
}

function tablesIn(spans: TextSpan[], rules: Rules): Table[] {
	const order = new Map(spans.map((span, index) => [span, index]));
	const isDrawnBefore = (above: Line, below: Line) =>
		(order.get(above.at(-1) as TextSpan) ?? 0) < (order.get(below[0]) ?? 0);
	return runsOfRows(linesFromTop(spans)).flatMap((lines) => {
		const columns = findColumns(lines);
		if (!isTable(lines, columns)) return [];
		// A code block keeps its columns too, provided that it was drawn line by line.
		const isInOrder = lines.slice(1).every((line, index) => isDrawnBefore(lines[index] as Line, line));
		if (isInOrder && isListing(lines, columns)) return [];
		const crossing = rules.across.filter((rule) => columns.every((column) => reaches(rule, middleOf(column))));
		const dividers = crossing.map(({ at }) => at);
		return makeTable(lines, withHeadingsJoined(columns, lines, dividers), dividers);
	});
}

const widthOf = (line: Line): number => ((line.at(-1) as TextSpan).right - line[0].left) / line[0].size;

/**
 * Splits a page where its text goes back up to start another column of prose, so that lines side by side are not
 * taken for rows. A table's text goes back up too, but only by a few lines, or to a narrow column.
 */
function pageColumns(spans: TextSpan[]): TextSpan[][] {
	const runs: Line[][] = [];
	for (const line of linesInOrder(spans)) {
		const above = runs.at(-1)?.at(-1)?.[0];
		if (above && above.y - line[0].y < 4 * above.size) runs.at(-1)?.push(line);
		else runs.push([line]);
	}
	const isProse = (run: Line[] = []) => run.length > 4 && shareOf(run, (line) => widthOf(line) > PROSE_WIDTH) > 0.3;
	const columns: TextSpan[][][] = [];
	let hasProse = false;
	for (const run of runs) {
		if (columns.length === 0 || (hasProse && isProse(run))) columns.push([]);
		hasProse ||= isProse(run);
		columns.at(-1)?.push(run.flat());
	}
	return columns.map((column) => column.flat());
}

const isRow = (line: Line): boolean =>
	line.length > 1 && line.some(isWord) && !line.some(({ text }) => LEADER.test(text));

/** Lines with gaps that follow each other, with the lines of one cell among them. */
function runsOfRows(lines: Line[]): Line[][] {
	const runs: Line[][] = [];
	let run: Line[] = [];
	let fullest: Line | undefined;
	for (const line of lines) {
		if (!fullest || !goesOn(run, fullest, line)) {
			run = [];
			fullest = undefined;
			if (!isRow(line)) continue;
			runs.push(run);
		}
		run.push(line);
		if (line.length >= (fullest?.length ?? 0)) fullest = line;
	}
	return runs.map(trimmed);
}

/** Without the page's running head above, or the caption or heading that a short line under the first column is. */
function trimmed(run: Line[]): Line[] {
	const [first, second, third] = run as [Line, ...Line[]];
	const isApart = second && third && stepOf(first, second) > Math.max(2, 1.4 * stepOf(second, third));
	const isHead = isApart && first.length === 2 && (second.length > 2 || first.some(({ text }) => isNumber(text)));
	const end = run.findLastIndex((line) => line.length > 1 || line[0].left > first[0].right) + 1;
	return run.slice(isHead ? 1 : 0, end);
}

function stepOf(above: Line, below: Line): number {
	return (below[0].y - above[0].y) / Math.max(above[0].size, (above.at(-1) as TextSpan).size);
}

function goesOn(run: Line[], fullest: Line, line: Line): boolean {
	const step = stepOf(run.at(-1) as Line, line);
	const usualStep = run[1] ? stepOf(run[0] as Line, run[1]) : MAX_ROW_STEP;
	if (step > Math.max(MAX_ROW_STEP, 1.3 * usualStep)) {
		const isAligned = line.every((span) => fullest.some((cell) => linesUp(cell, span)));
		return (
			step < 2 * MAX_ROW_STEP &&
			run.length > 2 &&
			line.length > 1 &&
			isAligned &&
			line.slice(1).every(({ text }) => isNumber(text))
		);
	}
	if (step > 1.8 && isCode(fullest) && !line.some(({ pitch }) => pitch)) return false;
	const bridges = (span: TextSpan) => fullest.filter((cell) => overlaps(cell, span)).length > 1;
	if (line.length > 1) return isRow(line) && line.length <= MAX_COLUMNS && !(line.length === 2 && line.some(bridges));
	return !bridges(line[0]) && step < Math.max(1.6, 1.1 * usualStep);
}

/** The fullest rows set the columns, so that a heading over several does not join them. */
function findColumns(lines: Line[]): Extent[] {
	const columns: Extent[] = [];
	for (const span of lines.toSorted((a, b) => b.length - a.length).flat()) {
		const [column, another] = columns.filter((other) => overlaps(other, span));
		if (!column) columns.push({ left: span.left, right: span.right });
		else if (!another) widen(column, span);
		if (columns.length > MAX_COLUMNS) return [];
	}
	return columns.sort((a, b) => a.left - b.left);
}

function widen(column: Extent, by: Extent): void {
	column.left = Math.min(column.left, by.left);
	column.right = Math.max(column.right, by.right);
}

/** A heading that is set to the left need not overlap its numbers, which are set to the right. */
function withHeadingsJoined(columns: Extent[], lines: Line[], dividers: number[]): Extent[] {
	const bands = lines.map(([span]) => bandOf(span, dividers));
	const ruledOff = bands.findIndex((band) => band !== bands[0]);
	const hasHeaderRule = ruledOff > 0 && ruledOff * 2 <= lines.length && lines.length > 2;
	const rows = lines.map((line) => cellsOf(line, columns));
	const header = rows.splice(0, hasHeaderRule ? ruledOff : 1);
	const textsOf = (part: string[][], index: number) => part.flatMap((cells) => cells[index] || []);
	return columns.filter((column, index) => {
		const next = columns[index + 1];
		const isHeading = hasHeaderRule || !textsOf(header, index).some(isNumber);
		const lacksValues = isHeading && textsOf(rows, index).length === 0;
		const lacksHeading = textsOf(header, index + 1).length === 0 && textsOf(rows, index + 1).every(isNumber);
		if (!next || !lacksValues || !lacksHeading) return true;
		widen(next, column);
		return false;
	});
}

/** Code or a program's output, and not a table of names under a header in another font. */
function isListing(lines: Line[], columns: Extent[]): boolean {
	const rows = lines.filter((line) => line.length > 1);
	const hasHeader = lines[0]?.length === columns.length && lines[0].every(({ pitch }) => pitch === 0);
	return !hasHeader && shareOf(rows, isCode) > 0.7;
}

/** Lists, formulas and loosely set prose have gaps too. */
function isTable(lines: Line[], columns: Extent[]): boolean {
	const rows = lines.filter((line) => line.length > 1);
	if (rows.length < 2 || columns.length < 2) return false;
	if (shareOf(rows, (line) => line.length === 2 && LIST_MARKER.test(line[0].text)) > 0.6) return false;

	if (shareOf(rows, (line) => line.some(({ text }) => EQUATION.test(text))) > 0.3) return false;
	const isHeadings = rows.length === 2 && rows.every((line) => line.length === 2 && SECTION.test(line[0].text));
	if (isHeadings && columns.length === 2) return false;

	const { size } = (rows[0] as Line)[0];
	const gutters = columns.slice(1).map(({ left }, index) => (left - (columns[index] as Extent).right) / size);
	if (Math.max(...gutters) < MIN_GUTTER) return false;
	const fits = (span: TextSpan) => span.right <= (columns[columnOf(span, columns)] as Extent).right;
	if (shareOf(rows.flat(), fits) < 0.8) return false;

	const isLong = ({ text }: TextSpan) => text.length > 25;
	const startsSmall = ({ text }: TextSpan) => /^\p{Ll}/u.test(text);
	const mayBeChance = rows.length < 3 && Math.min(...gutters) < WIDE_GUTTER;
	if (mayBeChance && (rows.flat().some(isLong) || shareOf(rows.flat(), startsSmall) > 0.6)) return false;
	const isMidSentence = (span: TextSpan) => isLong(span) && startsSmall(span);
	return shareOf(rows, (line) => line.every(isMidSentence)) < 0.4;
}
