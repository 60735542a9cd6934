/** Decides, each time a child's model stops, whether the child has ended or must go on. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { textOf } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import { SUBMIT } from "./briefing.ts";

/** Pi's prompt resolves normally when the provider fails, so the last reply has to tell. */
function providerFailure(reply: AssistantMessage | undefined): string | undefined {
	if (!reply) return "Its model never replied.";
	if (reply.stopReason === "length") return "Its answer was cut off at the model's output limit.";
	const failed = reply.stopReason === "error" || reply.stopReason === "aborted";
	return failed ? `Its model failed: ${reply.errorMessage?.slice(0, 1000) ?? reply.stopReason}` : undefined;
}

/** Ends the child, or returns the prompt that it must go on with. */
export function conclude(child: Child): string | undefined {
	const { run, job, inbox } = child;
	const reply = child.messages.slice(run.firstMessage).findLast((message) => message.role === "assistant");
	const failure = run.output ? undefined : providerFailure(reply);
	if (failure) {
		run.end("failed", failure);
	} else if (inbox.length > 0) {
		return inbox.splice(0).join("\n\n");
	} else if (run.output || (!job.outputSchema && textOf(reply?.content ?? "").trim())) {
		run.end("done");
	} else if (job.outputSchema && !run.reminded) {
		run.reminded = true;
		return `Give your answer by calling ${SUBMIT}.`;
	} else {
		run.end("failed", job.outputSchema ? "It gave no answer that fits outputSchema." : "It ended without an answer.");
	}
	return undefined;
}
