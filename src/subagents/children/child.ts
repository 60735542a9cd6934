/** One child: what it was asked, its conversation so far, and how it ended. */
import type { AssistantMessage, Message, Usage } from "@earendil-works/pi-ai";
import { fieldsIn } from "../../core/args.ts";
import { advisedError } from "../../core/errors.ts";
import { safeLine, textOf } from "../../core/text.ts";
import type { SavedWork } from "../isolation/save.ts";
import type { Job } from "../jobs/jobs.ts";
import type { Place } from "../tools/place.ts";
import { Conversation } from "./conversation.ts";
import { Run } from "./run.ts";

/** `read src/app.ts`: a tool's name and the start of its first text argument. */
export function describeCall(name: string, args: unknown): string {
	const subject = Object.values(fieldsIn(args)).find((value) => typeof value === "string");
	return safeLine(`${name} ${subject?.slice(0, 200) ?? ""}`);
}

const LAST_CALLS = 5;
export const LATER_REPORT = "(After a further message:)";

/** The replies with which a model ended its work. A steer or a failed check makes it end more than once. */
export function reportsIn(replies: AssistantMessage[]): string[] {
	const isFinal = ({ stopReason, content }: AssistantMessage): boolean =>
		stopReason !== "error" && !content.some(({ type }) => type === "toolCall");
	return replies
		.filter(isFinal)
		.map(({ content }) => textOf(content))
		.filter((text) => text.trim());
}

export class Child {
	readonly id: string;
	readonly number: number;
	/** Resuming the child may change its model and check. */
	job: Job;
	/** The child that started it, if the main agent did not. */
	readonly parent: Child | undefined;
	/** The step before it, in a chain. */
	previous: Child | undefined;
	/** The folder that its job is for. An isolated child works in a copy of it. */
	home: Place;
	readonly conversation: Conversation;
	/** Steering messages that its model has not seen yet. */
	readonly inbox: string[] = [];
	run = new Run(0);
	/** The tools that it may call. */
	tools: string[] = [];
	/** Where it works. */
	place: Place;
	work: SavedWork | undefined;
	/** The name of the copy that holds its work, until that is saved as a patch. */
	openCopy: string | undefined;
	/** The text of the todo that applying its patch completed. */
	completedTodo: string | undefined;
	tokens = 0;
	cost = 0;
	/** Hands a steering message to the runner, while there is one. */
	deliver: ((text: string) => void) | undefined;

	constructor(number: number, job: Job, home: Place, parent?: Child, conversation = new Conversation()) {
		this.id = `${job.agent.name}#${number}`;
		this.number = number;
		this.job = job;
		this.parent = parent;
		this.conversation = conversation;
		this.home = home;
		this.place = home;
	}

	/** Its own messages, without what it was forked from. Those of a child that has ended are read from disk. */
	get messages(): Message[] {
		return this.conversation.messages;
	}

	/** Whether it has been given its task. */
	get started(): boolean {
		return this.conversation.started;
	}

	/** What an active child is doing. */
	get activity(): string {
		const { status, calls, streaming, atCap } = this.run;
		if (status !== "running") return status;
		if (atCap) return "waiting for you";
		const call = [...calls].at(-1);
		if (call) return call.name === "ask_user_question" ? "waiting for you" : describeCall(call.name, call.args);
		return streaming ? "writing" : "thinking";
	}

	/** What it wrote itself: its reports if it is done, else all that it has said. */
	get words(): string {
		const { output, status, streaming, preview } = this.run;
		if (output !== undefined) return JSON.stringify(output);
		const { replies } = this;
		if (this.conversation.unreadable) return preview && `${preview}\n(${this.conversation.unreadable})`;
		if (status === "done") return reportsIn(replies).join(`\n\n${LATER_REPORT}\n`);
		const said = [...replies.map(({ content }) => textOf(content)), streaming];
		return said.filter((text) => text.trim()).join("\n\n");
	}

	/** Its {@link words}, and its last calls if it has not answered. */
	get answer(): string {
		const { run, words } = this;
		if (run.status === "done" || run.output !== undefined) return words;
		const calls = this.replies.flatMap(({ content }) => content.filter((part) => part.type === "toolCall"));
		const last = calls.slice(-LAST_CALLS).map((call) => describeCall(call.name, call.arguments));
		return [words, last.length > 0 && `Its last calls: ${last.join("; ")}`].filter(Boolean).join("\n\n");
	}

	/** Its model's replies in this run. */
	get replies(): AssistantMessage[] {
		return this.messages.slice(this.run.firstMessage).filter((message) => message.role === "assistant");
	}

	descendsFrom(ancestor: Child): boolean {
		return this.parent === ancestor || (this.parent?.descendsFrom(ancestor) ?? false);
	}

	count({ totalTokens, cost }: Usage): void {
		this.tokens += totalTokens;
		this.cost += cost.total;
	}

	steer(text: string): void {
		if (!this.run.active) throw advisedError(`${this.id} has ended (${this.run.status}).`, "Resume it instead.");
		this.inbox.push(text);
		this.deliver?.(text);
	}
}
