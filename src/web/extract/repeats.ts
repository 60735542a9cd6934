/** Text that the page has already shown: a post quoted in a reply, and a copy of a box for another size of screen. */
import { isDue, type Work } from "./slices.ts";
import { type Element, isCell, isKept, leadingText, type Node, setDropped, setOf } from "./tree.ts";

/** A shorter quotation is a chosen excerpt, and stays whole. */
const MIN_REPEAT_CHARS = 400;
/** How much of a repeat stays, to show what is being answered. */
const OPENING_CHARS = 80;
/** A shorter text may recur by chance, so it starts no repeat. */
const MIN_FIRST_RUN_CHARS = 20;
const MIN_COPY_CHARS = 60;
const MAX_COPY_CHARS = 5000;
const MAX_SIBLINGS = 200;
const COPIED_BOXES = setOf("div section li a");
const SCREEN = /mobile|phone|tablet|desktop|(?<!overflow-)hidden|hide|none/i;

/** A piece of text between two tags, or an element that stays whole, and where it stands. */
interface Run {
	parent: Element;
	index: number;
	text: string;
	/** What a repeat must match: the text, and where it leads. */
	key: string;
	isVerbatim: boolean;
}

/** Cuts each long passage of a thread that repeats an earlier one word for word down to its opening. */
export function* shortenRepeats(thread: Element): Work {
	const runs: Run[] = [];
	yield* addRuns(thread, runs, "");
	const firstSeen = new Map<string, number>();
	for (let at = 0; at < runs.length; at++) {
		const { text, key } = runs[at] as Run;
		if (isDue(text.length)) yield;
		if (text.length < MIN_FIRST_RUN_CHARS) continue;
		const source = firstSeen.get(key);
		if (source === undefined) {
			firstSeen.set(key, at);
			continue;
		}
		let length = 1;
		while (source + length < at && runs[at + length]?.key === runs[source + length]?.key) length++;
		// Short runs at the end are more likely the next post's author or buttons.
		while (length > 1 && (runs[at + length - 1] as Run).text.length < MIN_FIRST_RUN_CHARS) length--;
		abbreviateRepeat(runs.slice(at, at + length).filter(({ isVerbatim }) => !isVerbatim));
		at += length - 1;
	}
}

function* addRuns(parent: Element, runs: Run[], href: string): Work {
	for (const [index, child] of parent.children.entries()) {
		if (isDue()) yield;
		const isText = typeof child === "string";
		if (!isText && child.dropped) continue;
		if (isText || isVerbatim(child)) {
			const text = (isText ? child : wholeText(child)).trim();
			if (text) runs.push({ parent, index, text, key: href + text, isVerbatim: !isText });
		} else {
			yield* addRuns(child, runs, child.attributes.href ?? href);
		}
	}
}

/** Code and the values of a table are never shortened. A word of code goes with its sentence. */
function isVerbatim(element: Element): boolean {
	const { tag, chars } = element;
	return tag === "pre" || (tag === "code" && chars > OPENING_CHARS) || (isCell(element) && chars < MIN_REPEAT_CHARS);
}

function abbreviateRepeat(repeat: Run[]): void {
	const chars = repeat.reduce((sum, { text }) => sum + text.length, 0);
	if (chars < MIN_REPEAT_CHARS) return;
	const { parent, index, text } = repeat[0] as Run;
	const opening = text.length > OPENING_CHARS ? text.slice(0, OPENING_CHARS).replace(/\s+\S*$/, "") : text;
	for (const run of repeat) run.parent.children[run.index] = "";
	parent.children[index] = ` ${opening.toWellFormed()} [… as above]`;
}

/**
 * Drops each child that is an earlier one's copy for another screen: it says the same under another class, and either a
 * class names a screen or the two stand alone. Any other text that comes twice may be a value that two records share.
 */
export function dropCopies(parent: Element): void {
	if (parent.chars < MIN_COPY_CHARS * 2 || parent.children.length > MAX_SIBLINGS) return;
	const boxes = parent.children.filter(mayBeCopy);
	for (const box of boxes) {
		const original = boxes.find((other) => other.chars === box.chars) as Element;
		if (original.attributes.class === box.attributes.class) continue;
		const namesScreen = SCREEN.test(`${original.attributes.class} ${box.attributes.class}`);
		const standAlone = parent.chars === box.chars * 2;
		if ((namesScreen || standAlone) && unspaced(original) === unspaced(box)) setDropped(box, true);
	}
}

function mayBeCopy(node: Node): node is Element {
	if (!isKept(node) || node.chars < MIN_COPY_CHARS || node.chars > MAX_COPY_CHARS) return false;
	return COPIED_BOXES.has(node.tag) && node.codeBlocks === 0;
}

function unspaced(box: Element): string {
	return wholeText(box).replace(/\s+/g, "");
}

function wholeText(box: Element): string {
	return leadingText(box, Number.POSITIVE_INFINITY);
}
