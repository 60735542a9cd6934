/** Fits the form into a width and height: who gets how many rows, what scrolls, and what lies under the mouse. */
import { dealRows, hintLine, rule, type Style, scrollTo } from "../../ui/frame.ts";
import type { OpenForm } from "../ask.ts";
import type { Form } from "../form.ts";
import { keyBar, type TabBar, tabBar } from "./bars.ts";
import type { FormContent } from "./content.ts";
import { Pane } from "./pane.ts";

const SIDE_BY_SIDE_WIDTH = 76;
/** From this height on, the form can afford a blank line and a closing rule whatever it holds. */
const ROOMY_HEIGHT = 12;
/** Below this height a preview cannot have rows of its own under the options, and scrolls with the question. */
const STACKED_HEIGHT = 8;
const GUTTER = 2;

interface ClickTarget {
	tab?: number;
	row?: number;
	pane?: Pane;
}

export class FormLayout {
	readonly list = new Pane();
	private readonly prompt = new Pane();
	/** Stands in for the list while the row under the cursor is taller than it. */
	private readonly tallRow = new Pane();
	private readonly preview = new Pane();
	private readonly draft = new Pane();
	private readonly form: Form;
	private readonly style: Style;
	private readonly content: FormContent;
	private readonly source: Pick<OpenForm, "asker" | "queue">;
	/** Where things were at the last drawing. */
	private drawn = { tab: -1, cursor: -1, editing: false, listY: 0, listWidth: 0 };
	private spans: TabBar["spans"] = [];
	private rowOfLine: number[] = [];

	constructor(form: Form, style: Style, content: FormContent, source: Pick<OpenForm, "asker" | "queue">) {
		this.form = form;
		this.style = style;
		this.content = content;
		this.source = source;
	}

	get overflows(): boolean {
		return !this.form.folded && [this.prompt, this.list, this.tallRow, this.preview].some((pane) => pane.overflows);
	}

	/** Pages through what overflows in reading order; a list with nothing else to scroll moves its cursor. */
	page(direction: 1 | -1): void {
		const panes = [this.prompt, this.tallRow, this.preview].filter((pane) => pane.overflows);
		if (direction < 0) panes.reverse();
		if (panes.length > 0) panes.some((pane) => pane.scroll(direction * Math.max(1, pane.size - 1)));
		else if (!this.form.editing) this.form.moveTo(this.form.cursor + direction * new Set(this.rowOfLine).size);
	}

	hit(x: number, y: number): ClickTarget {
		const { listY, listWidth } = this.drawn;
		if (y === 0) return { tab: this.spans.find(({ from, to }) => x >= from && x < to)?.tab };
		if (y < listY) return { pane: this.prompt };
		if (x >= listWidth || y >= listY + this.list.size) return { pane: this.preview };
		return { row: this.rowOfLine[y - listY], pane: this.tallRow.overflows ? this.tallRow : this.list };
	}

	/** At most `height` lines, from 3 up. The tabs, the row under the cursor and the keys are always among them. */
	render(width: number, height: number): string[] {
		const { form, style, content } = this;
		const bar = tabBar(style, width, form, this.source.asker, this.source.queue.waiting);
		if (form.folded) return [bar.line, hintLine(style, width, [["any key", "unfolds the form"]]), rule(style, width)];
		this.rewind();

		const previewRows = form.reply?.item.previewRows ?? 0;
		const beside = previewRows > 0 && width >= SIDE_BY_SIDE_WIDTH;
		const listWidth = beside ? Math.min(content.naturalWidth() + GUTTER, Math.floor(width * 0.45)) : width;
		const previewWidth = beside ? width - listWidth - 1 : width - 1;

		const rows = content.rows(listWidth - GUTTER);
		const prompt = content.prompt(width - GUTTER);
		const draft = form.editing === "draft" ? content.draft(width - GUTTER) : [];
		const previewInPrompt = !beside && height < STACKED_HEIGHT;
		const seen = previewInPrompt || this.preview.top > 0 ? Infinity : height - 2;
		const edge = style.fg("borderMuted", "│");
		const preview = content.preview(previewWidth - 2 - GUTTER, seen).map((line) => `${edge} ${line}`);
		if (previewInPrompt) prompt.push(...preview.map((line) => ` ${line}`));
		const previewWants = previewInPrompt ? 0 : Math.max(previewRows, preview.length);
		const listWants = Math.max(rows.flat().length, beside ? previewWants : 0);

		const wanted = [listWants, draft.length, prompt.length, beside ? 0 : previewWants];
		const roomy = height >= ROOMY_HEIGHT || wanted.reduce((sum, rows) => sum + rows, 4) <= height;
		const [listSize = 0, draftSize = 0, promptSize = 0, underSize = 0] = dealRows(wanted, height - (roomy ? 4 : 2));

		const head = [bar.line, ...this.prompt.draw(style, prompt, promptSize, width), ...(roomy ? [""] : [])];
		const list = this.drawList(rows, listSize, listWidth);
		const previewed = this.preview.draw(style, preview, beside ? listSize : underSize, previewWidth);
		this.spans = bar.spans;
		this.drawn = { tab: form.tab, cursor: form.cursor, editing: Boolean(form.editing), listY: head.length, listWidth };
		const position = this.list.overflows ? style.fg("dim", `${form.cursor + 1}/${form.rowCount}`) : "";
		const body = beside
			? list.map((line, y) => `${line} ${previewed[y]}`)
			: [...list, ...previewed.map((line) => ` ${line}`)];
		return [
			...head,
			...body,
			...this.draft.draw(style, draft, draftSize, width),
			keyBar(style, width, form, this.overflows),
			...(roomy ? [rule(style, width, "", position)] : []),
		];
	}

	/** A new question or option is read from its start. */
	private rewind(): void {
		const { tab, cursor, editing } = this.form;
		const moved = tab !== this.drawn.tab || cursor !== this.drawn.cursor;
		if (tab !== this.drawn.tab) for (const pane of [this.prompt, this.list]) pane.top = 0;
		if (moved) this.preview.top = 0;
		if (moved || Boolean(editing) !== this.drawn.editing) this.tallRow.top = 0;
	}

	private drawList(rows: string[][], size: number, width: number): string[] {
		const { cursor } = this.form;
		const focused = rows[cursor] ?? [];
		const owners = rows.flatMap((lines, row) => lines.map(() => row));
		const start = owners.indexOf(cursor);
		const top = scrollTo(this.list.top, start + focused.length - 1, size, owners.length);
		this.list.top = Math.min(top, start);
		const list = this.list.draw(this.style, rows.flat(), size, width);
		this.rowOfLine = owners.slice(this.list.top, this.list.top + size);
		const tall = this.tallRow.draw(this.style, focused, focused.length > size ? size : 0, width);
		return tall.length > 0 ? tall : list;
	}
}
