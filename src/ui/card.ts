/** How every tool looks in the transcript: one line for the call, a few for the result, and all of it when expanded. */
import type { AgentToolResult, Theme, ThemeColor, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { type Fields, isRecord } from "../core/args.ts";
import { safeLine, safeText, shorten, textOf } from "../core/text.ts";
import { fit, type Style } from "./frame.ts";

const COLLAPSED_LINES = 4;
const MAX_EXCERPT_CHARS = 600;
/** Outside quotes, which may hold a provider's or a server's words. */
const SENTENCE_END = /(?<=[.!?])\s+(?=[A-Z"/])(?=[^"]*(?:"[^"]*"[^"]*)*$)/;
/** What follows is a server's own output, whose end tends to say why. */
const QUOTE_HEADING = "\nIts last output:\n";
const QUOTED_LINES = 2;
const LIST_ITEM = /^\s*- /;
/** A slash command, or a setting to change. */
const FOR_THE_USER = /(^|\s)\/(mcp|subagents|essentials|model|login)\b|\b[Tt]he user can\b/;
const THE_USER = /\b[Tt]he user(?= (?:can|cancelled|declined|sent|to run)\b)/g;

export type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

export interface CardBody {
	/** Styled lines that are always shown, each cut to the width unless `wrap` is set. Make outside text safe first. */
	lines: string[] | ((width: number) => string[]);
	wrap?: boolean;
	/** Styled text for the end of the call's line. With no `lines`, the collapsed card is that one line. */
	afterCall?: string;
	/** Raw text that is shown when the card is expanded. */
	more?: string;
	/** Styled lines that take the place of `lines` when the card is expanded. */
	expanded?(width: number): string[];
}

export interface Card<Details> {
	title: string;
	/** Raw text after the title. `args` is what the model sent, unchecked and perhaps still arriving. */
	call(args: Fields): string;
	/** The call's line says it all: a success without details shows nothing more, and a body without `lines` no hint. */
	quiet?: boolean;
	/** Called when the result has details. Without them, or on undefined, the card shows the start of the text. */
	result?(details: Details, style: Style, text: string): CardBody | undefined;
}

/** A component that runs `draw` only when the width or theme has changed. */
export function drawn(draw: (width: number) => string[]): Component {
	let last: { width: number; lines: string[] } | undefined;
	return {
		render(width) {
			if (last?.width !== width) last = { width, lines: draw(width) };
			return last.lines;
		},
		invalidate() {
			last = undefined;
		},
	};
}

/**
 * What the user needs of a message that was written for the model. Such a message gives its cause first, and then
 * tells the model what to do. So the first sentence stays, with a list under it and whatever the user could do.
 */
export function forUser(message: string): string {
	const [own = "", quoted = ""] = message.split(QUOTE_HEADING);
	const lines = safeText(shorten(own, MAX_EXCERPT_CHARS)).trim().split("\n");
	const kept = lines.map((line, index) => {
		const opensWithCause = index === 0 || LIST_ITEM.test(line) || (index === 1 && lines[0]?.endsWith(":"));
		const sentences = line.split(SENTENCE_END);
		return sentences.filter((sentence, at) => (opensWithCause && at === 0) || FOR_THE_USER.test(sentence)).join(" ");
	});
	const cause = kept.filter(Boolean).join("\n");
	const direct = cause.replace(THE_USER, (words) => (words.startsWith("T") ? "You" : "you"));
	const lastOutput = safeText(quoted.slice(-MAX_EXCERPT_CHARS)).split("\n").slice(-QUOTED_LINES);
	return `${direct}\n${lastOutput.join("\n")}`.trimEnd();
}

export function textLines(text: string, style: Style, color: ThemeColor): string[] {
	const lines = text ? safeText(text).split("\n") : [];
	return lines.map((line) => style.fg(color, line));
}

/** The first lines of `excerpt`, which expand to all of `text`. Both are raw. */
export function excerptBody(excerpt: string, text: string, style: Style, color: ThemeColor): CardBody {
	const start = excerpt.split("\n").slice(0, COLLAPSED_LINES).join("\n");
	const isCut = start.length < text.trim().length;
	const expanded = isCut ? () => textLines(text, style, color) : undefined;
	return { lines: textLines(start, style, color), wrap: true, expanded };
}

/** Pi keeps only the message of an error that a tool throws or a gate gives, so its card has no details to read. */
function plainBody(text: string, style: Style, isError: boolean): CardBody {
	if (isError) return excerptBody(forUser(text), text, style, "error");
	return excerptBody(text.slice(0, MAX_EXCERPT_CHARS), text, style, "toolOutput");
}

/** Draws a body; `expandHint` is undefined when the card is expanded. */
export function drawBody(body: CardBody, theme: Theme, width: number, expandHint?: string): string[] {
	const { wrap, more, expanded } = body;
	const source = !expandHint && expanded ? expanded : body.lines;
	const lines = Array.isArray(source) ? source : source(width);
	const shown = lines.flatMap((line) => (wrap || !expandHint ? wrapTextWithAnsi(line, width) : [fit(line, width)]));
	if (!expandHint) {
		const rest = more ? wrapTextWithAnsi(safeText(more), width) : [];
		return shown.concat(rest.map((line) => theme.fg("toolOutput", line)));
	}
	if (!more && !expanded) return shown;
	const joined = wrapTextWithAnsi(`${shown.at(-1) ?? ""} ${expandHint}`, width);
	return joined.length === 1 ? [...shown.slice(0, -1), ...joined] : [...shown, fit(expandHint, width)];
}

/** Two texts on one line. When room is short, the first keeps two thirds of it. */
function fitBoth(first: string, second: string, width: number): string {
	const kept = Math.min(visibleWidth(second) + 1, Math.floor(width / 3));
	return fit(`${fit(first, width - kept)} ${second}`, width);
}

export function toolCard<Details>(card: Card<Details>): Required<Renderers> {
	return {
		renderCall: (args, theme, { expanded, state }) =>
			drawn((width) => {
				const summary = card.call(isRecord(args) ? args : {});
				const shown = safeLine(expanded ? summary : summary.slice(0, width * 8));
				const line = `${theme.fg("toolTitle", theme.bold(card.title))} ${theme.fg("accent", shown)}`;
				const after: string | undefined = state?.afterCall?.();
				if (expanded) return wrapTextWithAnsi(after ? `${line} ${after}` : line, width);
				return [after ? fitBoth(line, after, width) : fit(line, width)];
			}),
		renderResult({ content, details }: AgentToolResult<unknown>, { expanded }, theme, context) {
			const text = textOf(content);
			const own = (): CardBody | undefined => ownBody(card, details, theme, text);
			// Pi makes both components before it draws either, and they share `state`.
			if (context.state) context.state.afterCall = () => own()?.afterCall;
			return drawn((width) => {
				if (card.quiet && !details && !context.isError) return [];
				const body = own() ?? plainBody(text, theme, context.isError);
				const isEmpty = Array.isArray(body.lines) && body.lines.length === 0;
				if (!expanded && (body.afterCall || card.quiet) && isEmpty) return [];
				const hint = theme.fg("dim", `(${context.keyText("app.tools.expand")} to expand)`);
				return drawBody(body, theme, width, expanded ? undefined : hint);
			});
		},
	};
}

function ownBody<Details>(card: Card<Details>, details: unknown, style: Style, text: string): CardBody | undefined {
	if (!isRecord(details) || Object.keys(details).length === 0) return undefined;
	try {
		return card.result?.(details as Details, style, text);
	} catch {
		// A resumed session can hold results of another extension's tool of the same name. Their text is still right.
		return undefined;
	}
}
