import type { BuildSystemPromptOptions, ExtensionToolContext } from "@earendil-works/pi-coding-agent";

/** The `subagent` call that a run came from. The child's tool calls are made as part of it. */
export interface Origin {
	ctx: ExtensionToolContext;
	/** What the main agent's system prompt was built from. */
	prompt?: BuildSystemPromptOptions;
}
