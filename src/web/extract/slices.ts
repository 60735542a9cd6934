/** Long work in short slices, so that the terminal stays live. A worker thread cannot load `.ts` once installed. */
import { setImmediate } from "node:timers/promises";

/** A computation that offers a pause now and then, with `if (isDue()) yield`. */
export type Work<Result = void> = Generator<void, Result, void>;

const SLICE_MS = 10;
const STEPS_PER_OFFER = 500;
let steps = 0;

/** Counts a small step, or the handling of `chars` characters. A yield costs more than a step, so most are skipped. */
export function isDue(chars = 0): boolean {
	steps += 1 + (chars >> 6);
	if (steps < STEPS_PER_OFFER) return false;
	steps = 0;
	return true;
}

export async function runInSlices<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
	for (;;) {
		signal?.throwIfAborted();
		const end = performance.now() + SLICE_MS;
		do {
			const step = work.next();
			if (step.done) return step.value;
		} while (performance.now() < end);
		await setImmediate();
	}
}
