import { abortable } from "../../core/abortable.ts";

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
