/** A session's children, and word of every change to them. */
import { EventEmitter } from "node:events";
import type { Child } from "./child.ts";

const BURST_MS = 100;

export class Fleet {
	readonly children: Child[] = [];
	private dialogOpen = false;
	private readonly news = new EventEmitter().setMaxListeners(0);

	get active(): Child[] {
		return this.children.filter(({ run }) => run.active);
	}

	/** `id` is `scout#2`, `#2`, `2`, or an agent's name if only one child has it. */
	find(id: string | undefined, among = this.children): Child {
		const name = id?.trim().toLowerCase();
		const spellingsOf = (child: Child): string[] => [
			child.id,
			`#${child.number}`,
			`${child.number}`,
			child.job.agent.name,
		];
		const [child, second] = among.filter((one) => spellingsOf(one).some((spelling) => spelling.toLowerCase() === name));
		if (child && !second) return child;
		const problem = name && !second ? `There is no child "${name.slice(0, 80)}".` : "Name one child by its id.";
		const known = among.map((other) => other.id).join(", ");
		throw new Error(`${problem} ${known ? `Choose from ${known}.` : "None has run in this session."}`);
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

	setDialogOpen(open: boolean): void {
		this.dialogOpen = open;
		this.changed();
	}

	/** Pi does not say whose a dialog is, so any child in a tool call may be the one that it holds up. */
	waitsForUser(child: Child): boolean {
		const asks = ({ run }: Child): boolean =>
			run.atCap || [...run.calls].some(({ name }) => name === "ask_user_question");
		if (asks(child)) return true;
		if (child.run.calls.size === 0) return false;
		if (this.dialogOpen) return true;
		return this.active.some((other) => other.descendsFrom(child) && asks(other));
	}

	changed(): void {
		this.news.emit("change");
	}

	/** Returns how to stop watching. */
	watch(listener: () => void): () => void {
		this.news.on("change", listener);
		return () => void this.news.off("change", listener);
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
