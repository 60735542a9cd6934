/** The log of a session's searches and fetches, which the panel and `/web` show. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { safeLine } from "../core/text.ts";
import type { Panel } from "../ui/panel.ts";
import { activityMenu, activityPanel, activityText } from "./view/activity.ts";

const MAX_ENTRIES = 100;
const MAX_TEXT_CHARS = 1000;
const REDRAW_MS = 50;
const loadMenu = lazy(() => import("../ui/menu.ts"));

export interface Entry {
	kind: "search" | "fetch";
	target: string;
	child?: string;
	state: "running" | "done" | "failed";
	/** Such as `5 hits`, or the whole message of a failure. */
	outcome: string;
	ms: number;
}

const oneLine = (text: string): string => safeLine(text.slice(0, MAX_TEXT_CHARS));

export class Activity {
	/** Newest first. */
	entries: Entry[] = [];
	private readonly panel: Panel;
	private resting = false;
	private due: NodeJS.Timeout | undefined;

	constructor(panel: Panel) {
		this.panel = panel;
	}

	/** Logs a call as running, and returns how to end it. */
	begin(kind: Entry["kind"], target: string, child?: string): (state: Entry["state"], outcome: string) => void {
		const started = performance.now();
		const entry: Entry = {
			kind,
			target: oneLine(target),
			child: child && oneLine(child),
			state: "running",
			outcome: "",
			ms: 0,
		};
		this.entries = [entry, ...this.entries.slice(0, MAX_ENTRIES - 1)];
		if (this.resting) this.panel.folded = false;
		this.resting = false;
		this.redrawSoon();
		return (state, outcome) => {
			Object.assign(entry, { state, outcome: oneLine(outcome), ms: performance.now() - started });
			this.redrawSoon();
		};
	}

	/** Folds the panel until the next call. One that the user folds or opens stays so. */
	rest(): void {
		if (this.resting || this.panel.folded) return;
		this.resting = true;
		this.panel.folded = true;
		this.redraw();
	}

	clear(): void {
		this.entries = [];
		this.redraw();
	}

	async show(ctx: ExtensionContext): Promise<void> {
		if (ctx.mode !== "tui") return tell(ctx, activityText(this.entries));
		const { showMenu } = await loadMenu();
		if ((await showMenu(ctx, activityMenu(this))) === "clear") this.clear();
	}

	/** A quick call does not wait for its row, and calls that start or end together share one drawing. */
	private redrawSoon(): void {
		this.due ??= setTimeout(() => this.redraw(), REDRAW_MS).unref();
	}

	private redraw(): void {
		clearTimeout(this.due);
		this.due = undefined;
		this.panel.show(this.entries.length > 0 ? activityPanel(this.entries) : undefined);
	}
}
