/** Reads one page into the `Drawing` that drawing.ts describes. */
import { api, double, float, scratch, string } from "./pdfium.mjs";

const PATH_OBJECT = 2;
const FORM_OBJECT = 5;
const LINE_SEGMENT = 0;
const FIXED_PITCH_FLAG = 1;
const GLYPH_FIELDS = 7;
const FIRST_CJK_CODE = 0x2e80;
/** A path with more is a picture, and not the lines of a table. */
const MAX_SEGMENTS = 2000;
const MAX_STROKES = 20_000;
const MONOSPACED_NAME = /mono(?!type)|courier|consol|menlo|typewriter|(?:cm|sf|tx)\w{0,2}tt/i;

const monospacedByName = new Map();

export function readPage(page, maxChars) {
	const objects = [];
	const strokes = [];
	/** `matrices` lead from the objects' own space to the page's. */
	function visit(parent, count, objectAt, matrices) {
		for (let index = 0; index < count; index++) {
			const object = objectAt(parent, index);
			const type = api.FPDFPageObj_GetType(object);
			if (type === FORM_OBJECT) {
				visit(object, api.FPDFFormObj_CountObjects(object), api.FPDFFormObj_GetObject, [matrixOf(object), ...matrices]);
			} else if (type !== PATH_OBJECT) objects.push(object);
			else if (strokes.length < 4 * MAX_STROKES) addStrokes(object, matrices, strokes);
		}
	}
	visit(page, api.FPDFPage_CountObjects(page), api.FPDFPage_GetObject, []);
	const { glyphs, runs, unmapped, mayRunDown } = readGlyphs(page, maxChars);
	return {
		glyphs: mayRunDown ? inDrawnOrder(glyphs, runs, objects) : glyphs,
		unmapped,
		strokes: new Float32Array(strokes),
	};
}

/** PDFium sorts what starts at one height from left to right, which is wrong for lines that run down the page. */
function inDrawnOrder(glyphs, runs, objects) {
	const places = new Map(objects.map((object, index) => [object, index]));
	const parts = runs.map(({ object, start }, index) => ({
		place: places.get(object),
		fields: glyphs.subarray(start, runs[index + 1]?.start),
	}));
	const sorted = new Float32Array(glyphs.length);
	let at = 0;
	for (const { fields } of parts.sort((a, b) => a.place - b.place)) {
		sorted.set(fields, at);
		at += fields.length;
	}
	return sorted;
}

function readGlyphs(page, maxChars) {
	const text = api.FPDFText_LoadPage(page);
	const count = Math.max(0, api.FPDFText_CountChars(text));
	if (count > maxChars) throw new Error("too many characters");
	const glyphs = new Float32Array(count * GLYPH_FIELDS);
	const fonts = new Map();
	let style = { object: -1, size: 0, angle: 0, cos: 1, sin: 0, isMonospaced: false };
	const runs = [];
	let unmapped = 0;
	let mayRunDown = false;
	for (let index = 0; index < count; index++) {
		const at = index * GLYPH_FIELDS;
		const code = api.FPDFText_GetUnicode(text, index);
		glyphs[at] = code;
		if (code === 32 || code === 10 || code === 13) continue;
		const object = api.FPDFText_GetTextObject(text, index);
		if (object !== style.object) {
			style = readStyle(text, index, object, fonts);
			runs.push({ object, start: at });
			mayRunDown ||= style.angle !== 0 || code >= FIRST_CJK_CODE;
		}
		if (api.FPDFText_HasUnicodeMapError(text, index) === 1) unmapped++;
		api.FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
		api.FPDFText_GetLooseCharBox(text, index, scratch + 16);
		const x = double(0);
		const y = double(1);
		const farX = float(style.cos < 0 ? 4 : 6);
		const farY = float(style.sin < 0 ? 7 : 5);
		glyphs[at + 1] = x;
		glyphs[at + 2] = y;
		glyphs[at + 3] = (farX - x) * style.cos + (farY - y) * style.sin;
		glyphs[at + 4] = style.size;
		glyphs[at + 5] = style.angle;
		glyphs[at + 6] = style.isMonospaced ? 1 : 0;
	}
	api.FPDFText_ClosePage(text);
	return { glyphs, runs, unmapped, mayRunDown };
}

/** What the characters of one text object share. */
function readStyle(text, index, object, fonts) {
	const font = api.FPDFTextObj_GetFont(object);
	if (!fonts.has(font)) fonts.set(font, isMonospaced(font));
	const fontSize = api.FPDFText_GetFontSize(text, index);
	api.FPDFText_GetMatrix(text, index, scratch);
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

function matrixOf(object) {
	api.FPDFPageObj_GetMatrix(object, scratch);
	return [0, 1, 2, 3, 4, 5].map(float);
}

const moved = ([x, y], [a, b, c, d, e, f]) => [a * x + c * y + e, b * x + d * y + f];

/** The straight parts of a path that is outlined, or filled and thin. A background is neither. */
function addStrokes(path, outerMatrices, strokes) {
	const count = api.FPDFPath_CountSegments(path);
	if (count > MAX_SEGMENTS) return;
	api.FPDFPath_GetDrawMode(path, scratch, scratch + 4);
	const isOutlined = float(1) !== 0;
	api.FPDFPageObj_GetBounds(path, scratch, scratch + 4, scratch + 8, scratch + 12);
	if (!isOutlined && Math.min(float(2) - float(0), float(3) - float(1)) > 3) return;
	const matrices = [matrixOf(path), ...outerMatrices];
	let from = [0, 0];
	for (let index = 0; index < count; index++) {
		const segment = api.FPDFPath_GetPathSegment(path, index);
		api.FPDFPathSegment_GetPoint(segment, scratch, scratch + 4);
		const to = matrices.reduce(moved, [float(0), float(1)]);
		if (api.FPDFPathSegment_GetType(segment) === LINE_SEGMENT) strokes.push(...from, ...to);
		from = to;
	}
}
