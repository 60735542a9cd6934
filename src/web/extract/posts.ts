/** What a forum adds to each post, beside who wrote it and when. */
import { isInSentence } from "./noise.ts";
import { type Element, isCell, leadingText, lineage, SENTENCE } from "./tree.ts";
import { anyLabel } from "./words.ts";

const NOTE =
	anyLabel(String.raw`\(?(?:last edited|edited|this post was last modified)\b.*(?:\d{4}|\d:\d\d|ago|history).*;
	\d+ (?:likes?|thanks); sorted by; show \d+ more comments?`);
const BUTTON = anyLabel("(?:post (?:a )?)?reply(?: with quote)?; quote; return to .*; jump to .*");
const STATISTIC = /^(?:location|posts|messages|joined|registered|reputation|likes received):/i;
const PROFILE = /profile|user-?(?:info|details)|author/i;

/** An edit's date, a count of likes, a button, or one of the member's statistics. */
export function isPostNote(note: Element): boolean {
	if (note.chars === 0 || note.chars > SENTENCE || isCell(note) || isInSentence(note)) return false;
	const text = leadingText(note).replace(/\s+/g, " ").trim();
	if (STATISTIC.test(text)) return isInProfile(note);
	if (BUTTON.test(text)) return note.links > 0;
	// A member who writes such words does so in a paragraph.
	return NOTE.test(text) && note.tag !== "p" && note.parent?.tag !== "p";
}

function isInProfile(element: Element): boolean {
	const around = lineage(element).slice(0, 4);
	return around.some(({ attributes, prose }) => prose === 0 && PROFILE.test(attributes.class ?? ""));
}
