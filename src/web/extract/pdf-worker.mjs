/** Runs PDF.js for pdf.ts, which types the messages. This is JavaScript, as Node loads no `.ts` from `node_modules`. */
import { parentPort, workerData } from "node:worker_threads";
import { extractOutline, getDocumentProxy } from "unpdf";

/** Fewer would not pay for starting one. */
const PAGES_PER_THREAD = 100;

const { bytes, thread, mostThreads } = workerData;
// PDF.js's own exceptions lose their message on the way out of a thread.
const pdf = await getDocumentProxy(bytes, { verbosity: 0 }).catch((error) => Promise.reject(new Error(error.message)));
const threadCount = Math.min(mostThreads, Math.floor(pdf.numPages / PAGES_PER_THREAD) || 1);
if (thread === 0) {
	// The text is worth having without its title or bookmarks, when those are damaged.
	const metadata = await pdf.getMetadata().catch(() => undefined);
	const bookmarks = await extractOutline(pdf).catch(() => []);
	parentPort.postMessage({ title: String(metadata?.info.Title ?? ""), pages: pdf.numPages, bookmarks, threadCount });
}

for (let number = thread + 1; number <= pdf.numPages; number += threadCount) {
	parentPort.postMessage(await linesOf(number).catch((error) => ({ damage: String(error.message) })));
}

async function linesOf(number) {
	const page = await pdf.getPage(number);
	const { items, styles } = await page.getTextContent();
	page.cleanup();
	const lines = [];
	let line;
	for (const { str, transform, width, height, fontName, hasEOL } of items) {
		if (str.trim()) {
			if (!line) {
				line = { text: "", x: transform[4], y: transform[5], height: 0, pitch: width / str.length };
				lines.push(line);
			}
			if (styles[fontName]?.fontFamily !== "monospace") line.pitch = 0;
			line.height = Math.max(line.height, height);
		}
		if (line) line.text += str;
		if (hasEOL) line = undefined;
	}
	return lines;
}
