/** Tables that go on after a page break or a subheading. */
import { isNumber, type Table } from "./cells.ts";
import { isLevel, type Line, linesUp, overlaps } from "./drawing.ts";
import { type Block, isTable } from "./layout.ts";

/** The lines that a running head and foot, or a subheading, may put between the parts of a table. */
const MAX_LINES_BETWEEN = 4;

/** Puts the later part of a table in the columns of the earlier: one of them may be empty all through that part. */
export function lineUpTables(blocks: Block[], pageBefore: Block[]): void {
	const seen = pageBefore.slice(-1 - MAX_LINES_BETWEEN);
	for (const [index, block] of blocks.entries()) {
		const earlier = seen.slice(-1 - MAX_LINES_BETWEEN).findLast(isTable);
		const isNewPage = earlier !== undefined && pageBefore.includes(earlier);
		const table = isTable(block) ? block : isNewPage && asLoneRow(block, pageBefore);
		if (earlier && table && mayGoOn(earlier, table, isNewPage)) blocks[index] = continued(table, earlier) ?? block;
		seen.push(blocks[index] as Block);
	}
}

/** A table's last row can be alone on its page. A running head is not one: the page before has a line there too. */
function asLoneRow(line: Line, pageBefore: Block[]): Table | undefined {
	const isRunningHead = pageBefore.some((other) => !isTable(other) && other.length > 1 && isLevel(other[0], line[0]));
	if (line.length < 2 || isRunningHead) return undefined;
	return { columns: line, rows: [line.map(({ text }) => text)], spans: line };
}

function mayGoOn(earlier: Table, { columns, rows, isRuled }: Table, isNewPage: boolean): boolean {
	if (columns.length === earlier.columns.length) return isNewPage;
	return !isRuled && (isNewPage || Boolean(rows[0]?.some(isNumber)));
}

/**
 * Undefined if the columns do not line up. The header is empty unless the file repeats it, as a header that we guessed
 * could be the wrong one.
 */
function continued(table: Table, earlier: Table): Table | undefined {
	const places = table.columns.map((column) =>
		earlier.columns.findIndex((other) => overlaps(column, other) && linesUp(column, other)),
	);
	if (places.includes(-1) || new Set(places).size < places.length) return undefined;
	const rows = table.rows.map((cells) => earlier.columns.map((_, place) => cells[places.indexOf(place)] ?? ""));
	const hasHeader = String(rows[0]) === String(earlier.rows[0]);
	return { ...table, columns: earlier.columns, rows: hasHeader ? rows : [earlier.columns.map(() => ""), ...rows] };
}
