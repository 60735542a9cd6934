/** One stretch of a child's work, from a task to an ending. Resuming the child starts a new run. */
import { summaryOf, ToolError } from "../../core/errors.ts";
import { errorMessage } from "../../core/text.ts";
import { type Evidence, noEvidence } from "../evidence/evidence.ts";
import type { ChildOutcome } from "../tool.ts";

export type RunStatus = ChildOutcome["status"];
/** The reason is a text or an error. */
type Ending = [status: "done"] | [status: Exclude<RunStatus, "queued" | "running" | "done">, reason: unknown];

export const CANCELLED_BY_USER = new ToolError("The user cancelled it.", "You cancelled it.");

export class Run {
	status: RunStatus = "queued";
	/** Why it did not end well, for the model. */
	reason: string | undefined;
	/** The same for the user. */
	reasonSummary: string | undefined;
	/** Its answer under `outputSchema`. */
	output: unknown;
	/** It has had a message since it gave `output`. */
	outputIsStale = false;
	/** The start of its answer, once it has ended. */
	preview = "";
	evidence: Evidence = noEvidence();
	turns = 0;
	/** It has been told that its turns or time are nearly used up. */
	warned = false;
	/** It waits for the user to say whether children may spend more. */
	atCap = false;
	rejectedResults = 0;
	/** It has been told once that it owes an answer under `outputSchema`. */
	reminded = false;
	/** The reply that is arriving. */
	streaming = "";
	/** The tool calls that are under way. */
	readonly calls = new Set<{ name: string; args: unknown }>();
	/** Lines for the parent, such as what became of its todo. */
	readonly notes: string[] = [];
	startedAt: number | undefined;
	endedAt: number | undefined;
	/** Set until its lane has ended and saved its patch. */
	lane: Promise<void> | undefined;
	/** Until the model has read the outcome: the session entry whose branch the result belongs to. */
	owedTo: string | undefined;
	/** Where the run begins in the child's messages. */
	readonly firstMessage: number;
	private readonly stopper = new AbortController();
	/** Aborts when the run ends, however it does. */
	readonly signal = this.stopper.signal;

	constructor(firstMessage: number) {
		this.firstMessage = firstMessage;
	}

	get active(): boolean {
		return !this.signal.aborted;
	}

	get elapsedMs(): number {
		if (this.startedAt === undefined) return 0;
		return (this.endedAt ?? performance.now()) - this.startedAt;
	}

	start(): void {
		this.status = "running";
		this.startedAt = performance.now();
	}

	/** Stops whatever is still going. The first ending is the one that counts. */
	end(...[status, reason]: Ending): void {
		if (!this.active) return;
		this.status = status;
		if (status !== "done") {
			this.reason = errorMessage(reason);
			this.reasonSummary = summaryOf(reason);
		}
		this.endedAt = performance.now();
		this.stopper.abort();
	}
}
