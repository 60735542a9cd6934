/** Puts a form to the user when its turn comes, and tells integrations while the user is awaited. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answers, AskRequest } from "../core/contracts.ts";
import { advisedError } from "../core/errors.ts";
import { limitOutput } from "../core/output.ts";
import { safeLine } from "../core/text.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import {
	type AskDetails,
	type Ending,
	type FormOutcome,
	newSheet,
	resultText,
	type Sheet,
	toOutcome,
} from "./answers.ts";
import { checkQuestions, type FormItem, summary, toItems } from "./items.ts";

const WAIT_CHANNELS = ["agent:input_required", "herdr:blocked"];

/** A form whose turn has come. */
export interface OpenForm {
	sheet: Sheet;
	/** Blank for the main agent. */
	asker: string;
	/** Who asks and the first question, on one line. */
	headline: string;
	signal: AbortSignal;
	/** Whether it takes the place of a dialog that the user has just finished. */
	followsDialog: boolean;
	/** The dialogs that wait behind it. */
	queue: Pick<Dialogs, "waiting" | "watch">;
}

/** Lets the user fill in `form.sheet`. It must end once `form.signal` aborts. */
export type ShowForm = (ctx: ExtensionContext, form: OpenForm) => Promise<Ending>;

interface FormRequest extends AskRequest {
	/** What the user had entered before an interruption. */
	earlier?: Answers;
}

type DialogQueue = Pick<Dialogs, "inTurn" | "waiting" | "watch">;

export class Forms {
	private readonly events: ExtensionAPI["events"];
	private readonly queue: DialogQueue;
	private readonly show: ShowForm;
	private readonly sessionEnd: AbortSignal;

	constructor(events: ExtensionAPI["events"], queue: DialogQueue, show: ShowForm, sessionEnd: AbortSignal) {
		this.events = events;
		this.queue = queue;
		this.show = show;
		this.sessionEnd = sessionEnd;
	}

	/** Asks a model's questions, and words the result for it. */
	async askForModel(ctx: ExtensionContext, request: FormRequest): Promise<{ text: string; details: AskDetails }> {
		checkQuestions(request.questions);
		const items = toItems(request.questions);
		const outcome = await this.ask(ctx, request, items);
		const { text } = await limitOutput(resultText(items, outcome), "answers.txt");
		return { text, details: { ...outcome, questions: items.map(({ question }) => summary(question)) } };
	}

	async ask(
		ctx: ExtensionContext,
		request: FormRequest,
		items: FormItem[] = toItems(request.questions),
	): Promise<FormOutcome> {
		const sheet = newSheet(items, request.earlier);
		// After the session's end, `ctx` must not be touched.
		if (this.sessionEnd.aborted || request.signal?.aborted) return toOutcome(sheet, "interrupted");
		if (!ctx.hasUI) throw advisedError("Nobody can answer in this mode.", "Decide yourself, and say what you assumed.");
		const [first] = items;
		if (!first) throw new Error("A form needs at least one question.");

		const { queue } = this;
		const asker = safeLine(request.asker ?? "");
		const label = summary(first.question);
		const headline = asker ? `${asker} asks: ${label}` : label;
		const ending = await queue.inTurn(ctx, { signal: request.signal, alert: headline }, async (turn) => {
			const endWait = this.announceWait(request.id, label, turn.signal);
			try {
				return await this.show(ctx, { sheet, asker, headline, queue, ...turn });
			} finally {
				endWait();
			}
		});
		return toOutcome(sheet, ending ?? "interrupted");
	}

	/** Says that the user is awaited, and returns how to say that this is over. An abort says so at once. */
	private announceWait(id: string, label: string, signal: AbortSignal): () => void {
		const emit = (active: boolean): void => {
			for (const channel of WAIT_CHANNELS) {
				this.events.emit(channel, { version: 1, id, source: "ask_user", active, label });
			}
		};
		const end = (): void => emit(false);
		// At the session's end this cannot wait for the form to close: by then Pi may have retired the event bus.
		signal.addEventListener("abort", end);
		emit(true);
		return () => {
			signal.removeEventListener("abort", end);
			if (!signal.aborted) end();
		};
	}
}
