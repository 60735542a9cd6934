/** A panel beside the editor: its share of the screen, and its text for RPC clients. */
import type { ExtensionContext, WidgetPlacement } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";
import type { Config } from "../core/config/schema.ts";
import { editorHasFocus } from "./dock.ts";
import { PLAIN, type Style } from "./frame.ts";

/** Rows that Pi keeps under the transcript: a spacer, the editor, the footer and its status line. */
const PI_ROWS = 7;
const RPC_SIZE = { width: 80, rows: 10 };

export type PanelName = keyof Config["keys"];
/** From the top of the screen down. */
const ORDER: PanelName[] = ["todos", "subagents", "web"];

export interface PanelFrame {
	style: Style;
	width: number;
	/** The most lines to return. With 1, sum the panel up in its title line. */
	rows: number;
	/** The key that folds and unfolds the panel, for a hint. Absent over RPC. */
	key?: string;
}

export interface PanelView {
	/** The rows that it could fill, title included. */
	rows: number;
	render(frame: PanelFrame): string[];
}

/**
 * Rows for each panel, from the rows that each could fill. None takes over a quarter of the screen, and together they
 * leave half of it to the transcript. Earlier panels are served first.
 */
export function shareRows(wanted: readonly number[], screenRows: number): number[] {
	const most = Math.floor(screenRows / 4);
	const shares = wanted.map(() => 1);
	let spare = (wanted.length > 1 ? Math.floor(screenRows / 2) - PI_ROWS : most) - wanted.length;
	for (let share = 2; share <= most; share++) {
		for (const [index, rows] of wanted.entries()) {
			if (rows >= share && spare-- > 0) shares[index] = share;
		}
	}
	return shares;
}

export class Panel {
	view: PanelView | undefined;
	folded = false;
	private tui: TUI | undefined;
	private drawn: { size: string; lines: string[] } | undefined;
	private sent: string | undefined;
	private readonly id: string;
	private readonly placement: WidgetPlacement;
	private readonly key: string | undefined;
	private readonly opened: Partial<Record<PanelName, Panel>>;
	private readonly session: () => ExtensionContext | undefined;

	constructor(name: PanelName, key: string | undefined, opened: Panel["opened"], session: Panel["session"]) {
		this.id = `essentials-${name}`;
		this.placement = name === "todos" ? "aboveEditor" : "belowEditor";
		this.key = key;
		this.opened = opened;
		this.session = session;
	}

	/** Draws `view`, or removes the panel. Call it after each change; it does nothing once the session has ended. */
	show(view: PanelView | undefined): void {
		this.view = view;
		this.drawn = undefined;
		const ctx = this.session();
		if (ctx?.mode === "tui") this.showInTerminal(ctx);
		else if (ctx?.mode === "rpc") this.sendText(ctx);
	}

	/** Whether the panel is on screen and keys go to Pi's editor, not to a dialog or selector. */
	get besideFocusedEditor(): boolean {
		return this.tui !== undefined && editorHasFocus(this.tui);
	}

	toggle(): void {
		this.folded = !this.folded;
		this.show(this.view);
	}

	private get shown(): Panel[] {
		return ORDER.flatMap((name) => this.opened[name] ?? []).filter(({ view }) => view);
	}

	private showInTerminal({ ui }: ExtensionContext): void {
		if (this.view && this.tui) {
			this.tui.requestRender();
		} else if (this.view) {
			// Pi puts the newest widget last, so the panels under this one are added again.
			for (const panel of this.shown.slice(this.shown.indexOf(this))) panel.mount(ui);
		} else if (this.tui) {
			this.tui = undefined;
			ui.setWidget(this.id, undefined);
		}
	}

	private mount(ui: ExtensionContext["ui"]): void {
		const create = (tui: TUI, style: Style): Component => {
			this.tui = tui;
			return {
				render: (width) => this.render(style, width, this.rowsOn(tui.terminal.rows)),
				invalidate: () => {
					this.drawn = undefined;
				},
			};
		};
		ui.setWidget(this.id, create, { placement: this.placement });
	}

	private rowsOn(screenRows: number): number {
		const { shown } = this;
		const wanted = shown.map(({ view, folded }) => (folded ? 1 : (view?.rows ?? 1)));
		return shareRows(wanted, screenRows)[shown.indexOf(this)] ?? 1;
	}

	private render(style: Style, width: number, rows: number): string[] {
		const size = `${width}x${rows}`;
		if (this.drawn?.size !== size) {
			this.drawn = { size, lines: this.view?.render({ style, width, rows, key: this.key }) ?? [] };
		}
		return this.drawn.lines;
	}

	private sendText({ ui }: ExtensionContext): void {
		const lines = this.view?.render({ style: PLAIN, width: RPC_SIZE.width, rows: this.folded ? 1 : RPC_SIZE.rows });
		const text = lines?.join("\n");
		if (text !== this.sent) ui.setWidget(this.id, lines, { placement: this.placement });
		this.sent = text;
	}
}
