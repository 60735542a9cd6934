/** The message that a run starts with. */
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import { insertPrevious } from "../jobs/jobs.ts";
import { statusLines } from "../results/report.ts";

/** Lists the child's own children if it was cut off while it waited for them. It would start their work again. */
function remindOfChildren(child: Child, fleet: Fleet): string | undefined {
	const own = fleet.children.filter(({ parent }) => parent === child);
	if (!own.some(({ run }) => run.status === "interrupted")) return undefined;
	const states = own.flatMap(statusLines).join("\n");
	return `Your own children are below. Read one with action "status", or let it go on with "resume".\n${states}`;
}

/** The child's task, if it has not had that yet, and the `message` that it is resumed with. */
export function promptFor(child: Child, message: string | undefined, fleet: Fleet): string {
	const { job, previous, started } = child;
	const task = previous && !started ? insertPrevious(job.task, previous.answer) : job.task;
	const parts = started ? [message, remindOfChildren(child, fleet)] : [task, message];
	return parts.filter(Boolean).join("\n\n");
}
