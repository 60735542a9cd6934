/** Restates the open tasks to the model, inside turns that happen anyway. It never starts one. */
import type { ContextWithSystemEvent, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hasOpen, type Tasks } from "./list.ts";
import { restatement, type StaleCause } from "./report.ts";
import { ENTRY_TYPE } from "./schema.ts";
import { replay, wholeBranch } from "./storage.ts";

type Messages = ContextWithSystemEvent["messages"];

const note = (content: string) => ({ customType: ENTRY_TYPE, content, display: false });

/** `messages` with `text` at `timestamp`, the moment of their compaction, but never between a call and its result. */
export function afterCompaction(messages: Messages, timestamp: number, text: string): Messages {
	const start = messages.findIndex(({ role }) => role === "compactionSummary");
	const later = messages.findIndex(
		(message, index) => index > start && message.timestamp >= timestamp && message.role !== "toolResult",
	);
	return messages.toSpliced(later < 0 ? messages.length : later, 0, { role: "custom", timestamp, ...note(text) });
}

function compactionNote(ctx: ExtensionContext): string | undefined {
	const branch = wholeBranch(ctx.sessionManager);
	const end = branch.findLastIndex(({ type }) => type === "compaction");
	const { tasks } = replay(branch.slice(0, end + 1)).list;
	return hasOpen(tasks) ? restatement(tasks, "compaction") : undefined;
}

/**
 * Pi can compact between two requests of a run, where a stored message would come a turn late or start one. So this
 * note is put into each request instead, with the same text at the same place, which keeps the provider's cache.
 */
export function restateAfterCompaction(pi: ExtensionAPI): void {
	let latest: { timestamp: number; text: string | undefined } | undefined;
	pi.on("context_with_system", ({ messages }, ctx) => {
		const timestamp = messages.find(({ role }) => role === "compactionSummary")?.timestamp;
		if (timestamp === undefined) return undefined;
		if (latest?.timestamp !== timestamp) latest = { timestamp, text: compactionNote(ctx) };
		return latest.text ? { messages: afterCompaction(messages, timestamp, latest.text) } : undefined;
	});
}

/** Restates the list once, with the next prompt or at the end of the running turn. Returns how to call that off. */
export function restateSoon(pi: ExtensionAPI, currentTasks: () => Tasks, cause: StaleCause): () => void {
	const cancel = (): void => {
		for (const unsubscribe of subscriptions.splice(0)) unsubscribe();
	};
	const take = () => {
		cancel();
		return note(restatement(currentTasks(), cause));
	};
	// Only while one is due: a `turn_end` handler makes Pi rebuild the context at every turn.
	const subscriptions = [
		pi.on("before_agent_start", () => ({ message: take() })),
		pi.on("turn_end", ({ entries }) => ({ entries: [...entries, { type: "custom_message", ...take() }] })),
	];
	return cancel;
}
