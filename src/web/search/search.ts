/** `web_search`: asks each provider in turn until one gives results or says that there are none. */
import { unquoteJson } from "../../core/args.ts";
import { errorMessage, plural, safeLine } from "../../core/text.ts";
import type { Call, Result } from "../call.ts";
import { readBody } from "../http/body.ts";
import type { HttpClient, HttpRequest } from "../http/client.ts";
import { withDeadline } from "../http/deadline.ts";
import { formatWait, retryAfterMs } from "../http/errors.ts";
import type { Hit, SearchArgs, SearchOutput } from "../tools.ts";
import { chainFor, type Link } from "./chain.ts";
import { Pacer, SHORT_PAUSE_MS } from "./pacer.ts";
import { type Answer, Failure, fields, type Provider, type Query } from "./provider.ts";
import { cleanHits, inDomains, toQuery } from "./query.ts";

const MAX_ANSWER_BYTES = 5 * 1024 * 1024;

/** A service limits the machine, not the session, so these outlive `/new`. */
const PACERS = new Map<string, Pacer>();

export async function search(args: SearchArgs, call: Call, http: HttpClient, pacers = PACERS): Promise<Result> {
	const query = toQuery(args, call.config.search.maxResults);
	const chain = chainFor(call.config.search);
	const failures: string[] = [];
	for (const link of chain) {
		try {
			const { provider } = link;
			if (!provider) throw new Error(`Not set up. Set ${link.setting}.`);
			const id = `${link.name} ${link.credential}`;
			const pacer = pacers.get(id) ?? new Pacer(provider);
			pacers.set(id, pacer);
			const request = provider.request(query, link.credential);
			const hits = await ask(provider, pacer, call.signal, () => send(request, call, http));
			return present(query, select(query, hits, link, provider, failures));
		} catch (error) {
			call.signal.throwIfAborted();
			// A service may quote the key back in its complaint.
			const message = link.credential ? errorMessage(error).replaceAll(link.credential, "…") : errorMessage(error);
			failures.push(`${link.name}: ${safeLine(message)}`);
		}
	}
	const keyless = chain.every(({ credential, provider }) => provider && !credential);
	const cure = keyless ? ["For steadier search, the user can set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL."] : [];
	throw new Error(["Search failed: no provider answered.", ...failures.map((line) => `- ${line}`), ...cure].join("\n"));
}

function send(request: HttpRequest, { config, signal }: Call, http: HttpClient): Promise<Answer> {
	return withDeadline({ ms: config.search.timeoutMs, option: "web.search.timeoutMs", signal }, async (deadline) => {
		const reply = await http.send(request, deadline);
		const text = new TextDecoder().decode((await readBody(reply, request.url, () => MAX_ANSWER_BYTES)).bytes);
		return { status: reply.status, headers: reply.headers, text, json: fields(unquoteJson(text)) };
	});
}

/** Asks in turn. A refusal that asks for only a short wait is tried once more. */
async function ask(provider: Provider, pacer: Pacer, signal: AbortSignal, send: () => Promise<Answer>): Promise<Hit[]> {
	for (let retried = false; ; retried = true) {
		await pacer.turn(signal);
		const answer = await send();
		pacer.headers = answer.headers;
		try {
			return cleanHits(provider.read(answer));
		} catch (error) {
			if (!(error instanceof Failure)) throw error;
			const pauseMs = retryAfterMs(answer.headers) ?? error.pauseMs;
			if (pauseMs === undefined) throw error;
			pacer.pause(pauseMs, error.message);
			if (retried || pauseMs > SHORT_PAUSE_MS) throw new Error(`${error.message} Paused for ${formatWait(pauseMs)}.`);
		}
	}
}

function select(query: Query, hits: Hit[], { name }: Link, provider: Provider, failures: string[]): SearchOutput {
	const wanted = hits.filter((hit) => inDomains(hit, query));
	const notes = failures.map((failure) => `Skipped ${failure}`);
	if (query.recency && provider.ignoresRecency) notes.push(`${name} cannot filter by date: results are of any age.`);
	if (wanted.length === 0 && hits.length > 0) notes.push(`The domains ruled out ${plural(hits.length, "result")}.`);
	return { provider: name, results: wanted.slice(0, query.count), notes };
}

function present({ text }: Query, output: SearchOutput): Result {
	const { provider, results, notes } = output;
	const head = results.length
		? `${plural(results.length, "result")} from ${provider}:`
		: `No results from ${provider} for "${text}". Try other words or fewer filters.`;
	const list = results.map(({ title, url, snippet }, index) => `${index + 1}. ${title}\n${url}\n${snippet}`.trimEnd());
	return {
		content: [{ type: "text", text: [head, ...list, ...notes.map((note) => `Note: ${note}`)].join("\n\n") }],
		structuredContent: output,
		details: {
			outcome: `${plural(results.length, "hit")} · ${provider}`,
			lines: [...new Set(results.map(({ url }) => new URL(url).host))],
			notes,
		},
	};
}
