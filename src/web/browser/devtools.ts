/** The DevTools protocol over a browser's pipes: JSON messages, each ended by a NUL. */
import type { Readable, Writable } from "node:stream";

interface Message {
	id?: number;
	result?: unknown;
	error?: { message: string };
	/** Of an event. */
	method?: string;
	params?: unknown;
}

export class DevTools {
	private readonly commands: Writable;
	private readonly unanswered = new Map<number, PromiseWithResolvers<unknown>>();
	private readonly listeners = new Map<string, (params: never) => void>();
	private lastId = 0;
	private failure: Error | undefined;

	constructor(commands: Writable, messages: Readable) {
		this.commands = commands;
		// A broken pipe means that the browser has ended, which its owner reports through `fail`.
		for (const pipe of [commands, messages]) pipe.on("error", () => {});
		let unfinished = "";
		messages.setEncoding("utf8").on("data", (chunk: string) => {
			const pieces = chunk.split("\0");
			pieces[0] = unfinished + pieces[0];
			unfinished = pieces.pop() ?? "";
			for (const piece of pieces) this.receive(piece);
		});
	}

	/** Sends a command to the browser, or to the tab of `sessionId`. */
	send<Result>(method: string, params: object = {}, sessionId?: string): Promise<Result> {
		if (this.failure) return Promise.reject(this.failure);
		const id = ++this.lastId;
		const answer = Promise.withResolvers<unknown>();
		this.unanswered.set(id, answer);
		this.commands.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
		return answer.promise as Promise<Result>;
	}

	/** Sets the one listener of an event. */
	on<Params>(event: string, listener: (params: Params) => void): void {
		this.listeners.set(event, listener);
	}

	/** Rejects every command, those under way and those to come. */
	fail(error: Error): void {
		this.failure ??= error;
		for (const { reject } of this.unanswered.values()) reject(this.failure);
		this.unanswered.clear();
	}

	private receive(text: string): void {
		try {
			const { id = 0, result, error, method = "", params }: Message = JSON.parse(text);
			this.listeners.get(method)?.(params as never);
			const answer = this.unanswered.get(id);
			this.unanswered.delete(id);
			if (error) answer?.reject(new Error(error.message));
			else answer?.resolve(result);
		} catch (error) {
			// Thrown from a stream's event, it would end Pi.
			this.fail(new Error("The browser sent an unreadable message.", { cause: error }));
		}
	}
}
