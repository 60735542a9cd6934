/** One child: what it was asked, its conversation so far, and how it ended. */
import type { Message, Usage } from "@earendil-works/pi-ai";
import { type Fields, isRecord } from "../../core/args.ts";
import { safeLine, textOf } from "../../core/text.ts";
import type { Job } from "../jobs/jobs.ts";
import type { Outcome } from "../tool.ts";
import type { Parent } from "../tools/forward.ts";
import type { Place } from "../tools/place.ts";
import type { SavedWork } from "../worktrees/worktree.ts";

export type Status = Outcome["status"];
type Ending = [status: "done"] | [status: Exclude<Status, "queued" | "running" | "done">, reason: string];

/** `read src/app.ts`: a tool's name and the start of its first text argument. */
export function describeCall(name: string, args: unknown): string {
	const subject = Object.values(isRecord(args) ? args : {}).find((value) => typeof value === "string");
	return safeLine(`${name} ${subject?.slice(0, 200) ?? ""}`);
}

/** What starts afresh when a child is resumed. */
export class Run {
	status: Status = "queued";
	/** Why it did not end well. */
	reason: string | undefined;
	/** Its answer under `outputSchema`. */
	output: Fields | undefined;
	turns = 0;
	rejectedResults = 0;
	/** It has been told once that it owes an answer under `outputSchema`. */
	reminded = false;
	/** The reply that is arriving. */
	streaming = "";
	readonly calls = new Set<{ name: string; args: unknown }>();
	/** Lines for the parent, such as what became of its todo. */
	readonly notes: string[] = [];
	startedAt: number | undefined;
	endedAt: number | undefined;
	/** Set until its lane has ended and saved its patch. */
	lane: Promise<void> | undefined;
	/** The model has read the outcome, so it needs no waking. */
	reported = false;
	readonly firstMessage: number;
	private readonly stopper = new AbortController();
	readonly signal = this.stopper.signal;

	constructor(firstMessage: number) {
		this.firstMessage = firstMessage;
	}

	get active(): boolean {
		return !this.signal.aborted;
	}

	get elapsedMs(): number {
		return this.startedAt === undefined ? 0 : (this.endedAt ?? performance.now()) - this.startedAt;
	}

	/** Stops whatever is still going. The first ending is the one that counts. */
	end(...[status, reason]: Ending): void {
		if (!this.active) return;
		this.status = status;
		this.reason = reason;
		this.endedAt = performance.now();
		this.stopper.abort();
	}
}

export class Child {
	readonly id: string;
	readonly number: number;
	readonly job: Job;
	readonly parent: Parent;
	/** Its own conversation, without what it was forked from. */
	readonly messages: Message[] = [];
	/** Steering messages that its model has not seen yet. */
	readonly inbox: string[] = [];
	run = new Run(0);
	tools: string[] = [];
	place: Place;
	work: SavedWork | undefined;
	tokens = 0;
	cost = 0;
	/** Hands a steering message to the runner, while there is one. */
	deliver: ((text: string) => void) | undefined;

	constructor(number: number, job: Job, parent: Parent) {
		this.id = `${job.agent.name}#${number}`;
		this.number = number;
		this.job = job;
		this.parent = parent;
		this.place = parent.child?.place ?? { cwd: parent.ctx.cwd };
	}

	get activity(): string {
		const { status, reason, calls, streaming } = this.run;
		if (status !== "running") return reason ?? status;
		const call = [...calls].at(-1);
		if (call) return call.name === "ask_user_question" ? "waiting for you" : describeCall(call.name, call.args);
		return streaming ? "writing" : "thinking";
	}

	/** Its last reply if it is done; else all that it has said, or failing that, done. */
	get answer(): string {
		const { output, status, firstMessage, streaming } = this.run;
		if (output) return JSON.stringify(output);
		const replies = this.messages.slice(firstMessage).filter((message) => message.role === "assistant");
		if (status === "done") return textOf(replies.at(-1)?.content ?? "");
		const said = [...replies.map(({ content }) => textOf(content)), streaming].filter((text) => text.trim());
		const calls = replies.flatMap(({ content }) => content.filter((part) => part.type === "toolCall")).slice(-5);
		const did = calls.map((call) => describeCall(call.name, call.arguments)).join("; ");
		return [...said, ...(did ? [`Its last calls: ${did}`] : [])].join("\n\n");
	}

	descendsFrom(ancestor: Child): boolean {
		return this.parent.child === ancestor || (this.parent.child?.descendsFrom(ancestor) ?? false);
	}

	count({ totalTokens, cost }: Usage): void {
		this.tokens += totalTokens;
		this.cost += cost.total;
	}

	steer(text: string): void {
		if (!this.run.active) throw new Error(`${this.id} has ended (${this.run.status}). Resume it instead.`);
		this.inbox.push(text);
		this.deliver?.(text);
	}
}
