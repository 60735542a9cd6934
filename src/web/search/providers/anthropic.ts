/** Anthropic's hosted search. Its terms keep subscriptions to its own programs, so it takes an API key only. */
import { type Fields, fieldsIn } from "../../../core/args.ts";
import type { HostedSearch } from "../account.ts";
import { type Query, recordsIn } from "../provider.ts";

const MAX_TOKENS = 2000;

/** It takes one of the two lists. Both are applied again to the hits. */
function domainsOf({ include, exclude }: Query): Fields {
	if (include.length > 0) return { allowed_domains: include };
	return exclude.length > 0 ? { blocked_domains: exclude } : {};
}

/** For each search, a list of hits or an object with an `error_code`. */
function outcomesIn(events: Fields[]): unknown[] {
	const blocks = events.map(({ content_block }) => fieldsIn(content_block));
	return blocks.filter(({ type }) => type === "web_search_tool_result").map(({ content }) => content);
}

export const anthropic: HostedSearch = {
	apis: { anthropic: "anthropic-messages" },
	allowsSignIn: false,
	setup: "Give Pi an Anthropic API key: a Claude subscription may not be used for search.",

	withTool: (payload, query) => ({
		...payload,
		max_tokens: MAX_TOKENS,
		tools: [{ type: "web_search_20250305", name: "web_search", max_uses: 1, ...domainsOf(query) }],
	}),

	hitsIn(events) {
		const outcomes = outcomesIn(events);
		if (outcomes.length === 0) throw new Error("The model ran no search.");
		if (!outcomes.some(Array.isArray)) throw new Error(`Its search failed (${fieldsIn(outcomes[0]).error_code}).`);
		// The pages' text is encrypted, apart from what the model cites.
		const citations = events.map(({ delta }) => fieldsIn(fieldsIn(delta).citation));
		const hits = outcomes.flatMap(recordsIn).map(({ url, title }) => {
			const quotes = citations.filter((citation) => citation.url === url).map(({ cited_text }) => cited_text);
			return { url, title, snippet: [...new Set(quotes)].join(" … ") };
		});
		return [...hits.filter(({ snippet }) => snippet), ...hits.filter(({ snippet }) => !snippet)];
	},

	searchesIn(events) {
		const counts = events.map(({ usage }) => fieldsIn(fieldsIn(usage).server_tool_use).web_search_requests);
		// A stream that is cut short never states its count.
		return counts.findLast((count) => typeof count === "number") ?? outcomesIn(events).filter(Array.isArray).length;
	},
};
