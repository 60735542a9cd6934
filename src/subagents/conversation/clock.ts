/** A child's time limit. */
import { formatDuration } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";

/** Ends the child when its time is up, leaving out what it spends waiting for the user. Returns how to stop. */
export function limitTime(child: Child, fleet: Fleet, timeoutMs: number): () => void {
	let leftMs = timeoutMs;
	let counting: { since: number; timer: NodeJS.Timeout } | undefined;
	function expire(): void {
		child.run.end("stopped", `It reached the time limit of ${formatDuration(timeoutMs)} (subagents.timeoutMs).`);
	}
	function update(): void {
		if (!fleet.waitsForUser(child)) {
			counting ??= { since: performance.now(), timer: setTimeout(expire, Math.max(0, leftMs)) };
		} else if (counting) {
			clearTimeout(counting.timer);
			leftMs -= performance.now() - counting.since;
			counting = undefined;
		}
	}
	update();
	const unwatch = fleet.watch(update);
	return () => {
		unwatch();
		clearTimeout(counting?.timer);
	};
}
