import { expectOk, Failure, listOf, MINUTE_MS, type Provider, withParameters, withSites } from "../provider.ts";

export const searxng: Provider = {
	request(query, address) {
		const base = URL.parse(address);
		if (!base || !/^https?:$/.test(base.protocol)) {
			throw new Failure("SEARXNG_URL must start with http:// or https://.");
		}
		base.pathname = `${base.pathname.replace(/\/(search\/?)?$/, "")}/search`;
		// Unquoted, words such as !important, :hover and <div> are commands.
		const q = withSites({ ...query, text: query.text.replace(/(?<=^| )[!:<][^\s"]+/g, '"$&"') });
		const url = withParameters(base, { q, format: "json", time_range: query.recency });
		// Its limiter takes a client that does not accept HTML for a bot.
		return { url, headers: { accept: "application/json, text/html;q=0.9" } };
	},

	read(answer) {
		const { status, json } = answer;
		if (status === 401) throw new Failure("It asks for a sign-in. Write its address as https://user:password@host.");
		if (status === 403) throw new Failure("JSON is off (HTTP 403). Add json to search.formats in its settings.yml.");
		if (status === 429) {
			throw new Failure("Its limiter refused (HTTP 429). Add this machine to pass_ip in limiter.toml.", MINUTE_MS);
		}
		if (status >= 300 && status < 400) throw new Failure("It redirects. Set the address that it redirects to.");
		expectOk(answer, json.error);
		const results = listOf(json.results);
		const down = Array.isArray(json.unresponsive_engines) ? json.unresponsive_engines : [];
		if (results.length === 0 && down.length > 0) {
			const engines = down.slice(0, 8).map((pair) => [pair].flat().join(": "));
			throw new Failure(`Its engines failed (${engines.join(", ").slice(0, 300)}). Retry later, or enable others.`);
		}
		return results.map(({ title, url, content }) => ({ title, url, snippet: content }));
	},
};
