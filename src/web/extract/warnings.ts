/** A warning above a page's text, such as "This version is no longer maintained". */
import { type Element, findNear, leadingText, lineage, PARAGRAPH, SECTION } from "./tree.ts";

const WARNING = /warning|deprecat|outdated|obsolete|version-?(?:banner|notice)/i;
const ABOUT_BROWSER = /browser|javascript|internet explorer/i;
const MIN_WARNING_CHARS = 20;

/** It is, or holds, a box that is named as a warning; or it is a sentence in the `main` landmark. */
export function holdsWarning(box: Element, main?: Element): boolean {
	const { tag, chars, linkChars } = box;
	if (chars < MIN_WARNING_CHARS || chars > PARAGRAPH * 2 || linkChars > chars / 2) return false;
	const text = leadingText(box, SECTION).trim();
	if (ABOUT_BROWSER.test(text)) return false;
	const isNamed = ({ attributes }: Element) => WARNING.test(`${attributes.class} ${attributes.id}`);
	if (isNamed(box) || findNear(box, isNamed)) return true;
	return tag === "p" && /[.!]$/.test(text) && lineage(box).some((above) => above === main);
}
