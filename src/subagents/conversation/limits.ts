/** Holds one run to its turns, its time and the session's caps. */
import { formatDuration, plural } from "../../core/text.ts";
import type { Limits } from "../children/budget.ts";
import type { Child } from "../children/child.ts";
import type { Services } from "./services.ts";

const WARN_AT_TURNS = 3;
const WARN_AT_MS = 3 * 60_000;
/** Of a short time limit, the part that is left at the warning. */
const WARN_AT_SHARE = 0.25;

export class RunLimits {
	private readonly child: Child;
	private readonly services: Pick<Services, "fleet" | "budget">;
	private readonly limits: Pick<Limits, "maxTurns" | "timeoutMs">;
	private readonly unwatch: () => void;
	private usedMs = 0;
	/** Absent while the child waits for the user, which is not its time. */
	private counting: { since: number; timer: NodeJS.Timeout } | undefined;

	/** Starts the clock. */
	constructor(child: Child, services: RunLimits["services"], limits: RunLimits["limits"]) {
		this.child = child;
		this.services = services;
		const { maxTurns = Infinity, timeoutMs = Infinity } = child.job.agent;
		this.limits = { maxTurns: Math.min(maxTurns, limits.maxTurns), timeoutMs: Math.min(timeoutMs, limits.timeoutMs) };
		this.unwatch = services.fleet.watch(() => this.updateClock());
		this.updateClock();
	}

	/** Stops the child unless it may make another request. At a cap, that waits for the user's word. */
	async beforeRequest(): Promise<void> {
		const { run } = this.child;
		const { budget, fleet } = this.services;
		const { maxTurns } = this.limits;
		if (run.turns >= maxTurns) {
			run.end("stopped", `It reached the limit of ${plural(maxTurns, "turn")} (${this.sourceOf("maxTurns")}).`);
		}
		if (!run.active || !budget.reached) return;
		run.atCap = true;
		fleet.changed();
		await budget.allowSpending(run.signal).catch((error) => run.end("stopped", error));
		run.atCap = false;
		fleet.changed();
	}

	/** Call it as a tool's result goes back, when the child is sure to have another turn. It warns once. */
	warnIfNearEnd(): void {
		const { run, deliver } = this.child;
		const left = this.littleLeft();
		if (!left || run.warned) return;
		run.warned = true;
		deliver?.(`You have ${left} left before you are stopped. Finish now, and report what is done and what is not.`);
	}

	close(): void {
		this.unwatch();
		clearTimeout(this.counting?.timer);
	}

	private sourceOf(limit: keyof RunLimits["limits"]): string {
		return this.child.job.agent[limit] === this.limits[limit] ? `${limit} in its agent's file` : `subagents.${limit}`;
	}

	private littleLeft(): string | undefined {
		const { maxTurns, timeoutMs } = this.limits;
		const turns = maxTurns - this.child.run.turns;
		if (turns > 0 && turns <= Math.min(WARN_AT_TURNS, maxTurns / 2)) return plural(turns, "turn");
		if (this.leftMs <= Math.min(WARN_AT_MS, timeoutMs * WARN_AT_SHARE)) return formatDuration(this.leftMs);
		return undefined;
	}

	private get leftMs(): number {
		const sinceMs = this.counting ? performance.now() - this.counting.since : 0;
		return Math.max(0, this.limits.timeoutMs - this.usedMs - sinceMs);
	}

	private updateClock(): void {
		const { child, counting } = this;
		if (!this.services.fleet.waitsForUser(child)) {
			this.counting ??= { since: performance.now(), timer: setTimeout(() => this.expire(), this.leftMs) };
		} else if (counting) {
			clearTimeout(counting.timer);
			this.usedMs += performance.now() - counting.since;
			this.counting = undefined;
		}
	}

	private expire(): void {
		const limit = formatDuration(this.limits.timeoutMs);
		this.child.run.end("stopped", `It reached the time limit of ${limit} (${this.sourceOf("timeoutMs")}).`);
	}
}
