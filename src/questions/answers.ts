/** What the user has entered for a question, and the answers and result text that come of it. */
import type { Answer, Answers } from "../core/contracts.ts";
import type { FormItem, FormOption } from "./items.ts";

export interface Reply {
	item: FormItem;
	chosen: Set<FormOption>;
	/** Kept while another choice is made, so that changing one's mind loses nothing. */
	text: string;
	/** Whether `text` is part of the answer. */
	typed: boolean;
	/** By choice; under `undefined`, the note on the question itself. */
	notes: Map<FormOption | undefined, string>;
	/** How the user moved on from it. */
	closed?: "confirmed" | "skipped";
}

/** Everything entered into one form. The terminal and the RPC dialogs both fill it in place. */
export interface Sheet {
	replies: Reply[];
	note: string;
}

/** `interrupted`: it was closed under the user, by an abort or by the end of the session. */
export type Ending = "submitted" | "cancelled" | "interrupted";

export interface FormOutcome extends Answers {
	interrupted?: true;
}

/** What the card draws. */
export interface AskDetails extends FormOutcome {
	/** The start of each question. */
	questions: string[];
}

const CLOSED_BY: Partial<Record<Answer["status"], Reply["closed"]>> = { answered: "confirmed", skipped: "skipped" };

/** A blank sheet, or one that holds what was entered before an interruption. */
export function newSheet(items: FormItem[], earlier?: Answers): Sheet {
	const replies = items.map((item, index): Reply => {
		const { status, indices = [], text, notes = [] } = earlier?.answers[index] ?? {};
		const choiceAt = (at?: number): FormOption | undefined => item.choices.find((choice) => choice.index === at);
		return {
			item,
			chosen: new Set(indices.flatMap((at) => choiceAt(at) ?? [])),
			text: text ?? "",
			typed: Boolean(text),
			notes: new Map(notes.map((note) => [choiceAt(note.index), note.text])),
			closed: status && CLOSED_BY[status],
		};
	});
	return { replies, note: earlier?.note ?? "" };
}

export function countOf(reply: Reply): number {
	return reply.chosen.size + Number(reply.typed);
}

export function statusOf(reply: Reply): Answer["status"] {
	if (reply.closed === "skipped") return "skipped";
	const given = countOf(reply) > 0 || reply.closed === "confirmed";
	return given && countOf(reply) >= reply.item.min ? "answered" : "unanswered";
}

export function toAnswer(reply: Reply): Answer {
	const status = statusOf(reply);
	const chosen = reply.item.choices.filter((choice) => reply.chosen.has(choice));
	const hasText = reply.typed || (status === "answered" && reply.item.choices.length === 0);
	const notes = [...reply.notes].map(([on, text]) => (on ? { index: on.index, label: on.label, text } : { text }));
	return {
		id: reply.item.id,
		status,
		indices: chosen.map(({ index }) => index),
		labels: chosen.map(({ label }) => label),
		values: chosen.map(({ value }) => value),
		...(hasText && { text: reply.text }),
		...(notes.length > 0 && { notes }),
	};
}

export function toOutcome({ replies, note }: Sheet, ending: Ending): FormOutcome {
	return {
		answers: replies.map(toAnswer),
		...(note && { note }),
		cancelled: ending !== "submitted",
		...(ending === "interrupted" && { interrupted: true }),
	};
}

/** The result for the model: one line a question. The user's own words are quoted, which keeps them on that line. */
export function resultText(items: FormItem[], { answers, note, cancelled, interrupted }: FormOutcome): string {
	const cause = interrupted ? "Interrupted before the user finished" : "The user cancelled";
	const merged = items.filter((item) => item.merged).map(({ name }) => name);
	return [
		cancelled && `${cause}. Assume no answer that is not given here.`,
		...items.map((item, index) => `${item.name}: ${answerText(item, answers[index] as Answer)}`),
		note && `Note on the whole form: ${JSON.stringify(note)}`,
		merged.length > 0 && `(Your own Other option in ${merged.join(", ")} was merged with the built-in one.)`,
	]
		.filter(Boolean)
		.join("\n");
}

function answerText(item: FormItem, { status, indices, text, notes = [] }: Answer): string {
	const given = item.choices.filter(({ index }) => indices.includes(index)).map((choice) => choiceText(item, choice));
	if (text !== undefined) given.push(text ? `typed ${JSON.stringify(text)}` : "left blank");
	const list = given.join(", ");
	const shortfall = list && ` (too few chosen: ${list})`;
	const answer = status === "answered" ? list || "none" : status + shortfall;
	const remarks = notes.map(({ label, text }) => `note${label ? ` on ${label}` : ""}: ${JSON.stringify(text)}`);
	return [answer, ...remarks].join("; ");
}

function choiceText({ choices }: FormItem, { index, label, value }: FormOption): string {
	// Unquoted, these would read as two choices or as no answer.
	const name = /[,;]|^(skipped|unanswered|none)$/.test(label) ? JSON.stringify(label) : label;
	if (value !== label) return `${name} (value ${JSON.stringify(value)})`;
	const hasTwin = choices.some((other) => other.label === label && other.index !== index);
	return hasTwin ? `${name} (index ${index})` : name;
}
