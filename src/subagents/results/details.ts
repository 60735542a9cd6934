/** The facts of a result, for its card. Pi writes them to the session file, so they stay small. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Status } from "../children/run.ts";
import type { Evidence } from "../evidence/evidence.ts";
import type { FileChange } from "../isolation/patches.ts";

export interface Summary {
	id: string;
	status: Status;
	/** The start of its task, its answer or the reason that it has none. */
	note: string;
	/** What the parent called the job. */
	description?: string;
	tokens: number;
	cost: number;
	ms: number;
	/** The size of its patch, such as `3 files`. */
	patch?: string;
	patchFile?: string;
	/** The first files of its patch. */
	changes?: FileChange[];
	/** Absent in a mere list of children, and in results from before 0.2. */
	evidence?: Evidence;
}

export interface Details {
	children: Summary[];
	/** The first files that `apply` changed. */
	applied?: FileChange[];
	/** For a call that only sets something going: what it did, in words for the user. */
	notice?: string;
}

/** What the `subagent` tool returns. */
export type Report = AgentToolResult<Details> & { content: [{ type: "text"; text: string }] };
