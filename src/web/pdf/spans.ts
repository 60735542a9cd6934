/** From a page's characters to spans of text, in the order in which the file draws them. */
import { isDue, type Work } from "../extract/slices.ts";
import { type Drawing, GLYPH_FIELDS, isLevel, type Span, upright } from "./drawing.ts";
import { isRightToLeftCode, toReadingOrder } from "./right-to-left.ts";
import { type Rules, reaches } from "./rules.ts";

interface Glyph extends Omit<Span, "text"> {
	code: number;
	isAfterSpace: boolean;
}

/** Gaps, as shares of the text's size. */
const WORD_GAP = 0.15;
const CELL_GAP = 0.8;
const SLOT_WIDTH = 0.6;
const DOWNWARDS = 270;
/** PDFium's code for a hyphen that ends a line. */
const LINE_END_HYPHEN = 2;
/** Ligatures, Arabic letter shapes, and the radicals that some fonts give for the ideographs that look the same. */
const PRESENTATION_FORMS = /[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+/g;
/** TeX draws an accent, and then its letter under it. */
const ACCENTS = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
const COMBINING_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327";

const isCjk = (code: number): boolean => code >= 0x2e80 && (code < 0xe000 || (code >= 0xfe10 && code < 0xfff0));

export function* readSpans({ glyphs }: Drawing, rulesAt: (angle: number) => Rules): Work<Span[]> {
	const spans: Span[] = [];
	let line: Glyph[] = [];
	let isAfterSpace = false;
	let isListing = false;
	function endLine(): void {
		isListing = isSetInSlots(line) ?? isListing;
		if (isListing) for (const glyph of line) glyph.pitch = SLOT_WIDTH * glyph.size;
		addSpans(line, rulesAt((line[0] as Glyph).angle), spans);
		line = [];
	}
	for (let at = 0; at < glyphs.length; at += GLYPH_FIELDS) {
		if (isDue()) yield;
		// White space has no size.
		if (glyphs[at + 4] === 0) {
			isAfterSpace = true;
			continue;
		}
		const glyph = glyphAt(glyphs, at, isAfterSpace);
		isAfterSpace = false;
		const last = line.at(-1);
		if (last && !isLevel(last, glyph)) endLine();
		line.push(glyph);
	}
	if (line.length > 0) endLine();
	return spans;
}

function glyphAt(glyphs: Float32Array, at: number, isAfterSpace: boolean): Glyph {
	const code = glyphs[at] as number;
	const size = glyphs[at + 4] as number;
	const isVertical = isCjk(code) && (isStacked(glyphs, at, -1) || isStacked(glyphs, at, 1));
	const angle = isVertical ? DOWNWARDS : (glyphs[at + 5] as number);
	const width = isVertical ? size : (glyphs[at + 3] as number);
	const { x, y } = upright(glyphs[at + 1] as number, glyphs[at + 2] as number, angle);
	const pitch = glyphs[at + 6] ? width : 0;
	return { code, left: x, right: x + width, y, size, angle, pitch, isAfterSpace: isAfterSpace && !isVertical };
}

/** Whether the character before (-1) or after (1) is directly above or below, as in vertical writing. */
function isStacked(glyphs: Float32Array, at: number, direction: -1 | 1): boolean {
	let other = at + direction * GLYPH_FIELDS;
	while (glyphs[other + 4] === 0) other += direction * GLYPH_FIELDS;
	const size = glyphs[at + 4] as number;
	const sideways = Math.abs((glyphs[at + 1] as number) - (glyphs[other + 1] as number));
	const drop = direction * ((glyphs[at + 2] as number) - (glyphs[other + 2] as number));
	return glyphs[at + 5] === 0 && sideways < 0.3 * size && drop > 0.5 * size && drop < 1.12 * size;
}

/** Cuts a line at its wide gaps, and where a rule runs through it. */
function addSpans(line: Glyph[], { down }: Rules, spans: Span[]): void {
	// PDFium's order for such a line is neither the drawn one nor the spoken one.
	const isMixed = line.some(({ code }) => isRightToLeftCode(code));
	if (isMixed) line.sort((a, b) => a.left - b.left);
	const walls = down.filter((rule) => reaches(rule, (line[0] as Glyph).y));
	let run: Glyph[] = [];
	let right = 0;
	for (const glyph of line) {
		const last = run.at(-1);
		if (last) {
			const size = Math.max(glyph.size, last.size);
			const gap = glyph.left - right;
			const isWalled = walls.length > 0 && walls.some(({ at }) => startsCell(glyph, last, at));
			if (isMixed) glyph.isAfterSpace = gap > WORD_GAP * size;
			// Listings often set their letters a little apart, which PDFium takes for spaces.
			else if (glyph.pitch && last.pitch && gap >= 0 && gap < 0.7 * glyph.pitch) glyph.isAfterSpace = false;
			if (isWalled || gap > CELL_GAP * size || glyph.left < last.left - 2 * size) {
				spans.push(spanOf(run, isMixed));
				run = [];
			}
		}
		right = run.length > 0 ? Math.max(right, glyph.right) : glyph.right;
		run.push(glyph);
	}
	spans.push(spanOf(run, isMixed));
}

/** Whether `glyph` is the first after the rule at `x`. The text of the cell before may have run over that rule. */
function startsCell(glyph: Glyph, last: Glyph, x: number): boolean {
	const gap = (glyph.left - last.right) / glyph.size;
	if (x > glyph.left + 1) return false;
	if (x > last.right - 1) return gap > 0;
	const changesFont = glyph.pitch > 0 !== last.pitch > 0;
	return x > glyph.left - glyph.size && (gap < -0.2 || changesFont) && !accentOf(last) && glyph.size === last.size;
}

/**
 * LaTeX's listings set a proportional font in slots of one width, which leaves uneven gaps within words.
 * Nothing if the line has too few letters to tell.
 */
function isSetInSlots(line: Glyph[]): boolean | undefined {
	const isSmallLetter = ({ code }: Glyph) => code >= 97 && code <= 122;
	const gaps: number[] = [];
	let touching = 0;
	for (let at = 1; at < line.length && touching < 8; at++) {
		const before = line[at - 1] as Glyph;
		const glyph = line[at] as Glyph;
		if (glyph.code >= 0x370 && glyph.code < 0x2000) return false;
		if (!isSmallLetter(before) || !isSmallLetter(glyph)) continue;
		const gap = (glyph.left - before.right) / glyph.size;
		if (gap < 0.03 || glyph.pitch) touching++;
		else if (gap > 0.06 && gap < 0.2) gaps.push(gap);
	}
	if (touching > gaps.length) return false;
	return gaps.length > 2 + touching && Math.max(...gaps) - Math.min(...gaps) > 0.02 ? true : undefined;
}

function spanOf(run: Glyph[], isMixed: boolean): Span {
	const first = run[0] as Glyph;
	let { right, size, y } = first;
	for (const glyph of run) {
		right = Math.max(right, glyph.right);
		if (glyph.size > size) ({ size, y } = glyph);
	}
	const drawn = isMixed ? toReadingOrder(run.map(withSpace).join("")) : plainText(run);
	const text = drawn.replace(PRESENTATION_FORMS, (forms) => forms.normalize("NFKC")).trim();
	return { text, left: first.left, right, y, size, angle: first.angle, pitch: pitchOf(run) };
}

function characterOf({ code }: Glyph): string {
	if (code === LINE_END_HYPHEN) return "-";
	return code < 32 || code > 0x10ffff ? "" : String.fromCodePoint(code);
}

const withSpace = (glyph: Glyph): string => (glyph.isAfterSpace ? " " : "") + characterOf(glyph);

function plainText(run: Glyph[]): string {
	let text = "";
	let last: Glyph | undefined;
	for (const glyph of run) {
		const character = characterOf(glyph);
		const accent = last && glyph.left < (last.left + last.right) / 2 ? accentOf(last) : undefined;
		if (accent) text = text.slice(0, -1) + (character + accent).normalize();
		else if (last && isExponent(glyph, last)) text += `^${character}`;
		else text += withSpace(glyph);
		last = glyph;
	}
	return text;
}

const accentOf = ({ code }: Glyph): string | undefined => COMBINING_ACCENTS[ACCENTS.indexOf(String.fromCharCode(code))];

/** Without a mark, 10⁶ would read as 106. */
function isExponent(glyph: Glyph, base: Glyph): boolean {
	const isRaised = glyph.size < 0.9 * base.size && base.y - glyph.y > 0.2 * base.size;
	return isRaised && glyph.left - base.right < WORD_GAP * base.size && /[\d−+-]/.test(characterOf(glyph));
}

/** Only ASCII tells: CJK fonts are all monospaced, and code takes its other characters from any font. */
function pitchOf(run: Glyph[]): number {
	let pitch = Number.POSITIVE_INFINITY;
	let ascii = 0;
	for (const glyph of run) {
		if (glyph.code > 126) continue;
		if (glyph.pitch <= 0) return 0;
		pitch = Math.min(pitch, glyph.pitch);
		ascii++;
	}
	return ascii * 2 >= run.length ? pitch : 0;
}
