/** A session's subagents: what the tool, the command and the views ask of them. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TodosFeature } from "../../core/contracts.ts";
import { type Host, tell } from "../../core/host.ts";
import { Budget, type Limits } from "../children/budget.ts";
import type { Child } from "../children/child.ts";
import { Fleet } from "../children/fleet.ts";
import type { Origin } from "../children/origin.ts";
import { Slots } from "../children/slots.ts";
import type { Agent } from "../jobs/agents.ts";
import { checkTask } from "../jobs/jobs.ts";
import type { Report } from "../results/details.ts";
import { Mailbox } from "../results/mailbox.ts";
import type { Arguments } from "../tool.ts";
import { Forwarder } from "../tools/forward.ts";
import { cancel, childrenOf, reopen, status, steer } from "./actions.ts";
import type { SubagentCall } from "./call.ts";
import type { LaneServices } from "./lane.ts";
import { Launcher } from "./launcher.ts";
import { Patches } from "./patches.ts";
import { spawn } from "./spawn.ts";

/** What the supervisor reads at each use, as it changes in a session. */
export interface Links {
	todos(): TodosFeature | undefined;
	/** The user's and the project's agents. */
	custom(): Agent[];
	prompt(): Origin["prompt"];
}

export class Supervisor {
	readonly fleet = new Fleet();
	readonly budget: Budget;
	readonly forwarder: Forwarder;
	readonly patches: Patches;
	private readonly ctx: ExtensionContext;
	private readonly links: Links;
	private readonly services: LaneServices;
	private readonly mailbox: Mailbox;
	private readonly launcher: Launcher;
	/** The latest call, through which a child that the user resumes reaches its tools. */
	private origin: Origin | undefined;

	constructor(host: Host, ctx: ExtensionContext, links: Links) {
		const { pi } = host;
		const limits = (): Limits => host.config.subagents;
		const forwarder = new Forwarder(host);
		const slots = new Slots(() => limits().maxConcurrency);
		this.ctx = ctx;
		this.links = links;
		this.forwarder = forwarder;
		this.budget = new Budget(pi, limits, ctx.sessionManager.getEntries());
		this.services = { pi, limits, fleet: this.fleet, budget: this.budget, forwarder, slots, todos: links.todos };
		this.mailbox = new Mailbox(pi, ctx, (work) => forwarder.asMainAgent(work));
		this.launcher = new Launcher(this.services, this.mailbox);
		this.patches = new Patches({
			pi,
			fleet: this.fleet,
			forwarder,
			onApplied: async () => [],
			onUndone: async () => [],
		});
	}

	get limits(): Limits {
		return this.services.limits();
	}

	/** Carries out one call of the `subagent` tool. */
	async execute(args: Arguments, given: Pick<SubagentCall, "ctx" | "signal" | "onUpdate">): Promise<Report> {
		const { caller } = this.forwarder;
		if (caller && !caller.tools.includes("subagent")) {
			throw new Error("A subagent cannot delegate. Do the work yourself.");
		}
		this.origin = { ctx: given.ctx, prompt: this.links.prompt() };
		const call = { ...given, ...this.origin, caller };
		switch (args.action) {
			case "status":
				return status(args, call, this.services);
			case "steer":
				return steer(args, call, this.services);
			case "cancel":
				return cancel(args, call, this.services);
			case "resume":
				return this.resume(args, call);
			case "apply":
				return this.patches.applyForModel(args.id, call);
			default:
				return this.start(args, call);
		}
	}

	/** Gives a child that has ended more to do. Its result goes to the main agent. */
	resumeInBackground(child: Child, message: string): void {
		if (!this.origin) throw new Error("No subagent has run since this session was loaded.");
		reopen(child);
		this.launcher.inBackground([[child]], this.origin, message);
	}

	async shutDown(): Promise<void> {
		const cutShort = this.fleet.children.filter(({ run }) => run.lane);
		this.mailbox.close();
		await this.fleet.cancel(this.fleet.active, "Its session was closed or reloaded.");
		await this.launcher.settled();
		for (const patch of new Set(cutShort.flatMap(({ work }) => work?.patch ?? []))) {
			tell(this.ctx, `A stopped subagent's work is in ${patch}. /subagents apply lists it.`);
		}
	}

	private async start(args: Arguments, call: SubagentCall): Promise<Report> {
		if (args.id) throw new Error('"id" needs an "action": status, steer, cancel, resume or apply.');
		const lanes = await spawn(args, call, this.links.custom(), this.services);
		return this.launcher.launch(lanes, call, args.background);
	}

	private resume(args: Arguments, call: SubagentCall): Promise<Report> {
		const child = this.fleet.find(args.id, childrenOf(call, this.services));
		const message = checkTask(args.task);
		reopen(child);
		return this.launcher.launch([[child]], call, args.background, message);
	}
}
