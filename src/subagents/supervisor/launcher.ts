/** Sets lanes going, and hands their results to the call that waits or, in the background, to the mailbox. */
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Report } from "../results/details.ts";
import type { Mailbox } from "../results/mailbox.ts";
import { headline, receipt, reportOn, roster } from "../results/report.ts";
import type { SubagentCall } from "./call.ts";
import { type LaneServices, runLane } from "./lane.ts";

export class Launcher {
	private readonly services: LaneServices;
	private readonly mailbox: Mailbox;
	/** Everything that still uses the session, which must end before it does. */
	private readonly unfinished = new Set<Promise<unknown>>();

	constructor(services: LaneServices, mailbox: Mailbox) {
		this.services = services;
		this.mailbox = mailbox;
	}

	/** `message` resumes a child in place of its first task. */
	async launch(lanes: Child[][], call: SubagentCall, background = false, message?: string): Promise<Report> {
		const children = lanes.flat();
		const { ctx, caller, signal } = call;
		// Print and JSON mode end with the turn, and a child cannot be woken.
		if (background && ctx.hasUI && !caller && !signal?.aborted) {
			this.inBackground(lanes, call, message);
			const ids = children.map(({ id }) => id).join(", ");
			return receipt(children, `Started ${ids}. The result arrives after your turn ends; do not poll for it.`);
		}
		const interrupt = (): void => void this.services.fleet.cancel(children, "It was interrupted.");
		signal?.addEventListener("abort", interrupt);
		if (signal?.aborted) interrupt();
		const stopShowing = this.showProgress(children, call);
		try {
			const running = this.run(lanes, call, message);
			return await (caller ? this.lendSlot(caller, running) : running);
		} finally {
			stopShowing();
			signal?.removeEventListener("abort", interrupt);
		}
	}

	inBackground(lanes: Child[][], origin: Origin, message?: string): void {
		const runs = lanes.flat().map(({ run }) => run);
		this.track(this.run(lanes, origin, message).then((result) => this.mailbox.post(result, runs)));
	}

	/** Resolves when every lane has ended and its result is posted. */
	async settled(): Promise<void> {
		await Promise.allSettled(this.unfinished);
	}

	private async run(lanes: Child[][], origin: Origin, message?: string): Promise<Report> {
		const { fleet, budget } = this.services;
		const running = lanes.map((lane) => {
			const ending = runLane(lane, origin, this.services, message).finally(() => {
				for (const { run } of lane) run.lane = undefined;
				budget.refund(lane.filter(({ started }) => !started).length);
				fleet.changed();
			});
			for (const { run } of lane) run.lane = ending;
			return this.track(ending);
		});
		fleet.changed();
		await Promise.all(running);
		return reportOn(lanes, this.services.limits().maxOutputBytes);
	}

	/** A child that waits for its own children gives up its slot meanwhile, or they might never get one. */
	private async lendSlot(caller: Child, work: Promise<Report>): Promise<Report> {
		const { fleet, slots } = this.services;
		slots.free(caller);
		const result = await work;
		if (!fleet.active.some((other) => other.descendsFrom(caller))) await slots.take(caller);
		return result;
	}

	/** Updates the call's card when a child's status changes. Returns how to stop. */
	private showProgress(children: Child[], { onUpdate }: SubagentCall): () => void {
		let shown = "";
		return this.services.fleet.watchThrottled(() => {
			const states = children.map(({ run }) => run.status).join();
			if (states !== shown) onUpdate?.(roster(children, children.map(headline).join("\n")));
			shown = states;
		});
	}

	private track<T>(work: Promise<T>): Promise<T> {
		const forget = (): void => void this.unfinished.delete(work);
		this.unfinished.add(work);
		work.then(forget, forget);
		return work;
	}
}
