/**
 * PDFium, which is Chrome's PDF engine, as WebAssembly. A call that takes its memory past the thread's `maxBytes`
 * throws "out of memory", and nothing may be called after that.
 */
import { readFileSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { init } from "@embedpdf/pdfium";

const SCRATCH_BYTES = 2048;

/** The C functions, once `startPdfium` is done. */
export let api;
/** An address for their results, which `float`, `double` and `string` read. */
export let scratch;
export let compiled = workerData.compiled;
let heap;

export async function startPdfium() {
	await init({ instantiateWasm });
	api.FPDF_InitLibrary();
	scratch = api.malloc(SCRATCH_BYTES);
}

function instantiateWasm(imports, done) {
	const grow = imports.env.emscripten_resize_heap;
	imports.env.emscripten_resize_heap = (bytes) => {
		// If it were only refused, PDFium could go on with part of a stream, and lose text in silence.
		if (bytes >>> 0 > workerData.maxBytes || !grow(bytes)) throw new Error("out of memory");
		heap = new DataView(api.memory.buffer);
		return true;
	};
	compiled ??= new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("@embedpdf/pdfium/pdfium.wasm"))));
	const instance = new WebAssembly.Instance(compiled, imports);
	api = instance.exports;
	heap = new DataView(api.memory.buffer);
	done(instance);
	return api;
}

export const float = (index) => heap.getFloat32(scratch + 4 * index, true);
export const double = (index) => heap.getFloat64(scratch + 8 * index, true);

/** Calls `fill(address, size)`, which returns the length of the string that it wrote. Empty if it does not fit. */
export function string(fill, encoding = "utf16le") {
	const length = fill(scratch, SCRATCH_BYTES);
	const bytes = Buffer.from(heap.buffer, scratch, length > SCRATCH_BYTES ? 0 : length);
	return bytes.toString(encoding).replace(/\0$/, "");
}

/** Copies bytes into PDFium's memory, and returns their address. */
export function store(bytes) {
	const address = api.malloc(bytes.length);
	new Uint8Array(heap.buffer).set(bytes, address);
	return address;
}
