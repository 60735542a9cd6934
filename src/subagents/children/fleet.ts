/** A session's children, and what they share: the spawn budget and the slots to run in. */
import { EventEmitter } from "node:events";
import type { Config } from "../../core/config/schema.ts";
import type { Job } from "../jobs/jobs.ts";
import type { Parent } from "../tools/forward.ts";
import { Child } from "./child.ts";

const BURST_MS = 100;

/** Kept in the session, so that names stay unique and the budget holds across a reload. */
export interface Tally {
	lastNumber: number;
	spawned: number;
}

export class Fleet {
	readonly children: Child[] = [];
	readonly tally: Tally;
	private dialogOpen = false;
	private readonly config: () => Config["subagents"];
	private readonly news = new EventEmitter().setMaxListeners(0);
	private readonly holders = new Set<Child>();
	private readonly waiting = new Map<Child, () => void>();

	constructor(config: () => Config["subagents"], tally: Tally = { lastNumber: 0, spawned: 0 }) {
		this.config = config;
		this.tally = { lastNumber: tally.lastNumber, spawned: tally.spawned };
	}

	get limits(): Config["subagents"] {
		return this.config();
	}

	get active(): Child[] {
		return this.children.filter(({ run }) => run.active);
	}

	get budget(): string {
		return `${this.tally.spawned}/${this.limits.spawnBudget} spawned`;
	}

	/** Takes the whole call from the budget, or none of it. */
	spawn(lanes: Job[][], parent: Parent): Child[][] {
		const wanted = lanes.flat().length;
		const left = Math.max(0, this.limits.spawnBudget - this.tally.spawned);
		if (wanted > left) {
			throw new Error(
				`This session has ${left} of its ${this.limits.spawnBudget} children left, and the call needs ${wanted}. ` +
					"Resume an earlier child or do the work yourself; the user can raise subagents.spawnBudget.",
			);
		}
		this.tally.spawned += wanted;
		const spawned = lanes.map((jobs) => jobs.map((job) => new Child(++this.tally.lastNumber, job, parent)));
		this.children.push(...spawned.flat());
		return spawned;
	}

	/** `id` is `scout#2`, `#2`, `2`, or an agent's name if only one child has it. */
	find(id: string | undefined, among = this.children): Child {
		const name = id?.trim().toLowerCase();
		const [child, rival] = among.filter(({ id, number, job }) =>
			[id, `#${number}`, `${number}`, job.agent.name].some((spelling) => spelling.toLowerCase() === name),
		);
		if (child && !rival) return child;
		const problem = name && !rival ? `There is no child "${name.slice(0, 80)}".` : "Name one child by its id.";
		const known = among.map((other) => other.id).join(", ");
		throw new Error(`${problem} ${known ? `Choose from ${known}.` : "None has run since the session was loaded."}`);
	}

	/** Resolves when the child has a slot, or has ended without one. */
	takeSlot(child: Child): Promise<void> {
		const { signal } = child.run;
		if (signal.aborted) return Promise.resolve();
		return new Promise((resolve) => {
			const earlier = this.waiting.get(child);
			const proceed = (): void => {
				signal.removeEventListener("abort", proceed);
				this.waiting.delete(child);
				earlier?.();
				resolve();
			};
			signal.addEventListener("abort", proceed);
			this.waiting.set(child, proceed);
			this.fillSlots();
		});
	}

	freeSlot(child: Child): void {
		this.holders.delete(child);
		this.fillSlots();
	}

	/** A child that waits for its own children gives up its slot meanwhile, or they might never get one. */
	async lendSlot<T>(child: Child, work: Promise<T>): Promise<T> {
		this.freeSlot(child);
		const result = await work;
		if (!this.active.some((other) => other.descendsFrom(child))) await this.takeSlot(child);
		return result;
	}

	private fillSlots(): void {
		for (const [child, proceed] of this.waiting) {
			if (this.holders.size >= this.limits.maxConcurrency) return;
			this.holders.add(child);
			proceed();
		}
	}

	setDialogOpen(open: boolean): void {
		this.dialogOpen = open;
		this.changed();
	}

	/** Pi does not say whose a dialog is, so any child in a tool call may be the one that it holds up. */
	waitsForUser(child: Child): boolean {
		const asks = ({ run }: Child): boolean => [...run.calls].some(({ name }) => name === "ask_user_question");
		if (child.run.calls.size === 0) return false;
		if (this.dialogOpen || asks(child)) return true;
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
	watchCalmly(listener: () => void): () => void {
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
