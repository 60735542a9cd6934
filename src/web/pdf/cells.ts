/** Puts the text of a table in its rows and columns. A cell's column follows from its place alone. */
import type { Extent, Line, TextSpan } from "./drawing.ts";
import { joinSpans } from "./text.ts";

export interface Table {
	columns: Extent[];
	/** Each has a text for every column. */
	rows: string[][];
	spans: TextSpan[];
	/** Lines were drawn between its columns, so none is missing. */
	isRuled?: boolean;
}

export const isNumber = (text: string): boolean => /\d/.test(text) && !/\p{L}/u.test(text);

/** A span over several columns goes in the first. */
export function columnOf(span: Extent, columns: Extent[]): number {
	const inset = Math.min(2, (span.right - span.left) / 2);
	const index = columns.findIndex(({ right }) => span.left + inset < right);
	return index < 0 ? columns.length - 1 : index;
}

export function cellsOf(line: Line, columns: Extent[]): string[] {
	const cells = columns.map((): TextSpan[] => []);
	for (const span of line) cells[columnOf(span, columns)]?.push(span);
	return cells.map(joinSpans);
}

/** A line of text, cut into the table's columns. */
interface CutLine {
	cells: string[];
	y: number;
}

/** The index of the rule above a span, among `dividers`: the heights of the rules across a table, in order. */
export const bandOf = ({ y, size }: TextSpan, dividers: number[]): number =>
	dividers.findLastIndex((divider) => divider < y - size / 4);

export function makeTable(lines: Line[], columns: Extent[], dividers: number[]): Table {
	const cut = (line: Line): CutLine => ({ cells: cellsOf(line, columns), y: line[0].y });
	const bands = [...Map.groupBy(lines, ([span]) => bandOf(span, dividers)).values()].map((band) => band.map(cut));
	const rows = bands.flatMap((band) => (isOneRow(band, bands.length, lines.length) ? [band] : rowsOf(band)));
	return { columns, rows: rows.map(merged), spans: lines.flat() };
}

/** The lines between two rules are one row whose cells wrap, unless rules only set off the header or groups of rows. */
function isOneRow(band: CutLine[], bandCount: number, lineCount: number): boolean {
	function stacksNumbers(column: number): boolean {
		const numbered = band.filter(({ cells }) => isNumber(cells[column] ?? ""));
		return numbered.length > 1 && numbered.some(({ cells }) => cells.filter(Boolean).length > 1);
	}
	if (bandCount === 1 || band[0]?.cells.some((_, column) => stacksNumbers(column))) return false;
	const labelled = band.filter(({ cells: [label, ...others] }) => label && others.some(Boolean)).length;
	return labelled < 2 || (bandCount > 3 && band.length * 2 < lineCount && labelled < 4);
}

/** Each line is a row, unless it only has words of a cell that wraps. Those go with the nearer line. */
function rowsOf(band: CutLine[]): CutLine[][] {
	const rows: CutLine[][] = [];
	let joinsNext = false;
	for (const [index, line] of band.entries()) {
		const above = band[index - 1];
		const below = band[index + 1];
		const isNearerBelow = above && below && line.y - above.y > 1.2 * (below.y - line.y);
		const isLoose = !line.cells[0] && !line.cells.some(isNumber);
		if (joinsNext || (above && isLoose && !isNearerBelow && wraps(above, line))) rows.at(-1)?.push(line);
		else rows.push([line]);
		joinsNext = Boolean(isLoose && isNearerBelow && wraps(line, below));
	}
	return rows;
}

/** Whether the texts of the line with no label could run on from one line to the other, for lack of room. */
function wraps(first: CutLine, second: CutLine): boolean {
	const isLong = (text = "") => / .* |\S-$|[\u3000-\u9fff]{6}/.test(text);
	if (second.cells[0]) return first.cells.every((text, column) => !text || (isLong(text) && second.cells[column]));
	return second.cells.every((text, column) => !text || isLong(first.cells[column]));
}

/** The line feeds go when a cell is written, and leave a space only in scripts that have spaces. */
function merged(lines: CutLine[]): string[] {
	return (lines[0]?.cells ?? []).map((_, column) => lines.flatMap(({ cells }) => cells[column] || []).join("\n"));
}
