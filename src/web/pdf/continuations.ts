/** Tables that go on after a page break or a subheading. */
import { isNumber, type Table } from "./cells.ts";
import { linesUp, overlaps } from "./drawing.ts";
import { type Block, isTable } from "./layout.ts";

/** The lines that a running head and foot, or a subheading, may put between the parts of a table. */
const MAX_LINES_BETWEEN = 4;

/** Puts the later part of a table in the columns of the earlier: one of them may be empty all through that part. */
export function lineUpTables(blocks: Block[], pageBefore: Block[]): void {
	const seen = pageBefore.slice(-1 - MAX_LINES_BETWEEN);
	for (const [index, block] of blocks.entries()) {
		const earlier = seen.slice(-1 - MAX_LINES_BETWEEN).findLast(isTable);
		if (earlier && isTable(block) && mayGoOn(earlier, block, pageBefore.includes(earlier)))
			blocks[index] = continued(block, earlier);
		seen.push(blocks[index] as Block);
	}
}

function mayGoOn(earlier: Table, { columns, rows, isRuled }: Table, isNewPage: boolean): boolean {
	if (columns.length === earlier.columns.length) return isNewPage;
	return !isRuled && (isNewPage || Boolean(rows[0]?.some(isNumber)));
}

/** The header is empty unless the file repeats it, as a header that we guessed could be the wrong one. */
function continued(table: Table, earlier: Table): Table {
	const places = table.columns.map((column) =>
		earlier.columns.findIndex((other) => overlaps(column, other) && linesUp(column, other)),
	);
	if (places.includes(-1) || new Set(places).size < places.length) return table;
	const rows = table.rows.map((cells) => earlier.columns.map((_, place) => cells[places.indexOf(place)] ?? ""));
	const hasHeader = String(rows[0]) === String(earlier.rows[0]);
	return { ...table, columns: earlier.columns, rows: hasHeader ? rows : [earlier.columns.map(() => ""), ...rows] };
}
