/** Finds the addresses that a child cites without having fetched or found them. */
import type { Message, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import { textOf } from "../../core/text.ts";
import { SHELLS } from "../tools/place.ts";
import { withoutEvidence } from "./text.ts";

const MAX_URLS = 20;
const URL_IN_TEXT = /https?:\/\/(?:[^\s<>"'`\\|()[\]{}*，。、（）「」]|\([^\s()]{0,200}\)){1,2000}/gi;
/** An address that one of these was given is only text that the child wrote. */
const WRITING_TOOLS = ["edit", "write", "subagent", "ask_user_question", "web_search", "grep", "submit_result"];
/** So is one in a command that has none of these words, such as a commit's message. */
const DOWNLOADS = /\b(curl|wget|fetch|clone|gh|install|urlopen|requests|iwr|irm|Invoke-\w+)\b/i;

function urlsIn(text: string): string[] {
	return (text.match(URL_IN_TEXT) ?? []).map((url) => url.replace(/[.,;:!?]+$/, ""));
}

/** The same for every spelling of a page, and for every section of it. */
function keyOf(address: string): string | undefined {
	const url = URL.parse(address.includes("://") ? address : `https://${address}`);
	if (!url) return undefined;
	return url.host.replace(/^www\./, "") + url.pathname.replace(/\/+$/, "") + url.search;
}

function keysIn(text: string): string[] {
	return urlsIn(text).flatMap((url) => keyOf(url) ?? []);
}

/** The pages that a call fetched or turned up. One that failed vouches for none that it was asked for. */
function pagesSeen(call: ToolCall | undefined, { content, isError, toolName }: ToolResultMessage): string[] {
	const { url, command } = call?.arguments ?? {};
	const asked = keysIn(JSON.stringify(call?.arguments ?? {}));
	// Unlike an address in text, this one may lack its scheme.
	const fetched = keyOf(String(url ?? ""));
	if (fetched !== undefined) asked.push(fetched);
	const found = keysIn(withoutEvidence(textOf(content)));
	// A search for an address that does not exist repeats it in its result.
	const foundNothing = toolName === "web_search" && /^No results/m.test(textOf(content));
	if (isError || foundNothing) return found.filter((key) => !asked.includes(key));
	const fetches = SHELLS.includes(toolName) ? DOWNLOADS.test(String(command)) : !WRITING_TOOLS.includes(toolName);
	return fetches ? [...found, ...asked] : found;
}

function seenIn(messages: Message[]): string[] {
	const calls = new Map<string, ToolCall>();
	return messages.flatMap((message) => {
		if (message.role === "toolResult") return pagesSeen(calls.get(message.toolCallId), message);
		for (const part of message.role === "assistant" ? message.content : []) {
			if (part.type === "toolCall") calls.set(part.id, part);
		}
		return [];
	});
}

export function unseenUrls(answer: string, messages: Message[]): string[] {
	const cited = [...new Set(urlsIn(answer))];
	if (cited.length === 0) return [];
	const pages = seenIn(messages);
	// A page vouches for its site, and for itself without its query.
	const seen = new Set(pages.flatMap((key) => [key, key.split("?")[0], key.split("/")[0]]));
	const isUnseen = (key: string | undefined): boolean => key !== undefined && !seen.has(key);
	return cited.filter((url) => isUnseen(keyOf(url))).slice(0, MAX_URLS);
}
