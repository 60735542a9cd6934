/** The form's first and last lines: tabs and progress above, keys below. */
import { getKeybindings, visibleWidth } from "@earendil-works/pi-tui";
import { fit, type Hint, hintLine, rule, type Style, spread } from "../../ui/frame.ts";
import { statusOf } from "../answers.ts";
import type { Form } from "../form.ts";
import { statusMark } from "./card.ts";

const TAB_NAME_WIDTH = 30;

export interface TabBar {
	line: string;
	/** The columns that each visible tab covers. */
	spans: { tab: number; from: number; to: number }[];
}

/** `── scout#2 asks  ✓ Auth [○ Tokens] Review ── 1/2`. Tabs far from the active one give way first. */
export function tabBar(style: Style, width: number, form: Form, asker: string, waiting: number): TabBar {
	const { replies } = form.sheet;
	const narrow = width < 70;
	const queued = waiting > 0 ? style.fg("warning", `+${waiting}${narrow ? "" : " waiting"}`) : "";
	if (form.tabCount === 1) {
		const header = replies[0]?.item.header;
		const line = rule(style, width, asker ? `${asker} asks` : "Question", queued, header && `· ${header}`);
		return { line, spans: [] };
	}
	const answered = replies.filter((reply) => statusOf(reply) === "answered").length;
	const progress = style.fg("muted", `${answered}/${replies.length}${narrow ? "" : " answered"}`);
	const right = queued ? `${progress} ${queued}` : progress;
	const title = formTitle(asker, width, narrow);
	const start = visibleWidth(title) + 5;
	// Each side keeps a column for its arrow, and the rule keeps two.
	const room = width - start - visibleWidth(right) - 4;
	const tabs = Array.from({ length: form.tabCount }, (_, tab) => tabText(style, form, tab, room));
	const [first, last] = visibleRange(tabs.map(visibleWidth), form.tab, room);
	const shown = tabs.slice(first, last + 1);
	let to = start;
	const spans = shown.map((text, index) => {
		const from = to;
		to += visibleWidth(text);
		return { tab: first + index, from, to };
	});
	const before = first > 0 ? "‹" : " ";
	const after = last < tabs.length - 1 ? "›" : "";
	const detail = style.fg("dim", before) + shown.join("") + style.fg("dim", after);
	return { line: rule(style, width, title, right, detail), spans };
}

/** An asker's name is cut so as to leave room for a tab and the progress. */
function formTitle(asker: string, width: number, narrow: boolean): string {
	if (!asker) return narrow ? "Ask" : "Questions";
	return narrow ? fit(asker, width - 22) : fit(`${asker} asks`, width - 44);
}

function tabText(style: Style, form: Form, tab: number, room: number): string {
	const reply = form.sheet.replies[tab];
	const mark = reply ? `${statusMark(style, statusOf(reply))} ` : "";
	const name = fit(reply ? reply.item.header || `Q${tab + 1}` : "Review", Math.min(TAB_NAME_WIDTH, room - 4));
	const active = (text: string): string => style.fg("accent", style.bold(text));
	return tab === form.tab ? active("[") + mark + active(name) + active("]") : ` ${mark}${style.fg("muted", name)} `;
}

/** Grows a range outward from `active` while it fits `room`. */
function visibleRange(widths: number[], active: number, room: number): [first: number, last: number] {
	let first = active;
	let last = active;
	let used = widths[active] ?? 0;
	const fits = (index: number): boolean => used + (widths[index] ?? Infinity) <= room;
	while (fits(last + 1) || fits(first - 1)) {
		if (fits(last + 1)) used += widths[++last] ?? 0;
		if (fits(first - 1)) used += widths[--first] ?? 0;
	}
	return [first, last];
}

export function keyBar(style: Style, width: number, form: Form, overflows: boolean): string {
	const exit: Hint = ["esc", form.editing ? "back" : "cancel"];
	if (form.notice) return spread(` ${style.fg("warning", form.notice)}`, hintLine(style, width, [exit]), width);
	const hints: Hint[] = form.editing ? editorHints(form) : formHints(form);
	// On the Other row, the letter starts an answer.
	if (!form.editing && !form.expectsText) hints.push(["z", "fold"]);
	if (overflows) hints.splice(form.reply?.item.multi ? 2 : 1, 0, ["pgdn", "more"]);
	return hintLine(style, width, [...hints, exit]);
}

function enterHint({ tabCount }: Form): Hint {
	return ["enter", tabCount === 1 ? "submit" : "next"];
}

function tabHints({ tabCount }: Form): Hint[] {
	return tabCount > 1 ? [["tab", "switch"]] : [];
}

function editorHints(form: Form): Hint[] {
	if (form.editing === "draft") return [["tab", "answer the question"]];
	const enter: Hint = form.editing === "text" ? enterHint(form) : ["enter", "save"];
	const [externalKey] = getKeybindings().getKeys("app.editor.external");
	const external: Hint[] = externalKey ? [[externalKey, "editor"]] : [];
	return [enter, ["ctrl+j", "new line"], ...tabHints(form), ...external];
}

function formHints(form: Form): Hint[] {
	const { reply } = form;
	const move: Hint = ["↑↓", "move"];
	if (!reply) {
		return [["enter", form.cursor === form.rowCount - 1 ? "submit" : "change"], ["n", "note"], move, ...tabHints(form)];
	}
	const { multi, choices } = reply.item;
	const rest: Hint[] = [["n", "note"], ["s", "skip"], ...tabHints(form)];
	if (choices.length === 0) return [enterHint(form), ["space", "edit"], ...rest];
	if (form.expectsText) return [["type", "your answer"], move, ...tabHints(form)];
	if (multi) return [["space", "tick"], enterHint(form), ...rest, move];
	if (form.onOther) return [reply.typed ? enterHint(form) : ["enter", "type"], ["space", "edit"], ...rest, move];
	return [["enter", "choose"], ...rest, move, [`1-${Math.min(9, form.rowCount)}`, "pick"]];
}
