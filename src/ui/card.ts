/** How every tool looks in the transcript: one line for the call, a few for the result, and all of it when expanded. */
import type { AgentToolResult, Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { type Fields, isRecord } from "../core/args.ts";
import { safeLine, safeText, textOf } from "../core/text.ts";
import { fit, type Style } from "./frame.ts";

const COLLAPSED_LINES = 4;

export type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

export interface CardBody {
	/** Styled lines that are always shown, each cut to the width unless `wrap` is set. Make outside text safe first. */
	lines: string[];
	wrap?: boolean;
	/** Styled text for the end of the call's line. With no `lines`, the collapsed card is that one line. */
	afterCall?: string;
	/** Raw text that is shown when the card is expanded. */
	more?: string;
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

function plainBody(text: string, style: Style, expanded: boolean, isError: boolean): CardBody {
	const start = text.slice(0, 600).split("\n").slice(0, COLLAPSED_LINES).join("\n");
	const color = isError ? "error" : "toolOutput";
	const lines = safeText(expanded ? text : start).split("\n");
	const more = !expanded && start.length < text.trimEnd().length ? text : undefined;
	return { lines: text ? lines.map((line) => style.fg(color, line)) : [], wrap: true, more };
}

/** Draws a body; `expandHint` is undefined when the card is expanded. */
export function drawBody({ lines, wrap, more }: CardBody, theme: Theme, width: number, expandHint?: string): string[] {
	const shown = lines.flatMap((line) => (wrap || !expandHint ? wrapTextWithAnsi(line, width) : [fit(line, width)]));
	if (!more) return shown;
	if (!expandHint) {
		return shown.concat(wrapTextWithAnsi(safeText(more), width).map((line) => theme.fg("toolOutput", line)));
	}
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
				const body = own() ?? plainBody(text, theme, expanded, context.isError);
				if (!expanded && (body.afterCall || card.quiet) && body.lines.length === 0) return [];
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
