/** The two tools in the transcript: one line that says what was asked and what was found. */
import type { Fields } from "../../core/args.ts";
import { plural, safeLine } from "../../core/text.ts";
import { type CardBody, toolCard } from "../../ui/card.ts";
import type { Style } from "../../ui/frame.ts";
import type { WebDetails } from "../call.ts";
import { fetchTool, SEARCH_ALIASES, searchTool } from "../tools.ts";

const SCHEME = /^[\s<]*(https?:)?\/\//i;
const USER_INFO = /^([^/?#]*:\/\/)?[^/?#]*@/;

const text = (value: unknown): string => (typeof value === "string" ? value.trim() : "");
const joined = (parts: unknown[]): string => parts.filter(Boolean).join(" · ");

/** What a fetch asks for, without the URL's scheme or password. */
export function fetchTarget({ url, cacheId, offset, find, prompt }: Fields): string {
	const address = text(url).replace(SCHEME, "").replace(USER_INFO, "$1");
	const wanted = text(find) || text(prompt);
	return joined([address || text(cacheId), wanted && `find "${wanted}"`, Number(offset) > 0 && `from ${offset}`]);
}

/** What a search asks for. A card gets the arguments as the model wrote them, under any of their spellings. */
export function searchTarget(args: Fields): string {
	const given = (name: keyof typeof SEARCH_ALIASES): unknown =>
		[name, ...SEARCH_ALIASES[name]].map((spelling) => args[spelling]).find(Boolean);
	const recency = given("recency");
	const period = recency && recency !== "any" && `past ${recency}`;
	const domains = [given("domains")].flat().join(" ").trim();
	return joined([`"${text(given("query"))}"`, period, domains, args.read === true && "read"]);
}

/** Sizes, providers and times are left to the panel. */
function result({ outcome, lines, notes }: WebDetails, style: Style): CardBody {
	const found = style.fg("muted", safeLine(lines.join(", ") || outcome));
	const warning = notes.length > 0 ? style.fg("warning", `${plural(notes.length, "note")} · `) : "";
	return { afterCall: style.fg("muted", "→ ") + warning + found, lines: [], expandsToText: true };
}

export const searchCard = toolCard<WebDetails>({
	title: "web_search",
	call: searchTarget,
	prepare: searchTool.prepareArguments,
	result,
});

export const fetchCard = toolCard<WebDetails>({
	title: "web_fetch",
	call: fetchTarget,
	prepare: fetchTool.prepareArguments,
	result,
});
