/** Mends what the layout broke: a table that goes on after a break, and a word that goes on in the next line. */
import type { Table } from "./cells.ts";
import { type Line, linesUp, overlaps, type Span } from "./drawing.ts";
import { type Block, isTable } from "./layout.ts";

/** The lines that a running head and foot, or a subheading, may put between the parts of a table. */
const MAX_LINES_BETWEEN = 4;
/** Each broken word is looked for in the text, so a page with more is left as it is. */
const MAX_LINES = 1000;

/** Puts the later part of a table in the columns of the earlier: one of them may be empty all through that part. */
export function lineUpTables(blocks: Block[], pageBefore: Block[]): void {
	const seen = pageBefore.slice(-1 - MAX_LINES_BETWEEN);
	for (const [index, block] of blocks.entries()) {
		const earlier = isTable(block) ? seen.slice(-1 - MAX_LINES_BETWEEN).findLast(isTable) : undefined;
		const lacksColumns = earlier && (block as Table).columns.length < earlier.columns.length;
		if (earlier && (lacksColumns || pageBefore.includes(earlier))) blocks[index] = continued(block as Table, earlier);
		seen.push(blocks[index] as Block);
	}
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

/** Joins "ses-" and "sion" where the word is also found whole nearby. Any other hyphen may be part of a name. */
export function joinBrokenWords(blocks: Block[], pageBefore: Block[]): void {
	if (blocks.length + pageBefore.length > MAX_LINES) return;
	let nearby: string | undefined;
	for (const [index, block] of blocks.entries()) {
		const next = blocks[index + 1];
		if (!next || isTable(block) || isTable(next)) continue;
		const end = block.at(-1) as Span;
		const start = end.text.endsWith("-") && !end.pitch && /\p{L}{2,}(?=-$)/u.exec(end.text.slice(-40));
		const rest = start && /^(\p{Ll}{2,})\S* /u.exec(next[0].text);
		if (!start || !rest) continue;
		nearby ??= textOf([...pageBefore, ...blocks]).toLowerCase();
		if (!nearby.includes(start[0].toLowerCase() + rest[1])) continue;
		end.text = end.text.slice(0, -1) + rest[0].trimEnd();
		next[0].text = next[0].text.slice(rest[0].length);
	}
}

function textOf(blocks: Block[]): string {
	const lines = blocks.filter((block): block is Line => !isTable(block));
	return lines.flatMap((line) => line.map(({ text }) => text)).join("\n");
}
