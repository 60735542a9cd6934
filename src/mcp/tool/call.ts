/** Runs one of a server's tools. Every route ends here, after Pi's checks: `mcp`, a direct call and codemode. */
import type { AgentToolResult, AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { ProgressNotification } from "@earendil-works/pi-mcp";
import type { Fields } from "../../core/args.ts";
import { toContent } from "../connection/content.ts";
import type { ActionParts, Structured } from "./result.ts";

export interface ServerCall {
	/** The tool's name in Pi. */
	id: string;
	args: Fields;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback<unknown>;
}

function progressText({ message, progress, total }: ProgressNotification): string {
	return [`Progress ${progress}${total ? `/${total}` : ""}`, message].filter(Boolean).join(": ");
}

export async function callServerTool(
	{ id, args, signal, onUpdate }: ServerCall,
	{ catalog, pool }: Pick<ActionParts, "catalog" | "pool">,
): Promise<AgentToolResult<unknown>> {
	const tool = catalog.tools.get(id);
	if (!tool || tool.exposure === "hidden") throw new Error(`${id} is no longer offered. Search again.`);
	const { name } = tool.server;
	const connection = pool.connection(tool.server);
	const { credentials } = connection;
	const answer = await connection.request((client, options) => client.callTool(tool.name, args, options), {
		signal,
		onProgress: (progress) =>
			onUpdate?.({
				content: [{ type: "text", text: credentials.redact(progressText(progress)) }],
				details: {},
			}),
	});
	const { _meta, ...result } = credentials.redactResult(answer);
	const content = await toContent(name, result);
	const restart = connection.takeRestartReason();
	if (restart) {
		const text = `[MCP server "${name}" restarted because ${restart}. State from earlier calls may be gone.]`;
		content.unshift({ type: "text", text });
	}
	return { content, details: {}, structuredContent: result as unknown as Structured, isError: result.isError === true };
}
