/** The model's actions that start no child. */
import { listSome } from "../../core/text.ts";
import type { Agent } from "../agents/file.ts";
import { aboutAgent, searchAgents } from "../agents/find.ts";
import type { Child } from "../children/child.ts";
import { checkTask } from "../jobs/jobs.ts";
import type { Report } from "../results/details.ts";
import { receipt, reportOn, roster, statusLines } from "../results/report.ts";
import type { Arguments } from "../tool.ts";
import type { SubagentCall } from "./call.ts";
import type { LaneServices } from "./lane.ts";

const MAX_AGENTS_NAMED = 300;
const MAX_AGENTS_ON_CARD = 5;

/** Reports what the children have. Once the main agent has read an outcome, it is not woken for it. */
async function read(children: Child[], { caller }: SubagentCall, services: LaneServices): Promise<Report> {
	const unread = children.filter(({ run }) => !caller && !run.lane && run.owedTo);
	for (const { run } of unread) run.owedTo = undefined;
	services.records.save(...unread);
	const lanes = children.map((child) => [child]);
	return { ...(await reportOn(lanes, services.limits().maxOutputBytes)), isError: false };
}

export async function status({ id }: Arguments, call: SubagentCall, services: LaneServices): Promise<Report> {
	const own = services.fleet.under(call.caller);
	if (id && id !== "all") return read([services.fleet.find(id, own)], call, services);
	return roster(own, [...own.flatMap(statusLines), services.budget.fullSummary].join("\n"));
}

export function steer({ id, task }: Arguments, call: SubagentCall, services: LaneServices): Report {
	const child = services.fleet.find(id, services.fleet.under(call.caller));
	child.steer(checkTask(task));
	return receipt([child], `${child.id} will read that before its next step.`, "sent");
}

export async function cancel({ id }: Arguments, call: SubagentCall, services: LaneServices): Promise<Report> {
	const own = services.fleet.under(call.caller);
	const children = id === "all" ? own.filter(({ run }) => run.active) : [services.fleet.find(id, own)];
	if (children.length === 0) return receipt([], "No child is running.", "none is running");
	await services.fleet.cancel(children, "Its parent cancelled it.");
	return read(children, call, services);
}

/** Describes the best few and names the rest, as the model judges a name better than a count of words does. */
export function agents({ task, agent }: Arguments, custom: Agent[]): Report {
	const { described, others } = searchAgents(task ?? agent ?? "", custom);
	const lines = described.map(aboutAgent);
	if (others.length > 0) {
		const names = others.map(({ name }) => name);
		lines.push(`Others: ${listSome(names, MAX_AGENTS_NAMED)}`, 'For what one does, put its name or a topic in "task".');
	}
	const all = [...described, ...others];
	const allNames = all.map(({ name }) => name);
	return {
		content: [{ type: "text", text: lines.join("\n") }],
		details: { children: [], notice: `Agents: ${listSome(allNames, MAX_AGENTS_ON_CARD)}` },
		structuredContent: { children: [], agents: all.map(({ name, description }) => ({ name, description })) },
	};
}
