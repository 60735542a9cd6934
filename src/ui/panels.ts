/** The panels around the editor: their keys, their share of the screen, and their text for RPC clients. */
import type { ExtensionContext, WidgetPlacement } from "@earendil-works/pi-coding-agent";
import type { Component, KeyId, TUI } from "@earendil-works/pi-tui";
import type { Config } from "../core/config/schema.ts";
import type { Host } from "../core/host.ts";
import { editorHasFocus } from "./dock.ts";
import { PLAIN, type Style } from "./frame.ts";

/** Rows that Pi keeps under the transcript: a spacer, the editor, the footer and its status line. */
const PI_ROWS = 7;
const RPC_SIZE = { width: 80, rows: 10 };

export type PanelName = keyof Config["keys"];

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
	private ctx: ExtensionContext | undefined;
	private tui: TUI | undefined;
	private drawn: { size: string; lines: string[] } | undefined;
	private sent: string | undefined;
	private readonly id: string;
	private readonly placement: WidgetPlacement;
	private readonly key: string | undefined;
	/** Every panel, this one included, from the top of the screen down. */
	private readonly all: readonly Panel[];

	constructor(name: PanelName, key: string | undefined, all: readonly Panel[]) {
		this.id = `essentials-${name}`;
		this.placement = name === "todos" ? "aboveEditor" : "belowEditor";
		this.key = key;
		this.all = all;
	}

	/** Draws `view`, or removes the panel. Call it after each change; it does nothing once the session has ended. */
	show(view: PanelView | undefined): void {
		this.view = view;
		this.drawn = undefined;
		if (this.ctx?.mode === "tui") this.showInTerminal(this.ctx);
		else if (this.ctx?.mode === "rpc") this.sendText(this.ctx);
	}

	/** Whether the panel is on screen and keys go to Pi's editor, not to a dialog or selector. */
	get besideFocusedEditor(): boolean {
		return this.tui !== undefined && editorHasFocus(this.tui);
	}

	toggle(): void {
		this.folded = !this.folded;
		this.show(this.view);
	}

	attach(ctx: ExtensionContext | undefined): void {
		this.ctx = ctx;
	}

	private showInTerminal({ ui }: ExtensionContext): void {
		if (this.view && this.tui) {
			this.tui.requestRender();
		} else if (this.view) {
			// Pi puts the newest widget last, so the panels under this one are added again.
			for (const panel of this.all.slice(this.all.indexOf(this))) if (panel.view) panel.mount(ui);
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
		const shown = this.all.filter(({ view }) => view);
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

export class Panels {
	private readonly panels: Panel[] = [];
	private readonly host: Host;

	constructor(host: Host) {
		this.host = host;
	}

	/** Adds a panel and binds its keys. Call it while registering, before the feature's own `onStart`. */
	add(name: PanelName): Panel {
		const { pi, config } = this.host;
		const panel = new Panel(name, config.keys[name][0], this.panels);
		this.panels.push(panel);
		for (const key of config.keys[name]) {
			pi.registerShortcut(key as KeyId, {
				description: `Fold or unfold the ${name} panel`,
				handler: () => panel.toggle(),
			});
		}
		this.host.onStart((ctx) => panel.attach(ctx));
		pi.on("session_shutdown", () => {
			panel.show(undefined);
			panel.attach(undefined);
		});
		return panel;
	}
}
