/** Markdown's code fences: writing one that its code cannot close, and finding those in a text. */

/** A line that is a fence, perhaps inside a list or quote. */
const FENCE_LINE = /^[ \t>]{0,40}(?:(?:[-*+]|\d{1,9}\.) +)?(`{3,}|~{3,})(.*)/gm;

export interface Span {
	start: number;
	end: number;
}

/** A run of at least `atLeast` backticks that is longer than any in `code`. */
export function backticksFor(code: string, atLeast: number): string {
	let length = atLeast;
	for (const [run] of code.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
	return "`".repeat(length);
}

export function fenced(code: string, language = ""): string {
	const fence = backticksFor(code, 3);
	return `${fence}${language}\n${code}\n${fence}`;
}

/** The fenced blocks of `text` in order, their fence lines included, and where one starts that is never closed. */
export function findFences(text: string): { closed: Span[]; openAt?: number } {
	const closed: Span[] = [];
	let open: { start: number; fence: string } | undefined;
	for (const { 0: line, 1: fence = "", 2: rest = "", index } of text.matchAll(FENCE_LINE)) {
		if (!open) {
			if (!rest.includes("`")) open = { start: index, fence };
		} else if (fence.startsWith(open.fence) && !rest.trim()) {
			closed.push({ start: open.start, end: index + line.length });
			open = undefined;
		}
	}
	return { closed, openAt: open?.start };
}
