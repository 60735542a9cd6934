/** What a forked child starts from. */
import type { Message } from "@earendil-works/pi-ai";
import { convertToLlm, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Child } from "../children/child.ts";

/** The caller's conversation, up to the reply that is delegating, whose calls have no results yet. */
export function forkedHistory(ctx: ExtensionContext, caller: Child | undefined): Message[] {
	const messages = caller
		? [...caller.inherited, ...caller.messages]
		: convertToLlm(ctx.sessionManager.buildSessionProjection().messages);
	const delegating = messages.findLastIndex(({ role }) => role === "assistant");
	return messages.slice(0, delegating).filter(({ role }) => role !== "system");
}
