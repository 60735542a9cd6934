import { badKey, expectOk, listOf, noCredit, type Provider, withParameters, withSites } from "../provider.ts";

export const jina: Provider = {
	request(query, key) {
		const url = withParameters("https://s.jina.ai/", { q: withSites({ ...query, include: [] }), count: query.count });
		for (const domain of query.include) url.searchParams.append("site", domain);
		// Without `no-content` it downloads every hit.
		const headers = { accept: "application/json", authorization: `Bearer ${key}`, "x-respond-with": "no-content" };
		return { url, headers };
	},

	read(answer) {
		const { status, json } = answer;
		if (status === 422 && String(json.message).startsWith("No search results available")) return [];
		if (status === 401) throw badKey();
		if (status === 402) throw noCredit();
		expectOk(answer, json.message);
		return listOf(json.data).map(({ title, url, description }) => ({ title, url, snippet: description }));
	},

	ignoresRecency: true,
};
