/** What a body is, from its declared type and its first bytes. */
import { imageType } from "../../core/images.ts";
import { decodeBody, wideEncodingOf } from "./encoding.ts";

export type Kind = "html" | "markdown" | "text" | "pdf" | "image" | "binary";

// biome-ignore lint/suspicious/noControlCharactersInRegex: text holds none of these
const BINARY = /[\0-\x08\x10-\x19]/;
const TAG_START = /^(\xef\xbb\xbf)?\s*</;
const HTML_START = /^(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b/i;
const MARKDOWN_PATH = /\.(mdx?|markdown)$|\/llms(-full)?\.txt$/i;

/** Bytes outrank the type: servers call source code `video/mp2t` and PDFs `application/octet-stream`. */
export function kindOf(contentType: string | undefined, url: URL, head: Buffer): Kind {
	const type = (contentType ?? "").toLowerCase();
	const start = wideEncodingOf(head, type) ? decodeBody(head, type).text : head.toString("latin1");
	if (/^\s*%PDF-/.test(start) || (type.includes("/pdf") && start.includes("%PDF-"))) return "pdf";
	if (imageType(head)) return "image";
	const saysHtml = /^(text\/html|application\/xhtml)/.test(type);
	if (saysHtml && TAG_START.test(start)) return "html";
	const binary = type.startsWith("text/") ? start.includes("\0") : BINARY.test(start);
	if (binary) return "binary";
	const saysText = type.startsWith("text/") || type.includes("xml");
	if (saysHtml || (!saysText && HTML_START.test(start))) return "html";
	return type.includes("markdown") || MARKDOWN_PATH.test(url.pathname) ? "markdown" : "text";
}
