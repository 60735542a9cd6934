/** Runs PDF.js for pdf.ts, which types the messages. This is JavaScript, as Node loads no `.ts` from `node_modules`. */
import { parentPort, workerData } from "node:worker_threads";
import { extractOutline, getDocumentProxy } from "unpdf";

// PDF.js's own exceptions lose their message on the way out of a thread.
const pdf = await getDocumentProxy(workerData, { verbosity: 0 }).catch((error) =>
	Promise.reject(new Error(error.message)),
);
// The text is worth having without its title or bookmarks, when those are damaged.
const metadata = await pdf.getMetadata().catch(() => undefined);
const bookmarks = await extractOutline(pdf).catch(() => []);
parentPort.postMessage({ title: String(metadata?.info.Title ?? ""), pages: pdf.numPages, bookmarks });

for (let number = 1; number <= pdf.numPages; number++) {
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
