import type { Message } from "@earendil-works/pi-ai";
import type { AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";

/** One call of the `subagent` tool, apart from its arguments. */
export interface SubagentCall extends Origin {
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback;
	/** The main agent's conversation, as its model was last sent it. */
	sent(): Message[];
	/** The child that made the call, if the main agent did not. */
	caller?: Child;
}
