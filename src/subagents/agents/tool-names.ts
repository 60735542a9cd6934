/** The names that agent files give to tools, and which tools those names stand for. */
import { fitsStars } from "../../core/wildcards.ts";

export interface ToolAccess {
	/** Names, which may hold `*`. Absent means all that the parent can share. */
	tools?: string[];
	deniedTools: string[];
	/** If given, the only MCP servers that it may use, as `mcp__name`. */
	servers?: string[];
}

export const READ_ONLY_TOOLS = ["read", "grep", "find", "ls", "web_search", "web_fetch", "ask_user_question"];
export const PI_TOOLS = ["read", "grep", "find", "ls", "bash", "powershell", "edit", "write"];
export const KNOWN_TOOLS = [...new Set([...PI_TOOLS, ...READ_ONLY_TOOLS, "mcp", "subagent"])];

/** What Claude Code, OpenCode and Gemini CLI call Pi's tools, where more than the case differs. */
const OTHER_NAMES: Record<string, string[]> = {
	read: ["read_file"],
	grep: ["grep_search", "search_file_content"],
	find: ["glob"],
	ls: ["list", "list_directory"],
	bash: ["shell", "execute", "terminal", "run_shell_command"],
	edit: ["multiedit", "patch", "apply_patch", "replace"],
	write: ["write_file"],
	web_search: ["websearch", "google_web_search"],
	web_fetch: ["webfetch"],
	ask_user_question: ["askuserquestion", "question"],
	subagent: ["task", "agent"],
};

export const isMcpTool = (name: string): boolean => name.startsWith("mcp__");

/** Pi's name for a tool, and the written one if that differs, as an extension's tool may have it. */
export function piNames(written: string): string[] {
	const name = written.toLowerCase();
	if (name.startsWith("mcp:")) return [`mcp__${name.slice(4).replace("/", "__")}`];
	const own = Object.keys(OTHER_NAMES).find((tool) => OTHER_NAMES[tool]?.includes(name));
	return own ? [own, name] : [name];
}

/** `mcp__github` stands for all of that server's tools, as in Claude Code. */
export function matcher(patterns: string[]): (name: string) => boolean {
	const forms = patterns.flatMap((pattern) => (isMcpTool(pattern) ? [pattern, `${pattern}__*`] : [pattern]));
	const withAnyPunctuation = (part: string): string => part.replace(/\W/g, "[\\W_]");
	return (name) => forms.some((form) => fitsStars(form.toLowerCase(), name.toLowerCase(), withAnyPunctuation));
}

/** Whether the file lets its agent have a tool. An MCP tool that the parent is not shown must be asked for by name. */
export function toolFilter(access: ToolAccess): (name: string, isShown: boolean) => boolean {
	const { tools = ["*"], deniedTools, servers } = access;
	const named = matcher(tools);
	const namedMcp = matcher(tools.filter(isMcpTool));
	const onServer = matcher(servers ?? ["*"]);
	// `mcp` would reach any MCP tool.
	const denied = matcher(servers || deniedTools.some(isMcpTool) ? [...deniedTools, "mcp"] : deniedTools);
	return (name, isShown) => {
		if (denied(name)) return false;
		if (!isMcpTool(name)) return named(name);
		return onServer(name) && (isShown ? named(name) : namedMcp(name));
	};
}
