/** A server's request to use the user's model. It runs only after a yes, and sees nothing of the conversation. */
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { McpError } from "@earendil-works/pi-mcp";
import { type Fields, ifText, isRecord } from "../../core/args.ts";
import { safeText, textOf } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { type Content, fromBlock } from "../connection/content.ts";

/** The protocol's code for a refusal by the user. */
const REFUSED = -1;
const DEFAULT_MAX_TOKENS = 1024;
const PREVIEW_CHARS = 600;
const PREVIEW_LINES = 8;

interface SamplingParts {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	dialogs: Pick<Dialogs, "confirm">;
	server: string;
	signal: AbortSignal;
}

interface Turn {
	role: unknown;
	content: Content[];
}

async function readTurns(messages: unknown, server: string): Promise<Turn[]> {
	const turns: Turn[] = [];
	for (const { role, content } of Array.isArray(messages) ? messages.filter(isRecord) : []) {
		const blocks = [content].flat().map((block) => fromBlock(block, server));
		turns.push({ role, content: await Promise.all(blocks) });
	}
	return turns;
}

/** What the user is asked to agree to: the request's size, and its start. */
function describeRequest(systemPrompt: string | undefined, turns: Turn[], maxTokens: number): string {
	const whole = [systemPrompt, ...turns.map(({ content }) => textOf(content))].filter(Boolean).join("\n");
	const preview = safeText(whole.slice(0, PREVIEW_CHARS)).split("\n", PREVIEW_LINES).join("\n");
	const size = `It sends ${whole.length} characters and gets up to ${maxTokens} tokens, at your cost.`;
	return `${size}\n\n${preview}${preview.length < whole.length ? "…" : ""}`;
}

/** Pi wants a model and a usage on each earlier reply, so those of the server pass as free ones of `model`. */
function toMessage({ role, content }: Turn, { api, provider, id }: Model<Api>): Message {
	const timestamp = Date.now();
	if (role !== "assistant") return { role: "user", content, timestamp };
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	const usage = { ...cost, totalTokens: 0, cost };
	const text = textOf(content);
	return { role, content: [{ type: "text", text }], timestamp, api, provider, model: id, stopReason: "stop", usage };
}

export async function sample(params: Fields, { pi, ctx, dialogs, server, signal }: SamplingParts) {
	const { model, modelRegistry } = ctx;
	if (!model) throw new Error("Pi has no model selected.");
	const systemPrompt = ifText(params.systemPrompt);
	const maxTokens = Math.min(Number(params.maxTokens) || DEFAULT_MAX_TOKENS, model.maxTokens);
	const turns = await readTurns(params.messages, server);
	const title = `Let MCP server ${server} use ${model.name}?`;
	const body = describeRequest(systemPrompt, turns, maxTokens);
	if (!(await dialogs.confirm(ctx, { title, body, signal }))) throw new McpError(REFUSED, "The user said no.");

	const messages = turns.map((turn) => toMessage(turn, model));
	const reply = await modelRegistry.streamSimple(model, { systemPrompt, messages }, { maxTokens, signal }).result();
	signal.throwIfAborted();
	pi.appendUsage({ kind: "mcp", provider: model.provider, model: model.id, usage: reply.usage, note: server });
	if (reply.stopReason === "error") throw new Error("The model's provider returned an error.");
	const stopReason = reply.stopReason === "length" ? "maxTokens" : "endTurn";
	return { role: "assistant", content: { type: "text", text: textOf(reply.content) }, model: model.id, stopReason };
}
