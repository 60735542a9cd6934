/** The page as a tree, and the measures by which its parts are judged. */
import { isDue, type Work } from "./slices.ts";

export type Node = Element | string;

export interface Element {
	tag: string;
	attributes: Record<string, string | undefined>;
	parent: Element | undefined;
	children: Node[];
	/** Left out of the Markdown, with all that it holds. */
	dropped: boolean;
	/** The sums from here on cover what is not dropped, as of the last {@link sweep}. */
	chars: number;
	linkChars: number;
	links: number;
	/** Characters in code, and in blocks long enough to be sentences. Links do not count. */
	prose: number;
	/** Unlinked characters that belong to the block around this element. */
	inlineChars: number;
	codeBlocks: number;
	/** The rank of the highest heading inside: 1 for `<h1>`, and 7 for none. */
	topHeading: number;
}

const SENTENCE_CHARS = 60;

export const setOf = (names: string) => new Set(names.split(/\s+/));

export const HEADINGS = setOf("h1 h2 h3 h4 h5 h6");
export const BLOCKS = setOf(`address article aside blockquote caption center dd details dialog dir div dl dt fieldset
	figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol p pre search
	section summary table tbody td tfoot th thead tr ul`);

export function createElement(tag: string, attributes: Element["attributes"], parent?: Element): Element {
	const children: Node[] = [];
	return {
		tag,
		attributes,
		parent,
		children,
		dropped: false,
		chars: 0,
		linkChars: 0,
		links: 0,
		prose: 0,
		inlineChars: 0,
		codeBlocks: 0,
		topHeading: 7,
	};
}

export function isKept(node: Node): node is Element {
	return typeof node !== "string" && !node.dropped;
}

/** The text of a small element, such as a label. It stops soon after `limit` characters or nodes. */
export function textOf(element: Element, limit = 200): string {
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
export function find(element: Element, matches: (element: Element) => boolean): Element | undefined {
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

/** Drops what `isNoise` picks, outermost first and never inside code, and brings the sums up to date. */
export function* sweep(element: Element, isNoise?: (element: Element) => boolean): Work {
	const { tag } = element;
	const judge = tag === "pre" || tag === "code" ? undefined : isNoise;
	let chars = 0;
	let linkChars = 0;
	let links = 0;
	let prose = 0;
	let inlineChars = 0;
	let codeBlocks = 0;
	let topHeading = HEADINGS.has(tag) ? Number(tag[1]) : 7;
	for (const child of element.children) {
		if (isDue()) yield;
		if (typeof child === "string") {
			const { length } = child.trim();
			chars += length;
			inlineChars += length;
		} else if (child.dropped || judge?.(child)) child.dropped = true;
		else {
			if (child.children.length > 0) yield* sweep(child, judge);
			chars += child.chars;
			linkChars += child.linkChars;
			links += child.links;
			prose += child.prose;
			inlineChars += child.inlineChars;
			codeBlocks += child.codeBlocks;
			topHeading = Math.min(topHeading, child.topHeading);
		}
	}
	const isLink = tag === "a" && element.attributes.href !== undefined && chars > 0;
	const isBlock = BLOCKS.has(tag) || !element.parent;
	element.chars = chars;
	element.prose =
		tag === "pre" ? chars : isLink ? 0 : prose + (isBlock && inlineChars >= SENTENCE_CHARS ? inlineChars : 0);
	element.inlineChars = isBlock || isLink ? 0 : inlineChars;
	element.linkChars = isLink ? chars : tag === "pre" ? 0 : linkChars;
	element.links = isLink ? 1 : links;
	element.codeBlocks = tag === "pre" ? Math.min(chars, 1) : codeBlocks;
	element.topHeading = chars > 0 ? topHeading : 7;
}

/** The element and all that hold it, innermost first. */
export function lineage(element: Element | undefined): Element[] {
	const line: Element[] = [];
	for (let at = element; at; at = at.parent) line.push(at);
	return line;
}

/** Looks at the first 50 children only, so that asking about each child's siblings stays linear. */
export function hasChild(element: Element | undefined, matches: (child: Node) => boolean): boolean {
	return element?.children.slice(0, 50).some(matches) ?? false;
}
