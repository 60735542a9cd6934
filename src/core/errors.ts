/** Errors with two readers: the model is told what to do next, and the user is shown only what concerns them. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { AnyTool } from "../pi/tools.ts";
import { errorMessage, shorten } from "./text.ts";

const MAX_SUMMARY_CHARS = 1000;

/** Its `message` is for the model. An error that reads the same to both can be a plain `Error`. */
export class ToolError extends Error {
	/** What a card or panel shows in place of the message. */
	readonly summary: string;

	constructor(message: string, summary: string, options?: ErrorOptions) {
		super(message, options);
		this.summary = summary;
	}
}

/** The details of a call that failed. */
export interface FailureDetails {
	/** What its folded card shows. */
	failure?: string;
}

/** Only the model reads `advice`. */
export function advisedError(reason: string, advice: string, options?: ErrorOptions): ToolError {
	return new ToolError(`${reason} ${advice}`, reason, options);
}

/** `cure` completes "The user can …" for the model, and "You can …" for the user. */
export function curableError(reason: string, cure: string): ToolError {
	const text = (who: string): string => `${reason} ${who} can ${cure}.`.trimStart();
	return new ToolError(text("The user"), text("You"));
}

export function summaryOf(error: unknown): string {
	return error instanceof ToolError ? error.summary : errorMessage(error);
}

/** `error` with `reword` applied to both of its texts. */
export function rewordError(error: unknown, reword: (text: string) => string): ToolError {
	return new ToolError(reword(errorMessage(error)), reword(summaryOf(error)), { cause: error });
}

/** One error with a line for each of these errors or texts. */
export function joinErrors(errors: unknown[], options?: ErrorOptions): ToolError {
	return new ToolError(errors.map(errorMessage).join("\n"), errors.map(summaryOf).join("\n"), options);
}

/** What `work` returns, or undefined if it throws. */
export function attempt<T>(work: () => T): T | undefined {
	try {
		return work();
	} catch {
		return undefined;
	}
}

/** The result of a call that failed with this error or text. */
export function failedResult(error: unknown): AgentToolResult<FailureDetails> {
	const details = { failure: shorten(summaryOf(error), MAX_SUMMARY_CHARS) };
	return { content: [{ type: "text", text: errorMessage(error) }], details, isError: true };
}

/** Makes the tool return a {@link ToolError} as a failed result, as Pi keeps only the message of one that is thrown. */
export function withFailureDetails(tool: AnyTool): AnyTool {
	return {
		...tool,
		async execute(...call) {
			try {
				return await tool.execute(...call);
			} catch (error) {
				if (error instanceof ToolError) return failedResult(error);
				throw error;
			}
		},
	};
}
