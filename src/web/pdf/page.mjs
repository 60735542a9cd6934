/** Reads one page into the `Drawing` that drawing.ts describes. */
import { CJK, readCharacters } from "./characters.mjs";
import { readFields } from "./fields.mjs";
import { api, float, scratch } from "./pdfium.mjs";

const PATH_OBJECT = 2;
const FORM_OBJECT = 5;
const LINE_SEGMENT = 0;
const PIECE_FIELDS = 9;
/** A path with more is a picture, and not the lines of a table. */
const MAX_SEGMENTS = 2000;
const MAX_STROKES = 20_000;

export function readPage(page, maxChars, isForm) {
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
	const { text, pieces } = readCharacters(page, maxChars);
	const mayRunDown = CJK.test(text) || pieces.some(({ angle }) => angle !== 0);
	if (mayRunDown) sortAsDrawn(pieces, objects);
	const guessed = pieces.reduce((sum, { start, end, isGuess }) => sum + (isGuess ? end - start : 0), 0);
	const isPicture = !text.trim() && objects.length > 0;
	const fields = isForm ? readFields(page) : [];
	return { text, pieces: packed(pieces), guessed, isPicture, fields, strokes: new Float32Array(strokes) };
}

/** PDFium sorts what starts at one height from left to right, which is wrong for lines that run down the page. */
function sortAsDrawn(pieces, objects) {
	const places = new Map(objects.map((object, index) => [object, index]));
	pieces.sort((a, b) => places.get(a.object) - places.get(b.object));
}

/** Numbers cross to another thread far more quickly than objects do. */
function packed(pieces) {
	const fields = new Float32Array(pieces.length * PIECE_FIELDS);
	let at = 0;
	for (const piece of pieces) {
		fields[at++] = piece.start;
		fields[at++] = piece.end;
		fields[at++] = piece.x;
		fields[at++] = piece.y;
		fields[at++] = piece.width;
		fields[at++] = piece.size;
		fields[at++] = piece.angle;
		fields[at++] = piece.pitch;
		fields[at++] = piece.isAfterSpace ? 1 : 0;
	}
	return fields;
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
