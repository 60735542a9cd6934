/** The model's actions on children that exist already. */
import type { Child } from "../children/child.ts";
import { Run } from "../children/run.ts";
import { checkTask } from "../jobs/jobs.ts";
import type { Report } from "../results/details.ts";
import { headline, receipt, reportOn, roster } from "../results/report.ts";
import type { Arguments } from "../tool.ts";
import type { SubagentCall } from "./call.ts";
import type { LaneServices } from "./lane.ts";

/** The children that the caller may act on: a child has only its own. */
export function childrenOf({ caller }: SubagentCall, { fleet }: LaneServices): Child[] {
	return fleet.children.filter((child) => !caller || child.descendsFrom(caller));
}

/** Reports what the children have. Once the main agent has read an outcome, it is not woken for it. */
async function read(children: Child[], { caller }: SubagentCall, services: LaneServices): Promise<Report> {
	for (const { run } of children) if (!caller && !run.lane) run.reported = true;
	const lanes = children.map((child) => [child]);
	return { ...(await reportOn(lanes, services.limits().maxOutputBytes)), isError: false };
}

export async function status({ id }: Arguments, call: SubagentCall, services: LaneServices): Promise<Report> {
	const own = childrenOf(call, services);
	if (id && id !== "all") return read([services.fleet.find(id, own)], call, services);
	return roster(own, [...own.map(headline), services.budget.summary].join("\n"));
}

export function steer({ id, task }: Arguments, call: SubagentCall, services: LaneServices): Report {
	const child = services.fleet.find(id, childrenOf(call, services));
	child.steer(checkTask(task));
	return receipt([child], `${child.id} will read that before its next step.`);
}

export async function cancel({ id }: Arguments, call: SubagentCall, services: LaneServices): Promise<Report> {
	const own = childrenOf(call, services);
	const children = id === "all" ? own.filter(({ run }) => run.active) : [services.fleet.find(id, own)];
	if (children.length === 0) return roster([], "No child is running.");
	await services.fleet.cancel(children, "Its parent cancelled it.");
	return read(children, call, services);
}

/** Gives a child that has ended a new run, or says why it cannot have one. */
export function reopen(child: Child): void {
	const { id, run, parent } = child;
	if (run.active) throw new Error(`${id} is still at work. Steer it instead.`);
	if (run.lane) throw new Error(`The job that ${id} is part of has not ended. Resume it after that.`);
	if (!child.started) throw new Error(`${id} never started. Give its task to a new child.`);
	if (parent && !parent.run.active) throw new Error(`${id} worked for ${parent.id}. Resume that one.`);
	child.run = new Run(child.messages.length);
}
