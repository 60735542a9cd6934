/** What a site reader is, and what the readers share: JSON from an API, and a page built from sections. */
import { unquoteJson } from "../../../core/args.ts";
import { bodyText, toPage } from "../convert.ts";
import type { Download, Downloader } from "../download.ts";
import { markdownPage, type Page } from "../page.ts";

export interface SiteReader {
	/** Such as `GitHub's API`, for the note that says that it failed. */
	name: string;
	/** Resolves to undefined for a URL that it has nothing for. Then, or if it throws, the page itself is read. */
	read(url: URL, downloader: Downloader): Promise<Page | undefined>;
}

export interface PageSection {
	text: string;
	/** The `#fragment` that the site gives it. */
	anchor?: string;
}

/** The shape is taken on trust: a reader that meets another one throws, and the page is read in its place. */
export function jsonOf<Shape>(download: Download): Shape {
	const json = unquoteJson(bodyText(download));
	if (typeof json === "string") throw new Error(`HTTP ${download.status}: its answer is not complete JSON.`);
	return json as Shape;
}

/** A repository's file. One that holds HTML is source code like any other. */
export function filePage(download: Download, signal: AbortSignal): Promise<Page> {
	return toPage({ ...download, kind: download.kind === "html" ? "text" : download.kind }, signal);
}

export function pageOf(url: URL, title: string, sections: PageSection[], note: string): Page {
	const page = markdownPage(url, title, "", note);
	for (const { text, anchor } of sections) {
		if (page.text) page.text += "\n\n";
		if (anchor) page.anchors.set(anchor, page.text.length);
		page.text += text.replaceAll("\r\n", "\n").trim();
	}
	return page;
}

/** `open · @ann · 2026-01-01`, from the facts that are known. */
export const joinFacts = (...facts: unknown[]): string => facts.filter(Boolean).join(" · ");
