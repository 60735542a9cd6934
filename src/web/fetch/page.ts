/** From a download to something that a model can read. */
import { formatSize, resizeImage } from "@earendil-works/pi-coding-agent";
import { decodeBuffer } from "encoding-sniffer";
import { imageType } from "../../core/images.ts";
import { safeLine } from "../../core/text.ts";
import { htmlToMarkdown } from "../extract/html.ts";
import { pdfToMarkdown } from "../extract/pdf.ts";
import { withoutCredentials } from "../http/client.ts";
import { formatWait, retryAfterMs } from "../http/errors.ts";
import type { Download } from "./download.ts";

export interface Page {
	/** Where it was found, without credentials. */
	url: string;
	title: string;
	text: string;
	/** Whether lines that start with `#` are headings. */
	isMarkdown: boolean;
	/** The offset in `text` of each `#fragment`. */
	anchors: Map<string, number>;
	/** What the reader should know about how it was read. */
	notes: string[];
	/** The server says that it may change at any moment. */
	volatile?: boolean;
	image?: { data: string; mimeType: string };
	/** Where an article ends in `text`, if its readers' comments follow. */
	commentsAt?: number;
	refresh?: string;
	obstacle?: "shell" | "wall";
}

export function markdownPage(url: URL, title: string, text: string, note: string): Page {
	return { url: url.href, title, text, isMarkdown: true, anchors: new Map(), notes: [note] };
}

export function decodeText({ bytes, headers, kind }: Download): string {
	const transportLayerEncodingLabel = /charset\s*=\s*["']?([\w:.-]+)/i.exec(headers["content-type"] ?? "")?.[1];
	// A <meta charset> counts only in HTML whose header names none. Otherwise a BOM is all there is to look for.
	const maxBytes = kind === "html" && !transportLayerEncodingLabel ? 65_536 : 3;
	return decodeBuffer(bytes, { transportLayerEncodingLabel, defaultEncoding: "utf-8", maxBytes });
}

export async function toPage(download: Download, signal: AbortSignal): Promise<Page> {
	const { kind, cut, bytes, headers } = download;
	const url = withoutCredentials(download.url).href;
	const option = kind === "pdf" ? "web.fetch.maxPdfBytes" : "web.fetch.maxBytes";
	const page: Page = {
		url,
		title: "",
		text: "",
		isMarkdown: kind !== "text",
		anchors: new Map(),
		notes: cut ? [`The download was cut at ${formatSize(bytes.length)} (${option}), so the end is missing.`] : [],
		volatile: /no-store|no-cache|max-age=0\b/i.test(headers["cache-control"] ?? ""),
	};
	if (kind === "binary") {
		const type = safeLine(headers["content-type"] ?? "of no stated type").slice(0, 80);
		throw new Error(`Binary file: it is ${type}, not text, a PDF or an image. If needed, download it with a shell.`);
	}
	if (kind === "text" || kind === "markdown") return { ...page, text: decodeText(download) };
	if (kind === "html") {
		const { markdown, ...rest } = await htmlToMarkdown(decodeText(download), url, { signal });
		return { ...page, ...rest, text: markdown };
	}
	if (cut) throw new Error(`Too large: the file is over ${formatSize(bytes.length)}. The user can raise ${option}.`);
	return { ...page, ...(kind === "pdf" ? await readPdf(bytes, signal) : await readImage(bytes)) };
}

async function readPdf(bytes: Buffer, signal: AbortSignal): Promise<Partial<Page>> {
	const { title, markdown, pages, anchors } = await pdfToMarkdown(new Uint8Array(bytes), signal);
	if (!markdown) throw new Error(`No text layer: this ${pages}-page PDF is scanned or drawn. Look for a text version.`);
	return { title, anchors, text: markdown };
}

/** A damaged image would make the provider refuse the whole conversation, so it is decoded here first. */
async function readImage(bytes: Buffer): Promise<Partial<Page>> {
	const image = await resizeImage(bytes, imageType(bytes) ?? "");
	if (!image) throw new Error("Unreadable image: it is damaged or too large to decode. Use another source.");
	const { data, mimeType, originalWidth, originalHeight } = image;
	return { title: `Image, ${originalWidth}×${originalHeight}`, image: { data, mimeType } };
}

function adviceFor({ status, headers }: Download): string {
	const waitMs = retryAfterMs(headers);
	if (waitMs) return `Try again in ${formatWait(waitMs)}.`;
	if (status === 404 || status === 410) return "Check the URL, or search for the page.";
	if (status === 401 || status === 403) return "The page needs a sign-in or refuses tools. Use another source.";
	return status === 429 || status >= 500 ? "Try again later." : "Check the URL.";
}

/** `said` is the text of the error page. */
export function statusError(download: Download, said = ""): Error {
	const { origin, pathname } = download.url;
	const quote = safeLine(said.slice(0, 400));
	const message = `HTTP ${download.status}: ${origin}${pathname.slice(0, 200)}. ${adviceFor(download)}`;
	return new Error(quote ? `${message}\nThe server said: ${quote}` : message);
}
