/** The remarks under a question and under its answers, which are held back as an article's comments are. */
import type { Work } from "./slices.ts";
import { type Element, findNear, lineage, SENTENCE, visitEach } from "./tree.ts";

const hasType = (type: string) => (element: Element) => element.attributes.itemtype?.endsWith(`/${type}`) ?? false;
const isQuestion = hasType("Question");
const isAnswer = hasType("Answer");
const isComment = hasType("Comment");

/**
 * Their boxes, on a page that marks question, answers and comments with schema.org's types. A box that also
 * holds code, an answer or other text stays where it is.
 */
export function* findPostComments(elements: Element[]): Work<Element[]> {
	const proseOfComments = new Map<Element, number>();
	const aroundAnswers = new Set<Element>();
	yield* visitEach(elements, (element) => {
		if (isAnswer(element)) for (const above of lineage(element)) aroundAnswers.add(above);
		const post = isComment(element) && postAround(element);
		// A comment that follows an answer without being in one is a reply in its own right.
		if (!post || (aroundAnswers.size > 0 && !isAnswer(post))) return;
		const box = boxAround(element, post);
		if (box) proseOfComments.set(box, (proseOfComments.get(box) ?? 0) + element.prose);
	});
	const boxes = aroundAnswers.size > 0 ? [...proseOfComments] : [];
	return boxes
		.filter(([box, prose]) => box.prose - prose < SENTENCE && box.codeBlocks === 0 && !aroundAnswers.has(box))
		.map(([box]) => box);
}

/** The largest box around a comment that holds neither the post's text nor its author. */
function boxAround(comment: Element, post: Element): Element | undefined {
	const text = partOf(post, "text");
	const staying = new Set([...lineage(text), ...lineage(partOf(post, "author"))]);
	return text && lineage(comment).findLast((above) => !staying.has(above));
}

/** The text of the question or answer that these comments are about, if they are in one. */
export function commentedText(comments: Element): Element | undefined {
	const post = postAround(comments);
	return post && partOf(post, "text");
}

function postAround(element: Element): Element | undefined {
	return lineage(element).find((above) => isAnswer(above) || isQuestion(above));
}

/** A property of the post itself, and not of a comment or an answer within it. */
function partOf(post: Element, property: string): Element | undefined {
	const ownerOf = ({ parent }: Element) => lineage(parent).find(({ attributes }) => attributes.itemtype);
	return findNear(post, (part) => part.attributes.itemprop === property && ownerOf(part) === post);
}
