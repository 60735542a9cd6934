/** Ways to stop waiting. Neither leaves a timer behind. */

const ENDED = new Error("The request is no longer wanted.");

/** Runs `work`, and stops it on `signal` or after `ms`. `option` is the setting that the error names. */
export async function withDeadline<T>(
	{ ms, option, signal }: { ms: number; option: string; signal: AbortSignal },
	work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
	signal.throwIfAborted();
	const stop = new AbortController();
	const message = `Timed out: no complete answer in ${ms / 1000} s. Try again, or ask the user to raise ${option}.`;
	try {
		return await abortable(work(stop.signal), signal, { ms, message });
	} finally {
		// Ends whatever `work` has under way, which may be so even when it has failed or succeeded.
		stop.abort(ENDED);
	}
}

/** Stops waiting for work that cannot itself be stopped, such as a DNS query. */
export function abortable<T>(
	work: Promise<T>,
	signal: AbortSignal,
	limit?: { ms: number; message: string },
): Promise<T> {
	const { promise, resolve, reject } = Promise.withResolvers<T>();
	const abort = (): void => reject(signal.reason);
	const timer = limit && setTimeout(() => reject(new Error(limit.message)), limit.ms);
	if (signal.aborted) abort();
	signal.addEventListener("abort", abort);
	work.then(resolve, reject);
	return promise.finally(() => {
		clearTimeout(timer);
		signal.removeEventListener("abort", abort);
	});
}
