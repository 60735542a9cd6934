/** What the parent is told about its children, within the output limits. */
import { limitOutput } from "../../core/output.ts";
import { plural, safeLine, shorten } from "../../core/text.ts";
import { type Child, LATER_REPORT } from "../children/child.ts";
import { evidenceLines, withoutForgedMarks } from "../evidence/text.ts";
import type { SavedWork } from "../isolation/save.ts";
import type { Job } from "../jobs/jobs.ts";
import { labelOf } from "../jobs/labels.ts";
import type { ChildOutcome } from "../tool.ts";
import type { Report, Summary } from "./details.ts";
import { describeState, describeWork, MAX_LISTED_FILES } from "./patches.ts";

/** A card keeps this much of an answer. The inspector has the rest. */
const MAX_CARD_CHARS = 4000;
const MAX_TASK_CHARS = 200;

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

function summarize(child: Child, answer: string, work?: SavedWork): Summary {
	const { id, run, tokens, cost, job } = child;
	return {
		id,
		status: run.status,
		label: labelOf(job),
		answer: shorten(answer, MAX_CARD_CHARS).replaceAll(LATER_REPORT, "---"),
		answerIsCut: answer.length > MAX_CARD_CHARS || undefined,
		isJson: run.output !== undefined || undefined,
		problem: work?.problem ?? run.reasonSummary,
		tokens,
		cost,
		ms: run.elapsedMs,
		patch: work?.patch && plural(work.files.length, "file"),
		patchFile: work?.patch,
		changes: work?.changes.slice(0, MAX_LISTED_FILES),
	};
}

export function headline(child: Child): string {
	const { status, reason, turns } = child.run;
	if (status === "running") return `[${child.id} running] ${plural(turns, "turn")} so far; now ${child.activity}`;
	return `[${child.id} ${status}]${reason ? ` ${reason}` : ""}`;
}

/** The start of the task, after the job's label if that says more. */
function describeTask(job: Job): string {
	const start = shorten(safeLine(job.task.slice(0, 1000)), MAX_TASK_CHARS);
	const label = labelOf(job);
	return (job.description ?? job.label) && !start.includes(label) ? `${label}: ${start}` : start;
}

/** A child's state, task and patch. */
export function statusLines(child: Child): string[] {
	const { job, work, run } = child;
	const lines = [headline(child), `  Task: ${describeTask(job)}`];
	if (work?.patch && !run.lane) {
		lines.push(`  Patch of ${plural(work.files.length, "file")}, ${describeState(work.patch)}: ${work.patch}`);
	}
	return lines;
}

/** One child's part of a result, before its answer is cut to size. It no longer depends on the child. */
export interface Section {
	head: string;
	answer: string;
	tail: string[];
	summary: Summary;
	outcome: ChildOutcome;
}

function outcomeOf({ id, run, job }: Child, work: SavedWork | undefined): ChildOutcome {
	const { files, commands, check, unseenUrls } = run.evidence;
	return {
		id,
		status: run.status,
		output: run.status === "done" ? run.output : undefined,
		error: run.reason,
		patch: work?.patch,
		changedFiles: job.isolated ? work?.files : files.map(({ path }) => path),
		commands,
		check: check && { command: check.command, exitCode: check.exitCode },
		unseenUrls,
	};
}

function sectionOf(child: Child, answer: string, work: SavedWork | undefined): Section {
	const { run, conversation } = child;
	const { evidence } = run;
	const isPartial = answer !== "" && run.status !== "done";
	const isCutOff = run.status === "interrupted" && !conversation.unreadable;
	const resumeHint = isCutOff ? ['It does not restart by itself. Action "resume" lets it go on.'] : [];
	return {
		head: withoutForgedMarks(headline(child)) + (isPartial ? "\nWhat it had so far:" : ""),
		answer: withoutForgedMarks(answer),
		tail: [...resumeHint, ...run.notes, ...evidenceLines(evidence), ...(work ? describeWork(child.id, work) : [])],
		summary: {
			...summarize(child, answer, work),
			fileCount: (work?.changes ?? evidence.files).length,
			evidence: { ...evidence, files: evidence.files.slice(0, MAX_LISTED_FILES) },
		},
		outcome: outcomeOf(child, work),
	};
}

/** Of a chain, only the last answer and an unfinished step's text are shown: the others were handed on. */
export function sectionsOf(lane: Child[]): Section[] {
	const lastDone = lane.findLast(({ run }) => run.status === "done");
	const lastWorker = lane.findLast(({ work, run }) => work && !run.lane);
	return lane.map((child) => {
		const wasHandedOn = child.run.status === "done" && child !== lastDone;
		return sectionOf(child, wasHandedOn ? "" : child.answer, child === lastWorker ? child.work : undefined);
	});
}

/** Joins sections into one result. An answer gets up to `maxOutputBytes`, and the whole twice that. */
export async function assemble(sections: Section[], maxOutputBytes: number): Promise<Report> {
	const frame = sections.map(({ head, tail }) => [head, "", ...tail].join("\n")).join("\n\n");
	const sizes = sections.map(({ answer }) => Buffer.byteLength(answer));
	const shares = shareBytes(sizes, maxOutputBytes, 2 * maxOutputBytes - Buffer.byteLength(frame));
	const texts: string[] = [];
	const children: ChildOutcome[] = [];
	for (const [index, { head, answer, tail, outcome }] of sections.entries()) {
		const name = `${outcome.id}.${outcome.output === undefined ? "md" : "json"}`;
		const { text, file } = await limitOutput(answer, name, shares[index]);
		texts.push([head, text, ...tail].filter(Boolean).join("\n"));
		children.push({ ...outcome, answer: text, file });
	}
	const { text } = await limitOutput(texts.join("\n\n"), "subagents.md", 2 * maxOutputBytes);
	return {
		content: [{ type: "text", text }],
		details: { children: sections.map(({ summary }) => summary) },
		// The round trip drops the fields that are not set, which JSON has no value for.
		structuredContent: JSON.parse(JSON.stringify({ children })),
	};
}

/** The result of a call. It is an error only if no lane reached its end. */
export async function reportOn(lanes: Child[][], maxOutputBytes: number): Promise<Report> {
	const isError = lanes.every((lane) => lane.at(-1)?.run.status !== "done");
	return { ...(await assemble(lanes.flatMap(sectionsOf), maxOutputBytes)), isError };
}

/** A line for each child, for a call that does not wait for answers. */
export function roster(children: Child[], text: string): Report {
	return {
		content: [{ type: "text", text }],
		details: { children: children.map((child) => summarize(child, child.run.preview)) },
		structuredContent: {
			children: children.map(({ id, job, run, work }) => ({
				id,
				task: describeTask(job),
				status: run.status,
				...(work?.patch && { patch: work.patch }),
			})),
		},
	};
}

/** Its card shows only `notice`: the children's lines would stay on screen long after they were true. */
export function receipt(children: Child[], text: string, notice?: string): Report {
	return { ...roster(children, text), details: { children: [], notice } };
}
