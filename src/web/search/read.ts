/** `read: true`: the top hits' pages, fetched side by side, as their best passages for the query. */
import { errorMessage, safeLine, shorten } from "../../core/text.ts";
import type { CachedPage } from "../fetch/cache.ts";
import { findPassages } from "../passages/find.ts";
import { coverage } from "../passages/terms.ts";
import type { Hit } from "../tools.ts";

const MAX_PAGES = 5;
const TOTAL_CHARS = 10_000;
/** Passages get this much even beside a long list of hits. */
const MIN_PASSAGE_CHARS = 5000;
/** Each page gets this much, to show what it has. */
const SAMPLE_CHARS = 800;
/** A page's claim to the rest is this share of that of the hit before it, if both fit the query as well. */
const RANK_DECAY = 0.8;
const MAX_REMARK_CHARS = 200;

/** Gives the page, or the text that another extension put in its place. Rejects with why it cannot be read. */
export type OpenPage = (url: string, find: string) => Promise<CachedPage | string>;

interface ReadHit {
	hit: Hit;
	/** What stands under its title and address. */
	body: string;
}

export async function readHits(hits: Hit[], query: string, openPage: OpenPage): Promise<ReadHit[]> {
	const outcomes = await Promise.allSettled(hits.slice(0, MAX_PAGES).map(({ url }) => openPage(url, query)));
	const entries = hits.map((hit, at) => entryFor(hit, outcomes[at]));
	const opened = entries.flatMap(({ entry, page }, rank) =>
		page ? [{ entry, page, claim: fitOf(page, query) * RANK_DECAY ** rank }] : [],
	);

	const taken = entries.reduce((sum, { entry }) => sum + lengthOf(entry), 0);
	let room = Math.max(MIN_PASSAGE_CHARS, TOTAL_CHARS - taken);
	// The weakest go first, so that the best get what the others do not use.
	opened.sort((a, b) => a.claim - b.claim);
	for (const [at, { entry, page, claim }] of opened.entries()) {
		const waiting = opened.slice(at);
		const claims = waiting.reduce((sum, other) => sum + other.claim, 0);
		const spare = Math.max(0, room - waiting.length * SAMPLE_CHARS);
		const limit = SAMPLE_CHARS + Math.floor(claim > 0 ? (spare * claim) / claims : 0);
		const { content, passages } = findPassages(page, query, { limit });
		const text = content || `No passage has the query's words. ${entry.hit.snippet}`;
		entry.hit.passages = passages;
		entry.body += `\n${text}`;
		room -= text.length;
	}
	return entries.map(({ entry }) => entry);
}

/** How much of the query the page's best passages have. Cubed, so that a page with half of its words gets little. */
function fitOf(page: CachedPage, query: string): number {
	const { passages } = findPassages(page, query, { limit: SAMPLE_CHARS * 2 });
	return coverage(passages.map(({ text }) => text).join("\n"), query) ** 3;
}

/** A hit that failed keeps its snippet. One beyond the top is only listed. */
function entryFor(
	hit: Hit,
	outcome?: PromiseSettledResult<CachedPage | string>,
): { entry: ReadHit; page?: CachedPage } {
	if (!outcome) return { entry: { hit, body: "" } };
	if (outcome.status === "rejected") {
		const [cause = ""] = errorMessage(outcome.reason).split("\n");
		const error = remark(cause);
		return { entry: { hit: { ...hit, error }, body: `Not read: ${error}\n${hit.snippet}` } };
	}
	const page = outcome.value;
	if (typeof page === "string") return { entry: { hit, body: shorten(page, TOTAL_CHARS / MAX_PAGES) } };
	const lines = [`cacheId ${page.id}, ${page.text.length} chars`, ...page.notes.map((note) => `Note: ${remark(note)}`)];
	return { entry: { hit: { ...hit, cacheId: page.id }, body: lines.join("\n") }, page };
}

const remark = (text: string): string => shorten(safeLine(text), MAX_REMARK_CHARS);

const lengthOf = ({ hit, body }: ReadHit): number => hit.title.length + hit.url.length + body.length;
