/** What each element becomes in Markdown. */
import { fenced } from "../../core/fences.ts";
import { codeText, languageOf, texOf } from "./code.ts";
import {
	addressOf,
	areApart,
	isPermalink,
	isRedundant,
	isRepeat,
	markScript,
	type WriteContext,
	writeImage,
	writeInlineCode,
} from "./inline.ts";
import { restoreRows } from "./prepare.ts";
import { isDue, type Work } from "./slices.ts";
import { STORED_ROWS_TAG } from "./stored-rows.ts";
import { dataGrid, writeTable } from "./table.ts";
import { type Element, findNear, HEADINGS, MARKDOWN_TAG } from "./tree.ts";
import { collapse } from "./writer.ts";

/** A rule that has children to write returns that work. */
type Rule = (element: Element, context: WriteContext) => Work | undefined;

const marked =
	(open: string, close = open): Rule =>
	(element, context) =>
		writeChildren(element, context, context.out.mark(open, close));
/** Stars in a heading or a signature would read as part of it. */
const emphasis =
	(stars: string): Rule =>
	(element, context) =>
		(context.out.isOneLine ? writeChildren : marked(stars))(element, context);

const MAX_INLINE_CODE_CHARS = 5000;
const LIST_INDENTS = new Map<string | undefined, string>(Object.entries({ ol: "   ", ul: "  " }));

const RULES = new Map<string, Rule>();
for (const [tags, rule] of Object.entries<Rule>({
	"h1 h2 h3 h4 h5 h6": writeHeading,
	"ul ol menu": writeList,
	li: writeItem,
	"dt dd": writeDefinition,
	blockquote: (quote, context) => writeChildren(quote, context, context.out.indent("> ", "> ")),
	table: writeAnyTable,
	"pre code kbd samp tt": writeCode,
	math: writeMath,
	[STORED_ROWS_TAG]: writeStoredRows,
	[MARKDOWN_TAG]: writeMarkdown,
	a: writeLink,
	"b strong": emphasis("**"),
	"i em": emphasis("*"),
	"del s strike": marked("~~"),
	q: marked("“", "”"),
	rt: marked("(", ")"),
	"sub sup": (element, context) => writeChildren(element, context, markScript(element, context)),
	img: (image, context) => void writeImage(image, context),
	br: (_, { out }) => void out.lineBreak(),
	hr: writeRule,
	input: writeCheckbox,
})) {
	for (const tag of tags.split(" ")) RULES.set(tag, rule);
}

export function* writeChildren(parent: Element, context: WriteContext, end?: () => void): Work {
	const { out } = context;
	let previous: Element | undefined;
	for (const node of parent.children) {
		if (isDue(typeof node === "string" ? node.length : 0)) yield;
		if (typeof node === "string") {
			out.text(node);
			previous = undefined;
			continue;
		}
		const { tag, attributes } = node;
		// A link to text that is left out must not seem to lead to what follows it.
		if (node.dropped && node.prose > 0) continue;
		if (attributes.id) out.anchor(attributes.id);
		if (attributes.name && tag === "a") out.anchor(attributes.name);
		if (node.dropped) continue;
		// The parts of a list set their own, tighter spacing.
		const isBlock = node.isBlock && tag !== "li" && tag !== "dt" && tag !== "dd";
		if (isBlock) out.break(2);
		else if (previous && areApart(previous, node)) out.space();
		const work = (RULES.get(tag) ?? writeChildren)(node, context);
		if (work) yield* work;
		if (isBlock) out.break(2);
		previous = node;
	}
	end?.();
}

function writeRule(_: Element, { out, isInList }: WriteContext): undefined {
	if (out.size > 0 && !out.isOneLine && !isInList) out.line("---");
}

function writeCheckbox({ attributes }: Element, { out, isInList }: WriteContext): undefined {
	if (isInList && attributes.type === "checkbox") out.text("checked" in attributes ? "[x] " : "[ ] ");
}

function* writeLine(element: Element, context: WriteContext, marker: string): Work {
	const { out } = context;
	// A heading that was never closed holds the blocks after it.
	if (out.isOneLine || element.codeBlocks > 0 || element.chars > 1000) return yield* writeChildren(element, context);
	const end = out.indent(marker, "");
	out.isOneLine = true;
	yield* writeChildren(element, context, end);
	out.isOneLine = false;
}

function* writeHeading(heading: Element, context: WriteContext): Work {
	const before = context.out.size;
	context.recentLinks.clear();
	yield* writeLine(heading, context, `${"#".repeat(Number(heading.tag[1]))} `);
	if (context.out.size > before) context.out.endHeading();
}

function* writeList(list: Element, context: WriteContext): Work {
	const { out } = context;
	if (context.isInList) out.tighten();
	const start = out.size;
	const numberIn = (text = "") => (/^\d{1,9}$/.test(text) ? Number(text) : undefined);
	let number = (numberIn(list.attributes.start) ?? 1) - 1;
	const nextMarker = (item: Element) => {
		if (out.size > start) out.tighten();
		number = numberIn(item.attributes.value) ?? number + 1;
		return list.tag === "ol" ? `${number}. ` : "- ";
	};
	// A list set straight inside another belongs to the item before it.
	const indent = context.nextMarker && LIST_INDENTS.get(list.parent?.tag);
	const end = indent ? out.indent(indent, indent) : undefined;
	yield* writeChildren(list, { ...context, isInList: true, nextMarker }, end);
}

function* writeItem(item: Element, context: WriteContext): Work {
	const { out } = context;
	const marker = context.nextMarker?.(item) ?? "- ";
	// A bullet around a whole section or post is layout.
	const isSection = marker === "- " && item.topHeading < 7;
	out.break(isSection ? 2 : 1);
	if (isSection) yield* writeChildren(item, { ...context, isInList: false, nextMarker: undefined });
	else yield* writeChildren(item, context, out.indent(marker, " ".repeat(marker.length)));
	out.break(isSection ? 2 : 1);
}

/** A term is a list item, and its definition is indented under it. */
function* writeDefinition(element: Element, context: WriteContext): Work {
	const { out } = context;
	out.break(1);
	if (element.tag === "dd") yield* writeChildren(element, context, out.indent("  ", "  "));
	else if (element.topHeading < 7) yield* writeChildren(element, context);
	else yield* writeLine(element, context, "- ");
	out.break(1);
}

function* writeAnyTable(table: Element, context: WriteContext): Work {
	const grid = context.out.isOneLine ? undefined : yield* dataGrid(table);
	if (!grid) return yield* writeChildren(table, context);
	if (grid.caption) yield* writeChildren(grid.caption, context);
	yield* writeTable(grid, context.out, {
		writeChildren: (cell, out) => writeChildren(cell, { ...context, out }),
		restoreRows,
	});
}

function* writeStoredRows(stored: Element, context: WriteContext): Work {
	yield* writeChildren(yield* restoreRows(stored), context);
}

function* writeMarkdown(element: Element, { out }: WriteContext): Work {
	const markdown = yield* codeText(element, () => {});
	yield* out.block(markdown.trim());
}

function* writeCode(element: Element, context: WriteContext): Work {
	const { out } = context;
	if (element.tag !== "pre" && element.codeBlocks > 0) return yield* writeChildren(element, context);
	const text = yield* codeText(element, (id) => out.anchor(id));
	if (isDue(text.length)) yield;
	const code = text.slice(text.lastIndexOf("\n", text.search(/\S/)) + 1).trimEnd();
	if (!code) return out.text(text);
	const isInline = element.tag !== "pre" && !(code.includes("\n") && standsAlone(element));
	if (isInline && code.length < MAX_INLINE_CODE_CHARS) return writeInlineCode(element, text, context);
	out.break(2);
	yield* out.block(fenced(code, languageOf(element)));
	out.break(2);
}

/** Several lines of `<code>` are a block when they are broken on purpose, or are all that their parent holds. */
function standsAlone(code: Element): boolean {
	const isAll =
		code.parent?.chars === code.chars &&
		!/^(?:p|li|td|th|dt|a|span)$/.test(code.parent.tag) &&
		!HEADINGS.has(code.parent.tag);
	return isAll || findNear(code, ({ tag, isBlock }) => tag === "br" || isBlock) !== undefined;
}

function* writeMath(math: Element, { out }: WriteContext): Work {
	const tex = collapse(yield* texOf(math));
	if (!tex) return;
	if (math.attributes.display !== "block") return out.inline(`$${tex}$`);
	out.break(2);
	out.inline(`$$${tex}$$`);
	out.break(2);
}

function writeLink(link: Element, context: WriteContext): Work | undefined {
	const { out } = context;
	const target = context.link ? undefined : addressOf(link.attributes.href, context);
	if (!target) return writeChildren(link, context);
	if (isPermalink(link, target)) return void out.anchorHeading(target.slice(1));
	const isPlainText = isRedundant(link, target, context) || isRepeat(link, target, context);
	const end = isPlainText ? undefined : out.mark("[", `](${target})`);
	return writeChildren(link, { ...context, link }, end);
}
