/** Keeps each child's state in the parent's session, and brings the children back from there after a restart. */
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { shorten } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import type { Job } from "../jobs/jobs.ts";
import { CHILD_ENTRY } from "../tool.ts";
import { Child } from "./child.ts";
import { Conversation, type ConversationLink } from "./conversation.ts";
import { Run } from "./run.ts";

/** The whole task is in the child's conversation. */
const MAX_TASK_CHARS = 500;
const MAX_FILES = 100;

/** A child's newest record is the one that counts. */
interface ChildRecord extends Pick<Child, "number" | "work"> {
	parent?: number;
	/** The agent and the model are looked up again when the child is resumed. */
	job: Omit<Job, "agent" | "model"> & { agent: string; model: Pick<Job["model"], "provider" | "id"> };
	run: Pick<
		Run,
		"status" | "reason" | "output" | "preview" | "evidence" | "notes" | "turns" | "firstMessage" | "owedTo"
	>;
	elapsedMs?: number;
	conversation: ConversationLink;
}

const FORMAT = new Format<ChildRecord>(1);

function toRecord({ number, parent, job, run, work, conversation }: Child): ChildRecord {
	const { status, reason, output, preview, notes, turns, firstMessage, owedTo } = run;
	const { provider, id } = job.model;
	const evidence = { ...run.evidence, files: run.evidence.files.slice(0, MAX_FILES), diff: "" };
	return {
		number,
		parent: parent?.number,
		job: { ...job, task: shorten(job.task, MAX_TASK_CHARS), agent: job.agent.name, model: { provider, id } },
		run: { status, reason, output, preview, evidence, notes, turns, firstMessage, owedTo },
		elapsedMs: run.active ? undefined : Math.round(run.elapsedMs),
		work,
		conversation: conversation.toLink(),
	};
}

function toChild(record: ChildRecord, cwd: string, parent: Child | undefined): Child {
	const { job, run, elapsedMs, work } = record;
	const agent = { name: job.agent, description: "", prompt: "", tools: [], deniedTools: [] };
	const model = job.model as Job["model"];
	const conversation = Conversation.restore(record.conversation);
	const child = new Child(record.number, { ...job, agent, model }, { cwd: job.cwd ?? cwd }, parent, conversation);
	Object.assign(child, { work, run: new Run(run.firstMessage) });
	// A run that has ended keeps its own status.
	child.run.end("interrupted", "Pi ended while it worked.");
	const { status, reason } = child.run;
	const ending = elapsedMs === undefined ? { status, reason } : { startedAt: 0, endedAt: elapsedMs };
	Object.assign(child.run, run, ending);
	return child;
}

/** The children of every branch of a session, oldest first. None is running. */
export function restoreChildren(entries: SessionEntry[], cwd: string): Child[] {
	const records = new Map<number, ChildRecord>();
	for (const entry of entries) {
		const record = entry.type === "custom" && entry.customType === CHILD_ENTRY && FORMAT.tryOpen(entry.data);
		if (record) records.set(record.number, structuredClone(record));
	}
	const children = new Map<number | undefined, Child>();
	for (const [number, record] of records) children.set(number, toChild(record, cwd, children.get(record.parent)));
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
			try {
				this.pi.appendEntry(CHILD_ENTRY, JSON.parse(text));
			} catch {
				// Pi reports a session that it cannot write, and the child's work is worth more than its record.
			}
		}
	}
}
