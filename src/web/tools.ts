/** What the model is told about the two tools, and what it really sends made regular. */
import { type Static, Type } from "typebox";
import { filledFields, looseList, looseObject, mergeAliases, oneOf } from "../core/args.ts";

const RECENCIES = ["day", "week", "month", "year"] as const;
export const SEARCH_ALIASES = { query: ["q"], recency: ["recencyFilter"], domains: ["domainFilter", "domain"] };
const annotations = { readOnlyHint: true, openWorldHint: true };

const SearchParameters = Type.Object({
	query: Type.String(),
	numResults: Type.Optional(Type.Integer()),
	recency: Type.Optional(oneOf(RECENCIES)),
	domains: Type.Optional(Type.Array(Type.String(), { description: "Only these; -a.com excludes" })),
});

const FetchParameters = Type.Object({
	url: Type.Optional(Type.String()),
	cacheId: Type.Optional(Type.String()),
	offset: Type.Optional(Type.Integer()),
	limit: Type.Optional(Type.Integer()),
	find: Type.Optional(Type.String()),
	fresh: Type.Optional(Type.Boolean()),
});

const SearchOutput = Type.Object({
	provider: Type.String(),
	results: Type.Array(Type.Object({ title: Type.String(), url: Type.String(), snippet: Type.String() })),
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
	passages: Type.Optional(Type.Array(Type.Object({ offset: Type.Integer(), text: Type.String() }))),
});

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
