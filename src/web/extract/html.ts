/** HTML to Markdown for a model to read: parse, repair, select, write. */
import { writeChildren } from "./markdown.ts";
import { type Document, parse } from "./parse.ts";
import { repair } from "./repair.ts";
import { type Selection, selectContent } from "./select.ts";
import { runInSlices, type Work } from "./slices.ts";
import { type Element, forEach, lineage, measure, setOf, textOf } from "./tree.ts";
import { collapse, detached, Writer } from "./writer.ts";

export interface Extracted {
	title: string;
	markdown: string;
	/** Offsets in `markdown`, by element id or name. */
	anchors: Map<string, number>;
	/** The absolute target of a meta refresh with a short delay. */
	refresh?: string;
	obstacle?: "shell" | "wall";
}

export interface HtmlOptions {
	signal?: AbortSignal;
	/** Converts everything, for a fragment that is all content. */
	whole?: boolean;
}

/** What a page says about itself, outside its text. */
interface Head {
	title?: string;
	description?: string;
	base?: string;
	refresh?: string;
	hasScript?: boolean;
	/** An empty element for a framework to fill. */
	hasMount?: boolean;
	asksForScripts?: boolean;
}

const MAX_REFRESH_SECONDS = 10;
const MAX_TITLE_CHARS = 300;
const REFRESH = /^\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)/i;
const MOUNTS = setOf("root app __next __nuxt ___gatsby react-root app-root swagger-ui redoc");
const ASKS_FOR_SCRIPTS =
	/(?:enable|turn on|requires?|needs?|without) javascript|javascript (?:is|must be) (?:required|disabled|enabled)/i;
const WALL_TITLE =
	/^(?:just a moment|attention required! |one more step|are you a (?:robot|human)|robot or human|human verification|pardon our interruption|making sure you.re not a bot|ddos-guard|client challenge|vercel security checkpoint|access to this page has been denied)/i;
const WALL_TEXT =
	/(?:verify|verifying|confirm|prove) (?:that )?you(?: are|.re) (?:a human|human|not a (?:ro)?bot)|checking (?:your browser|if the site connection)|enable javascript and cookies to continue|enable js and disable any ad blocker|unusual traffic from your|make sure you.re not a robot/i;
const WALL_SERVICE =
	/_cf_chl_opt|captcha-delivery\.com|px-captcha|Incapsula incident|AwsWafIntegration|errors(?:\.|&#46;)edgesuite/;

export function htmlToMarkdown(
	html: string,
	url: string,
	{ signal, whole = false }: HtmlOptions = {},
): Promise<Extracted> {
	return runInSlices(extract(html, url, whole), signal);
}

function* extract(html: string, url: string, whole: boolean): Work<Extracted> {
	const document = yield* parse(html);
	yield* repair(document.elements);
	yield* measure(document.elements);
	const { chars: allChars } = document.root;
	const head = yield* readHead(document);
	const named = oneLine(head.title ?? "");
	const { content, headline, hadComments }: Selection = whole
		? { content: document.root, hadComments: false }
		: yield* selectContent(document, named);

	const out = new Writer();
	const base = URL.parse(head.base ?? "", url)?.href ?? url;
	const heading = headline ? oneLine(textOf(headline)) : "";
	if (!named.toLowerCase().includes(heading.toLowerCase())) out.line(`# ${heading}`);
	out.break(2);
	for (const { attributes } of [...lineage(headline), ...lineage(content)])
		if (attributes.id) out.anchor(attributes.id);
	yield* writeChildren(content, { out, base, recentLinks: new Set(), url: url.split("#")[0] as string });
	if (out.size === 0 && head.description) out.text(head.description);
	out.break(2);
	if (hadComments) out.line("(Reader comments are left out.)");
	const markdown = out.finish();

	const title = named || oneLine(/^# (.+)/m.exec(markdown.slice(0, 2000))?.[1] ?? "");
	const refresh = head.refresh && URL.parse(head.refresh, base)?.href;
	const obstacle = whole || refresh || allChars > 3000 ? undefined : obstacleIn(html, content, head);
	return {
		title: detached(title),
		markdown,
		anchors: out.anchors,
		...(refresh && { refresh }),
		...(obstacle && { obstacle }),
	};
}

function oneLine(text: string): string {
	return collapse(text).trim().slice(0, MAX_TITLE_CHARS).toWellFormed();
}

function* readHead({ elements }: Document): Work<Head> {
	const head: Head = {};
	const isWithin = (element: Element, tag: string) => lineage(element).some((outer) => outer.tag === tag);
	yield* forEach(elements, (element) => {
		const { tag, attributes } = element;
		if (tag === "title" && !isWithin(element, "svg")) head.title ??= textOf(element, 2000);
		else if (tag === "base") head.base ??= attributes.href;
		else if (tag === "script") head.hasScript ||= !attributes.type?.includes("json");
		else if (tag === "noscript") head.asksForScripts ||= ASKS_FOR_SCRIPTS.test(textOf(element).slice(0, 500));
		else if (element.chars < 30 && MOUNTS.has(attributes.id ?? tag)) head.hasMount = true;
		else if (tag === "meta" && /^(?:og:)?description$/i.test(attributes.name ?? attributes.property ?? ""))
			head.description ||= attributes.content;
		else if (
			tag === "meta" &&
			attributes["http-equiv"]?.toLowerCase() === "refresh" &&
			!isWithin(element, "noscript")
		) {
			const [, seconds, target] = REFRESH.exec(attributes.content ?? "") ?? [];
			if (Number(seconds) <= MAX_REFRESH_SECONDS) head.refresh ??= target?.trim();
		}
	});
	return head;
}

/** For a page with little text. Being short is not enough: it must also show that something stands in the way. */
function obstacleIn(html: string, content: Element, head: Head): Extracted["obstacle"] {
	if (content.codeBlocks > 0) return undefined;
	const text = collapse(textOf(content, 3000)).trim();
	const isChallenge = WALL_TITLE.test(head.title?.trim() ?? "") || (head.hasScript && WALL_TEXT.test(text));
	if ((isChallenge && content.prose < 1000) || (content.prose < 300 && WALL_SERVICE.test(html))) return "wall";
	if (!head.hasScript || text.length > 300) return undefined;
	if (/^(?:loading\b.{0,30}|please wait\W*)?$/i.test(text)) return "shell";
	const saysLittle = content.prose === 0 && text.length < 60;
	return ASKS_FOR_SCRIPTS.test(text.slice(0, 80)) || (saysLittle && (head.hasMount || head.asksForScripts))
		? "shell"
		: undefined;
}
