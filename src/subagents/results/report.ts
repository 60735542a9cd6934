/** What the parent is told about its children, within the output limits. */
import { limitOutput } from "../../core/output.ts";
import { plural } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { SavedWork } from "../isolation/save.ts";
import type { Outcome } from "../tool.ts";
import type { Report, Summary } from "./details.ts";
import { describeWork, MAX_LISTED_FILES } from "./patches.ts";

/** Bytes for each text: short ones stay whole, and long ones share what is left equally. */
export function shareBytes(sizes: readonly number[], each: number, total: number): number[] {
	const shares = sizes.map(() => 0);
	const shortestFirst = [...sizes.entries()].sort(([, a], [, b]) => a - b);
	let left = Math.max(0, total);
	for (const [rank, [index, size]] of shortestFirst.entries()) {
		const share = Math.min(size, each, Math.floor(left / (sizes.length - rank)));
		shares[index] = share;
		left -= share;
	}
	return shares;
}

function summarize(child: Child, work?: SavedWork): Summary {
	const { id, run, tokens, cost, job } = child;
	const note = run.active ? job.task : (work?.problem ?? run.reason ?? child.answer);
	const patch = work?.patch && plural(work.files.length, "file");
	const summary = { id, status: run.status, note: note.trimStart().slice(0, 200), tokens, cost, ms: run.elapsedMs };
	return { ...summary, patch, patchFile: work?.patch, changes: work?.changes.slice(0, MAX_LISTED_FILES) };
}

export function headline(child: Child): string {
	const { status, reason, turns } = child.run;
	if (status === "running") return `[${child.id} running] ${plural(turns, "turn")} so far; now ${child.activity}`;
	return `[${child.id} ${status}]${reason ? ` ${reason}` : ""}`;
}

interface Section {
	child: Child;
	head: string;
	answer: string;
	tail: string[];
	work?: SavedWork;
}

/** Of a chain, only the last answer and an unfinished step's text are shown: the others were handed on. */
function layOut(lane: Child[]): Section[] {
	const lastDone = lane.findLast(({ run }) => run.status === "done");
	const lastWorker = lane.findLast(({ work, run }) => work && !run.lane);
	return lane.map((child) => {
		const done = child.run.status === "done";
		const answer = done && child !== lastDone ? "" : child.answer;
		const work = child === lastWorker ? child.work : undefined;
		const head = headline(child) + (answer && !done ? "\nWhat it had so far:" : "");
		return { child, head, answer, work, tail: [...(work ? describeWork(child.id, work) : []), ...child.run.notes] };
	});
}

export async function reportOn(lanes: Child[][], maxOutputBytes: number): Promise<Report> {
	const parts = lanes.flatMap(layOut);
	const frame = parts.map(({ head, tail }) => [head, "", ...tail].join("\n")).join("\n\n");
	const sizes = parts.map(({ answer }) => Buffer.byteLength(answer));
	const shares = shareBytes(sizes, maxOutputBytes, 2 * maxOutputBytes - Buffer.byteLength(frame));
	const sections: string[] = [];
	const children: Outcome[] = [];
	for (const [index, { child, head, answer, tail, work }] of parts.entries()) {
		const { id, run } = child;
		const { text, file } = await limitOutput(answer, `${id}.${run.output ? "json" : "md"}`, shares[index]);
		sections.push([head, text, ...tail].filter(Boolean).join("\n"));
		const changes = { patch: work?.patch, changedFiles: work?.files };
		children.push({ id, status: run.status, answer: text, output: run.output, error: run.reason, file, ...changes });
	}
	const { text } = await limitOutput(sections.join("\n\n"), "subagents.md", 2 * maxOutputBytes);
	return {
		content: [{ type: "text", text }],
		details: { children: parts.map(({ child, work }) => summarize(child, work)) },
		// The round trip drops the fields that are not set, which JSON has no value for.
		structuredContent: JSON.parse(JSON.stringify({ children })),
		isError: lanes.every((lane) => lane.at(-1)?.run.status !== "done"),
	};
}

/** A line for each child, for a call that does not wait for answers. */
export function roster(children: Child[], text: string): Report {
	return {
		content: [{ type: "text", text }],
		details: { children: children.map((child) => summarize(child)) },
		structuredContent: { children: children.map(({ id, run }) => ({ id, status: run.status })) },
	};
}

/** Its card shows the text: the children's lines would stay in the transcript long after they were true. */
export function receipt(children: Child[], text: string): Report {
	return { ...roster(children, text), details: { children: [] } };
}
