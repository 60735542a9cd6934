/** The facts of a result, for its card. Pi writes them to the session file, so they stay small. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { RunStatus } from "../children/run.ts";
import type { CommandRun, Evidence } from "../evidence/evidence.ts";
import type { Conflict } from "../isolation/merge.ts";
import type { FileChange } from "../isolation/patches.ts";

export interface Summary {
	id: string;
	status: RunStatus;
	label?: string;
	/** The start of its answer. */
	answer?: string;
	answerIsCut?: boolean;
	isJson?: boolean;
	/** Why it did not end well, or its work could not be saved. */
	problem?: string;
	/** Before 0.2, in place of the fields above. */
	note?: string;
	tokens: number;
	cost: number;
	ms: number;
	/** The size of its patch, such as `3 files`. */
	patch?: string;
	patchFile?: string;
	/** The first files of its patch. */
	changes?: FileChange[];
	/** How many files it changed in all. */
	fileCount?: number;
	/** Absent in a mere list of children, and in results from before 0.2. */
	evidence?: Evidence;
}

export interface Details {
	children: Summary[];
	/** The first files that `apply` changed. */
	applied?: FileChange[];
	appliedCount?: number;
	/** The first conflicts that stopped `apply`. */
	conflicts?: Conflict[];
	/** The check that followed `apply`, with the end of its output. */
	check?: CommandRun & { output: string };
	/** For a call that has no answers to show: what it did, in words for the user. */
	notice?: string;
}

/** What the `subagent` tool returns. */
export type Report = AgentToolResult<Details> & { content: [{ type: "text"; text: string }] };
