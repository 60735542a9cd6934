/** What a page says about itself outside its text, and whether that text is the page or stands in its way. */
import { isHidden } from "./hidden.ts";
import type { Work } from "./slices.ts";
import { type Element, leadingText, lineage, setOf, visitEach } from "./tree.ts";

export interface Head {
	title?: string;
	description?: string;
	generator?: string;
	/** The address of the same page as Markdown. */
	markdownHref?: string;
	/** The scripts and other elements that may carry the page's text as data. */
	carriers: Element[];
	/** The first `<iframe>` that is shown. */
	frameSrc?: string;
	base?: string;
	refresh?: string;
	isWordPress?: boolean;
	/** Its Open Graph type is "article". */
	claimsArticle?: boolean;
	/** It gives a date of publication, or an article's type from schema.org. */
	claimsStory?: boolean;
	claimsProduct?: boolean;
	claimsThread?: boolean;
	hasScript?: boolean;
	/** An empty element for a framework to fill. */
	hasMount?: boolean;
	asksForScripts?: boolean;
}

const MAX_REFRESH_SECONDS = 10;
const STORY = /"(?:\w*Article|BlogPosting)"|article:published_time/;
const PRODUCT = /"Product(?:Group)?"|schema\.org\/Product|^(?:og|product):price/;
const THREAD = /DiscussionForumPosting|QAPage|bbpress|wpforo/;
/** A thread has a number, as a manual's `/thread/` does not. */
const THREAD_ADDRESS =
	/[/.]forums?[/.]|forums\.|\/\/discuss\.|\/(?:threads?|questions|discussions?|t[dm]-p)\/[^?#]{0,200}\d|\/topic\/\d|viewtopic|showthread/;
const FORUM_GENERATOR = /discourse|vbulletin|phpbb|mybb|nodebb|xenforo|forum/i;
const REFRESH = /^\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)/i;
const MOUNTS = setOf("root app __next __nuxt ___gatsby react-root app-root swagger-ui redoc");
const ASKS_FOR_SCRIPTS =
	/(?:enable|turn on|requires?|needs?|without) javascript|javascript (?:is|must be) (?:required|disabled|enabled)/i;
const WALL_TITLE =
	/^(?:just a moment\W*$|attention required! |one more step|are you a (?:robot|human)|robot or human|human verification|pardon our interruption|making sure you.re not a bot|ddos-guard|client challenge|vercel security checkpoint|access to this page has been denied)/i;
const WALL_TEXT =
	/(?:verify|verifying|confirm|prove) (?:that )?you(?: are|.re) (?:a human|human|not a (?:ro)?bot)|checking (?:your browser|if the site connection)|enable javascript and cookies to continue|enable js and disable any ad blocker|unusual traffic from your|make sure you.re not a robot/i;
const WALL_SERVICE =
	/_cf_chl_opt|captcha-delivery\.com|px-captcha|Incapsula incident|AwsWafIntegration|errors(?:\.|&#46;)edgesuite/;

export function* readHead(elements: Element[], url: string): Work<Head> {
	const head: Head = { carriers: [], claimsThread: THREAD_ADDRESS.test(url) };
	const readClaim = (claim = "") => {
		head.claimsStory ||= STORY.test(claim);
		head.isWordPress ||= claim.includes("/wp-content/");
		head.claimsProduct ||= PRODUCT.test(claim);
		head.claimsThread ||= THREAD.test(claim);
	};
	yield* visitEach(elements, (element) => {
		const { tag, attributes } = element;
		if (tag === "script" || attributes.id === "data-preloaded") head.carriers.push(element);
		if (tag === "iframe" && !isWithin(element, "noscript") && !isHidden(element)) head.frameSrc ??= attributes.src;
		if (tag === "link" && isMarkdownLink(element)) head.markdownHref ??= attributes.href;
		if (tag === "title" && !isWithin(element, "svg")) head.title ??= leadingText(element, 2000);
		else if (tag === "base") head.base ??= attributes.href;
		else if (tag === "link" && attributes.rel === "canonical")
			head.claimsThread ||= THREAD_ADDRESS.test(attributes.href ?? "");
		else if (tag === "link") readClaim(attributes.href);
		else if (tag === "script" && attributes.type === "application/ld+json") readClaim(leadingText(element, 100_000));
		else if (tag === "script") head.hasScript = true;
		else if (tag === "noscript") head.asksForScripts ||= ASKS_FOR_SCRIPTS.test(leadingText(element));
		else if (tag === "meta") {
			readClaim(attributes.property);
			readMeta(element, head);
		} else if (attributes.itemtype) readClaim(attributes.itemtype);
		else if (element.chars < 30 && MOUNTS.has(attributes.id ?? tag)) head.hasMount = true;
	});
	return head;
}

function isMarkdownLink({ attributes: { rel = "", type = "" } }: Element): boolean {
	return /\balternate\b/i.test(rel) && /^text\/(?:x-)?markdown\b/i.test(type);
}

function readMeta(meta: Element, head: Head): void {
	const { name, property, content = "", "http-equiv": header } = meta.attributes;
	if (name === "description" || property === "og:description") head.description ||= content;
	if (name === "generator") head.generator ||= content;
	if (name === "generator") head.claimsThread ||= FORUM_GENERATOR.test(content);
	if (property === "og:url") head.claimsThread ||= THREAD_ADDRESS.test(content);
	if (property === "og:type") head.claimsArticle ||= content === "article";
	if (property === "og:type") head.claimsProduct ||= content === "product";
	if (header?.toLowerCase() !== "refresh" || isWithin(meta, "noscript")) return;
	const [, seconds, target] = REFRESH.exec(content) ?? [];
	if (Number(seconds) <= MAX_REFRESH_SECONDS) head.refresh ??= target?.trim();
}

function isWithin(element: Element, tag: string): boolean {
	return lineage(element).some((outer) => outer.tag === tag);
}

/** Being short is not enough: the page must also show a challenge. `text` is all that its content says. */
export function isWall(html: string, text: string, { title = "", hasScript }: Head): boolean {
	if (text.length > 1500) return false;
	if (WALL_TITLE.test(title.trim()) || (hasScript && WALL_TEXT.test(text))) return true;
	return text.length < 400 && WALL_SERVICE.test(html);
}

/** Nor is it enough here: the page must say nothing of its own, or little beside a sign that scripts would fill it. */
export function isShell(text: string, { hasScript, hasMount, asksForScripts }: Head): boolean {
	if (!hasScript || text.length > 300) return false;
	if (/^(?:loading\b.{0,30}|please wait\W*)?$/i.test(text) || ASKS_FOR_SCRIPTS.test(text.slice(0, 80))) return true;
	return text.length < 60 && Boolean(hasMount || asksForScripts);
}
