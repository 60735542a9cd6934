/** How many children a session may start. The count is kept in the session, so it holds across a reload. */
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Config } from "../../core/config/schema.ts";
import { Format } from "../../core/versioned.ts";

const TALLY_ENTRY = "essentials-subagents";

export type Limits = Config["subagents"];

interface Tally {
	/** The number in the newest child's id. */
	lastNumber: number;
	spawned: number;
}

const FORMAT = new Format<Tally>(1);

function savedTally(entries: SessionEntry[]): Tally {
	const entry = entries.findLast((entry) => entry.type === "custom" && entry.customType === TALLY_ENTRY);
	const saved = entry?.type === "custom" ? FORMAT.tryOpen(entry.data) : undefined;
	return saved ?? { lastNumber: 0, spawned: 0 };
}

export class Budget {
	private readonly pi: ExtensionAPI;
	private readonly limits: () => Limits;
	private readonly tally: Tally;

	constructor(pi: ExtensionAPI, limits: () => Limits, entries: SessionEntry[]) {
		this.pi = pi;
		this.limits = limits;
		this.tally = savedTally(entries);
	}

	get summary(): string {
		return `${this.tally.spawned}/${this.limits().spawnBudget} spawned`;
	}

	/** Takes `wanted` children from the budget, or none. Returns the number for the first one's id. */
	take(wanted: number): number {
		const { spawnBudget } = this.limits();
		const left = Math.max(0, spawnBudget - this.tally.spawned);
		if (wanted > left) {
			throw new Error(
				`This session has ${left} of its ${spawnBudget} children left, and the call needs ${wanted}. ` +
					"Resume an earlier child or do the work yourself; the user can raise subagents.spawnBudget.",
			);
		}
		const first = this.tally.lastNumber + 1;
		this.tally.spawned += wanted;
		this.tally.lastNumber += wanted;
		this.save();
		return first;
	}

	/** Gives back children that never started. */
	refund(unused: number): void {
		if (unused === 0) return;
		this.tally.spawned -= unused;
		this.save();
	}

	private save(): void {
		try {
			this.pi.appendEntry(TALLY_ENTRY, FORMAT.stamp(this.tally));
		} catch {
			// Pi reports a session that it cannot write. The tally in memory still holds until a reload.
		}
	}
}
