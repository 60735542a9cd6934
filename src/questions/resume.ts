/** Questions that were open when Pi stopped: finding them in the session, and asking them again. */
import { type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../core/args.ts";
import type { Outcome } from "./answers.ts";
import { DECLARATION, LATE_ANSWERS, prepareArguments } from "./arguments.ts";
import type { Queue } from "./queue.ts";

export interface OpenCall {
	call: ToolCall;
	earlier?: Outcome;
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
			const earlier = latest.get(call.id) as Outcome | undefined;
			return !earlier || earlier.interrupted ? [{ call, earlier }] : [];
		});
	}
	return [];
}

/** Each form's answers are stored as it closes. The model goes on after the last, unless all were cancelled. */
export async function askAgain(pi: ExtensionAPI, ctx: ExtensionContext, queue: Queue, calls: OpenCall[]) {
	// A new message from the user withdraws the offer, which would otherwise hold up every later form.
	const withdrawn = new AbortController();
	pi.on("input", () => withdrawn.abort());
	let submitted = false;
	for (const [index, { call, earlier }] of calls.entries()) {
		const prepared = { ...call, arguments: prepareArguments(call.arguments) };
		const { questions } = validateToolArguments(DECLARATION, prepared);
		const { text, details } = await queue.askForModel(ctx, {
			id: call.id,
			questions,
			earlier,
			signal: withdrawn.signal,
		});
		if (details.interrupted) return;
		submitted ||= !details.cancelled;
		const content = `Your interrupted ${call.name} call ("${details.questions[0]}") was shown again:\n${text}`;
		pi.sendMessage(
			{ customType: LATE_ANSWERS, content, display: true, details: { ...details, toolCallId: call.id } },
			{ triggerTurn: submitted && index === calls.length - 1, deliverAs: "followUp" },
		);
	}
}
