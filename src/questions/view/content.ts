/** What the form has to show, at full length: the question, the rows and the preview. `layout.ts` fits them in. */
import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { CURSOR_MARKER, Markdown, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { findFences } from "../../core/fences.ts";
import { plural, safeText } from "../../core/text.ts";
import type { Style } from "../../ui/frame.ts";
import { countOf, type Reply, statusOf, toAnswer } from "../answers.ts";
import type { EditorField, Form } from "../form.ts";
import { describeBounds, type FormOption, summary } from "../items.ts";
import { answerLines, statusMark } from "./card.ts";

/** A preview with none of these is a sketch, a diff or bare code, which Markdown would garble. */
const MARKDOWN_SIGNS = [
	/^ *(```|~~~)/m,
	/^ *##+ /m,
	// A title over a list; alone, it may be a comment.
	/^# .+\n\n[-*] /m,
	// The rule of a table.
	/^\|( *:?-+:? *\|){2,}$/m,
	// Bold words, but not `2**8 + 2**4` or `**args, **more`.
	/(?<![\w)])\*\*\w[^*\n]*(?<! )\*\*(?!\w)/,
];
const RECOMMENDED = " ★\u00a0recommended";
const CACHE_LIMIT = 2000;

export class FormContent {
	private readonly form: Form;
	private readonly style: Style;
	private readonly editorLines: (width: number) => string[];
	/** Wrapping and highlighting are what a redraw costs, and a key press changes little of either. */
	private readonly cache = new Map<string, readonly string[]>();

	constructor(form: Form, style: Style, editorLines: (width: number) => string[]) {
		this.form = form;
		this.style = style;
		this.editorLines = editorLines;
	}

	invalidate(): void {
		this.cache.clear();
	}

	prompt(width: number): string[] {
		const { style } = this;
		const { reply, sheet } = this.form;
		if (!reply) {
			const open = sheet.replies.filter((other) => statusOf(other) === "unanswered").length;
			const warning = open > 0 ? style.fg("warning", ` · ${plural(open, "question")} open`) : "";
			return this.wrap(" ", style.bold("Review your answers") + warning, width);
		}
		const { item } = reply;
		const bounds = item.multi ? style.fg("muted", ` (choose ${describeBounds(item)}; ${countOf(reply)} ticked)`) : "";
		const context = item.context ? this.markdown(item.context, width - 1) : [];
		return [...this.wrap(" ", style.bold(item.question) + bounds, width), ...context.map((line) => ` ${line}`)];
	}

	/** The lines of each row. */
	rows(width: number): string[][] {
		const { reply, sheet, cursor, editing } = this.form;
		const rows = reply ? this.answerRows(reply, width) : this.reviewRows(width);
		// While it is edited, the form's note goes with the cursor, which is what stays in view.
		if (editing === "formNote" || sheet.note) {
			const row = editing === "formNote" ? cursor : rows.length - 1;
			const lead = `  ${this.style.fg("muted", "✎ Form note:")} `;
			rows[row]?.push(...this.field("formNote", true, lead, sheet.note, width));
		}
		return rows;
	}

	/** Only the first `seen` lines need be right. */
	preview(width: number, seen: number): readonly string[] {
		const text = this.form.choice?.preview;
		if (!text) return [];
		if (!MARKDOWN_SIGNS.some((sign) => sign.test(text))) return this.wrap("", text, width);
		// Highlighting is most of what a move costs, so a long code block is finished only once it is scrolled.
		const lines = text.split("\n");
		const head = lines.slice(0, seen).join("\n");
		const rest = lines.slice(seen);
		const endsInCode = rest.length > 0 && findFences(head).openAt !== undefined;
		const start = endsInCode ? this.markdown(head, width) : [];
		return start.length > seen ? start.concat(rest.fill("")) : this.markdown(text, width);
	}

	/** The width that the rows would fill unwrapped. */
	naturalWidth(): number {
		const widths = this.form.reply?.item.choices.flatMap(({ label, recommended, description }) => [
			visibleWidth(recommended ? label + RECOMMENDED : label),
			visibleWidth(description),
		]);
		return visibleWidth("❯ 10 [x] ") + Math.max(visibleWidth("Other (type your own)"), ...(widths ?? []));
	}

	draft(width: number): string[] {
		return this.field("draft", true, ` ${this.style.fg("warning", "Your draft:")} `, "", width);
	}

	private answerRows(reply: Reply, width: number): string[][] {
		const { choices, other } = reply.item;
		const rows = choices.map((choice, row) => this.choiceRow(reply, choice, row, width));
		return other ? [...rows, this.otherRow(reply, choices.length, width)] : rows;
	}

	private choiceRow(reply: Reply, choice: FormOption, row: number, width: number): string[] {
		const { style } = this;
		const lead = this.lead(row, this.box(reply, reply.chosen.has(choice)));
		const indent = " ".repeat(visibleWidth(lead));
		const label = this.label(row, choice.label) + (choice.recommended ? style.fg("success", RECOMMENDED) : "");
		return [
			...this.wrap(lead, label, width),
			...(choice.description ? this.wrap(indent, style.fg("muted", choice.description), width) : []),
			...this.note(reply, choice, row, indent, width),
		];
	}

	private otherRow(reply: Reply, row: number, width: number): string[] {
		const { style } = this;
		const lead = row === 0 ? `${this.pointer(row)} ` : this.lead(row, this.box(reply, reply.typed));
		const indent = " ".repeat(visibleWidth(lead));
		const text = this.field("text", true, lead, reply.text, width);
		const invitation = style.fg("dim", row === 0 ? "Type your answer" : " (type your own)");
		const name = row === 0 ? "" : this.label(row, "Other");
		// An input method composes at the terminal's cursor, before any character reaches the form.
		const cursor = this.hasFocus(row) && !this.form.editing ? CURSOR_MARKER : "";
		const description = reply.item.merged?.description;
		return [
			...(text.length > 0 ? text : this.wrap(lead + cursor, name + invitation, width)),
			...(description ? this.wrap(indent, style.fg("muted", description), width) : []),
			...this.note(reply, undefined, row, indent, width),
		];
	}

	private reviewRows(width: number): string[][] {
		const { replies } = this.form.sheet;
		const rows = replies.map((reply, row) => {
			const lead = this.lead(row, statusMark(this.style, statusOf(reply)));
			const [answer, ...notes] = answerLines(this.style, toAnswer(reply));
			const { header, question } = reply.item;
			const name = header ? `${header}:` : summary(question, 60);
			const label = row === this.form.cursor ? this.label(row, name) : this.style.fg("muted", name);
			return this.wrap(lead, [`${label} ${answer}`, ...notes].join("\n"), width);
		});
		return [...rows, [`${this.pointer(replies.length)} ${this.label(replies.length, "Submit")}`]];
	}

	private note(reply: Reply, choice: FormOption | undefined, row: number, indent: string, width: number): string[] {
		const lead = `${indent}${this.style.fg("warning", "✎")} `;
		return this.field("note", row === this.form.cursor, lead, reply.notes.get(choice) ?? "", width);
	}

	/** The editor while `field` is edited here; otherwise its text, if it has any. */
	private field(field: EditorField, here: boolean, lead: string, text: string, width: number): string[] {
		if (here && this.form.editing === field) return withLead(lead, this.editorLines(roomAfter(lead, width)));
		return text ? this.wrap(lead, safeText(text), width) : [];
	}

	private hasFocus(row: number): boolean {
		return row === this.form.cursor && this.form.editing !== "draft";
	}

	private pointer(row: number): string {
		return this.hasFocus(row) ? this.style.fg("accent", "❯") : " ";
	}

	private label(row: number, text: string): string {
		return this.hasFocus(row) ? this.style.fg("accent", this.style.bold(text)) : text;
	}

	private lead(row: number, mark: string): string {
		const number = String(row + 1).padStart(String(this.form.rowCount).length);
		return `${this.pointer(row)} ${this.style.fg("dim", number)} ${mark} `;
	}

	private box({ item }: Reply, on: boolean): string {
		const [empty, filled] = item.multi ? ["[ ]", "[x]"] : ["○", "●"];
		return on ? this.style.fg("success", filled) : this.style.fg("dim", empty);
	}

	/** `text` wrapped to the right of `lead`. */
	private wrap(lead: string, text: string, width: number): string[] {
		const draw = (): string[] => withLead(lead, wrapTextWithAnsi(text, roomAfter(lead, width)));
		return [...this.cached(`${width} ${lead}\n${text}`, draw)];
	}

	private markdown(text: string, width: number): readonly string[] {
		const room = roomAfter("", width);
		return this.cached(`md ${room} ${text}`, () => new Markdown(text, 0, 0, getMarkdownTheme()).render(room));
	}

	private cached(key: string, draw: () => readonly string[]): readonly string[] {
		if (this.cache.size > CACHE_LIMIT) this.cache.clear();
		const lines = this.cache.get(key) ?? draw();
		this.cache.set(key, lines);
		return lines;
	}
}

/** Never too little for a wide character and the cursor. */
function roomAfter(lead: string, width: number): number {
	return Math.max(4, width - visibleWidth(lead));
}

function withLead(lead: string, lines: readonly string[]): string[] {
	const indent = " ".repeat(visibleWidth(lead));
	return lines.map((line, index) => (index === 0 ? lead : indent) + line);
}
