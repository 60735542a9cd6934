/** Makes the children that a call asks for. */
import { Child } from "../children/child.ts";
import { forkedHistory } from "../conversation/fork.ts";
import type { Agent } from "../jobs/agents.ts";
import { planLanes } from "../jobs/jobs.ts";
import type { Arguments } from "../tool.ts";
import type { SubagentCall } from "./call.ts";
import type { LaneServices } from "./lane.ts";
import { checkTodos } from "./todos.ts";

/** Adds all of the call's children to the fleet, or none. They have not started yet. */
export async function spawn(
	args: Arguments,
	{ ctx, caller }: SubagentCall,
	custom: Agent[],
	services: LaneServices,
): Promise<Child[][]> {
	const model = caller?.job.model ?? ctx.model;
	if (!model) throw new Error("No model is selected. The user can choose one with /model.");
	const planned = planLanes(args, {
		custom,
		model,
		maxParallel: services.limits().maxParallel,
		thinking: caller ? caller.job.thinking : ctx.thinkingLevel,
		available: () => ctx.modelRegistry.getAvailable(),
	});
	await checkTodos(planned.flat(), caller ? undefined : services.todos());

	let number = services.budget.take(planned.flat().length);
	const home = caller?.place ?? { cwd: ctx.cwd };
	const lanes = planned.map((jobs) => jobs.map((job) => new Child(number++, job, home, caller)));
	const forks = lanes.flat().filter(({ job }) => job.fork);
	const history = forks.length > 0 ? forkedHistory(ctx, caller) : [];
	for (const child of forks) child.inherited = history;
	services.fleet.children.push(...lanes.flat());
	return lanes;
}
