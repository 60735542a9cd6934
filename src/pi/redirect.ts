/**
 * Sends one subcommand of Pi's own to a command of ours. No event comes before a command runs, so this leans on Pi
 * calling terminal listeners before the editor submits its text. If that ends, Pi's command answers with its usage.
 */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";

/** Submits `/mcp add …` as `/mcp-add …`, for the command `mcp` and the subcommand `add`. Terminal only. */
export function redirectSubcommand(ui: ExtensionUIContext, command: string, subcommand: string): void {
	const start = new RegExp(`^/${command} +${subcommand}(?=\\s|$)`);
	ui.onTerminalInput((data) => {
		const typed = matchesKey(data, "enter") ? ui.getEditorText() : "";
		if (start.test(typed)) ui.setEditorText(typed.replace(start, `/${command}-${subcommand}`));
		return undefined;
	});
}
