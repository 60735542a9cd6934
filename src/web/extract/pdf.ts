/** The text layer of a PDF, page by page. */
import { setImmediate } from "node:timers/promises";
import { getDocumentProxy } from "unpdf";

export interface ExtractedPdf {
	title: string;
	/** Empty when no page has a text layer. */
	markdown: string;
	pages: number;
	/** Offsets in `markdown`, by `page=N`. */
	anchors: Map<string, number>;
}

export async function pdfToMarkdown(bytes: Uint8Array, signal?: AbortSignal): Promise<ExtractedPdf> {
	const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
	try {
		const anchors = new Map<string, number>();
		let markdown = "";
		let hasText = false;
		for (let number = 1; number <= pdf.numPages; number++) {
			await setImmediate(undefined, { signal });
			const { items } = await (await pdf.getPage(number)).getTextContent();
			const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
			hasText ||= text.trim() !== "";
			anchors.set(`page=${number}`, markdown.length);
			markdown += `## Page ${number}\n\n${text}\n\n`;
		}
		return { title: "", markdown: hasText ? markdown.trimEnd() : "", pages: pdf.numPages, anchors };
	} finally {
		await pdf.loadingTask.destroy();
	}
}
