/** Runs one of a server's tools. Every route ends here, after Pi's checks: `mcp`, a direct call and codemode. */
import type { AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { ProgressNotification } from "@earendil-works/pi-mcp";
import type { Fields } from "../../core/args.ts";
import { advisedError } from "../../core/errors.ts";
import { plural, safeLine, shorten, textOf } from "../../core/text.ts";
import { restoreNulls } from "../../pi/null-arguments.ts";
import type { Catalog, Tool } from "../catalog/catalog.ts";
import { type Content, toContent } from "../connection/content.ts";
import type { McpDetails } from "./declaration.ts";
import { restoreLargeIntegers } from "./large-integers.ts";
import type { ActionParts, ActionResult, Structured } from "./result.ts";

const MAX_FAILURE_CHARS = 300;
const MAX_SUMMARY_CHARS = 200;

export interface ServerCall {
	/** The tool's name in Pi. */
	id: string;
	args: Fields;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback<McpDetails>;
}

function progressText({ message, progress, total }: ProgressNotification): string {
	return [`Progress ${progress}${total ? `/${total}` : ""}`, message].filter(Boolean).join(": ");
}

/** A one-line result itself, and else its size. */
export function summarize(content: Content[]): string {
	const text = textOf(content).trim();
	const lines = text.split("\n").length;
	const images = content.filter(({ type }) => type === "image").length;
	const words = lines > 1 ? plural(lines, "line") : safeLine(shorten(text, MAX_SUMMARY_CHARS));
	return [words, images > 0 && plural(images, "image")].filter(Boolean).join(", ");
}

function offeredTool(catalog: Catalog, id: string): Tool {
	const tool = catalog.tools.get(id);
	if (!tool || tool.exposure === "hidden") throw advisedError(`${id} is no longer offered.`, "Search again.");
	return tool;
}

export async function callServerTool(
	{ id, args: checked, signal, onUpdate }: ServerCall,
	{ catalog, pool, approvals }: Pick<ActionParts, "catalog" | "pool" | "approvals">,
): Promise<ActionResult> {
	const { server } = offeredTool(catalog, id);
	const connection = pool.connection(server);
	// The cached list may be older than the server's request for approval.
	await connection.started(signal);
	const tool = offeredTool(catalog, id);
	const args = restoreLargeIntegers(restoreNulls(checked));
	await approvals.approveCall(tool, args, signal);

	function onProgress(progress: ProgressNotification): void {
		const text = shorten(progressText(progress), MAX_SUMMARY_CHARS);
		onUpdate?.({ content: [{ type: "text", text }], details: { summary: text } });
	}
	const result = await connection.request((client, options) => client.callTool(tool.name, args, options), {
		signal,
		onProgress,
	});
	const content = await toContent(server.name, { ...result });
	const isError = result.isError === true;
	const details = isError
		? { failure: shorten(textOf(content).trim(), MAX_FAILURE_CHARS) }
		: { summary: summarize(content) };
	const restart = connection.takeRestartReason();
	if (restart) {
		const text = `[MCP server "${server.name}" restarted because ${restart}. State from earlier calls may be gone.]`;
		content.unshift({ type: "text", text });
	}
	const { _meta, ...structured } = result;
	return { content, details, structuredContent: structured as unknown as Structured, isError };
}
