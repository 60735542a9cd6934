/** A PDF places Hebrew and Arabic from left to right, as they are seen. Text has them in the order they are read. */

const LETTER = "[\\p{L}&&[\\p{sc=Hebrew}\\p{sc=Arabic}\\p{sc=Syriac}\\p{sc=Thaana}]]";
const RIGHT_TO_LEFT = new RegExp(LETTER, "gv");
const OTHER = `[\\p{L}--${LETTER}]`;
const LEFT_TO_RIGHT = new RegExp(OTHER, "gv");
/** Words in other scripts, and numbers, which run left to right within any text. */
const ISLAND = new RegExp(`${OTHER}(?:[^${LETTER}]*[${OTHER}\\p{N}])?|\\p{N}+(?:[.,:\\/\\-]\\p{N}+)*%?`, "gv");
/** From one right-to-left letter to the last before a word in another script. */
const PHRASE = new RegExp(`${LETTER}(?:[^${OTHER}]*${LETTER})?`, "gv");

export const hasRightToLeft = (text: string): boolean => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(text);

export function isRightToLeft(text: string): boolean {
	if (!hasRightToLeft(text)) return false;
	const count = text.match(RIGHT_TO_LEFT)?.length;
	return count !== undefined && count >= (text.match(LEFT_TO_RIGHT)?.length ?? 0);
}

export function toReadingOrder(seen: string): string {
	return isRightToLeft(seen) ? turned(seen) : seen.replace(PHRASE, turned);
}

const reversed = (text: string): string => [...text].reverse().join("");

/** Files differ on whether a bracket has the code of its shape or of its meaning, so its place by a word decides. */
function turned(seen: string): string {
	return reversed(seen.replace(ISLAND, reversed))
		.replace(/(?<!\S)[)\]](?=[\p{L}\p{N}])/gu, (bracket) => (bracket === ")" ? "(" : "["))
		.replace(/(?<=\S)[([](?![\p{L}\p{N})\]])/gu, (bracket) => (bracket === "(" ? ")" : "]"));
}
