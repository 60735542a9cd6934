/** Reads a page's characters, and joins those that plainly belong together, so that the main thread has less to do. */
import { isUtf8 } from "node:buffer";
import { api, double, float, scratch, string } from "./pdfium.mjs";

export const CJK = /[\u2e80-\ud7ff]/;
const FIXED_PITCH_FLAG = 1;
/** PDFium's code for a hyphen that ends a line. */
const LINE_END_HYPHEN = 2;
const MONOSPACED_NAME = /mono(?!type)|courier|consol|menlo|typewriter|(?:cm|sf|tx)\w{0,2}tt/i;

const monospacedByName = new Map();

/** Call it after each PDF, as the next may give the same names to other fonts. */
export const forgetFonts = () => monospacedByName.clear();

/** `pieces` are as drawing.ts describes them, with their text `object`. `start` and `end` are offsets in `text`. */
export function readCharacters(page, maxChars) {
	const source = api.FPDFText_LoadPage(page);
	const count = Math.max(0, api.FPDFText_CountChars(source));
	if (count > maxChars) throw new Error("too many characters");
	const { FPDFText_GetUnicode, FPDFText_GetTextObject, FPDFText_GetLooseCharBox } = api;
	const units = new Uint16Array(2 * count);
	const fonts = new Map();
	const pieces = [];
	let length = 0;
	let style;
	let open;
	let isAfterSpace = false;
	for (let index = 0; index < count; index++) {
		const code = FPDFText_GetUnicode(source, index);
		if (code === 32 || code === 10 || code === 13) {
			isAfterSpace = true;
			continue;
		}
		const object = FPDFText_GetTextObject(source, index);
		if (object !== style?.object) {
			style = readStyle(source, index, object, fonts);
			open = undefined;
		}
		FPDFText_GetLooseCharBox(source, index, scratch);
		const mayJoin = style.angle === 0 && !needsOwnPlace(code);
		if (open && mayJoin && follows((float(0) - open.x - open.width) / style.size, isAfterSpace, style)) {
			if (isAfterSpace) units[length++] = 32;
			open.width = float(2) - open.x;
			// A box grows to hold a letter that sticks out, so the narrowest is the true one.
			if (open.pitch) open.pitch = Math.min(open.pitch, float(2) - float(0));
		} else {
			open = startPiece(source, index, style, length, isAfterSpace);
			pieces.push(open);
		}
		length = append(code, units, length);
		open.end = length;
		if (!mayJoin) open = undefined;
		isAfterSpace = false;
	}
	api.FPDFText_ClosePage(source);
	const text = Buffer.from(units.buffer, 0, 2 * length).toString("utf16le");
	return { text: pieces.some(({ isGuess }) => isGuess) ? withUtf8Read(text, pieces) : text, pieces };
}

/**
 * The text with its UTF-8 pieces decoded, and `pieces` moved to match. PDFium lacks encodings such as UniJIS-UTF8-H,
 * and gives each two of their bytes as one guessed character.
 */
function withUtf8Read(text, pieces) {
	let result = "";
	for (const piece of pieces) {
		const given = text.slice(piece.start, piece.end);
		const bytes = Buffer.from(given, "utf16le").swap16();
		const decoded = piece.isGuess && isUtf8(bytes) ? bytes.toString().replaceAll("\0", "") : "";
		const isDecoded = CJK.test(decoded);
		piece.isGuess &&= !isDecoded;
		piece.start = result.length;
		result += isDecoded ? decoded : given;
		piece.end = result.length;
	}
	return result;
}

/** Accents may stand over a letter, and right-to-left letters are put in order by their places. */
function needsOwnPlace(code) {
	if (code < 0xa8) return code === 0x60;
	if (code < 0x590)
		return code === 0xa8 || code === 0xaf || code === 0xb4 || code === 0xb8 || (code >= 0x2c6 && code <= 0x2dd);
	return code <= 0x8ff || (code >= 0xfb1d && code <= 0xfefc);
}

/** Whether a gap, as a share of the text's size, is an ordinary one between letters or words. */
function follows(gap, isAfterSpace, { isMonospaced }) {
	if (!isAfterSpace) return gap > -0.25 && gap < 0.2;
	return isMonospaced ? gap > 0.45 && gap < 0.65 : gap > 0.21 && gap < 0.45;
}

function append(code, units, length) {
	if (code >= 32 && code <= 0xffff) units[length++] = code;
	else if (code === LINE_END_HYPHEN) units[length++] = 45;
	else if (code > 0xffff && code <= 0x10ffff) {
		const pair = String.fromCodePoint(code);
		units[length++] = pair.charCodeAt(0);
		units[length++] = pair.charCodeAt(1);
	}
	return length;
}

/** The character's box must be at `scratch`. */
function startPiece(source, index, { object, size, angle, cos, sin, isMonospaced }, start, isAfterSpace) {
	const farX = float(cos < 0 ? 0 : 2);
	const farY = float(sin < 0 ? 3 : 1);
	api.FPDFText_GetCharOrigin(source, index, scratch, scratch + 8);
	const x = double(0);
	const y = double(1);
	const width = (farX - x) * cos + (farY - y) * sin;
	const isGuess = api.FPDFText_HasUnicodeMapError(source, index) === 1;
	return {
		object,
		start,
		end: start,
		x,
		y,
		width,
		size,
		angle,
		pitch: isMonospaced ? width : 0,
		isAfterSpace,
		isGuess,
	};
}

/** What the characters of one text object share. */
function readStyle(source, index, object, fonts) {
	const font = api.FPDFTextObj_GetFont(object);
	if (!fonts.has(font)) fonts.set(font, isMonospaced(font));
	const fontSize = api.FPDFText_GetFontSize(source, index);
	api.FPDFText_GetMatrix(source, index, scratch);
	const radians = Math.atan2(float(1) * fontSize, float(0) * fontSize);
	const size = Math.abs(fontSize) * Math.hypot(float(2), float(3));
	const angle = (Math.round((radians * 180) / Math.PI) + 360) % 360;
	return { object, size, angle, cos: Math.cos(radians), sin: Math.sin(radians), isMonospaced: fonts.get(font) };
}

/** Many monospaced fonts lack the flag, and a subset may lack the letters that would show it. */
function isMonospaced(font) {
	const name = string((...buffer) => api.FPDFFont_GetBaseFontName(font, ...buffer), "latin1");
	if (name && monospacedByName.has(name)) return monospacedByName.get(name);
	const widthOf = (letter) => (api.FPDFFont_GetGlyphWidth(font, letter.charCodeAt(0), 1, scratch) ? float(0) : 0);
	const [first, ...others] = [..."iltme.1"].map(widthOf);
	const isEven = first > 0.45 && first < 0.65 && others.every((width) => width === first);
	const result = isEven || MONOSPACED_NAME.test(name) || (api.FPDFFont_GetFlags(font) & FIXED_PITCH_FLAG) > 0;
	monospacedByName.set(name, result);
	return result;
}
