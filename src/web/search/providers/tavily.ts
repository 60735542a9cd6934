import { fieldsIn } from "../../../core/args.ts";
import { badKey, expectOk, listOf, noCredit, type Provider, postJson } from "../provider.ts";

export const tavily: Provider = {
	request: ({ text, count, recency, include, exclude }, key) =>
		postJson(
			"https://api.tavily.com/search",
			{ query: text, max_results: count, time_range: recency, include_domains: include, exclude_domains: exclude },
			{ authorization: `Bearer ${key}` },
		),

	read(answer) {
		if (answer.status === 401) throw badKey();
		if (answer.status === 432 || answer.status === 433) throw noCredit();
		expectOk(answer, fieldsIn(answer.json.detail).error);
		return listOf(answer.json.results).map(({ title, url, content }) => ({ title, url, snippet: content }));
	},
};
