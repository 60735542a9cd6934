/** The Markdown copy that many documentation sites keep beside a page. */
import { bodyText, type ConvertedPage, toPage } from "./convert.ts";
import { type Download, type Downloader, nextHop } from "./download.ts";
import { hasRoute, type Page, withNotes } from "./page.ts";

/** A site's index is never the page. */
const SITE_INDEX = /\/llms(-full)?\.txt$/i;
const HEADING = /^(#{1,6} \S|title: |={3,}\r?$)/m;

/** Undefined if there is none, whatever the cause. */
export async function readTwin(url: URL, shell: ConvertedPage, downloader: Downloader): Promise<Page | undefined> {
	// The server never sees a route, so its twin would be that of the app's front page.
	const path = hasRoute(url) ? undefined : (shell.markdownUrl ?? usualPath(url));
	if (!path) return undefined;
	try {
		const download = await downloader.get(nextHop(url, path));
		if (!isTwin(download)) return undefined;
		const page = await toPage({ ...download, kind: "markdown" }, downloader.signal);
		return withNotes(page, "The page is built by scripts, so this is the site's Markdown copy of it.");
	} catch {
		downloader.signal.throwIfAborted();
		return undefined;
	}
}

/** None for a page that a query may select. */
function usualPath({ origin, pathname, searchParams }: URL): string | undefined {
	if ([...searchParams.keys()].some((name) => !name.startsWith("utm_"))) return undefined;
	return `${origin}${pathname.replace(/\/$|\.html?$/, "") || "/index"}.md`;
}

/** Many servers answer every path: with the app's HTML, with JSON, or with a word such as "OK". */
function isTwin(download: Download): boolean {
	const { status, kind, url, headers } = download;
	if (status !== 200 || kind !== "markdown" || SITE_INDEX.test(url.pathname)) return false;
	const text = bodyText(download).trim();
	if (!text || /^<(!doctype|html)\b/i.test(text)) return false;
	return /markdown/i.test(headers["content-type"] ?? "") || HEADING.test(text);
}
