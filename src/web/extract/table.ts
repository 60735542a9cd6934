/** Tables of data become pipe tables. Tables that only lay out the page are read cell by cell. */
import { type Grid, gridOf, MAX_COLUMNS, type PlacedCell, placeCells, type Row, readGrid } from "./grid.ts";
import { isDue, type Work } from "./slices.ts";
import { STORED_ROWS_TAG } from "./stored-rows.ts";
import { type Element, findNear, setOf } from "./tree.ts";
import { collapse, Writer } from "./writer.ts";

export interface CellSource {
	writeChildren(element: Element, out: Writer): Work;
	/** Stored rows as a table of their own. */
	restoreRows(stored: Element): Work<Element>;
}

const MAX_CELL_CHARS = 2000;
/** A cell that spans rows or columns is repeated in each, so that none seems empty, unless it is longer than this. */
const MAX_REPEATED_CHARS = 80;
const LAYOUT = setOf("table blockquote article h1 h2 h3");
/** Stands between a row's cells until it is known which columns are empty. No text holds a line feed by then. */
const BETWEEN_CELLS = "\n";

/** The grid of a table of data, and nothing for any other. */
export function* dataGrid(table: Element): Work<Grid | undefined> {
	if (/^(?:presentation|none)$/.test(table.attributes.role ?? "")) return undefined;
	const grid = yield* readGrid(table);
	let chars = grid.caption?.chars ?? 0;
	let isWide = false;
	let holdsLayout = false;
	let first: Row | undefined;
	let shownRows = 0;
	for (const row of grid.rows) {
		if (row.cells.length > MAX_COLUMNS) return undefined;
		if (row.isShown && row.element.tag === STORED_ROWS_TAG) chars += row.element.chars;
		const cells = row.isShown ? row.cells.filter(({ dropped }) => !dropped) : [];
		for (const cell of cells) {
			if (isDue(cell.children.length << 6)) yield;
			chars += cell.chars;
			holdsLayout ||= cell.chars > MAX_CELL_CHARS || holds(cell, ({ tag }) => LAYOUT.has(tag));
		}
		isWide ||= cells.filter((cell) => cell.chars > 0).length > 1;
		if (cells.length === 0) continue;
		first ??= row;
		shownRows++;
	}
	const hasTextOutsideCells = chars < table.chars;
	if (!first || !isWide || hasTextOutsideCells) return undefined;
	const hasHeader = isHeader(first) && first.cells.length > 1;
	return hasHeader || (shownRows > 1 && !holdsLayout) ? grid : undefined;
}

function holds(cell: Element, matches: (inner: Element) => boolean): boolean {
	return cell.descendants > 0 && findNear(cell, matches) !== undefined;
}

function isHeader({ element, group, cells }: Row): boolean {
	if (element.chars === 0) return false;
	return group.tag === "thead" || cells.every(({ tag, chars, dropped }) => tag === "th" || chars === 0 || dropped);
}

/** A row with its cells as Markdown. It is one string, as a table may have a million cells. */
interface WrittenRow {
	texts: string;
	anchors?: string[];
	/** The cells of a row that holds code or another table, which no pipe table can. */
	blocks?: PlacedCell[];
}

interface WrittenTable {
	header?: WrittenRow;
	/** A row that is only its texts is kept as that string. */
	body: (WrittenRow | string)[];
	/** The columns that hold any text. */
	used: Set<number>;
}

export function* writeTable(grid: Grid, out: Writer, source: CellSource): Work {
	const table: WrittenTable = { body: [], used: new Set() };
	yield* writeCells(grid, table, source);
	const { header, body } = table;
	const columns = [...table.used].sort((a, b) => a - b);
	const pipeRow = (texts: string[]) => `| ${columns.map((column) => texts[column] ?? "").join(" | ")} |`;
	const names = header?.texts.split(BETWEEN_CELLS) ?? [];
	let isOpen = false;
	const open = () => {
		out.break(2);
		out.line(pipeRow(names));
		out.line(`|${" --- |".repeat(columns.length)}`);
		isOpen = true;
	};

	for (const name of header?.anchors ?? []) out.anchor(name);
	if (header && (typeof body[0] !== "object" || !body[0].blocks)) open();
	for (const row of body) {
		const { texts, anchors = [], blocks } = typeof row === "string" ? { texts: row } : row;
		if (isDue(columns.length << 6)) yield;
		for (const name of anchors) out.anchor(name);
		if (blocks) {
			yield* writeOutRow(blocks, names, out, source);
			isOpen = false;
		} else if (texts.trim()) {
			if (!isOpen) open();
			out.line(pipeRow(texts.split(BETWEEN_CELLS)));
		}
	}
}

/** Writes each cell after its column's name. */
function* writeOutRow(cells: PlacedCell[], names: string[], out: Writer, source: CellSource): Work {
	for (const { cell, column } of cells) {
		out.break(2);
		if (names[column] && cell.chars > 0) out.inline(`${names[column]}:`);
		out.space();
		yield* source.writeChildren(cell, out);
	}
}

function* writeCells(grid: Grid, table: WrittenTable, source: CellSource): Work {
	const repeated = new Map<Element, string>();
	const holdsBlock = ({ cell }: PlacedCell) => cell.codeBlocks > 0 || holds(cell, ({ tag }) => tag === "table");
	for (const { row, starting, continuing } of placeCells(grid)) {
		if (isDue((1 + starting.length + continuing.length) << 6)) yield;
		if (row.isShown && row.element.tag === STORED_ROWS_TAG) {
			const restored = yield* source.restoreRows(row.element);
			yield* writeCells(yield* gridOf(restored, grid.skipsHidden), table, source);
		}
		if (!row.isShown || row.cells.length === 0) continue;
		const shown = starting.filter(({ cell }) => !cell.dropped);
		const isTheHeader = !table.header && table.body.length === 0 && isHeader(row);
		const blocks = !isTheHeader && shown.some(holdsBlock) ? shown : undefined;
		const texts: string[] = [];
		const anchors = row.element.attributes.id ? [row.element.attributes.id] : [];
		for (const { cell, column } of continuing) texts[column] = repeated.get(cell) ?? "";
		for (const { cell, column, width, height } of blocks ? [] : shown) {
			const text = yield* cellMarkdown(cell, anchors, source);
			// What starts in the first column and spans others is a title for the rows below.
			const isShared = column > 0 && text.length <= MAX_REPEATED_CHARS;
			for (let right = 0; right < (isShared ? width : 1); right++) texts[column + right] = text;
			if (text) table.used.add(column);
			if (height > 1 && text.length <= MAX_REPEATED_CHARS) repeated.set(cell, text);
		}
		for (const { cell } of blocks ?? []) if (cell.attributes.id) anchors.push(cell.attributes.id);
		const written = { texts: texts.join(BETWEEN_CELLS), anchors, blocks };
		if (isTheHeader) table.header = written;
		else table.body.push(blocks || anchors.length > 0 ? written : written.texts);
	}
}

/** A cell on one line. The names that lead to it are added to `anchors`. */
function* cellMarkdown(cell: Element, anchors: string[], source: CellSource): Work<string> {
	if (cell.attributes.id) anchors.push(cell.attributes.id);
	const [first] = cell.children;
	if (cell.children.length === 1 && typeof first === "string") return collapse(first).trim().replaceAll("|", "\\|");
	const out = new Writer();
	yield* source.writeChildren(cell, out);
	const text = out.finish();
	for (const name of out.anchors.keys()) anchors.push(name);
	return text.replaceAll("|", "\\|").replace(/\n+/g, "<br>");
}
