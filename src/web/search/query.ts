/** From a call's arguments to a query, and from a service's hits to clean ones. */
import { domainToASCII } from "node:url";
import { advisedError } from "../../core/errors.ts";
import { cutToBytes, safeLine } from "../../core/text.ts";
import type { Hit, SearchArgs } from "../tools.ts";
import { type Query, type RawHit, unreadable } from "./provider.ts";

const MAX_QUERY_CHARS = 2000;
const MAX_RESULTS = 20;
const MAX_DOMAINS = 50;
const MAX_URL_CHARS = 2000;
const MAX_TITLE_BYTES = 200;
const MAX_SNIPPET_BYTES = 600;

function toDomain(entry: string): string {
	const host = entry.replace(/^-?(site:)?(https?:\/\/)?(\*?\.|www\.)?/i, "").replace(/\.?(:\d+)?(\/.*)?$/, "");
	const domain = domainToASCII(host);
	if (!/^[\w-]+(\.[\w-]+)*$/.test(domain)) throw advisedError(`Bad domain: "${entry}".`, `Write "a.com", or "-a.com".`);
	return domain;
}

export function toQuery({ query, numResults, recency, domains = [] }: SearchArgs, defaultCount: number): Query {
	if (query.length > MAX_QUERY_CHARS) throw new Error(`Query too long: keep it under ${MAX_QUERY_CHARS} characters.`);
	const text = safeLine(query);
	if (!text) throw new Error("Empty query: say what to search for.");
	const entries = domains.flatMap((entry) => entry.slice(0, MAX_URL_CHARS).split(/[\s,]+/)).filter(Boolean);
	if (entries.length > MAX_DOMAINS) throw new Error(`Too many domains: name at most ${MAX_DOMAINS}.`);
	return {
		text,
		recency: recency === "any" ? undefined : recency,
		count: numResults && numResults > 0 ? Math.min(numResults, MAX_RESULTS) : defaultCount,
		include: entries.filter((entry) => !entry.startsWith("-")).map(toDomain),
		exclude: entries.filter((entry) => entry.startsWith("-")).map(toDomain),
	};
}

function brief(value: unknown, maxBytes: number): string {
	const line = typeof value === "string" ? safeLine(value.slice(0, maxBytes * 4)) : "";
	const kept = cutToBytes(line, maxBytes);
	return kept === line ? line : `${kept}…`;
}

/** Each web address once, with short text that is safe to show. */
export function cleanHits(raw: RawHit[]): Hit[] {
	const hits = new Map<string, Hit>();
	for (const { title, url, snippet } of raw) {
		const { href = "", host = "" } = URL.parse(String(url)) ?? {};
		if (!/^https?:/.test(href) || href.length > MAX_URL_CHARS || hits.has(href)) continue;
		hits.set(href, {
			title: brief(title, MAX_TITLE_BYTES) || host,
			url: href,
			snippet: brief(snippet, MAX_SNIPPET_BYTES),
		});
	}
	if (raw.length > 0 && hits.size === 0) throw unreadable();
	return [...hits.values()];
}

/** Services treat domains as a hint, so they are applied again here. */
export function inDomains({ url }: Hit, { include, exclude }: Query): boolean {
	const host = `.${new URL(url).hostname.replace(/\.$/, "")}`;
	const under = (domain: string): boolean => host.endsWith(`.${domain}`);
	return (include.length === 0 || include.some(under)) && !exclude.some(under);
}
