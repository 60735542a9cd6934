/** What a call of either tool is given, and what it gives back. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { AgentToolResult, ExtensionAPI, ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { Config } from "../core/config/schema.ts";

export interface WebCall {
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

/** The user's model accounts, which some searches run on. */
export interface ModelAccess {
	registry: Pick<ModelRegistry, "getAvailable" | "isUsingOAuth" | "getApiKeyAndHeaders" | "streamSimple">;
	/** The session's model. */
	current?: Model<Api>;
	/** The models that the user has kept the session to. Empty means all. */
	scoped: Model<Api>[];
	/** Adds to the totals in Pi's footer. */
	countUsage: ExtensionAPI["appendUsage"];
}

export interface SearchCall extends WebCall {
	models: ModelAccess;
}

/** What a card and the activity log show of a result. */
export interface WebDetails {
	/** Such as `5 hits · brave` or `194.8k chars`. */
	outcome: string;
	/** The page's title, or the hosts of the hits. */
	lines: string[];
	notes: string[];
}

export type WebResult = AgentToolResult<WebDetails>;
