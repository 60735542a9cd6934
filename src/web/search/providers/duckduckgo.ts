/** DuckDuckGo has no API, so this reads its HTML page. */
import { DomUtils, parseDocument } from "htmlparser2";
import { advisedError } from "../../../core/errors.ts";
import { expectOk, Failure, MINUTE_MS, type Provider, type RawHit, unreadable, withSites } from "../provider.ts";

const ENDPOINT = "https://html.duckduckgo.com/html/";
const BLOCK_STATUSES = [202, 403, 418, 429];

type Element = ReturnType<typeof DomUtils.findAll>[number];

const hasClass = ({ attribs }: Element, name: string): boolean => attribs.class?.split(/\s+/).includes(name) ?? false;

function hitIn(result: Element): RawHit[] {
	const part = (name: string) => DomUtils.findOne((element) => hasClass(element, name), result.children);
	const link = part("result__a");
	const href = URL.parse(link?.attribs.href ?? "", ENDPOINT);
	if (!link || !href || hasClass(result, "result--ad") || hasClass(result, "result--no-result")) return [];
	const url = (href.host === "duckduckgo.com" && href.searchParams.get("uddg")) || href.href;
	if (url.startsWith("https://duckduckgo.com/y.js")) return [];
	return [{ title: DomUtils.textContent(link), url, snippet: DomUtils.textContent(part("result__snippet") ?? []) }];
}

export const duckduckgo: Provider = {
	request(query) {
		// Unquoted, a word such as !important redirects to another site.
		const q = withSites({ ...query, text: query.text.replace(/(?<=^| )![^\s"]+/g, '"$&"') });
		if (q.length >= 500) throw advisedError("It takes under 500 characters, domains included.", "Shorten the query.");
		const body = String(new URLSearchParams({ q, kl: "wt-wt", df: query.recency?.[0] ?? "" }));
		const headers = { accept: "text/html", "content-type": "application/x-www-form-urlencoded", referer: ENDPOINT };
		return { url: new URL(ENDPOINT), body, headers };
	},

	/** The page repeats the query, so only its elements can say what it is. */
	read(answer) {
		const elements = DomUtils.findAll(() => true, parseDocument(answer.text).children);
		const withClass = (...names: string[]) => elements.filter((item) => names.some((name) => hasClass(item, name)));
		const hits = withClass("result").flatMap(hitIn);
		if (hits.length > 0) return hits;
		const challenged = elements.some(
			({ attribs }) => attribs.id === "challenge-form" || attribs.class?.includes("anomaly-modal"),
		);
		if (!challenged && withClass("no-results", "no-results__message", "result--no-result").length > 0) return [];
		if (challenged || BLOCK_STATUSES.includes(answer.status)) {
			throw new Failure("It took this machine for a bot. Wait, or set another provider's key.", 15 * MINUTE_MS);
		}
		expectOk(answer);
		throw unreadable();
	},

	/** Any faster brings a block, which also hits the user's browser. */
	pace: () => ({ gapMs: 10_000, quota: { searches: 10, perMs: 10 * MINUTE_MS } }),
};
