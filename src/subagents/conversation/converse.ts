/** Takes one child from a prompt to its ending, within its limits, whichever the runner. */
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import { runInProcess } from "../runners/in-process.ts";
import { runAsProcess } from "../runners/process.ts";
import type { Assignment } from "../runners/runner.ts";
import { brief } from "./briefing.ts";
import { answerCall } from "./calls.ts";
import { runCheck } from "./check.ts";
import { nextPrompt } from "./ending.ts";
import { recordEvent } from "./events.ts";
import { checkFolderAccess } from "./folder.ts";
import { RunLimits } from "./limits.ts";
import type { Services } from "./services.ts";

export async function converse(child: Child, task: string, origin: Origin, services: Services): Promise<void> {
	const { run, job, conversation } = child;
	const { ctx } = origin;
	const { pi, forwarder } = services;
	const runner = services.limits().runner === "process" ? runAsProcess : runInProcess;
	const { system, tools, prompt: firstPrompt } = brief(child, task, forwarder.toolsFor(child, ctx), origin);
	await checkFolderAccess(child, ctx, services);
	const limits = new RunLimits(child, services, services.limits());
	/** A stopped runner does not wait for its calls, whose evidence is still to come. */
	const calls = new Set<Promise<unknown>>();

	const assign = (prompt: string): Assignment => ({
		system,
		tools,
		history: [...conversation.context],
		prompt,
		cwd: child.place.cwd,
		sessionId: conversation.sessionId,
		cacheId: conversation.cacheId,
		model: job.model,
		thinking: job.thinking,
		signal: run.signal,
		async callTool(name, args) {
			const call = answerCall(child, { name, args }, ctx, services);
			calls.add(call);
			const result = await call.finally(() => calls.delete(call));
			if (!result.terminate) limits.warnIfNearEnd();
			return result;
		},
		beforeRequest: () => limits.beforeRequest(),
		onCompacted: (messages) => conversation.replaceContext(messages, conversation.cacheId),
		onEvent: (event) => recordEvent(child, event, services),
		onReady(steer) {
			child.deliver = steer;
			for (const text of child.inbox) steer(text);
		},
	});

	try {
		let prompt: string | undefined = firstPrompt;
		while (prompt !== undefined && run.active) {
			await runner(assign(prompt), { pi, ctx });
			child.deliver = undefined;
			prompt = nextPrompt(child);
			if (prompt === undefined && run.active) prompt = await runCheck(child, ctx, services);
			if (prompt === undefined && run.active && child.inbox.length > 0) {
				// A steer came while the check ran, so the work that passed is not the last of it.
				run.evidence.check = undefined;
				prompt = nextPrompt(child);
			}
		}
		run.end("done");
	} finally {
		child.deliver = undefined;
		limits.close();
		await Promise.allSettled(calls);
	}
}
