/**
 * Gets the page at a URL: through its site's API if there is one, else directly. For a shell it goes on to the page's
 * Markdown twin, the text that it carries as data, the user's browser and Jina's reader.
 */
import { advisedError, curableError, joinErrors, rewordError, ToolError } from "../../core/errors.ts";
import { errorMessage, safeLine } from "../../core/text.ts";
import { findBrowser } from "../browser/executable.ts";
import type { WebCall } from "../call.ts";
import { type HttpClient, withoutCredentials } from "../http/client.ts";
import { type ConvertedPage, toPage } from "./convert.ts";
import { type Download, Downloader, nextHop } from "./download.ts";
import { BlockedError, type GuardRules, isOpened } from "./guard.ts";
import { readThroughJina } from "./jina-reader.ts";
import { hasRoute, type Page, withNotes } from "./page.ts";
import type { Permissions } from "./permissions.ts";
import { readInBrowser } from "./rendered.ts";
import { readerForPage, readerForUrl } from "./sites/index.ts";
import type { SiteReader } from "./sites/reader.ts";
import { quoteOf, statusError } from "./status.ts";
import { readTwin } from "./twin.ts";

const MAX_REFRESHES = 5;
const MAX_STUB_CHARS = 200;
const MAX_SHOWN_CHARS = 2000;
/** The statuses that bot walls answer with. */
const WALL_STATUSES = [401, 403, 405, 429, 503];
const OBSTACLES = {
	shell: "JavaScript shell: the page builds its content with scripts.",
	wall: "Bot wall: the site shows a challenge in place of the page.",
};

/** A page as the server sent it, and the downloader that holds its cookies. */
interface Visit {
	download: Download;
	page: ConvertedPage;
	downloader: Downloader;
}

/** Loads one page. */
export class PageLoader {
	private readonly http: HttpClient;
	private readonly permissions: Permissions;
	private readonly call: WebCall;
	private readonly rules: GuardRules;
	/** Why each better way to read the page was not taken, for the result or the error. */
	private readonly setbacks: Error[] = [];

	constructor(http: HttpClient, permissions: Permissions, call: WebCall, rules: GuardRules) {
		this.http = http;
		this.permissions = permissions;
		this.call = call;
		this.rules = rules;
	}

	async load(url: URL): Promise<Page> {
		try {
			const page = (await this.trySite(readerForUrl(url), url, this.newDownloader())) ?? (await this.loadDirectly(url));
			// A dev server's page changes with each edit, and seldom says so.
			const isPrivate = isOpened(url, this.rules) || isOpened(new URL(page.url), this.rules);
			return withNotes({ ...page, volatile: page.volatile || isPrivate }, ...this.setbacks.map(errorMessage));
		} catch (error) {
			if (error instanceof BlockedError || this.setbacks.length === 0) throw error;
			throw joinErrors([error, ...this.setbacks], { cause: error });
		}
	}

	private newDownloader(): Downloader {
		return new Downloader(this.http, this.rules, this.call);
	}

	private async trySite(reader: SiteReader | undefined, url: URL, downloader: Downloader): Promise<Page | undefined> {
		return (
			reader && this.attempt(`${reader.name} failed, so the web page was tried.`, () => reader.read(url, downloader))
		);
	}

	private async attempt(failure: string, read: () => Promise<Page | undefined>): Promise<Page | undefined> {
		try {
			return await read();
		} catch (error) {
			this.call.signal.throwIfAborted();
			this.setbacks.push(rewordError(error, (text) => `${failure} ${safeLine(text)}`));
			return undefined;
		}
	}

	private async loadDirectly(url: URL): Promise<Page> {
		const visit = await this.visit(url);
		const { download, page, downloader } = visit;
		if (download.headers["cf-mitigated"] === "challenge") page.obstacle = "wall";
		const isWall = page.obstacle === "wall" && WALL_STATUSES.includes(download.status);
		if (download.status >= 300 && !isWall) throw statusError(download, page);

		const fromSite = await this.trySite(readerForPage(page), download.url, downloader.withNewDeadline());
		if (fromSite) return fromSite;
		const needsScripts = page.obstacle === "shell" || page.fromData;
		const twin = needsScripts && (await readTwin(download.url, page, downloader.withNewDeadline()));
		if (twin) return twin;
		if (page.fromData) {
			// The data is that of the app's front page, whatever the route.
			const rendered = hasRoute(download.url) && (await this.tryBrowser(visit));
			return rendered || withNotes(page, "The page is built by scripts. This is the text that it carries for them.");
		}
		if (page.obstacle) return this.getPast(page.obstacle, visit);
		return page.text || !page.description ? page : withNotes(page, `It describes itself as: ${page.description}`);
	}

	/** Downloads and converts, up to the last meta refresh. */
	private async visit(start: URL): Promise<Visit> {
		const downloader = this.newDownloader();
		const address = (url: URL): string => url.origin + url.pathname + url.search;
		const seen: string[] = [];
		for (let url = start; seen.length <= MAX_REFRESHES; ) {
			const download = await downloader.get(url);
			const failed = download.status >= 300;
			if (failed && ["pdf", "image", "binary"].includes(download.kind)) throw statusError(download);
			const page = await toPage(download, this.call.signal);
			if (failed || !page.refresh) return { download, page, downloader };

			// A page that reloads itself is already the page, unless it is a stub that has just set a cookie.
			const isCookieStub = "set-cookie" in download.headers && page.text.length < MAX_STUB_CHARS;
			const mayGoBack = isCookieStub && !seen.includes(address(url));
			seen.push(address(url));
			url = nextHop(download.url, page.refresh);
			const goesBack = seen.includes(address(url)) || address(url) === address(download.url);
			if (goesBack && !mayGoBack) return { download, page, downloader };
		}
		throw advisedError(
			`Too many redirects: ${start.host} sent over ${MAX_REFRESHES} meta refreshes.`,
			"Use another source.",
		);
	}

	/** A bot wall is the site's wish to keep tools out, so the browser is not sent against it. */
	private async getPast(obstacle: keyof typeof OBSTACLES, visit: Visit): Promise<Page> {
		const rendered = obstacle === "shell" ? await this.tryBrowser(visit) : undefined;
		const read = rendered ?? (await this.tryJina(visit));
		if (read) return read;
		const { page, download } = visit;
		const shown = quoteOf(page, MAX_SHOWN_CHARS);
		const advice = `Look for the same content in a repository, an API or ${download.url.origin}/llms.txt.`;
		const { message, summary } = joinErrors([advisedError(OBSTACLES[obstacle], advice), ...this.setbacks.splice(0)]);
		const lines = [
			message,
			page.description && `It describes itself as: ${page.description}`,
			shown && `All that it shows:\n${shown}`,
		];
		throw new ToolError(lines.filter(Boolean).join("\n"), summary);
	}

	private tryBrowser({ download, downloader }: Visit): Promise<Page | undefined> {
		const { call } = this;
		return this.attempt("No browser read it.", async () => {
			if (call.config.fetch.browser === false) throw new Error("web.fetch.browser is false.");
			const executable = findBrowser();
			if (!executable) throw curableError("", "install Chrome, Edge or Chromium, or name one in CHROME_PATH");
			if (!(await this.permissions.allowsBrowser(download.url.host, executable, call))) {
				if (call.choose) throw new ToolError("The user declined.", "You declined.");
				throw curableError("", "set web.fetch.browser to true");
			}
			return readInBrowser(executable, download, downloader, call);
		});
	}

	private async tryJina({ download, downloader }: Visit): Promise<Page | undefined> {
		const { config } = this.call;
		const isShareable = downloader.shareable && !hasRoute(download.url);
		if (config.fetch.jinaFallback && isShareable) {
			const url = withoutCredentials(download.url);
			return this.attempt("r.jina.ai failed too.", () => readThroughJina(url, this.newDownloader(), config));
		}
		if (config.fetch.jinaFallback) {
			this.setbacks.push(
				new Error("It was not sent to r.jina.ai, as it involves a query, a route, credentials or a private host."),
			);
		} else if (isShareable) {
			this.setbacks.push(curableError("", "turn on web.fetch.jinaFallback"));
		}
		return undefined;
	}
}
