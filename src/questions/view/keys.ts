/** What each key does to the form, and the editor that takes the keys while text is typed. */
import { getSelectListTheme } from "@earendil-works/pi-coding-agent";
import {
	CURSOR_MARKER,
	decodeKittyPrintable,
	Editor,
	isKeyRepeat,
	type Keybinding,
	type KeybindingsManager,
	type KeyId,
	matchesKey,
	type TUI,
} from "@earendil-works/pi-tui";
import type { Style } from "../../ui/frame.ts";
import type { Form } from "../form.ts";

const PASTE_START = "\x1b[200~";

/** Whether `data` is typed or pasted text, and not a key such as Enter or an arrow. */
export function isText(data: string): boolean {
	return data.startsWith(PASTE_START) || !/\p{Cc}/u.test(decodeKittyPrintable(data) ?? data);
}

/** Pi's editor without its borders, but for the count of hidden lines that they carry. */
class InlineEditor extends Editor {
	private drawnWidth = 80;
	private hiddenAbove = 0;

	override render(width: number): string[] {
		this.drawnWidth = width;
		return super.render(width).filter(Boolean);
	}

	/** The row of the wrapped text that the caret is on. */
	caretRow(): number {
		return super.render(this.drawnWidth).findIndex((line) => line.includes(CURSOR_MARKER)) + this.hiddenAbove;
	}

	protected override renderTopBorder(_width: number, hidden: number): string {
		this.hiddenAbove = hidden;
		return hidden > 0 ? this.borderColor(`↑ ${hidden} more`) : "";
	}

	protected override renderBottomBorder(_width: number, hidden: number): string {
		return hidden > 0 ? this.borderColor(`↓ ${hidden} more`) : "";
	}
}

export class FormKeys {
	private readonly form: Form;
	private readonly tui: TUI;
	private readonly style: Style;
	private readonly bindings: KeybindingsManager;
	private open: { place: string; editor: InlineEditor } | undefined;
	/** Someone who moves with j and k must be able to pass over Other; for anyone else they start a word. */
	private movesByLetter = false;

	constructor(form: Form, tui: TUI, style: Style, bindings: KeybindingsManager) {
		this.form = form;
		this.tui = tui;
		this.style = style;
		this.bindings = bindings;
	}

	/** The editor of the field being edited. Each field gets a new one, so that undo cannot bring in another's text. */
	get editor(): InlineEditor {
		const { form } = this;
		const place = `${form.editing} ${form.tab} ${form.cursor}`;
		if (this.open?.place === place) return this.open.editor;
		const borderColor = (text: string): string => this.style.fg("dim", text);
		const editor = new InlineEditor(this.tui, { borderColor, selectList: getSelectListTheme() });
		editor.focused = true;
		editor.setText(form.read());
		// Pi's editor empties itself on Enter, so what it held is what the form stored at the key before.
		editor.onSubmit = () => {
			this.open = undefined;
			form.commit();
		};
		this.open = { place, editor };
		return editor;
	}

	handle(data: string): void {
		const { form } = this;
		if (!form.editing) this.open = undefined;
		const is = (key: KeyId): boolean => matchesKey(data, key);
		const bound = (name: Keybinding): boolean => this.bindings.matches(data, name);
		const cancels = bound("tui.select.cancel");
		// A key held a moment too long must not answer the next question as well.
		if (isKeyRepeat(data) && (cancels || bound("tui.select.confirm"))) return;
		if (form.editing === "draft" && is("tab")) form.leave();
		else if (is("tab") || is("shift+tab")) this.switchTab(is("tab") ? 1 : -1);
		else if (form.editing && cancels) form.leave();
		else if (form.editing) this.edit(data);
		else if (cancels) form.cancel();
		else if (bound("tui.select.confirm")) form.confirm();
		else if (bound("tui.select.up") || bound("tui.select.down")) this.step(bound("tui.select.up") ? -1 : 1, false);
		else if (is("right")) this.switchTab(1);
		else if (is("left")) this.switchTab(-1);
		else if (is("backspace") && form.tab > 0) this.switchTab(-1);
		else if (is("space")) form.toggle();
		else if (data.startsWith(PASTE_START)) this.paste(data);
		else this.character(data);
	}

	/** Replaces the text of the field being edited. */
	replaceText(text: string): void {
		this.editor.setText(text);
		this.form.write(text);
	}

	private switchTab(by: 1 | -1): void {
		if (this.form.tabCount > 1) this.form.openTab(this.form.tab + by);
		else this.form.leave();
	}

	private step(by: 1 | -1, byLetter: boolean): void {
		this.movesByLetter = byLetter;
		this.form.step(by);
	}

	private character(data: string): void {
		const { form } = this;
		if (!isText(data)) return;
		// An input method sends full-width digits and spaces.
		const key = (decodeKittyPrintable(data) ?? data).normalize("NFKC");
		const moves = key === "j" || key === "k";
		if (isKeyRepeat(data) && !moves) return;
		if (form.expectsText && !(moves && this.movesByLetter)) this.startTyping(data);
		else if (moves && form.rowCount > 1) this.step(key === "k" ? -1 : 1, true);
		else if (/^[1-9]$/.test(key) && form.reply?.item.choices.length !== 0) form.pick(Number(key) - 1);
		else if (key === " ") form.toggle();
		else if (key === "n") form.editNote();
		else if (key === "N") form.editing = "formNote";
		else if (key === "s") form.skip();
		else if (key === "z") form.folded = true;
		else if (form.onOther) this.startTyping(data);
	}

	/** Pasted text is never taken as keys: it goes to Other, or where there is none, to a note. */
	private paste(data: string): void {
		const { form } = this;
		if (form.reply?.item.other) form.pick(form.rowCount - 1);
		else form.editNote();
		if (form.editing) this.edit(data);
	}

	private startTyping(data: string): void {
		this.form.editText();
		if (this.form.editing) this.edit(data);
	}

	private edit(data: string): void {
		const { form, editor } = this;
		const up = matchesKey(data, "up");
		const rowBefore = up || matchesKey(data, "down") ? editor.caretRow() : undefined;
		editor.handleInput(data);
		if (this.open) form.write(editor.getExpandedText());
		if (rowBefore === undefined || editor.caretRow() !== rowBefore) return;
		// Past the editor's first or last row, the arrows go on through the form. Not from the draft: there, they and the
		// Enter after them may be meant for a list that the form has just covered.
		if (form.editing === "draft") form.holdDraft();
		else if (form.rowCount > 1) this.step(up ? -1 : 1, false);
	}
}
