/** The page as a tree, and the measures by which its parts are judged. */
import type { Work } from "./slices.ts";

export type Node = Element | string;
export type Attributes = Readonly<Record<string, string | undefined>>;

/**
 * A class, and no literal: once a page's elements have lived long, V8 puts all that a literal makes straight into
 * its old space. The short-lived rows of a huge table then pile up there and raise the peak of memory.
 */
export class Element {
	tag: string;
	isBlock: boolean;
	attributes: Attributes;
	parent: Element | undefined;
	children: Node[] = [];
	/** Left out of the Markdown, with all that it holds. */
	dropped = false;
	descendants = 0;
	/** This and the sums below cover what is not dropped. */
	chars = 0;
	linkChars = 0;
	links = 0;
	/** Characters in code, and in blocks long enough to be sentences. Links do not count. */
	prose = 0;
	/** Unlinked characters that belong to the block around this element. */
	inlineChars = 0;
	codeBlocks = 0;
	/** The rank of the highest heading inside: 1 for `<h1>`, and 7 for none. */
	topHeading = 7;

	constructor(tag: string, attributes: Attributes, parent?: Element) {
		this.tag = tag;
		this.isBlock = BLOCKS.has(tag);
		this.attributes = attributes;
		this.parent = parent;
	}
}

/** Sizes of prose, in characters. */
export const SENTENCE = 100;
export const PARAGRAPH = 300;
export const SECTION = 1000;
/** A block with less unlinked text than this is a label. */
const MIN_PROSE_CHARS = 60;
/** Elements between two offers to pause. */
const BATCH = 256;

export const setOf = (names: string) => new Set(names.split(/\s+/));

export const HEADINGS = setOf("h1 h2 h3 h4 h5 h6");
export const BLOCKS = setOf(`address article aside blockquote caption center dd details dialog dir div dl dt fieldset
	figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol p pre search
	section summary table tbody td tfoot th thead tr ul`);
/** Our own element, around text that is Markdown already. */
export const MARKDOWN_TAG = "carried-markdown";
/** Elements of running text. Their parent is the text itself, and no wrapper. */
export const FLOW = setOf("p pre h2 h3 h4 h5 h6 blockquote dl table ol");

export function isKept(node: Node): node is Element {
	return typeof node !== "string" && !node.dropped;
}

export function isCell({ tag }: Element): boolean {
	return tag === "td" || tag === "th";
}

export function isMain({ tag, attributes }: Element): boolean {
	return tag === "main" || attributes.role === "main";
}

/** How much an element has to say. Sentences count in full, labels less, and links least. */
export function weight({ prose, chars, linkChars }: Element): number {
	return prose + 0.4 * (chars - linkChars - prose) + 0.15 * linkChars;
}

/** The text of a small element, such as a label. It stops soon after `limit` characters or nodes. */
export function leadingText(element: Element, limit = 200): string {
	let text = "";
	let visits = 0;
	const visit = (node: Node): boolean => {
		if (typeof node === "string") text += node;
		else if (!node.dropped && !node.children.every(visit)) return false;
		return text.length < limit && ++visits < limit;
	};
	element.children.every(visit);
	return text;
}

/** The first match among the nearest 200 descendants. */
export function findNear(element: Element, matches: (element: Element) => boolean): Element | undefined {
	const queue = [element];
	for (const { children } of queue) {
		for (const child of children.slice(0, 400)) {
			if (!isKept(child)) continue;
			if (matches(child)) return child;
			if (queue.push(child) > 200) return undefined;
		}
	}
	return undefined;
}

/** Sums each element's measures into its parent. `elements` is the whole page, in document order. */
export function* measure(elements: Element[]): Work {
	for (let index = elements.length - 1; index >= 0; index--) {
		if (index % BATCH === 0) yield;
		const element = elements[index] as Element;
		const { tag, parent, chars } = element;
		if (chars === 0) element.topHeading = 7;
		else if (tag === "pre") Object.assign(element, { codeBlocks: 1, prose: chars, linkChars: 0, inlineChars: 0 });
		else if (isLink(element)) Object.assign(element, { links: 1, linkChars: chars, prose: 0, inlineChars: 0 });
		else if (element.isBlock || !parent) {
			if (element.inlineChars >= MIN_PROSE_CHARS) element.prose += element.inlineChars;
			if (HEADINGS.has(tag)) element.topHeading = Number(tag[1]);
			element.inlineChars = 0;
		}
		if (!parent) continue;
		parent.descendants += element.descendants + 1;
		if (element.dropped || chars === 0) continue;
		parent.chars += chars;
		parent.linkChars += element.linkChars;
		parent.links += element.links;
		parent.prose += element.prose;
		parent.inlineChars += element.inlineChars;
		parent.codeBlocks += element.codeBlocks;
		parent.topHeading = Math.min(parent.topHeading, element.topHeading);
	}
}

function isLink({ tag, attributes }: Element): boolean {
	return tag === "a" && attributes.href !== undefined;
}

/** Leaves an element out, or takes it back in, and keeps the sums above it true. */
export function setDropped(element: Element, dropped: boolean): void {
	if (element.dropped === dropped) return;
	element.dropped = dropped;
	const sign = dropped ? -1 : 1;
	let { chars, linkChars, links, prose } = element;
	for (let above = element.parent; above && chars > 0; above = above.dropped ? undefined : above.parent) {
		if (isLink(above)) [linkChars, links, prose] = [chars, 0, 0];
		above.chars += sign * chars;
		above.linkChars += sign * linkChars;
		above.links += sign * links;
		above.prose += sign * prose;
	}
}

/** Drops what `isNoise` picks, outermost first. Code, and what holds code, is never offered. */
export function* dropWhere(elements: Element[], isNoise: (element: Element) => boolean): Work {
	for (let index = 1, steps = 1; index < elements.length; index++, steps++) {
		if (steps % BATCH === 0) yield;
		const element = elements[index] as Element;
		const isCode = element.tag === "pre" || element.tag === "code";
		if (!element.dropped && !isCode && element.codeBlocks === 0 && isNoise(element)) setDropped(element, true);
		if (element.dropped || isCode) index += element.descendants;
	}
}

export function* visitEach(elements: Element[], visit: (element: Element) => void): Work {
	for (let index = 0; index < elements.length; index++) {
		if (index % BATCH === 0) yield;
		visit(elements[index] as Element);
	}
}

/** The element and all that hold it, innermost first. */
export function lineage(element: Element | undefined): Element[] {
	const line: Element[] = [];
	for (let at = element; at; at = at.parent) line.push(at);
	return line;
}

/** Looks at the first 50 children only, so that asking about each child's siblings stays linear. */
export function hasChild(element: Element | undefined, matches: (child: Node) => boolean): boolean {
	const children = element?.children ?? [];
	return (children.length > 50 ? children.slice(0, 50) : children).some(matches);
}

/** Its tag and first class, which the records of one template share. */
export function tagAndClass({ tag, attributes }: Element): string {
	return `${tag}.${attributes.class?.trim().split(/\s/, 1)[0] ?? ""}`;
}
