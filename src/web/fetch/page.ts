/** What a fetch yields: something that a model can read. */

export interface Page {
	/** Where it was found, without credentials. */
	url: string;
	title: string;
	text: string;
	/** Whether lines that start with `#` are headings. */
	isMarkdown: boolean;
	/** The offset in `text` of each `#fragment`. */
	anchors: Map<string, number>;
	/** What the reader should know about how it was read. */
	notes: string[];
	/** It may change at any moment: the server says so, or is a private one. */
	volatile?: boolean;
	/** A browser ran its scripts, which have followed a `#/route` in its URL. */
	rendered?: boolean;
	image?: { data: string; mimeType: string };
	/** Where an article ends in `text`, if its readers' comments follow. */
	commentsAt?: number;
}

export function markdownPage(url: URL, title: string, text: string, note: string): Page {
	return { url: url.href, title, text, isMarkdown: true, anchors: new Map(), notes: [note] };
}

export function withNotes<Noted extends Page>(page: Noted, ...notes: string[]): Noted {
	return { ...page, notes: [...notes, ...page.notes] };
}

/** Whether a URL's fragment names a page of a single-page app, such as `#/guide`, and not a section. */
export const hasRoute = (url: URL): boolean => /^#[/!]/.test(url.hash);
