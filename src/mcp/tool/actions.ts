/** The actions of the `mcp` tool. */
import { fieldsIn } from "../../core/args.ts";
import { ToolError } from "../../core/errors.ts";
import { limitOutput } from "../../core/output.ts";
import { textOf } from "../../core/text.ts";
import { isValidationFailure, withoutEchoedArguments } from "../../pi/validation.ts";
import { fitArguments } from "../catalog/arguments.ts";
import type { Tool } from "../catalog/catalog.ts";
import { findServer } from "../catalog/names.ts";
import { signature, toolSummary } from "../catalog/signature.ts";
import type { ManageAction } from "../servers/manage.ts";
import { summarizeStates, targetOf } from "../servers/status.ts";
import type { McpArguments } from "./declaration.ts";
import { findTool } from "./find.ts";
import { namingTool } from "./gates.ts";
import { carryingLargeIntegers } from "./large-integers.ts";
import { listResources, readResource } from "./resources.ts";
import { type ActionParts, type ActionResult, judgeAgain, reply } from "./result.ts";
import { searchAction } from "./search.ts";

const MAX_INSTRUCTION_CHARS = 2000;

/** Calls a server's tool through Pi, so that permission hooks see its real name. */
async function call(
	tool: Tool,
	{ args = {} }: McpArguments,
	{ ctx, signal, onUpdate }: ActionParts,
): Promise<ActionResult> {
	const { result, isError } = await carryingLargeIntegers(() => ctx.executeTool(tool.id, args, { signal, onUpdate }));
	const { content, details = {}, structuredContent } = result as ActionResult;
	// If the arguments were at fault, this throws that error again, with the summary that Pi did not keep.
	if (isError) fitArguments(args, tool.parameters, Number);
	if (isError && isValidationFailure(textOf(content), tool.id)) {
		const problems = withoutEchoedArguments(textOf(content));
		throw new ToolError(`${problems}\nPut these in args: ${signature(tool)}`, problems);
	}
	return { content, structuredContent: structuredContent ?? { content: content as never }, isError, details };
}

async function describe(tool: Tool, { pool }: ActionParts): Promise<ActionResult> {
	// The call is likely to follow, so the server starts while the model writes it.
	void pool.list([tool.server]);
	const { $schema, ...inputSchema } = tool.parameters;
	const outputSchema = fieldsIn(tool.resultSchema?.properties).structuredContent;
	const holding = Object.entries(tool.annotations ?? {}).filter(([, holds]) => holds);
	const hints = holding.map(([hint]) => hint.replace("Hint", ""));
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
	return reply(lines.filter(Boolean).join("\n"), data, { summary: toolSummary(tool) });
}

async function useTool({ describe: described, ...judged }: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const args = { ...judged, tool: judged.tool ?? described };
	const tool = await findTool(args, parts);
	if (args.server !== tool.server.name || args.tool !== tool.name) return judgeAgain(namingTool(args, tool), parts);
	return args.action === "call" ? call(tool, args, parts) : describe(tool, parts);
}

async function manage(action: ManageAction, args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const { catalog, manager, approvals, signal } = parts;
	const switched = action === "enable" || action === "disable" ? findServer(catalog, args.server) : undefined;
	const wasOn = switched?.entry.enabled !== false;
	if (switched && action === "enable" && !wasOn && !switched.unapproved) {
		await approvals.approveEnable(switched, targetOf(switched), signal);
	}
	const text = await manager.run(action, { name: args.server, pasted: args.redirectUrl, signal });
	if (switched && action === "disable" && wasOn) approvals.noteDisabled(switched);
	if (action !== "status") return reply(text, { text }, text.includes("\n") ? {} : { summary: text });
	return reply(text, { text }, { summary: summarizeStates(catalog, parts.pool) });
}

export async function runAction(args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	switch (args.action) {
		case "call":
		case "describe":
			return useTool(args, parts);
		case "search":
			return searchAction(args, parts);
		case "resources":
			return listResources(args, parts);
		case "read":
			return readResource(args, parts);
		default:
			return manage(args.action, args, parts);
	}
}
