/** Gets the results of background children to the main agent. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run } from "../children/run.ts";
import { RESULT_MESSAGE } from "../tool.ts";
import type { Report } from "./details.ts";

const RETRY_MS = 250;

export class Mailbox {
	private readonly pi: ExtensionAPI;
	private readonly ctx: ExtensionContext;
	private readonly asMainAgent: (work: () => void) => void;
	/** Results wait here for the turn to end. In Pi's own queue, Esc would discard them. */
	private readonly held: { result: Report; runs: Run[] }[] = [];
	private retry: NodeJS.Timeout | undefined;
	private closed = false;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, asMainAgent: Mailbox["asMainAgent"]) {
		this.pi = pi;
		this.ctx = ctx;
		this.asMainAgent = asMainAgent;
		pi.on("agent_settled", ({ aborted }) => this.flush(!aborted));
	}

	post(result: Report, runs: Run[]): void {
		this.held.push({ result, runs });
		if (this.closed) this.flush(false);
		else this.flushWhenIdle();
	}

	/** From now on a result is only written to the session, where a resumed conversation finds it. */
	close(): void {
		this.closed = true;
		this.flush(false);
	}

	/** Pi is also busy while it compacts or summarises a branch, and no event marks the moment that it is free again. */
	private flushWhenIdle(): void {
		clearTimeout(this.retry);
		if (this.ctx.isIdle()) this.flush(true);
		else this.retry = setTimeout(() => this.flushWhenIdle(), RETRY_MS);
	}

	private flush(mayWake: boolean): void {
		clearTimeout(this.retry);
		const unread = this.held.splice(0).filter(({ runs }) => runs.some(({ reported }) => !reported));
		// Whoever cancelled the work does not want the agent to take it up.
		const wanted = unread.some(({ runs }) => runs.some(({ status }) => status !== "cancelled" && status !== "skipped"));
		for (const [index, { result }] of unread.entries()) {
			const content = `Result of background subagent work:\n\n${result.content[0].text}`;
			const message = { customType: RESULT_MESSAGE, content, display: true, details: result.details };
			const triggerTurn = mayWake && wanted && index === unread.length - 1;
			this.asMainAgent(() => this.pi.sendMessage(message, { triggerTurn, deliverAs: "followUp" }));
		}
	}
}
