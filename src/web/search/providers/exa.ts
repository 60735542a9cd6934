import { badKey, expectOk, listOf, noCredit, type Provider, postJson, type Query, type RawHit } from "../provider.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const DAYS = { day: 1, week: 7, month: 31, year: 366 };

/** The fields that the API and the keyless service share. */
export function exaFields({ text, count, recency, include, exclude }: Query) {
	return {
		query: text,
		numResults: count,
		includeDomains: include.length > 0 ? include : undefined,
		excludeDomains: exclude.length > 0 ? exclude : undefined,
		startPublishedDate: recency && new Date(Date.now() - DAYS[recency] * DAY_MS).toISOString(),
	};
}

export function exaHits(results: unknown): RawHit[] {
	return listOf(results).map(({ title, url, highlights, text }) => ({
		title,
		url,
		snippet: Array.isArray(highlights) && highlights.length > 0 ? highlights.join(" … ") : text,
	}));
}

export const exa: Provider = {
	request: (query, key) =>
		postJson(
			"https://api.exa.ai/search",
			{ ...exaFields(query), contents: { highlights: true } },
			{ "x-api-key": key },
		),

	read(answer) {
		if (answer.status === 401) throw badKey();
		if (answer.status === 402) throw noCredit();
		expectOk(answer, answer.json.error);
		const { results, requestId } = answer.json;
		return requestId && !results && !answer.json.error ? [] : exaHits(results);
	},

	pace: () => ({ gapMs: 200 }),
};
