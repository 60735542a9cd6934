/** A body's bytes as text, in the encoding that its BOM, its header or the text itself declares. */
import { isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding, TextDecoder as WebDecoder } from "@exodus/bytes/encoding.js";
import iconv from "iconv-lite";

const UTF8 = "utf-8";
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
	if (certain) return decodeAs(certain, bytes);

	const labels = [CHARSET.exec(contentType)?.[1], declaredWithin(bytes, contentType)];
	const declared = labels.filter((label) => label !== undefined).map(standardName);
	const other = declared.find((name) => name !== UTF8);
	// Servers name one encoding for all their files, so where two are declared the bytes decide.
	if (other && !(declared.includes(UTF8) && readsAsUtf8(bytes))) return decodeAs(other, bytes);
	if (readsAsUtf8(bytes)) return decodeAs(UTF8, bytes);
	const doubt = "It is not UTF-8 and declares no other encoding. It was read as Windows-1252, so letters may be wrong.";
	return { ...decodeAs("windows-1252", bytes), doubt };
}

const standardName = (label: string): string =>
	normalizeEncoding(label) ?? normalizeEncoding(label.replaceAll("_", "-")) ?? label;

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

/** A few stray bytes, or a last character that was cut, leave it UTF-8. */
function readsAsUtf8(bytes: Buffer): boolean {
	if (isUtf8(bytes)) return true;
	const text = new TextDecoder().decode(bytes.subarray(0, DECLARATION_BYTES), { stream: true });
	const beyondAscii = text.replace(/[\0-\x7f]+/g, "");
	const readable = beyondAscii.replaceAll("\ufffd", "");
	return readable.length >= beyondAscii.length * 0.75;
}

/** The web's own encodings are read as a browser reads them, and others, such as UTF-32 and DOS code pages, by iconv. */
function decodeAs(encoding: string, bytes: Buffer): Decoded {
	const isStandard = normalizeEncoding(encoding) === encoding && encoding !== "replacement";
	if (isStandard) return { encoding, text: new WebDecoder(encoding).decode(bytes) };
	if (iconv.encodingExists(encoding)) return { encoding, text: iconv.decode(bytes, encoding) };
	const doubt = `Its encoding, ${encoding}, is not supported. It was read as UTF-8, so letters may be wrong.`;
	return { ...decodeAs(UTF8, bytes), doubt };
}
