/** What a search provider is, and the pieces that several of them use. */
import type { IncomingHttpHeaders } from "node:http";
import { type Fields, fieldsIn } from "../../core/args.ts";
import type { HttpRequest } from "../http/client.ts";
import type { SearchArgs } from "../tools.ts";

export interface Query {
	text: string;
	count: number;
	recency?: Exclude<SearchArgs["recency"], "any">;
	include: string[];
	exclude: string[];
}

/** Fields as the service sent them. They are checked and cleaned in one place, later. */
export interface RawHit {
	title: unknown;
	url: unknown;
	snippet: unknown;
}

export interface ServiceAnswer {
	status: number;
	headers: IncomingHttpHeaders;
	text: string;
	/** Empty unless `text` is a JSON object. */
	json: Fields;
}

interface Pace {
	/** The least time between two searches. */
	gapMs: number;
	quota?: { searches: number; perMs: number };
}

export interface Provider {
	/** `credential` is the key, or SearXNG's address. It is empty for a keyless provider. */
	request(query: Query, credential: string): HttpRequest;
	/** No hits means that the service said there are none. Anything else throws a {@link Failure}. */
	read(answer: ServiceAnswer): RawHit[];
	/** `last` is the service's latest answer, if there is one. */
	pace?(last?: IncomingHttpHeaders): Pace;
	ignoresRecency?: true;
}

/** The service refused, or its answer could not be read. The message holds the cause and the cure. */
export class Failure extends Error {
	/** How long to leave the service alone, unless its Retry-After says otherwise. */
	readonly pauseMs: number | undefined;

	constructor(message: string, pauseMs?: number) {
		super(message);
		this.pauseMs = pauseMs;
	}
}

export const MINUTE_MS = 60_000;

export function postJson(url: string, body: object, headers: Record<string, string>): HttpRequest {
	return { url: new URL(url), body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } };
}

/** A URL with those of `parameters` that are set. */
export function withParameters(base: string | URL, parameters: Record<string, string | number | undefined>): URL {
	const url = new URL(base);
	for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, String(value));
	return url;
}

/** The query with its domains as `site:` operators. `not` is how the service spells an exclusion. */
export function withSites({ text, include, exclude }: Query, not = "-"): string {
	const wanted = include.map((domain) => `site:${domain}`).join(" OR ");
	return [text, wanted, ...exclude.map((domain) => `${not}site:${domain}`)].filter(Boolean).join(" ");
}

/** The objects of a list that may be absent. */
export const recordsIn = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsIn) : []);

export function listOf(results: unknown): Fields[] {
	if (!Array.isArray(results)) throw unreadable();
	return results.map(fieldsIn);
}

export function unreadable(): Failure {
	return new Failure("Unreadable answer: it is not in the service's format. Check for a proxy or sign-in page.");
}

export const badKey = (): Failure => new Failure("The key was refused. Correct it in the config or the environment.");

export const noCredit = (): Failure =>
	new Failure("The plan's credit is used up. Add credit, or set another provider's key.", 10 * MINUTE_MS);

/** What any service means by a status other than 200. `detail` is its own explanation. */
export function expectOk({ status }: ServiceAnswer, detail?: unknown): void {
	if (status === 200) return;
	if (status === 429) throw new Failure("Rate limited (HTTP 429).", MINUTE_MS / 2);
	const said = typeof detail === "string" ? `: ${detail}` : "";
	const cure = status >= 500 ? "The service is failing; try again later." : "Check the query and the settings.";
	throw new Failure(`HTTP ${status}${said.slice(0, 200).replace(/\.$/, "")}. ${cure}`);
}
