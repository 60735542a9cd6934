/** The facts of a result, for its card. Pi writes them to the session file, so they stay small. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Status } from "../children/run.ts";

export interface Summary {
	id: string;
	status: Status;
	/** The start of its task, its answer or the reason that it has none. */
	note: string;
	tokens: number;
	cost: number;
	ms: number;
	/** The size of its patch, such as `3 files`. */
	patch?: string;
}

export interface Details {
	children: Summary[];
}

/** What the `subagent` tool returns. */
export type Report = AgentToolResult<Details> & { content: [{ type: "text"; text: string }] };
