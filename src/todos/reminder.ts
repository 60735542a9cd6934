/** Restates the open tasks to the model, inside turns that happen anyway. It never starts one. */
import type { ContextWithSystemEvent, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isOpen, type Tasks } from "./list.ts";
import { type Cause, restatement } from "./report.ts";
import { ENTRY_TYPE } from "./schema.ts";

type Messages = ContextWithSystemEvent["messages"];

const note = (content: string) => ({ customType: ENTRY_TYPE, content, display: false });

/**
 * `messages` with `text` at the moment of the compaction. Pi can compact between two requests of a run, where a stored
 * message would come a turn late or start one. So it is put into each request, always at the same place.
 */
export function afterCompaction(messages: Messages, text: string): Messages {
	const start = messages.findIndex(({ role }) => role === "compactionSummary");
	const timestamp = messages[start]?.timestamp;
	if (timestamp === undefined) return messages;
	const later = messages.findIndex(
		(message, index) => index > start && message.timestamp >= timestamp && message.role !== "toolResult",
	);
	return messages.toSpliced(later < 0 ? messages.length : later, 0, { role: "custom", timestamp, ...note(text) });
}

export class Reminder {
	private compactionNote: string | undefined;
	private subscriptions: (() => void)[] = [];
	private readonly pi: ExtensionAPI;
	private readonly currentTasks: () => Tasks;

	constructor(pi: ExtensionAPI, currentTasks: () => Tasks) {
		this.pi = pi;
		this.currentTasks = currentTasks;
		pi.on("context_with_system", ({ messages }) =>
			this.compactionNote ? { messages: afterCompaction(messages, this.compactionNote) } : undefined,
		);
	}

	/** Takes the tasks at the branch's latest compaction, if it has one. */
	setCompacted(tasks: Tasks | undefined): void {
		this.compactionNote = tasks && [...tasks.values()].some(isOpen) ? restatement(tasks, "compaction") : undefined;
	}

	/** Restates the list with the next prompt or at the end of the running turn. Without a cause, calls that off. */
	setDue(cause: Cause | undefined): void {
		for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe();
		if (!cause) return;
		const take = () => {
			this.setDue(undefined);
			return note(restatement(this.currentTasks(), cause));
		};
		// Only while one is due: a `turn_end` handler makes Pi rebuild the context at every turn.
		this.subscriptions = [
			this.pi.on("before_agent_start", () => ({ message: take() })),
			this.pi.on("turn_end", ({ entries }) => ({ entries: [...entries, { type: "custom_message", ...take() }] })),
		];
	}
}
