/** The column in which each cell of a table stands. A cell that is left out never moves its neighbours. */
import { isDue, type Work } from "./slices.ts";
import { STORED_ROWS_TAG } from "./stored-rows.ts";
import { type Element, isCell, isKept } from "./tree.ts";

export interface Row {
	element: Element;
	/** Its `<thead>`, `<tbody>` or `<tfoot>`, or else the table. No cell spans beyond it. */
	group: Element;
	cells: Element[];
	isShown: boolean;
}

export interface Grid {
	caption?: Element;
	/** An element that stands for stored rows is one row here, with no cells. */
	rows: Row[];
	/** Hidden rows and cells have no place. */
	skipsHidden: boolean;
}

export interface PlacedCell {
	cell: Element;
	column: number;
	width: number;
	height: number;
	/** The index of the first row below it. */
	endRow: number;
}

export interface PlacedRow {
	row: Row;
	starting: PlacedCell[];
	/** The cells that span down into this row. */
	continuing: PlacedCell[];
	width: number;
}

/** Spans end at this column, and a table with a longer row is not read as data. */
export const MAX_COLUMNS = 200;

/**
 * Hidden rows and cells keep their places, unless the rows line up better without them:
 * some tables add a label for phones to each row, with no heading above it.
 */
export function* readGrid(table: Element): Work<Grid> {
	const grid = yield* gridOf(table, false);
	const isWhole = ({ isShown, cells }: Row) => isShown && cells.every(isKept);
	if (grid.rows.every(isWhole)) return grid;
	const shown = yield* gridOf(table, true);
	return (yield* countRagged(shown)) < (yield* countRagged(grid)) ? shown : grid;
}

export function* gridOf(table: Element, skipsHidden: boolean): Work<Grid> {
	const grid: Grid = { rows: [], skipsHidden };
	yield* addRows(table, table, true, grid);
	return grid;
}

/** Looks through whatever wraps the rows, such as a form. */
function* addRows(parent: Element, group: Element, isShown: boolean, grid: Grid): Work {
	for (const child of parent.children) {
		if (isDue()) yield;
		if (typeof child === "string" || child.tag === "table" || child.tag === "template") continue;
		const isChildShown = isShown && !child.dropped;
		if (!isChildShown && grid.skipsHidden) continue;
		if (child.tag === "tr" || child.tag === STORED_ROWS_TAG) {
			const cells = grid.skipsHidden ? cellsOf(child).filter(isKept) : cellsOf(child);
			grid.rows.push({ element: child, group, cells, isShown: isChildShown });
		} else if (child.tag === "caption") {
			if (isChildShown) grid.caption ??= child;
		} else {
			const isGroup = /^t(?:head|body|foot)$/.test(child.tag);
			yield* addRows(child, isGroup ? child : group, isChildShown, grid);
		}
	}
}

function cellsOf({ children }: Element): Element[] {
	if (children.every((child) => typeof child !== "string" && isCell(child))) return children as Element[];
	return children.flatMap((child) => {
		if (typeof child === "string") return [];
		if (isCell(child)) return [child];
		return child.dropped || child.tag === "table" ? [] : cellsOf(child);
	});
}

/** How many shown rows differ in width from the first. */
function* countRagged(grid: Grid): Work<number> {
	let firstWidth: number | undefined;
	let count = 0;
	for (const { row, width } of placeCells(grid)) {
		if (isDue(width << 4)) yield;
		if (!row.isShown || row.cells.length === 0) continue;
		firstWidth ??= width;
		if (width !== firstWidth) count++;
	}
	return count;
}

/** Each row in turn, with its cells in their columns. */
export function* placeCells({ rows }: Grid): Generator<PlacedRow> {
	let above: PlacedCell[] = [];
	for (const [index, row] of rows.entries()) {
		const isNewGroup = row.group !== rows[index - 1]?.group;
		const continuing = isNewGroup ? [] : above.filter(({ endRow }) => endRow > index);
		const taken: boolean[] = [];
		for (const { column, width } of continuing) {
			for (let right = 0; right < width; right++) taken[column + right] = true;
		}
		const starting: PlacedCell[] = [];
		let column = 0;
		for (const cell of row.cells) {
			while (taken[column]) column++;
			const { width, height } = spansOf(cell, column);
			starting.push({ cell, column, width, height, endRow: index + height });
			column += width;
		}
		yield { row, starting, continuing, width: Math.max(column, taken.length) };
		above = [...continuing, ...starting];
	}
}

function spansOf({ attributes }: Element, column: number): { width: number; height: number } {
	const room = MAX_COLUMNS - column;
	if (room <= 0) return { width: 1, height: 1 };
	const span = (value = "1") => Math.max(1, Number.parseInt(value, 10) || 1);
	// `rowspan="0"` reaches to the end of the group.
	const height = attributes.rowspan === "0" ? Number.POSITIVE_INFINITY : span(attributes.rowspan);
	return { width: Math.min(span(attributes.colspan), room), height };
}
