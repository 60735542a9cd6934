/** A panel beside the editor: its share of the screen, and its text for RPC clients. */
import type { ExtensionContext, WidgetPlacement } from "@earendil-works/pi-coding-agent";
import type { Component, KeyId, TUI } from "@earendil-works/pi-tui";
import type { Config } from "../core/config/schema.ts";
import type { Host } from "../core/host.ts";
import { editorHasFocus } from "../pi/dock.ts";
import { dealRows, PLAIN, type Style } from "./frame.ts";

/** Rows that Pi keeps under the transcript: a spacer, the editor, the footer and its status line. */
const PI_ROWS = 7;
const RPC_SIZE = { width: 80, rows: 10 };

type PanelName = keyof Config["keys"];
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
	/** It only reminds the user of something, so their key puts it away until {@link Panel.wake}. */
	dismissible?: boolean;
	render(frame: PanelFrame): string[];
}

/**
 * Rows for each panel, from the rows that each could fill. None takes over a quarter of the screen, and together they
 * leave two fifths of it to the transcript. Earlier panels are served first.
 */
export function shareRows(wanted: readonly number[], screenRows: number): number[] {
	const most = Math.floor(screenRows / 4);
	const total = wanted.length > 1 ? Math.floor((screenRows * 3) / 5) - PI_ROWS : most;
	// Each has its title's row, whatever the room.
	const belowTitles = wanted.map((rows) => Math.min(rows, most) - 1);
	return dealRows(belowTitles, total - wanted.length).map((rows) => rows + 1);
}

export class Panel {
	view: PanelView | undefined;
	folded = false;
	/** Whether it folded by itself. */
	private resting = false;
	private hidesWhenFolded = false;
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

	/** The user's fold or unfold, which {@link wake} does not undo. */
	toggle(): void {
		if (this.view?.dismissible && !this.folded) this.hide();
		else this.fold(!this.folded, false);
	}

	/** Folds the panel until {@link wake}, as when its work is done. */
	rest(): void {
		if (!this.folded) this.fold(true, true);
	}

	/** Like {@link rest}, but the folded panel takes no row at all. The user's key still opens it. */
	hide(): void {
		this.hidesWhenFolded = true;
		this.rest();
		this.show(this.view);
	}

	wake(): void {
		this.hidesWhenFolded = false;
		this.fold(this.folded && !this.resting, false);
	}

	private fold(folded: boolean, resting: boolean): void {
		this.folded = folded;
		this.resting = resting;
		this.show(this.view);
	}

	private get visibleView(): PanelView | undefined {
		return this.folded && this.hidesWhenFolded ? undefined : this.view;
	}

	private get shown(): Panel[] {
		return ORDER.flatMap((name) => this.opened[name] ?? []).filter((panel) => panel.visibleView);
	}

	private showInTerminal({ ui }: ExtensionContext): void {
		if (this.visibleView && this.tui) {
			this.tui.requestRender();
		} else if (this.visibleView) {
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
		const lines = this.visibleView?.render({
			style: PLAIN,
			width: RPC_SIZE.width,
			rows: this.folded ? 1 : RPC_SIZE.rows,
		});
		const text = lines?.join("\n");
		if (text !== this.sent) ui.setWidget(this.id, lines, { placement: this.placement });
		this.sent = text;
	}
}

/** The panels of one session. */
export class Panels {
	private readonly opened: Partial<Record<PanelName, Panel>> = {};
	private readonly host: Host;
	private ctx: ExtensionContext | undefined;

	constructor(host: Host) {
		this.host = host;
		host.onStart((ctx) => {
			this.ctx = ctx;
		});
		host.pi.on("session_shutdown", () => {
			for (const panel of Object.values(this.opened)) panel.show(undefined);
			this.ctx = undefined;
		});
	}

	/** Makes a feature's panel, which is empty until shown, and binds its keys. */
	create(name: PanelName): Panel {
		const keys = this.host.config.keys[name];
		const panel = new Panel(name, keys[0], this.opened, () => this.ctx);
		this.opened[name] = panel;
		for (const key of keys) {
			const description = `Fold or unfold the ${name} panel`;
			this.host.pi.registerShortcut(key as KeyId, { description, handler: () => panel.view && panel.toggle() });
		}
		return panel;
	}
}
