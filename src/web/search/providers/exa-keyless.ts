/** Exa without a key, through its public MCP endpoint. */
import { createParser } from "eventsource-parser";
import { type Fields, fieldsIn, isRecord, unquoteJson } from "../../../core/args.ts";
import {
	expectOk,
	Failure,
	listOf,
	MINUTE_MS,
	type Provider,
	postJson,
	type RawHit,
	type ServiceAnswer,
	unreadable,
} from "../provider.ts";
import { exaFields, exaHits } from "./exa.ts";

const ENDPOINT = "https://mcp.exa.ai/mcp";
const FILTERED_TOOL = "web_search_advanced_exa";
/** Page text can hold the separator or a `Title:` line, so a hit starts only at the whole run of them. */
const HIT_START = /\n\n---\n\n(?=Title: .*\nURL: \S+\nPublished: )/;
const HIT = /^Title: (.*)\nURL: (\S+)(?:\n(?:Published|Author): .*)*(?:\n(?:Highlights|Text):)?([\s\S]*)/;

/** The JSON-RPC response, which comes as JSON or as an event stream. */
function responseIn({ json, text }: ServiceAnswer): Fields {
	const messages = [json];
	createParser({ onEvent: ({ data }) => messages.push(fieldsIn(unquoteJson(data))) }).feed(`${text}\n\n`);
	return messages.find(({ result, error }) => result || error) ?? {};
}

function hitsIn(text: string): RawHit[] {
	if (text.startsWith("No search results found")) return [];
	const json = unquoteJson(text);
	// A filtered search with no hits leaves `results` out.
	if (isRecord(json) && !json.error) return exaHits(json.results ?? []);
	return text.split(HIT_START).map((block) => {
		const [, title, url, snippet] = HIT.exec(block) ?? [];
		return { title: title === "N/A" ? "" : title, url, snippet };
	});
}

export const keylessExa: Provider = {
	request(query) {
		const filtered = query.recency || query.include.length > 0 || query.exclude.length > 0;
		const params = filtered
			? { name: FILTERED_TOOL, arguments: { ...exaFields(query), enableHighlights: true, textMaxCharacters: 600 } }
			: { name: "web_search_exa", arguments: exaFields(query) };
		return postJson(
			filtered ? `${ENDPOINT}?tools=${FILTERED_TOOL}` : ENDPOINT,
			{ jsonrpc: "2.0", id: 1, method: "tools/call", params },
			{ accept: "application/json, text/event-stream" },
		);
	},

	read(answer) {
		const response = responseIn(answer);
		const result = fieldsIn(response.result);
		const text = result.content ? listOf(result.content)[0]?.text : fieldsIn(response.error).message;
		const failed = result.isError || response.error;
		const saysLimit = failed && /rate.?limit|\b429\b/i.test(String(text));
		if (answer.status === 429 || saysLimit || fieldsIn(result._meta)["ai.exa/rateLimited"]) {
			throw new Failure("The keyless allowance is used up. Set EXA_API_KEY.", 5 * MINUTE_MS);
		}
		expectOk(answer, text);
		if (typeof text !== "string") throw unreadable();
		if (failed) throw new Failure(`It reported an error (${text.slice(0, 200)}). Try again later.`);
		return hitsIn(text.trim());
	},

	pace: () => ({ gapMs: 600 }),
};
