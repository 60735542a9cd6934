/** What a wide screen does not show, and which of that is only folded away. */
import { type Element, findNear, hasChild, isKept, SENTENCE } from "./tree.ts";
import { anyWord, wordsOfName } from "./words.ts";

const HIDDEN_CLASS = /(?:^|\s)(?:hidden|hide|d-none|is-hidden|MathJax(?:_Preview|_Display)?)(?:\s|$)/;
const SHOWN_WHEN_WIDE = /(?:sm|md|lg|xl):(?:block|flex|grid|inline|table|contents)|\bd-\w\w-(?!none)/;
/** What only a phone shows repeats what a wide screen does. */
const HIDDEN_WHEN_WIDE =
	/(?:^|\s)(?:(?:sm|md|lg):hidden|d-(?:sm|md|lg)-none|visible-xs\S*)(?:\s|$)|(?:mobile|phone|small)[-_]?only|(?:show|only)[-_]?(?:on[-_])?(?:mobile|phone)|hid(?:e|den)[-_]?(?:on[-_])?desktop/i;
const HIDDEN_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const READER_ONLY =
	/(?:^|[\s_-])(?:sr-?only|visually-?hidden|screen-?reader(?:-?(?:text|only))?|show-for-sr)(?:[\s_]|$)/i;
const FOLDED =
	anyWord(`accordion collapse collapsible spoiler faq answer tabs? tabcontent panel expand expandable toggle
	description details specs specifications (?:read|show)-?more`);

export function isHidingClass(name: string): boolean {
	return (HIDDEN_CLASS.test(name) || HIDDEN_WHEN_WIDE.test(name)) && !SHOWN_WHEN_WIDE.test(name);
}

/** The class hides text from the eye, and leaves it to screen readers. */
export function isReaderOnlyClass(name: string): boolean {
	return READER_ONLY.test(name) && !name.includes("not-sr-only");
}

export function isHidden(element: Element, isHiddenByClass = false): boolean {
	const { hidden, style, id } = element.attributes;
	const isUnseen = isHiddenByClass || hidden !== undefined || (style !== undefined && HIDDEN_STYLE.test(style));
	if (!isUnseen) return false;
	// React moves `S:1` into place, and typesetters hide the source of a formula beside its picture.
	const isStreamed = id?.startsWith("S:");
	const isFormula = hasChild(element, (child) => typeof child !== "string" && child.tag === "math");
	return !isStreamed && !isFormula && !isFolded(element);
}

/** A click would show it. */
function isFolded(element: Element): boolean {
	const { attributes, parent, prose, chars, linkChars } = element;
	const { hidden, role, class: name, id } = attributes;
	if (hidden === "until-found" || role === "tabpanel" || role === "region") return true;
	const hasText = prose > 0 || (chars >= SENTENCE && linkChars < chars / 4);
	if (!hasText) return false;
	if (FOLDED.test(wordsOfName(`${name} ${id} ${parent?.attributes.class}`))) return true;
	const index = parent?.children.slice(0, 50).indexOf(element) ?? -1;
	const before = parent?.children.slice(0, Math.max(0, index)).findLast(isKept);
	return before !== undefined && linkChars < chars / 2 && (unfolds(before) || findNear(before, unfolds) !== undefined);
}

export function unfolds({ attributes }: Element): boolean {
	return attributes["aria-expanded"] !== undefined;
}

/** What is hidden from screen readers alone is an icon, a copy, or a slide that waits its turn. */
export function isGlyph({ attributes, prose }: Element, isIconFont = false): boolean {
	const isUnspoken = attributes["aria-hidden"] === "true" || isIconFont;
	return isUnspoken && prose === 0 && attributes.role !== "tabpanel";
}
