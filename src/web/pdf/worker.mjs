/**
 * For each PDF that read.ts sends, it sends back a `Summary`, a `Drawing` for each page or null for a damaged one, and
 * the size of PDFium's memory. This is JavaScript, as Node loads no `.ts` from `node_modules`.
 */
import { parentPort } from "node:worker_threads";
import { forgetFonts } from "./characters.mjs";
import { readPage } from "./page.mjs";
import { api, keyAt, startPdfium, store, string } from "./pdfium.mjs";

const PASSWORD_ERROR = 4;
const SECURITY_ERROR = 5;
const MAX_BOOKMARKS = 50_000;
/** PDFium parses a font again once no open page uses it, so the last few pages stay open. */
const OPEN_PAGES = 8;
const MAX_UNREAD_PAGES = 8;

parentPort.on("message", async ({ bytes, compiled, ...reading }) => {
	if (!api) await startPdfium(compiled, reading.maxBytes);
	const file = store(bytes);
	const document = openDocument(file, bytes.length);
	const title = string((...buffer) => api.FPDF_GetMetaText(document, keyAt("Title"), ...buffer));
	const pages = api.FPDF_GetPageCount(document);
	parentPort.postMessage({ title, pages, sections: readSections(document) });
	sendPages(document, pages, reading);
	parentPort.postMessage(api.memory.buffer.byteLength);
	api.FPDF_CloseDocument(document);
	api.free(file);
	forgetFonts();
});

function openDocument(file, size) {
	const document = api.FPDF_LoadMemDocument(file, size, 0);
	if (document) return document;
	const reasons = { [PASSWORD_ERROR]: "password", [SECURITY_ERROR]: "an unknown kind of encryption" };
	throw new Error(reasons[api.FPDF_GetLastError()] ?? "its structure is invalid");
}

function sendPages(document, pages, { maxBytes, maxPageChars, pagesRead }) {
	// Looking for fields among the links of a manual would slow it down.
	const isForm = api.FPDF_GetFormType(document) !== 0;
	const open = [];
	for (let index = 0; index < pages; index++) {
		// Waits while the reader is behind, so that pages do not pile up in memory.
		Atomics.wait(pagesRead, 0, index - MAX_UNREAD_PAGES);
		const page = api.FPDF_LoadPage(document, index);
		parentPort.postMessage(page ? readPage(page, maxPageChars, isForm) : null);
		if (page) open.push(page);
		const kept = api.memory.buffer.byteLength < maxBytes / 4 ? OPEN_PAGES : 0;
		while (open.length > kept) api.FPDF_ClosePage(open.shift());
	}
	for (const page of open) api.FPDF_ClosePage(page);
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
