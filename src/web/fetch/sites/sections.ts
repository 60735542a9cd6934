/** What the site readers share: JSON from an API, and a page built from sections. */
import { unquoteJson } from "../../../core/args.ts";
import type { Download } from "../download.ts";
import { markdownPage, type Page, textOf } from "../page.ts";

export interface Section {
	text: string;
	/** The `#fragment` that the site gives it. */
	anchor?: string;
}

/** The shape is taken on trust: a reader that trips over another one throws, and the page is read in its place. */
export function jsonOf<Shape>(download: Download): Shape {
	const json = unquoteJson(textOf(download));
	if (typeof json === "string") throw new Error(`HTTP ${download.status}: its answer is not complete JSON.`);
	return json as Shape;
}

export function pageOf(url: URL, title: string, sections: Section[], note: string): Page {
	const page = markdownPage(url, title, "", note);
	for (const { text, anchor } of sections) {
		if (page.text) page.text += "\n\n";
		if (anchor) page.anchors.set(anchor, page.text.length);
		page.text += text.replaceAll("\r\n", "\n").trim();
	}
	return page;
}

/** A code block that nothing in `code` can close. */
export function fenced(code: string, language: string): string {
	const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
	const fence = "`".repeat(longest + 1);
	return `${fence}${language}\n${code}\n${fence}`;
}

export const joined = (...parts: unknown[]): string => parts.filter(Boolean).join(" · ");
