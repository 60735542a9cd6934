/** What features offer each other. `src/index.ts` hands these over, so that no feature imports another. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";

export interface Problem {
	message: string;
	cure: string;
}

export type FeatureName = "todos" | "questions" | "subagents" | "web" | "mcp";

export interface Grant {
	/** Such as `web_fetch may reach localhost:3000`. */
	label: string;
	revoke(): Promise<void>;
}

export interface Feature {
	/** Lines for `/essentials`, such as `["Token store", "system keyring"]`. They hold no secret. */
	status?(ctx: ExtensionContext): Promise<[label: string, value: string][]>;
	/** What the user has allowed for good in this project, for `/essentials` to list and take back. */
	grants?(ctx: ExtensionContext): Promise<Grant[]>;
}

export interface QuestionOption {
	label: string;
	description?: string;
	preview?: string;
	value?: string;
	recommended?: boolean;
}

export interface Question {
	question: string;
	id?: string;
	header?: string;
	context?: string;
	/** None means a typed answer. */
	options?: QuestionOption[];
	multiSelect?: boolean;
	minSelect?: number;
	maxSelect?: number;
	allowOther?: boolean;
}

export interface Answer {
	id: string;
	status: "answered" | "skipped" | "unanswered";
	/** The chosen options, counted from 0. */
	indices: number[];
	labels: string[];
	/** Each chosen option's `value`, or else its label. */
	values: string[];
	text?: string;
	notes?: { index?: number; label?: string; text: string }[];
}

export interface Answers {
	/** One for each question, in order. */
	answers: Answer[];
	/** The note on the whole form. */
	note?: string;
	cancelled: boolean;
}

export interface AskRequest {
	id: string;
	questions: Question[];
	/** Who asks, when it is not the main agent: a subagent or an MCP server. */
	asker?: string;
	signal?: AbortSignal;
}

export interface QuestionsFeature extends Feature {
	/** Shows the form after those already waiting. An abort resolves it as cancelled. Needs `ctx.hasUI`. */
	ask(ctx: ExtensionContext, request: AskRequest): Promise<Answers>;
}

export interface TodosFeature extends Feature {
	/** Rejects, naming the cause, unless each task exists and can be worked on. */
	checkDelegable(ids: number[]): Promise<void>;
	/** Starts the task beside any others and shows `child` on it. */
	delegate(id: number, child: string): Promise<void>;
	/** Completes the task, or blocks it with `failure`. Returns a line for the model, unless the task is gone. */
	settle(id: number, child: string, failure?: string): Promise<string | undefined>;
	/** Completes the task if `blocker` is still what blocks it, and then returns its text and a line for the model. */
	completeBlocked(id: number, blocker: string): Promise<{ content: string; line: string } | undefined>;
	/** Takes that back, if the task is still completed and has that text. Returns a line for the model. */
	blockCompleted(id: number, content: string, blocker: string): Promise<string | undefined>;
}

/** The name, such as `scout#2`, of the subagent whose tool call is running; undefined for the main agent. */
export type CurrentChild = () => string | undefined;

/** The tools of the subagent whose tool call is running; undefined for the main agent. */
export type ChildTools = () => string[] | undefined;

export interface SubagentsFeature extends Feature {
	currentChild: CurrentChild;
	childTools: ChildTools;
}

export interface McpFeature extends Feature {
	/** Runs `/essentials import`, and returns what to tell the user. Absent under `--no-mcp`. */
	importFromClients?(ctx: ExtensionCommandContext): Promise<string | undefined>;
}

/** The features that have been registered. */
export type Features = Partial<{
	todos: TodosFeature;
	questions: QuestionsFeature;
	subagents: SubagentsFeature;
	web: Feature;
	mcp: McpFeature;
}>;
