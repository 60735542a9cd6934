/** The facts about a whole page by which its parts are judged. */
import type { Head } from "./head.ts";
import type { Tree } from "./parse.ts";
import type { Work } from "./slices.ts";
import { type Element, isMain, leadingText, lineage, visitEach } from "./tree.ts";

/** What kind of page it is. An index, a listing or a firm's page may be none of these. */
interface Genre {
	/** The page calls itself an article, so its comments are not the point as a thread's replies are. */
	isArticle: boolean;
	/** An article beyond doubt: one text, and not a row of sections or cards as a shop's or a firm's page is. */
	isStory: boolean;
	isProduct: boolean;
	/** It says that it is a discussion, or it is made of posts. */
	isThread: boolean;
}

export interface Survey extends Tree, Genre {
	/** The largest main landmark. */
	main?: Element;
	/** The `<h1>` that names the page. */
	headline?: Element;
	/** The headline, the main landmark and what holds them. None of it is noise. */
	essential: Set<Element>;
	/** The site's headers, above the headline. */
	banners: Set<Element>;
	/** The inputs that take text. */
	fields: Element[];
	/** Where the links with text lead. A thumbnail that leads there too adds nothing. */
	linked: Set<string | undefined>;
	/** The comments to hold back. Selection adds to them as it finds them. */
	comments: Element[];
}

/** A forum numbers its posts, so that they can be linked to. */
const POST_ID = /^(?:\w+-)?(?:post|p|pid|msg|message|answer|reply|comment)[-_]?\d{3,}$/i;
const MIN_POSTS = 3;
const WORDPRESS_POST = /(?:^|\s)type-post\s/;
const TEXT_INPUT = /^(?:text|email|search|password|tel)$/;

export function* surveyPage({ root, elements }: Tree, head: Head): Work<Survey> {
	const title = withoutPunctuation(head.title ?? "");
	const fields: Element[] = [];
	const linked = new Set<string | undefined>();
	const headers: Element[] = [];
	let headersAbove = 0;
	let main: Element | undefined;
	let headline: Element | undefined;
	let bestScore = 0;
	let posts = 0;
	yield* visitEach(elements, (element) => {
		const { tag, attributes, chars } = element;
		if (tag === "a" && element.links > 0) linked.add(attributes.href);
		if (attributes.id && POST_ID.test(attributes.id)) posts++;
		if (isSiteHeader(element)) headers.push(element);
		if (takesText(element)) fields.push(element);
		if (isMain(element) && chars > (main?.chars ?? 0)) main = element;
		const score = tag === "h1" && chars > 0 ? headlineScore(element, title) : 0;
		if (score <= bestScore) return;
		headline = element;
		bestScore = score;
		headersAbove = headers.length;
	});
	const essential = new Set([...lineage(headline), ...lineage(main)]);
	const banners = new Set(headers.slice(0, headersAbove));
	const genre = genreOf(head, posts, headline);
	return { root, elements, main, headline, essential, banners, fields, linked, ...genre, comments: [] };
}

function genreOf(head: Head, posts: number, headline?: Element): Genre {
	const mayBeArticle = Boolean(head.claimsStory || head.claimsArticle || head.isWordPress);
	const isThread = Boolean(head.claimsThread) || (posts >= MIN_POSTS && !mayBeArticle);
	const isArticle = mayBeArticle && !isThread;
	// WordPress calls every page an article, a shop's and a firm's too.
	const isInBlogPost = lineage(headline).some(({ attributes }) => WORDPRESS_POST.test(attributes.class ?? ""));
	const isStory = isArticle && (head.claimsStory || !head.isWordPress || isInBlogPost);
	const isProduct = Boolean(head.claimsProduct) && !isThread && !isStory;
	return { isArticle, isStory, isProduct, isThread };
}

/** It is mostly links, and stands outside any part that has a header of its own. */
function isSiteHeader(box: Element): boolean {
	if (box.tag !== "header" && box.attributes.id !== "header") return false;
	if (box.links < 2 || box.linkChars < box.chars / 2) return false;
	return !lineage(box).some((above) => isMain(above) || above.tag === "article" || above.tag === "section");
}

function takesText({ tag, attributes }: Element): boolean {
	return tag === "textarea" || (tag === "input" && TEXT_INPUT.test(attributes.type ?? "text"));
}

/** Higher for a likelier headline. Many sites' logo is an `<h1>` too, but it is a link and shares less with the title. */
function headlineScore(heading: Element, title: string): number {
	const text = withoutPunctuation(leadingText(heading));
	const sharedChars = title.includes(text) ? text.length : 0;
	return sharedChars + (heading.links > 0 ? 1 : 10);
}

function withoutPunctuation(text: string): string {
	return text.toLowerCase().replace(/[\s!-/:-@\u2010-\u2027]+/g, "");
}
