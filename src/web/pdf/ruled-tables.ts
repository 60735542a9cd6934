/** Tables whose columns have lines between them. */
import { bandOf, cellsOf, columnOf, makeTable, type Table } from "./cells.ts";
import { type Extent, isWord, type Line, linesFromTop, middleOf, shareOf, type TextSpan } from "./drawing.ts";
import { edgesOf, findGrids, type Rule, type Rules, reaches } from "./rules.ts";

/** A box that holds more frames part of the page, and is no cell. */
const MAX_CELL_CHARS = 2000;
const MAX_REPEATED_LINES = 3;

export function findRuledTables(spans: TextSpan[], rules: Rules): Table[] {
	const tables: Table[] = [];
	const free = new Set(spans);
	// A grid inside a frame comes first.
	for (const grid of findGrids(rules).sort((a, b) => b.down.length - a.down.length)) {
		const table = tableIn(grid, free);
		if (!table) continue;
		tables.push(table);
		for (const span of table.spans) free.delete(span);
	}
	return tables;
}

function tableIn({ across, down }: Rules, spans: Set<TextSpan>): Table | undefined {
	const xs = edgesOf(down, across);
	const ys = edgesOf(across, down);
	if (xs.length < 3) return undefined;
	const isWithin = (position: number, edges: number[]) => position > (edges[0] ?? 0) && position < (edges.at(-1) ?? 0);
	const inside = [...spans].filter(({ left, y, size }) => isWithin(left + 2, xs) && isWithin(y - size / 4, ys));
	const lines = linesFromTop(inside);
	const columns = xs.slice(1).map((right, index) => ({ left: xs[index] as number, right }));

	// Where only some columns have a line between them, the gaps tell more.
	const isCrowded = (line: Line) => cellsOf(line, columns).filter(Boolean).length < line.filter(isWord).length;
	if (shareOf(lines, isCrowded) > 0.5) return undefined;

	const table = makeTable(linesFromTop(withTallCellsRepeated(inside, columns, ys, across)), columns, ys);
	const hasPair = table.rows.some((cells) => cells.filter(Boolean).length > 1);
	const isFrame = table.rows.some((cells) => cells.some((text) => text.length > MAX_CELL_CHARS));
	return hasPair && !isFrame ? { ...table, spans: inside, isRuled: true } : undefined;
}

/** A cell that spans rows is repeated in each, so that a row reads alone. */
function withTallCellsRepeated(spans: TextSpan[], columns: Extent[], ys: number[], across: Rule[]): TextSpan[] {
	const byColumn = Map.groupBy(spans, (span) => columns[columnOf(span, columns)] as Extent);
	return [...byColumn].flatMap(([column, all]) => {
		const inner = across.filter((rule) => reaches(rule, middleOf(column))).map(({ at }) => at);
		const edges = ys.filter((y, index) => index === 0 || inner.includes(y));
		return [...Map.groupBy(all, (span) => bandOf(span, edges))].flatMap(([band, cell]) => {
			const bottom = edges[band + 1] ?? (ys.at(-1) as number);
			const tops = ys.filter((y) => y >= (edges[band] as number) && y < bottom);
			if (cell.length >= tops.length || cell.length > MAX_REPEATED_LINES) return cell;
			const text = cell.map((span) => span.text).join("\n");
			return tops.map((top) => ({ ...(cell[0] as TextSpan), text, y: top + (cell[0] as TextSpan).size }));
		});
	});
}
