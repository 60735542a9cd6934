/** What links, images and other elements within a line become in Markdown. */
import { backticksFor } from "../../core/fences.ts";
import { type Element, findNear, HEADINGS, leadingText, lineage } from "./tree.ts";
import { collapse, type Writer } from "./writer.ts";

/** Where the Markdown goes, and what the element being written stands in. */
export interface WriteContext {
	out: Writer;
	/** Resolves relative addresses. */
	base: string;
	/** The page's own address, without a fragment. */
	url: string;
	/** The addresses of the latest links in this section by their text, oldest first. */
	recentLinks: Map<string, string>;
	link?: Element;
	isInList?: boolean;
	/** Gives the next item of the innermost list its bullet or number. */
	nextMarker?: (item: Element) => string;
}

const MAX_URL_CHARS = 2048;
const RECENT_LINKS = 15;
const PERMALINK = /^(?:(?:[#¶§🔗⚓↩]|\ufe0e|\ufe0f|\u200b)*|permalink|link for .*|(?:permanent|direct) link.*)$/iu;
const EMOJI = /^(?:[\u2190-\u2bff\ud83c-\ud83e]\S{0,15}|:\S+:)$/;
const DECORATION = /avatar|\bicon|spacer|spinner/i;

/** An address that can be followed: absolute, or a bare fragment within this page. */
export function addressOf(reference: string | undefined, { base, url }: WriteContext): string | undefined {
	const href = reference === undefined ? undefined : URL.parse(reference, base)?.href;
	if (!href || href.length > MAX_URL_CHARS || !/^(?:https?|ftp|mailto|tel):/.test(href)) return undefined;
	const address = href[url.length] === "#" && href.startsWith(url) ? href.slice(url.length) : href;
	if (address === "#") return undefined;
	if (!/[() ]/.test(address) || /^[^() ]*(?:\([^() ]*\)[^() ]*)+$/.test(address)) return address;
	return address.replaceAll("(", "%28").replaceAll(")", "%29").replaceAll(" ", "%20");
}

/** A glyph or an icon that links to the place where it stands. */
export function isPermalink(link: Element, target: string): boolean {
	if (!target.startsWith("#") || link.chars > 80) return false;
	const text = leadingText(link).trim();
	if (/^[\^↑]$/.test(text)) return /ref|top/i.test(target);
	const { parent } = link;
	if (text === target) return parent !== undefined && HEADINGS.has(parent.tag) && link.chars < parent.chars;
	return PERMALINK.test(text) && !(text && findNear(link, ({ tag }) => tag === "code"));
}

/** The link adds nothing to its text: it spells out its address, leads a heading to itself, or enlarges a picture. */
export function isRedundant(link: Element, target: string, { out }: WriteContext): boolean {
	if (link.chars === 0) return /\.(?:jpe?g|png|gif|webp|svg)$/i.test(target);
	if (target.startsWith("#")) return out.isOneLine && lineage(link).some(({ tag }) => HEADINGS.has(tag));
	if (Math.abs(link.chars - target.length) > "mailto:".length) return false;
	const text = leadingText(link, MAX_URL_CHARS).trim();
	return text === target || `${text}/` === target || `mailto:${text}` === target;
}

/**
 * These words last led to the same address, just before and under the same heading, so the reader has it.
 * In a manual, where each mention of a type is a link, repeats crowd out the text.
 */
export function isRepeat(link: Element, target: string, { recentLinks, out }: WriteContext): boolean {
	const fillsItsLine = out.isOneLine && link.chars === link.parent?.chars;
	if (link.chars === 0 || target.startsWith("#") || fillsItsLine) return false;
	const text = leadingText(link);
	if (recentLinks.get(text) === target) return true;
	recentLinks.set(text, target);
	if (recentLinks.size > RECENT_LINKS) recentLinks.delete(recentLinks.keys().next().value as string);
	return false;
}

export function isDecorative({ attributes: { width, height, class: name = "" } }: Element): boolean {
	return Number(width || 999) <= 64 || Number(height || 999) <= 32 || DECORATION.test(name);
}

export function writeImage(image: Element, context: WriteContext): void {
	const { attributes, parent } = image;
	const { out, link } = context;
	const { class: name = "" } = attributes;
	const alt = collapse(attributes.alt ?? "").trim();
	const isInProse = parent?.tag === "p" || parent?.tag === "figure";
	const isBesideLinkText = Boolean(link?.chars);
	if (alt && /\b(?:math|latex|tex)\b/.test(name)) out.inline(`$${alt}$`);
	else if (EMOJI.test(alt)) out.text(alt);
	else if (!isDecorative(image) && !isBesideLinkText && (alt || isInProse)) {
		const source = addressOf(attributes["data-src"], context) ?? addressOf(attributes.src, context);
		const label = alt.replace(/[[\]]/g, "\\$&");
		if (link && !source && !attributes.src) out.text(alt);
		else if (source || alt) out.inline(`![${label}](${source ?? ""})`);
	}
}

export function writeInlineCode(element: Element, text: string, context: WriteContext): void {
	const { out } = context;
	const isOneLink = element.links === 1 && element.linkChars === element.chars;
	const target = isOneLink && addressOf(findNear(element, ({ tag }) => tag === "a")?.attributes.href, context);
	const endLink = target && !isRepeat(element, target, context) ? out.mark("[", `](${target})`) : undefined;
	const ticks = text.includes("`") ? backticksFor(text, 1) : "";
	const endCode = ticks ? out.mark(`${ticks} `, ` ${ticks}`) : out.mark("`", "`");
	if (text.trimStart() !== text) out.space();
	out.inline(text.includes("\n") ? collapse(text).trim() : text.trim());
	endCode();
	endLink?.();
	if (text.trimEnd() !== text) out.space();
}

/** Starts a `<sup>` or `<sub>`: 10⁶ must not read as 106. Footnote marks, ordinals and ® need no sign. */
export function markScript(element: Element, { out, link }: WriteContext): (() => void) | undefined {
	const text = leadingText(element).trim();
	if (link || element.links > 0 || /^(?:st|nd|rd|th|[®™©*†‡]|\[.*\])?$/s.test(text)) return undefined;
	const sign = element.tag === "sup" ? "^" : "_";
	return /^(?:\d+|.)$/.test(text) ? out.mark(sign, "") : out.mark(`${sign}(`, ")");
}

/** Tags, buttons and labels that touch in the source are set apart by the page's styles. */
export function areApart(first: Element, second: Element): boolean {
	if (first.chars < 2 || second.chars < 2 || !/^(?:a|button|label|time|span)$/.test(second.tag)) return false;
	if (first.tag !== "span") return /^(?:a|button|label|time)$/.test(first.tag);
	const { tag, prose } = first.parent as Element;
	const isLabel = first.chars < 40 && "class" in first.attributes;
	return isLabel && prose === 0 && /^(?:div|li|a|time)$/.test(tag);
}
