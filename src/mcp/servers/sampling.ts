/** A server's request to use the user's model. It runs only after a yes, and sees nothing of the conversation. */
import type { Message } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { McpError } from "@earendil-works/pi-mcp";
import { type Fields, isRecord } from "../../core/args.ts";
import { safeText, textOf } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { type Content, fromBlock } from "../connection/content.ts";

/** The protocol's code for a refusal by the user. */
const REFUSED = -1;
const DEFAULT_MAX_TOKENS = 1024;
const PREVIEW_CHARS = 600;

interface SamplingParts {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	dialogs: Pick<Dialogs, "confirm">;
	server: string;
	signal: AbortSignal;
}

export async function sample(params: Fields, { pi, ctx, dialogs, server, signal }: SamplingParts) {
	const { model, modelRegistry } = ctx;
	if (!model) throw new Error("Pi has no model selected.");
	const systemPrompt = typeof params.systemPrompt === "string" ? params.systemPrompt : undefined;
	const maxTokens = Math.min(Number(params.maxTokens) || DEFAULT_MAX_TOKENS, model.maxTokens);
	const turns: { role: unknown; content: Content[] }[] = [];
	for (const { role, content } of Array.isArray(params.messages) ? params.messages.filter(isRecord) : []) {
		turns.push({ role, content: await Promise.all([content].flat().map((block) => fromBlock(block, server))) });
	}

	const whole = [systemPrompt, ...turns.map(({ content }) => textOf(content))].filter(Boolean).join("\n");
	const preview = safeText(whole.slice(0, PREVIEW_CHARS)).split("\n").slice(0, 8).join("\n");
	const size = `It sends ${whole.length} characters and gets up to ${maxTokens} tokens, at your cost.`;
	const title = `Let MCP server ${server} use ${model.name}?`;
	const text = `${size}\n\n${preview}${preview.length < whole.length ? "…" : ""}`;
	if (!(await dialogs.confirm(ctx, { title, body: text, signal }))) throw new McpError(REFUSED, "The user said no.");

	const timestamp = Date.now();
	const { api, provider, id } = model;
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	const said = { api, provider, model: id, stopReason: "stop", usage: { ...cost, totalTokens: 0, cost } } as const;
	const messages = turns.map(
		({ role, content }): Message =>
			role === "assistant"
				? { role, content: [{ type: "text", text: textOf(content) }], timestamp, ...said }
				: { role: "user", content, timestamp },
	);
	const reply = await modelRegistry.streamSimple(model, { systemPrompt, messages }, { maxTokens, signal }).result();
	signal.throwIfAborted();
	pi.appendUsage({ kind: "mcp", provider, model: id, usage: reply.usage, note: server });
	if (reply.stopReason === "error") throw new Error("The model's provider returned an error.");
	const stopReason = reply.stopReason === "length" ? "maxTokens" : "endTurn";
	return { role: "assistant", content: { type: "text", text: textOf(reply.content) }, model: id, stopReason };
}
