/**
 * What Pi's terminal UI does not promise: the order of its docked parts, who has the focus, and the terminal itself.
 * Screens also count on this: a dialog that opens over one takes its focus with no event, and gives it back on closing.
 */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";

const MIN_ROWS = 3;

/** Pi's screen is the transcript, then the docked parts, each a container. */
function dockedParts(tui: TUI): (Component & { children?: Component[] })[] {
	return tui.children.slice(1);
}

/** Whether keys go to Pi's editor, and not to a dialog, selector or overlay. */
export function editorHasFocus(tui: TUI): boolean {
	// Pi's renderers all have this method, but its TUI type leaves it out.
	const focused = (tui as { getFocusedComponent?(): object | null }).getFocusedComponent?.();
	return focused != null && "getText" in focused;
}

/**
 * The rows that `screen` may fill: what the panels, footer and queued messages leave, and no more than two thirds of a
 * terminal of usual height. Pi would cut a taller component from the bottom, keys first.
 */
export function dockRows(screen: Component, tui: TUI, width: number): number {
	const { rows } = tui.terminal;
	const others = dockedParts(tui).filter((part) => !part.children?.includes(screen));
	const taken = others.reduce((sum, part) => sum + part.render(width).length, 0);
	return Math.max(MIN_ROWS, Math.min(rows - taken - 1, Math.max(12, Math.ceil((rows * 2) / 3))));
}

/** Pi hands its terminal UI only to a component's factory, which for a widget it calls at once. */
export function tuiOf(ui: ExtensionUIContext): TUI {
	let found: TUI | undefined;
	ui.setWidget("essentials-probe", (tui) => {
		found = tui;
		return { render: () => [], invalidate() {} };
	});
	ui.setWidget("essentials-probe", undefined);
	if (!found) throw new Error("This Pi does not hand over its terminal as it did. Update pi-essentials.");
	return found;
}
