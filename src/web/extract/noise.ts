/** What an element says about itself: that it is hidden, or part of the site around the content. */
import { READER_ONLY } from "./icons.ts";
import {
	type Element,
	findNear,
	HEADINGS,
	hasChild,
	isCell,
	isKept,
	isMain,
	leadingText,
	lineage,
	type Node,
	SENTENCE,
	setOf,
} from "./tree.ts";
import { anyLabel, anyWord, wordsOfName } from "./words.ts";

/** `sure` is noise however much it holds. `likely` is noise unless it holds most of the page. */
export type Verdict = "sure" | "likely" | "comments" | undefined;

const ROLES = setOf("navigation banner contentinfo search dialog alertdialog menu menubar toolbar tooltip");
/** The id of any other element names what it is about, not what it is. */
const BOXES = setOf("div section ul ol td");
const SURE = anyWord(`(?:consent|gdpr|cookies?)-?(?:banner|bar|notice|law|popup|modal|dialog|manager|sdk|bot|consent)
	breadcrumbs? (?:site|page|global|main)-footer`);
const LIKELY = anyWord(`nav navbar navigation navbox navheader navfooter menu submenu dropdown offcanvas skip
	sidebar (?:left|right)-rail footer masthead topbar toolbar pagination pager back-?(?:2|to-)?top
	share sharing social reactions feedback newsletter subscribe signup login
	related trending outbrain taboola
	modal popup popover tooltip notices bottom-notice consent gdpr cookies? ads? advert advertisement advertising sponsored
	noprint editsection headerlink (?:post|entry|article)-?(?:tags|actions|controls|foot|buttons) comment-(?:form|respond)
	author-?(?:bio|box) about-author flair (?:photo|image|img|media)-?credits?
	(?:user|author|member|profile)-?(?:extras|stats|statistics|title|banner|rank|posts|joined|contact|signature)`);
const CONTENT = anyWord("embed tweet footnotes? admonition callout note tip warning caution quote example accordion");
const COMMENTS = anyWord("comments commentlist comment-list disqus");
const FOLDED = anyWord(
	"accordion collapse collapsible spoiler faq answer tabs? tabcontent panel expand expandable toggle",
);

const HIDDEN_CLASS = /(?:^|\s)(?:hidden|hide|d-none|is-hidden|MathJax(?:_Preview|_Display)?)(?:\s|$)/;
const SHOWN_WHEN_WIDE = /(?:sm|md|lg|xl):(?:block|flex|grid|inline|table|contents)|\bd-\w\w-(?!none)/;
/** A page is read as a wide screen shows it. What only a phone shows repeats that. */
const HIDDEN_WHEN_WIDE =
	/(?:^|\s)(?:(?:sm|md|lg):hidden|d-(?:sm|md|lg)-none|visible-xs\S*)(?:\s|$)|(?:mobile|phone|small)[-_]?only|(?:show|only)[-_]?(?:on[-_])?(?:mobile|phone)|hid(?:e|den)[-_]?(?:on[-_])?desktop/i;
const HIDDEN_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;

const CONTROL =
	anyLabel(String.raw`advert(?:isement)?; sponsored; loading; share(?: this\b.*)?; report; copy(?: code)?; copied;
	reply(?: with quote)?; add a comment; (?:back to )?top; skip to .*; (?:click to )?expand; (?:read|show|load) (?:more|less);
	add to (?:cart|wishlist); edit (?:this page|on github); was this .*helpful;
	(?:joined|join date|posts):? .{0,12}\d[\d,]*; [\d,]+ posts\W*joined \d+`);

function verdictOn(words: string): Verdict {
	if (SURE.test(words)) return "sure";
	if (LIKELY.test(words) && !CONTENT.test(words)) return "likely";
	return COMMENTS.test(words) ? "comments" : undefined;
}

/** A page repeats its names, so each is read once. */
function remembering<Value>(read: (names: string) => Value): (names?: string) => Value | undefined {
	const known = new Map<string, Value>();
	return (names) => {
		if (!names) return undefined;
		if (!known.has(names)) known.set(names, read(names));
		return known.get(names);
	};
}

/** Makes the judge of one page. */
export function createJudge(): (element: Element) => Verdict {
	const byName = remembering((names) => verdictOn(wordsOfName(names)));
	const hides = remembering(isHidingClass);
	const readerOnly = remembering((name) => READER_ONLY.test(name) && !/not-sr-only/.test(name));

	return (element) => {
		const { tag, attributes } = element;
		if (element.children.length === 0 && tag !== "img") return undefined;
		if (isLandmark(element)) return "sure";
		if (isHidden(element, hides(attributes.class))) return "likely";
		if (isDataValue(element)) return undefined;
		if (isUnspoken(element) || readerOnly(attributes.class) || isFurniture(element)) return "likely";
		const verdict =
			byName(attributes.class) ??
			(BOXES.has(tag) ? (byName(attributes.id) ?? byName(attributes["data-role"])) : undefined);
		if (!verdict || isInSentence(element)) return undefined;
		if (verdict === "likely" && isPartOfText(element)) return undefined;
		const mayBeSubject = verdict === "likely" || (verdict === "sure" && element.topHeading < 7);
		if (mayBeSubject && isSectionOfContent(element, !byName(attributes.class))) return undefined;
		// Readers' comments have links to their authors. A section about comments in code may have none.
		return (verdict !== "comments" || element.links === 0) && isNamedAfterHeading(element) ? undefined : verdict;
	};
}

function isLandmark({ tag, attributes: { role }, parent }: Element): boolean {
	if (tag === "footer") return parent?.tag !== "blockquote" && parent?.tag !== "figure";
	return tag === "nav" || tag === "dialog" || tag === "search" || (role !== undefined && ROLES.has(role));
}

function isHidingClass(name: string): boolean {
	return (HIDDEN_CLASS.test(name) || HIDDEN_WHEN_WIDE.test(name)) && !SHOWN_WHEN_WIDE.test(name);
}

function isHidden(element: Element, isHiddenByClass = false): boolean {
	const { hidden, style, class: name, id, role } = element.attributes;
	const isUnseen = hidden !== undefined || (style !== undefined && HIDDEN_STYLE.test(style)) || isHiddenByClass;
	if (!isUnseen) return false;
	// React moves `S:1` into place, and typesetters hide the source of a formula beside its picture.
	if (id?.startsWith("S:") || hasChild(element, (child) => typeof child !== "string" && child.tag === "math"))
		return false;
	if (hidden === "until-found" || role === "tabpanel" || role === "region") return false;
	return element.prose === 0 || !FOLDED.test(wordsOfName(`${name} ${id} ${element.parent?.attributes.class}`));
}

/** What is hidden from screen readers alone is an icon, a copy, or a slide that waits its turn. */
function isUnspoken({ attributes, prose }: Element): boolean {
	const isGlyph = attributes["aria-hidden"] === "true" || /material-(?:icons|symbols)/.test(attributes.class ?? "");
	return isGlyph && prose === 0 && attributes.role !== "tabpanel";
}

/** A row or cell of data, or all that such a cell says. It is content whatever it is called or marked as. */
function isDataValue(element: Element): boolean {
	if (/^t(?:head|r|d|h)$/.test(element.tag)) return element.links < 3;
	let above = element.parent;
	while (above && above.chars === element.chars && !isCell(above)) above = above.parent;
	const isWholeCell = above !== undefined && isCell(above) && above.chars === element.chars;
	return isWholeCell && element.chars > 0 && element.chars < SENTENCE && element.links < 3;
}

function isFurniture(element: Element): boolean {
	switch (element.attributes.role === "complementary" ? "aside" : element.tag) {
		case "aside":
			return !isRemark(element);
		case "button":
			return !isCaption(element);
		case "noscript":
			return element.chars < 500;
		case "a":
			// A playground's address repeats the whole sample, and an avatar is its member's initial.
			if (element.chars < 3) return /avatar/i.test(element.attributes.class ?? "");
			return (element.attributes.href?.length ?? 0) > 100 && /^(?:run|try(?: it)?)$/i.test(leadingText(element).trim());
		case "div":
			return isControl(element) || isSignature(element) || isContents(element);
		default:
			return isContents(element);
	}
}

/** A box that says only "Share" or the like. In a table's cell or as code, the same word is data. */
function isControl(box: Element): boolean {
	if (box.chars === 0 || box.chars >= 40 || !CONTROL.test(leadingText(box).trim())) return false;
	return !/^t[dh]$/.test(box.parent?.tag ?? "") && !findNear(box, ({ tag }) => tag === "code");
}

function isInSentence({ isBlock, parent }: Element): boolean {
	return !isBlock && hasChild(parent, (child) => typeof child === "string" && child.trim().length > 3);
}

/**
 * Text that stands in the content as its other sections do. Its name is then its subject, as `login` is in a manual.
 * An id is often that, and a class seldom, so a class takes more to overrule.
 */
function isSectionOfContent(box: Element, isNamedById: boolean): boolean {
	if (!box.isBlock || box.chars === 0 || box.linkChars > box.chars / 3) return false;
	const hasHeading = box.topHeading < 7;
	if (box.prose === 0 && !hasHeading) return false;
	const isPeer = (node: Node) => {
		if (node === box || !isKept(node) || node.linkChars > node.chars / 3) return false;
		if (hasHeading && node.topHeading !== box.topHeading) return false;
		return node.tag === box.tag ? node.prose > 0 : hasHeading && HEADINGS.has(node.tag);
	};
	const isInContent = lineage(box).some((above) => isMain(above) || above.tag === "article");
	const isSection = box.tag === "section";
	if (isInContent && (isNamedById || (isSection && box.prose > 0))) return true;
	const mayBeSection = isInContent ? hasHeading || box.tag === "p" : isSection && (hasHeading || isNamedById);
	return mayBeSection && hasChild(box.parent, isPeer);
}

/** Manuals use two of a site's words for their own parts: a sidebar among the paragraphs, a table of related items. */
function isPartOfText(element: Element): boolean {
	const name = element.attributes.class;
	return name === "sidebar" ? isRemark(element) : name === "related" && element.tag === "table";
}

/** An `<aside>` or sidebar that belongs to the text: a note, a warning, a quotation. */
function isRemark(aside: Element): boolean {
	const words = wordsOfName(`${aside.attributes.class} ${aside.attributes.role}`);
	if (CONTENT.test(words)) return true;
	const isAmongText = hasChild(aside.parent, (child) => typeof child !== "string" && /^(?:p|h1)$/.test(child.tag));
	return isAmongText && aside.linkChars < aside.chars / 2 && !LIKELY.test(words.replace(/^sidebar /, ""));
}

/** A button that is the title of what it unfolds. */
function isCaption(button: Element): boolean {
	const isHeading = HEADINGS.has(button.parent?.tag ?? "") && button.chars === button.parent?.chars;
	return (
		isHeading ||
		button.topHeading < 7 ||
		leadingText(button).trimEnd().endsWith("?") ||
		(button.parent?.tag === "p" && isInSentence(button))
	);
}

/** The lines under each post of a forum's member. In an API manual the same word marks what matters most. */
function isSignature({ attributes, parent }: Element): boolean {
	if (!attributes.class || !/(?:^|[\s_-])(?<!post-)signature(?:container)?(?:\s|$)/i.test(attributes.class))
		return false;
	const around = [{ attributes }, parent, parent?.parent, parent?.parent?.parent];
	return around.some((element) => /post|message|comment/i.test(element?.attributes.class ?? ""));
}

/** A table of this page's own headings. One that leads to other pages is content. */
function isContents(element: Element): boolean {
	if (element.links < 2 || element.linkChars < element.chars / 2) return false;
	if (!/(?<![a-z])toc(?![a-z])|table.?of.?contents/i.test(`${element.attributes.class} ${element.attributes.id}`))
		return false;
	return findNear(element, ({ tag }) => tag === "a")?.attributes.href?.includes("#") ?? false;
}

/** Manuals make a section's id from its heading, as in `#cookies`. */
function isNamedAfterHeading(element: Element): boolean {
	const { id } = element.attributes;
	const heading = id && element.prose > 0 && findNear(element, ({ tag }) => HEADINGS.has(tag));
	const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, "");
	return Boolean(id && heading && letters(id).endsWith(letters(leadingText(heading)) || "-"));
}
