/** The facts of a result, for its card. Pi writes them to the session file, so they stay small. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Status } from "../children/run.ts";
import type { FileChange } from "../isolation/patches.ts";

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
	patchFile?: string;
	/** The first files of its patch. */
	changes?: FileChange[];
}

export interface Details {
	children: Summary[];
	/** The first files that `apply` changed. */
	applied?: FileChange[];
}

/** What the `subagent` tool returns. */
export type Report = AgentToolResult<Details> & { content: [{ type: "text"; text: string }] };
