/**
 * Sends read.ts a `Summary`, then a `Drawing` for each page, or null for a damaged one.
 * This is JavaScript, as Node loads no `.ts` from `node_modules`.
 */
import { parentPort, workerData } from "node:worker_threads";
import { readPage } from "./page.mjs";
import { api, compiled, startPdfium, store, string } from "./pdfium.mjs";

const PASSWORD_ERROR = 4;
const SECURITY_ERROR = 5;
const MAX_BOOKMARKS = 50_000;
/** PDFium parses a font again once no open page uses it, so the last few pages stay open. */
const OPEN_PAGES = 8;
const MAX_UNREAD_PAGES = 8;

const { bytes, maxBytes, maxPageChars, pagesRead } = workerData;

// Not a top-level await: V8 can crash the whole process when a thread is ended in the middle of one.
startPdfium().then(() => sendPages(openDocument()));

function openDocument() {
	const document = api.FPDF_LoadMemDocument(store(bytes), bytes.length, 0);
	if (document) return document;
	const reasons = { [PASSWORD_ERROR]: "password", [SECURITY_ERROR]: "an unknown kind of encryption" };
	throw new Error(reasons[api.FPDF_GetLastError()] ?? "its structure is invalid");
}

function sendPages(document) {
	const pages = api.FPDF_GetPageCount(document);
	const titleKey = store(Buffer.from("Title\0"));
	const title = string((...buffer) => api.FPDF_GetMetaText(document, titleKey, ...buffer));
	parentPort.postMessage({ title, pages, sections: readSections(document), compiled });

	// Looking for fields among the links of a manual would slow it down.
	const isForm = api.FPDF_GetFormType(document) !== 0;
	const open = [];
	for (let index = 0; index < pages; index++) {
		// Waits while the reader is behind, so that pages do not pile up in memory.
		Atomics.wait(pagesRead, 0, index - MAX_UNREAD_PAGES);
		const page = api.FPDF_LoadPage(document, index);
		const drawing = page ? readPage(page, maxPageChars, isForm) : null;
		parentPort.postMessage(drawing);
		if (page) open.push(page);
		const kept = api.memory.buffer.byteLength < maxBytes / 4 ? OPEN_PAGES : 0;
		while (open.length > kept) api.FPDF_ClosePage(open.shift());
	}
}

/** The title of the first bookmark that leads to each page, by the page's number. */
function readSections(document) {
	const sections = new Map();
	const seen = new Set();
	const waiting = [api.FPDFBookmark_GetFirstChild(document, 0)];
	while (waiting.length > 0 && seen.size < MAX_BOOKMARKS) {
		const bookmark = waiting.pop();
		if (!bookmark || seen.has(bookmark)) continue;
		seen.add(bookmark);
		const number = api.FPDFDest_GetDestPageIndex(document, api.FPDFBookmark_GetDest(document, bookmark)) + 1;
		const name = string((...buffer) => api.FPDFBookmark_GetTitle(bookmark, ...buffer));
		if (!sections.has(number)) sections.set(number, name);
		waiting.push(api.FPDFBookmark_GetNextSibling(document, bookmark));
		waiting.push(api.FPDFBookmark_GetFirstChild(document, bookmark));
	}
	return sections;
}
