/** What an element's class or id says that it is, and when its text and place overrule that. */
import {
	type Element,
	findNear,
	HEADINGS,
	hasChild,
	isKept,
	isMain,
	leadingText,
	lineage,
	type Node,
	PARAGRAPH,
} from "./tree.ts";
import { anyWord, wordsOfName } from "./words.ts";

/** `site` names leave no doubt, `navigation` and `furniture` names leave some. */
export type NameKind = "site" | "navigation" | "furniture" | "comments" | undefined;

const SITE = anyWord(`(?:consent|gdpr|cookies?)-?(?:banner|bar|notice|law|popup|modal|dialog|manager|sdk|bot|consent)
	breadcrumbs? (?:site|page|global|main)-footer`);
const NAVIGATION = anyWord(`nav navbar navigation navbox navheader navfooter menu submenu dropdown pagination pager
	facets refinements sort-?by`);
const FURNITURE = anyWord(`sidebar (?:left|right)-rail offcanvas footer topbar toolbar skip back-?(?:to-)?top
	(?:site|global|top)-header header-top top-bar (?:announcement|promo|utility|notification)-?bar
	share sharing social reactions feedback newsletter subscribe signup login opt-?in mailchimp klaviyo
	related trending outbrain taboola (?:recent|latest|popular|similar|recommended|next|prev)-(?:posts?|articles?|stories)
	(?:cart|menu|nav|search)-drawer mini-?cart quick-?view upsells? cross-?sells? recently-viewed
	cloned slide-duplicate lightbox modal popup popover tooltip notices bottom-notice consent gdpr cookies? ads? advert advertisement advertising sponsored
	noprint editsection headerlink (?:post|entry|article)-?(?:tags|actions|controls|foot|buttons) comment-(?:form|respond)
	author-?(?:bio|box|description) about-(?:the-)?author tag-?(?:list|cloud) tags-links flair (?:photo|image|img|media)-?credits?
	(?:user|author|member|profile)-?(?:extras|stats|statistics|title|banner|rank|posts|joined|contact|signature)`);
const CONTROLS = anyWord("login signup share sharing social pagination navigation menu cookies? consent feedback");
const CONTENT = anyWord("embed tweet footnotes? admonition callout note tip warning caution quote example accordion");
const COMMENTS = anyWord("comments commentlist comment-list disqus");

export function kindOfName(names: string): NameKind {
	// WordPress lists a post's topics among its classes.
	if (names.includes("status-publish")) return undefined;
	const words = wordsOfName(names);
	if (SITE.test(words)) return "site";
	if (FURNITURE.test(words) && !CONTENT.test(words)) return "furniture";
	if (NAVIGATION.test(words) && !CONTENT.test(words)) return "navigation";
	return COMMENTS.test(words) ? "comments" : undefined;
}

/** The element is content, whatever its name says. */
export function beliesName(element: Element, kind: NameKind, isNamedById: boolean): boolean {
	const { chars, linkChars, links, topHeading, tag, attributes } = element;
	// Readers' comments have links to their authors. A section about comments in code may have none.
	if (kind === "comments") return (links === 0 && isNamedAfterHeading(element)) || isBetweenSections(element);
	if (isNamedAfterHeading(element)) return true;
	if (kind === "site") return topHeading < 7 && isSectionOfContent(element, isNamedById);
	if (isAboutControls(element)) return true;
	// Navigation is links. A restaurant's menu has much else to say.
	if (kind === "navigation" && chars - linkChars > PARAGRAPH && linkChars < chars * 0.6) return true;
	// Manuals use two of a site's words for their own parts: a sidebar among the paragraphs, a table of related items.
	if (attributes.class === "sidebar" && isRemark(element)) return true;
	if (attributes.class === "related" && tag === "table") return true;
	return isSectionOfContent(element, isNamedById);
}

/** It is named as a part that people use, such as `login`, but has only text or data, and nothing to press or fill in. */
function isAboutControls(box: Element): boolean {
	const { tag, attributes, links, prose, parent } = box;
	if (links > 0 || !CONTROLS.test(wordsOfName(`${attributes.class} ${attributes.id}`))) return false;
	const hasText = prose > 0 || HEADINGS.has(tag) || findNear(box, (inner) => inner.tag === "th") !== undefined;
	if (!hasText || findNear(box, (inner) => /^(?:a|button|input|form|script|iframe)$/.test(inner.tag))) return false;
	return parent?.topHeading === 1 || isInContent(box);
}

function isInContent(box: Element): boolean {
	return lineage(box).some((above) => isMain(above) || above.tag === "article");
}

/**
 * Text that stands in the content as its other sections do. Its name is then its subject, as `login` is in a manual.
 * An id is often that, and a class seldom, so a class takes more to overrule.
 */
function isSectionOfContent(box: Element, isNamedById: boolean): boolean {
	const hasHeading = box.topHeading < 7;
	if (!box.isBlock || (box.prose === 0 && !hasHeading) || box.linkChars > box.chars / 3) return false;
	const isSection = box.tag === "section";
	const isInside = isInContent(box);
	if (isInside && (isNamedById || (isSection && box.prose > 0))) return true;
	const mayBeSection = isInside ? hasHeading || box.tag === "p" : (isSection && hasHeading) || isNamedById;
	return mayBeSection && hasChild(box.parent, (sibling) => isPeer(sibling, box));
}

/** Readers' comments come after the text, and not in the middle of it. */
function isBetweenSections(box: Element): boolean {
	const siblings = box.parent?.children.slice(0, 200) ?? [];
	const next = siblings.slice(siblings.indexOf(box) + 1).find(isKept);
	if (box.tag !== "section" || !next || next.prose === 0 || box.topHeading === 7) return false;
	return next.tag === "p" || (next.tag === "section" && next.attributes.class === box.attributes.class);
}

/** Another section like `box`, or a heading of the same rank as its own. */
function isPeer(sibling: Node, box: Element): boolean {
	if (sibling === box || !isKept(sibling) || sibling.linkChars > sibling.chars / 3) return false;
	const isComparable = box.topHeading < 7 ? sibling.topHeading === box.topHeading : box.tag !== "div";
	if (!isComparable) return false;
	return sibling.tag === box.tag ? sibling.prose > 0 : HEADINGS.has(sibling.tag);
}

/** Manuals make a section's id from its heading, as in `#cookies`. */
function isNamedAfterHeading(element: Element): boolean {
	const { id } = element.attributes;
	if (!id || element.prose === 0) return false;
	const heading = findNear(element, ({ tag }) => HEADINGS.has(tag));
	const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, "");
	const title = heading && letters(leadingText(heading));
	return Boolean(title && letters(id).endsWith(title));
}

/** An `<aside>` or sidebar that belongs to the text: a note, a warning, a quotation. */
export function isRemark(aside: Element): boolean {
	const words = wordsOfName(`${aside.attributes.class} ${aside.attributes.role}`);
	if (CONTENT.test(words)) return true;
	const otherWords = words.replace(/^sidebar /, "");
	if (FURNITURE.test(otherWords) || NAVIGATION.test(otherWords)) return false;
	const isAmongText = hasChild(aside.parent, (child) => typeof child !== "string" && /^(?:p|h1)$/.test(child.tag));
	return isAmongText && aside.linkChars < aside.chars / 2;
}
