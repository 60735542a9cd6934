/** HTML to Markdown for a model to read: parse, repair, select, write. */
import { carriedHtml } from "./carried.ts";
import { type Head, isShell, isWall, readHead } from "./head.ts";
import { addressOf, type WriteContext } from "./inline.ts";
import { writeChildren } from "./markdown.ts";
import { prepare } from "./prepare.ts";
import { type Selection, selectContent } from "./select.ts";
import { runInSlices, type Work } from "./slices.ts";
import { type Element, findNear, HEADINGS, leadingText, lineage, PARAGRAPH } from "./tree.ts";
import { collapse, detached, Writer } from "./writer.ts";

export interface Extracted {
	title: string;
	/** Empty if the page has no text. */
	markdown: string;
	/** Offsets in `markdown`, by element id or name. */
	anchors: Map<string, number>;
	/** Where an article ends in `markdown`, if its readers' comments follow. */
	commentsAt?: number;
	/** The absolute target of a meta refresh with a short delay. */
	refresh?: string;
	/** What stands in place of the content: an empty frame for scripts to fill, or a check for bots. */
	obstacle?: "shell" | "wall";
	/** The body says next to nothing, so `markdown` has the text that the page carries as data. */
	fromData?: true;
	/** What the page says of itself in its head. It is never part of `markdown`. */
	description?: string;
	/** The program that made the page, such as "Discourse 3.2". */
	generator?: string;
	/** Where the page says that it can be had as Markdown. */
	markdownUrl?: string;
}

export interface HtmlOptions {
	signal?: AbortSignal;
	/** Converts everything, for a fragment that is all content. */
	whole?: boolean;
}

const MAX_LINE_CHARS = 300;
/** Content shorter than this may be only the frame around text that is carried as data. */
const THIN_CHARS = 500;
/** Less than this is a label or a notice, and leaves a shell a shell. */
const MIN_CARRIED_CHARS = 60;

export function htmlToMarkdown(
	html: string,
	url: string,
	{ signal, whole = false }: HtmlOptions = {},
): Promise<Extracted> {
	return runInSlices(extract(html, url, whole), signal);
}

function* extract(html: string, url: string, whole: boolean): Work<Extracted> {
	const { head, selection } = yield* read(html, whole, url);
	const { content, comments } = selection;
	const base = URL.parse(head.base ?? "", url)?.href ?? url;
	const absolute = (href?: string) => (href ? URL.parse(href, base)?.href : undefined);
	const out = new Writer();
	const context: WriteContext = { out, base, url: url.split("#")[0] as string, recentLinks: new Map() };
	yield* writeContent(selection, context);

	const refresh = absolute(head.refresh);
	const isFinal = !whole && !refresh;
	const obstacle = isFinal ? obstacleIn(html, content, head, out.size > 0) : undefined;
	const carried =
		isFinal && obstacle !== "wall" ? yield* carriedContent(head, content, obstacle === "shell") : undefined;
	// All that a shell shows is "Loading…" or the like.
	if (carried && obstacle) context.out = new Writer();
	if (carried) yield* writeContent(carried, context);

	const frame = isFinal && context.out.size === 0 && addressOf(head.frameSrc, context);
	if (frame) context.out.line(`[Frame](${frame})`);

	const commentsAt = comments.length > 0 ? context.out.size : undefined;
	if (comments.length > 0) yield* writeComments(comments, context);
	const markdown = context.out.finish();
	const firstHeading = /^# (.+)/m.exec(markdown.slice(0, 2000))?.[1];
	return {
		title: oneLine(head.title) || oneLine(firstHeading),
		markdown,
		anchors: context.out.anchors,
		commentsAt,
		refresh,
		obstacle: carried ? undefined : obstacle,
		fromData: carried && true,
		description: oneLine(head.description) || undefined,
		generator: oneLine(head.generator) || undefined,
		markdownUrl: absolute(head.markdownHref),
	};
}

function* read(html: string, whole: boolean, url = ""): Work<{ head: Head; selection: Selection }> {
	const tree = yield* prepare(html);
	const head = yield* readHead(tree.elements, url);
	const selection = whole ? { content: tree.root, comments: [] } : yield* selectContent(tree, head);
	return { head, selection };
}

/** The text that the page carries as data, if its body shows little and the data says much more. */
function* carriedContent(head: Head, shown: Element, isEmpty: boolean): Work<Selection | undefined> {
	if (shown.chars >= THIN_CHARS || shown.codeBlocks > 0) return undefined;
	const minChars = isEmpty ? MIN_CARRIED_CHARS : Math.max(PARAGRAPH, shown.chars * 3);
	let fullest: Selection | undefined;
	for (const html of carriedHtml(head.carriers, head.description)) {
		const { selection } = yield* read(html, false);
		const { chars, linkChars } = selection.content;
		if (chars - linkChars >= minChars && chars > (fullest?.content.chars ?? 0)) fullest = selection;
	}
	return fullest;
}

function* writeContent({ content, headline }: Selection, context: WriteContext): Work {
	const { out } = context;
	for (const { attributes } of [...lineage(headline), ...lineage(content)]) {
		if (attributes.id) out.anchor(attributes.id);
	}
	const heading = headline && oneLine(leadingText(headline));
	const first = findNear(content, ({ tag }) => HEADINGS.has(tag));
	out.break(2);
	if (heading && heading !== (first && oneLine(leadingText(first)))) out.line(`# ${heading}`);
	out.break(2);
	yield* writeChildren(content, context);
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

function oneLine(text = ""): string {
	return detached(collapse(text).trim().slice(0, MAX_LINE_CHARS).toWellFormed());
}
