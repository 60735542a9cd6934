/** The `mcp` tool as the model is told of it, and its arguments as models send them. */

import { StringEnum } from "@earendil-works/pi-ai";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { type Fields, isRecord, mergeAliases, unquoteJson, withoutFillers } from "../../core/args.ts";
import { safeLine, shorten } from "../../core/text.ts";
import type { Server } from "../config/server.ts";

export interface McpDetails {
	/** What the folded card shows. */
	lines?: string[];
}

const ACTIONS = [
	...["search", "describe", "call", "resources", "read", "status"],
	...["enable", "disable", "auth", "auth-start", "auth-complete", "logout"],
] as const;
const optionalText = () => Type.Optional(Type.String());
const Parameters = Type.Object({
	action: Type.Unsafe<(typeof ACTIONS)[number]>(StringEnum(ACTIONS)),
	query: optionalText(),
	tool: optionalText(),
	args: Type.Optional(Type.Unsafe<Fields>({ type: "object", additionalProperties: true })),
	server: optionalText(),
	uri: optionalText(),
	redirectUrl: optionalText(),
});
/** A cut list tells the model about `offset`, which saves declaring it in every request. */
export type McpArguments = Static<typeof Parameters> & { offset?: unknown; limit?: unknown };

/** For a call without `action`. */
const IMPLIED_ACTIONS = Object.entries({ tool: "call", uri: "read", query: "search", redirectUrl: "auth-complete" });

export function prepareArguments(sent: unknown): McpArguments {
	const filled = withoutFillers(sent, { keep: ["args", "arguments", "params", "input"] });
	const fields = mergeAliases(filled, {
		query: ["search"],
		tool: ["name", "describe"],
		args: ["arguments", "params", "input"],
		redirectUrl: ["code"],
	});
	const implied = "describe" in filled ? "describe" : IMPLIED_ACTIONS.find(([field]) => fields[field])?.[1];
	const action = String(fields.action ?? implied ?? "status")
		.toLowerCase()
		.replace("_", "-");
	// Dropping a parameter that was put beside `args` would run the tool in a way that nobody meant.
	const stray = Object.keys(fields).filter((key) => !["action", "tool", "server", "args"].includes(key));
	if (action === "call" && stray.length > 0)
		throw new Error(`The tool's parameters go inside args: ${stray.join(", ")}.`);
	if (fields.args !== undefined) fields.args = parseToolArguments(fields.args);
	return { ...fields, action: action.replace(/^list$/, "search").replace(/^login$/, "auth") } as McpArguments;
}

/** Unlike our own arguments, a server's keep their nulls, which can mean "clear this field". */
function parseToolArguments(args: unknown): Fields {
	const parsed = unquoteJson(args);
	if (isRecord(parsed)) return parsed;
	throw new Error(`args must be an object of the tool's parameters, not ${JSON.stringify(args).slice(0, 80)}.`);
}

export function nameServers(servers: Server[]): string {
	const named = servers.map(({ name, entry }) =>
		entry.description ? `${name} (${shorten(safeLine(entry.description), 120)})` : name,
	);
	return named.join(", ") || "none yet";
}

export function mcpDeclaration(servers: string): Omit<ToolDefinition<typeof Parameters, McpDetails>, "execute"> {
	return {
		name: "mcp",
		label: "MCP",
		description:
			`Use the tools of these MCP servers: ${servers}. First search (query: the task in a few words), then call ` +
			"(tool, args). describe gives a tool's full schema. resources lists a server's; read takes a uri. " +
			"status explains missing tools; auth signs in.",
		parameters: Parameters,
		prepareArguments,
		outputSchema: { type: "object", properties: {}, additionalProperties: true },
		// A call is judged again under the real tool's name and hints, so a permission gate need not ask twice.
		annotations: { destructiveHint: false, openWorldHint: false },
		directCallError: (name, { declared }) =>
			name.startsWith("mcp__") && !declared.some((tool) => tool.name === name)
				? `Call it through the mcp tool: {"action":"call","tool":"${name}","args":{…}}`
				: undefined,
	};
}
