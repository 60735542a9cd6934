/** A search's hits as a tool result. */
import { plural } from "../../core/text.ts";
import type { WebResult } from "../call.ts";
import type { SearchOutput } from "../tools.ts";

export interface Findings extends SearchOutput {
	query: string;
	/** The limits that the search ran under, such as `past week`. */
	limits: string[];
	/** What stands under each hit in place of its snippet, if the pages were read. */
	bodies?: string[];
}

export function presentHits({ query, limits, bodies, ...output }: Findings): WebResult {
	const { provider, results, notes } = output;
	const source = limits.length > 0 ? `${provider} (${limits.join("; ")})` : provider;
	const head =
		results.length > 0
			? `${plural(results.length, "result")} from ${source}${bodies ? ", with the pages' best passages" : ""}:`
			: `No results from ${source} for "${query}". Try other words or fewer filters.`;
	const list = results.map(({ title, url, snippet }, at) => `${at + 1}. ${title}\n${url}\n${bodies?.[at] ?? snippet}`);
	const blocks = [head, ...list, ...notes.map((note) => `Note: ${note}`)];

	const read = bodies && `${results.filter(({ cacheId }) => cacheId).length} read`;
	const failures = results.flatMap(({ url, error }) => (error ? [`${url} was not read. ${error}`] : []));
	return {
		content: [{ type: "text", text: blocks.map((block) => block.trimEnd()).join("\n\n") }],
		structuredContent: output,
		details: {
			outcome: [plural(results.length, "hit"), read, provider].filter(Boolean).join(" · "),
			lines: [...new Set(results.map(({ url }) => new URL(url).host))],
			notes: [...notes, ...failures],
		},
	};
}
