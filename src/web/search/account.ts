/**
 * Search through the user's model account: a side request that offers only the provider's hosted search tool. In the
 * main conversation, that tool would pass by permission extensions.
 */
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import { type Fields, fieldsIn } from "../../core/args.ts";
import { shorten } from "../../core/text.ts";
import type { ModelAccess, SearchCall } from "../call.ts";
import type { Query, RawHit } from "./provider.ts";

const MIN_TIMEOUT_MS = 60_000;
/** Dollars. Both providers ask $10 for 1,000 searches, which Pi's prices leave out. */
const SEARCH_FEE = 0.01;
const MAX_ERROR_CHARS = 300;
/** How a provider says that an account may not use a model. */
const MODEL_REFUSED =
	/model_not_found|not_found_error|\bmodel\b.{0,80}(not (supported|available|found)|does not exist)|not supported with|access to model/i;

export interface HostedSearch {
	/** The API of each of Pi's providers that has this search. */
	apis: Record<string, Api>;
	/** Whether the provider's terms let other programs search on a subscription. */
	allowsSignIn: boolean;
	/** How the user gets an account that serves. */
	setup: string;
	/** What the reader of the results must know. */
	caveat?: string;
	/** The request that Pi built, with the search tool added. */
	withTool(payload: Fields, query: Query): Fields;
	/** The hits in the provider's stream events, which Pi's message leaves out. It throws if no search ran. */
	hitsIn(events: Fields[]): RawHit[];
	/** How many searches the provider bills. */
	searchesIn(events: Fields[]): number;
}

export interface Account {
	hosted: HostedSearch;
	/** The cheapest model, then the session's, for an account that may not use the cheapest. */
	models: [Model<Api>, ...Model<Api>[]];
	isSignIn: boolean;
}

/** Each account that `hosted` can search on. A sign-in, which has no fee, comes before a key. */
export function accountsFor(hosted: HostedSearch, { registry, current, scoped }: ModelAccess): Account[] {
	const serves = (model: Model<Api>): boolean => hosted.apis[model.provider] === model.api;
	const accounts: Account[] = [];
	for (const [provider, all] of Map.groupBy(registry.getAvailable().filter(serves), (model) => model.provider)) {
		const inScope = all.filter(({ id }) => scoped.some((model) => model.provider === provider && model.id === id));
		const [cheapest] = (inScope.length > 0 ? inScope : all).toSorted(byPrice);
		if (!cheapest) continue;
		const currentId = current?.provider === provider ? current.id : undefined;
		const spare = all.filter(({ id }) => id === currentId && id !== cheapest.id);
		const isSignIn = registry.isUsingOAuth(cheapest);
		if (hosted.allowsSignIn || !isSignIn) accounts.push({ hosted, models: [cheapest, ...spare], isSignIn });
	}
	return accounts.sort((a, b) => Number(b.isSignIn) - Number(a.isSignIn));
}

/** Models of unknown price come last. Of two at one price, the longer name is a dated or special edition. */
function byPrice(a: Model<Api>, b: Model<Api>): number {
	const price = ({ cost }: Model<Api>): number => cost.input + cost.output || Number.MAX_SAFE_INTEGER;
	return price(a) - price(b) || a.id.length - b.id.length;
}

export async function searchOnAccount(account: Account, query: Query, call: SearchCall): Promise<RawHit[]> {
	const [cheapest, spare] = account.models;
	let outcome = await request(account, cheapest, query, call);
	if (spare && MODEL_REFUSED.test(outcome.failure ?? "")) outcome = await request(account, spare, query, call);
	if (outcome.failure) throw new Error(outcome.failure);
	return account.hosted.hitsIn(outcome.events);
}

/** Makes one request, and counts what it cost even if it failed. */
async function request(
	{ hosted, isSignIn }: Account,
	model: Model<Api>,
	query: Query,
	{ models, config, signal }: SearchCall,
): Promise<{ events: Fields[]; failure?: string }> {
	const auth = await models.registry.getApiKeyAndHeaders(model);
	if (!auth.ok) throw new Error(`${auth.error} ${hosted.setup}`);
	// Pi takes a subscription's token from the environment for a key.
	if (JSON.stringify(auth).includes("sk-ant-oat")) throw new Error(`Not set up. ${hosted.setup}`);

	const timeoutMs = Math.max(MIN_TIMEOUT_MS, config.search.timeoutMs);
	const deadline = AbortSignal.timeout(timeoutMs);
	const events: Fields[] = [];
	const messages = [{ role: "user" as const, content: promptFor(query), timestamp: Date.now() }];
	const reply = await models.registry
		.streamSimple(
			model,
			{ messages },
			{
				signal: AbortSignal.any([signal, deadline]),
				transport: "sse",
				cacheRetention: "none",
				maxRetries: 0,
				onPayload: (payload) => hosted.withTool(fieldsIn(payload), query),
				onProviderStreamEvent: (event) => void events.push(fieldsIn(event)),
			},
		)
		.result();
	countCost(reply, isSignIn ? 0 : hosted.searchesIn(events) * SEARCH_FEE, models);

	signal.throwIfAborted();
	if (reply.stopReason === "aborted") return { events, failure: `Timed out: no answer in ${timeoutMs / 1000} s.` };
	if (reply.stopReason !== "error") return { events };
	// A provider may quote the key back in its complaint.
	const complaint = auth.apiKey ? reply.errorMessage?.replaceAll(auth.apiKey, "…") : reply.errorMessage;
	return { events, failure: shorten(complaint || "The request failed.", MAX_ERROR_CHARS) };
}

function promptFor({ text, count, recency, exclude }: Query): string {
	const lines = [
		`Run one web search for the query below. Then list the ${count} most useful pages, one a line:`,
		"a sentence on what the page says about the query, with its citation. Write nothing else.",
		recency && `Prefer pages from the past ${recency}.`,
		exclude.length > 0 && `Leave out ${exclude.join(", ")}.`,
		`Query: ${text}`,
	];
	return lines.filter(Boolean).join("\n");
}

function countCost({ provider, model, usage }: AssistantMessage, fee: number, models: ModelAccess): void {
	if (usage.totalTokens === 0 && fee === 0) return;
	const cost = { ...usage.cost, total: usage.cost.total + fee };
	models.countUsage({ kind: "web_search", provider, model, usage: { ...usage, cost } });
}
