/** Finds the questions that were open when Pi stopped. */
import type { ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../core/args.ts";
import type { FormOutcome } from "./answers.ts";
import { DECLARATION, LATE_ANSWERS } from "./schema.ts";

export interface OpenCall {
	call: ToolCall;
	earlier?: FormOutcome;
}

/**
 * The calls of the last turn that the user never finished. After a quit such a call has a result marked `interrupted`;
 * after a crash it has none. Only the end of the session is read.
 */
export function openCalls(session: ExtensionContext["sessionManager"]): OpenCall[] {
	const latest = new Map<unknown, unknown>();
	for (let entry = session.getLeafEntry(); entry; entry = session.getEntry(entry.parentId ?? "")) {
		if (entry.type === "custom_message" && entry.customType === LATE_ANSWERS && isRecord(entry.details)) {
			latest.set(entry.details.toolCallId, entry.details);
		}
		if (entry.type !== "message") continue;
		const { message } = entry;
		if (message.role === "user") break;
		if (message.role === "toolResult" && !latest.has(message.toolCallId)) {
			latest.set(message.toolCallId, message.details ?? {});
		}
		// The abort can leave a failed reply after the results.
		if (message.role !== "assistant" || ["aborted", "error"].includes(message.stopReason)) continue;
		return message.content.flatMap((call) => {
			if (call.type !== "toolCall" || call.name !== DECLARATION.name) return [];
			const earlier = latest.get(call.id) as FormOutcome | undefined;
			return !earlier || earlier.interrupted ? [{ call, earlier }] : [];
		});
	}
	return [];
}
