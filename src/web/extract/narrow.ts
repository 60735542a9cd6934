/** Finds the element that holds the content, by stepping down from the root through its wrappers. */
import { isDue, type Work } from "./slices.ts";
import type { Survey } from "./survey.ts";
import {
	type Element,
	FLOW,
	findNear,
	HEADINGS,
	isKept,
	isMain,
	leadingText,
	lineage,
	type Node,
	PARAGRAPH,
	SECTION,
	SENTENCE,
	setDropped,
	tagAndClass,
	weight,
} from "./tree.ts";
import { holdsWarning } from "./warnings.ts";

const ARTICLE_BODY = /(?:entry|post|article|story)[-_]*(?:content|body|text)/i;
const REPLIES = /comment|answer|repl(?:y|ies)|discussion|thread/i;
const PRICE = /\p{Sc}\s?\d|\d\s?\p{Sc}/u;
const MIN_LISTED = 4;
const RELEASE = /^(?:v|version |release |\[)?\d+\.\d+(?:\.\d+)?\]?(?:$|\s*[-–—(])/i;

/** One step down, into `child`. */
interface Step {
	page: Survey;
	child: Element;
	aroundHeadline: Set<Element>;
	/** The headline came before, at this level or a higher one. */
	isPastHeadline: boolean;
}

/** Steps into the child that holds the content for as long as there is one, and drops what it passes. */
export function* narrow(page: Survey): Work<Element> {
	const aroundHeadline = new Set(lineage(page.headline));
	const step: Step = { page, child: page.root, aroundHeadline, isPastHeadline: false };
	/** The highest element at which something beside the path was kept. */
	let top: Element | undefined;
	for (;;) {
		const parent = step.child;
		const child = yield* heaviestChild(parent);
		if (!child || !(yield* holdsContent(child, parent))) return top ?? parent;
		step.child = child;
		const keptAny = yield* dropSiblings(parent, step);
		if (keptAny) top ??= parent;
	}
}

/** Drops the children beside the step that are no part of the content. Tells whether any was kept. */
function* dropSiblings(parent: Element, step: Step): Work<boolean> {
	const { page, child, aroundHeadline } = step;
	let isBefore = true;
	let keptAny = false;
	for (const sibling of parent.children) {
		if (isDue()) yield;
		if (sibling === child) isBefore = false;
		if (sibling === child || !isKept(sibling)) continue;
		step.isPastHeadline ||= isBefore && aroundHeadline.has(sibling);
		const areReplies = !isBefore && holdsReplies(sibling);
		const belongs = isBefore ? isOpening(sibling, step) : areReplies && !page.isArticle;
		if (belongs || standsAsContent(sibling, step)) {
			keptAny = true;
			continue;
		}
		setDropped(sibling, true);
		if (areReplies) page.comments.push(sibling);
	}
	return keptAny;
}

/** What comes before the content and leads into it: its summary, or the question that it answers. */
function isOpening(sibling: Element, { page, child, aroundHeadline, isPastHeadline }: Step): boolean {
	const isSummary = !page.isArticle && aroundHeadline.has(sibling) && sibling.linkChars < sibling.chars / 10;
	if (isSummary || holdsWarning(sibling, page.main)) return true;
	if (isReplies(child)) return sibling.chars > sibling.linkChars;
	return !aroundHeadline.has(child) && sibling.prose >= (isPastHeadline ? SENTENCE : PARAGRAPH);
}

/** Code is content wherever it stands. So are long text, reference and goods, unless the main landmark leaves them out. */
function standsAsContent(sibling: Element, step: Step): boolean {
	const { page, child } = step;
	if (sibling.codeBlocks > 0) return true;
	if (child === page.main) return false;
	const isLongText = sibling.prose > SECTION && sibling.linkChars < sibling.prose / 3;
	const isOwnSection = page.isStory ? isPartOfStory(sibling, step) : isTitledSection(sibling, page);
	return isLongText || holdsReference(sibling) || isOwnSection || holdsReleases(sibling) || holdsListing(sibling, page);
}

/** Titled text within a story's `<article>`, or a titled list beside it that leads nowhere, such as its recipe. */
function isPartOfStory(box: Element, { page, aroundHeadline }: Step): boolean {
	if (box.topHeading === 7 || box.chars < SENTENCE * 2 || box.linkChars > box.chars / 3) return false;
	const around = lineage(box);
	const isInArticle = around.some((above) => above.tag === "article" && aroundHeadline.has(above));
	// A shorter one is a disclaimer or an appeal.
	if (isInArticle && box.prose > PARAGRAPH * 2) return true;
	const isPlainList = box.links === 0 && findNear(box, ({ tag }) => tag === "li") !== undefined;
	return isPlainList && around.some((above) => above === page.main);
}

/** A page about a product or a service is a row of titled sections, however short some are. */
function isTitledSection(box: Element, { isThread, main }: Survey): boolean {
	if (isThread || box.topHeading === 7) return false;
	const isText = box.prose >= SENTENCE && box.linkChars < box.chars / 4;
	return isText && (!main || lineage(box).includes(main));
}

/** A changelog's entries are too terse to weigh as prose. */
function holdsReleases(box: Element): boolean {
	if (box.topHeading === 7 || box.linkChars > box.chars / 2) return false;
	const isRelease = (title: Element) => HEADINGS.has(title.tag) && RELEASE.test(leadingText(title).trim());
	return findNear(box, isRelease) !== undefined && findNear(box, ({ tag }) => tag === "li") !== undefined;
}

/** A shop's grid is mostly links, so it weighs less than the sales text beside it. */
function holdsListing(box: Element, { isStory, isThread, isProduct, main }: Survey): boolean {
	if (isStory || isThread || isProduct || box.links < MIN_LISTED) return false;
	if (main && !lineage(box).includes(main)) return false;
	const isPriced = (item: Node) => isKept(item) && item.links > 0 && PRICE.test(leadingText(item, 400));
	const isGrid = ({ links, children }: Element) =>
		links >= MIN_LISTED && children.slice(0, 20).filter(isPriced).length >= MIN_LISTED;
	return box === main || isGrid(box) || findNear(box, isGrid) !== undefined;
}

/** A table of data, a section that can be linked to, or footnotes. */
function holdsReference(box: Element): boolean {
	if (box.linkChars >= box.chars / 2) return false;
	const isReference = ({ tag, attributes }: Element) => {
		const isLinkableSection = /^h[23]$/.test(tag) && box.prose > 0 && "id" in attributes;
		return tag === "th" || isLinkableSection || /footnote/.test(attributes.class ?? "");
	};
	return isReference(box) || findNear(box, isReference) !== undefined;
}

function holdsReplies(box: Element): boolean {
	return box.prose > 0 && (isReplies(box) || findNear(box, isReplies) !== undefined);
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
	if (child.chars === 0 || !isWrapper(child)) return false;
	const isLandmark = isMain(child);
	// On a short page, everything may be the point.
	if (!isLandmark && parent.chars < PARAGRAPH * 2) return false;
	const isMarked = isLandmark || (yield* isArticleBody(child));
	if (weight(child) < weight(parent) * (isMarked ? 0.5 : 0.8)) return false;
	const isIntroToLinks = child.prose < SECTION && child.chars < parent.chars * 0.6;
	if (!isLandmark && isIntroToLinks) return false;

	let looseProse = 0;
	for (const sibling of parent.children) {
		if (isDue()) yield;
		if (typeof sibling === "string" && sibling.trim().length > 20) return false;
		if (isLandmark || sibling === child || !isKept(sibling) || sibling.chars === 0) continue;
		if (FLOW.has(sibling.tag)) looseProse += sibling.prose;
		const isRunningText = FLOW.has(sibling.tag) && (!isMarked || looseProse > SENTENCE * 2);
		if (isRunningText || areAlike(sibling, child)) return false;
	}
	return true;
}

/** A table is one only when it lays out a whole page. Stepping into one of data would take it apart. */
function isWrapper(element: Element): boolean {
	if (element.tag !== "table") return !FLOW.has(element.tag) && !/^(?:ul|a|h1|code|math)$/.test(element.tag);
	if (findNear(element, ({ tag }) => tag === "th")) return false;
	return findNear(element, ({ tag, prose }) => tag === "td" && prose > SECTION) !== undefined;
}

/** The sibling is another post or section of the child's kind. */
function areAlike(sibling: Element, child: Element): boolean {
	return tagAndClass(sibling) === tagAndClass(child) && (sibling.prose > 0 || sibling.tag !== "div");
}

/** It says so, or it is made of paragraphs. */
function* isArticleBody(element: Element): Work<boolean> {
	const { itemprop, class: name = "" } = element.attributes;
	if (element.tag === "article" || itemprop === "articleBody" || ARTICLE_BODY.test(name)) return true;
	const body = yield* unwrap(element);
	const children = body.children.slice(0, 500).filter(isKept);
	const paragraphs = children.filter(({ tag, prose }) => tag === "p" && prose > 0);
	const paragraphProse = paragraphs.reduce((sum, { prose }) => sum + prose, 0);
	return paragraphs.length >= 3 && paragraphProse > 0.7 * weight(body);
}

/** The innermost element that still holds nine tenths of this one. */
function* unwrap(element: Element): Work<Element> {
	let inner = element;
	for (;;) {
		const child = yield* heaviestChild(inner);
		if (!child || weight(child) <= 0.9 * weight(element)) return inner;
		inner = child;
	}
}
