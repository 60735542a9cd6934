/** Questions and answers in the transcript. */
import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Box, Text, TruncatedText } from "@earendil-works/pi-tui";
import { type Fields, isRecord, looseList } from "../../core/args.ts";
import type { Answer } from "../../core/contracts.ts";
import { safeText } from "../../core/text.ts";
import type { Card } from "../../ui/card.ts";
import type { Style } from "../../ui/frame.ts";
import type { AskDetails } from "../answers.ts";
import { prepareArguments } from "../arguments.ts";

const TITLE = "ask";
const MARKS = { answered: ["success", "✓"], skipped: ["dim", "–"], unanswered: ["warning", "○"] } as const;

export function statusMark(style: Style, status: Answer["status"]): string {
	const [color, mark] = MARKS[status];
	return style.fg(color, mark);
}

/** Enough of a long paste to know it by. */
function clip(text: string): string {
	const start = (text.match(/^.{0,400}/su)?.[0] ?? "").split("\n", 6).join("\n");
	return start.length < text.length ? `${start}…` : text;
}

/** The whole of each text that {@link clip} cuts, for the expanded card. */
function clippedTexts({ answers, note }: AskDetails): string {
	const texts = answers.flatMap(({ text, notes = [] }) => [text, ...notes.map((note) => note.text)]);
	return [...texts, note].filter((text) => text && clip(text) !== text).join("\n\n");
}

/** An answer and its notes, for the card and the review. A line may hold line breaks. */
export function answerLines(style: Style, { status, labels, text, notes = [] }: Answer): string[] {
	const given = safeText([...labels, ...(text ? [`“${clip(text)}”`] : [])].join(", "));
	const blank = text === undefined ? "none" : "left blank";
	const nothing = status === "answered" ? blank : status;
	const shortfall = status === "unanswered" ? style.fg("warning", " (too few)") : "";
	const answer = given ? style.fg("text", given) + shortfall : style.fg("muted", nothing);
	return [answer, ...notes.map((note) => noteLine(style, note.text, note.label))];
}

function noteLine(style: Style, text: string, label?: string): string {
	const lead = label ? `✎ ${label}: ` : "✎ ";
	return style.fg("muted", safeText(lead + clip(text)));
}

function callLine(args: Fields): string {
	const questions = (looseList(args.questions) ?? [args]).map((item) => (isRecord(item) ? item : { question: item }));
	const names = questions.map(({ header, id, question }) => (questions.length > 1 && (header || id)) || question);
	const line = names.filter((name) => typeof name === "string").join(" · ");
	return questions.length > 1 ? `${questions.length} questions: ${line}` : line;
}

function resultLines({ answers, questions, note, cancelled, interrupted }: AskDetails, style: Style): string[] {
	const lines = answers.flatMap((answer, index) => {
		// A lone question is already in the title.
		const heading = answers.length > 1 ? [style.fg("muted", safeText(questions[index] as string))] : [];
		const [first, ...rest] = [...heading, ...answerLines(style, answer)].flatMap((line) => line.split("\n"));
		return [`${statusMark(style, answer.status)} ${first}`, ...rest.map((line) => `  ${line}`)];
	});
	if (note) lines.push(noteLine(style, note));
	if (cancelled) lines.push(style.fg("warning", interrupted ? "Interrupted" : "Cancelled"));
	return lines;
}

export const askCard: Card<AskDetails> = {
	title: TITLE,
	call: callLine,
	prepare: prepareArguments,
	result: (details, style) => ({ lines: resultLines(details, style), wrap: true, more: clippedTexts(details) }),
};

export const renderLateAnswers: MessageRenderer<AskDetails> = ({ details }, { expanded }, theme) => {
	if (!details) return undefined;
	const title = `${theme.fg("toolTitle", theme.bold(TITLE))} ${theme.fg("accent", safeText(callLine({ ...details })))}`;
	const box = new Box(1, 1, (line) => theme.bg("toolSuccessBg", line));
	box.addChild(expanded ? new Text(title, 0, 0) : new TruncatedText(title));
	box.addChild(new Text(resultLines(details, theme).join("\n"), 0, 0));
	return box;
};
