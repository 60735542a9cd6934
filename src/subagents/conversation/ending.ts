/** Decides, each time a child's model stops, whether the child has answered, has failed or must go on. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { Fields } from "../../core/args.ts";
import { errorMessage, shorten, textOf } from "../../core/text.ts";
import { type Child, reportsIn } from "../children/child.ts";
import type { Run } from "../children/run.ts";
import { SUBMIT, validateAnswer } from "../jobs/output-schema.ts";
import { answerRule } from "./briefing.ts";

const MAX_REJECTED_ANSWERS = 3;

/** Counts an answer that does not fit `outputSchema`, and fails the run after too many. */
export function rejectAnswer(run: Run, cause: string): void {
	if (++run.rejectedResults < MAX_REJECTED_ANSWERS) return;
	run.end("failed", `Its answer did not fit outputSchema in ${run.rejectedResults} tries. ${shorten(cause, 500)}`);
}

/** How the provider failed, going by its last reply. Pi's prompt resolves normally even then. */
function providerFailure(reply: AssistantMessage | undefined): string | undefined {
	if (!reply) return "Its model never replied.";
	if (reply.stopReason === "length") return "Its answer was cut off at the model's output limit.";
	const failed = reply.stopReason === "error" || reply.stopReason === "aborted";
	return failed ? `Its model failed: ${shorten(reply.errorMessage ?? reply.stopReason, 1000)}` : undefined;
}

/** Takes the answer from a reply that should be JSON, fenced or not. Returns what to tell the child if it is not. */
function readJsonReply(child: Child, schema: Fields, reply: string): string | undefined {
	const { run } = child;
	const [, fenced] = /^```\w*\n(.*)\n```\s*$/ms.exec(reply) ?? [];
	try {
		run.output = validateAnswer(schema, JSON.parse(fenced ?? reply));
		run.outputIsStale = false;
		return undefined;
	} catch (error) {
		rejectAnswer(run, errorMessage(error));
		return `${shorten(errorMessage(error), 2000)}\n\n${answerRule(child)}`;
	}
}

/** Reminds the child once of an answer that it owes. An earlier answer stands if it gives no new one. */
function requireSubmission(child: Child): string | undefined {
	const { run } = child;
	if (run.output !== undefined && !run.outputIsStale) return undefined;
	if (!run.reminded) {
		run.reminded = true;
		return answerRule(child);
	}
	if (run.output === undefined) run.end("failed", "It gave no answer that fits outputSchema.");
	return undefined;
}

/** Returns the prompt that the child must go on with. With none, it has either answered or been ended. */
export function nextPrompt(child: Child): string | undefined {
	const { run, job, inbox, replies } = child;
	const failure = providerFailure(replies.at(-1));
	if (failure && run.active) {
		run.end("failed", failure);
		run.notes.push('It keeps its progress: action "resume" lets it go on, also with another "model".');
	}
	const last = child.messages.at(-1);
	if (last?.role === "toolResult" && (run.output === undefined || run.outputIsStale)) {
		// A gate or a tool can end the agent's turn, which for a child is its run.
		run.end("stopped", `${last.toolName} ended its work: ${shorten(textOf(last.content), 500)}`);
	}
	if (!run.active) return undefined;
	if (inbox.length > 0) return inbox.splice(0).join("\n\n");
	if (child.tools.includes(SUBMIT)) return requireSubmission(child);
	if (job.outputSchema) return readJsonReply(child, job.outputSchema, textOf(replies.at(-1)?.content ?? ""));
	if (reportsIn(replies).length === 0) run.end("failed", "It ended without an answer.");
	return undefined;
}
