/** An HTTP error status, in words that give the next step and what the server said. */
import { unquoteJson } from "../../core/args.ts";
import { advisedError } from "../../core/errors.ts";
import { safeText, shorten } from "../../core/text.ts";
import { htmlText } from "../html-text.ts";
import { formatWait, retryAfterMs } from "../http/errors.ts";
import { bodyText } from "./convert.ts";
import type { Download } from "./download.ts";
import type { Page } from "./page.ts";

/** Enough for a stack trace. */
const MAX_QUOTE_CHARS = 4000;
/** A page for a missing one is mostly the site's own suggestions. */
const MAX_MISSING_QUOTE_CHARS = 1000;
const MAX_EMPTY_CHARS = 200;
const ERROR_IN_JSON = /"(?:message|frame|stack)":\s*("(?:[^"\\]|\\.)*")/g;
const ERROR_IN_ATTRIBUTE = /-error-(?:message|stack)="([^"]*)"/g;

const isMissing = (status: number): boolean => status === 404 || status === 410;

/** `page` is the error page, if it could be read. */
export function statusError(download: Download, page?: Page): Error {
	const { status, url } = download;
	const reason = `HTTP ${status}: ${url.origin}${url.pathname.slice(0, 200)}.`;
	const maxChars = isMissing(status) ? MAX_MISSING_QUOTE_CHARS : MAX_QUOTE_CHARS;
	const quote = page && quoteOf({ ...page, text: withScriptedError(page.text, download) }, maxChars);
	return advisedError(reason, adviceFor(download) + (quote ? `\nThe server said:\n${quote}` : ""));
}

/** Dev servers such as Vite and Next.js send an empty page, and hand the error to a script that would show it. */
function withScriptedError(shown: string, download: Download): string {
	if (download.status < 500 || download.kind !== "html" || shown.length > MAX_EMPTY_CHARS) return shown;
	const html = bodyText(download);
	const inJson = Array.from(html.matchAll(ERROR_IN_JSON), ([, literal]) => String(unquoteJson(`[${literal}]`)));
	const inAttributes = Array.from(html.matchAll(ERROR_IN_ATTRIBUTE), ([, text]) => htmlText(text));
	return [...new Set([shown, ...inJson, ...inAttributes])].join("\n");
}

/** The title and text of a page that is not what was asked for. Of a long one the end stays too, where a traceback has its cause. */
export function quoteOf({ title, text }: Page, maxChars: number): string {
	const whole = safeText(text.includes(title) ? text : `${title}\n${text}`).trim();
	if (whole.length <= maxChars) return whole;
	const end = whole.slice(-maxChars / 4).toWellFormed();
	return `${shorten(whole, maxChars - end.length)}\n…${end}`;
}

function adviceFor({ status, headers }: Download): string {
	const waitMs = retryAfterMs(headers);
	if (waitMs) return `Try again in ${formatWait(waitMs)}.`;
	if (isMissing(status)) return "Check the URL, or search for the page.";
	if (status === 401 || status === 403) return "The page needs a sign-in or refuses tools. Use another source.";
	if (status === 500) return "The server failed on this request.";
	return status === 429 || status > 500 ? "Try again later." : "Check the URL.";
}
