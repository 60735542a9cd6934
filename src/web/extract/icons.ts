/** Icons that are a value, as a tick in a table is, give way to their text alternative. */
import { isReaderOnlyClass } from "./hidden.ts";
import { isDecorative } from "./inline.ts";
import { isDue, type Work } from "./slices.ts";
import {
	type Attributes,
	type Element,
	HEADINGS,
	hasChild,
	isCell,
	leadingText,
	type Node,
	setDropped,
	setOf,
} from "./tree.ts";
import { anyWord, remembering, wordsOfName } from "./words.ts";

const ICONS = /^(?:i|span|div|img|input|td|th)$|icon/;
/** An icon in one of these names an action, and is no value. */
const CONTROLS = setOf("a button label summary");
const TEXT_BLOCKS = setOf("li dd dt p");
const MAX_WRAPPERS = 5;
const MAX_LABEL_CHARS = 100;
/** A drawing, or a file named by one word, unlike `cross-section.png`. */
const ICON_FILE = /\.svg\b|(?:^|\/)(?:icon[-_])?[a-z]+\.\w+$/;
const TICK = anyWord("check checkmark tick yes");
const CROSS = anyWord("times xmark x-mark x-circle circle-x cross close (?:lucide|bi|icon|feather|octicon)-x");

/** Where an icon stands: as all that its cell shows, beside other text, in some box, or where it is no value. */
type Place = "alone" | "beside text" | "box" | undefined;

/** `elements` must be measured. */
export function* labelIcons(elements: Element[]): Work {
	const isReaderOnly = remembering(isReaderOnlyClass);
	for (let index = 0; index < elements.length; index++) {
		if (isDue()) yield;
		const element = elements[index] as Element;
		const { tag, chars, attributes } = element;
		if (tag === "svg" || (chars === 0 && ICONS.test(tag))) labelIcon(element);
		else if (chars <= 2 && attributes["aria-hidden"] === "true") revealCross(element);
		else if (chars > 0 && chars <= MAX_LABEL_CHARS && isReaderOnly(attributes.class)) revealLabel(element);
		if (tag === "svg" || tag === "pre" || tag === "code" || element.dropped) index += element.descendants;
	}
}

function labelIcon(icon: Element): void {
	const label = labelOf(icon)?.trim();
	if (label && label.length <= MAX_LABEL_CHARS) replaceWithText(icon, label);
}

/** Without its cross, an item that a plan lacks would read as one that it has. */
function revealCross(glyph: Element): void {
	const isCross = /^[✗✘✕✖❌]/.test(leadingText(glyph).trim());
	if (isCross && !hasReaderLabel(glyph) && placeOf(glyph) === "beside text") glyph.attributes = {};
}

/** Text for screen readers stays if it speaks for an icon beside it. */
function revealLabel(label: Element): void {
	if (isCell(label)) return;
	const place = placeOf(label);
	if (!place) return;
	const wrapper = label.parent as Element;
	const fillsWrapper = wrapper.chars === label.chars;
	const isBesideIcon = hasChild(wrapper, (node) => node !== label && isIcon(node));
	const isInIcon = fillsWrapper && !wrapper.isBlock;
	const speaksForIcon = place === "box" ? fillsWrapper && isBesideIcon : isBesideIcon || isInIcon;
	if (!speaksForIcon) return;
	label.attributes = {};
	label.children = [" ", ...label.children, " "];
}

function isIcon(node: Node): boolean {
	if (typeof node === "string") return false;
	return node.tag === "svg" || node.attributes["aria-hidden"] === "true" || (node.chars === 0 && node.tag !== "br");
}

function labelOf(icon: Element): string | undefined {
	const { tag, attributes } = icon;
	if (tag === "input" && attributes.type !== "checkbox") return undefined;
	const place = placeOf(icon);
	if (!place) return undefined;
	if (tag === "input") return place === "alone" ? ("checked" in attributes ? "[x]" : "[ ]") : undefined;
	if (tag === "img" && !isDecorative(icon)) {
		const isUnlabelledIcon = place === "alone" && !attributes.alt && ICON_FILE.test(attributes.src ?? "");
		return isUnlabelledIcon ? signOf(icon) : undefined;
	}
	const title = icon.children.find((child) => typeof child !== "string" && child.tag === "title");
	const spoken = attributes["aria-label"] || (title && leadingText(title as Element));
	if (place === "alone") return spoken || attributes.alt || attributes.title || signOf(icon);
	if (/avatar/i.test(attributes.class ?? "")) return undefined;
	const isSpoken = attributes["aria-hidden"] !== "true" && tag !== "div";
	// Outside text, a drawing's title or a small picture is most often a logo.
	if (place === "box") return isSpoken ? attributes["aria-label"] : undefined;
	// Before text a tick is only a bullet, but a cross denies it.
	return (isSpoken && (spoken || attributes.alt)) || (isDenial(icon) ? "✗" : undefined);
}

function isDenial(icon: Element): boolean {
	const first = icon.parent?.children.find((node) => typeof node !== "string" || node.trim());
	const isDrawn = icon.tag !== "span" || /icon|\bfa/.test(icon.attributes.class ?? "");
	return first === icon && isDrawn && signOf(icon) === "✗" && !hasReaderLabel(icon);
}

function hasReaderLabel({ parent }: Element): boolean {
	return hasChild(parent, (node) => typeof node !== "string" && isReaderOnlyClass(node.attributes.class ?? ""));
}

/** A tick or a cross that has no text alternative, by the name that icon sets give it, its sprite or its file. */
function signOf({ tag, attributes, descendants, children }: Element): string | undefined {
	if (descendants > 0 && tag !== "svg") return undefined;
	const sprite = children.find((child): child is Element => typeof child !== "string" && child.tag === "use");
	const address = attributes.src ?? sprite?.attributes.href ?? sprite?.attributes["xlink:href"] ?? "";
	const file = address.split(/[/#]/).at(-1)?.split(".")[0];
	const names = [attributes.class, attributes.name, attributes["data-icon"], attributes["data-testid"], file];
	const words = wordsOfName(names.join(" "));
	if (CROSS.test(words)) return "✗";
	return TICK.test(words) ? "✓" : undefined;
}

function placeOf(icon: Element): Place {
	let isInControl = false;
	let above: Element | undefined = icon;
	for (let level = 0; above && level <= MAX_WRAPPERS; level++, above = above.parent) {
		if (HEADINGS.has(above.tag)) return undefined;
		isInControl ||= CONTROLS.has(above.tag);
		if (isCell(above) && above.chars === 0) return "alone";
		if (isCell(above) || TEXT_BLOCKS.has(above.tag)) return isInControl ? undefined : "beside text";
	}
	return isInControl ? undefined : "box";
}

function replaceWithText(icon: Element, text: string): void {
	// Dropped and taken back, so that the sums above it count the text.
	setDropped(icon, true);
	for (const child of icon.children) if (typeof child !== "string") child.dropped = true;
	Object.assign(icon, { children: [` ${text} `], chars: text.length, prose: 0, linkChars: 0, links: 0 });
	if (!isCell(icon)) Object.assign(icon, { tag: "span", attributes: hidingAttributes(icon) });
	setDropped(icon, false);
}

/** Keeps what hides an icon from everyone, as with the unused one of a tick and a cross. */
function hidingAttributes({ attributes: { hidden, style, class: name } }: Element): Attributes {
	return { hidden, style, class: /(?:^|\s)(?:hidden|d-none)(?:\s|$)/.test(name ?? "") ? name : undefined };
}
