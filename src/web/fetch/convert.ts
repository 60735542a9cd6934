/** From a download to a page. */
import { formatSize } from "@earendil-works/pi-coding-agent";
import { abortable } from "../../core/abortable.ts";
import { advisedError, curableError } from "../../core/errors.ts";
import { decodeImage } from "../../core/images.ts";
import { serialQueue } from "../../core/serial.ts";
import { safeLine } from "../../core/text.ts";
import { type Extracted, htmlToMarkdown } from "../extract/html.ts";
import { withoutCredentials } from "../http/client.ts";
import { pdfToMarkdown } from "../pdf/read.ts";
import type { Download } from "./download.ts";
import { decodeBody } from "./encoding.ts";
import type { Page } from "./page.ts";

const LARGE_BYTES = 1024 * 1024;
const MAX_HTML_SECONDS = 120;
/**
 * Converting takes many times a file's size in memory, and one thread gains nothing by doing two at once. Each kind
 * has its own queue, so that an ordinary page never waits for a huge one.
 */
const QUEUES = { small: serialQueue(), large: serialQueue(), pdf: serialQueue() };

/** A page, with what its HTML says about where its content is. */
export type ConvertedPage = Page & Partial<Omit<Extracted, "markdown">>;

export function toPage(download: Download, signal: AbortSignal): Promise<ConvertedPage> {
	const size = download.bytes.length > LARGE_BYTES ? "large" : "small";
	const inTurn = QUEUES[download.kind === "pdf" ? "pdf" : size];
	return abortable(
		inTurn(() => convert(download, signal)),
		signal,
	);
}

export const bodyText = ({ bytes, headers }: Download): string => decodeBody(bytes, headers["content-type"]).text;

async function convert(download: Download, signal: AbortSignal): Promise<ConvertedPage> {
	signal.throwIfAborted();
	const { kind, cut, bytes, headers } = download;
	if (kind === "binary") {
		const type = safeLine(headers["content-type"] ?? "of no stated type").slice(0, 80);
		throw advisedError(
			`Binary file: it is ${type}, not text, a PDF or an image.`,
			"If needed, download it with a shell.",
		);
	}
	const page: Page = {
		url: withoutCredentials(download.url).href,
		title: "",
		text: "",
		isMarkdown: kind !== "text",
		anchors: new Map(),
		notes: [],
		volatile: /no-store|no-cache|max-age=0\b/i.test(headers["cache-control"] ?? ""),
	};
	if (kind === "pdf" || kind === "image") {
		const option = kind === "pdf" ? "web.fetch.maxPdfBytes" : "web.fetch.maxBytes";
		if (cut) throw curableError(`Too large: the file is over ${formatSize(bytes.length)}.`, `raise ${option}`);
		return { ...page, ...(kind === "pdf" ? await readPdf(bytes, signal) : await readImage(bytes)) };
	}
	const { text, doubt } = decodeBody(bytes, headers["content-type"]);
	if (doubt) page.notes.push(doubt);
	if (cut) {
		page.notes.push(`The download was cut at ${formatSize(bytes.length)} (web.fetch.maxBytes), so the end is missing.`);
	}
	if (kind !== "html") return { ...page, text };
	// A framework's error page has the cause in its header, which is no part of a page's content.
	return { ...page, ...(await readHtml(text, page.url, download.status === 500, signal)) };
}

/** The time limit keeps one page from holding its queue for good. */
async function readHtml(
	html: string,
	url: string,
	whole: boolean,
	signal: AbortSignal,
): Promise<Partial<ConvertedPage>> {
	const deadline = AbortSignal.timeout(MAX_HTML_SECONDS * 1000);
	try {
		const options = { whole, signal: AbortSignal.any([signal, deadline]) };
		const { markdown, ...rest } = await htmlToMarkdown(html, url, options);
		return { ...rest, text: markdown };
	} catch (error) {
		if (deadline.aborted) {
			throw advisedError(`Too slow: the page was not read in ${MAX_HTML_SECONDS} s.`, "Use another source.");
		}
		throw error;
	}
}

async function readPdf(bytes: Buffer, signal: AbortSignal): Promise<Partial<Page>> {
	const { title, markdown, pages, anchors } = await pdfToMarkdown(bytes, signal);
	if (!markdown) {
		throw advisedError(`No text layer: this ${pages}-page PDF is scanned or drawn.`, "Look for a text version.");
	}
	return { title, anchors, text: markdown };
}

async function readImage(bytes: Buffer): Promise<Partial<Page>> {
	const image = await decodeImage(bytes);
	if (!image) throw advisedError("Unreadable image: it is damaged or too large to decode.", "Use another source.");
	const { data, mimeType, originalWidth, originalHeight } = image;
	return { title: `Image, ${originalWidth}×${originalHeight}`, image: { data, mimeType } };
}
