/** What a forum's template writes around its posts: ranks, counts, buttons and signatures, found by their repetition. */
import { isDue, type Work } from "./slices.ts";
import {
	type Element,
	findNear,
	isCell,
	isKept,
	leadingText,
	type Node,
	setDropped,
	setOf,
	tagAndClass,
} from "./tree.ts";

/** A block of text outside the bodies of the posts. */
interface Line {
	box: Element;
	bodiesBefore: number;
}

/** A thread's lines, in slots: those of one slot stand at the same place of the template. */
interface Template {
	bodyKind: string;
	bodies: number;
	slots: Map<string, Line[]>;
}

const MIN_POSTS = 3;
const BODY_TAGS = setOf("div article section td blockquote");
/** A slot with a greater share of different lines holds what members wrote. */
const MAX_VARIETY = 0.7;
const COUNT = /\b\d[\d.,]*k?/g;
const PROFILE_ADDRESS = /member|user|profile|author|people|\/(?:u|id)\/|\/@/i;
const DATE =
	/\b(?:19|20)\d\d\b|\d:\d\d|\d[./-]\d+[./-]\d|\bago\b|day\b|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\.? \d/i;
/** A post's number, and the marks that say how far to trust it. */
const STANDING = /#\d|staff|moderator|admin|employee|official|solution|solved|accepted|answer/i;
const FACT_CLASS = /vote|score|date|time|name|poster/i;

/** Drops the lines that recur between a thread's posts. Who wrote each, when, and with what standing stays. */
export function* dropTemplate(thread: Element): Work {
	const bodyKind = yield* kindOfBodies(thread);
	if (!bodyKind) return;
	const template: Template = { bodyKind, bodies: 0, slots: new Map() };
	yield* addLines(thread, template);
	const slots = [...template.slots.values()].filter((slot) => slot.length > 1);
	// Unless the authors' names are known, they could be among the lines that recur.
	const hasAuthors = slots.some((slot) => slot.length >= template.bodies / 2 && namesAuthors(slot));
	if (!hasAuthors) return;
	for (const slot of slots) {
		if (!namesAuthors(slot)) yield* dropRecurring(slot);
	}
}

/** The kind of box that holds what members wrote: the tightest that recurs and has most of the prose. */
function* kindOfBodies(thread: Element): Work<string | undefined> {
	const sums = new Map<string, { count: number; prose: number; chars: number; linkChars: number }>();
	const boxes = [thread];
	for (const box of boxes) {
		if (isDue()) yield;
		for (const child of box.children) if (holdsText(child)) boxes.push(child);
		const { class: name } = box.attributes;
		const isQuote = box.tag !== "article" && /quote/i.test(name ?? "");
		if (!name || isQuote || !BODY_TAGS.has(box.tag)) continue;
		const kind = tagAndClass(box);
		const sum = sums.get(kind) ?? { count: 0, prose: 0, chars: 0, linkChars: 0 };
		sums.set(kind, sum);
		sum.count++;
		sum.prose += box.prose;
		sum.chars += box.chars;
		sum.linkChars += box.linkChars;
	}
	const kinds = [...sums].filter(([, { count, prose }]) => count >= MIN_POSTS && prose > thread.prose * 0.6);
	const [kind, sum] = kinds.sort(([, a], [, b]) => a.chars - b.chars)[0] ?? [];
	// The rows of a list of topics have much more in links.
	return sum && sum.linkChars < sum.chars / 4 ? kind : undefined;
}

function holdsText(node: Node): node is Element {
	return isKept(node) && node.chars > 0 && node.tag !== "pre" && node.tag !== "code";
}

function* addLines(parent: Element, template: Template): Work {
	for (const box of parent.children) {
		if (isDue()) yield;
		if (!holdsText(box)) continue;
		if (tagAndClass(box) === template.bodyKind) template.bodies++;
		else if (!isLine(box)) yield* addLines(box, template);
		else if (!isCell(box)) {
			const place = [parent.parent ?? parent, parent, box].map(tagAndClass).join();
			addTo(template.slots, place, { box, bodiesBefore: template.bodies });
		}
	}
}

function addTo(groups: Map<string, Line[]>, key: string, line: Line): void {
	const group = groups.get(key);
	if (group) group.push(line);
	else groups.set(key, [line]);
}

function isLine(box: Element): boolean {
	return box.isBlock && box.codeBlocks === 0 && !findNear(box, (inner) => inner.isBlock && inner.chars > 0);
}

function namesAuthors(slot: Line[]): boolean {
	const sample = slot.slice(0, 50);
	const names = sample.map(({ box }) => authorIn(box)).filter(Boolean);
	return names.length > sample.length / 2 && new Set(names).size > 1;
}

/** The text of a link to a member's profile, unless it is a count or an initial. */
function authorIn(box: Element): string | undefined {
	const link = findNear(box, ({ attributes, chars }) => chars > 1 && PROFILE_ADDRESS.test(attributes.href ?? ""));
	const name = link && leadingText(link).trim();
	return name && /\p{L}.*\p{L}/u.test(name) ? name : undefined;
}

function* dropRecurring(slot: Line[]): Work {
	const byWording = new Map<string, Line[]>();
	for (const line of slot) {
		if (isDue()) yield;
		addTo(byWording, leadingText(line.box).replace(COUNT, "0").replace(/\s+/g, ""), line);
	}
	if (byWording.size > slot.length * MAX_VARIETY) return;
	for (const lines of byWording.values()) {
		const isWithinOnePost = lines[0]?.bodiesBefore === lines.at(-1)?.bodiesBefore;
		if (isWithinOnePost) continue;
		for (const { box } of lines) {
			if (isDue()) yield;
			if (!statesFact(box)) setDropped(box, true);
		}
	}
}

function statesFact(box: Element): boolean {
	const text = leadingText(box);
	if (box.prose === 0 && (DATE.test(text) || STANDING.test(text))) return true;
	const isMarked = ({ tag, attributes }: Element) => tag === "time" || FACT_CLASS.test(attributes.class ?? "");
	return isMarked(box) || findNear(box, isMarked) !== undefined || authorIn(box) !== undefined;
}
