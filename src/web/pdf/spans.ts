/** From a page's characters to spans of text, in the order in which the file draws them. */
import { isDue, type Work } from "../extract/slices.ts";
import { type Drawing, isLevel, PIECE_FIELDS, shareOf, type TextSpan, upright } from "./drawing.ts";
import { hasRightToLeft, toReadingOrder } from "./right-to-left.ts";
import { type Rules, reaches } from "./rules.ts";

interface Piece extends TextSpan {
	isAfterSpace: boolean;
}

/** Gaps, as shares of the text's size. */
const WORD_GAP = 0.15;
const CELL_GAP = 0.8;
const SLOT_WIDTH = 0.6;
const DOWNWARDS = 270;
/** Ligatures, Arabic letter shapes, and the radicals that some fonts give for the ideographs that look the same. */
const PRESENTATION_FORMS = /[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+/g;
/** TeX draws an accent, and then its letter under it. */
const ACCENTS = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
const COMBINING_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327";

const CJK_CHARACTER = /^[\u2e80-\udfff\ufe10-\uffef]$|^[\u{20000}-\u{3ffff}]$/u;

export function* readSpans(drawing: Drawing, rulesAt: (angle: number) => Rules): Work<TextSpan[]> {
	const spans: TextSpan[] = [];
	let line: Piece[] = [];
	let isListing = false;
	function endLine(): void {
		isListing = isSetInSlots(line) ?? isListing;
		if (isListing) for (const piece of line) piece.pitch = SLOT_WIDTH * piece.size;
		addSpans(line, rulesAt((line[0] as Piece).angle), isListing, spans);
		line = [];
	}
	for (let at = 0; at < drawing.pieces.length; at += PIECE_FIELDS) {
		if (isDue()) yield;
		const piece = pieceAt(drawing, at);
		const last = line.at(-1);
		if (last && !isLevel(last, piece)) endLine();
		line.push(piece);
	}
	if (line.length > 0) endLine();
	return spans;
}

function pieceAt({ text: all, pieces }: Drawing, at: number): Piece {
	const field = (index: number) => pieces[at + index] as number;
	const text = all.slice(field(0), field(1));
	const size = field(5);
	const isVertical = CJK_CHARACTER.test(text) && (isStacked(pieces, at, -1) || isStacked(pieces, at, 1));
	const angle = isVertical ? DOWNWARDS : field(6);
	const { x, y } = upright(field(2), field(3), angle);
	const right = x + (isVertical ? size : field(4));
	return { text, left: x, right, y, size, angle, pitch: field(7), isAfterSpace: field(8) === 1 && !isVertical };
}

/** Whether the piece before (-1) or after (1) is directly above or below, as in vertical writing. */
function isStacked(pieces: Float32Array, at: number, direction: -1 | 1): boolean {
	const other = at + direction * PIECE_FIELDS;
	const size = pieces[at + 5] as number;
	const sideways = Math.abs((pieces[at + 2] as number) - (pieces[other + 2] as number));
	const drop = direction * ((pieces[at + 3] as number) - (pieces[other + 3] as number));
	return pieces[at + 6] === 0 && sideways < 0.3 * size && drop > 0.5 * size && drop < 1.12 * size;
}

/** Cuts a line at its wide gaps, and where a rule runs through it. */
function addSpans(line: Piece[], { down }: Rules, isListing: boolean, spans: TextSpan[]): void {
	// PDFium's order for such a line is neither the drawn one nor the spoken one.
	const isMixed = line.some(({ text }) => hasRightToLeft(text));
	if (isMixed) line.sort((a, b) => a.left - b.left);
	const slack = isListing ? 0.42 : 0.18;
	const walls = down.filter((rule) => reaches(rule, (line[0] as Piece).y));
	let run: Piece[] = [];
	let right = 0;
	for (const piece of line) {
		const last = run.at(-1);
		if (last) {
			const size = Math.max(piece.size, last.size);
			const gap = piece.left - right;
			const isWalled = walls.length > 0 && walls.some(({ at }) => startsCell(piece, last, at));
			if (isMixed) piece.isAfterSpace = gap > WORD_GAP * size;
			// Listings often set their letters a little apart, which PDFium takes for spaces.
			else if (piece.pitch && last.pitch && gap >= 0 && gap < slack * size) piece.isAfterSpace = false;
			if (isWalled || gap > CELL_GAP * size || gap < -2 * size) {
				spans.push(spanOf(run, isMixed));
				run = [];
			}
		}
		right = run.length > 0 ? Math.max(right, piece.right) : piece.right;
		run.push(piece);
	}
	spans.push(spanOf(run, isMixed));
}

/** Whether `piece` is the first after the rule at `x`. The text of the cell before may have run over that rule. */
function startsCell(piece: Piece, last: Piece, x: number): boolean {
	const gap = (piece.left - last.right) / piece.size;
	if (x > piece.left + 1) return false;
	if (x > last.right - 1) return gap > 0;
	const changesFont = piece.pitch > 0 !== last.pitch > 0;
	const startsAtRule = x > piece.left - piece.size;
	const overlapsLast = gap < -0.2;
	const isAccentOrScript = accentOf(last) || piece.size !== last.size;
	return startsAtRule && (overlapsLast || changesFont) && !isAccentOrScript;
}

/**
 * LaTeX's listings set a proportional font in slots of one width, which leaves uneven gaps within words.
 * Nothing if the line does not tell.
 */
function isSetInSlots(line: Piece[]): boolean | undefined {
	const gaps: number[] = [];
	let length = 0;
	for (const [at, piece] of line.entries()) {
		const before = line[at - 1];
		length += piece.text.length;
		if (piece.pitch || hasRightToLeft(piece.text)) return false;
		if (!before || !/^[a-z]{2}$/.test(before.text.slice(-1) + piece.text.charAt(0))) continue;
		const gap = (piece.left - before.right) / piece.size;
		if (gap > 0.06 && gap < 0.18) gaps.push(gap);
	}
	if (gaps.length === 0) return line.some(({ text }) => /[a-z]{5}/.test(text)) ? false : undefined;
	const widest = gaps.reduce((a, b) => Math.max(a, b));
	// The spaces of a tight line of prose are as narrow, but all alike, except after a letter that sticks out.
	const isAlike = gaps.length > 3 && shareOf(gaps, (gap) => widest - gap < 0.002) > 0.5;
	const hasWords = length > 3 * line.length;
	if (isAlike && hasWords) return undefined;
	const isUneven = gaps.some((gap) => Math.abs(gap - (gaps[0] as number)) > 0.01);
	return isUneven && gaps.length > Math.max(1, length / 12) ? true : undefined;
}

function spanOf(run: Piece[], isMixed: boolean): TextSpan {
	const first = run[0] as Piece;
	let { right, size, y } = first;
	for (const piece of run) {
		right = Math.max(right, piece.right);
		if (piece.size > size) ({ size, y } = piece);
	}
	const drawn = isMixed ? toReadingOrder(run.map(withSpace).join("")) : plainText(run);
	const text = drawn.replace(PRESENTATION_FORMS, (forms) => forms.normalize("NFKC")).trim();
	return { text, left: first.left, right, y, size, angle: first.angle, pitch: pitchOf(run) };
}

const withSpace = ({ text, isAfterSpace }: Piece): string => (isAfterSpace ? ` ${text}` : text);

function plainText(run: Piece[]): string {
	let text = "";
	let last: Piece | undefined;
	for (const piece of run) {
		const accent = last && piece.left < (last.left + last.right) / 2 ? accentOf(last) : undefined;
		if (accent) text = text.slice(0, -1) + (piece.text.charAt(0) + accent).normalize() + piece.text.slice(1);
		else if (last && isExponent(piece, last)) text += `^${piece.text}`;
		else text += withSpace(piece);
		last = piece;
	}
	return text;
}

const accentOf = ({ text }: Piece): string | undefined => text && COMBINING_ACCENTS[ACCENTS.indexOf(text)];

/** Without a mark, 10⁶ would read as 106. */
function isExponent(piece: Piece, base: Piece): boolean {
	const isRaised = piece.size < 0.9 * base.size && base.y - piece.y > 0.2 * base.size;
	return isRaised && piece.left - base.right < WORD_GAP * base.size && /^[\d−+-]/.test(piece.text);
}

/** Only ASCII tells: CJK fonts are all monospaced, and code takes its other characters from any font. */
function pitchOf(run: Piece[]): number {
	let pitch = Number.POSITIVE_INFINITY;
	let ascii = 0;
	let length = 0;
	for (const piece of run) {
		const count = piece.text.replace(/[^ -~]+/g, "").length;
		length += piece.text.length;
		if (count === 0) continue;
		if (piece.pitch <= 0) return 0;
		pitch = Math.min(pitch, piece.pitch);
		ascii += count;
	}
	return ascii > 0 && ascii * 2 >= length ? pitch : 0;
}
