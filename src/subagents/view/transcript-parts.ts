/** A child's conversation as pieces of text, for the inspector to draw and for a Herdr pane. */
import type { Message, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { fieldsIn, ifText, isRecord } from "../../core/args.ts";
import { plural, safeText, shorten, textOf } from "../../core/text.ts";
import { describeCall } from "../children/child.ts";
import { SHELLS } from "../tools/place.ts";

/** The lines that are kept from the start and the end of a text. */
type Kept = [start: number, end: number];

const KEPT = {
	result: [3, 0],
	/** A test run's verdict comes last. */
	command: [0, 10],
	diff: [20, 0],
	/** A failed check comes back as a prompt. */
	prompt: [6, 10],
	/** Even when expanded, so that a frame stays quick. */
	whole: [1500, 500],
} satisfies Record<string, Kept>;
const MAX_LINE_CHARS = 1000;
const MAX_WHOLE_LINE_CHARS = 20_000;

export interface TranscriptPart {
	text: string;
	/** `line` is cut to the width. The others wrap. */
	form: "line" | "text" | "markdown" | "diff";
	color?: ThemeColor;
	indented?: boolean;
}

function excerpt(text: string, kept: Kept, expanded: boolean): string {
	const [start, end] = expanded ? KEPT.whole : kept;
	const lines = text.trimEnd().split("\n");
	const cut = lines.length - start - end;
	if (cut > 1) lines.splice(start, cut, `… ${plural(cut, start === 0 ? "earlier line" : "more line")}`);
	return safeText(lines.map((line) => shorten(line, expanded ? MAX_WHOLE_LINE_CHARS : MAX_LINE_CHARS)).join("\n"));
}

export function promptPart(text: string, expanded: boolean, color: ThemeColor = "accent"): TranscriptPart {
	return { form: "text", color, text: `› ${excerpt(text, KEPT.prompt, expanded)}` };
}

export function callPart(sign: string, name: string, args: unknown, expanded: boolean): TranscriptPart {
	const color = sign === "✗" ? "error" : "muted";
	if (!expanded) return { form: "line", color, text: `${sign} ${describeCall(name, args)}` };
	const { content, edits, ...shown } = fieldsIn(args);
	const values = Object.entries(shown).map(([key, value], index) =>
		index === 0 && typeof value === "string" ? value : `${key}: ${JSON.stringify(value)}`,
	);
	return { form: "text", color, text: excerpt(`${sign} ${name} ${values.join(", ")}`, KEPT.whole, true) };
}

export function outputPart(text: string, isCommand: boolean, expanded: boolean): TranscriptPart {
	const shown = excerpt(text, isCommand ? KEPT.command : KEPT.result, expanded);
	return { form: expanded ? "text" : "line", color: "dim", indented: true, text: shown };
}

/** What an edit or a write changed, in the form of Pi's diffs. */
function diffOf({ toolName, details, isError }: ToolResultMessage, call: ToolCall | undefined): string | undefined {
	if (isError) return undefined;
	if (isRecord(details) && typeof details.diff === "string") return details.diff;
	const content = call?.arguments.content;
	if (toolName !== "write" || typeof content !== "string") return undefined;
	const lines = content.trimEnd().split(/\r?\n/);
	return lines.map((line, index) => `+${String(index + 1).padStart(String(lines.length).length)} ${line}`).join("\n");
}

/** The calls of the last reply before message number `index`. */
export function callsBefore(messages: Message[], index: number): ToolCall[] {
	let at = index - 1;
	while (messages[at]?.role === "toolResult") at--;
	const reply = messages[at];
	return reply?.role === "assistant" ? reply.content.filter((part) => part.type === "toolCall") : [];
}

/** A call is shown with its result, and not with the reply that made it, so that parallel calls stay paired. */
export function partsOf(messages: Message[], index: number, expanded = false): TranscriptPart[] {
	const message = messages[index];
	if (!message || message.role === "system") return [];
	const text = textOf(message.content);
	if (message.role === "user") return [promptPart(text, expanded)];
	if (message.role === "assistant") return text.trim() ? [{ form: "markdown", text: safeText(text).trim() }] : [];

	const call = callsBefore(messages, index).find(({ id }) => id === message.toolCallId);
	const head = callPart(message.isError ? "✗" : "→", message.toolName, call?.arguments, expanded);
	const diff = diffOf(message, call);
	if (diff) return [head, { form: "diff", indented: true, text: excerpt(diff, KEPT.diff, expanded) }];
	const failure = ifText(fieldsIn(message.details).failure);
	const shown = failure && !expanded ? failure : text;
	return [head, outputPart(shown, SHELLS.includes(message.toolName), expanded)];
}
