/** A child's conversation as lines, for the inspector and for a Herdr pane. */
import type { Message } from "@earendil-works/pi-ai";
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { plural, safeText, shorten, textOf } from "../../core/text.ts";
import { fit, type Style } from "../../ui/frame.ts";
import { type Child, describeCall } from "../children/child.ts";

const RESULT_LINES = 3;
const MAX_PROMPT_CHARS = 4000;
const MAX_STREAMING_CHARS = 8000;

interface Passage {
	color: ThemeColor;
	text: string;
	/** Cut to one line, not wrapped. */
	clipped?: boolean;
}

function resultPassages(text: string, isError: boolean): Passage[] {
	const lines = text.trimEnd().split("\n");
	const shown = lines.slice(0, RESULT_LINES).map((line) => safeText(line.slice(0, 300)));
	if (lines.length > RESULT_LINES) shown.push(`… ${plural(lines.length - RESULT_LINES, "more line")}`);
	return shown.map((line) => ({ color: isError ? "error" : "dim", text: `  ${line}`, clipped: true }));
}

export function passagesOf(message: Message): Passage[] {
	const text = textOf(message.content);
	if (message.role === "toolResult") return resultPassages(text, message.isError);
	if (message.role !== "assistant") {
		const start = shorten(text, MAX_PROMPT_CHARS);
		return [{ color: "accent", text: `› ${safeText(start)}` }];
	}
	const passages: Passage[] = text.trim() ? [{ color: "text", text: safeText(text).trim() }] : [];
	for (const part of message.content) {
		if (part.type !== "toolCall") continue;
		passages.push({ color: "muted", text: `→ ${describeCall(part.name, part.arguments)}`, clipped: true });
	}
	return passages;
}

/** What follows the finished messages: the reply that is arriving, unread steering, and how the child ended. */
function livePassages({ id, run, inbox, work, messages, job }: Child): Passage[] {
	const passages: [ThemeColor, string | false | undefined][] = [
		["accent", messages.length === 0 && `› ${shorten(job.task, MAX_PROMPT_CHARS)}`],
		["text", run.streaming.slice(-MAX_STREAMING_CHARS)],
		...inbox.map((text): [ThemeColor, string] => ["dim", `› ${shorten(text, MAX_PROMPT_CHARS)} (not read yet)`]),
		["text", run.output !== undefined && JSON.stringify(run.output, null, 2).slice(0, MAX_STREAMING_CHARS)],
		[run.status === "failed" ? "error" : "warning", run.reason],
		["success", !run.lane && work?.patch && `Patch of ${plural(work.files.length, "file")}: /subagents apply ${id}`],
		["warning", work?.problem],
	];
	return passages.flatMap(([color, text]) => (text ? [{ color, text: safeText(text) }] : []));
}

function draw(passages: Passage[], style: Style, width: number): string[] {
	return passages.flatMap(({ color, text, clipped }) =>
		(clipped ? [fit(text, width)] : wrapTextWithAnsi(text, width)).map((line) => style.fg(color, line)),
	);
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
	private readonly style: Style;

	constructor(style: Style, width: number) {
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
		const message = child.messages[index];
		if (!message) return draw(livePassages(child), this.style, this.width);
		const lines = this.wrapped.get(message) ?? draw(passagesOf(message), this.style, this.width);
		this.wrapped.set(message, lines);
		return lines;
	}
}
