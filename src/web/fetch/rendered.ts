/** Reads a page through the user's browser, whose requests our own downloader makes. */
import { listSome, safeLine } from "../../core/text.ts";
import { renderPage } from "../browser/render.ts";
import type { Relay } from "../browser/requests.ts";
import type { WebCall } from "../call.ts";
import { withoutCredentials } from "../http/client.ts";
import { toPage } from "./convert.ts";
import { type Download, type Downloader, nextHop } from "./download.ts";
import { decodeBody } from "./encoding.ts";
import { type Page, withNotes } from "./page.ts";
import { statusError } from "./status.ts";

/** With its scripts run, a short page is just that, unless this is all that it says. */
const NOTHING_YET = /^(|loading\b.*|please wait\W*)$/is;

export async function readInBrowser(
	executable: string,
	shell: Download,
	downloader: Downloader,
	{ config, signal }: WebCall,
): Promise<Page> {
	const { timeoutMs, maxBytes } = config.fetch;
	const relay = relayFor(shell, downloader);
	const job = { executable, url: withoutCredentials(shell.url), relay, timeoutMs, maxChars: maxBytes, signal };
	const { url, status, html, settled, failures, usesWebSocket } = await renderPage(job);

	const headers = { ...shell.headers, "content-type": "text/html" };
	// The BOM outranks the page's own <meta charset>.
	const built = { ...shell, url, status, headers, bytes: Buffer.from(`\ufeff${html}`), cut: false };
	const page = await toPage(built, signal);
	const doubts: string[] = [];
	if (!settled) doubts.push(`It was still loading after ${timeoutMs / 1000} s, so parts may be missing.`);
	if (failures.length > 0) doubts.push(`Some of its requests failed. ${listSome(failures.map(safeLine), 3)}`);
	if (page.obstacle === "wall") throw new Error("The scripts led to a bot wall.");
	if (status >= 400) throw statusError(built);
	if (page.obstacle && NOTHING_YET.test(page.text.trim())) {
		// Dev servers open one on every page, so it is named only when it may be the cause.
		if (usesWebSocket) doubts.push("It uses a WebSocket, which is not supported.");
		throw new Error(["Its scripts were run, and it showed nothing more.", ...doubts].join(" "));
	}
	const note = "The page is built by scripts, which were run in the user's browser.";
	return withNotes({ ...page, rendered: true }, note, ...doubts);
}

/** The first request is for the shell, which is not downloaded twice: its URL may be good for one use. */
function relayFor(shell: Download, downloader: Downloader): Relay {
	let isFirst = true;
	return async (request, pageUrl, signal) => {
		if (!isFirst) {
			// This adds the URL's credentials within their origin.
			const url = nextHop(shell.url, request.url.href);
			return downloader.getForPage({ ...request, url }, pageUrl, signal);
		}
		isFirst = false;
		const { encoding } = decodeBody(shell.bytes, shell.headers["content-type"]);
		return { ...shell, headers: { ...shell.headers, "content-type": `text/html; charset=${encoding}` } };
	};
}
