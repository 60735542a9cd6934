/** How every tool looks in the transcript: one line for the call, a few for the result, and all of it when expanded. */
import type { AgentToolResult, Theme, ThemeColor, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { type Fields, fieldsIn, isRecord } from "../core/args.ts";
import { summaryOf } from "../core/errors.ts";
import { errorMessage, safeLine, safeText, shorten, textOf } from "../core/text.ts";
import { fit, type Style } from "./frame.ts";

const COLLAPSED_LINES = 4;
const MAX_EXCERPT_CHARS = 600;

type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

export interface CardBody {
	/** Styled lines that are always shown, each cut to the width unless `wrap` is set. Make outside text safe first. */
	lines: string[] | ((width: number) => string[]);
	wrap?: boolean;
	/** Styled text for the end of the call's line. With no `lines`, the collapsed card is that one line. */
	afterCall?: string;
	/** Raw text that is shown when the card is expanded. */
	more?: string;
	/** The expanded card shows the result's text, as the model got it, in place of `lines`. */
	expandsToText?: boolean;
	/** Styled lines that take the place of `lines` when the card is expanded. */
	expanded?(width: number): string[];
}

export interface Card<Details> {
	title: string;
	/** Raw text after the title. `args` is what the model sent, unchecked and perhaps still arriving. */
	call(args: Fields): string;
	/** The tool's `prepareArguments`. Pi gives its errors no details, so a failed call's card runs it again. */
	prepare?(args: unknown): unknown;
	/** The call's line says it all: a success without details shows nothing more, and a body without `lines` no hint. */
	quiet?: boolean;
	/** Called when the result has details. Without them, or on undefined, the card shows the start of the text. */
	result?(details: Details, style: Style): CardBody | undefined;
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

export function textLines(text: string, style: Style, color: ThemeColor): string[] {
	const lines = text ? safeText(text).split("\n") : [];
	return lines.map((line) => style.fg(color, line));
}

/** The first lines of `excerpt`, which expand to all of `text`. Both are raw. */
function excerptBody(excerpt: string, text: string, style: Style, color: ThemeColor): CardBody {
	const start = shorten(excerpt.trim(), MAX_EXCERPT_CHARS).split("\n").slice(0, COLLAPSED_LINES).join("\n");
	const isCut = start !== text.trim();
	const expanded = isCut ? () => textLines(text, style, color) : undefined;
	return { lines: textLines(start, style, color), wrap: true, expanded };
}

/** What to show of a call that failed without details: the fault in its arguments, or Pi's or a gate's first paragraph. */
function refusalOf<Details>(card: Card<Details>, args: unknown, text: string): string {
	try {
		card.prepare?.(structuredClone(args));
	} catch (error) {
		if (errorMessage(error) === text) return summaryOf(error);
	}
	return text.trim().split("\n\n", 1).join();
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
				const summary = card.call(fieldsIn(args));
				const shown = safeLine(expanded ? summary : summary.slice(0, width * 8));
				const line = `${theme.fg("toolTitle", theme.bold(card.title))} ${theme.fg("accent", shown)}`;
				const after: string | undefined = state?.afterCall?.();
				if (expanded) return wrapTextWithAnsi(after ? `${line} ${after}` : line, width);
				return [after ? fitBoth(line, after, width) : fit(line, width)];
			}),
		renderResult({ content, details }: AgentToolResult<unknown>, { expanded }, theme, context) {
			const text = textOf(content);
			const own = (): CardBody | undefined => ownBody(card, details, text, theme);
			const plain = (): CardBody =>
				context.isError
					? excerptBody(refusalOf(card, context.args, text), text, theme, "error")
					: excerptBody(text, text, theme, "toolOutput");
			// Pi makes both components before it draws either, and they share `state`.
			if (context.state) context.state.afterCall = () => own()?.afterCall;
			return drawn((width) => {
				if (card.quiet && !details && !context.isError) return [];
				const body = own() ?? plain();
				const isEmpty = Array.isArray(body.lines) && body.lines.length === 0;
				if (!expanded && (body.afterCall || card.quiet) && isEmpty) return [];
				const hint = theme.fg("dim", `(${context.keyText("app.tools.expand")} to expand)`);
				return drawBody(body, theme, width, expanded ? undefined : hint);
			});
		},
	};
}

/** The body that `details` give. `text` is only for expanding to. */
function ownBody<Details>(card: Card<Details>, details: unknown, text: string, style: Style): CardBody | undefined {
	if (!isRecord(details) || Object.keys(details).length === 0) return undefined;
	if (typeof details.failure === "string") return excerptBody(details.failure, text, style, "error");
	try {
		const body = card.result?.(details as Details, style);
		return body?.expandsToText ? { ...body, expanded: () => textLines(text, style, "toolOutput") } : body;
	} catch {
		// A resumed session can hold results of another extension's tool of the same name. Their text is still right.
		return undefined;
	}
}
