/** Which tools a child gets: those that its file names, out of those that its parent has. */
import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../../core/args.ts";
import type { Agent } from "../agents/file.ts";
import { isMcpTool, matcher, toolFilter } from "../agents/tool-names.ts";
import { FILE_TOOLS, LOOKUPS, SHELLS, WRITERS } from "./place.ts";

/** The todo list is the parent's, and the other two would reach tools that the child was not given. */
const NEVER_SHARED = ["todo", "codemode", "tool_search"];

/** Whether the main agent, with these tools active, has the power that `name` gives. */
export function parentHas(name: string, active: readonly string[]): boolean {
	if (LOOKUPS.includes(name) && active.includes("read")) return true;
	// Every MCP tool stays callable even under --tools, so `mcp` stands in for them.
	return active.includes(name) || (isMcpTool(name) && active.includes("mcp"));
}

interface ToolOffer {
	/** Tools that can be forwarded, and those of them that the parent itself is shown. */
	callable: readonly string[];
	active: readonly string[];
	allowNested: boolean;
}

export function chooseTools(agent: Agent, offer: ToolOffer): string[] {
	const fileAllows = toolFilter(agent);
	return offer.callable.filter((name) => {
		if (NEVER_SHARED.includes(name) || (name === "subagent" && !offer.allowNested)) return false;
		return fileAllows(name, offer.active.includes(name)) && parentHas(name, offer.active);
	});
}

/** The names of the fields in a JSON Schema, at any depth. */
function fieldNames(schema: unknown): string[] {
	if (typeof schema !== "object" || !schema) return [];
	const own = isRecord(schema) && isRecord(schema.properties) ? Object.keys(schema.properties) : [];
	return [...own, ...Object.values(schema).flatMap(fieldNames)];
}

/** Whether all that the tool touches is named by its `path`, or by the folder that its `command` runs in. */
export function canBeAimed({ name, parameters }: ToolInfo): boolean {
	const { properties = {}, required = [] } = parameters as { properties?: object; required?: string[] };
	if (SHELLS.includes(name)) return "command" in properties;
	if (!FILE_TOOLS.includes(name) || !("path" in properties)) return false;
	const places = fieldNames(parameters).filter((field) => /path|file|patch|dir|cwd|dest/i.test(field));
	return !WRITERS.includes(name) || (required.includes("path") && places.length === 1);
}

/** Whether a child in a copy may have the tool: it cannot change the user's files, or its agent's file asks for it. */
export function fitsCopy(tool: ToolInfo, { tools = [] }: Agent): boolean {
	if (canBeAimed(tool) || tool.name === "subagent") return true;
	// A file that names `edit` or `bash` means one that works in the copy.
	if (WRITERS.includes(tool.name) || SHELLS.includes(tool.name)) return false;
	const named = matcher(tools.filter((pattern) => pattern !== "*"));
	return tool.annotations?.readOnlyHint === true || named(tool.name);
}
