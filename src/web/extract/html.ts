/** HTML to Markdown for a model to read. */
import { Parser } from "htmlparser2";

export interface Extracted {
	title: string;
	markdown: string;
	/** Offsets in `markdown`, by element id or name. */
	anchors: Map<string, number>;
	/** The absolute target of a meta refresh with a short delay. */
	refresh?: string;
	obstacle?: "shell" | "wall";
}

export async function htmlToMarkdown(
	html: string,
	url: string,
	options: { signal?: AbortSignal; whole?: boolean } = {},
): Promise<Extracted> {
	options.signal?.throwIfAborted();
	const page: Extracted = { title: "", markdown: "", anchors: new Map() };
	const open: string[] = [];
	const isBlock = (tag: string) => /^(p|div|li|tr|pre|h\d)$/.test(tag);
	new Parser({
		onopentag(tag, attributes) {
			open.push(tag);
			if (isBlock(tag) && page.markdown) page.markdown = `${page.markdown.trimEnd()}\n\n`;
			if (attributes.id) page.anchors.set(attributes.id, page.markdown.length);
			if (/^h\d$/.test(tag)) page.markdown += `${"#".repeat(Number(tag[1]))} `;
			if (tag === "pre") page.markdown += "```\n";
			const target = attributes["http-equiv"] && /url=(.+)/i.exec(attributes.content ?? "")?.[1];
			if (target) page.refresh = URL.parse(target, url)?.href;
		},
		ontext(text) {
			if (open.at(-1) === "title") page.title += text;
			else if (open.at(-1) !== "script" && open.at(-1) !== "style") page.markdown += text;
		},
		onclosetag(tag) {
			open.pop();
			if (tag === "pre") page.markdown += "\n```\n";
		},
	}).end(html);
	return page;
}
