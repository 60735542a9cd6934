/** What a session's children may use: how many there are, their cost and their tokens. It holds across a restart. */
import type { Usage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { abortable } from "../../core/abortable.ts";
import type { Config } from "../../core/config/schema.ts";
import { attempt, ToolError } from "../../core/errors.ts";
import { serialQueue } from "../../core/serial.ts";
import { plural } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import type { Choose } from "../../ui/dialogs.ts";

const TALLY_ENTRY = "essentials-subagents";
const USAGE_KIND = "subagent";
const SPENDING_CAPS = ["maxCost", "maxTokens"] as const;
const LIFT = "Lift the limit for this session";

export type Limits = Config["subagents"];
type Cap = "spawnBudget" | "maxCost" | "maxTokens";

interface BudgetLinks {
	limits(): Limits;
	ask: Choose;
	/** How many children have ended without starting. They are not counted. */
	unused(): number;
}

interface Tally {
	/** The number in the newest child's id. */
	lastNumber: number;
	/** With those that never started, if they have a record. */
	spawned: number;
	/** What the user allowed in place of a configured cap, with `null` for no limit. It lapses if they edit that cap. */
	raised?: Partial<Record<Cap, { configured: number; limit: number | null }>>;
}

const FORMAT = new Format<Tally>(1);

const AMOUNTS: Record<Cap, (amount: number) => string> = {
	spawnBudget: (count) => plural(count, "child", "children"),
	maxCost: (dollars) => `$${dollars.toFixed(dollars < 0.1 ? 3 : 2)}`,
	maxTokens: (count) => `${count.toLocaleString("en")} tokens`,
};

function savedTally(entries: SessionEntry[]): Tally {
	const entry = entries.findLast((entry) => entry.type === "custom" && entry.customType === TALLY_ENTRY);
	const saved = entry?.type === "custom" ? FORMAT.tryOpen(entry.data) : undefined;
	return saved ?? { lastNumber: 0, spawned: 0 };
}

export class Budget {
	private readonly pi: ExtensionAPI;
	private readonly links: BudgetLinks;
	private readonly tally: Tally;
	private readonly spent = { maxCost: 0, maxTokens: 0 };
	/** The configured caps that the user chose to keep. They are not asked about those again. */
	private readonly kept = new Map<Cap, number>();
	/** Children that reach a cap together wait for one answer. */
	private readonly inTurn = serialQueue();

	constructor(pi: ExtensionAPI, entries: SessionEntry[], links: BudgetLinks) {
		this.pi = pi;
		this.links = links;
		this.tally = savedTally(entries);
		for (const entry of entries) if (entry.type === "usage" && entry.kind === USAGE_KIND) this.count(entry.usage);
	}

	get summary(): string {
		const limit = this.limitOf("spawnBudget");
		return `${this.spawned}${limit === Infinity ? "" : `/${limit}`} spawned`;
	}

	/** {@link summary}, with what is used of each cap that is set. */
	get fullSummary(): string {
		const caps = SPENDING_CAPS.filter((cap) => this.limitOf(cap) < Infinity);
		const used = caps.map((cap) => [this.spent[cap], this.limitOf(cap)].map(AMOUNTS[cap]).join(" of "));
		return [this.summary, ...used].join(" · ");
	}

	/** The cap on cost or tokens that has been reached, if one has. */
	get reached(): "maxCost" | "maxTokens" | undefined {
		return SPENDING_CAPS.find((cap) => this.spent[cap] >= this.limitOf(cap));
	}

	/** Counts what a child used, and adds it to the session's totals. */
	charge(note: string, provider: string, model: string, usage: Usage): void {
		this.count(usage);
		attempt(() => this.pi.appendUsage({ kind: USAGE_KIND, provider, model, usage, note }));
	}

	/** Resolves once children may spend more, which can take the user's word. Else it rejects, naming the cap. */
	allowSpending(signal?: AbortSignal): Promise<void> {
		return this.decide(signal, async () => {
			for (let cap = this.reached; cap; cap = this.reached) {
				const [spent, limit] = [this.spent[cap], this.limitOf(cap)].map(AMOUNTS[cap]);
				const problem = `This session's children have used ${spent}, and the limit is ${limit} (subagents.${cap}).`;
				if (!(await this.raise(cap, problem, this.spent[cap], signal))) {
					const cure = "can raise it, there or with /subagents resume.";
					throw new ToolError(`${problem} Only the user ${cure}`, `${problem} You ${cure}`);
				}
			}
		});
	}

	/** Takes `wanted` children from the budget, or none. Resolves to the number for the first one's id. */
	take(wanted: number, signal?: AbortSignal): Promise<number> {
		return this.decide(signal, async () => {
			const { tally } = this;
			await this.makeRoom(wanted, signal);
			tally.spawned += wanted;
			tally.lastNumber += wanted;
			this.save();
			return tally.lastNumber - wanted + 1;
		});
	}

	/** Resolves once there is room for a child that was taken earlier, but never started. */
	takeAgain(signal?: AbortSignal): Promise<void> {
		return this.decide(signal, () => this.makeRoom(1, signal));
	}

	/** The user has asked for more work themselves, so their earlier "stop" no longer stands. */
	askAgain(): void {
		this.kept.clear();
	}

	private get spawned(): number {
		return this.tally.spawned - this.links.unused();
	}

	private async makeRoom(wanted: number, signal?: AbortSignal): Promise<void> {
		const limit = this.limitOf("spawnBudget");
		const left = Math.max(0, limit - this.spawned);
		const problem = `This session has ${left} of its ${limit} children left, and the call needs ${wanted}.`;
		if (wanted <= left || (await this.raise("spawnBudget", problem, this.spawned, signal, wanted))) return;
		throw new ToolError(
			`${problem} Resume an earlier child or do the work yourself. The user can raise subagents.spawnBudget.`,
			`${problem} You can raise subagents.spawnBudget.`,
		);
	}

	private limitOf(cap: Cap): number {
		const configured = this.links.limits()[cap] ?? Infinity;
		const raised = this.tally.raised?.[cap];
		return raised?.configured === configured ? (raised.limit ?? Infinity) : configured;
	}

	private decide<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
		const inTurn = this.inTurn(() => {
			signal?.throwIfAborted();
			return work();
		});
		return abortable(inTurn, signal);
	}

	/** Offers the configured amount once more on top of `used`. A cap of 0 is a plain no. */
	private async raise(cap: Cap, problem: string, used: number, signal?: AbortSignal, atLeast = 0): Promise<boolean> {
		const configured = this.links.limits()[cap];
		if (!configured || this.kept.get(cap) === configured) return false;
		const more = Math.max(configured, atLeast);
		const extend = `Allow ${AMOUNTS[cap](more)} more`;
		const options = [extend, LIFT, "Stop"];
		const answer = await this.links.ask({ title: "Let the subagents go on?", body: problem, options, signal });
		signal?.throwIfAborted();
		if (answer !== extend && answer !== LIFT) {
			this.kept.set(cap, configured);
			return false;
		}
		this.tally.raised = { ...this.tally.raised, [cap]: { configured, limit: answer === LIFT ? null : used + more } };
		this.save();
		return true;
	}

	private count({ cost, totalTokens }: Usage): void {
		this.spent.maxCost += cost.total;
		this.spent.maxTokens += totalTokens;
	}

	/** Pi reports a session that it cannot write. The counts in memory still hold until a reload. */
	private save(): void {
		attempt(() => this.pi.appendEntry(TALLY_ENTRY, FORMAT.stamp(this.tally)));
	}
}
