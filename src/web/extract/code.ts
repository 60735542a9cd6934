/** Code and formulas as their author typed them, out of what highlighters and typesetters made of them. */
import { isDue, type Work } from "./slices.ts";
import { type Element, findNear, isKept, leadingText, type Node, setOf } from "./tree.ts";

const GUTTER = /gutter|line-?_?(?:no|num)|(?:^|[\s_-])(?:lnt?|gl|nums?|number)(?:\s|$)/i;
const CODE_WIDGET =
	/(?:^|\s)(?:syntaxhighlighter|cm-content|CodeMirror-code|crayon-pre|js-file-line-container)(?:\s|$)/;
const ODD_SPACE = /[\r\u00a0\u200b]/;
const LINE = /(?:^|[\s_-])line(?:\s|$)/;
const CONTROLS = /(?:^|[\s_-])(?:toolbar|popup-container|copy-?(?:button|btn|code)|sr-only|language-id)(?:\s|$)/i;
const LANGUAGE =
	/(?:^|\s)(?:(?:language|lang|highlight-(?:source|text)|highlight|src)-|brush:\s*|sourceCode\s+)([\w+#-]+)/g;
const NO_LANGUAGE = setOf(
	"auto block code container default height nohighlight none plain plaintext text txt undefined wrap wrapper numbersource",
);
/** Languages that highlighters name by a bare class. */
const LANGUAGES =
	setOf(`bash c cpp csharp css diff go haskell html ini java javascript js json jsx kotlin lua php powershell
	python r ruby rust scala sh shell sql swift toml ts tsx typescript xml yaml`);

/** Highlighters and editors that build a block of code from an element a line, with no `<pre>` around them. */
export function isCodeWidget({ attributes }: Element): boolean {
	return CODE_WIDGET.test(attributes.class ?? "");
}

/** Line numbers beside code. The class alone does not tell: `line-numbers` also marks the code itself. */
export function isGutter(element: Element): boolean {
	const name = element.attributes.class;
	if (!name || !GUTTER.test(name) || !/^[\d\s]*$/.test(leadingText(element))) return false;
	// Highlighters also call a numeric literal `number`.
	return !/(?:^|[\s_-])(?:nums?|number)(?:\s|$)/.test(name) || /line/i.test(name) || element.tag === "td";
}

/** The text with its whitespace, and with a line feed wherever the page shows one. */
export function* codeText(code: Element, onId: (id: string) => void): Work<string> {
	const parts: string[] = [];
	const isAtLineStart = () => parts.at(-1)?.endsWith("\n") ?? true;

	function* visit(parent: Element): Work {
		const { children } = parent;
		/** How many parts there were before the previous child. */
		let before = 0;
		for (let index = 0; index < children.length; index++) {
			const node = children[index] as Node;
			const previous = children[index - 1];
			if (isDue(typeof node === "string" ? node.length : 0)) yield;
			if (typeof node === "string") {
				const text = shownText(node, parent, index, code);
				if (text) parts.push(ODD_SPACE.test(text) ? plainSpaces(text) : text);
				continue;
			}
			const id = node.attributes.id ?? node.attributes.name;
			if (id) onId(id);
			if (node.dropped) continue;
			const isPart = node.chars < code.chars;
			if (isPart && isCodeControl(node)) continue;
			if (isPart && isAtLineStart() && isLineNumber(node, children, index)) continue;
			const endsLine = isBlock(node);
			const followsLine = isLine(previous) && isLine(node) && (parts.length === before || !isAtLineStart());
			if (node.tag === "br" || followsLine || (endsLine && !isAtLineStart())) parts.push("\n");
			before = parts.length;
			yield* visit(node);
			if (endsLine && (parts.length === before || !isAtLineStart())) parts.push("\n");
		}
	}

	yield* visit(code);
	return parts.join("");
}

/** A text node without the line feeds that only lay out the source around blocks. */
function shownText(text: string, { tag, children }: Element, index: number, code: Element): string {
	const previous = children[index - 1];
	const isBesideBlock = tag === "tr" || isBlock(previous) || isBlock(children[index + 1]);
	if (isBesideBlock && /^[ \t\r]*\n\s*$/.test(text)) return "";
	// Outside `<pre>`, a `<br>` and the line feed after it are one break.
	const followsBreak = code.tag !== "pre" && typeof previous === "object" && previous.tag === "br";
	return followsBreak || isBlock(previous) ? text.replace(/^\r?\n/, "") : text;
}

function plainSpaces(text: string): string {
	return text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ").replaceAll("\u200b", "");
}

function isCodeControl(element: Element): boolean {
	const { class: name = "" } = element.attributes;
	return element.tag === "button" || (name.length > 1 && (CONTROLS.test(name) || isGutter(element)));
}

/** A number with no telling class is still the line's if it cannot be selected, or the line is a box beside it. */
function isLineNumber(element: Element, siblings: Node[], index: number): boolean {
	if (element.isBlock || element.chars === 0 || element.chars > 5 || !/^\s*\d+\s*$/.test(leadingText(element)))
		return false;
	const { style, class: name, "aria-hidden": hidden } = element.attributes;
	if (hidden === "true" || /select(?:-|:\s*)none/.test(`${style} ${name}`)) return true;
	return isBlock(siblings.slice(index + 1, index + 4).find((next) => typeof next === "string" || !next.dropped));
}

function isBlock(node: Node | undefined): boolean {
	return typeof node === "object" && node.isBlock && node.tag !== "td";
}

/** A line that only a style sheet breaks. */
function isLine(node: Node | undefined): boolean {
	return typeof node === "object" && !node.isBlock && LINE.test(node.attributes.class ?? "");
}

/** The language that the block, its `<code>` or a close wrapper names. */
export function languageOf(block: Element): string {
	const holders = [findNear(block, ({ tag }) => tag === "code"), block];
	for (let up = block.parent; up && up.codeBlocks <= 1 && holders.length < 9; up = up.parent) {
		if (up.chars > block.chars + 100) break;
		holders.push(up);
	}
	const names = holders.flatMap((holder) => (holder ? languageNames(holder) : []));
	const isLanguage = (name = "") => /^[\w+#.-]{1,30}$/.test(name) && !NO_LANGUAGE.has(name.toLowerCase());
	return names.find(isLanguage)?.toLowerCase() ?? "";
}

/** What may name a language on this element, the surest first. */
function languageNames({ attributes }: Element): (string | undefined)[] {
	const classes = attributes.class ?? "";
	const prefixed = Array.from(classes.matchAll(LANGUAGE), (match) => match[1]);
	const bare = classes.split(" ").map((name) => name.replace(/^(?:.*code|sp)-/, ""));
	const known = [attributes.lang ?? "", ...bare].filter((name) => LANGUAGES.has(name));
	return [attributes["data-language"], attributes["data-lang"], attributes.language, ...prefixed, ...known];
}

/** The TeX source of a `<math>`, or its MathML in the same notation. */
export function* texOf(math: Element): Work<string> {
	const source = math.children.filter(isKept).flatMap(({ children }) => children.filter(isKept));
	const annotation = source.find(({ attributes }) => /tex$/i.test(attributes.encoding ?? ""));
	const tex = annotation ? leadingText(annotation, 20_000) : (math.attributes.alttext ?? (yield* linearMath(math)));
	return tex.trim().replace(/^\{\\(?:display|text)style (.*)\}$/s, "$1");
}

function* linearMath(element: Element): Work<string> {
	const parts: string[] = [];
	for (const child of element.children) {
		if (isDue()) yield;
		const part = typeof child === "string" ? child.trim() : yield* linearMath(child);
		if (part || typeof child !== "string") parts.push(part);
	}
	const [first = "", second = "", third = ""] = parts;
	switch (element.tag) {
		case "semantics":
			return first;
		case "mfrac":
			return `\\frac{${first}}{${second}}`;
		case "msqrt":
			return `\\sqrt{${parts.join("")}}`;
		case "mroot":
			return `\\sqrt[${second}]{${first}}`;
		case "msup":
		case "mover":
			return `${first}^{${second}}`;
		case "msub":
		case "munder":
			return `${first}_{${second}}`;
		case "msubsup":
		case "munderover":
			return `${first}_{${second}}^{${third}}`;
		case "mtable":
			return `\\begin{matrix}${parts.join(" \\\\ ")}\\end{matrix}`;
		default:
			return parts.join(element.tag === "mtr" ? " & " : "");
	}
}
