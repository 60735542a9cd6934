/** Shows forms one at a time, in the order asked, and tells integrations while the user is awaited. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answers, AskRequest } from "../core/contracts.ts";
import { lazy } from "../core/lazy.ts";
import { limitOutput } from "../core/output.ts";
import { safeLine } from "../core/text.ts";
import { type Ending, newSheet, type Outcome, resultText, type Sheet, toOutcome } from "./answers.ts";
import { checkQuestions, summary, toItems } from "./items.ts";
import type { Details } from "./view/card.ts";

const loadScreen = lazy(() => import("./view/screen.ts"));
const loadDialogs = lazy(() => import("./dialogs.ts"));

export async function loadForm(mode: ExtensionContext["mode"]) {
	return mode === "tui" ? (await loadScreen()).showForm : (await loadDialogs()).showDialogs;
}

/** A form whose turn has come. */
export interface Showing {
	sheet: Sheet;
	asker: string;
	/** The first question, on one line. */
	label: string;
	signal: AbortSignal;
	/** Whether it takes the place of a form that the user has just finished. */
	followsForm: boolean;
	/** How many forms wait behind it. */
	waiting(): number;
	/** Set by the form, to learn when that number changes. */
	redraw?: () => void;
}

export interface Request extends AskRequest {
	/** What the user had entered before an interruption. */
	earlier?: Answers;
}

export class Queue {
	private readonly pi: ExtensionAPI;
	private readonly sessionEnd: AbortSignal;
	/** For each form, in order, what starts its turn. The first is on screen. */
	private readonly turns: (() => void)[] = [];
	private shown: Showing | undefined;
	private lastEnding: Ending | undefined;

	constructor(pi: ExtensionAPI, sessionEnd: AbortSignal) {
		this.pi = pi;
		this.sessionEnd = sessionEnd;
	}

	/** Asks a model's questions, and words the result for it. */
	async askForModel(ctx: ExtensionContext, request: Request): Promise<{ text: string; details: Details }> {
		checkQuestions(request.questions);
		const items = toItems(request.questions);
		const outcome = await this.ask(ctx, request, items);
		const { text } = await limitOutput(resultText(items, outcome), "answers.txt");
		return { text, details: { ...outcome, questions: items.map(({ question }) => summary(question)) } };
	}

	async ask(ctx: ExtensionContext, request: Request, items = toItems(request.questions)): Promise<Outcome> {
		const sheet = newSheet(items, request.earlier);
		const signal = AbortSignal.any([this.sessionEnd, ...(request.signal ? [request.signal] : [])]);
		if (signal.aborted) return toOutcome(sheet, "interrupted");
		if (!ctx.hasUI) throw new Error("Nobody can answer in this mode. Decide yourself, and say what you assumed.");
		if (items.length === 0) throw new Error("A form needs at least one question.");
		const turn = Promise.withResolvers<void>();
		const start = (): void => turn.resolve();
		const waits = this.turns.push(start) > 1;
		this.shown?.redraw?.();
		signal.addEventListener("abort", start);
		try {
			if (waits) await turn.promise;
			if (signal.aborted) return toOutcome(sheet, "interrupted");
			this.shown = {
				sheet,
				signal,
				asker: safeLine(request.asker ?? ""),
				label: summary(items[0]?.question ?? ""),
				followsForm: waits && this.lastEnding !== "interrupted",
				waiting: () => this.turns.length - 1,
			};
			this.lastEnding = await this.show(ctx, request.id, this.shown);
			return toOutcome(sheet, this.lastEnding);
		} finally {
			signal.removeEventListener("abort", start);
			this.turns.splice(this.turns.indexOf(start), 1);
			this.turns[0]?.();
			this.shown?.redraw?.();
		}
	}

	private async show(ctx: ExtensionContext, id: string, showing: Showing): Promise<Ending> {
		const { signal, label } = showing;
		const open = await loadForm(ctx.mode);
		if (signal.aborted) return "interrupted";
		let announced = false;
		const announce = (active: boolean): void => {
			if (announced === active) return;
			announced = active;
			for (const channel of ["agent:input_required", "herdr:blocked"]) {
				this.pi.events.emit(channel, { version: 1, id, source: "ask_user", active, label });
			}
		};
		// At the session's end this cannot wait for `finally`: by then Pi may have retired `pi`.
		const release = (): void => announce(false);
		signal.addEventListener("abort", release);
		try {
			announce(true);
			return await open(ctx.ui, showing);
		} finally {
			signal.removeEventListener("abort", release);
			showing.redraw = undefined;
			release();
		}
	}
}
