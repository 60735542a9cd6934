/** The thread in which PDFium runs. One that has read a PDF is quicker with the next, so it waits a while. */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

/** Node's types lack it. */
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

const MAX_IDLE_MS = 30_000;
/** PDFium's memory never shrinks, so a thread with more ends at once. */
const MAX_IDLE_BYTES = 32 * 2 ** 20;

let compiled: object | undefined;
let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined;

/** It is compiled while the first thread starts. V8 optimises it as it runs, which later threads gain by too. */
export async function compilePdfium(): Promise<object> {
	const path = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
	compiled ??= await WebAssembly.compile(await readFile(path));
	return compiled;
}

/** The caller must terminate it, or pass it to {@link releaseThread}. */
export function takeThread(): Worker {
	const worker = idle?.worker ?? startThread();
	clearTimeout(idle?.timer);
	idle = undefined;
	worker.ref();
	return worker;
}

function startThread(): Worker {
	// Whatever PDFium prints stays out of the terminal.
	const worker = new Worker(new URL("./worker.mjs", import.meta.url), { execArgv: [], stdout: true, stderr: true });
	// An error that comes when no one is reading has no one left to tell.
	worker.on("error", () => {});
	return worker.once("exit", () => {
		if (idle?.worker === worker) takeThread();
	});
}

/** For a thread that has sent all of its PDF, and whose PDFium has `usedBytes` of memory. */
export async function releaseThread(worker: Worker, usedBytes: number): Promise<void> {
	if (idle || usedBytes > MAX_IDLE_BYTES) return void (await worker.terminate());
	const timer = setTimeout(() => takeThread().terminate(), MAX_IDLE_MS);
	idle = { worker, timer: timer.unref() };
	worker.unref();
}
