/** What a call of either tool is given, and what it gives back. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Config } from "../core/config/schema.ts";

export interface Call {
	config: Config["web"];
	signal: AbortSignal;
	/** The project's folder. */
	cwd: string;
	/** The subagent that made the call. */
	child?: string;
	/**
	 * Has the user pick one of `options`, of which the last must grant nothing; undefined means no. The first line of
	 * `question` is the dialog's title. Absent where nobody may be asked.
	 */
	choose?(question: string, options: string[]): Promise<string | undefined>;
}

/** What a card and the activity log show of a result. */
export interface Details {
	/** Such as `5 hits · brave` or `194.8k chars`. */
	outcome: string;
	/** The page's title, or the hosts of the hits. */
	lines: string[];
	notes: string[];
}

export type Result = AgentToolResult<Details>;
