/** A decision in the editor's place: what is at stake, which scrolls, above a few options. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { safeLine, safeText } from "../core/text.ts";
import { dockRows } from "../pi/dock.ts";
import { fit, type Hint, hintLine, rule } from "./frame.ts";

const FRAME_ROWS = 3;

export interface Choice<Option extends string> {
	/** Raw text, as are the body and options. */
	title: string;
	body?: string;
	/** The one that grants nothing comes last. The cursor starts there, so that a stray Enter approves nothing. */
	options: readonly Option[];
}

/** Resolves to the chosen option, or to undefined on Esc or an abort. Pi's own dialogs cut a long text short. */
export function showChoice<Option extends string>(
	ctx: ExtensionContext,
	{ title, body = "", options }: Choice<Option>,
	signal: AbortSignal,
): Promise<Option | undefined> {
	return ctx.ui.custom<Option | undefined>(
		(tui, theme, keybindings, done) => {
			let cursor = options.length - 1;
			let top = 0;
			let pageRows = 1;
			let overflows = false;
			const cancel = (): void => done(undefined);
			signal.addEventListener("abort", cancel);

			function optionLine(option: string, index: number): string {
				return index === cursor ? theme.fg("accent", `❯ ${safeLine(option)}`) : `  ${safeLine(option)}`;
			}

			function render(width: number): string[] {
				const text = [theme.bold(safeLine(title)), safeText(body)].filter(Boolean).join("\n");
				const lines = wrapTextWithAnsi(text, Math.max(1, width - 2));
				pageRows = Math.max(1, dockRows(screen, tui, width) - FRAME_ROWS - options.length);
				overflows = lines.length > pageRows;
				top = Math.max(0, Math.min(top, lines.length - pageRows));
				const shown = lines.slice(top, top + pageRows);
				const position = `lines ${top + 1}-${top + shown.length} of ${lines.length}`;
				const paging: Hint[] = overflows ? [["pgup/pgdn", "read"]] : [];
				return [
					rule(theme, width, "Your decision", overflows ? theme.fg("warning", position) : ""),
					...shown.map((line) => ` ${line}`),
					...options.map((option, index) => fit(optionLine(option, index), width)),
					hintLine(theme, width, [...paging, ["↑↓", "move"], ["enter", "choose"], ["esc", "no"]]),
					rule(theme, width),
				];
			}

			function handleInput(data: string): void {
				if (keybindings.matches(data, "tui.select.confirm")) done(options[cursor]);
				else if (keybindings.matches(data, "tui.select.cancel")) cancel();
				else if (keybindings.matches(data, "tui.select.up")) cursor = (cursor + options.length - 1) % options.length;
				else if (keybindings.matches(data, "tui.select.down")) cursor = (cursor + 1) % options.length;
				else if (keybindings.matches(data, "tui.select.pageUp")) top -= pageRows;
				else if (keybindings.matches(data, "tui.select.pageDown")) top += pageRows;
				tui.requestRender();
			}

			const screen = {
				render,
				handleInput,
				invalidate() {},
				dispose: () => signal.removeEventListener("abort", cancel),
				get capturesViewportInput() {
					return overflows;
				},
			};
			return screen;
		},
		{ blocked: { kind: "permission", message: safeLine(title) } },
	);
}
