/** Shows forms one at a time, in the order asked, and tells integrations while the user is awaited. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answers, AskRequest } from "../core/contracts.ts";
import { lazy } from "../core/lazy.ts";
import { limitOutput } from "../core/output.ts";
import { safeLine } from "../core/text.ts";
import { type Ending, newSheet, type Outcome, resultText, type Sheet, toOutcome } from "./answers.ts";
import { checkQuestions, toItems } from "./items.ts";
import type { Details } from "./view/card.ts";

const loadScreen = lazy(() => import("./view/screen.ts"));
const loadDialogs = lazy(() => import("./dialogs.ts"));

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
		const followsForm = this.turns.length > 0;
		const turn = Promise.withResolvers<void>();
		const start = (): void => turn.resolve();
		this.turns.push(start);
		signal.addEventListener("abort", start);
		try {
			if (followsForm) await turn.promise;
			const asker = safeLine(request.asker ?? "");
			const label = summary(items[0]?.question ?? "Review");
			const waiting = (): number => this.turns.length - 1;
			return toOutcome(sheet, await this.show(ctx, request.id, { sheet, asker, label, signal, followsForm, waiting }));
		} finally {
			signal.removeEventListener("abort", start);
			this.turns.splice(this.turns.indexOf(start), 1);
			this.turns[0]?.();
		}
	}

	private async show(ctx: ExtensionContext, id: string, showing: Showing): Promise<Ending> {
		const { signal, label } = showing;
		if (signal.aborted) return "interrupted";
		const open = ctx.mode === "tui" ? (await loadScreen()).showForm : (await loadDialogs()).showDialogs;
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
			release();
		}
	}
}

function summary(question: string): string {
	return safeLine(question).replace(/^(.{300}).+/u, "$1…");
}
