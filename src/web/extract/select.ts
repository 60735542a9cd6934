/** Picks the content of a page out of the site around it. When in doubt it keeps, and it never drops a block of code. */
import type { Head } from "./head.ts";
import { createJudge, isTeaser, teaserAt } from "./noise.ts";
import type { Document } from "./parse.ts";
import { isDue, type Work } from "./slices.ts";
import {
	dropWhere,
	type Element,
	find,
	forEach,
	hasChild,
	isKept,
	lineage,
	setDropped,
	setOf,
	textOf,
} from "./tree.ts";

export interface Selection {
	content: Element;
	/** The `<h1>` that names the page, if it stands outside the content. */
	headline?: Element;
	/** An article's comment sections, which are dropped from where they stand. */
	comments: Element[];
}

interface Page extends Document {
	main?: Element;
	/** The inputs that take text. */
	fields: Element[];
	/** Where the links with text lead. A thumbnail that leads there too adds nothing. */
	linked: Set<string | undefined>;
	headline?: Element;
	/** The headline, the main landmark and what holds them. None of it is noise. */
	spine: Set<Element>;
	/** The page calls itself an article, so its comments are not the point as a thread's replies are. */
	isArticle: boolean;
	comments: Element[];
}

/** Sizes of prose, in characters. */
const SENTENCE = 100;
const PARAGRAPH = 300;
const SECTION = 1000;

/** Elements of running text. Their parent is the text itself, and no wrapper. */
const FLOW = setOf("p pre h2 h3 h4 h5 h6 blockquote dl table ol");
const ARTICLE_BODY = /(?:entry|post|article|story)[-_]*(?:content|body|text)/i;
const REPLIES = /comment|answer|repl(?:y|ies)|discussion|thread/i;
const TEXT_INPUT = /^(?:text|email|search|password|tel)$/;

/** How much an element has to say. Sentences count in full, labels less, and links least. */
function weight({ prose, chars, linkChars }: Element): number {
	return prose + 0.4 * (chars - linkChars - prose) + 0.15 * linkChars;
}

export function* selectContent(document: Document, head: Head): Work<Selection> {
	const page = yield* survey(document, head);
	const { root, elements, spine, headline, comments } = page;
	yield* dropNoise(page);
	yield* dropForms(page);
	yield* forEach(comments, (section) => setDropped(section, true));
	const half = weight(root) / 2;
	yield* dropWhere(
		elements,
		(box) => box.links > 0 && box.isBlock && weight(box) < half && !spine.has(box) && isTeaser(box),
	);
	const content = yield* narrow(page);
	const start = elements.indexOf(content);
	const inner = elements.slice(start, start + content.descendants + 1);
	if (page.isArticle) yield* forEach(inner, dropLooseTeasers);
	if (content.prose > content.chars * 0.6) yield* dropWhere(inner, (box) => isLinkBar(box) && !spine.has(box));

	const above = lineage(headline);
	const isShown = above.includes(content) && !above.some((element) => element.dropped);
	return { content, headline: isShown ? undefined : headline, comments: comments.filter(({ prose }) => prose > 0) };
}

function* survey({ root, elements }: Document, head: Head): Work<Page> {
	const letters = (text: string) => text.toLowerCase().replace(/[\s!-/:-@\u2010-\u2027]+/g, "");
	const named = letters(head.title ?? "");
	let main: Element | undefined;
	let headline: Element | undefined;
	let best = 0;
	const fields: Element[] = [];
	const linked = new Set<string | undefined>();
	yield* forEach(elements, (element) => {
		const { tag, attributes, chars } = element;
		if (tag === "a" && element.links > 0) linked.add(attributes.href);
		if (tag === "textarea" || (tag === "input" && TEXT_INPUT.test(attributes.type ?? "text"))) fields.push(element);
		if ((tag === "main" || attributes.role === "main") && chars > (main?.chars ?? 0)) main = element;
		if (tag === "h1" && chars > 0) {
			// Not the logo, which is an `<h1>` on many sites: that one is a link, and shares less with the title.
			const text = letters(textOf(element));
			const score = (named.includes(text) ? text.length : 0) + (element.links > 0 ? 1 : 10);
			if (score > best) [headline, best] = [element, score];
		}
	});
	const spine = new Set([...lineage(headline), ...lineage(main)]);
	const isArticle = Boolean(head.claimsArticle && !head.claimsThread);
	return { root, elements, fields, linked, main, headline, spine, isArticle, comments: [] };
}

function* dropNoise(page: Page): Work {
	const { root, elements, main, headline, linked, spine, isArticle, comments } = page;
	const judge = createJudge();
	const half = weight(root) / 2;
	const { prose } = root;
	const doubtful: Element[] = [];
	yield* dropWhere(elements, (element) => {
		const { href } = element.attributes;
		if (element.chars === 0 && href && linked.has(href)) return !href.includes("#");
		const verdict = judge(element);
		if (!verdict || spine.has(element)) return false;
		if (verdict === "comments") {
			const isNested = lineage(element).some((above) => above === comments.at(-1));
			if (isArticle && !isNested && prose - element.prose >= SECTION) comments.push(element);
			return false;
		}
		if (weight(element) > half && (verdict === "likely" || spine.size === 0)) return false;
		const isSizable = element.links >= 5 || element.prose > PARAGRAPH;
		if (isSizable && (verdict === "likely" || element.tag === "nav")) doubtful.push(element);
		return true;
	});
	// With next to nothing left under the headline, what looked like navigation is what the page is for.
	const scope = main ?? headline?.parent;
	if (scope && (main ?? root).chars < SENTENCE * 2) {
		yield* forEach(doubtful, (element) => setDropped(element, !lineage(element).includes(scope)));
	}
}

/** Drops each small form, and the box of sales talk around a field that asks for an email address. */
function* dropForms({ root, fields, spine, comments }: Page): Work {
	const maxChars = Math.min(800, root.chars / 3);
	const kept = new Set(spine);
	yield* forEach(comments, (section) => {
		for (const above of lineage(section)) kept.add(above);
	});
	yield* forEach(fields, (field) => {
		const { type, name } = field.attributes;
		const boxes = lineage(field).filter((box) => box.chars < maxChars && box.codeBlocks === 0 && !kept.has(box));
		const box = /email/i.test(`${type} ${name}`) ? boxes.at(-1) : boxes.find(({ tag }) => tag === "form");
		if (box) setDropped(box, true);
	});
}

function dropLooseTeasers({ children, links, prose }: Element): void {
	if (links === 0 || prose < PARAGRAPH || children.length > 1000) return;
	const siblings = children.filter(isKept).filter(({ chars }) => chars > 0);
	for (const index of siblings.keys()) for (const part of teaserAt(siblings, index)) setDropped(part, true);
}

/** Steps down into the child that holds the content for as long as there is one, and drops what it passes. */
function* narrow(page: Page): Work<Element> {
	const aboveHeadline = new Set(lineage(page.headline));
	let isPastHeadline = false;
	/** The highest element at which something beside the path was kept. */
	let top: Element | undefined;
	for (let parent = page.root; ; ) {
		const next = yield* heaviestChild(parent);
		if (!next || !(yield* holdsContent(next, parent))) return top ?? parent;
		let isBefore = true;
		for (const sibling of parent.children) {
			if (isDue()) yield;
			if (sibling === next) isBefore = false;
			if (sibling === next || !isKept(sibling)) continue;
			isPastHeadline ||= isBefore && aboveHeadline.has(sibling);
			const isSection = next !== page.main && sibling.prose > SECTION && sibling.linkChars < sibling.prose / 3;
			// Before the content stands its summary, or the question that it answers; after it, the replies.
			const isOpening = isReplies(next)
				? sibling.chars > sibling.linkChars
				: !aboveHeadline.has(next) && sibling.prose >= (isPastHeadline ? SENTENCE : PARAGRAPH);
			const isSummary = !page.isArticle && aboveHeadline.has(sibling) && sibling.linkChars < sibling.chars / 10;
			const hasReplies = !isBefore && sibling.prose > 0 && (isReplies(sibling) || find(sibling, isReplies));
			const belongs = isBefore ? isOpening || isSummary : hasReplies && !page.isArticle;
			if (belongs || isSection || sibling.codeBlocks > 0 || (next !== page.main && holdsReference(sibling))) {
				top ??= parent;
			} else {
				setDropped(sibling, true);
				if (hasReplies) page.comments.push(sibling);
			}
		}
		parent = next;
	}
}

/** A table of data, a section that can be linked to, or footnotes. */
function holdsReference(element: Element): boolean {
	const isReference = ({ tag, attributes }: Element) =>
		tag === "th" ||
		(/^h[23]$/.test(tag) && element.prose > 0 && "id" in attributes) ||
		/footnote/.test(attributes.class ?? "");
	return element.linkChars < element.chars / 2 && (isReference(element) || find(element, isReference) !== undefined);
}

function isReplies({ attributes, prose }: Element): boolean {
	return prose > 0 && REPLIES.test(`${attributes.class} ${attributes.id}`);
}

function* heaviestChild({ children }: Element): Work<Element | undefined> {
	let heaviest: Element | undefined;
	for (const child of children) {
		if (isDue()) yield;
		if (isKept(child) && (!heaviest || weight(child) > weight(heaviest))) heaviest = child;
	}
	return heaviest;
}

function* holdsContent(child: Element, parent: Element): Work<boolean> {
	if (!isWrapper(child)) return false;
	const isMain = child.tag === "main" || child.attributes.role === "main";
	// On a short page, everything may be the point.
	if (child.chars === 0 || (!isMain && parent.chars < PARAGRAPH * 2)) return false;
	const isMarked = isMain || (yield* isArticleBody(child));
	if (weight(child) < weight(parent) * (isMarked ? 0.5 : 0.8)) return false;
	// A short introduction above a long list of links.
	if (!isMain && child.prose < SECTION && child.chars < parent.chars * 0.6) return false;
	for (const sibling of parent.children) {
		if (isDue()) yield;
		if (typeof sibling === "string" && sibling.trim().length > 20) return false;
		if (isMain || sibling === child || !isKept(sibling) || sibling.chars === 0) continue;
		if (FLOW.has(sibling.tag) && (!isMarked || sibling.prose > SENTENCE * 2)) return false;
		// One long post or section among others of its kind.
		if (kindOf(sibling) === kindOf(child) && (sibling.prose > 0 || sibling.tag !== "div")) return false;
	}
	return true;
}

/** A table is one only when it lays out a whole page. Stepping into one of data would take it apart. */
function isWrapper(element: Element): boolean {
	if (element.tag === "table") {
		return (
			!find(element, ({ tag }) => tag === "th") && !!find(element, ({ tag, prose }) => tag === "td" && prose > SECTION)
		);
	}
	return !FLOW.has(element.tag) && !/^(?:ul|a|h1|code|math)$/.test(element.tag);
}

function kindOf({ tag, attributes }: Element): string {
	return `${tag}.${attributes.class?.trim().split(" ", 1)[0]}`;
}

/** It says so, or it is made of paragraphs. */
function* isArticleBody(element: Element): Work<boolean> {
	const { itemprop, class: name = "" } = element.attributes;
	if (element.tag === "article" || itemprop === "articleBody" || ARTICLE_BODY.test(name)) return true;
	let text = element;
	for (
		let inner: Element | undefined = text;
		inner && weight(inner) > 0.9 * weight(element);
		inner = yield* heaviestChild(inner)
	)
		text = inner;
	const paragraphs = text.children
		.slice(0, 500)
		.filter(isKept)
		.filter(({ tag, prose }) => tag === "p" && prose > 0);
	return paragraphs.length >= 3 && paragraphs.reduce((sum, { prose }) => sum + prose, 0) > 0.7 * weight(text);
}

/** Bare links that stand beside the text and not in it. */
function isLinkBar(box: Element): boolean {
	const { tag, links, linkChars, chars, topHeading } = box;
	if (links < 3 || linkChars < chars * 0.85 || topHeading < 7 || !/^(?:div|ul|header)$/.test(tag)) return false;
	const parent = lineage(box).find((above) => above.chars > chars);
	if (/^(?:li|dd|td)$/.test(parent?.tag ?? "")) return false;
	if (find(box, ({ attributes }) => /username|author/i.test(attributes.class ?? ""))) return false;
	return !hasChild(parent, (node) =>
		typeof node === "string" ? node.trim() !== "" : FLOW.has(node.tag) || node.tag === "h1",
	);
}
