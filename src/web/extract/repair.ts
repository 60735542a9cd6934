/** Turns what a page leaves to its scripts and styles into plain elements, before any of it is judged. */
import { isCodeWidget, isGutter } from "./code.ts";
import { isDecorative } from "./inline.ts";
import type { Work } from "./slices.ts";
import { Element, findNear, HEADINGS, isKept, leadingText, lineage, visitEach } from "./tree.ts";

const PRE = { tag: "pre", isBlock: true };
const CAPTION = /(?:^|[\s_-])caption(?:-text)?(?:\s|$)/;
const TAB_PANEL = /(?:^|\s)(?:tabbed-block|tab-pane)(?:\s|$)/;

const TABLE_ROLES = new Map(
	Object.entries({
		table: "table",
		grid: "table",
		row: "tr",
		cell: "td",
		gridcell: "td",
		columnheader: "th",
		rowheader: "th",
	}),
);

interface TabSet {
	tabs: Element[];
	panels: Element[];
}

export function repair(elements: Element[]): Work {
	const tabSets: TabSet[] = [];
	return visitEach(elements, (element) => {
		const { tag, attributes, parent } = element;
		if (attributes.role && (tag === "div" || tag === "span")) makeTablePart(element);
		if (tag === "pre" && element.children.length < 10) splitVersions(element);
		if (tag === "pre" && isBadge(element)) Object.assign(element, { tag: "code", isBlock: false });
		if (tag === "script" && attributes.type?.startsWith("math/tex")) {
			const display = attributes.type.includes("display") ? "block" : "inline";
			Object.assign(element, { tag: "math", dropped: false, attributes: { display } });
		} else if (tag === "frame" && attributes.src) {
			const name = attributes.name || "Frame";
			Object.assign(element, { tag: "a", attributes: { href: attributes.src }, children: [name], chars: name.length });
		} else if (attributes.role === "tab" || (tag === "label" && parent?.attributes.class?.includes("tabbed-labels"))) {
			addTab(element, tabSets);
		} else if (attributes.role === "tabpanel" || (tag === "div" && TAB_PANEL.test(attributes.class ?? ""))) {
			addPanel(element, tabSets);
		} else if (tag === "figcaption" || (attributes.class && CAPTION.test(attributes.class))) {
			captionPicture(element);
		} else if (tag === "xmp" && parent?.tag !== "pre" && parent?.tag !== "code") {
			Object.assign(element, PRE);
		} else if (attributes.class && (tag === "div" || tag === "td" || tag === "pre" || tag === "table")) {
			if (isCodeWidget(element)) Object.assign(element, PRE);
			else if (isGutter(element) && isBesideCode(element)) element.dropped = true;
		}
	});
}

/** A word in a `<pre>` within a heading, such as a version, is no block of code. */
function isBadge(pre: Element): boolean {
	const isInHeading = lineage(pre).some(({ tag }, level) => level < 5 && HEADINGS.has(tag));
	return isInHeading && /^.{0,30}$/.test(leadingText(pre).trim());
}

/** A table built from boxes has columns too. */
function makeTablePart(box: Element): void {
	const tag = TABLE_ROLES.get(box.attributes.role ?? "");
	if (tag) Object.assign(box, { tag, isBlock: true });
}

/** One `<pre>` can hold several versions of a sample, such as ESM and CommonJS, and show one at a time. */
function splitVersions(pre: Element): void {
	const versions = pre.children
		.filter(isKept)
		.filter(({ tag, attributes }) => tag === "code" && attributes.class?.includes("language-"));
	// Some highlighters make a `<code>` of each line, and name them all alike.
	const areNamedApart = new Set(versions.map(({ attributes }) => attributes.class)).size === versions.length;
	if (versions.length < 2 || !(areNamedApart || versions.every((code) => leadingText(code).includes("\n")))) return;
	pre.tag = "div";
	for (const code of versions) Object.assign(code, PRE);
}

/** A column of data, and code that is all digits, can have a gutter's name too. */
function isBesideCode(gutter: Element): boolean {
	const [first, second] = leadingText(gutter).trim().split(/\s+/).map(Number);
	if (gutter.tag === "pre" && (second === undefined ? first !== 1 : second - 1 !== first)) return false;
	return (
		findNear(gutter.parent as Element, (near) => near.tag === "pre" && !lineage(near).includes(gutter)) !== undefined
	);
}

/** Markdown's figure is a picture with its caption as the label. Left as a paragraph, a caption reads as running text. */
function captionPicture(caption: Element): void {
	const figure = caption.parent as Element;
	const isPicture = ({ tag, attributes }: Element) =>
		tag === "img" && /^(?!data:)./.test(attributes["data-src"] ?? attributes.src ?? "");
	const picture = figure.children.length < 10 && findNear(figure, isPicture);
	if (!picture || isDecorative(picture)) return;
	if (lineage(picture).some((above) => above === caption || above.tag === "noscript")) return;
	if (findNear(caption, ({ tag }) => tag === "a" || tag === "code" || tag === "math")) return;
	const text = leadingText(caption, 400).trim();
	if (text.length >= 400 || leadingText(figure, 800).trim() !== text) return;
	const alt = picture.attributes.alt?.trim() ?? "";
	picture.attributes = { ...picture.attributes, alt: text.includes(alt) ? text : `${alt} — ${text}` };
	caption.dropped = true;
}

function tabListOf(tab: Element | undefined): Element | undefined {
	const parent = tab?.parent;
	return parent?.tag === "li" ? parent.parent : parent;
}

function addTab(tab: Element, sets: TabSet[]): void {
	const set = sets.at(-1);
	if (set && tabListOf(set.tabs[0]) === tabListOf(tab)) set.tabs.push(tab);
	else sets.push({ tabs: [tab], panels: [] });
}

/** Once every tab of a set has its panel, each label moves to the top of the panel that it names. */
function addPanel(panel: Element, sets: TabSet[]): void {
	panel.attributes = { ...panel.attributes, role: "tabpanel" };
	const set = sets.at(-1);
	if (!set || set.panels.push(panel) < set.tabs.length) return;
	sets.pop();
	for (const [index, tab] of set.tabs.entries()) {
		const named = set.panels[index] as Element;
		const label = leadingText(tab);
		if (label.length > 100 || named.children.length === 0) continue;
		const line = new Element("p", {}, named);
		const bold = new Element("b", {}, line);
		bold.children.push(label);
		line.children.push(bold);
		named.children.unshift(line);
		tab.dropped = true;
	}
}
