/**
 * PDFium, which is Chrome's PDF engine, as WebAssembly. A call that takes its memory past `maxBytes` throws
 * "out of memory", and nothing may be called after that.
 */
import { init } from "@embedpdf/pdfium";

const SCRATCH_BYTES = 2048;

/** The C functions, once `startPdfium` is done. */
export let api;
/** An address for their results, which `float`, `double` and `string` read. */
export let scratch;
const keys = new Map();
let floats;
let doubles;

export async function startPdfium(compiled, maxBytes) {
	await init({ instantiateWasm: (imports, done) => instantiate(compiled, imports, maxBytes, done) });
	api.FPDF_InitLibrary();
	scratch = api.malloc(SCRATCH_BYTES);
}

function instantiate(compiled, imports, maxBytes, done) {
	const grow = imports.env.emscripten_resize_heap;
	imports.env.emscripten_resize_heap = (bytes) => {
		// If it were only refused, PDFium could go on with part of a stream, and lose text in silence.
		if (bytes >>> 0 > maxBytes || !grow(bytes)) throw new Error("out of memory");
		viewMemory();
		return true;
	};
	const instance = new WebAssembly.Instance(compiled, imports);
	api = instance.exports;
	viewMemory();
	done(instance);
	return api;
}

function viewMemory() {
	floats = new Float32Array(api.memory.buffer);
	doubles = new Float64Array(api.memory.buffer);
}

export const float = (index) => floats[(scratch >> 2) + index];
export const double = (index) => doubles[(scratch >> 3) + index];

/** Calls `fill(address, size)`, which returns the length of the string that it wrote. Empty if it does not fit. */
export function string(fill, encoding = "utf16le") {
	const length = fill(scratch, SCRATCH_BYTES);
	const bytes = Buffer.from(api.memory.buffer, scratch, length > SCRATCH_BYTES ? 0 : length);
	return bytes.toString(encoding).replace(/\0$/, "");
}

/** The address of a dictionary's key, as a C string. */
export function keyAt(name) {
	if (!keys.has(name)) keys.set(name, store(Buffer.from(`${name}\0`)));
	return keys.get(name);
}

/** Copies bytes into PDFium's memory, and returns their address. */
export function store(bytes) {
	const address = api.malloc(bytes.length);
	new Uint8Array(api.memory.buffer).set(bytes, address);
	return address;
}
