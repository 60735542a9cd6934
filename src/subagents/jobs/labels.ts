/** What a job is called in a list. Parallel tasks are often one template with a word changed, and that word is the name. */
import { safeLine, shorten } from "../../core/text.ts";

const MAX_LABEL_CHARS = 100;
/** Tasks that start alike for this long are told apart by what follows. */
const ALIKE_CHARS = 12;
/** A longer run without a space is not a word: Chinese, say. */
const MAX_WORD_CHARS = 60;
/** A label such as `2` gets the word before it too. */
const MIN_LABEL_CHARS = 3;

interface Named {
	task: string;
	description?: string;
	label?: string;
}

const asLabel = (text: string): string => shorten(safeLine(text.slice(0, 1000)), MAX_LABEL_CHARS);

export function labelOf({ description, label, task }: Named): string {
	return asLabel(description ?? label ?? task);
}

/** How many characters all of `texts` share, where `at` gives the nth character from one end. */
function sharedLength(texts: string[], at: (text: string, n: number) => string | undefined): number {
	const [first = ""] = texts;
	let length = 0;
	while (length < first.length && texts.every((text) => at(text, length) === at(first, length))) length++;
	return length;
}

function wordStart(text: string, index: number): number {
	const before = text.slice(Math.max(0, index - MAX_WORD_CHARS), index);
	const space = before.search(/[\s\u3000-\u9fff][^\s\u3000-\u9fff]*$/);
	if (space < 0) return index <= MAX_WORD_CHARS ? 0 : index;
	return index - before.length + space + 1;
}

function wordEnd(text: string, index: number): number {
	const rest = text.slice(index, index + MAX_WORD_CHARS);
	return index + Math.max(0, rest.search(/[.,:;]?(\s|$)|[\u3000-\u9fff]/));
}

/** Each text without the start and the end that all of them share. */
function differingParts(texts: string[]): string[] {
	const start = sharedLength(texts, (text, n) => text[n]);
	const end = sharedLength(texts, (text, n) => text.at(-1 - n));
	return texts.map((text) => {
		const from = wordStart(text, start);
		const to = wordEnd(text, Math.max(start, text.length - end));
		return text.slice(to - from < MIN_LABEL_CHARS ? wordStart(text, Math.max(0, from - 1)) : from, to);
	});
}

/** Gives each job the part of its task that sets it apart from the jobs that start as it does. */
export function labelSiblings(jobs: Named[]): void {
	const unnamed = jobs.filter(({ description }) => !description);
	for (const alike of Map.groupBy(unnamed, ({ task }) => task.slice(0, ALIKE_CHARS)).values()) {
		const tasks = alike.map(({ task }) => task);
		if (new Set(tasks).size === 1) continue;
		const parts = differingParts(tasks);
		for (const [index, job] of alike.entries()) job.label = asLabel(parts[index] ?? "") || undefined;
	}
}
