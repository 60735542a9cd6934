import { fieldsIn } from "../../../core/args.ts";
import { advisedError } from "../../../core/errors.ts";
import { htmlText } from "../../html-text.ts";
import {
	badKey,
	expectOk,
	Failure,
	listOf,
	noCredit,
	type Provider,
	unreadable,
	withParameters,
	withSites,
} from "../provider.ts";

export const brave: Provider = {
	request(query, key) {
		const q = withSites(query, "NOT ");
		if (q.length > 400 || q.split(" ").length > 50) {
			throw advisedError("It takes 400 characters and 50 words, domains included.", "Shorten the query.");
		}
		const url = withParameters("https://api.search.brave.com/res/v1/web/search", {
			q,
			count: query.count,
			freshness: query.recency && `p${query.recency[0]}`,
			text_decorations: "false",
		});
		return { url, headers: { accept: "application/json", "x-subscription-token": key } };
	},

	read(answer) {
		const { status, json } = answer;
		const { code, detail } = fieldsIn(json.error);
		if (status === 401 || code === "SUBSCRIPTION_TOKEN_INVALID") throw badKey();
		if (status === 402 || code === "QUOTA_LIMITED") throw noCredit();
		if (code === "RATE_LIMITED") throw new Failure("Rate limited (HTTP 429).", 1100);
		expectOk(answer, detail);
		if (json.type !== "search") throw unreadable();
		const results = json.web ? listOf(fieldsIn(json.web).results) : [];
		return results.map(({ title, url, description }) => ({
			title: htmlText(title),
			url,
			snippet: htmlText(description),
		}));
	},

	/** Free keys allow one search a second. Each answer states the key's rate. */
	pace: (last) => ({ gapMs: 1100 / (Number.parseInt(String(last?.["x-ratelimit-limit"]), 10) || 1) }),
};
