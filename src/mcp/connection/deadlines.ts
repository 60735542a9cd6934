/** The time limits of one server's requests. Progress resets a limit, and all stand still while the user is asked. */
import { type McpRequestOptions, McpTimeoutError } from "@earendil-works/pi-mcp";
import { anySignal } from "../../core/abortable.ts";
import type { Answerer } from "./link.ts";

export class Deadlines {
	private readonly timers = new Set<NodeJS.Timeout>();
	private readonly questions = new Set<AbortController>();

	/** Runs `send` with options that cancel its request after `timeoutMs` of silence. */
	async run<T>(
		send: (options: McpRequestOptions) => Promise<T>,
		{ timeoutMs, signal, onProgress }: McpRequestOptions & { timeoutMs: number },
	): Promise<T> {
		const late = new AbortController();
		const timer = setTimeout(() => {
			if (this.questions.size === 0) late.abort(new McpTimeoutError(timeoutMs));
		}, timeoutMs);
		this.timers.add(timer);
		try {
			return await send({
				signal: anySignal(signal, late.signal),
				timeoutMs: Number.POSITIVE_INFINITY,
				onProgress: (progress) => {
					timer.refresh();
					onProgress?.(progress);
				},
			});
		} catch (error) {
			throw late.signal.reason ?? error;
		} finally {
			clearTimeout(timer);
			this.timers.delete(timer);
			// Nobody waits for the answers now.
			if (this.timers.size === 0) for (const question of this.questions) question.abort();
		}
	}

	/** Wraps what asks the user, so that no limit runs out meanwhile. */
	pausing(answer: Answerer): Answerer {
		return async (params, signal) => {
			const question = new AbortController();
			this.questions.add(question);
			try {
				return await answer(params, AbortSignal.any([signal, question.signal]));
			} finally {
				this.questions.delete(question);
				for (const timer of this.timers) timer.refresh();
			}
		};
	}
}
