/** What every action of the `mcp` tool is given, and what it returns. */
import type { AgentToolResult, AgentToolUpdateCallback, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Fields } from "../../core/args.ts";
import { limitOutput } from "../../core/output.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { MAX_TEXT_BYTES } from "../connection/content.ts";
import type { ServerManager } from "../servers/manage.ts";
import type { Pool } from "../servers/pool.ts";
import type { ToolApprovals } from "./approvals.ts";
import type { McpArguments, McpDetails } from "./declaration.ts";

export interface ToolCall {
	ctx: ExtensionToolContext;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback<McpDetails>;
}

export interface ActionParts extends ToolCall {
	catalog: Catalog;
	pool: Pool;
	manager: ServerManager;
	approvals: ToolApprovals;
}

export type ActionResult = AgentToolResult<McpDetails>;
export type Structured = ActionResult["structuredContent"];

/** `data` is what a codemode script gets in place of the text. */
export async function reply(whole: string, data: Fields, details: McpDetails = {}): Promise<ActionResult> {
	const { text } = await limitOutput(whole, "mcp.txt", MAX_TEXT_BYTES);
	return { content: [{ type: "text", text }], details, structuredContent: data as Structured };
}

/** Runs the call anew through Pi, for permission gates to judge under names that they were not shown. */
export async function judgeAgain(args: McpArguments, { ctx, signal, onUpdate }: ToolCall): Promise<ActionResult> {
	const { result, isError } = await ctx.executeTool("mcp", args, { signal, onUpdate });
	return { ...(result as ActionResult), isError };
}

/** The part of `items` that `offset` and `limit` ask for, and a line that says how to get more. */
export function paginate<Item>(items: Item[], { offset, limit }: McpArguments, size: number): [Item[], string[]] {
	const whole = (value: unknown): number => Math.max(0, Math.floor(Number(value)) || 0);
	const start = whole(offset);
	const end = start + (whole(limit) || size);
	const more = end < items.length ? [`${items.length - end} more: add offset ${end}.`] : [];
	return [items.slice(start, end), more];
}
