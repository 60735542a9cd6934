/** Text from a model, page or server, made fit to draw, quote or cut. */
import { createHash } from "node:crypto";

/**
 * A CSI sequence, a terminated string sequence such as a title, or a short escape. pi-tui's `stripTerminalSequences`
 * knows only the sequences that Pi writes: it swallows the text after others, and is quadratic on unterminated ones.
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it matches
const SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;

/** Control characters other than the line feed, and the marks that reorder what is shown. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it matches
const UNPRINTABLE = /[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Keeps line breaks, and loses everything that a terminal would act on. */
export function safeText(text: string): string {
	return text
		.replace(SEQUENCE, "")
		.replace(/\r\n?/g, "\n")
		.replaceAll("\t", "    ")
		.replace(UNPRINTABLE, "")
		.toWellFormed();
}

/** {@link safeText} on one line. */
export function safeLine(text: string): string {
	return safeText(text).replace(/\s+/g, " ").trim();
}

/** The longest start of `text` that fits `maxBytes` of UTF-8 without splitting a character. */
export function cutToBytes(text: string, maxBytes: number): string {
	if (Buffer.byteLength(text) <= maxBytes) return text;
	return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

/** `text` within `most` UTF-16 units, its end marked if it was cut. Providers refuse half a character. */
export function shorten(text: string, most: number): string {
	if (text.length <= most) return text;
	const start = text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "");
	return `${start.trimEnd()}…`;
}

/** The first `length` hex digits of the SHA-256 of `text`. */
export function digest(text: string, length = 64): string {
	return createHash("sha256").update(text).digest("hex").slice(0, length);
}

/** `\u{200b}`, for a character that cannot be seen. */
export function spellOut(character: string): string {
	return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
	return `${count} ${count === 1 ? noun : nouns}`;
}

/** `a, b and 4 more`. */
export function listSome(names: readonly string[], most: number): string {
	return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

export function errorMessage(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

/** The text parts of a tool result or message. */
export function textOf(content: string | readonly { type: string; text?: string }[]): string {
	if (typeof content === "string") return content;
	return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** `812ms`, `2.1s`, `3m05s`. */
export function formatDuration(ms: number): string {
	if (ms < 999.5) return `${Math.round(ms)}ms`;
	if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
	const seconds = Math.round(ms / 1000);
	return `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/** `950`, `194.8k`, `1.2M`. */
export function formatCount(count: number): string {
	if (count < 1000) return String(count);
	return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(1)}M`;
}
