/** OpenAI's hosted search, on an API key or a ChatGPT or Codex sign-in. */
import { type Fields, fieldsIn } from "../../../core/args.ts";
import type { HostedSearch } from "../account.ts";
import { type RawHit, recordsIn } from "../provider.ts";

const CITATION = /\(\[[^\]]*\]\([^)]*\)\)/g;
const LINK = /\[([^\]]*)\]\([^)]*\)/g;
const LIST_MARK = /^\s*(?:[-*]|\d+\.)\s+/;

/** The final response's `output` can be empty, so items are taken as each is done. */
function itemsOf(events: Fields[], type: string): Fields[] {
	const done = events.filter((event) => event.type === "response.output_item.done");
	return done.map(({ item }) => fieldsIn(item)).filter((item) => item.type === type);
}

const searchCalls = (events: Fields[]): Fields[] =>
	itemsOf(events, "web_search_call").filter(({ status }) => status !== "failed");

function withoutTracking(url: unknown): string {
	return String(url)
		.replace(/([?&])utm_source=(?:openai|chatgpt\.com)(?:&|(?=#|$))/, "$1")
		.replace(/[?&](?=#|$)/, "");
}

/** Each cited page, with what the model wrote since the line's start or the citation before. */
function citedIn({ text, annotations }: Fields): RawHit[] {
	const written = String(text);
	const citations = recordsIn(annotations).filter(({ type }) => type === "url_citation");
	return citations.map(({ url, title, start_index, end_index }, at) => {
		const lineStart = written.lastIndexOf("\n", Number(start_index)) + 1;
		const start = Math.max(lineStart, Number(citations[at - 1]?.end_index ?? 0));
		const claim = written.slice(start, Number(end_index));
		const snippet = claim.replace(CITATION, "").replace(LINK, "$1").replace(LIST_MARK, "");
		return { url: withoutTracking(url), title, snippet };
	});
}

export const openai: HostedSearch = {
	apis: { "openai-codex": "openai-codex-responses", openai: "openai-responses" },
	allowsSignIn: true,
	setup: "Sign in to OpenAI with /login, or set OPENAI_API_KEY.",
	caveat: "A model wrote the snippets: read a page before relying on one.",

	// A ChatGPT sign-in refuses a limit on the output.
	withTool: ({ max_output_tokens: _limit, ...payload }, { include }) => ({
		...payload,
		tools: [{ type: "web_search", filters: include.length > 0 ? { allowed_domains: include } : undefined }],
		tool_choice: "required",
		include: [payload.include ?? [], "web_search_call.action.sources"].flat(),
	}),

	hitsIn(events) {
		const calls = searchCalls(events);
		if (calls.length === 0) throw new Error("The model ran no search.");
		const cited = itemsOf(events, "message").flatMap(({ content }) => recordsIn(content).flatMap(citedIn));
		// A live feed, such as the weather, is a source with no address.
		const sources = calls.flatMap(({ action }) => recordsIn(fieldsIn(action).sources)).filter(({ url }) => url);
		return [...cited, ...sources.map(({ url, title }) => ({ url: withoutTracking(url), title, snippet: "" }))];
	},

	// Opening a page or looking within one is free.
	searchesIn: (events) =>
		searchCalls(events).filter(({ action }) => (fieldsIn(action).type ?? "search") === "search").length,
};
