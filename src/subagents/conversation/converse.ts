/** Takes one child from a prompt to its ending, within its limits, whichever the runner. */
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import { runInProcess } from "../runners/in-process.ts";
import { runAsProcess } from "../runners/process.ts";
import type { Assignment } from "../runners/runner.ts";
import { brief } from "./briefing.ts";
import { answerCall } from "./calls.ts";
import { limitTime } from "./clock.ts";
import { conclude } from "./ending.ts";
import { recordEvent } from "./events.ts";
import type { Services } from "./services.ts";

export async function converse(child: Child, task: string, origin: Origin, services: Services): Promise<void> {
	const { run, job } = child;
	const { ctx } = origin;
	const { pi, fleet, forwarder } = services;
	const limits = services.limits();
	const runner = limits.runner === "process" ? runAsProcess : runInProcess;
	const tools = forwarder.toolsFor(child, ctx);
	child.tools = tools.map(({ name }) => name);
	const briefing = brief(child, tools, origin);

	const assign = (prompt: string): Assignment => ({
		...briefing,
		history: [...child.inherited, ...child.messages],
		prompt,
		cwd: child.place.cwd,
		model: job.model,
		thinking: job.thinking,
		signal: run.signal,
		callTool: (name, args) => answerCall(child, { name, args }, ctx, services),
		onEvent: (event) => recordEvent(child, event, services),
		onReady(steer) {
			child.deliver = steer;
			for (const text of child.inbox) steer(text);
		},
	});

	const stopClock = limitTime(child, fleet, limits.timeoutMs);
	try {
		let prompt: string | undefined = task;
		while (prompt !== undefined && run.active) {
			await runner(assign(prompt), { pi, ctx });
			child.deliver = undefined;
			prompt = conclude(child);
		}
	} finally {
		child.deliver = undefined;
		stopClock();
	}
}
