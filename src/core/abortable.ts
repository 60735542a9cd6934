/** Stops waiting for work that cannot itself be stopped, such as a DNS query. It leaves no timer behind. */
import { ToolError } from "./errors.ts";
export function abortable<T>(
	work: Promise<T>,
	signal: AbortSignal | undefined,
	limit?: { ms: number; message: string; summary?: string },
): Promise<T> {
	const { promise, resolve, reject } = Promise.withResolvers<T>();
	const abort = (): void => reject(signal?.reason);
	const timer =
		limit && setTimeout(() => reject(new ToolError(limit.message, limit.summary ?? limit.message)), limit.ms);
	if (signal?.aborted) abort();
	signal?.addEventListener("abort", abort);
	work.then(resolve, reject);
	return promise.finally(() => {
		clearTimeout(timer);
		signal?.removeEventListener("abort", abort);
	});
}

/** Aborts with the first of the signals that are given. */
export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
	return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}
