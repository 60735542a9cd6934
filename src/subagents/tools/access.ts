/** Which tools a child gets: those that its file names, out of those that its parent has. */
import type { Agent } from "../jobs/agents.ts";

/** Pi leaves these off by default. They reveal no more than `read` does. */
export const LOOKUPS = ["grep", "find", "ls"];
/** The todo list is the parent's, and the other two would reach tools that the child was not given. */
const NEVER_SHARED = ["todo", "codemode", "tool_search"];

const isMcpTool = (name: string): boolean => name.startsWith("mcp__");

/** `mcp__github` stands for all of that server's tools, as in Claude Code. */
function matcher(patterns: string[]): (name: string) => boolean {
	const sources = patterns.map((pattern) => {
		const source = pattern.replace(/[^\w*]/g, "[\\W_]").replace(/\*+/g, ".*");
		return isMcpTool(pattern) ? `${source}(__.*)?` : source;
	});
	const expression = new RegExp(`^(${sources.join("|")})$`, "i");
	return (name) => expression.test(name);
}

/** Whether the main agent, with these tools active, has the power that `name` gives. */
export function parentHas(name: string, active: readonly string[]): boolean {
	if (LOOKUPS.includes(name) && active.includes("read")) return true;
	// Every MCP tool stays callable even under --tools, so `mcp` stands in for them.
	return active.includes(name) || (isMcpTool(name) && active.includes("mcp"));
}

export interface Offer {
	/** Tools that can be forwarded, and those of them that the parent itself is shown. */
	callable: readonly string[];
	active: readonly string[];
	allowNested: boolean;
}

export function chooseTools({ tools = ["*"], deniedTools }: Agent, offer: Offer): string[] {
	const named = matcher(tools);
	const namedMcp = matcher(tools.filter(isMcpTool));
	// `mcp` would reach a denied MCP tool.
	const denied = matcher(deniedTools.some(isMcpTool) ? [...deniedTools, "mcp"] : deniedTools);
	return offer.callable.filter((name) => {
		if (NEVER_SHARED.includes(name) || denied(name) || (name === "subagent" && !offer.allowNested)) return false;
		const wanted = isMcpTool(name) && !offer.active.includes(name) ? namedMcp(name) : named(name);
		return wanted && parentHas(name, offer.active);
	});
}
