/** Asks one search service over HTTP, at the pace that it allows. */
import { fieldsIn, unquoteJson } from "../../core/args.ts";
import type { WebCall } from "../call.ts";
import { readBody } from "../http/body.ts";
import type { HttpClient, HttpRequest } from "../http/client.ts";
import { withDeadline } from "../http/deadline.ts";
import { formatWait, retryAfterMs } from "../http/errors.ts";
import type { ServiceStep } from "./chain.ts";
import { Pacer, SHORT_PAUSE_MS } from "./pacer.ts";
import { Failure, type Query, type RawHit, type ServiceAnswer } from "./provider.ts";

const MAX_ANSWER_BYTES = 5 * 1024 * 1024;

/** A service limits the machine, not the session, so these outlive `/new`. */
const PACERS = new Map<string, Pacer>();

export interface SearchNetwork {
	http: HttpClient;
	/** By provider and key. The default is the process's own. */
	pacers?: Map<string, Pacer>;
}

/** Waits for its turn. A refusal that asks for only a short wait is tried once more. */
export async function searchService(
	{ name, provider, credential }: ServiceStep,
	query: Query,
	call: WebCall,
	{ http, pacers = PACERS }: SearchNetwork,
): Promise<RawHit[]> {
	const id = `${name} ${credential}`;
	const pacer = pacers.get(id) ?? new Pacer(provider);
	pacers.set(id, pacer);
	const request = provider.request(query, credential);
	for (let retried = false; ; retried = true) {
		await pacer.turn(call.signal);
		const answer = await send(request, call, http);
		pacer.headers = answer.headers;
		try {
			return provider.read(answer);
		} catch (error) {
			if (!(error instanceof Failure)) throw error;
			const pauseMs = retryAfterMs(answer.headers) ?? error.pauseMs;
			if (pauseMs === undefined) throw error;
			pacer.pause(pauseMs, error.message);
			if (retried || pauseMs > SHORT_PAUSE_MS) throw new Error(`${error.message} Paused for ${formatWait(pauseMs)}.`);
		}
	}
}

function send(request: HttpRequest, { config, signal }: WebCall, http: HttpClient): Promise<ServiceAnswer> {
	const limit = { ms: config.search.timeoutMs, option: "web.search.timeoutMs", signal };
	return withDeadline(limit, async (deadline) => {
		const reply = await http.send(request, deadline);
		const { bytes } = await readBody(reply, request.url, () => MAX_ANSWER_BYTES);
		const text = new TextDecoder().decode(bytes);
		return { status: reply.status, headers: reply.headers, text, json: fieldsIn(unquoteJson(text)) };
	});
}
