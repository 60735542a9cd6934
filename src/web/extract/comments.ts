/** The remarks under a question and under its answers, which are held back as an article's comments are. */
import type { Work } from "./slices.ts";
import { type Element, findNear, lineage, visitEach } from "./tree.ts";

const hasType = (type: string) => (element: Element) => element.attributes.itemtype?.endsWith(`/${type}`) ?? false;
const isQuestion = hasType("Question");
const isAnswer = hasType("Answer");
const isComment = hasType("Comment");

/** Their boxes, on a page that marks question, answers and comments with schema.org's types. */
export function* findPostComments(elements: Element[]): Work<Element[]> {
	const boxes = new Set<Element>();
	let hasAnswers = false;
	yield* visitEach(elements, (element) => {
		if (!element.attributes.itemtype) return;
		hasAnswers ||= isAnswer(element);
		const post = isComment(element) && postAround(element);
		// A comment that follows an answer without being in one is a reply in its own right.
		if (!post || (hasAnswers && !isAnswer(post))) return;
		const text = partOf(post, "text");
		if (!text) return;
		const staying = [...lineage(text), ...lineage(partOf(post, "author"))];
		const box = lineage(element).findLast((above) => !staying.includes(above));
		if (box && box.codeBlocks === 0 && !findNear(box, isAnswer)) boxes.add(box);
	});
	return hasAnswers ? [...boxes] : [];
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
