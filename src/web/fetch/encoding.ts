/** A body's bytes as text, in the encoding that its BOM, its header or the text itself declares. */
import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding, TextDecoder as WebDecoder } from "@exodus/bytes/encoding.js";
import iconv from "iconv-lite";

const UTF8 = "utf-8";
/** What the web calls the encodings that browsers refuse, such as ISO-2022-KR. */
const UNSUPPORTED = "replacement";
/** A `<meta>` belongs in the first kilobyte, but often comes after long scripts. */
const DECLARATION_BYTES = 1024 * 1024;
const CHARSET = /charset\s*=\s*["']?([\w:.-]+)/i;
const COMMENT_OR_META = /<!--.*?(?:-->|$)|<meta\s[^<>]*/gis;
const META_DECLARES = /^<meta\s+charset|\scharset\s*=\s*["']|content-type/i;
/** How XML, CSS, source code (Python, Ruby, Emacs and Vim) and gettext name their encoding. */
const DECLARATIONS = [
	/^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w:.-]+)/i,
	/^@charset "([\w:.-]+)"/i,
	/^(?:.*\r?\n)?[ \t]*(?:#|\/[/*]|;|%|--|\.\.|-\*-).*?coding[:=][ \t]*([\w.-]+?)(?:-(?:unix|dos|mac))?(?![\w.-])/,
	/^"Content-Type: text\/plain; charset=([\w:.-]+)/m,
];
/** Starts that only these encodings give: a UTF-32 BOM, or a tag without a BOM. */
const WIDE_STARTS: [start: RegExp, encoding: string][] = [
	[/^\xff\xfe\0\0/, "utf-32le"],
	[/^\0\0\xfe\xff/, "utf-32be"],
	[/^<\0[?!a-z]\0/i, "utf-16le"],
	[/^\0<\0[?!a-z]/i, "utf-16be"],
];
const WIDE = /^(utf.?(16|32)|ucs.?[24]|unicode$)/i;

export interface Decoded {
	text: string;
	encoding: string;
	/** Set when characters may be wrong. */
	doubt?: string;
}

/** The encoding of a body whose text holds NUL bytes, and so would pass for binary. */
export function wideEncodingOf(bytes: Buffer, contentType = ""): string | undefined {
	const start = bytes.toString("latin1", 0, 4);
	const shown = WIDE_STARTS.find(([pattern]) => pattern.test(start))?.[1] ?? getBOMEncoding(bytes);
	if (shown) return shown === UTF8 ? undefined : shown;
	const label = CHARSET.exec(contentType)?.[1] ?? "";
	if (!WIDE.test(label)) return undefined;
	// This label leaves the order of the bytes open.
	return /16$/.test(label) && bytes[0] === 0 ? "utf-16be" : label;
}

export function decodeBody(bytes: Buffer, contentType = ""): Decoded {
	const certain = wideEncodingOf(bytes, contentType) ?? getBOMEncoding(bytes);
	const sent = CHARSET.exec(contentType)?.[1];
	if (!certain && normalizeEncoding(sent ?? "") === UTF8 && isGoodUtf8(bytes)) return decodeAs(UTF8, bytes);

	const labels = certain ? [certain] : [sent, declaredWithin(bytes, contentType)];
	const declared = labels.flatMap((label) => supportedName(label ?? "") ?? []);
	const other = declared.find((name) => name !== UTF8);
	if (other) {
		// Servers name one encoding for all their files, so where UTF-8 is declared too, the bytes decide.
		const isUtf8Instead = declared.includes(UTF8) && !isAscii(bytes) && utf8Share(bytes) > 0.9;
		return decodeAs(isUtf8Instead ? UTF8 : other, bytes);
	}
	const encoding = certain === UTF8 || utf8Share(bytes) >= 0.5 ? UTF8 : "windows-1252";
	const unsupported = labels.find((label) => label && normalizeEncoding(label) === UNSUPPORTED);
	if (encoding === UTF8 && !unsupported) return decodeAs(UTF8, bytes);
	const cause = unsupported
		? `Its encoding, ${unsupported}, is not supported`
		: "It does not declare its true encoding";
	return { ...decodeAs(encoding, bytes), doubt: `${cause}. It was read as ${encoding}, so letters may be wrong.` };
}

/** The web's name for an encoding, or the label itself if only iconv knows it. */
function supportedName(label: string): string | undefined {
	const name = normalizeEncoding(label) ?? normalizeEncoding(label.replaceAll("_", "-"));
	if (name) return name === UNSUPPORTED ? undefined : name;
	return iconv.encodingExists(label) && !/^(binary|hex|base64)$/i.test(label) ? label : undefined;
}

function declaredWithin(bytes: Buffer, contentType: string): string | undefined {
	const head = bytes.toString("latin1", 0, 2000);
	const isMarkup = /html/i.test(contentType) || /^\s*</.test(head);
	const label = (isMarkup && metaCharset(bytes)) || DECLARATIONS.map((form) => form.exec(head)?.[1]).find(Boolean);
	// A declaration that could be read as ASCII is in no wide encoding, whatever it says.
	return label && WIDE.test(label) ? UTF8 : label;
}

function metaCharset(bytes: Buffer): string | undefined {
	for (const [tag] of bytes.toString("latin1", 0, DECLARATION_BYTES).matchAll(COMMENT_OR_META)) {
		const label = !tag.startsWith("<!") && META_DECLARES.test(tag) && CHARSET.exec(tag)?.[1];
		if (label) return label;
	}
	return undefined;
}

/** An escape character may be that of ISO-2022-JP, which is all ASCII. */
const isGoodUtf8 = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0x1b);

/** How much of what lies beyond ASCII is good UTF-8, from 0 to 1. A last character that was cut does not count. */
function utf8Share(bytes: Buffer): number {
	if (isUtf8(bytes)) return 1;
	const text = new TextDecoder().decode(bytes, { stream: true });
	const beyondAscii = text.replace(/[\0-\x7f]+/g, "");
	return beyondAscii ? beyondAscii.replaceAll("\ufffd", "").length / beyondAscii.length : 1;
}

/** The web's own encodings are read as a browser reads them, and others, such as UTF-32 and DOS code pages, by iconv. */
function decodeAs(encoding: string, bytes: Buffer): Decoded {
	const text = normalizeEncoding(encoding) ? new WebDecoder(encoding).decode(bytes) : iconv.decode(bytes, encoding);
	return { encoding, text };
}
