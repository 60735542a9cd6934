/** HTML to Markdown for a model to read: parse, repair, select, write. */
import { type Head, isShell, isWall, readHead } from "./head.ts";
import type { WriteContext } from "./inline.ts";
import { writeChildren } from "./markdown.ts";
import { parse } from "./parse.ts";
import { repair } from "./repair.ts";
import { type Selection, selectContent } from "./select.ts";
import { runInSlices, type Work } from "./slices.ts";
import { type Element, findNear, HEADINGS, leadingText, lineage, measure } from "./tree.ts";
import { collapse, detached, Writer } from "./writer.ts";

export interface Extracted {
	title: string;
	markdown: string;
	/** Offsets in `markdown`, by element id or name. */
	anchors: Map<string, number>;
	/** Where an article ends in `markdown`, if its readers' comments follow. */
	commentsAt?: number;
	/** The absolute target of a meta refresh with a short delay. */
	refresh?: string;
	obstacle?: "shell" | "wall";
}

export interface HtmlOptions {
	signal?: AbortSignal;
	/** Converts everything, for a fragment that is all content. */
	whole?: boolean;
}

const MAX_TITLE_CHARS = 300;

export function htmlToMarkdown(
	html: string,
	url: string,
	{ signal, whole = false }: HtmlOptions = {},
): Promise<Extracted> {
	return runInSlices(extract(html, url, whole), signal);
}

function* extract(html: string, url: string, whole: boolean): Work<Extracted> {
	const tree = yield* parse(html);
	yield* repair(tree.elements);
	yield* measure(tree.elements);
	const head = yield* readHead(tree.elements);
	const selection: Selection = whole ? { content: tree.root, comments: [] } : yield* selectContent(tree, head);
	const { content, headline, comments } = selection;
	const base = URL.parse(head.base ?? "", url)?.href ?? url;
	const title = oneLine(head.title ?? "");

	const out = new Writer();
	for (const { attributes } of [...lineage(headline), ...lineage(content)]) {
		if (attributes.id) out.anchor(attributes.id);
	}
	const heading = headline ? oneLine(leadingText(headline)) : "";
	const first = findNear(content, ({ tag }) => HEADINGS.has(tag));
	if (heading && heading !== (first && oneLine(leadingText(first)))) out.line(`# ${heading}`);
	out.break(2);
	const context: WriteContext = { out, base, url: url.split("#")[0] as string, recentLinks: new Map() };
	yield* writeChildren(content, context);
	const hasOutput = out.size > 0;
	if (!hasOutput && head.description) out.text(head.description);
	const commentsAt = comments.length > 0 ? out.size : undefined;
	if (comments.length > 0) yield* writeComments(comments, context);
	const markdown = out.finish();

	const refresh = head.refresh ? URL.parse(head.refresh, base)?.href : undefined;
	return {
		title: detached(title || oneLine(/^# (.+)/m.exec(markdown.slice(0, 2000))?.[1] ?? "")),
		markdown,
		anchors: out.anchors,
		commentsAt,
		refresh,
		obstacle: whole || refresh ? undefined : obstacleIn(html, content, head, hasOutput),
	};
}

function* writeComments(sections: Element[], context: WriteContext): Work {
	const { out } = context;
	out.break(2);
	out.line("## Reader comments");
	context.recentLinks.clear();
	for (const section of sections) {
		out.break(2);
		if (section.attributes.id) out.anchor(section.attributes.id);
		yield* writeChildren(section, context);
	}
}

function obstacleIn(html: string, content: Element, head: Head, hasOutput: boolean): Extracted["obstacle"] {
	if (content.codeBlocks > 0 || content.chars > 2000) return undefined;
	const text = collapse(leadingText(content, 20_000)).trim();
	if (isWall(html, text, head)) return "wall";
	const isPictures = hasOutput && text === "" && !head.hasMount;
	return !isPictures && isShell(text, head) ? "shell" : undefined;
}

function oneLine(text: string): string {
	return collapse(text).trim().slice(0, MAX_TITLE_CHARS).toWellFormed();
}
