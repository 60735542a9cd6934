/** Gets the page at a URL: through its site's API if there is one, else directly, and last through Jina's reader. */
import { errorMessage, safeLine, shorten } from "../../core/text.ts";
import type { Call } from "../call.ts";
import { type HttpClient, withoutCredentials } from "../http/client.ts";
import { Downloader, nextHop } from "./download.ts";
import { readThroughJina } from "./jina-reader.ts";
import { type Page, statusError, toPage } from "./page.ts";
import { readerForUrl } from "./sites/index.ts";

const MAX_REFRESHES = 5;
/** The statuses that bot walls answer with. */
const WALL_STATUSES = [401, 403, 405, 429, 503];
const OBSTACLES = {
	shell: "JavaScript shell: the page builds its content with scripts, which are not run.",
	wall: "Bot wall: the site shows a challenge in place of the page.",
};

export async function loadPage(url: URL, call: Call, http: HttpClient): Promise<Page> {
	const site = readerForUrl(url);
	if (!site) return loadDirectly(url, call, http);
	let skipped: string[];
	try {
		const page = await site.read(url, new Downloader(http, call));
		if (page) return page;
		skipped = [];
	} catch (error) {
		call.signal.throwIfAborted();
		skipped = [`${site.name} failed, so the web page was tried. ${safeLine(errorMessage(error))}`];
	}
	const page = await loadDirectly(url, call, http).catch((error: unknown) => {
		throw new Error([errorMessage(error), ...skipped].join("\n"), { cause: error });
	});
	return { ...page, notes: [...skipped, ...page.notes] };
}

async function loadDirectly(url: URL, call: Call, http: HttpClient): Promise<Page> {
	const { download, html, shareable } = await follow(url, new Downloader(http, call));
	const { status, headers, kind } = download;
	const failed = status >= 300;
	if (failed && kind !== "html" && kind !== "text") throw statusError(download);
	const page = html ?? (await toPage(download, call.signal));
	const obstacle = headers["cf-mitigated"] === "challenge" ? "wall" : page.obstacle;
	if (failed && !(obstacle === "wall" && WALL_STATUSES.includes(status))) {
		throw statusError(download, html ? html.title : page.text);
	}
	if (!obstacle) return page;

	let cure = `Look for the same content in a repository, an API or ${download.url.origin}/llms.txt.`;
	if (!call.config.fetch.jinaFallback) {
		if (shareable) cure += " Or the user can turn on web.fetch.jinaFallback.";
	} else if (!shareable) {
		cure += " It was not sent to r.jina.ai, as it involves a query, credentials or a private host.";
	} else {
		try {
			return await readThroughJina(withoutCredentials(download.url), new Downloader(http, call), call.config);
		} catch (error) {
			cure += ` r.jina.ai failed too. ${safeLine(errorMessage(error))}`;
		}
	}
	const shown = [page.title, shorten(page.text, 2000)].join("\n").trim();
	throw new Error(`${OBSTACLES[obstacle]} ${cure}${shown && `\nAll that it shows:\n${shown}`}`);
}

/** Downloads up to the last meta refresh. Only HTML is converted here, inside the deadline, as it may hold one. */
async function follow(start: URL, downloader: Downloader) {
	const seen = new Set<string>();
	const address = (url: URL): string => url.origin + url.pathname + url.search;
	for (let url = start; seen.size <= MAX_REFRESHES; ) {
		const download = await downloader.get(url);
		const html = download.kind === "html" ? await downloader.timed((signal) => toPage(download, signal)) : undefined;
		seen.add(address(url));
		const next = download.status < 300 && html?.refresh ? nextHop(download.url, html.refresh) : undefined;
		// A page that reloads itself is already the page.
		if (!next || seen.has(address(next)) || address(next) === address(download.url)) {
			return { download, html, shareable: downloader.shareable };
		}
		url = next;
	}
	throw new Error(`Too many redirects: ${start.host} sent over ${MAX_REFRESHES} meta refreshes. Use another source.`);
}
