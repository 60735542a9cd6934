/**
 * HTML to a tree, forgiving as browsers are. htmlparser2 reads the tokens. Its own tree builder is not used, as its
 * time grows with the square of the depth, and it lets a stray end tag close the table around it.
 */
import { decodeHTML, decodeHTMLAttribute } from "entities/decode";
import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";
import type { Work } from "./slices.ts";
import { RowStore } from "./stored-rows.ts";
import { type Attributes, BLOCKS, Element, HEADINGS, type Node, setOf } from "./tree.ts";

export interface Tree {
	root: Element;
	/** Every element in document order, the root and those that show nothing included. */
	elements: Element[];
}

/** Walks of the tree may recurse. */
const MAX_DEPTH = 256;
/** A longer attribute is data for a script, and is skipped unless it is known to hold the page's text. */
const MAX_ATTRIBUTE_CHARS = 8192;
/** The page is read, and long text is kept, in pieces of this size, so that no single step takes long. */
const PIECE_CHARS = 16_384;

/** Gives back the one copy of a known name, which compares and serves as a key much faster than a slice of the page. */
const namesOf = (names: Iterable<string>) => new Map(Array.from(names, (name) => [name, name]));

const TAGS = namesOf([...BLOCKS, ...setOf("a b br button code em i img input link meta path script span strong svg")]);
const ATTRIBUTES = namesOf(
	setOf(`alt alttext aria-expanded aria-hidden aria-label checked class colspan component content data-lang data-language
	data-icon data-preloaded data-role data-src data-testid display encoding height hidden href http-equiv id itemprop
	itemtype lang language name property rel role rowspan shadowrootmode src start style title type value width xlink:href`),
);
/** Shared by the elements that have none, which in a large table is most. */
const NO_ATTRIBUTES: Attributes = {};
const VOID = setOf("area base br col embed frame hr img input link meta param source track wbr");
const UNSHOWN =
	setOf(`audio base canvas datalist iframe link map meta noembed noframes rp script select style svg template
	textarea title video`);
/** Pages misplace and repeat these, and they say nothing that the tree needs. */
const IGNORED = setOf("html head body");
const TABLE_PARTS = setOf("table thead tbody tfoot tr td th caption");
const TABLE = setOf("table");
const CELLS = setOf("td th caption");

/** For a start tag: the open elements that it ends, and those that it does not look beyond. */
const IMPLIED_ENDS = new Map<string, [ends: Set<string>, scope: Set<string>]>();
for (const [tags, ends, scope] of [
	["li", "li", "ul ol menu table blockquote"],
	["dt dd", "dt dd", "dl table"],
	["td th", "td th caption", "table"],
	["tr", "tr caption", "table"],
	["thead tbody tfoot", "thead tbody tfoot caption", "table"],
	["a", "a", "table"],
	["button", "button", "table"],
] as const) {
	for (const tag of setOf(tags)) IMPLIED_ENDS.set(tag, [setOf(ends), setOf(scope)]);
}
const PARAGRAPH = setOf("p");

export function* parse(html: string): Work<Tree> {
	const tree = new TreeBuilder(html);
	// The tokenizer is much faster when it need not look for entities.
	const tokenizer = new Tokenizer({ recognizeSelfClosing: true, decodeEntities: false }, tree);
	// An unclosed CDATA would swallow the page. In lower case it ends at the next `>`, as it does in a browser.
	const source = html.replaceAll("<![CDATA[", "<![cdata[");
	for (let at = 0, end = 0; at < source.length; at = end) {
		// A piece does not end inside an entity or a CRLF.
		end = at + PIECE_CHARS + Math.max(0, source.slice(at + PIECE_CHARS, at + PIECE_CHARS + 64).search(/[&< \r]/));
		tokenizer.write(source.slice(at, end));
		yield;
	}
	tokenizer.end();
	return { root: tree.root, elements: tree.elements };
}

/** In `<script><!-- document.write("<script></script>")`, the end tag is part of the text. */
function writesScript({ tag, children }: Element): boolean {
	const [text] = children;
	if (tag !== "script" || children.length > 1 || typeof text !== "string") return false;
	return /^\s*<!--/.test(text) && !text.includes("-->") && /<script[\s>]/i.test(text);
}

/** The first `push` reserves room for 17 children, and most elements have one. */
function append(parent: Element, child: Node): void {
	if (parent.children.length === 0) parent.children = [child];
	else parent.children.push(child);
}

class TreeBuilder implements TokenizerCallbacks {
	readonly root = new Element("body", {});
	readonly elements = [this.root];
	private readonly html: string;
	private readonly open = [this.root];
	private readonly rows: RowStore;
	private tag = "";
	private tagOffset = 0;
	private attributes: Record<string, string> | undefined;
	/** The attribute being read, if it is one that is kept. */
	private name: string | undefined;
	private value = "";

	constructor(html: string) {
		this.html = html;
		this.rows = new RowStore(html, this.elements);
	}

	ontext(start: number, end: number): void {
		const { current } = this;
		const raw = this.html.slice(start, end);
		const isRaw = current.tag === "script" || current.tag === "style" || current.tag === "xmp";
		const text = !isRaw && raw.includes("&") ? decodeHTML(raw) : raw;
		const { length } = text.trim();
		append(current, text);
		current.chars += length;
		current.inlineChars += length;
	}

	onopentagname(start: number, end: number): void {
		this.tag = this.tagAt(start, end);
		this.tagOffset = start - 1;
		this.attributes = undefined;
	}

	onattribname(start: number, end: number): void {
		this.name = ATTRIBUTES.get(this.html.slice(start, end).toLowerCase());
		this.value = "";
	}

	onattribdata(start: number, end: number): void {
		if (this.name) this.value += this.html.slice(start, end);
	}

	onattribend(): void {
		const { name, value } = this;
		if (!name || (value.length > MAX_ATTRIBUTE_CHARS && name !== "data-preloaded")) return;
		this.attributes ??= {};
		this.attributes[name] ??= value.includes("&") ? decodeHTMLAttribute(value) : value;
	}

	onopentagend(): void {
		if (!IGNORED.has(this.tag)) this.start(this.tag, this.attributes ?? NO_ATTRIBUTES, VOID.has(this.tag));
	}

	/** XHTML means `/>`. On a link or a `<div>` it is more often a slip, with the end tag still to come. */
	onselfclosingtag(): void {
		const { tag, attributes = NO_ATTRIBUTES } = this;
		if (!IGNORED.has(tag)) this.start(tag, attributes, tag !== "div" && !(tag === "a" && attributes.href));
	}

	onclosetag(start: number, end: number): void {
		const tag = this.tagAt(start, end);
		if (!IGNORED.has(tag) && !(tag === "script" && writesScript(this.current))) this.end(tag);
	}

	ontextentity(): void {}
	onattribentity(): void {}
	oncdata(): void {}
	oncomment(): void {}
	ondeclaration(): void {}
	onprocessinginstruction(): void {}
	onend(): void {}

	private get current(): Element {
		return this.open[this.open.length - 1] as Element;
	}

	private tagAt(start: number, end: number): string {
		const name = this.html.slice(start, end);
		return TAGS.get(name) ?? name.toLowerCase();
	}

	private start(tag: string, attributes: Attributes, isEmpty: boolean): void {
		const implied = IMPLIED_ENDS.get(tag);
		if (implied) this.close(this.indexOf(implied[0], implied[1]), tag);
		if (BLOCKS.has(tag) && tag !== "noscript") this.close(this.indexOf(PARAGRAPH, BLOCKS), "p");
		if (HEADINGS.has(tag) && HEADINGS.has(this.current.tag)) this.open.pop();
		if (this.open.length > MAX_DEPTH) this.open.length = MAX_DEPTH / 2;
		if (tag === "tr") this.rows.beforeRow(this.current, this.tagOffset);

		const element = new Element(tag, attributes, this.current);
		element.dropped = UNSHOWN.has(tag) && !attributes.shadowrootmode;
		append(this.current, element);
		this.elements.push(element);
		if (!isEmpty) this.open.push(element);
	}

	private end(tag: string): void {
		if (tag === this.current.tag) return void this.open.pop();
		const index = this.indexOf(HEADINGS.has(tag) ? HEADINGS : tag, TABLE_PARTS.has(tag) ? TABLE : CELLS);
		if (index > 0) this.close(index, tag);
		else if (tag === "p" || tag === "br") this.start(tag, {}, true);
	}

	/** The place of the innermost open element of these tags, or 0 if there is none within `scope`. */
	private indexOf(tags: Set<string> | string, scope: Set<string>): number {
		for (let index = this.open.length - 1; index > 0; index--) {
			const { tag } = this.open[index] as Element;
			if (typeof tags === "string" ? tags === tag : tags.has(tag)) return index;
			if (scope.has(tag)) break;
		}
		return 0;
	}

	/** An inline element or a form that ends too early, as in `<b><p></b>`, leaves the blocks inside it open. */
	private close(index: number, tag: string): void {
		if (index === 0) return;
		const [element, ...inner] = this.open.splice(index);
		if ((BLOCKS.has(tag) && tag !== "form") || element?.dropped) return;
		this.open.push(...inner.filter((open) => open.isBlock));
	}
}
