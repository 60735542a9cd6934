/** Sets lanes going, and hands their results to the call that waits or, in the background, to the mailbox. */
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Run } from "../children/run.ts";
import type { Report } from "../results/details.ts";
import type { Mailbox } from "../results/mailbox.ts";
import { headline, receipt, reportOn, roster } from "../results/report.ts";
import type { SubagentCall } from "./call.ts";
import { type LaneServices, runLane } from "./lane.ts";

/** A lane that has been set going. */
interface Started {
	lane: Child[];
	ending: Promise<void>;
}

/** A call of the main agent that waits for its children, and could stop waiting. */
interface WaitingCall {
	children: Child[];
	detach(): void;
}

const idsOf = (children: Child[]): string => children.map(({ id }) => id).join(", ");

function backgroundReceipt(children: Child[], cause: string, notice: string): Report {
	return receipt(children, `${cause} Each result arrives by itself; do not poll for it.`, notice);
}

export class Launcher {
	private readonly services: LaneServices;
	private readonly mailbox: Mailbox;
	/** Everything that still uses the session, which must end before it does. */
	private readonly unfinished = new Set<Promise<unknown>>();
	private readonly waiting = new Set<WaitingCall>();
	/** The runs that ended because the main agent's latest turn was aborted. */
	private aborted: Run[] = [];

	constructor(services: LaneServices, mailbox: Mailbox) {
		this.services = services;
		this.mailbox = mailbox;
		services.pi.on("agent_start", () => {
			this.aborted = [];
		});
	}

	/** `message` is what a resumed child is told. */
	async launch(lanes: Child[][], call: SubagentCall, background = false, message?: string): Promise<Report> {
		const children = lanes.flat();
		// Print and JSON mode end with the turn, and a child cannot be woken.
		const canDetach = call.ctx.hasUI && !call.caller;
		if (background && canDetach && !call.signal?.aborted) {
			this.inBackground(lanes, call, message);
			return backgroundReceipt(children, `Started ${idsOf(children)} in the background.`, `started ${idsOf(children)}`);
		}
		const runs = children.map(({ run }) => run);
		// If Pi dies before the call returns, the next one delivers these results.
		if (!call.caller) this.mailbox.expect(runs);
		const started = this.start(lanes, call, message);
		if ((await this.waitFor(started, call, canDetach)) === "ended") {
			for (const run of runs) run.owedTo = undefined;
			this.services.records.save(...children);
			return reportOn(lanes, this.services.limits().maxOutputBytes);
		}
		this.postWhenEnded(started);
		return backgroundReceipt(children, `The user sent ${idsOf(children)} to the background.`, "sent to the background");
	}

	inBackground(lanes: Child[][], origin: Origin, message?: string): void {
		this.mailbox.expect(lanes.flat().map(({ run }) => run));
		this.postWhenEnded(this.start(lanes, origin, message));
	}

	/** The calls that wait for `child`, or all that wait. */
	waitingFor(child?: Child): WaitingCall[] {
		const holds = (own: Child): boolean => !child || child === own || child.descendsFrom(own);
		return [...this.waiting].filter(({ children }) => children.some(holds));
	}

	/** Interrupts every child, and resolves when each lane has ended and its result is posted. */
	async close(): Promise<void> {
		const { fleet, records } = this.services;
		// Pi aborts its turn before it says that the session is closing, so that looked like Esc.
		const cutOff = fleet.children.filter(({ run }) => this.aborted.includes(run));
		for (const { run } of cutOff) run.status = "interrupted";
		records.save(...cutOff);
		// Newest first, as a child that ends cancels its own.
		void fleet.cancel(fleet.active.toReversed(), "Its session was closed or reloaded.", "interrupted");
		await Promise.allSettled(this.unfinished);
	}

	private start(lanes: Child[][], origin: Origin, message?: string): Started[] {
		const { fleet, records } = this.services;
		records.save(...lanes.flat());
		const started = lanes.map((lane) => {
			const ending = runLane(lane, origin, this.services, message).finally(() => {
				for (const { run, conversation } of lane) {
					run.lane = undefined;
					conversation.release();
				}
				records.save(...lane);
				fleet.changed();
			});
			for (const { run } of lane) run.lane = ending;
			return { lane, ending: this.track(ending) };
		});
		fleet.changed();
		return started;
	}

	private postWhenEnded(started: Started[]): void {
		for (const { lane, ending } of started) this.track(ending.then(() => this.mailbox.post(lane)));
	}

	private async waitFor(started: Started[], call: SubagentCall, canDetach: boolean): Promise<"ended" | "detached"> {
		const { signal, caller } = call;
		const children = started.flatMap(({ lane }) => lane);
		const { promise: detached, resolve } = Promise.withResolvers<"detached">();
		const waitingCall = { children, detach: () => resolve("detached") };
		if (canDetach) this.waiting.add(waitingCall);
		const interrupt = (): void => {
			if (!caller) this.aborted.push(...children.map(({ run }) => run).filter(({ active }) => active));
			void this.services.fleet.cancel(children, "It was interrupted.");
		};
		signal?.addEventListener("abort", interrupt);
		if (signal?.aborted) interrupt();
		const stopShowing = this.showProgress(children, call);
		try {
			const endings = Promise.all(started.map(({ ending }) => ending));
			const ended = caller ? this.lendSlot(caller, endings) : endings;
			return await Promise.race([detached, ended.then(() => "ended" as const)]);
		} finally {
			this.waiting.delete(waitingCall);
			stopShowing();
			signal?.removeEventListener("abort", interrupt);
		}
	}

	/** A child that waits for its own children gives up its slot meanwhile, or they might never get one. */
	private async lendSlot(caller: Child, work: Promise<unknown>): Promise<void> {
		const { fleet, slots } = this.services;
		slots.free(caller);
		await work;
		if (!fleet.active.some((other) => other.descendsFrom(caller))) await slots.take(caller);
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
