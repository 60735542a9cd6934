/** Version 0.1 kept no record of a child. Only the text of its result ties its id to its patch. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../core/text.ts";
import { RESULT_MESSAGE } from "../tool.ts";

const OFFER = /^Patch, not applied: (.+)\nThe user can apply it with \/subagents apply (.+)$/gm;

function resultText(entry: SessionEntry): string {
	if (entry.type === "custom_message" && entry.customType === RESULT_MESSAGE) return textOf(entry.content);
	const message = entry.type === "message" ? entry.message : undefined;
	return message?.role === "toolResult" && message.toolName === "subagent" ? textOf(message.content) : "";
}

/** The newest patch that such a result offered under `id`. */
export function patchOfferedAs(id: string, entries: SessionEntry[]): string | undefined {
	const offers = entries.flatMap((entry) => [...resultText(entry).matchAll(OFFER)]);
	return offers.findLast(([, , offered]) => offered === id)?.[1];
}
