/** Tables of data become pipe tables. Tables that only lay out the page are read cell by cell. */
import { isDue, type Work } from "./slices.ts";
import { type Element, findNear, isKept, setOf } from "./tree.ts";
import { Writer } from "./writer.ts";

type WriteChildren = (element: Element, out: Writer) => Work;

interface Row {
	cells: Element[];
	isHeader: boolean;
}

const MAX_SPAN = 50;
/** Spans end at this column, and a table with a longer row is not read as data. */
const MAX_COLUMNS = 200;
/** A cell that spans rows is repeated in each, so that a row reads alone, unless it is longer than this. */
const MAX_REPEATED_CHARS = 80;
const SECTIONS = setOf("thead tbody tfoot form");
const LAYOUT = setOf("table blockquote article h1 h2 h3");

const spanOf = (value?: string) => Math.min(MAX_SPAN, Math.max(1, Number.parseInt(value ?? "1", 10) || 1));

/** The rows of a table of data, and nothing for any other. */
export function* dataRows(table: Element): Work<Row[] | undefined> {
	if (/^(?:presentation|none)$/.test(table.attributes.role ?? "")) return undefined;
	const rows: Row[] = [];
	let chars = 0;
	let isWide = false;
	let holdsLayout = false;
	for (const section of table.children.filter(isKept)) {
		if (section.tag === "caption") chars += section.chars;
		for (const row of SECTIONS.has(section.tag) ? section.children : [section]) {
			if (typeof row === "string" || row.dropped || row.tag !== "tr") continue;
			const cells = row.children.filter((cell) => isKept(cell) && /^t[dh]$/.test(cell.tag)) as Element[];
			if (cells.length > MAX_COLUMNS) return undefined;
			for (const cell of cells) {
				if (isDue(cell.children.length << 6)) yield;
				chars += cell.chars;
				holdsLayout ||= cell.chars > 2000 || findNear(cell, ({ tag }) => LAYOUT.has(tag)) !== undefined;
			}
			isWide ||= cells.filter((cell) => cell.chars > 0).length > 1;
			const isHeader = section.tag === "thead" || cells.every(({ tag, chars }) => tag === "th" || chars === 0);
			if (cells.length > 0) rows.push({ cells, isHeader: isHeader && row.chars > 0 });
		}
	}
	// Text outside the cells would be lost.
	if (!isWide || chars < table.chars) return undefined;
	const hasHeader = rows[0]?.isHeader && rows[0].cells.length > 1;
	return hasHeader || (rows.length > 1 && !holdsLayout) ? rows : undefined;
}

export function* writeTable(rows: Row[], out: Writer, writeChildren: WriteChildren): Work {
	const grid = yield* layOut(rows, writeChildren);
	const used: boolean[] = [];
	for (const { texts } of grid) {
		if (isDue(texts.length << 3)) yield;
		for (const [column, text] of texts.entries()) used[column] ||= Boolean(text);
	}
	const line = (texts: string[]) =>
		`| ${Array.from(texts, (text) => text ?? "")
			.filter((_, column) => used[column])
			.join(" | ")} |`;
	const header = Array.from(used, (_, column) => (rows[0]?.isHeader && grid[0]?.texts[column]) || "");

	let isOpen = false;
	for (const [index, { texts, anchors, blocks }] of grid.entries()) {
		if (isDue(header.length << 6)) yield;
		for (const name of anchors) out.anchor(name);
		const isTheHeader = index === 0 && rows[0]?.isHeader;
		if (blocks && !isTheHeader) {
			// A fence cannot stand in a pipe table, so this row is written out, each cell under its column's name.
			for (const [column, cell] of blocks) {
				out.break(2);
				if (header[column] && cell.chars > 0) out.inline(`${header[column]}: `.trimEnd());
				out.space();
				yield* writeChildren(cell, out);
			}
			isOpen = false;
		} else if (texts.some(Boolean) && !(isTheHeader && grid[1]?.blocks)) {
			if (!isOpen) {
				out.break(2);
				out.line(line(header));
				out.line(line(header.map(() => "---")));
			}
			isOpen = true;
			if (!isTheHeader) out.line(line(texts));
		}
	}
}

interface GridRow {
	texts: string[];
	anchors: string[];
	/** The cells by column, in a row that holds code or another table. */
	blocks?: Map<number, Element>;
}

function* layOut(rows: Row[], writeChildren: WriteChildren): Work<GridRow[]> {
	const grid: GridRow[] = [];
	const rowAt = (index: number) => (grid[index] ??= { texts: [], anchors: [] });
	for (const [index, { cells, isHeader }] of rows.entries()) {
		const row = rowAt(index);
		const holdsBlock = (cell: Element) => cell.codeBlocks > 0 || findNear(cell, ({ tag }) => tag === "table");
		if (!(index === 0 && isHeader) && cells.some(holdsBlock)) row.blocks = new Map();
		let column = 0;
		for (const cell of cells) {
			while (row.texts[column] !== undefined) column++;
			row.blocks?.set(column, cell);
			const out = new Writer();
			for (const id of [cell.parent?.attributes.id, cell.attributes.id]) if (id) out.anchor(id);
			if (!row.blocks) yield* writeChildren(cell, out);
			const text = out.finish().replaceAll("|", "\\|").replace(/\n+/g, "<br>");
			for (const name of out.anchors.keys()) row.anchors.push(name);
			const room = Math.max(1, MAX_COLUMNS - column);
			const width = Math.min(spanOf(cell.attributes.colspan), room);
			const height = Math.min(spanOf(cell.attributes.rowspan), rows.length - index, room);
			for (let down = 0; down < height; down++) {
				const { texts } = rowAt(index + down);
				for (let right = 0; right < width; right++) texts[column + right] = "";
				if (down === 0 || text.length <= MAX_REPEATED_CHARS) texts[column] = text;
			}
			if (isDue((width * height) << 4)) yield;
		}
	}
	return grid;
}
