/** The one queue for everything that takes the editor's place, so that no dialog of ours covers another. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { abortable, anySignal } from "../core/abortable.ts";
import type { Host } from "../core/host.ts";
import { serialQueue } from "../core/serial.ts";
import { safeLine, safeText, shorten } from "../core/text.ts";
import { Watchers } from "../core/watchers.ts";
import { editorHasFocus, tuiOf } from "../pi/dock.ts";
import { type Choice, showChoice } from "./choice.ts";
import { type Menu, showMenu } from "./menu.ts";

interface TurnOptions {
	/** Takes the dialog out of the queue, or off the screen. */
	signal?: AbortSignal;
	/** For a dialog that the user did not open: what waits for them. It rings the bell and sends a notification. */
	alert?: string;
}

export interface Turn {
	/** Also aborts when the session ends. The dialog must then close. */
	signal: AbortSignal;
	/** Whether it takes the place of a dialog that the user has just finished. */
	followsDialog: boolean;
}

type Prompt = Pick<Choice<string>, "title" | "body"> & Pick<TurnOptions, "signal">;

/** {@link Dialogs.choose} for logic that knows no context. */
export type Choose = (choice: Choice<string> & Prompt) => Promise<string | undefined>;

export class Dialogs {
	private readonly enqueue = serialQueue();
	private readonly sessionEnd = new AbortController();
	private readonly watchers = new Watchers();
	/** Calls its listener when `waiting` changes, and returns how to stop. */
	readonly watch = this.watchers.add;
	private readonly notifies: () => boolean;
	private pending = 0;
	/** How many of those the user did not open. */
	private pendingAlerts = 0;
	private lastWasFinished = false;
	/** Resolves when no extension has a dialog open. */
	private screenIsFree = Promise.resolve();

	constructor(host: Host) {
		this.notifies = () => host.config.notify;
		host.pi.on("session_shutdown", () => this.sessionEnd.abort());
		let free: (() => void) | undefined;
		host.pi.on("ui_prompt_start", () => {
			this.screenIsFree = new Promise((resolve) => {
				free = resolve;
			});
		});
		host.pi.on("ui_prompt_end", () => free?.());
	}

	/** How many dialogs wait behind the one on screen. */
	get waiting(): number {
		return Math.max(0, this.pending - 1);
	}

	/**
	 * Runs `show` when the dialogs before it have closed. Resolves to undefined without a UI, or on an abort while it
	 * waits. `show` must use `ctx.ui` itself: asking this queue for another turn would wait for ever.
	 */
	async inTurn<T>(
		ctx: ExtensionContext,
		options: TurnOptions,
		show: (turn: Turn) => Promise<T>,
	): Promise<T | undefined> {
		const signal = anySignal(this.sessionEnd.signal, options.signal);
		if (signal.aborted || !ctx.hasUI) return undefined;
		const waits = this.pending > 0;
		const alert = ctx.mode === "tui" ? options.alert : undefined;
		// At once, as a menu or the inspector may stay open for long. One ring serves all that wait together.
		if (alert && this.pendingAlerts === 0 && this.notifies()) ring(ctx, alert);
		const started = Promise.withResolvers<void>();
		const closed = Promise.withResolvers<void>();
		this.count(1, alert);
		void this.enqueue(() => {
			started.resolve();
			return closed.promise;
		});
		try {
			await abortable(started.promise, signal).catch(() => {});
			// Ours would cover a permission gate's dialog.
			if (alert && !signal.aborted && !editorHasFocus(tuiOf(ctx.ui))) {
				await abortable(this.screenIsFree, signal).catch(() => {});
			}
			if (signal.aborted) return undefined;
			const followsDialog = waits && this.lastWasFinished;
			const result = await show({ signal, followsDialog });
			this.lastWasFinished = !signal.aborted;
			return result;
		} finally {
			this.count(-1, alert);
			closed.resolve();
		}
	}

	/** Asks the user to decide on something that they did not start. Undefined means no, as it does without a UI. */
	choose<const Option extends string>(
		ctx: ExtensionContext,
		choice: Choice<Option> & Prompt,
	): Promise<Option | undefined> {
		return this.inTurn(ctx, { signal: choice.signal, alert: choice.title }, async ({ signal }) => {
			if (ctx.mode === "tui") return showChoice(ctx, choice, signal);
			const text = safeText([choice.title, choice.body].filter(Boolean).join("\n"));
			const labels = choice.options.map(safeLine);
			return choice.options[labels.indexOf((await ctx.ui.select(text, labels, { signal })) ?? "")];
		});
	}

	/** {@link choose} between yes and no. */
	async confirm(ctx: ExtensionContext, prompt: Prompt): Promise<boolean> {
		const agreed = await this.inTurn(ctx, { signal: prompt.signal, alert: prompt.title }, async ({ signal }) => {
			if (ctx.mode !== "tui") return ctx.ui.confirm(safeLine(prompt.title), safeText(prompt.body ?? ""), { signal });
			return (await showChoice(ctx, { ...prompt, options: ["Yes", "No"] }, signal)) === "Yes";
		});
		return agreed ?? false;
	}

	/** Pi's selector, as a step of the user's own command. */
	select(ctx: ExtensionContext, title: string, options: string[]): Promise<string | undefined> {
		return this.inTurn(ctx, {}, ({ signal }) => ctx.ui.select(safeText(title), options, { signal }));
	}

	/** Pi's one-line input. */
	input(ctx: ExtensionContext, title: string, options: TurnOptions = {}): Promise<string | undefined> {
		return this.inTurn(ctx, options, ({ signal }) => ctx.ui.input(safeText(title), undefined, { signal }));
	}

	/** A list that the user opened. It says when a dialog waits behind it. Terminal only. */
	menu<Item, Chosen>(ctx: ExtensionContext, menu: Menu<Item, Chosen>): Promise<Chosen | undefined> {
		return this.inTurn(ctx, {}, () => showMenu(ctx, menu, this));
	}

	private count(change: number, alert: string | undefined): void {
		this.pending += change;
		if (alert) this.pendingAlerts += change;
		this.watchers.notify();
	}
}

/** The bell, and the terminal's desktop notification. A terminal ignores a sequence that it does not know. */
function ring({ ui }: ExtensionContext, alert: string): void {
	const text = shorten(safeLine(alert), 200).replaceAll(";", ",");
	let notification = `\x1b]777;notify;Pi;${text}\x1b\\`;
	if (process.env.KITTY_WINDOW_ID) notification = `\x1b]99;;Pi: ${text}\x1b\\`;
	if (process.env.TERM_PROGRAM === "iTerm.app") notification = `\x1b]9;Pi: ${text}\x1b\\`;
	tuiOf(ui).terminal.write(`\x07${notification}`);
}
