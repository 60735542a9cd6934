/** `web_search`: asks each provider in turn until one gives results or says that there are none. */
import { joinErrors, rewordError, ToolError } from "../../core/errors.ts";
import { errorMessage, listSome, plural, safeLine } from "../../core/text.ts";
import type { SearchCall, WebResult } from "../call.ts";
import type { Hit, SearchArgs } from "../tools.ts";
import { searchOnAccount } from "./account.ts";
import { type ChainStep, chainFor, needsNoSetup } from "./chain.ts";
import { type Findings, presentHits } from "./present.ts";
import type { Query, RawHit } from "./provider.ts";
import { cleanHits, inDomains, toQuery } from "./query.ts";
import { type OpenPage, readHits } from "./read.ts";
import { type SearchNetwork, searchService } from "./service.ts";

const MAX_DOMAINS_NAMED = 5;
const CANNOT_READ = "No page was read: read needs web_fetch, which is not among your tools.";
const KEYLESS_CURE =
	'set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL, or name "openai" or "anthropic" in web.search.provider.';

/** Without `openPage`, the caller may not read pages. */
export async function search(
	args: SearchArgs,
	call: SearchCall,
	network: SearchNetwork,
	openPage?: OpenPage,
): Promise<WebResult> {
	const query = toQuery(args, call.config.search.maxResults);
	const findings = await firstAnswer(query, call, network);
	if (!args.read) return presentHits(findings);
	if (!openPage) return presentHits({ ...findings, notes: [...findings.notes, CANNOT_READ] });
	const read = await readHits(findings.results, query.text, openPage);
	call.signal.throwIfAborted();
	return presentHits({ ...findings, results: read.map(({ hit }) => hit), bodies: read.map(({ body }) => body) });
}

async function firstAnswer(query: Query, call: SearchCall, network: SearchNetwork): Promise<Findings> {
	const chain = chainFor(call.config.search, call.models);
	const failures: Error[] = [];
	for (const step of chain) {
		try {
			const hits = cleanHits(await ask(step, query, call, network));
			return select(query, hits, step, failures.map(errorMessage));
		} catch (error) {
			call.signal.throwIfAborted();
			failures.push(rewordError(error, (text) => `${step.name}: ${safeLine(withoutKey(text, step))}`));
		}
	}
	const lines = failures.map((failure) => rewordError(failure, (text) => `- ${text}`));
	if (chain.every(needsNoSetup)) {
		lines.push(new ToolError(`For steadier search, the user can ${KEYLESS_CURE}`, `You can ${KEYLESS_CURE}`));
	}
	throw joinErrors(["Search failed: no provider answered.", ...lines]);
}

function ask(step: ChainStep, query: Query, call: SearchCall, network: SearchNetwork): Promise<RawHit[]> {
	if (step.kind === "unready") throw new Error(`Not set up. ${step.setup}`);
	if (step.kind === "account") return searchOnAccount(step.account, query, call);
	return searchService(step, query, call, network);
}

/** A service may quote the key back in its complaint. */
function withoutKey(message: string, step: ChainStep): string {
	return step.kind === "service" && step.credential ? message.replaceAll(step.credential, "…") : message;
}

/** The hits that were asked for, with every limit and caveat that shaped them. */
function select(query: Query, hits: Hit[], step: ChainStep, failures: string[]): Findings {
	const { recency, include, exclude } = query;
	const wanted = hits.filter((hit) => inDomains(hit, query));
	const limits: string[] = [];
	const notes = failures.map((failure) => `Skipped ${failure}`);

	const filtersByDate = step.kind === "service" && !step.provider.ignoresRecency;
	if (recency && filtersByDate) limits.push(`past ${recency} only`);
	if (recency && !filtersByDate) notes.push(`${step.name} cannot filter by date: results are of any age.`);
	if (include.length > 0) limits.push(`only ${listSome(include, MAX_DOMAINS_NAMED)}`);
	if (exclude.length > 0) limits.push(`not ${listSome(exclude, MAX_DOMAINS_NAMED)}`);
	if (wanted.length === 0 && hits.length > 0) notes.push(`The domains ruled out ${plural(hits.length, "result")}.`);

	const caveat = step.kind === "account" ? step.account.hosted.caveat : undefined;
	if (caveat && wanted.length > 0) notes.push(caveat);
	return { query: query.text, provider: step.name, results: wanted.slice(0, query.count), limits, notes };
}
