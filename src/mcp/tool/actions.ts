/** The actions of the `mcp` tool. `call` and `describe` are here; the others load when they are first used. */

import type { AgentToolResult, AgentToolUpdateCallback, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { abortable } from "../../core/abortable.ts";
import { type Fields, isRecord } from "../../core/args.ts";
import { lazy } from "../../core/lazy.ts";
import { limitOutput } from "../../core/output.ts";
import { textOf } from "../../core/text.ts";
import type { Tool } from "../catalog/catalog.ts";
import { matchTools, nearTools, serversNamedIn } from "../catalog/names.ts";
import { fitToSchema } from "../catalog/schema.ts";
import { signature } from "../catalog/signature.ts";
import { isUsable } from "../config/server.ts";
import type { McpArguments } from "../declare.ts";
import type { Pool } from "../pool.ts";
import type { McpDetails } from "../view/cards.ts";
import type { Structured } from "./call.ts";
import { MAX_TEXT_BYTES } from "./content.ts";

const loadSearch = lazy(() => import("./search.ts"));
const loadResources = lazy(() => import("./resources.ts"));
const loadManage = lazy(() => import("../manage.ts"));

const MAX_INSTRUCTION_CHARS = 2000;

export interface Action {
	pool: Pool;
	ctx: ExtensionToolContext;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback<McpDetails>;
}

export type Result = AgentToolResult<McpDetails>;

/** `data` is what a codemode script gets in place of the text. */
export async function reply(whole: string, data: Fields = { text: whole }, details: McpDetails = {}): Promise<Result> {
	const { text } = await limitOutput(whole, "mcp.txt", MAX_TEXT_BYTES);
	return { content: [{ type: "text", text }], details, structuredContent: data as Structured };
}

async function findTool(
	{ action, tool: name, server: serverName }: McpArguments,
	{ pool, signal }: Action,
): Promise<Tool> {
	if (!name) throw new Error(`${action} needs tool, a name that search gives.`);
	const { catalog } = pool;
	const exact = catalog.tools.get(name);
	if (exact && exact.exposure !== "hidden") return exact;

	const only = serverName ? pool.server(serverName) : undefined;
	const offered = (): Tool[] =>
		(only ? catalog.toolsOf(only) : [...catalog.tools.values()]).filter(({ exposure }) => exposure !== "hidden");
	const named = only ? [only] : serversNamedIn(name, catalog.servers);
	// A bare name is known to be unambiguous only when every list is in. A named server's list may be out of date.
	if (named.length === 0) await pool.list(pool.worthListing(), signal);
	else if (named.some((server) => !catalog.listing(server)) || matchTools(name, offered()).length === 0) {
		const lists = named.filter(isUsable).map((server) => pool.connection(server).listed());
		await abortable(Promise.allSettled(lists), signal);
	}
	signal?.throwIfAborted();
	const [tool, ...others] = matchTools(name, offered());
	if (tool && others.length === 0) return tool;
	if (tool) throw new Error(`"${name}" is ambiguous. Use one of: ${[tool, ...others].map(({ id }) => id).join(", ")}.`);
	const troubles = (named.length > 0 ? named : catalog.unlisted).flatMap((server) => pool.trouble(server) ?? []);
	if (named.length > 0 && troubles.length === named.length) throw new Error(troubles.join("\n"));
	const near = nearTools(name, offered());
	const hint = near.length > 0 ? `Nearest: ${near.join(", ")}. Or use search.` : "Use search.";
	throw new Error([`There is no MCP tool "${name}". ${hint}`, ...troubles].join("\n"));
}

/** Through Pi, so that permission hooks see the real tool. */
async function call(args: McpArguments, action: Action): Promise<Result> {
	const { ctx, signal, onUpdate } = action;
	const tool = await findTool(args, action);
	const input = fitToSchema(args.args ?? {}, tool.parameters, tool.parameters);
	const { result, isError } = await ctx.executeTool(tool.id, input, { signal, onUpdate });
	const { content, structuredContent } = result;
	if (isError && textOf(content).startsWith(`Validation failed for tool "${tool.id}"`)) {
		const [problems] = textOf(content).split("\n\nReceived arguments");
		throw new Error(`${problems}\nPut these in args: ${signature(tool)}`);
	}
	return { content, structuredContent: structuredContent ?? { content: content as never }, isError, details: {} };
}

async function describe(args: McpArguments, action: Action): Promise<Result> {
	const { pool } = action;
	const tool = await findTool(args, action);
	// The call is likely to follow, so the server starts while the model writes it.
	void pool.list([tool.server]);
	const { $schema, ...inputSchema } = tool.parameters;
	const outputSchema = isRecord(tool.resultSchema?.properties)
		? tool.resultSchema.properties.structuredContent
		: undefined;
	const hints = Object.entries(tool.annotations ?? {}).flatMap(([hint, holds]) =>
		holds ? hint.replace("Hint", "") : [],
	);
	const instructions = pool.takeInstructions(tool.server);
	const lines = [
		`${tool.id}${hints.length > 0 ? ` (${hints.join(", ")})` : ""}`,
		tool.description,
		`args: ${JSON.stringify(inputSchema)}`,
		outputSchema && `returns: ${JSON.stringify(outputSchema)}`,
		instructions && `About the server: ${(await limitOutput(instructions, "mcp.md", MAX_INSTRUCTION_CHARS)).text}`,
	];
	const data = {
		name: tool.id,
		description: tool.description,
		inputSchema,
		outputSchema,
		annotations: tool.annotations,
	};
	return reply(lines.filter(Boolean).join("\n"), data, { lines: [signature(tool)] });
}

export async function runAction(args: McpArguments, action: Action): Promise<Result> {
	switch (args.action) {
		case "call":
			return call(args, action);
		case "describe":
			return describe(args, action);
		case "search":
			return (await loadSearch()).search(args, action);
		case "resources":
			return (await loadResources()).listResources(args, action);
		case "read":
			return (await loadResources()).readResource(args, action);
		default: {
			const { MANAGE } = await loadManage();
			const text = await MANAGE[args.action]({ ...action, name: args.server, pasted: args.redirectUrl });
			// A table is cut at the edge, not wrapped.
			return reply(text, { text }, args.action === "status" ? { lines: text.split("\n").slice(1, 6) } : {});
		}
	}
}
