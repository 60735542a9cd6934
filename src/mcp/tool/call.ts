/** Runs one of a server's tools. Every route ends here, after Pi's checks: `mcp`, a direct call and codemode. */
import type { AgentToolResult, AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { ProgressNotification } from "@earendil-works/pi-mcp";
import type { Fields } from "../../core/args.ts";
import type { Pool } from "../pool.ts";
import { toContent } from "./content.ts";

export type Structured = AgentToolResult<unknown>["structuredContent"];

function progressText({ message, progress, total }: ProgressNotification): string {
	return [`Progress ${progress}${total ? `/${total}` : ""}`, message].filter(Boolean).join(": ");
}

export async function callServerTool(
	pool: Pool,
	id: string,
	args: Fields,
	signal?: AbortSignal,
	onUpdate?: AgentToolUpdateCallback<unknown>,
): Promise<AgentToolResult<unknown>> {
	const tool = pool.catalog.tools.get(id);
	if (!tool || tool.exposure === "hidden") throw new Error(`${id} is no longer offered. Search again.`);
	const { name } = tool.server;
	const connection = pool.connection(tool.server);
	const answer = await connection.request((client, options) => client.callTool(tool.name, args, options), {
		signal,
		onProgress: (progress) =>
			onUpdate?.({
				content: [{ type: "text", text: connection.credentials.redact(progressText(progress)) }],
				details: {},
			}),
	});
	const { _meta, ...result } = connection.credentials.redactResult(answer);
	const content = await toContent(name, result);
	const restart = connection.takeRestartReason();
	if (restart) {
		const text = `[MCP server "${name}" restarted because ${restart}. State from earlier calls may be gone.]`;
		content.unshift({ type: "text", text });
	}
	return { content, details: {}, structuredContent: result as unknown as Structured, isError: result.isError === true };
}
