import { abortable } from "../../core/abortable.ts";

const ENDED = new Error("The request is no longer wanted.");

interface Deadline {
	ms: number;
	/** How much of `ms` earlier steps have used. */
	spentMs?: number;
	/** The setting that the error names. */
	option: string;
	signal: AbortSignal;
}

/** Runs `work`, and stops it on the deadline's signal or when its time is up. */
export async function withDeadline<T>(deadline: Deadline, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
	const { ms, spentMs = 0, option, signal } = deadline;
	signal.throwIfAborted();
	const stop = new AbortController();
	const reason = `Timed out: no complete answer in ${ms / 1000} s.`;
	const message = `${reason} Try again. The user can raise ${option}.`;
	const summary = `${reason} You can raise ${option}.`;
	try {
		return await abortable(work(stop.signal), signal, { ms: Math.max(0, ms - spentMs), message, summary });
	} finally {
		// Ends whatever `work` has under way, which may be so even when it has failed or succeeded.
		stop.abort(ENDED);
	}
}
