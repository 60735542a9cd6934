/** Lets a command run tools through the session's gates. Pi itself gives that power only to a tool's `execute`. */
import {
	type BuildSystemPromptOptions,
	type ExtensionContext,
	ExtensionRunner,
	type ExtensionToolContext,
} from "@earendil-works/pi-coding-agent";

/** A context does not name its runner, but each of its getters asks that runner whether it is still active. */
function runnerOf(ctx: ExtensionContext): ExtensionRunner {
	const prototype = ExtensionRunner.prototype as unknown as { assertActive(): void };
	const { assertActive } = prototype;
	const asked: unknown[] = [];
	prototype.assertActive = function () {
		asked.push(this);
		assertActive.call(this);
	};
	try {
		void ctx.cwd;
	} finally {
		prototype.assertActive = assertActive;
	}
	if (asked[0] instanceof ExtensionRunner) return asked[0];
	throw new Error("This Pi does not let a command run tools. Ask the model to do it, or update pi-essentials.");
}

/** What a tool would have if the model called it now, under the id `callId`. */
export function asToolCall(
	ctx: ExtensionContext,
	callId: string,
): { ctx: ExtensionToolContext; prompt: BuildSystemPromptOptions } {
	const runner = runnerOf(ctx);
	return {
		ctx: runner.createToolContext(callId, undefined),
		prompt: runner.createCommandContext().getSystemPromptOptions(),
	};
}
