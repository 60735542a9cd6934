/** One provider's rate limit: searches take turns, and none is sent during a pause. */
import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { formatWait } from "../http/errors.ts";
import type { Provider } from "./provider.ts";

/** The longest that a search waits for its turn. */
const MAX_WAIT_MS = 30_000;
/** A pause up to this long is sat out; a longer one fails at once. */
export const SHORT_PAUSE_MS = 3000;
const MAX_PAUSE_MS = 24 * 60 * 60 * 1000;
const STARTS_KEPT = 100;

interface Clock {
	now(): number;
	sleep(ms: number, signal: AbortSignal): Promise<void>;
}

const SYSTEM: Clock = { now: Date.now, sleep: (ms, signal) => sleep(ms, undefined, { signal }) };

export class Pacer {
	/** Those of the provider's latest answer, which may state its rate. */
	headers: IncomingHttpHeaders | undefined;
	private starts: number[] = [];
	private paused = { until: 0, cause: "" };
	private readonly provider: Provider;
	private readonly clock: Clock;

	constructor(provider: Provider, clock = SYSTEM) {
		this.provider = provider;
		this.clock = clock;
	}

	/** Resolves when a search may be sent. Nothing is booked ahead, so one that is cancelled holds up no other. */
	async turn(signal: AbortSignal): Promise<void> {
		const giveUpAt = this.clock.now() + MAX_WAIT_MS;
		for (;;) {
			const now = this.clock.now();
			const { until, cause } = this.paused;
			if (until - now > SHORT_PAUSE_MS) throw new Error(`${cause} Paused for another ${formatWait(until - now)}.`);
			const at = Math.max(until, this.nextFree());
			if (at <= now) break;
			if (at > giveUpAt) throw new Error(`Held back to stay under its rate limit. Retry in ${formatWait(at - now)}.`);
			// A wait ends early now and then, as an answer meanwhile may have paused the provider or raised its rate.
			await this.clock.sleep(Math.min(at - now, 250), signal);
		}
		this.starts = [...this.starts.slice(-STARTS_KEPT), this.clock.now()];
	}

	pause(ms: number, cause: string): void {
		const until = this.clock.now() + Math.min(ms, MAX_PAUSE_MS);
		if (until > this.paused.until) this.paused = { until, cause };
	}

	private nextFree(): number {
		const { gapMs = 0, quota } = this.provider.pace?.(this.headers) ?? {};
		const after = (searches: number, ms: number): number => (this.starts.at(-searches) ?? -Infinity) + ms;
		return Math.max(after(1, gapMs), quota ? after(quota.searches, quota.perMs) : 0);
	}
}
