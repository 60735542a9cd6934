/** A child's conversation as the inspector's lines. */
import type { Message } from "@earendil-works/pi-ai";
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { fenced } from "../../core/fences.ts";
import { safeText } from "../../core/text.ts";
import { fit, type Style } from "../../ui/frame.ts";
import type { Child } from "../children/child.ts";
import { drawDiff, drawMarkdown } from "./rich-text.ts";
import { commandLine, fileLines, indented } from "./summary.ts";
import { callPart, callsBefore, outputPart, partsOf, promptPart, type TranscriptPart } from "./transcript-parts.ts";

const MAX_STREAMING_CHARS = 8000;
const LISTED_FILES = 6;

/** The calls that have no result yet: the model's own, or else its job's check. */
function openCalls({ messages, run }: Child, expanded: boolean): TranscriptPart[] {
	const answered = messages.slice(messages.findLastIndex(({ role }) => role !== "toolResult") + 1);
	const open = callsBefore(messages, messages.length).filter(
		({ id }) => !answered.some((message) => message.role === "toolResult" && message.toolCallId === id),
	);
	const calls = open.length > 0 ? open.map(({ name, arguments: args }) => ({ name, args })) : [...run.calls];
	return calls.map(({ name, args }) => callPart(run.active ? "▶" : "■", name, args, expanded));
}

/** What follows the finished messages: what is under way, unread steering, and how the child ended. */
function liveParts(child: Child, expanded: boolean): TranscriptPart[] {
	const { run, inbox, work, messages, job, conversation } = child;
	const note = (color: ThemeColor, text: string | undefined): TranscriptPart[] =>
		text ? [{ form: "text", color, text: safeText(text) }] : [];
	const output = run.output === undefined ? "" : JSON.stringify(run.output, null, 2).slice(0, MAX_STREAMING_CHARS);
	const arriving = [run.streaming.slice(-MAX_STREAMING_CHARS), output && fenced(output, "json")];
	return [
		...(messages.length === 0 ? [promptPart(job.task, expanded)] : []),
		...openCalls(child, expanded),
		...arriving.filter(Boolean).map((text): TranscriptPart => ({ form: "markdown", text })),
		...inbox.map((text) => promptPart(`${text} (not read yet)`, expanded, "dim")),
		...note("warning", conversation.unreadable),
		...note(run.status === "failed" ? "error" : "warning", run.reasonSummary),
		...note("warning", work?.problem),
	];
}

function drawPart({ form, text, color = "text" }: TranscriptPart, style: Style, width: number): string[] {
	if (form === "markdown") return drawMarkdown(text, width);
	if (form === "diff") return drawDiff(text, width);
	const lines = form === "line" ? text.split("\n").map((line) => fit(line, width)) : wrapTextWithAnsi(text, width);
	return lines.map((line) => style.fg(color, line));
}

function draw(parts: TranscriptPart[], style: Style, width: number): string[] {
	return parts.flatMap((part) =>
		part.indented ? indented(drawPart(part, style, Math.max(1, width - 2))) : drawPart(part, style, width),
	);
}

/** The check and the changed files of a child that has ended. */
function outcomeLines({ run, work }: Child, style: Style, width: number, expanded: boolean): string[] {
	if (run.lane) return [];
	const { check, files: inPlace } = run.evidence;
	const files = work?.changes ?? inPlace;
	// The output of a check that passed would only push the answer out of view.
	const output = check?.output ?? (expanded && check?.passedWith);
	return [
		...(check ? [fit(commandLine(check, style, "check:"), width)] : []),
		...(output ? draw([outputPart(output, true, expanded)], style, width) : []),
		...fileLines(files, files.length, expanded ? Infinity : LISTED_FILES, style, width),
	];
}

/** Where a scrolled transcript ends: after `line` lines of message number `message`. */
export interface Bookmark {
	message: number;
	line: number;
}

/** Wraps only the messages in view, once each, so a frame costs the same however long the conversation is. */
export class Transcript {
	private readonly wrapped = new WeakMap<Message, string[]>();
	readonly width: number;
	private readonly expanded: boolean;
	private readonly style: Style;

	/** `expanded` shows the whole of what is otherwise cut. */
	constructor(style: Style, width: number, expanded = false) {
		this.expanded = expanded;
		this.style = style;
		this.width = width;
	}

	/** Up to `rows` lines that end at `end`, or without one, at the latest. */
	lines(child: Child, rows: number, end = this.latest(child)): string[] {
		let lines = this.linesOf(child, end.message).slice(Math.max(0, end.line - rows), end.line);
		for (let index = end.message - 1; index >= 0 && lines.length < rows; index--) {
			lines = [...this.linesOf(child, index).slice(lines.length - rows), ...lines];
		}
		return lines;
	}

	/** Moves `by` lines, but not so far up that the view is short. Undefined means following the latest. */
	scroll(child: Child, rows: number, by: number, from = this.latest(child)): Bookmark | undefined {
		const moved = this.move(child, from, by);
		return moved && this.move(child, moved, rows - this.lines(child, rows, moved).length);
	}

	private move(child: Child, from: Bookmark, by: number): Bookmark | undefined {
		let { message } = from;
		let line = from.line + by;
		while (line < 0 && message > 0) line += this.linesOf(child, --message).length;
		for (line = Math.max(0, line); message <= child.messages.length; message++) {
			const { length } = this.linesOf(child, message);
			if (line < length) return { message, line };
			line -= length;
		}
		return undefined;
	}

	private latest(child: Child): Bookmark {
		const message = child.messages.length;
		return { message, line: this.linesOf(child, message).length };
	}

	private linesOf(child: Child, index: number): string[] {
		const { style, width, expanded } = this;
		const { messages } = child;
		const message = messages[index];
		if (!message) {
			return [...draw(liveParts(child, expanded), style, width), ...outcomeLines(child, style, width, expanded)];
		}
		const lines = this.wrapped.get(message) ?? draw(partsOf(messages, index, expanded), style, width);
		this.wrapped.set(message, lines);
		return lines;
	}
}
