/** The rules of the terminal form: where the user is, and what each action does. It knows no keys and draws nothing. */
import { countOf, type Ending, type Reply, type Sheet } from "./answers.ts";
import { describeBounds, type FormOption } from "./items.ts";

/** What the editor holds: a typed answer, a note at the cursor, the form's note, or the user's unsent message. */
export type EditorField = "text" | "note" | "formNote" | "draft";

export class Form {
	readonly sheet: Sheet;
	/** A question, or one past the last for the review. */
	tab = 0;
	/** A choice, or one past the last for Other. In the review: a question, or one past the last for Submit. */
	cursor = 0;
	editing: EditorField | undefined;
	/** On reaching an empty Other row, "sqlite" is an answer, and not a skip. */
	expectsText = false;
	draft = "";
	/** Out of the way while the user reads the transcript. */
	folded = false;
	/** Why the last action did not do what it usually does. */
	notice = "";
	ending: Ending | undefined;
	private cancelArmed = false;

	constructor(sheet: Sheet) {
		this.sheet = sheet;
		const open = sheet.replies.findIndex(({ closed }) => !closed);
		this.openTab(open < 0 ? this.tabCount - 1 : open);
	}

	get tabCount(): number {
		const { length } = this.sheet.replies;
		return length === 1 ? 1 : length + 1;
	}

	/** Undefined in the review. */
	get reply(): Reply | undefined {
		return this.sheet.replies[this.tab];
	}

	get choice(): FormOption | undefined {
		return this.reply?.item.choices[this.cursor];
	}

	get onOther(): boolean {
		return this.reply !== undefined && this.choice === undefined;
	}

	get rowCount(): number {
		const item = this.reply?.item;
		return item ? item.choices.length + Number(item.other) : this.tabCount;
	}

	/** Runs one action of the user's. A notice, and a first Esc, last until the next one. */
	act(action: () => void): void {
		const wasArmed = this.cancelArmed;
		this.notice = "";
		action();
		if (wasArmed) this.cancelArmed = false;
	}

	openTab(tab: number): void {
		this.tab = (tab + this.tabCount) % this.tabCount;
		const { reply } = this;
		const chosen = reply?.item.choices.findIndex((choice) => reply.chosen.has(choice)) ?? -1;
		const startsOnLastRow = !reply || (reply.typed && chosen < 0);
		this.moveTo(startsOnLastRow ? this.rowCount - 1 : chosen);
		if (reply?.item.choices.length === 0) this.editing = "text";
	}

	moveTo(row: number): void {
		this.editing = undefined;
		this.cursor = Math.max(0, Math.min(row, this.rowCount - 1));
		this.expectsText = this.onOther && this.cursor > 0 && !this.reply?.text;
	}

	/** Moves one row, around the ends. */
	step(by: 1 | -1): void {
		this.moveTo((this.cursor + by + this.rowCount) % this.rowCount);
	}

	/** A digit or a click. */
	pick(row: number): void {
		if (row >= this.rowCount) return;
		this.moveTo(row);
		if (this.onOther) this.editText();
		else if (this.reply?.item.multi) this.toggle();
		else this.confirm();
	}

	toggle(): void {
		const { reply, choice } = this;
		if (!reply) return;
		if (!choice && !(reply.item.multi && reply.typed)) {
			this.editText();
			return;
		}
		if (!choice) reply.typed = false;
		else if (!reply.chosen.delete(choice)) this.choose(reply, choice);
		reply.closed = undefined;
	}

	confirm(): void {
		const { reply, choice } = this;
		if (!reply) {
			if (this.cursor === this.rowCount - 1) this.ending = "submitted";
			else this.openTab(this.cursor);
		} else if (this.awaitsOtherText(reply)) {
			this.editText();
		} else {
			if (choice && !reply.item.multi) this.choose(reply, choice);
			this.close(reply);
		}
	}

	skip(): void {
		const { reply } = this;
		if (!reply) return;
		reply.chosen.clear();
		reply.typed = false;
		reply.closed = "skipped";
		this.advance();
	}

	editText(): void {
		const { reply } = this;
		if (!reply || (!reply.typed && !this.hasRoom(reply))) return;
		this.editing = "text";
		this.expectsText = false;
		this.write(reply.text);
	}

	editNote(): void {
		this.editing = this.reply ? "note" : "formNote";
	}

	/** The text of the field being edited. */
	read(): string {
		if (this.editing === "draft") return this.draft;
		if (this.editing === "formNote") return this.sheet.note;
		return (this.editing === "note" ? this.reply?.notes.get(this.choice) : this.reply?.text) ?? "";
	}

	/** Stores the editor's text at each change, so that no way of leaving the editor loses it. */
	write(raw: string): void {
		const { reply, editing } = this;
		// Indentation is part of pasted code.
		const text = raw.trim().includes("\n") ? raw.trimEnd() : raw.trim();
		if (editing === "draft") this.draft = raw;
		else if (editing === "formNote") this.sheet.note = text;
		else if (editing === "note" && text) reply?.notes.set(this.choice, text);
		else if (editing === "note") reply?.notes.delete(this.choice);
		else if (reply && (text || reply.text)) {
			Object.assign(reply, { text, typed: text !== "", closed: undefined });
			if (text && !reply.item.multi) reply.chosen.clear();
		}
	}

	/** Enter in the editor. */
	commit(): void {
		const { reply, editing } = this;
		if (editing === "draft") {
			this.holdDraft();
			return;
		}
		// Text that a skip had set aside is on screen, and so is what Enter confirms.
		this.write(this.read());
		this.editing = undefined;
		if (editing === "text" && reply) this.close(reply);
		else if (reply?.item.choices.length === 0) this.editing = "text";
	}

	holdDraft(): void {
		this.notice = this.draft.trim() ? "Draft kept; Tab to answer" : "Press Tab to answer";
	}

	/** Leaves the editor. From the draft, the form begins as it would have without one. */
	leave(): void {
		if (this.editing === "draft") this.openTab(this.tab);
		else this.editing = undefined;
	}

	cancel(): void {
		const { note, replies } = this.sheet;
		const isTouched = ({ closed, text, chosen, notes }: Reply): boolean =>
			closed !== undefined || text !== "" || chosen.size > 0 || notes.size > 0;
		const hasWork = note !== "" || replies.some(isTouched);
		if (this.cancelArmed || !hasWork) this.ending = "cancelled";
		this.cancelArmed = true;
		this.notice = "Press Esc again to cancel";
	}

	/** Whether the cursor is on an Other that has no answer yet. A question without choices can do without one. */
	private awaitsOtherText(reply: Reply): boolean {
		if (!this.onOther || reply.typed || countOf(reply) >= this.roomFor(reply)) return false;
		return reply.item.choices.length > 0 || reply.text !== "";
	}

	private choose(reply: Reply, choice: FormOption): void {
		if (!this.hasRoom(reply)) return;
		if (!reply.item.multi) {
			reply.chosen.clear();
			reply.typed = false;
		}
		reply.chosen.add(choice);
	}

	/** A single choice replaces the one before, so there is always room for it. */
	private roomFor({ item }: Reply): number {
		return item.multi ? item.max : Infinity;
	}

	private hasRoom(reply: Reply): boolean {
		if (countOf(reply) < this.roomFor(reply)) return true;
		this.notice = `At most ${reply.item.max}; untick one first`;
		return false;
	}

	private close(reply: Reply): void {
		const { item } = reply;
		const onlyNotes = countOf(reply) === 0 && reply.notes.size > 0;
		if (countOf(reply) < item.min && !onlyNotes) {
			if (!item.multi) this.notice = "Type or choose an answer";
			else this.notice = item.min > 1 ? `Tick ${describeBounds(item)} with Space` : "Space ticks; s skips";
			return;
		}
		reply.closed = "confirmed";
		this.advance();
	}

	/** On to the next question that is still open, so that a correction leads straight back to the review. */
	private advance(): void {
		const { replies } = this.sheet;
		const next = replies.findIndex(({ closed }, tab) => tab > this.tab && !closed);
		if (replies.length === 1) this.ending = "submitted";
		else this.openTab(next < 0 ? replies.length : next);
	}
}
