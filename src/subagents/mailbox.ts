/** Gets the results of background children to the main agent. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Run } from "./child.ts";
import type { Report } from "./report.ts";
import type { Forwarder } from "./tools/forward.ts";
import { RESULT_MESSAGE } from "./view/card.ts";

export class Mailbox {
	private readonly pi: ExtensionAPI;
	private readonly forwarder: Forwarder;
	/** Results wait here for the turn to end. In Pi's own queue, Esc would discard them. */
	private readonly held: { result: Report; runs: Run[] }[] = [];
	/** It is made during a tool call, so within a turn. */
	private busy = true;
	private closed = false;

	constructor(pi: ExtensionAPI, forwarder: Forwarder) {
		this.pi = pi;
		this.forwarder = forwarder;
		pi.on("agent_start", () => {
			this.busy = true;
		});
		pi.on("agent_settled", ({ aborted }) => {
			this.busy = false;
			this.flush(!aborted);
		});
	}

	post(result: Report, runs: Run[]): void {
		this.held.push({ result, runs });
		if (!this.busy || this.closed) this.flush(!this.closed);
	}

	/** From now on a result is only written to the session, where a resumed conversation finds it. */
	close(): void {
		this.closed = true;
		this.flush(false);
	}

	private flush(mayWake: boolean): void {
		const unread = this.held.splice(0).filter(({ runs }) => runs.some(({ reported }) => !reported));
		// Whoever cancelled the work does not want the agent to take it up.
		const wanted = unread.some(({ runs }) => runs.some(({ status }) => status !== "cancelled" && status !== "skipped"));
		for (const [index, { result }] of unread.entries()) {
			const content = `Result of background subagent work:\n\n${result.content[0].text}`;
			const message = { customType: RESULT_MESSAGE, content, display: true, details: result.details };
			const triggerTurn = mayWake && wanted && index === unread.length - 1;
			this.forwarder.asMainAgent(() => this.pi.sendMessage(message, { triggerTurn, deliverAs: "followUp" }));
		}
	}
}
