/** The rows of the hub and of its list of tools. */
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../core/files.ts";
import { safeLine } from "../../core/text.ts";
import { textLines } from "../../ui/card.ts";
import { fit, type Style, spread } from "../../ui/frame.ts";
import type { MenuRow } from "../../ui/menu.ts";
import { OUTLIVES } from "../built-in.ts";
import { signature, toolSummary } from "../catalog/signature.ts";
import type { ServerState } from "../servers/pool.ts";
import { type ServerStatus, targetOf } from "../servers/status.ts";

/** In the order of the list: what needs the user comes first. */
export const LOOKS: Record<ServerState, [mark: string, color: ThemeColor]> = {
	"needs approval": ["?", "warning"],
	"needs sign-in": ["!", "warning"],
	failed: ["✗", "error"],
	invalid: ["✗", "error"],
	starting: ["◌", "accent"],
	running: ["●", "success"],
	idle: ["○", "muted"],
	disabled: ["–", "dim"],
};
const STATE_WIDTH = 14;
/** No server can have these names. */
export const ADD_ROW = "\0add";
export const SETTING_ROW = "\0setting";

export function serverRow(view: ServerStatus, nameWidth: number, style: Style, width: number): MenuRow<string> {
	const { server, state, offers, source, notes } = view;
	const [mark, color] = LOOKS[state];
	const name = spread(safeLine(server.name), "", nameWidth + 1);
	const head = `${style.fg(color, mark)} ${name} ${style.fg(color, state.padEnd(STATE_WIDTH))}`;
	const facts = [
		`from ${source}${server.replaces ? `, in place of ${displayPath(server.replaces)}` : ""}`,
		server.entry.exposure && `exposure ${server.entry.exposure}`,
	];
	// What a server needs is said by its state and the Enter key.
	const troubles = state.startsWith("needs") ? [] : notes;
	const detail = [
		...(server.entry.description ? [style.fg("muted", safeLine(server.entry.description))] : []),
		...(server.entry.type ? [style.fg("dim", fit(safeLine(targetOf(server)), width * 2 - 12))] : []),
		style.fg("dim", safeLine(facts.filter(Boolean).join(" · "))),
		...textLines(troubles.join("\n"), style, "warning"),
	];
	const room = width - nameWidth - STATE_WIDTH - 5;
	return {
		item: server.name,
		detail,
		text: `${head} ${style.fg("muted", offers.length > room ? offers.replace(/,.*/, "") : offers)}`,
	};
}

export function addRow(style: Style): MenuRow<string> {
	const hint = "From a URL, a command line or a JSON entry. /essentials import brings those of other clients.";
	return { item: ADD_ROW, text: style.fg("muted", "+ Add a server"), detail: [style.fg("dim", hint)] };
}

export function settingRow(style: Style): MenuRow<string> {
	const detail = [style.fg("muted", `Pi warns at each start that its own MCP was replaced. ${OUTLIVES}`)];
	return { item: SETTING_ROW, text: style.fg("muted", "Stop Pi's start-up warning"), detail };
}

export function toolRows({ tools, notes, state }: ServerStatus, style: Style): MenuRow<string>[] {
	if (!tools?.length) {
		const text = tools ? "It offers no tools." : notes.join("\n") || `${state}…`;
		return textLines(text, style, "muted").map((line) => ({ text: line }));
	}
	return tools.map((tool) => ({
		item: tool.id,
		text: `${safeLine(tool.name)} ${style.fg("dim", tool.exposure === "deferred" ? "" : tool.exposure)}`,
		// Read only for the row under the cursor.
		get detail() {
			return [style.fg("muted", toolSummary(tool)), style.fg("dim", signature(tool))];
		},
	}));
}
