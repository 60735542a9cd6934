/** What the model is told about the two tools, and what it really sends made regular. */
import { type Static, Type } from "typebox";
import { type Fields, looseList, looseObject, mergeAliases, withoutFillers } from "../core/args.ts";

const annotations = { readOnlyHint: true, openWorldHint: true };

const SearchParameters = Type.Object({
	query: Type.String(),
	read: Type.Optional(Type.Boolean()),
	numResults: Type.Optional(Type.Integer()),
	recency: Type.Optional(Type.Enum(["any", "day", "week", "month", "year"], { type: "string" })),
	domains: Type.Optional(Type.Array(Type.String(), { description: "Only these; -a.com excludes" })),
});

const FetchParameters = Type.Object({
	url: Type.Optional(Type.String()),
	find: Type.Optional(Type.String()),
	cacheId: Type.Optional(Type.String()),
	offset: Type.Optional(Type.Integer()),
	limit: Type.Optional(Type.Integer()),
	fresh: Type.Optional(Type.Boolean()),
});

const Passage = Type.Object({ offset: Type.Integer(), text: Type.String() });

const Hit = Type.Object({
	title: Type.String(),
	url: Type.String(),
	snippet: Type.String(),
	cacheId: Type.Optional(Type.String()),
	passages: Type.Optional(Type.Array(Passage)),
	error: Type.Optional(Type.String({ description: "Why the page could not be read." })),
});

const SearchOutput = Type.Object({
	provider: Type.String(),
	results: Type.Array(Hit),
	notes: Type.Array(Type.String()),
});

const FetchOutput = Type.Object({
	url: Type.String(),
	title: Type.String(),
	notes: Type.Array(Type.String()),
	content: Type.String({ description: "The part that was asked for. Empty for an image." }),
	totalChars: Type.Integer(),
	cacheId: Type.Optional(Type.String()),
	offset: Type.Optional(Type.Integer()),
	nextOffset: Type.Optional(Type.Integer({ description: "Absent at the end." })),
	passages: Type.Optional(Type.Array(Passage)),
});

export type SearchArgs = Static<typeof SearchParameters>;
export type FetchArgs = Static<typeof FetchParameters>;
export type Passage = Static<typeof Passage>;
export type Hit = Static<typeof Hit>;
export type SearchOutput = Static<typeof SearchOutput>;
export type FetchOutput = Static<typeof FetchOutput>;

export const SEARCH_ALIASES = { query: ["q"], recency: ["recencyFilter"], domains: ["domainFilter", "domain"] };

function prepareSearch(args: unknown): SearchArgs {
	const given = mergeAliases(withoutFillers(args), SEARCH_ALIASES);
	const { limit, num_search_results, count, allowed_domains, blocked_domains, ...fields } = given;
	const numResults = fields.numResults ?? limit ?? num_search_results ?? count;
	// Claude's own search tool has these two lists.
	const excluded = namesIn(blocked_domains).map((domain) => `-${domain}`);
	const domains = [...namesIn(fields.domains), ...namesIn(allowed_domains), ...excluded];
	return withoutFillers({ ...fields, numResults, domains }) as SearchArgs;
}

const namesIn = (list: unknown): unknown[] => looseList(list)?.filter(Boolean) ?? [];

function prepareFetch(args: unknown): FetchArgs {
	// Claude's own fetch tool takes its question as `prompt`.
	const { prompt, ...fields }: Fields = mergeAliases(withoutFillers(args), { cacheId: ["cache_id"] });
	return looseObject({ ...fields, find: fields.find ?? prompt }) as FetchArgs;
}

export const searchTool = {
	name: "web_search",
	label: "Web search",
	description: "Search the web. read: true adds the top pages' best passages, saving web_fetch calls.",
	parameters: SearchParameters,
	outputSchema: SearchOutput,
	annotations,
	prepareArguments: prepareSearch,
};

export const fetchTool = {
	name: "web_fetch",
	label: "Web fetch",
	description:
		"Read a url (page, PDF, image, localhost too) as Markdown; #section or #page=7 starts there. Add find (question, keywords or phrase) to get only the best passages. Read on: a result's cacheId with offset/limit (chars). fresh skips the cache.",
	parameters: FetchParameters,
	outputSchema: FetchOutput,
	annotations,
	prepareArguments: prepareFetch,
};
