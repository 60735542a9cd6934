/** Gives a running session a past. Pi hands extensions its real session manager, but promises only the reading half. */
import type { Message } from "@earendil-works/pi-ai";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";

/** Unlike messages that a hook adds to each request, these are compacted with the rest. */
export function appendHistory({ sessionManager }: Pick<ExtensionContext, "sessionManager">, history: Message[]): void {
	if (!(sessionManager instanceof SessionManager)) {
		throw new Error(
			'This Pi cannot be given a history. Update pi-essentials, or set subagents.runner to "in-process".',
		);
	}
	for (const message of history) sessionManager.appendMessage(message);
}
