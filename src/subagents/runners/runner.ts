/** What a runner does: one prompt of a child, to its end. It keeps nothing, and runs no tool itself. */
import type { AgentTool, AgentToolResult, ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import type {
	AgentSessionEvent,
	BuildSystemPromptOptions,
	ExtensionAPI,
	ExtensionContext,
} from "@earendil-works/pi-coding-agent";

/** The type of the entry in which a child process gives its messages after a compaction. */
export const CONTEXT_ENTRY = "essentials-context";

export type Declaration = Pick<
	AgentTool,
	"name" | "description" | "parameters" | "prepareArguments" | "executionMode" | "constrainedSampling"
>;

/** A tool of the parent's that a child may call. */
export type SharedTool = Declaration & { promptGuidelines?: string[] };

/** All that a child is told, apart from the prompt. */
export interface Briefing {
	system: Required<Pick<BuildSystemPromptOptions, "customPrompt" | "appendSystemPrompt" | "contextFiles" | "skills">>;
	tools: Declaration[];
	/** If it starts with a system message, the prompt and tools that it declares are sent, and not those above. */
	history: Message[];
}

export interface Assignment extends Briefing {
	prompt: string;
	cwd: string;
	sessionId: string;
	/** The id of the session whose cached prefix it shares. Providers route requests by it. */
	cacheId?: string;
	model: Model<Api>;
	thinking?: ThinkingLevel;
	signal: AbortSignal;
	callTool(name: string, args: unknown): Promise<AgentToolResult<unknown>>;
	/** Awaited before each request to the model. If `signal` has aborted by then, the request is not made. */
	beforeRequest(): Promise<void>;
	/** Gives the messages that replace the history after a compaction. */
	onCompacted(messages: Message[]): void;
	onEvent(event: AgentSessionEvent): void;
	/** Call it once, with the way to steer the run. A message that comes too late may be dropped. */
	onReady(steer: (text: string) => void): void;
}

export type Runner = (assignment: Assignment, parent: { pi: ExtensionAPI; ctx: ExtensionContext }) => Promise<void>;
