/** A page as page.mjs reads it, and the geometry that the steps after it share. Lengths are in points. */

export interface Drawing {
	text: string;
	/**
	 * For each character, or run of them with ordinary gaps: its start and end in `text`, x, y, width, size, angle and
	 * pitch, and 1 if a space comes before it.
	 */
	pieces: Float32Array;
	/** How many of the characters are a guess, as their font does not name them. */
	guessed: number;
	/** It has an image and no text, as a scan does. */
	isPicture: boolean;
	/** What its form holds, as `label: value`. */
	fields: string[];
	/** For each straight line: the x and y of one end, then of the other. */
	strokes: Float32Array;
}

export const PIECE_FIELDS = 9;

export interface Extent {
	left: number;
	right: number;
}

/** Text on one baseline with no wide gap: a line of prose, or of a cell. It is placed as {@link upright} does. */
export interface TextSpan extends Extent {
	text: string;
	y: number;
	size: number;
	/** Degrees, anticlockwise. */
	angle: number;
	/** The width of a character if the text is monospaced, and else 0. */
	pitch: number;
}

/** Spans on one baseline, from left to right. */
export type Line = [TextSpan, ...TextSpan[]];

/** Where a point is once the page is turned so that text at `angle` is level. `y` then grows downwards. */
export function upright(x: number, y: number, angle: number): { x: number; y: number } {
	if (angle === 0) return { x, y: -y };
	const cos = Math.cos((angle * Math.PI) / 180);
	const sin = Math.sin((angle * Math.PI) / 180);
	return { x: x * cos + y * sin, y: x * sin - y * cos };
}

/** Raised and lowered text is on its line too. */
export function isLevel(a: Pick<TextSpan, "y" | "size" | "angle">, b: Pick<TextSpan, "y" | "size" | "angle">): boolean {
	return a.angle === b.angle && Math.abs(a.y - b.y) <= 0.5 * Math.max(a.size, b.size);
}

/** Not a bullet, an ornament or a currency sign. */
export const isWord = ({ text }: TextSpan): boolean => /[\p{L}\p{N}]/u.test(text);

export const middleOf = ({ left, right }: Extent): number => (left + right) / 2;

export const overlaps = (a: Extent, b: Extent): boolean => a.left < b.right && b.left < a.right;

/** Whether both are set to the same left edge, right edge or middle. */
export function linesUp(a: Extent, b: Extent): boolean {
	return [a.left - b.left, a.right - b.right, middleOf(a) - middleOf(b)].some((offset) => Math.abs(offset) < 2);
}

/** Joins the spans that follow each other on one baseline. */
export function linesInOrder(spans: TextSpan[]): Line[] {
	const lines: Line[] = [];
	for (const span of spans) {
		const line = lines.at(-1);
		if (line && isLevel(line[0], span)) line.push(span);
		else lines.push([span]);
	}
	for (const line of lines) line.sort((a, b) => a.left - b.left);
	return lines;
}

export const linesFromTop = (spans: TextSpan[]): Line[] => linesInOrder(spans.toSorted((a, b) => a.y - b.y));

/** The share of `items` that pass, from 0 to 1. */
export function shareOf<Item>(items: Item[], passes: (item: Item, index: number) => boolean): number {
	return items.filter(passes).length / (items.length || 1);
}
