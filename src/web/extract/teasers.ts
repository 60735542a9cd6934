/** Groups of links that lead away from the content: "Related stories", and bars of bare links. */
import type { Work } from "./slices.ts";
import {
	dropWhere,
	type Element,
	FLOW,
	findNear,
	HEADINGS,
	hasChild,
	isKept,
	leadingText,
	lineage,
	type Node,
	PARAGRAPH,
	setDropped,
	tagAndClass,
} from "./tree.ts";
import { anyLabel, anyWord, wordsOfName } from "./words.ts";

const TEASER = anyLabel(`related; trending; most (?:popular|read|viewed); more (?:in|from) .*; more like this;
	(?:(?:our|explore|view|read|check out) ){0,2}(?:related|recommended|trending|popular|recent|latest|similar|other|more)(?: \\S+){0,2} (?:posts?|articles?|stor(?:y|ies)|news|content|blogs?|reads|insights);
	(?:related|similar) (?:coverage|threads|products|items); recommended (?:for you|products); (?:latest )?from (?:the|our) blog;
	read (?:next|more|also); also read; up next; (?:keep|continue) reading; recently viewed.*; (?:customers|people) (?:also|who) .*;
	you(?: may| might|.ll) (?:also )?(?:like|love|enjoy|be interested in).*; share this(?: \\w+)?;
	(?:about|meet) the (?:author|reviewer)s?; who is online`);
const AUTHOR_CLASS = anyWord("authors? bio");

/** A box of links that opens with a label such as "Related stories". A heading with an id is a section of the text. */
export function isTeaser(box: Element): boolean {
	if (box.links === 0 || !box.isBlock || /^(?:li|tr|thead)$/.test(box.tag)) return false;
	let label = box;
	let first = firstText(box);
	while (typeof first === "object") {
		const isSection = HEADINGS.has(first.tag) && (first.attributes.id || label.attributes.id);
		if (isSection || first.tag === "a") return false;
		label = first;
		first = firstText(label);
	}
	if (!first || !TEASER.test(first.slice(0, 200).trim())) return false;
	if (box.tag === "p") return isMostlyLinks(box);
	// A plan in a price list is "Most popular" too, but it holds one link.
	if (box.links < 3 && /popular/i.test(first)) return false;
	return label.chars < 100 && label !== box && box.prose < 600 * box.links;
}

function firstText({ children }: Element): Node | undefined {
	return children.find((child) => (typeof child === "string" ? child.trim() : !child.dropped && child.chars > 0));
}

/** Drops, among these children, each label such as "Related stories" with the links after it. */
export function dropLooseTeasers({ children, links, prose }: Element): void {
	if (links === 0 || prose < PARAGRAPH || children.length > 1000) return;
	const siblings = children.filter(isKept).filter(({ chars }) => chars > 0);
	for (const [start, label] of siblings.entries()) {
		if (!isTeaserLabel(label)) continue;
		let end = start + 1;
		while (siblings[end] && isMostlyLinks(siblings[end] as Element)) end++;
		if (end === start + 1) continue;
		for (const part of siblings.slice(start, end)) setDropped(part, true);
	}
}

function isTeaserLabel(label: Element): boolean {
	const isLine = label.tag === "p" || (HEADINGS.has(label.tag) && !label.attributes.id);
	return isLine && label.chars < 60 && label.links === 0 && TEASER.test(leadingText(label).trim());
}

function isMostlyLinks({ linkChars, chars, codeBlocks }: Element): boolean {
	return linkChars > chars / 2 && codeBlocks === 0;
}

/** Drops the cards and the note on the author that come after nearly all of a story. `elements` starts with the story. */
export function dropTrailers(elements: Element[]): Work {
	const { prose: allProse, chars: allChars } = elements[0] as Element;
	let proseBefore = 0;
	let opensSection = false;
	return dropWhere(elements, (box) => {
		const isParagraph = box.prose > 0 && !hasChild(box, (child) => isKept(child) && child.prose > 0);
		if (isParagraph) proseBefore += box.prose;
		if (isParagraph || HEADINGS.has(box.tag)) opensSection = isSectionTitle(box);
		if (opensSection || proseBefore <= allProse * 0.8 || box.chars >= allChars / 5) return false;
		return (isCardGroup(box) || isAuthorNote(box)) && !findNear(box, isSectionTitle);
	});
}

/** A heading that can be linked to, such as a manual's "Next steps", is the author's own. */
function isSectionTitle(element: Element): boolean {
	if (!HEADINGS.has(element.tag)) return false;
	const isPermalink = ({ attributes }: Element) => attributes.href?.startsWith("#") ?? false;
	return "id" in element.attributes || findNear(element, isPermalink) !== undefined;
}

/** It has a portrait, as a note by the author does not, and is not one of a row of signed entries. */
function isAuthorNote(box: Element): boolean {
	if (box.prose === 0 || !AUTHOR_CLASS.test(wordsOfName(box.attributes.class ?? ""))) return false;
	const isAlike = (node: Node) => node !== box && isKept(node) && tagAndClass(node) === tagAndClass(box);
	return findNear(box, ({ tag }) => tag === "img") !== undefined && !hasChild(box.parent, isAlike);
}

/** Mostly links, and with pictures or with titles in them, as a plain list of further reading is not. */
function isCardGroup(box: Element): boolean {
	if (box.links < 2 || box.linkChars < box.chars * 0.6 || !/^(?:div|section|ul|aside)$/.test(box.tag)) return false;
	return findNear(box, (inner) => inner.tag === "img" || isLinkedTitle(inner)) !== undefined;
}

function isLinkedTitle(element: Element): boolean {
	return element.tag === "a" ? element.topHeading < 7 : HEADINGS.has(element.tag) && isMostlyLinks(element);
}

/** Bare links that stand beside the text and not in it. */
export function isLinkBar(box: Element): boolean {
	const { tag, links, linkChars, chars, topHeading } = box;
	if (links < 3 || linkChars < chars * 0.85 || topHeading < 7 || !/^(?:div|ul|header)$/.test(tag)) return false;
	const parent = lineage(box).find((above) => above.chars > chars);
	if (/^(?:li|dd|td)$/.test(parent?.tag ?? "")) return false;
	if (findNear(box, ({ attributes }) => /username|author/i.test(attributes.class ?? ""))) return false;
	return !hasChild(parent, isRunningText);
}

function isRunningText(node: Node): boolean {
	return typeof node === "string" ? node.trim() !== "" : FLOW.has(node.tag) || node.tag === "h1";
}
