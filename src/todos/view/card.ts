/** A call and its result in the transcript. */
import { type Fields, isRecord, looseList } from "../../core/args.ts";
import { plural, safeLine } from "../../core/text.ts";
import { type Card, toolCard } from "../../ui/card.ts";

const SHOWN_CHANGES = 3;
const SHOWN_NOTES = 2;

/** The card is drawn from the result's text, so that the session stores nothing twice. */
export interface Details {
	/** How many of the lines before the last are notes. */
	notes: number;
}

/** What a call is about: its ids, the text of its one new task, or how many tasks it brings. */
function subject(args: Fields): string {
	const items = looseList(args.items ?? args.todos ?? args.tasks ?? args.ids) ?? [args];
	const field = (name: string): unknown[] => items.map((item) => (isRecord(item) ? item[name] : item));
	const ids = field("id").filter((id) => typeof id === "number");
	if (args.action !== "create" && args.action !== "sync" && ids.length > 0) return `#${ids.join(" #")}`;
	if (items.length > 1) return plural(items.length, "task");
	const [content] = field("content");
	return typeof content === "string" ? content : "";
}

export const card: Card<Details> = {
	title: "todo",
	call: (args) => `${args.action ?? ""} ${subject(args)}`,
	result(details, style, text) {
		if (typeof details.notes !== "number") return undefined;
		const changes = text.split("\n");
		const progress = changes.pop() ?? "";
		const notes = changes.splice(changes.length - details.notes);
		const plain = (line: string): string => style.fg("toolOutput", safeLine(line));
		const noted = notes
			.slice(0, SHOWN_NOTES)
			.map((line) => style.fg(line.startsWith("Unblocked") ? "success" : "warning", safeLine(line)));
		const shown = changes.slice(0, SHOWN_CHANGES).map(plain);
		const more = [...changes.slice(SHOWN_CHANGES), ...notes.slice(SHOWN_NOTES)].join("\n");
		// A list that is cut goes last, where expanding continues it.
		return { lines: more ? [plain(progress), ...noted, ...shown] : [...shown, ...noted, plain(progress)], more };
	},
};

export const renderers = toolCard(card);
