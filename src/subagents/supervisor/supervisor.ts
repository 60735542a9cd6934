/** A session's subagents: what the tool, the command and the views ask of them. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TodosFeature } from "../../core/contracts.ts";
import { advisedError } from "../../core/errors.ts";
import { type Host, tell } from "../../core/host.ts";
import type { LastRequest } from "../../pi/last-request.ts";
import { asToolCall } from "../../pi/tool-context.ts";
import type { Choose, Dialogs } from "../../ui/dialogs.ts";
import type { Agent } from "../agents/file.ts";
import { Budget, type Limits } from "../children/budget.ts";
import type { Child } from "../children/child.ts";
import { Fleet } from "../children/fleet.ts";
import { Records, restoreChildren } from "../children/records.ts";
import { Slots } from "../children/slots.ts";
import { Approvals } from "../conversation/approvals.ts";
import { shellForChecks } from "../conversation/check.ts";
import { FileWatch } from "../evidence/files.ts";
import type { Report } from "../results/details.ts";
import { Mailbox } from "../results/mailbox.ts";
import type { Arguments } from "../tool.ts";
import { Forwarder } from "../tools/forward.ts";
import { agents, cancel, status, steer } from "./actions.ts";
import { applyAction } from "./apply.ts";
import type { SubagentCall } from "./call.ts";
import type { Controls } from "./controls.ts";
import type { LaneServices } from "./lane.ts";
import { Launcher } from "./launcher.ts";
import { Patches } from "./patches.ts";
import { checkResumable, reopen } from "./resume.ts";
import { spawn } from "./spawn.ts";
import { completeApplied, reopenUndone } from "./todos.ts";

const RAN_IN_PLACE = 'It ran in place, on the real files: "isolation" counts only with action "run".';

/** What the supervisor reads at each use, as it changes in a session. */
export interface Links {
	todos(): TodosFeature | undefined;
	/** The user's and the project's agents. */
	custom(): Agent[];
	request: LastRequest;
	dialogs: Pick<Dialogs, "choose">;
}

export class Supervisor {
	private readonly fleet = new Fleet();
	private readonly budget: Budget;
	private readonly forwarder: Forwarder;
	private readonly patches: Patches;
	private readonly ctx: ExtensionContext;
	private readonly links: Links;
	private readonly services: LaneServices;
	private readonly mailbox: Mailbox;
	private readonly launcher: Launcher;

	constructor(host: Host, ctx: ExtensionContext, links: Links) {
		const { pi } = host;
		const limits = (): Limits => host.config.subagents;
		const forwarder = new Forwarder(host);
		const { fleet } = this;
		const ask: Choose = (choice) => links.dialogs.choose(ctx, choice);
		const budget = new Budget(pi, ctx.sessionManager.getEntries(), {
			limits,
			ask,
			unused: () => fleet.children.filter(({ run, started }) => !run.active && !started).length,
		});
		const approvals = new Approvals(ask);
		const records = new Records(pi);
		const files = new FileWatch(pi, ctx.cwd, () => forwarder.caller);
		const slots = new Slots(() => limits().maxConcurrency);
		this.ctx = ctx;
		this.links = links;
		this.forwarder = forwarder;
		this.budget = budget;
		this.services = { pi, limits, fleet, budget, approvals, forwarder, records, files, slots, todos: links.todos };
		this.mailbox = new Mailbox(pi, ctx, {
			maxOutputBytes: () => limits().maxOutputBytes,
			asMainAgent: (work) => forwarder.asMainAgent(work),
			onDelivered: (children) => records.save(...children),
		});
		this.launcher = new Launcher(this.services, this.mailbox);
		this.patches = new Patches({
			pi,
			fleet,
			forwarder,
			entries: () => ctx.sessionManager.getEntries(),
			onApplied: (children) => completeApplied(children, this.services),
			onUndone: (children) => reopenUndone(children, this.services),
		});
		fleet.children.push(...restoreChildren(ctx));
	}

	get controls(): Controls {
		return {
			fleet: this.fleet,
			budget: this.budget,
			patches: this.patches,
			limits: this.services.limits,
			resumeInBackground: (child, message, model) => this.resumeInBackground(child, message, model),
			holdsUpParent: (child) => this.launcher.waitingFor(child).length > 0,
			sendToBackground: (child) => this.sendToBackground(child),
		};
	}

	/** The child whose tool call is running, if it is not the main agent's. */
	get caller(): Child | undefined {
		return this.forwarder.caller;
	}

	/** Those of the `declared` tools that are active only for children, and that the main agent is not shown. */
	hiddenTools(declared: readonly { name: string }[]): string[] {
		return this.forwarder.hiddenTools(declared);
	}

	/** Carries out one call of the `subagent` tool. */
	async execute(args: Arguments, given: Pick<SubagentCall, "ctx" | "signal" | "onUpdate">): Promise<Report> {
		const { caller } = this.forwarder;
		if (caller && !caller.tools.includes("subagent")) {
			throw advisedError("A subagent cannot delegate.", "Do the work yourself.");
		}
		const { request } = this.links;
		const sent = () => request.messages(this.forwarder.hiddenTools(given.ctx.tools));
		const call = { ...given, prompt: request.prompt, sent, caller };
		switch (args.action) {
			case "status":
				return status(args, call, this.services);
			case "steer":
				return steer(args, call, this.services);
			case "cancel":
				return cancel(args, call, this.services);
			case "agents":
				return agents(args, this.links.custom());
			case "resume":
				return this.resume(args, call);
			case "apply":
				return applyAction(args, call, this.patches, this.services);
			default:
				return this.start(args, call);
		}
	}

	/** Tells the model of background children whose results an earlier Pi did not get to deliver. */
	catchUp(): Promise<void> {
		return this.mailbox.catchUp(this.fleet.children);
	}

	async shutDown(): Promise<void> {
		const cutShort = this.fleet.children.filter(({ run }) => run.lane);
		await this.mailbox.close(this.launcher.close());
		for (const patch of new Set(cutShort.flatMap(({ work }) => work?.patch ?? []))) {
			tell(this.ctx, `A stopped subagent's work is in ${patch}. /subagents apply lists it.`);
		}
	}

	private resumeInBackground(child: Child, message: string, model?: string): void {
		const { ctx, prompt } = asToolCall(this.ctx, `resume-${child.number}`);
		const task = reopen(child, { task: message || undefined, model }, ctx, this.links.custom());
		this.budget.askAgain();
		this.launcher.inBackground([[child]], { ctx, prompt: this.links.request.prompt ?? prompt }, task);
	}

	private sendToBackground(child?: Child): Child[] {
		const calls = this.launcher.waitingFor(child);
		if (calls.length === 0) throw new Error(`Pi is not waiting for ${child?.id ?? "a subagent"}.`);
		for (const { detach } of calls) detach();
		return calls.flatMap(({ children }) => children);
	}

	private async start({ strayIsolation, ...args }: Arguments, call: SubagentCall): Promise<Report> {
		if (args.id) throw new Error('"id" needs an "action": status, steer, cancel, resume or apply.');
		const lanes = await spawn(args, call, this.links.custom(), this.services);
		for (const { job, run } of lanes.flat()) if (strayIsolation && !job.isolated) run.notes.push(RAN_IN_PLACE);
		return this.launcher.launch(lanes, call, args.background);
	}

	private async resume(args: Arguments, call: SubagentCall): Promise<Report> {
		const child = this.fleet.find(args.id, this.fleet.under(call.caller));
		checkResumable(child);
		if (args.check) shellForChecks(call.caller, this.services);
		await this.budget.allowSpending(call.signal);
		if (!child.started) await this.budget.takeAgain(call.signal);
		const message = reopen(child, args, call.ctx, this.links.custom());
		return this.launcher.launch([[child]], call, args.background, message);
	}
}
