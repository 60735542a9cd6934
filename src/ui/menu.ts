/** A scrolling list with keys that act on its rows, in the editor's place: `/mcp`, `/todos` and `/essentials`. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type KeyId, matchesKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { dockRows } from "../pi/dock.ts";
import { fit, type Hint, hintLine, rule, type Style, scrollTo } from "./frame.ts";

const FRAME_ROWS = 3;

export interface MenuRow<Item> {
	/** Styled and safe, as is `detail`. It may have several lines; each is cut to the width. */
	text: string;
	/** A row without an item is a heading, which the cursor passes over. */
	item?: Item;
	/** Wrapped under the row while the cursor is on it. */
	detail?: string[];
}

export interface MenuAction<Choice> {
	key: KeyId;
	label: string;
	/** Returns a choice to close the menu with, or undefined to stay open. */
	run(): Choice | undefined;
}

export interface Menu<Item, Choice> {
	title: string;
	summary?(style: Style): string;
	/** Called at each redraw, so the list can change while it is open. */
	rows(style: Style, width: number): MenuRow<Item>[];
	actions(item: Item | undefined): MenuAction<Choice>[];
	/** The item that the cursor starts on. */
	startAt?(item: Item): boolean;
	/** Calls `redraw` when the rows change by themselves, and returns how to stop. */
	watch?(redraw: () => void): () => void;
}

function drawRow(
	{ text, item, detail = [] }: MenuRow<unknown>,
	focused: boolean,
	style: Style,
	width: number,
): string[] {
	if (item === undefined) return text.split("\n").map((line) => ` ${line}`);
	const lines = text
		.split("\n")
		.map((line, index) => `${focused && index === 0 ? style.fg("accent", "❯") : " "} ${line}`);
	const details = focused ? detail.flatMap((line) => wrapTextWithAnsi(line, Math.max(1, width - 4))) : [];
	return [...lines, ...details.map((line) => `    ${line}`)];
}

/** The dialogs that wait for the menu to close. */
interface Behind {
	readonly waiting: number;
	watch(redraw: () => void): () => void;
}

/** Resolves to the choice of the action that closed the menu, or to undefined on Esc. Open it with `Dialogs.menu`. */
export function showMenu<Item, Choice>(
	ctx: ExtensionContext,
	menu: Menu<Item, Choice>,
	behind: Behind,
): Promise<Choice | undefined> {
	return ctx.ui.custom<Choice | undefined>((tui, theme, keybindings, done) => {
		const items = (): Item[] =>
			menu.rows(theme, tui.terminal.columns - 2).flatMap(({ item }) => (item === undefined ? [] : [item]));
		let cursor = Math.max(0, menu.startAt ? items().findIndex(menu.startAt) : 0);
		let top = 0;
		let size = 1;
		let overflows = false;

		function render(width: number): string[] {
			const rows = menu.rows(theme, width - 2);
			const choosable = rows.filter(({ item }) => item !== undefined);
			cursor = Math.max(0, Math.min(cursor, choosable.length - 1));
			const focused = choosable[cursor];
			const at = focused ? rows.indexOf(focused) : 0;
			size = Math.max(1, dockRows(screen, tui, width) - FRAME_ROWS);
			// Only rows that can be in view are drawn, so a long list costs no more than a short one.
			const linesOf = (from: number, to = from + size): string[] =>
				rows.slice(from, to).flatMap((row) => drawRow(row, row === focused, theme, width));
			// Keeping the row above in view brings a group's heading back with its first item.
			top = scrollTo(Math.min(top, at - 1), at, size, Number.POSITIVE_INFINITY);
			while (top < at && linesOf(top, at + 1).length > size) top++;
			while (top > 0 && linesOf(top - 1, top + size).length <= size) top--;
			const lines = linesOf(top, top + size + 1);
			const body = lines.slice(0, size);
			const hints = menu.actions(focused?.item).map(({ key, label }): Hint => [key, label]);
			overflows = top > 0 || lines.length > size;
			const position = overflows ? theme.fg("dim", `${cursor + 1}/${choosable.length}`) : "";
			const waiting = behind.waiting ? theme.fg("warning", `${behind.waiting} waiting for you`) : "";
			return [
				rule(theme, width, menu.title, menu.summary?.(theme)),
				...body.map((line) => fit(line, width)),
				hintLine(theme, width, [...hints, ["↑↓", "move"], ["esc", "close"]]),
				rule(theme, width, "", [waiting, position].filter(Boolean).join(" · ")),
			];
		}

		function handleInput(data: string): void {
			const action = menu.actions(items()[cursor]).find(({ key }) => matchesKey(data, key));
			const choice = action?.run();
			if (choice !== undefined) done(choice);
			else if (keybindings.matches(data, "tui.select.cancel")) done(undefined);
			else if (keybindings.matches(data, "tui.select.up") || matchesKey(data, "k")) cursor--;
			else if (keybindings.matches(data, "tui.select.down") || matchesKey(data, "j")) cursor++;
			else if (keybindings.matches(data, "tui.select.pageUp")) cursor -= size;
			else if (keybindings.matches(data, "tui.select.pageDown")) cursor += size;
			cursor = Math.max(0, Math.min(cursor, items().length - 1));
			tui.requestRender();
		}

		const watches = [menu, behind].map((source) => source.watch?.(() => tui.requestRender()));
		const screen = {
			render,
			handleInput,
			invalidate() {},
			dispose() {
				for (const stop of watches) stop?.();
			},
			// While everything fits, the page keys stay with the transcript.
			get capturesViewportInput() {
				return overflows;
			},
		};
		return screen;
	});
}
