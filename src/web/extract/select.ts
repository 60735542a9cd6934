/** Picks the content of a page out of the site around it. When in doubt it keeps, and it never drops a block of code. */
import type { Head } from "./head.ts";
import { narrow } from "./narrow.ts";
import { createJudge } from "./noise.ts";
import type { Tree } from "./parse.ts";
import { isPostNote } from "./posts.ts";
import { dropCopies, shortenRepeats } from "./repeats.ts";
import type { Work } from "./slices.ts";
import { type Survey, surveyPage } from "./survey.ts";
import { dropLooseTeasers, dropTrailers, isLinkBar, isTeaser } from "./teasers.ts";
import {
	dropWhere,
	type Element,
	findNear,
	isKept,
	leadingText,
	lineage,
	PARAGRAPH,
	SECTION,
	SENTENCE,
	setDropped,
	visitEach,
	weight,
} from "./tree.ts";
import { holdsWarning } from "./warnings.ts";

export interface Selection {
	content: Element;
	/** The `<h1>` that names the page, if it stands outside the content. */
	headline?: Element;
	/** The comments on an article, which are dropped from where they stand. */
	comments: Element[];
}

const MAX_FORM_CHARS = 800;
const PHONE_OR_TIME = /(?:\d[ ().-]{0,2}){7}|\d:\d\d/;

export function* selectContent(tree: Tree, head: Head): Work<Selection> {
	const page = yield* surveyPage(tree, head);
	yield* dropNoise(page);
	yield* dropForms(page);
	yield* visitEach(page.comments, (section) => setDropped(section, true));
	yield* dropTeasers(page);
	const content = yield* narrow(page);
	yield* tidy(content, page);

	const aroundHeadline = lineage(page.headline);
	const showsHeadline = aroundHeadline.includes(content) && !aroundHeadline.some(({ dropped }) => dropped);
	const comments = page.comments.filter(({ prose }) => prose > 0);
	return { content, headline: showsHeadline ? undefined : page.headline, comments };
}

/** Drops what says that it is hidden or part of the site, and notes an article's comment sections. */
function* dropNoise(page: Survey): Work {
	const { root, elements, linked, essential, banners, isArticle, comments } = page;
	const judge = createJudge();
	// First the long footers and consent texts, which would make the content seem a small part of the page.
	const isLongNoise = (box: Element) => box.prose > SECTION && !essential.has(box) && judge(box) === "sure";
	if (essential.size > 0) yield* dropWhere(elements, isLongNoise);
	const halfOfPage = weight(root) / 2;
	const pageProse = root.prose;
	const doubtful: Element[] = [];
	yield* dropWhere(elements, (element) => {
		const { href } = element.attributes;
		const isThumbnail = element.chars === 0 && href && linked.has(href);
		if (isThumbnail) return !href.includes("#");

		const verdict = judge(element) ?? (banners.has(element) ? "likely" : undefined);
		if (!verdict || essential.has(element)) return false;
		if (verdict === "comments") {
			const isNested = lineage(element).some((above) => above === comments.at(-1));
			const leavesArticle = pageProse - element.prose >= SECTION;
			if (isArticle && leavesArticle && !isNested) comments.push(element);
			return false;
		}
		const mayBeContent = verdict === "likely" || essential.size === 0;
		if (mayBeContent && weight(element) > halfOfPage) return false;

		const isSizable = element.links >= 5 || element.prose > PARAGRAPH;
		if (isSizable && (verdict === "likely" || element.tag === "nav")) doubtful.push(element);
		return true;
	});
	yield* restoreIndex(page, doubtful);
}

/** With next to nothing left under the headline, what looked like navigation is what the page is for. */
function* restoreIndex({ root, main, headline }: Survey, doubtful: Element[]): Work {
	const scope = main ?? headline?.parent;
	if (!scope || (main ?? root).chars >= SENTENCE * 2) return;
	yield* visitEach(doubtful, (element) => setDropped(element, !lineage(element).includes(scope)));
}

/** Drops each small form, and the box of sales talk around a field that asks for an email address or a phone number. */
function* dropForms({ root, fields, essential, comments }: Survey): Work {
	const maxChars = Math.min(MAX_FORM_CHARS, root.chars / 3);
	const kept = new Set(essential);
	yield* visitEach(comments, (section) => {
		for (const above of lineage(section)) kept.add(above);
	});
	const isSmallBox = (box: Element) => box.chars < maxChars && box.codeBlocks === 0 && !kept.has(box);
	yield* visitEach(fields, (field) => {
		const { type, name } = field.attributes;
		const asksForContact = type === "tel" || /email/i.test(`${type} ${name}`);
		const boxes = lineage(field).filter(isSmallBox);
		const salesTalk = asksForContact ? boxes.findLast((box) => !givesContact(box)) : undefined;
		const box = salesTalk ?? boxes.find(({ tag }) => tag === "form");
		if (box) setDropped(box, true);
	});
}

/** It has a telephone number, opening hours or an address, as the box around a contact form often does. */
function givesContact(box: Element): boolean {
	const isContact = ({ tag, attributes }: Element) =>
		tag === "address" || /^(?:tel|mailto):/.test(attributes.href ?? "");
	return PHONE_OR_TIME.test(leadingText(box, MAX_FORM_CHARS * 2)) || findNear(box, isContact) !== undefined;
}

/** On a front page or an index, a large box of "Latest news" is part of the point. */
function dropTeasers({ root, elements, essential, isStory, isThread, isProduct }: Survey): Work {
	const maxWeight = weight(root) * (isStory || isThread || isProduct ? 0.5 : 0.25);
	return dropWhere(elements, (box) => weight(box) < maxWeight && !essential.has(box) && isTeaser(box));
}

/** Drops what is noise only once the content is known. */
function* tidy(content: Element, page: Survey): Work {
	const { elements, essential, isArticle, isStory, isThread } = page;
	const start = elements.indexOf(content);
	const inner = elements.slice(start, start + content.descendants + 1);
	dropAboveHeadline(content, page);
	if (isArticle) yield* visitEach(inner, dropLooseTeasers);
	yield* visitEach(inner, dropCopies);
	if (isThread) yield* dropWhere(inner, isPostNote);
	const isMostlyProse = content.prose > content.chars * 0.6;
	if (isMostlyProse) yield* dropWhere(inner, (box) => isLinkBar(box) && !essential.has(box));
	if (isMostlyProse && isStory && content.codeBlocks === 0) yield* dropTrailers(inner);
	// Last, so that what a repeat points back to is sure to stay.
	if (isThread) yield* shortenRepeats(content);
}

/** Drops the labels and links above the headline. A sentence there may be a warning about the page, and stays. */
function dropAboveHeadline(content: Element, { headline, main }: Survey): void {
	const path = lineage(headline);
	const depth = path.indexOf(content);
	const above = path.slice(0, Math.max(0, depth)).flatMap((step) => {
		const siblings = step.parent?.children ?? [];
		return siblings.slice(0, siblings.indexOf(step)).filter(isKept);
	});
	const chars = above.reduce((sum, box) => sum + box.chars, 0);
	if (chars > Math.min(SECTION, content.chars * 0.15)) return;
	for (const box of above) {
		const isLinks = box.links > 0 && box.prose === 0 && box.topHeading === 7;
		if (box.isBlock && isLinks && !holdsWarning(box, main)) setDropped(box, true);
	}
}
