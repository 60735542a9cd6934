/** What the model is told about the two tools, and what it really sends made regular. */
import type { Static } from "typebox";
import { filledFields, looseList, looseObject, mergeAliases } from "../core/args.ts";

export const SEARCH_ALIASES = { query: ["q"], recency: ["recencyFilter"], domains: ["domainFilter", "domain"] };
const annotations = { readOnlyHint: true, openWorldHint: true };

const text = { type: "string" } as const;
const texts = { type: "array", items: text } as const;
const count = { type: "integer" } as const;

const SearchParameters = {
	type: "object",
	required: ["query"],
	properties: {
		query: text,
		numResults: count,
		recency: { type: "string", enum: ["day", "week", "month", "year"] },
		domains: { ...texts, description: "Only these; -a.com excludes" },
	},
} as const;

const FetchParameters = {
	type: "object",
	properties: { url: text, cacheId: text, offset: count, limit: count, find: text, fresh: { type: "boolean" } },
} as const;

const Hit = {
	type: "object",
	required: ["title", "url", "snippet"],
	properties: { title: text, url: text, snippet: text },
} as const;

const SearchOutput = {
	type: "object",
	required: ["provider", "results", "notes"],
	properties: { provider: text, results: { type: "array", items: Hit }, notes: texts },
} as const;

const Passage = { type: "object", required: ["offset", "text"], properties: { offset: count, text } } as const;

const FetchOutput = {
	type: "object",
	required: ["url", "title", "notes", "content", "totalChars"],
	properties: {
		url: text,
		title: text,
		notes: texts,
		content: { ...text, description: "The part that was asked for. Empty for an image." },
		totalChars: count,
		cacheId: text,
		offset: count,
		nextOffset: { ...count, description: "Absent at the end." },
		passages: { type: "array", items: Passage },
	},
} as const;

export type SearchArgs = Static<typeof SearchParameters>;
export type FetchArgs = Static<typeof FetchParameters>;
export type SearchOutput = Static<typeof SearchOutput>;
export type FetchOutput = Static<typeof FetchOutput>;

export const searchTool = {
	name: "web_search",
	label: "Web search",
	description: "Search the web for current facts and docs. Read a result with web_fetch.",
	parameters: SearchParameters,
	outputSchema: SearchOutput,
	annotations,
	prepareArguments(args: unknown): SearchArgs {
		const { limit, num_search_results, count, ...fields } = mergeAliases(filledFields(args), SEARCH_ALIASES);
		const numResults = fields.numResults ?? limit ?? num_search_results ?? count;
		return looseObject({ ...fields, numResults, domains: looseList(fields.domains) }) as SearchArgs;
	},
};

export const fetchTool = {
	name: "web_fetch",
	label: "Web fetch",
	description:
		"Read a url (page, PDF, image) as Markdown. For more, pass its cacheId with offset/limit (chars), or find (text) for matching passages.",
	parameters: FetchParameters,
	outputSchema: FetchOutput,
	annotations,
	prepareArguments: (args: unknown) => mergeAliases(filledFields(args), { cacheId: ["cache_id"] }) as FetchArgs,
};
