/** Ways to stop waiting. Neither leaves a timer behind. */

/** Runs `work` with a signal that also aborts after `ms`. `option` is the setting that the error names. */
export async function withDeadline<T>(
	{ ms, option, signal }: { ms: number; option: string; signal: AbortSignal },
	work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
	const late = new AbortController();
	const message = `Timed out: no complete answer in ${ms / 1000} s. Try again, or ask the user to raise ${option}.`;
	const timer = setTimeout(() => late.abort(new Error(message)), ms);
	const either = AbortSignal.any([signal, late.signal]);
	try {
		return await abortable(work(either), either);
	} finally {
		clearTimeout(timer);
		// Ends whatever `work` left under way, such as the other requests when one of several fails.
		late.abort("ended");
	}
}

/** Stops waiting for work that cannot itself be stopped, such as a DNS query. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal, maxMs?: number): Promise<T> {
	const { promise, resolve, reject } = Promise.withResolvers<T>();
	const abort = (): void => reject(signal.reason);
	const timer = maxMs === undefined ? undefined : setTimeout(() => reject(new Error("Timed out.")), maxMs);
	if (signal.aborted) abort();
	signal.addEventListener("abort", abort);
	work.then(resolve, reject);
	return promise.finally(() => {
		clearTimeout(timer);
		signal.removeEventListener("abort", abort);
	});
}
