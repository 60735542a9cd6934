/** A session's subagents: starts them, carries out actions on them, and gets their results to the parent. */
import type { Message } from "@earendil-works/pi-ai";
import {
	type AgentToolUpdateCallback,
	type BuildSystemPromptOptions,
	convertToLlm,
	type ExtensionContext,
	type ExtensionToolContext,
} from "@earendil-works/pi-coding-agent";
import type { TodosFeature } from "../core/contracts.ts";
import { type Host, tell } from "../core/host.ts";
import type { Panel } from "../ui/panel.ts";
import { type Child, Run } from "./children/child.ts";
import { Fleet, type Tally } from "./children/fleet.ts";
import { type LaneServices, runLane } from "./children/lane.ts";
import type { Agent } from "./jobs/agents.ts";
import { checkTask, type Job, planLanes } from "./jobs/jobs.ts";
import { Mailbox } from "./results/mailbox.ts";
import { headline, type Report, receipt, report, roster } from "./results/report.ts";
import type { Arguments } from "./tool.ts";
import { Forwarder } from "./tools/forward.ts";
import { FleetScreen } from "./view/screen.ts";

const TALLY_ENTRY = "essentials-subagents";

export interface Call {
	ctx: ExtensionToolContext;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback;
	custom: Agent[];
	prompt?: BuildSystemPromptOptions;
}

function savedTally({ sessionManager }: ExtensionContext): Tally | undefined {
	const entry = sessionManager
		.getEntries()
		.findLast((entry) => entry.type === "custom" && entry.customType === TALLY_ENTRY);
	const saved = entry?.type === "custom" ? (entry.data as Tally & { version: number }) : undefined;
	return saved?.version === 1 ? saved : undefined;
}

/** The caller's conversation, up to the reply that is delegating, whose calls have no results yet. */
function forkedHistory(ctx: ExtensionContext, caller: Child | undefined): Message[] {
	const messages = caller
		? [...(caller.job.fork ? caller.parent.history : []), ...caller.messages]
		: convertToLlm(ctx.sessionManager.buildSessionProjection().messages);
	const delegating = messages.findLastIndex(({ role }) => role === "assistant");
	return messages.slice(0, delegating).filter(({ role }) => role !== "system");
}

/** Updates the call's card when a child's status changes. Returns how to stop. */
function showProgress(fleet: Fleet, children: Child[], { onUpdate }: Call): () => void {
	let shown = "";
	return fleet.watchCalmly(() => {
		const states = children.map(({ run }) => run.status).join();
		if (states !== shown) onUpdate?.(roster(children, children.map(headline).join("\n")));
		shown = states;
	});
}

export class Supervisor {
	readonly fleet: Fleet;
	readonly forwarder: Forwarder;
	readonly screen: FleetScreen;
	private readonly services: LaneServices;
	private readonly mailbox: Mailbox;
	private readonly ctx: ExtensionContext;
	/** Everything that still uses the session, which must end before it does. */
	private readonly unfinished = new Set<Promise<unknown>>();

	constructor(host: Host, ctx: ExtensionContext, panel: Panel, todos: () => TodosFeature | undefined) {
		this.ctx = ctx;
		this.fleet = new Fleet(() => host.config.subagents, savedTally(ctx));
		this.forwarder = new Forwarder(host);
		this.services = { pi: host.pi, fleet: this.fleet, forwarder: this.forwarder, todos };
		this.mailbox = new Mailbox(host.pi, ctx, this.forwarder);
		this.screen = new FleetScreen(host.pi, ctx, panel, this);
	}

	async execute(args: Arguments, call: Call): Promise<Report> {
		const caller = this.forwarder.caller;
		if (caller && !caller.tools.includes("subagent"))
			throw new Error("A subagent cannot delegate. Do the work yourself.");
		if (args.action) return this.act(args, call, caller);
		if (args.id) throw new Error('"id" needs an "action": status, steer, cancel or resume.');
		const { ctx, custom, prompt } = call;
		const model = caller?.job.model ?? ctx.model;
		if (!model) throw new Error("No model is selected. The user can choose one with /model.");
		const jobs = planLanes(args, {
			custom,
			model,
			maxParallel: this.fleet.limits.maxParallel,
			thinking: caller ? caller.job.thinking : ctx.thinkingLevel,
			available: () => ctx.modelRegistry.getAvailable(),
		});
		await this.checkTodos(jobs.flat(), caller);
		const history = jobs.flat().some(({ fork }) => fork) ? forkedHistory(ctx, caller) : [];
		const lanes = this.fleet.spawn(jobs, { ctx, child: caller, prompt, history });
		this.saveTally();
		return this.launch(lanes, args.background, call, caller);
	}

	/** Gives a child that has ended more to do. Its result goes to the main agent. */
	resumeInBackground(child: Child, message: string): void {
		this.reopen(child);
		this.inBackground([[child]], message);
	}

	/** Stops children, and resolves once those that were running have saved their work. */
	async cancel(children: Child[], reason: string): Promise<void> {
		const lanes = children.map(({ run }) => (run.status === "running" ? run.lane : undefined));
		for (const { run } of children) run.end("cancelled", reason);
		this.fleet.changed();
		await Promise.all(lanes);
	}

	async shutDown(): Promise<void> {
		const cutShort = this.fleet.children.filter(({ run }) => run.lane);
		this.mailbox.close();
		this.screen.close();
		await this.cancel(this.fleet.active, "Its session was closed or reloaded.");
		await Promise.allSettled(this.unfinished);
		for (const patch of new Set(cutShort.flatMap(({ work }) => work?.patch ?? []))) {
			tell(this.ctx, `A stopped subagent's work is in ${patch}. /subagents apply lists it.`);
		}
	}

	private async act({ action, id, task, background }: Arguments, call: Call, caller?: Child): Promise<Report> {
		const own = this.fleet.children.filter((child) => !caller || child.descendsFrom(caller));
		if (action === "status" && (!id || id === "all")) {
			return roster(own, [...own.map(headline), this.fleet.budget].join("\n"));
		}
		const all = action === "cancel" && id === "all";
		const children = all ? own.filter(({ run }) => run.active) : [this.fleet.find(id, own)];
		const [child] = children;
		if (!child) return roster([], "No child is running.");
		if (action === "steer") {
			child.steer(checkTask(task));
			return receipt(children, `${child.id} will read that before its next step.`);
		}
		if (action === "resume") {
			const message = checkTask(task);
			this.reopen(child);
			return this.launch([[child]], background, call, caller, message);
		}
		if (action === "cancel") await this.cancel(children, "Its parent cancelled it.");
		for (const { run } of children) run.reported ||= !caller && !run.lane;
		const lanes = children.map((one) => [one]);
		return { ...(await report(lanes, this.fleet.limits.maxOutputBytes)), isError: false };
	}

	private async checkTodos(jobs: Job[], caller: Child | undefined): Promise<void> {
		const ids = jobs.flatMap(({ todo }) => todo ?? []);
		if (ids.length === 0) return;
		const todos = caller ? undefined : this.services.todos();
		if (!todos) throw new Error('You have no todo list. Leave out "todo".');
		await todos.checkDelegable(ids);
	}

	private reopen(child: Child): void {
		if (child.run.active) throw new Error(`${child.id} is still at work. Steer it instead.`);
		if (child.run.lane) throw new Error(`The job that ${child.id} is part of has not ended. Resume it after that.`);
		if (child.messages.length === 0) throw new Error(`${child.id} never started. Give its task to a new child.`);
		if (child.parent.child && !child.parent.child.run.active) {
			throw new Error(`${child.id} worked for ${child.parent.child.id}. Resume that one.`);
		}
		child.run = new Run(child.messages.length);
	}

	private async launch(
		lanes: Child[][],
		background = false,
		call: Call,
		caller?: Child,
		message?: string,
	): Promise<Report> {
		const children = lanes.flat();
		// Print and JSON mode end with the turn, and a child cannot be woken.
		if (background && call.ctx.hasUI && !caller && !call.signal?.aborted) {
			this.inBackground(lanes, message);
			const ids = children.map(({ id }) => id).join(", ");
			return receipt(children, `Started ${ids}. The result arrives after your turn ends; do not poll for it.`);
		}
		const interrupt = (): void => void this.cancel(children, "It was interrupted.");
		call.signal?.addEventListener("abort", interrupt);
		if (call.signal?.aborted) interrupt();
		const stopShowing = showProgress(this.fleet, children, call);
		try {
			const running = this.run(lanes, message);
			return await (caller ? this.fleet.lendSlot(caller, running) : running);
		} finally {
			stopShowing();
			call.signal?.removeEventListener("abort", interrupt);
		}
	}

	private inBackground(lanes: Child[][], message?: string): void {
		const runs = lanes.flat().map(({ run }) => run);
		this.track(this.run(lanes, message).then((result) => this.mailbox.post(result, runs)));
	}

	private async run(lanes: Child[][], message?: string): Promise<Report> {
		const running = lanes.map((lane) => {
			const ending = runLane(lane, this.services, message).finally(() => {
				for (const { run } of lane) run.lane = undefined;
				this.refund(lane);
				this.fleet.changed();
			});
			for (const { run } of lane) run.lane = ending;
			return this.track(ending);
		});
		this.fleet.changed();
		await Promise.all(running);
		return report(lanes, this.fleet.limits.maxOutputBytes);
	}

	/** A child that never started cost nothing. */
	private refund(lane: Child[]): void {
		const unused = lane.filter(({ messages }) => messages.length === 0).length;
		this.fleet.tally.spawned -= unused;
		if (unused > 0) this.saveTally();
	}

	private saveTally(): void {
		try {
			this.services.pi.appendEntry(TALLY_ENTRY, { version: 1, ...this.fleet.tally });
		} catch {
			// Pi reports a session that it cannot write. The tally in memory still holds until a reload.
		}
	}

	private track<T>(work: Promise<T>): Promise<T> {
		const forget = (): void => void this.unfinished.delete(work);
		this.unfinished.add(work);
		work.then(forget, forget);
		return work;
	}
}
