/** Keeps a child current with its runner's events, and charges what it uses to the parent's session. */
import type { Message, Usage } from "@earendil-works/pi-ai";
import type { AgentSessionEvent } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import { SUBMIT } from "../jobs/output-schema.ts";
import { rejectAnswer } from "./ending.ts";
import type { Services } from "./services.ts";

function charge(child: Child, { budget }: Services, provider: string, model: string, usage?: Usage): void {
	if (!usage?.totalTokens) return;
	child.count(usage);
	budget.charge(child.id, provider, model, usage);
}

function recordMessage(child: Child, message: Message, services: Services): void {
	const { run, inbox } = child;
	const isUnsent = message.role === "assistant" && message.stopReason === "aborted" && message.content.length === 0;
	if (!isUnsent) child.conversation.add(message);
	if (message.role === "user") {
		const seen = inbox.indexOf(textOf(message.content));
		if (seen >= 0) inbox.splice(seen, 1);
		run.outputIsStale = run.output !== undefined;
		// From its first message on, it can be resumed after a crash.
		if (run.turns === 0) services.records.save(child);
	} else if (message.role === "assistant") {
		run.streaming = "";
		if (!isUnsent) run.turns++;
		charge(child, services, message.provider, message.model, message.usage);
	} else if (message.role === "toolResult" && message.toolName === SUBMIT && message.isError) {
		rejectAnswer(run, textOf(message.content));
	}
}

export function recordEvent(child: Child, event: AgentSessionEvent, services: Services): void {
	const { run, job } = child;
	if (event.type === "message_update" && event.assistantMessageEvent.type === "text_delta") {
		run.streaming += event.assistantMessageEvent.delta;
	} else if (event.type === "message_end") {
		// A child has no extensions of its own, so it has no custom messages.
		recordMessage(child, event.message as Message, services);
	} else if (event.type === "compaction_end") {
		charge(child, services, job.model.provider, job.model.id, event.result?.usage);
	} else {
		return;
	}
	services.fleet.changed();
}
