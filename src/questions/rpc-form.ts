/** The form for RPC clients, as select and input dialogs, a question at a time. */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { safeLine } from "../core/text.ts";
import type { Ending, Reply } from "./answers.ts";
import type { OpenForm } from "./ask.ts";
import { describeBounds, type FormItem, type FormOption } from "./items.ts";

const OTHER = "Other (type your own)";
const SKIP = "Skip";
/** An input method writes the wide commas. */
const AFTER_COMMA = /(?<=[,，、])(?!\d{3})/;

/** Rows count from 0; the one past the last choice is Other. No rows and no text is an empty reply. */
interface Picks {
	rows: number[];
	text: string;
}

export async function showRpcForm(ui: ExtensionUIContext, { sheet, asker, signal }: OpenForm): Promise<Ending> {
	for (const [index, reply] of sheet.replies.entries()) {
		const progress = sheet.replies.length > 1 ? `(${index + 1}/${sheet.replies.length}) ` : "";
		const { header, question } = reply.item;
		const title = [asker && `${asker} asks: `, progress, header && `[${header}] `, question].join("");
		let problem = "";
		while (!reply.closed) {
			const picks = await askOnce(ui, reply.item, problem + title, signal);
			if (!picks) return signal.aborted ? "interrupted" : "cancelled";
			const fault = faultOf(reply.item, picks);
			if (fault) problem = `${fault}\n\n`;
			else record(reply, picks);
		}
	}
	return "submitted";
}

/** Undefined when a dialog is dismissed. */
async function askOnce(
	ui: ExtensionUIContext,
	item: FormItem,
	title: string,
	signal: AbortSignal,
): Promise<Picks | undefined> {
	const previews = item.choices.map(({ label, preview }) => preview && `${label}:\n${preview}`);
	const page = (...more: string[]): string => [title, item.context, ...previews, ...more].filter(Boolean).join("\n\n");
	const input = (text: string, hint: string) => trimmedReply(ui.input(text, hint, { signal }));
	const rows = rowsOf(item);
	if (item.choices.length === 0) {
		const text = await input(page(), "Type your answer, or leave it blank");
		return text === undefined ? undefined : { rows: [], text };
	}
	const how = `Choose ${describeBounds(item)}, by number. Blank ${item.min === 0 ? "chooses none" : "skips"}.`;
	const example = item.other ? "1, 2, or your own words" : "1, 2";
	const line = item.multi
		? await input(page(rows.join("\n"), how), example)
		: await trimmedReply(ui.select(page(), [...rows, SKIP], { signal }));
	if (line === undefined) return undefined;
	const picks = readPicks(item, line);
	if (!item.other || !picks.rows.includes(item.choices.length)) return picks;
	const text = picks.text || (await input(title, "Type your answer"));
	if (text === undefined) return undefined;
	// A blank Other keeps its row, which is a fault, and so brings the choices back.
	return { rows: picks.rows.filter((row) => !text || row !== item.choices.length), text };
}

/** The reply as text. Pi passes on whatever JSON value the client sent. */
async function trimmedReply(dialog: Promise<unknown>): Promise<string | undefined> {
	const value = await dialog;
	return value == null ? undefined : String(value).trim();
}

function rowsOf({ choices, other }: FormItem): string[] {
	const describe = ({ label, recommended, description }: FormOption): string =>
		`${label}${recommended ? " (recommended)" : ""}${description && ` — ${safeLine(description)}`}`;
	return [...choices.map(describe), ...(other ? [OTHER] : [])].map((text, row) => `${row + 1}. ${text}`);
}

/** Reads a row as it was offered, or numbers and labels between commas; from the first other words on, it is text. */
function readPicks(item: FormItem, line: string): Picks {
	const offered = rowsOf(item).indexOf(line);
	if (offered >= 0) return { rows: [offered], text: "" };
	if (line === SKIP && !item.multi) return { rows: [], text: "" };
	// A label may hold a comma, and so may "1,000 users".
	const parts = item.multi && !rowsNamed(item, line) ? line.split(AFTER_COMMA) : [line];
	const rows = new Set<number>();
	for (const [index, part] of parts.entries()) {
		const named = rowsNamed(item, parts.length > 1 ? part.replace(/[,，、]$/, "").trim() : part);
		if (!named) return { rows: [...rows], text: parts.slice(index).join("").trim() };
		for (const row of named) rows.add(row);
	}
	return { rows: [...rows], text: "" };
}

function rowsNamed({ choices, multi }: FormItem, part: string): number[] | undefined {
	const labelled = choices.findIndex(({ label }) => label.toLowerCase() === part.toLowerCase());
	const numbered = rowsNumbered(part);
	// Where labels are numbers too, the input dialog asked for row numbers, while a select has no such prompt.
	if (multi && numbered) return numbered;
	return labelled >= 0 ? [labelled] : numbered;
}

/** The rows in text that holds only numbers, which may be full-width. */
function rowsNumbered(part: string): number[] | undefined {
	const plain = part.normalize("NFKC");
	if (!/^[-\d\s.;]*$/.test(plain)) return undefined;
	const numbers = plain.match(/[^\s;]+/g) ?? [];
	return numbers.map((number) => Number(number) - 1);
}

function faultOf(item: FormItem, { rows, text }: Picks): string | undefined {
	const { choices, other, min, max } = item;
	const numbers = `Use the numbers from 1 to ${choices.length + Number(other)}.`;
	if (other && rows.includes(choices.length)) return "Other needs your own words.";
	if (rows.some((row) => !choices[row])) return `There is no such option. ${numbers}`;
	if (text && !other) return `This question takes no typed answer. ${numbers}`;
	const count = rows.length + Number(text !== "");
	if (count > 0 && (count < min || count > max)) return `You chose ${count}; choose ${describeBounds(item)}.`;
	return undefined;
}

function record(reply: Reply, { rows, text }: Picks): void {
	reply.chosen = new Set(rows.flatMap((row) => reply.item.choices[row] ?? []));
	reply.text = text;
	reply.typed = text !== "";
	reply.closed = rows.length > 0 || text || reply.item.min === 0 ? "confirmed" : "skipped";
}
