/** What a body is, from its declared type and its first bytes. */

export type Kind = "html" | "markdown" | "text" | "pdf" | "image" | "binary";

const IMAGES: [type: string, signature: RegExp][] = [
	["image/png", /^\x89PNG\r\n/],
	["image/jpeg", /^\xff\xd8\xff/],
	["image/gif", /^GIF8[79]a/],
	["image/webp", /^RIFF.{4}WEBP/s],
];
// biome-ignore lint/suspicious/noControlCharactersInRegex: text holds none of these
const BINARY = /[\0-\x08\x10-\x19]/;
const UTF16_BOM = /^(\xff\xfe|\xfe\xff)/;
const TAG_START = /^(\xef\xbb\xbf)?\s*</;
const HTML_START = /^(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b/i;

export function imageType(bytes: Buffer): string | undefined {
	return IMAGES.find(([, signature]) => signature.test(bytes.toString("latin1", 0, 12)))?.[0];
}

/** Bytes outrank the type: servers call source code `video/mp2t` and PDFs `application/octet-stream`. */
export function kindOf(contentType: string | undefined, url: URL, head: Buffer): Kind {
	const type = (contentType ?? "").toLowerCase();
	const start = head.toString("latin1");
	if (/^\s*%PDF-/.test(start) || (type.includes("/pdf") && start.includes("%PDF-"))) return "pdf";
	if (imageType(head)) return "image";
	const saysHtml = /^(text\/html|application\/xhtml)/.test(type);
	if (saysHtml && TAG_START.test(start)) return "html";
	const binary = type.startsWith("text/") ? start.includes("\0") : BINARY.test(start);
	if (binary && !UTF16_BOM.test(start) && !type.includes("utf-16")) return "binary";
	if (saysHtml || (!type.startsWith("text/") && !type.includes("xml") && HTML_START.test(start))) return "html";
	return type.includes("markdown") || /\.(mdx?|markdown)$|\/llms(-full)?\.txt$/i.test(url.pathname)
		? "markdown"
		: "text";
}
