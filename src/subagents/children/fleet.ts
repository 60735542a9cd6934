/** A session's children, and word of every change to them. */
import { advisedError, ToolError } from "../../core/errors.ts";
import { Watchers } from "../../core/watchers.ts";
import type { Child } from "./child.ts";

const BURST_MS = 100;

function spellingsOf({ id, number, job }: Child): string[] {
	return [id.toLowerCase(), `#${number}`, `${number}`, job.agent.name.toLowerCase()];
}

export class Fleet {
	readonly children: Child[] = [];
	private dialogOpen = false;
	private dialogsWait = false;
	private readonly watchers = new Watchers();
	/** Calls its listener at each change, and returns how to stop. */
	readonly watch = this.watchers.add;

	get active(): Child[] {
		return this.children.filter(({ run }) => run.active);
	}

	/** The children that `caller` may act on: a child has only its own, and the main agent all. */
	under(caller: Child | undefined): Child[] {
		return this.children.filter((child) => !caller || child.descendsFrom(caller));
	}

	/** `id` is `scout#2`, `#2`, `2`, or an agent's name if only one child has it. */
	find(id: string | undefined, among = this.children): Child {
		const name = id?.trim().toLowerCase() ?? "";
		const [child, second] = among.filter((one) => spellingsOf(one).includes(name));
		if (child && !second) return child;
		const known = among.map((other) => other.id).join(", ");
		const choices = known ? `Choose from ${known}.` : "None has run in this session.";
		if (name && !second) throw advisedError(`There is no child "${name.slice(0, 80)}".`, choices);
		throw new ToolError(`Name one child by its id. ${choices}`, "The call does not name one child.");
	}

	/** Stops children, and resolves once those that were running have saved their work. */
	async cancel(
		children: Child[],
		reason: string | Error,
		status: "cancelled" | "interrupted" = "cancelled",
	): Promise<void> {
		const lanes = children.filter(({ run }) => run.status === "running").map(({ run }) => run.lane);
		for (const { run } of children) run.end(status, reason);
		this.changed();
		await Promise.all(lanes);
	}

	/** Whether dialogs wait behind the one on screen, which may be the inspector. */
	setDialogsWait(wait: boolean): void {
		this.dialogsWait = wait;
		this.changed();
	}

	/** Whether a dialog other than the inspector is on screen. */
	setDialogOpen(open: boolean): void {
		this.dialogOpen = open;
		this.changed();
	}

	/** Whether the child may be waiting for the user. Pi does not say whose a dialog is, so any in a tool call counts. */
	waitsForUser(child: Child): boolean {
		const asks = ({ run }: Child): boolean =>
			run.atCap || [...run.calls].some(({ name }) => name === "ask_user_question");
		if (asks(child)) return true;
		if (child.run.calls.size === 0) return false;
		if (this.dialogOpen || this.dialogsWait) return true;
		return this.active.some((other) => other.descendsFrom(child) && asks(other));
	}

	changed(): void {
		this.watchers.notify();
	}

	/** {@link watch} for what is drawn: one call for a burst of changes. */
	watchThrottled(listener: () => void): () => void {
		let timer: NodeJS.Timeout | undefined;
		const unwatch = this.watch(() => {
			timer ??= setTimeout(() => {
				timer = undefined;
				listener();
			}, BURST_MS);
		});
		return () => {
			unwatch();
			clearTimeout(timer);
		};
	}
}
