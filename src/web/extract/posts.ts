/** What a forum adds to each post, beside who wrote it and when. */
import { isInSentence, isPostAuthor } from "./noise.ts";
import { type Element, findNear, HEADINGS, isCell, leadingText, lineage, SENTENCE } from "./tree.ts";
import { anyLabel } from "./words.ts";

const NOTE =
	anyLabel(String.raw`\(?(?:last edited|edited|this post was last modified)\b(?!.*\b(?:asked|answered|posted)\b).*(?:\d{4}|\d:\d\d|ago|history).*;
	\d+ (?:likes?|thanks); sorted by; show \d+ more comments?`);
const BUTTON = anyLabel("(?:post (?:a )?)?reply(?: with quote)?; quote; return to .*; jump to .*");
const PROFILE = /profile|user-?(?:info|details)|author/i;
/** A label with its value, as in "Posts: 120", unless the value is who wrote the post. */
const STATISTIC = /^(?!.*\b(?:author|by|from|name|user)\b)[\p{L} ]{3,20}:\s*\S/iu;
const TIME = /\d:\d\d/;

/** An edit's date, the topic's title again, a count of likes, a button, or one of the member's statistics. */
export function isPostNote(note: Element): boolean {
	// NodeBB opens a reply with a preview of the post that it answers, under the name of that post's author.
	if (note.attributes.component === "post/parent") return true;
	if (note.chars === 0 || note.chars > SENTENCE || isCell(note) || isInSentence(note)) return false;
	const text = leadingText(note).replace(/\s+/g, " ").trim();
	if (HEADINGS.has(note.tag)) return note.links > 0 && text.startsWith("Re: ");
	if (isBesideName(note)) return true;
	if (BUTTON.test(text)) return note.links > 0;
	// A member who writes such words does so in a paragraph.
	if (NOTE.test(text)) return note.tag !== "p" && note.parent?.tag !== "p";
	if (!STATISTIC.test(text) || TIME.test(text)) return false;
	const isOneLine = findNear(note, ({ isBlock, tag }) => isBlock || tag === "br") === undefined;
	return isOneLine && isInProfile(note);
}

/** Where the box beside a post has the author's name as its heading, the rest is rank and counts. */
function isBesideName({ parent, topHeading }: Element): boolean {
	return topHeading === 7 && parent?.tag === "aside" && parent.topHeading < 7 && isPostAuthor(parent);
}

function isInProfile({ parent }: Element): boolean {
	const around = lineage(parent).slice(0, 3);
	return around.some(({ attributes, prose }) => prose === 0 && PROFILE.test(attributes.class ?? ""));
}
