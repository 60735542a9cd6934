/** Keeps each child's state in the parent's session, and brings the children back from there after a restart. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { attempt, ToolError } from "../../core/errors.ts";
import { shorten } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import { lastPatchOf } from "../isolation/patches.ts";
import type { SavedWork } from "../isolation/save.ts";
import type { Job } from "../jobs/jobs.ts";
import { CHILD_ENTRY } from "../tool.ts";
import { Child } from "./child.ts";
import { Conversation, type ConversationLink } from "./conversation.ts";
import { Run } from "./run.ts";

/** Once a child has started, its whole task is in its conversation. */
const MAX_TASK_CHARS = 500;
const MAX_FILES = 100;

/** A child's newest record is the one that counts. */
interface ChildRecord extends Pick<Child, "number" | "work" | "openCopy" | "completedTodo"> {
	parent?: number;
	previous?: number;
	/** The agent and the model are looked up again when the child is resumed. */
	job: Omit<Job, "agent" | "model"> & { agent: string; model: Pick<Job["model"], "provider" | "id"> };
	run: Pick<
		Run,
		"status" | "reason" | "output" | "preview" | "evidence" | "notes" | "turns" | "firstMessage" | "owedTo"
	>;
	reasonSummary?: string;
	elapsedMs?: number;
	conversation: ConversationLink;
}

const FORMAT = new Format<ChildRecord>(1);

function toRecord(child: Child): ChildRecord {
	const { number, parent, previous, job, run, work, openCopy, completedTodo, conversation } = child;
	const task = child.started ? shorten(job.task, MAX_TASK_CHARS) : job.task;
	const { status, reason, output, preview, notes, turns, firstMessage, owedTo } = run;
	const { provider, id } = job.model;
	const evidence = { ...run.evidence, files: run.evidence.files.slice(0, MAX_FILES), diff: "" };
	return {
		number,
		parent: parent?.number,
		previous: previous?.number,
		job: { ...job, task, agent: job.agent.name, model: { provider, id } },
		run: { status, reason, output, preview, evidence, notes, turns, firstMessage, owedTo },
		reasonSummary: run.reasonSummary === reason ? undefined : run.reasonSummary,
		elapsedMs: run.active ? undefined : Math.round(run.elapsedMs),
		work,
		openCopy,
		completedTodo,
		conversation: conversation.toLink(),
	};
}

/** The child's saved work. If a crash left its copy open, that is the patch which the next start made of it. */
function workOf({ work, openCopy }: ChildRecord): SavedWork | undefined {
	const recovered = openCopy ? attempt(() => lastPatchOf(openCopy)) : undefined;
	if (!openCopy || !recovered) return work;
	return { name: openCopy, ...recovered, files: recovered.changes.map(({ path }) => path), ignored: [] };
}

function toRun({ run: saved, reasonSummary, elapsedMs, conversation }: ChildRecord): Run {
	const { status, reason = status, ...rest } = saved;
	const run = Object.assign(new Run(saved.firstMessage), rest);
	const when = conversation.started ? "while it worked" : "before it started";
	if (status === "queued" || status === "running") run.end("interrupted", `Pi ended ${when}.`);
	else if (status === "done") run.end(status);
	else run.end(status, new ToolError(reason, reasonSummary ?? reason));
	return elapsedMs ? Object.assign(run, { startedAt: 0, endedAt: elapsedMs }) : run;
}

function toChild(record: ChildRecord, ctx: ExtensionContext, earlier: Map<number | undefined, Child>): Child {
	const agent = { name: record.job.agent, description: "", prompt: "", tools: [], deniedTools: [] };
	const job = { ...record.job, agent, model: record.job.model as Job["model"] };
	const conversation = new Conversation(ctx.sessionManager.getSessionFile() !== undefined, record.conversation);
	const child = new Child(record.number, job, { cwd: job.cwd ?? ctx.cwd }, earlier.get(record.parent), conversation);
	child.previous = earlier.get(record.previous);
	child.run = toRun(record);
	child.work = workOf(record);
	child.completedTodo = record.completedTodo;
	return child;
}

/** The children of every branch of a session, oldest first. None is running. */
export function restoreChildren(ctx: ExtensionContext): Child[] {
	const entries = ctx.sessionManager.getEntries();
	const records = new Map<number, ChildRecord>();
	for (const entry of entries) {
		const record = entry.type === "custom" && entry.customType === CHILD_ENTRY && FORMAT.tryOpen(entry.data);
		if (record) records.set(record.number, structuredClone(record));
	}
	const children = new Map<number | undefined, Child>();
	for (const [number, record] of records) children.set(number, toChild(record, ctx, children));
	const byId = new Map<string | undefined, Child>([...children.values()].map((child) => [child.id, child]));
	for (const entry of entries) if (entry.type === "usage") byId.get(entry.note)?.count(entry.usage);
	return [...children.values()];
}

export class Records {
	private readonly pi: ExtensionAPI;
	private readonly written = new WeakMap<Child, string>();

	constructor(pi: ExtensionAPI) {
		this.pi = pi;
	}

	/** Writes the record of each child that has changed. */
	save(...children: Child[]): void {
		for (const child of children) {
			const text = JSON.stringify(FORMAT.stamp(toRecord(child)));
			if (this.written.get(child) === text) continue;
			this.written.set(child, text);
			// Pi reports a session that it cannot write, and the child's work is worth more than its record.
			attempt(() => this.pi.appendEntry(CHILD_ENTRY, JSON.parse(text)));
		}
	}
}
