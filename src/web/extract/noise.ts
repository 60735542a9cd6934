/** Judges one element: whether it is hidden, or part of the site around the content. */
import { isGlyph, isHidden, isHidingClass, isReaderOnlyClass, unfolds } from "./hidden.ts";
import { beliesName, isRemark, kindOfName } from "./names.ts";
import {
	type Element,
	findNear,
	HEADINGS,
	hasChild,
	isCell,
	leadingText,
	lineage,
	SECTION,
	SENTENCE,
	setOf,
} from "./tree.ts";
import { anyLabel, remembering } from "./words.ts";

/** `sure` is noise however much it holds. `likely` is noise unless it holds most of the page. */
export type NoiseVerdict = "sure" | "likely" | "comments" | undefined;

const VERDICTS = { site: "sure", navigation: "likely", furniture: "likely", comments: "comments" } as const;
const ROLES = setOf("navigation banner contentinfo search dialog alertdialog menu menubar toolbar tooltip");
/** The id of any other element names what it is about, not what it is. */
const BOXES = setOf("div section ul ol td");
const ICON_FONT = /material-(?:icons|symbols)/;
const SIGNATURE = /(?:^|[\s_-])(?<!post-)signature(?:container)?(?:\s|$)/i;
const FOLD_TITLE = /summary|accordion|model|schema/i;
const CONTENTS = /(?<![a-z])toc(?![a-z])|table.?of.?contents/i;
const CONTROL =
	anyLabel(String.raw`advert(?:isement)?; sponsored; loading; share(?: this\b.*)?; report; copy(?: code)?; copied;
	reply(?: with quote)?; add a comment; (?:back to )?top; skip to .*; (?:click to )?expand; (?:read|show|load) (?:more|less);
	add to (?:cart|wishlist); edit (?:this page|on github); was this .*helpful;
	(?:joined|join date|posts):? .{0,12}\d[\d,]*; [\d,]+ posts\W*joined \d+`);

/** Makes the judge of one page. */
export function createJudge(): (element: Element) => NoiseVerdict {
	const kindOf = remembering(kindOfName);
	const readClass = remembering((name) => ({
		kind: kindOfName(name),
		hides: isHidingClass(name),
		isReaderOnly: isReaderOnlyClass(name),
		isIconFont: ICON_FONT.test(name),
	}));

	return (element) => {
		const { tag, attributes } = element;
		if (element.children.length === 0 && tag !== "img") return undefined;
		if (isLandmark(element)) return "sure";
		const byClass = readClass(attributes.class);
		if (isHidden(element, byClass?.hides)) return "likely";
		const isUnread = byClass?.isReaderOnly || isGlyph(element, byClass?.isIconFont);
		if (isUnread || isFurniture(element)) return isDataValue(element) ? undefined : "likely";

		const byId = BOXES.has(tag) ? kindOf(attributes.id) : undefined;
		const kind = byClass?.kind ?? byId ?? (BOXES.has(tag) ? kindOf(attributes["data-role"]) : undefined);
		if (!kind || isInSentence(element) || isDataValue(element, true)) return undefined;
		if (beliesName(element, kind, !byClass?.kind && byId !== undefined)) return undefined;
		return VERDICTS[kind];
	};
}

function isLandmark({ tag, attributes: { role }, parent }: Element): boolean {
	if (tag === "footer") return parent?.tag !== "blockquote" && parent?.tag !== "figure";
	return tag === "nav" || tag === "dialog" || tag === "search" || (role !== undefined && ROLES.has(role));
}

/** A row or cell of data, or all that such a cell says. It is content whatever it is called or marked as. */
function isDataValue(element: Element, isNamed = false): boolean {
	if (/^t(?:head|r|d|h)$/.test(element.tag)) return element.links < 3;
	let above = element.parent;
	while (above && above.chars === element.chars && !isCell(above)) above = above.parent;
	const isWholeCell = above !== undefined && isCell(above) && above.chars === element.chars;
	return isWholeCell && element.chars > 0 && element.chars < (isNamed ? SECTION : SENTENCE) && element.links < 3;
}

function isFurniture(element: Element): boolean {
	switch (element.attributes.role === "complementary" ? "aside" : element.tag) {
		case "aside":
			return !isRemark(element) && !isPostAuthor(element);
		case "button":
			return !isCaption(element);
		case "noscript":
			return element.chars < 500;
		case "a":
			return isAvatar(element) || isPlaygroundLink(element);
		case "div":
			return isControl(element) || isSignature(element) || isContents(element);
		default:
			return isContents(element);
	}
}

/** A member's initial, in place of a picture. */
function isAvatar({ chars, attributes }: Element): boolean {
	return chars < 3 && /avatar/i.test(attributes.class ?? "");
}

/** Its address repeats the whole sample of code. */
function isPlaygroundLink(link: Element): boolean {
	return (link.attributes.href?.length ?? 0) > 100 && /^(?:run|try(?: it)?)$/i.test(leadingText(link).trim());
}

/** A box that says only "Share" or the like. In a table's cell or as code, the same word is data. */
function isControl(box: Element): boolean {
	if (box.chars === 0 || box.chars >= 40 || !CONTROL.test(leadingText(box).trim())) return false;
	return !/^t[dh]$/.test(box.parent?.tag ?? "") && !findNear(box, ({ tag }) => tag === "code");
}

/** A word in a sentence is content, whatever it is called. */
export function isInSentence({ isBlock, parent }: Element): boolean {
	return !isBlock && hasChild(parent, (child) => typeof child === "string" && child.trim().length > 3);
}

/** The box beside a post that says who wrote it. */
export function isPostAuthor({ attributes, parent, prose }: Element): boolean {
	return prose === 0 && parent?.tag === "article" && /author/i.test(attributes.class ?? "");
}

/** A button that is the title of what it unfolds. */
function isCaption(button: Element): boolean {
	const { parent } = button;
	if (!parent) return false;
	const isHeading = button.topHeading < 7 || (HEADINGS.has(parent.tag) && button.chars === parent.chars);
	const isQuestion = leadingText(button).trimEnd().endsWith("?");
	const isWord = parent.tag === "p" && isInSentence(button);
	return isHeading || isQuestion || isWord || opensContent(button, parent);
}

/** A menu's button unfolds too, but it opens links, and is not called a summary. */
function opensContent(button: Element, parent: Element): boolean {
	if (!unfolds(button) || CONTROL.test(leadingText(button).trim())) return false;
	const isBesideText = parent.prose > 0 && parent.linkChars < parent.chars / 2;
	return isBesideText || FOLD_TITLE.test(button.attributes.class ?? "");
}

/** The lines under each post of a forum's member. In an API manual the same word marks what matters most. */
function isSignature(box: Element): boolean {
	if (!SIGNATURE.test(box.attributes.class ?? "")) return false;
	const around = lineage(box).slice(0, 4);
	return around.some(({ attributes }) => /post|message|comment/i.test(attributes.class ?? ""));
}

/** A table of this page's own headings. One that leads to other pages is content. */
function isContents(element: Element): boolean {
	const { links, linkChars, chars, attributes } = element;
	if (links < 2 || linkChars < chars / 2 || !CONTENTS.test(`${attributes.class} ${attributes.id}`)) return false;
	return findNear(element, ({ tag }) => tag === "a")?.attributes.href?.includes("#") ?? false;
}
