/** Finds the addresses that a child cites without having fetched or found them. */
import type { Message } from "@earendil-works/pi-ai";
import { textOf } from "../../core/text.ts";
import { withoutEvidence } from "./text.ts";

const MAX_URLS = 20;
const URL_IN_TEXT = /https?:\/\/(?:[^\s<>"'`\\|()[\]{}*，。、（）「」]|\([^\s()]{0,200}\)){1,2000}/gi;
/** An address on this machine is a place to run something, not a source. */
const LOCAL_HOST = /^(localhost|127\.0\.0\.1|0\.0\.0\.0)$/;
/** An address that one of these was given is only text that the child wrote. */
const WRITING_TOOLS = ["edit", "write", "subagent", "ask_user_question", "web_search", "grep", "submit_result"];

function urlsIn(text: string): string[] {
	return (text.match(URL_IN_TEXT) ?? []).map((url) => url.replace(/[.,;:!?]+$/, ""));
}

/** The same for every spelling of a page, and for every section of it. */
function keyOf(address: string): string | undefined {
	const url = URL.parse(address.includes("://") ? address : `https://${address}`);
	if (!url || LOCAL_HOST.test(url.hostname)) return undefined;
	return url.host.replace(/^www\./, "") + url.pathname.replace(/\/+$/, "") + url.search;
}

/** The addresses in what tools returned, and those that a call was given and did not fail on. */
function seenIn(messages: Message[]): string[] {
	const results = messages.filter((message) => message.role === "toolResult").filter(({ isError }) => !isError);
	const succeeded = new Set(results.map(({ toolCallId }) => toolCallId));
	const calls = messages
		.flatMap((message) => (message.role === "assistant" ? message.content : []))
		.filter((part) => part.type === "toolCall")
		.filter(({ id, name }) => succeeded.has(id) && !WRITING_TOOLS.includes(name));
	return [
		...results.flatMap(({ content }) => urlsIn(withoutEvidence(textOf(content)))),
		...calls.flatMap((call) => urlsIn(JSON.stringify(call.arguments))),
		...calls.flatMap(({ arguments: { url } }) => (typeof url === "string" ? url : [])),
	];
}

export function unseenUrls(answer: string, messages: Message[]): string[] {
	const cited = [...new Set(urlsIn(answer))];
	if (cited.length === 0) return [];
	const pages = seenIn(messages).flatMap((url) => keyOf(url) ?? []);
	// A page vouches for its site, and for itself without its query.
	const seen = new Set(pages.flatMap((key) => [key, key.split("?")[0], key.split("/")[0]]));
	const isUnseen = (key: string | undefined): boolean => key !== undefined && !seen.has(key);
	return cited.filter((url) => isUnseen(keyOf(url))).slice(0, MAX_URLS);
}
