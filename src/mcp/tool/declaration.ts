/** The `mcp` tool as the model is told of it, and its arguments as models send them. */
import { StringEnum } from "@earendil-works/pi-ai";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { type Fields, isRecord, looseObject, mergeAliases, unquoteJson, withoutFillers } from "../../core/args.ts";
import type { FailureDetails } from "../../core/errors.ts";
import { safeLine, shorten } from "../../core/text.ts";
import type { Server } from "../config/server.ts";

export interface McpDetails extends FailureDetails {
	/** The outcome in a few words, for the end of the call's line. */
	summary?: string;
	/** What the folded card shows below that. */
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
	offset: Type.Optional(Type.Number()),
});
/** `limit` is taken but not declared, as nothing tells the model to send it. The others are for permission gates. */
export type McpArguments = Static<typeof Parameters> & { limit?: unknown; describe?: string; search?: string };

const ALIASES = {
	query: ["search"],
	tool: ["name", "describe"],
	args: ["arguments", "params", "input"],
	redirectUrl: ["code"],
};
const ACTION_ALIASES: Record<string, string> = { list: "search", login: "auth" };
const OUR_FIELDS = [...Object.keys(Parameters.properties), ...Object.values(ALIASES).flat(), "limit"];

/** For a call without `action`. */
const IMPLIED_ACTIONS = Object.entries({ tool: "call", uri: "read", query: "search", redirectUrl: "auth-complete" });

/** Without the fillers in our own fields. A blank inside `args` is for the server's schema to judge. */
function filledArguments(sent: unknown): Fields {
	const fields = Object.entries(looseObject(sent));
	const holdsParameters = (value: unknown): boolean => isRecord(value) && Object.keys(value).length > 0;
	const keep = fields.filter(([key, value]) => !OUR_FIELDS.includes(key) || holdsParameters(value)).map(([key]) => key);
	return withoutFillers(sent, { keep });
}

export function prepareArguments(sent: unknown): McpArguments {
	const filled = filledArguments(sent);
	const fields = mergeAliases(filled, ALIASES);
	const implied = "describe" in filled ? "describe" : IMPLIED_ACTIONS.find(([field]) => fields[field])?.[1];
	const written = String(fields.action ?? implied ?? "status")
		.toLowerCase()
		.replace("_", "-");
	const action = ACTION_ALIASES[written] ?? written;
	// Dropping a parameter that was put beside `args` would run the tool in a way that nobody meant.
	const stray = Object.keys(fields).filter((key) => !["action", "tool", "server", "args"].includes(key));
	if (action === "call" && stray.length > 0) {
		throw new Error(`The tool's parameters go inside args: ${stray.join(", ")}.`);
	}
	if (fields.args !== undefined) fields.args = parseToolArguments(fields.args);
	return { ...fields, action } as McpArguments;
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
			`Tools of MCP servers: ${servers}. search by query (the task), or by server alone to list its tools; then call (tool, args). ` +
			"describe: full schema. resources, then read (uri). status: why tools are missing. auth signs in. " +
			"disable lasts for this project until enable.",
		parameters: Parameters,
		outputSchema: { type: "object", properties: {}, additionalProperties: true },
		// A call is judged again under the real tool's name and hints, so a permission gate need not ask twice.
		annotations: { destructiveHint: false, openWorldHint: false },
		directCallError: (name, { declared }) =>
			name.startsWith("mcp__") && !declared.some((tool) => tool.name === name)
				? `Call it through the mcp tool: {"action":"call","tool":"${name}","args":{…}}`
				: undefined,
	};
}
