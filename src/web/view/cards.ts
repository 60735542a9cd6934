/** The two tools in the transcript. */
import type { Fields } from "../../core/args.ts";
import { safeLine } from "../../core/text.ts";
import { type CardBody, toolCard } from "../../ui/card.ts";
import type { Style } from "../../ui/frame.ts";
import type { Details } from "../call.ts";
import { SEARCH_ALIASES } from "../tools.ts";

const text = (value: unknown): string => (typeof value === "string" ? value : "");

/** What a fetch asks for, without the URL's scheme or password. */
export function fetchTarget({ url, cacheId, offset, find }: Fields): string {
	const address = text(url).replace(/^[\s<]*(https?:)?\/\//i, "");
	const page = address.replace(/^([^/?#]*:\/\/)?[^/?#]*@/, "$1") || text(cacheId);
	return [page, find && `find "${find}"`, Number(offset) > 0 && `from ${offset}`].filter(Boolean).join(" · ");
}

/** A card gets the arguments as the model wrote them, under any of their spellings. */
export function searchTarget(args: Fields): string {
	const [query, recency, domains] = (["query", "recency", "domains"] as const).map((name) =>
		[name, ...SEARCH_ALIASES[name]].map((spelling) => args[spelling]).find(Boolean),
	);
	return [`"${text(query)}"`, recency && `past ${recency}`, [domains].flat().join(" ")].filter(Boolean).join(" · ");
}

function result({ outcome, lines, notes }: Details, style: Style, more: string): CardBody {
	return {
		lines: [
			...lines.map((line) => style.fg("toolOutput", safeLine(line))),
			...notes.map((note) => style.fg("warning", safeLine(note))),
			style.fg("muted", safeLine(outcome)),
		],
		more,
	};
}

export const searchCard = toolCard<Details>({ title: "web_search", call: searchTarget, result });

export const fetchCard = toolCard<Details>({ title: "web_fetch", call: fetchTarget, result });
