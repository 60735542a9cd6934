/** The actions of the `mcp` tool. */
import { isRecord } from "../../core/args.ts";
import { limitOutput } from "../../core/output.ts";
import { textOf } from "../../core/text.ts";
import { isValidationFailure } from "../../pi/validation.ts";
import { fitToSchema } from "../catalog/schema.ts";
import { signature } from "../catalog/signature.ts";
import type { McpArguments } from "./declaration.ts";
import { findTool } from "./find.ts";
import { listResources, readResource } from "./resources.ts";
import { type ActionParts, type ActionResult, reply } from "./result.ts";
import { search } from "./search.ts";

const MAX_INSTRUCTION_CHARS = 2000;

/** Through Pi, so that permission hooks see the real tool. */
async function call(args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const { ctx, signal, onUpdate } = parts;
	const tool = await findTool(args, parts);
	const input = fitToSchema(args.args ?? {}, tool.parameters, tool.parameters);
	const { result, isError } = await ctx.executeTool(tool.id, input, { signal, onUpdate });
	const { content, structuredContent } = result;
	if (isError && isValidationFailure(textOf(content), tool.id)) {
		const [problems] = textOf(content).split("\n\nReceived arguments");
		throw new Error(`${problems}\nPut these in args: ${signature(tool)}`);
	}
	return { content, structuredContent: structuredContent ?? { content: content as never }, isError, details: {} };
}

async function describe(args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const { pool } = parts;
	const tool = await findTool(args, parts);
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

export async function runAction(args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	switch (args.action) {
		case "call":
			return call(args, parts);
		case "describe":
			return describe(args, parts);
		case "search":
			return search(args, parts);
		case "resources":
			return listResources(args, parts);
		case "read":
			return readResource(args, parts);
		default: {
			const { manager, signal } = parts;
			const text = await manager.run(args.action, { name: args.server, pasted: args.redirectUrl, signal });
			// A table is cut at the edge, not wrapped.
			return reply(text, { text }, args.action === "status" ? { lines: text.split("\n").slice(1, 6) } : {});
		}
	}
}
