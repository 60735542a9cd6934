/** The text of spans that share a line, as prose or as code. */
import type { Line, TextSpan } from "./drawing.ts";
import { isRightToLeft } from "./right-to-left.ts";

const MAX_CODE_COLUMN = 200;
const COMMENT = /^(?:#|%|\/[/*])/;

export function joinSpans(spans: TextSpan[]): string {
	const texts = spans.map(({ text }) => text);
	if (texts.length > 1 && isRightToLeft(texts.join(""))) texts.reverse();
	return texts.join(" ");
}

/** Code is monospaced, but a listing may set its comments and line numbers in another font. */
export function isCode(line: Line): boolean {
	const start = line.length > 1 && isLineNumber(line[0], line[1] as TextSpan) ? 1 : 0;
	const end = line.findIndex(({ pitch }, at) => at >= start && pitch === 0);
	return end < 0 || (end > start && COMMENT.test((line[end] as TextSpan).text));
}

export const isLineNumber = ({ text, size }: TextSpan, code: TextSpan): boolean =>
	size < 0.9 * code.size && /^\d+$/.test(text);

/** Code with its spaces, counted from `margin`, so that indentation and columns hold. */
export function spacedOut(line: Line, margin: number, pitch: number): string {
	let code = "";
	for (const span of line) {
		const column = Math.min(MAX_CODE_COLUMN, Math.round((span.left - margin) / (span.pitch || pitch)));
		code = code.padEnd(Math.max(column, code ? code.length + 1 : 0)) + span.text;
	}
	return code;
}
