/** The text that a page carries as data for its scripts to show, turned back into HTML. */
import { escapeUTF8 } from "entities/escape";
import { flightRows, parseJson, resolve } from "./next-flight.ts";
import { type Element, MARKDOWN_TAG, setOf } from "./tree.ts";

type Json = Record<string, unknown>;

const MAX_DEPTH = 200;
/** A field is judged by its start. */
const SAMPLE_CHARS = 2000;
/** Fields for machines, for the site around the page, or for a state that the page is not in. */
const NOT_CONTENT =
	/seo|i18n|translation|locale|cookie|consent|^(?:meta(?:data|Title|Description)?|og|openGraph|messages|dictionary|nav\w*|menus?|footer|css|style|class(?:Name)?|src[sS]et|sizes|alt|notFound|forbidden|unauthorized|error|loading|fallback)$/;
const TITLES = setOf("title name headline heading question");
/** Short values that are shown beside a text. Most others are ids and settings. */
const FACT = /(?:price|currency|version|date)$/i;
/** Past this much work no reference is followed a second time, as they could multiply without end. */
const MAX_STEPS = 500_000;
const ATTRIBUTES = "href id src alt title role start colSpan rowSpan aria-label aria-hidden".split(" ");
const UNSHOWN = setOf("script style meta title link template");
const HTML_TEXT = /<\/(?:p|div|li|h[1-6]|a|b|strong|em|span|pre|td)>|<(?:p|br ?\/?)>/i;
const MARKDOWN_BLOCK = /^(?:#{1,6} |```)/m;
const SCRIPT = /\b_?jsxs?\(|\bfunction\s*\(.*\bvar\s|[;}]\w+[=({]\S{40}/;

/** The page's text as HTML, once for each kind of data that it carries. */
export function* carriedHtml(carriers: Element[], description = ""): Generator<string> {
	const contentOf = (script: Element) => script.children.join("");
	const withId = (id: string) => carriers.find(({ attributes }) => attributes.id === id);

	const preloaded = withId("data-preloaded");
	if (preloaded) yield discourseTopic(parseJson(preloaded.attributes["data-preloaded"] ?? contentOf(preloaded)));

	const linkedData = carriers.filter(({ attributes }) => attributes.type === "application/ld+json");
	// Templates often leave raw line feeds in its strings, which JSON forbids.
	const items = linkedData.map((script) => parseJson(contentOf(script).replace(/[\t\r\n]+/g, " ")));
	yield linkedDataHtml(items, 0);

	const nextData = withId("__NEXT_DATA__");
	const nextJson = nextData ? contentOf(nextData) : "";
	// Where the body is compiled MDX, only scraps around it can be read, and they would pass for the page.
	const { props } = asObject(nextJson.includes('"compiledSource"') ? undefined : parseJson(nextJson));
	if (props) yield new PropsReader(description).data(asObject(props).pageProps ?? props);

	const { rows, roots } = flightRows(carriers.map(contentOf));
	const reader = new PropsReader(description, rows);
	yield roots.map((id) => reader.data(`$${id}`)).join("");
}

function asObject(value: unknown): Json {
	return typeof value === "object" && value !== null ? (value as Json) : {};
}

function asArray(value: unknown): unknown[] {
	return Array.isArray(value) ? value : [];
}

function tagged(tag: string, text: unknown): string {
	return typeof text === "string" && text ? `<${tag}>${escapeUTF8(text)}</${tag}>` : "";
}

/** A field's text may be HTML, Markdown or plain. The last two are passed on as they are. */
function textHtml(text: string): string {
	const isHtml = HTML_TEXT.test(text) && (text.trimStart().startsWith("<") || !MARKDOWN_BLOCK.test(text));
	return `<div>${isHtml ? text : tagged(MARKDOWN_TAG, text)}</div>`;
}

/** Discourse sends a topic's first posts, as JSON within JSON. */
function discourseTopic(preloaded: unknown): string {
	const [, entry] = Object.entries(asObject(preloaded)).find(([key]) => /^topic_\d+$/.test(key)) ?? [];
	const topic = asObject(typeof entry === "string" ? parseJson(entry) : entry);
	const { posts, stream } = asObject(topic.post_stream);
	const shown = asArray(posts).map((post) => {
		const { username, created_at: date, cooked } = asObject(post);
		const byline = [username, String(date ?? "").slice(0, 10)].filter(Boolean).join(", ");
		return `<article>${tagged("h2", byline)}${typeof cooked === "string" ? cooked : ""}</article>`;
	});
	if (shown.length === 0) return "";
	const total = asArray(stream).length;
	const rest = total > shown.length ? `The page carries ${shown.length} of the topic's ${total} posts.` : "";
	return `<main>${tagged("h1", topic.title)}${shown.join("")}${tagged("p", rest)}</main>`;
}

/** The bodies of articles, posts, questions and answers in JSON-LD. A description is no body. */
function linkedDataHtml(value: unknown, depth: number): string {
	if (typeof value !== "object" || depth > MAX_DEPTH) return "";
	const item = asObject(value);
	const body = item.articleBody ?? item.text;
	const own = typeof body === "string" ? textHtml(body) : "";
	const inner = Object.values(item).map((field) => linkedDataHtml(field, depth + 1));
	const hasHeading = own !== "" || item["@type"] === "Question";
	const heading = hasHeading && item.name !== body ? tagged("h2", item.headline ?? item.name) : "";
	return heading + own + inner.join("");
}

/** Reads the props of a React page: elements as they stand, and of other data what reads as text. */
class PropsReader {
	private readonly seen: Set<string>;
	private readonly rows: Map<string, unknown>;
	private readonly followed = new Set<string>();
	private steps = 0;
	private depth = 0;

	/** `rows` holds what references such as `$L1f` point at. */
	constructor(description: string, rows = new Map<string, unknown>()) {
		this.seen = new Set([description]);
		this.rows = rows;
	}

	data(value: unknown, key = ""): string {
		if (typeof value === "string" && this.followed.has(value)) return "";
		return this.follow(value, (target) => {
			if (typeof target === "string") return this.field(target, key);
			if (isElement(target)) return this.follow(target[3], (props) => this.element(target[1], props));
			if (isRichText(target)) return tagged("p", richText(target, 0));
			return this.fields(asObject(target));
		});
	}

	/** A title and facts count only with some text: that of the other fields, or `children`. */
	private fields(object: Json, children = ""): string {
		let heading = "";
		let facts = "";
		let body = "";
		for (const [key, value] of Object.entries(object)) {
			if (NOT_CONTENT.test(key)) continue;
			const isPlain = typeof value === "number" || (typeof value === "string" && !/^\$(?!\$)/.test(value));
			const text = isPlain ? String(value).replace(/^\$\$/, "$") : "";
			if (text && TITLES.has(key)) heading ||= tagged("h2", text);
			else if (text && FACT.test(key)) facts += tagged("p", `${key}: ${text}`);
			else body += this.data(value, key);
		}
		return body || children ? heading + facts + body + children : "";
	}

	private field(text: string, key: string): string {
		const nested = /^[[{]/.test(text) ? parseJson(text) : undefined;
		if (nested) return this.data(nested);
		if (this.seen.has(text) || isScript(text)) return "";
		const isCode = key === "code" && /\s/.test(text);
		if (!isCode && !readsAsText(text)) return "";
		this.seen.add(text);
		return isCode ? tagged("pre", text) : textHtml(text);
	}

	private element(type: unknown, props: unknown): string {
		const { children, dangerouslySetInnerHTML, ...rest } = asObject(props);
		const tag = typeof type === "string" ? type : "";
		if (UNSHOWN.has(tag)) return "";
		const innerHtml = this.follow(asObject(dangerouslySetInnerHTML).__html, (html) =>
			typeof html === "string" ? html : "",
		);
		const isComponent = !/^[a-z][a-z\d]*$/.test(tag);
		const inner = this.children(children);
		if (isComponent && !rest.href) return this.fields({ ...rest, name: undefined }, inner);
		const name = isComponent ? "a" : tag;
		const content = isComponent ? inner || this.fields(rest) : innerHtml + inner;
		return `<${name}${attributesHtml(rest)}>${content}${name === "br" ? "" : `</${name}>`}`;
	}

	private children(value: unknown): string {
		return this.follow(value, (child) => {
			if (typeof child === "string" || typeof child === "number") return escapeUTF8(String(child));
			if (Array.isArray(child) && !isElement(child)) return child.map((item) => this.children(item)).join("");
			return this.data(child);
		});
	}

	/** Reads a value, or what it points at. */
	private follow(value: unknown, read: (target: unknown) => string): string {
		const isReference = this.rows.size > 0 && typeof value === "string" && value.startsWith("$");
		const isRepeat = isReference && this.followed.has(value);
		if (this.depth > MAX_DEPTH || (isRepeat && this.steps > MAX_STEPS)) return "";
		if (isReference) this.followed.add(value);
		const target = isReference ? resolve(value, this.rows) : value;
		this.steps += typeof target === "string" ? 1 + target.length / 10 : 1;
		// A row may be only a reference to another. A text's own dollar sign is doubled, and so is not one.
		const isAlias = isReference && !value.startsWith("$$") && typeof target === "string" && /^\$[L@]/.test(target);
		this.depth++;
		const html = isAlias ? this.follow(target, read) : read(target);
		this.depth--;
		return html;
	}
}

function attributesHtml(props: Json): string {
	let html = props.hidden === true || asObject(props.style).display === "none" ? " hidden" : "";
	for (const name of ["className", ...ATTRIBUTES]) {
		const value = props[name];
		if (value === undefined || typeof value === "object" || value === "$undefined") continue;
		html += ` ${name === "className" ? "class" : name}="${escapeUTF8(String(value))}"`;
	}
	return html;
}

/** `["$", type, key, props]` */
function isElement(value: unknown): value is unknown[] {
	return Array.isArray(value) && (value[0] === "$" || value[0] === "$r") && value.length >= 4;
}

/** The runs of one paragraph, as content systems store them. */
function isRichText(value: unknown): boolean {
	return asArray(value).some((run) => {
		const { marks, type, nodeType, text, value: content } = asObject(run);
		return typeof (text ?? content) === "string" && (marks !== undefined || nodeType === "text" || type === "text");
	});
}

function richText(value: unknown, depth: number): string {
	if (depth > MAX_DEPTH) return "";
	if (Array.isArray(value)) return value.map((run) => richText(run, depth + 1)).join("");
	const { text, value: own, content, children } = asObject(value);
	const leaf = text ?? own;
	return typeof leaf === "string" ? leaf : richText(content ?? children ?? [], depth + 1);
}

function isScript(text: string): boolean {
	const start = text.slice(0, SAMPLE_CHARS);
	return SCRIPT.test(start) && !MARKDOWN_BLOCK.test(start) && !HTML_TEXT.test(start);
}

/** Several words, or a run of a script that has no spaces. Ids, addresses, drawings and labels are neither. */
function readsAsText(text: string): boolean {
	return /(?:\p{L}{2}\S{0,40}\s+(?:\S\s+)?){4}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{8}/u.test(
		text.slice(0, SAMPLE_CHARS),
	);
}
