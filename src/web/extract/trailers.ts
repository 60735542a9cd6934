/** What follows a story, known by its shape and place whatever its label says: other stories, and a note on the author. */
import type { Work } from "./slices.ts";
import { isMostlyLinks } from "./teasers.ts";
import {
	dropWhere,
	type Element,
	FLOW,
	findNear,
	HEADINGS,
	hasChild,
	isKept,
	lineage,
	PARAGRAPH,
	SECTION,
	setOf,
} from "./tree.ts";
import { anyWord, wordsOfName } from "./words.ts";

const BOXES = setOf("div section ul aside");
/** Less text than this may only introduce a list that is the point of the page. */
const MIN_STORY_CHARS = PARAGRAPH * 2;
const MAX_LABEL_CHARS = 60;
/** A shorter title is the name of a product or a service. */
const MIN_HEADLINE_CHARS = 20;
const AUTHOR_CLASS = anyWord("authors? bio");

/** `elements` is the whole page. Nothing is dropped that is longer than the text before it. */
export function dropTrailers(elements: Element[], headline?: Element): Work {
	const root = elements[0] as Element;
	let proseBefore = 0;
	let storyChars = 0;
	return dropWhere(elements, (box) => {
		if (box === headline) storyChars = 0;
		if (isParagraph(box)) {
			proseBefore += box.prose;
			storyChars += box.prose;
			return false;
		}
		if (storyChars < MIN_STORY_CHARS || box.chars >= storyChars || !BOXES.has(box.tag)) return false;
		const proseAfter = root.prose - proseBefore - box.prose;
		if (proseAfter < storyChars && holdsOnlyStories(box) && !isAmongParagraphs(box)) return true;
		const isAtEnd = proseAfter < storyChars / 3;
		return isAtEnd && (isAuthorNote(box) || (box.chars < storyChars / 3 && isLinkCards(box)));
	});
}

function isParagraph(box: Element): boolean {
	return box.prose > 0 && !hasChild(box, (child) => isKept(child) && child.prose > 0);
}

/** Cards with headlines, and at most a label. */
function holdsOnlyStories(box: Element): boolean {
	if (box.links < 2 || !BOXES.has(box.tag)) return false;
	const parts = box.children.slice(0, 50).filter(isKept);
	const fillsBox = (chars: number) => box.chars - chars < MAX_LABEL_CHARS;
	const inner = parts.find(({ chars }) => fillsBox(chars));
	if (inner) return holdsOnlyStories(inner);
	const cards = parts.filter(isStoryCard);
	return cards.length >= 2 && fillsBox(cards.reduce((sum, { chars }) => sum + chars, 0));
}

/** There, cards are the story's subject, as in "Ten best lamps". */
function isAmongParagraphs({ parent }: Element): boolean {
	return lineage(parent).some(({ children }) => {
		const paragraphs = children.slice(0, 50).filter((node) => isKept(node) && node.tag === "p" && node.prose > 0);
		return paragraphs.length >= 2;
	});
}

function isStoryCard(card: Element): boolean {
	if (card.links === 0 || card.chars > SECTION || FLOW.has(card.tag)) return false;
	const isHeadline = (title: Element) => title.chars >= MIN_HEADLINE_CHARS && isLinkedTitle(title);
	return isHeadline(card) || findNear(card, isHeadline) !== undefined;
}

/** Mostly links, and with pictures or with titles in them, as a plain list of further reading is not. */
function isLinkCards(box: Element): boolean {
	if (box.links < 2 || box.linkChars < box.chars * 0.6) return false;
	return findNear(box, (inner) => inner.tag === "img" || isLinkedTitle(inner)) !== undefined;
}

function isLinkedTitle(element: Element): boolean {
	return element.tag === "a" ? element.topHeading < 7 : HEADINGS.has(element.tag) && isMostlyLinks(element);
}

/** Above the story, the same name marks its byline, which stays. */
function isAuthorNote(box: Element): boolean {
	const { prose, chars, attributes } = box;
	return prose > 0 && chars < SECTION && AUTHOR_CLASS.test(wordsOfName(`${attributes.class} ${attributes.id}`));
}
