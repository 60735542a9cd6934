/**
 * Keeps a huge table small in memory. Its rows take some twenty times the room as elements that they take as HTML,
 * so the parser puts them back as source, a batch at a time, and the writer parses each batch again in its turn.
 */
import { isCodeWidget } from "./code.ts";
import { Element, lineage } from "./tree.ts";

/** Our own element, which stands for a batch of rows. Its attribute `source` is their HTML. */
export const STORED_ROWS_TAG = "stored-rows";
/** A page with fewer elements is held whole, and so are the first rows of any table. */
const MIN_PAGE_ELEMENTS = 30_000;
const MIN_SIBLINGS = 100;
const BATCH_ELEMENTS = 2000;

/** Where a batch starts: in its parent's children, in the page's elements and in the source. */
interface Batch {
	parent: Element;
	child: number;
	element: number;
	offset: number;
}

export class RowStore {
	private readonly html: string;
	private readonly elements: Element[];
	/** By parent of rows: how many more rows its cells span down into. */
	private readonly spans = new Map<Element, number>();
	private batch: Batch | undefined;

	constructor(html: string, elements: Element[]) {
		this.html = html;
		this.elements = elements;
	}

	/** Call before a row that starts at `offset` is added to `parent`. */
	beforeRow(parent: Element, offset: number): void {
		const { elements, batch } = this;
		const isSpanned = this.countDownSpans(parent);
		if (isSpanned || elements.length < MIN_PAGE_ELEMENTS || parent.children.length < MIN_SIBLINGS) return;
		if (batch?.parent === parent) {
			if (elements.length - batch.element < BATCH_ELEMENTS) return;
			this.store(batch, offset);
		}
		this.batch = { parent, child: parent.children.length, element: elements.length, offset };
	}

	/** Tells whether a cell spans down into the next row of `parent`. No batch starts or ends there. */
	private countDownSpans(parent: Element): boolean {
		let rowsLeft = (this.spans.get(parent) ?? 0) - 1;
		const lastRow = parent.children.findLast((child) => typeof child !== "string");
		for (const cell of lastRow?.children ?? []) {
			const rowspan = typeof cell === "string" ? undefined : cell.attributes.rowspan;
			if (rowspan) rowsLeft = Math.max(rowsLeft, (Number.parseInt(rowspan, 10) || Number.POSITIVE_INFINITY) - 1);
		}
		this.spans.set(parent, rowsLeft);
		return rowsLeft > 0;
	}

	private store({ parent, child, element, offset }: Batch, end: number): void {
		const parts = this.elements.slice(element);
		const isCode = lineage(parent).some((above) => /^(?:pre|code|math)$/.test(above.tag) || isCodeWidget(above));
		const hasLooseText = parent.children.slice(child).some((node) => typeof node === "string" && node.trim());
		if (isCode || hasLooseText) return;
		const stored = new Element(STORED_ROWS_TAG, { source: this.html.slice(offset, end) }, parent);
		stored.chars = parts.reduce((sum, { chars }) => sum + chars, 0);
		parent.children.splice(child, Number.POSITIVE_INFINITY, stored);
		this.elements.splice(element, Number.POSITIVE_INFINITY, stored);
	}
}
