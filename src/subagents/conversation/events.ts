/** Keeps a child current with its runner's events, and charges what it uses to the parent's session. */
import type { Message, Usage } from "@earendil-works/pi-ai";
import type { AgentSessionEvent } from "@earendil-works/pi-coding-agent";
import { plural, textOf } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import { SUBMIT } from "./briefing.ts";
import type { Services } from "./services.ts";

const MAX_REJECTED_RESULTS = 3;

function charge(child: Child, { pi }: Services, provider: string, model: string, usage?: Usage): void {
	if (!usage?.totalTokens) return;
	child.count(usage);
	try {
		pi.appendUsage({ kind: "subagent", provider, model, usage, note: child.id });
	} catch {
		// Pi reports a session that it cannot write, and the child's answer is worth more than this entry.
	}
}

function recordMessage(child: Child, message: Message, services: Services): void {
	const { run, inbox } = child;
	child.messages.push(message);
	if (message.role === "user") {
		const seen = inbox.indexOf(textOf(message.content));
		if (seen >= 0) inbox.splice(seen, 1);
	} else if (message.role === "assistant") {
		run.streaming = "";
		run.turns++;
		charge(child, services, message.provider, message.model, message.usage);
	} else if (message.role === "toolResult" && message.toolName === SUBMIT && message.isError) {
		if (++run.rejectedResults < MAX_REJECTED_RESULTS) return;
		run.end(
			"failed",
			`Its answer did not fit outputSchema in ${run.rejectedResults} tries. ${textOf(message.content).slice(0, 500)}`,
		);
	}
}

export function recordEvent(child: Child, event: AgentSessionEvent, services: Services): void {
	const { run, job } = child;
	const { maxTurns } = services.limits();
	if (event.type === "message_update" && event.assistantMessageEvent.type === "text_delta") {
		run.streaming += event.assistantMessageEvent.delta;
	} else if (event.type === "message_end" && event.message.role !== "system") {
		// A child has no extensions of its own, so it has no custom messages.
		recordMessage(child, event.message as Message, services);
	} else if (event.type === "compaction_end") {
		charge(child, services, job.model.provider, job.model.id, event.result?.usage);
	} else if (event.type === "turn_end" && event.toolResults.length > 0 && run.turns >= maxTurns) {
		if (run.output) run.end("done");
		else run.end("stopped", `It reached the limit of ${plural(maxTurns, "turn")} (subagents.maxTurns).`);
	} else {
		return;
	}
	services.fleet.changed();
}
