/**
 * Stand-ins for the providers' own APIs, for Pi's real adapters. Each reads a request into one common form and
 * answers with signed thinking. A signature is a hash of all that came before it, so moving it shows.
 */
import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { serve } from "./http.ts";
import type { Call } from "./model.ts";

export interface Item {
	kind: "system" | "user" | "text" | "thinking" | "call" | "result" | "other";
	text?: string;
	/** What pairs a call with its result. */
	id?: string;
	signature?: string;
	/** As it was sent, without cache marks. */
	raw: any;
}

export interface ProviderRequest {
	body: any;
	model: string;
	system: string;
	tools: { name: string; schema: any; strict?: boolean | null }[];
	items: Item[];
}

export type ProviderReply = string | Call;
type Read = Omit<ProviderRequest, "body">;
interface Dialect {
	read(body: any, url: string): Read;
	write(reply: ProviderReply, ids: { id: string; signature: string; model: string }): object[];
}

const textOf = (content) => (Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : (content ?? ""));

/** Takes the system prompt off the front of `items`. */
function withLeadingSystem(read: Omit<Read, "system">): Read {
	const [first, ...rest] = read.items;
	return first?.kind === "system" ? { ...read, system: first.text, items: rest } : { ...read, system: "" };
}

const anthropic: Dialect = {
	read: ({ model, system, tools = [], messages }) => ({
		model,
		system: textOf(system),
		tools: tools.map(({ name, input_schema, strict }) => ({ name, schema: input_schema, strict })),
		items: messages.flatMap(({ role, content }) => {
			// An empty one sets the effort of the next reply.
			if (role === "system") return content.length > 0 ? [{ kind: "system", raw: content }] : [];
			return (Array.isArray(content) ? content : [{ type: "text", text: content }]).map((raw) => {
				if (raw.type === "tool_use") return { kind: "call", id: raw.id, raw };
				if (raw.type === "tool_result") return { kind: "result", id: raw.tool_use_id, raw };
				if (raw.type === "thinking") return { kind: "thinking", signature: raw.signature, raw };
				return { kind: role === "user" ? "user" : "text", text: raw.text, raw };
			});
		}),
	}),
	write(reply, { id, signature, model }) {
		const block = (index, content_block, ...deltas) => [
			{ type: "content_block_start", index, content_block },
			...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
			{ type: "content_block_stop", index },
		];
		const isText = typeof reply === "string";
		return [
			{ type: "message_start", message: { id, model, usage: { input_tokens: 10, output_tokens: 1 } } },
			...block(
				0,
				{ type: "thinking", thinking: "" },
				{ type: "thinking_delta", thinking: "Hm." },
				{ type: "signature_delta", signature },
			),
			...(isText
				? block(1, { type: "text", text: "" }, { type: "text_delta", text: reply })
				: block(
						1,
						{ type: "tool_use", id: `toolu_${id}`, name: reply.name, input: {} },
						{ type: "input_json_delta", partial_json: JSON.stringify(reply.args) },
					)),
			{ type: "message_delta", delta: { stop_reason: isText ? "end_turn" : "tool_use" }, usage: { output_tokens: 5 } },
			{ type: "message_stop" },
		];
	},
};

function responsesItem(raw): Item {
	if (raw.type === "reasoning") return { kind: "thinking", signature: raw.encrypted_content, raw };
	if (raw.type === "function_call") return { kind: "call", id: raw.call_id, raw };
	if (raw.type === "function_call_output") return { kind: "result", id: raw.call_id, raw };
	const kind = { system: "system", developer: "system", user: "user", assistant: "text" }[raw.role];
	return { kind: raw.content && kind ? kind : "other", text: textOf(raw.content), raw };
}

const responses: Dialect = {
	read({ model, instructions, tools = [], input: sent }) {
		// The newest models take their tools as the first item, and their effort as an item before each reply.
		const leading = sent[0].type === "additional_tools" ? sent[0].tools : [];
		const input = sent.slice(leading.length > 0 ? 1 : 0).filter(({ type }) => type !== "configuration_update");
		const declared = [...tools, ...leading.flatMap((tool) => tool.tools ?? tool)].map(
			({ name, parameters, strict }) => ({ name, schema: parameters, strict }),
		);
		const read = { model, tools: declared, items: input.map(responsesItem) };
		return instructions === undefined ? withLeadingSystem(read) : { ...read, system: instructions };
	},
	write(reply, { id, signature }) {
		const said =
			typeof reply === "string"
				? { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: reply }] }
				: {
						...{ type: "function_call", id: `fc_${id}`, call_id: `call_${id}` },
						...{ name: reply.name, arguments: JSON.stringify(reply.args) },
					};
		const output = [{ type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: signature }, said];
		const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
		return [
			...output.flatMap((item, output_index) =>
				["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
			),
			{ type: "response.completed", response: { id: `resp_${id}`, status: "completed", output, usage } },
		];
	},
};

const completions: Dialect = {
	read: ({ model, tools = [], messages }) =>
		withLeadingSystem({
			model,
			tools: tools.map(({ function: { name, parameters, strict } }) => ({ name, schema: parameters, strict })),
			items: messages.flatMap((raw) => {
				if (raw.role === "tool") return [{ kind: "result", id: raw.tool_call_id, raw }];
				return raw.tool_calls?.map(({ id }) => ({ kind: "call", id, raw })) ?? [responsesItem(raw)];
			}),
		}),
	write(reply, { id }) {
		const isText = typeof reply === "string";
		const called = !isText && { name: reply.name, arguments: JSON.stringify(reply.args) };
		const tool_calls = [{ index: 0, id: `call_${id}`, type: "function", function: called }];
		const delta = isText ? { content: reply } : { tool_calls };
		return [{ choices: [{ index: 0, delta, finish_reason: isText ? "stop" : "tool_calls" }] }];
	},
};

const google: Dialect = {
	read: ({ systemInstruction, tools = [], contents }, url) => ({
		model: /models\/([^:]+)/.exec(url)[1],
		system: textOf(systemInstruction?.parts),
		tools: (tools[0]?.functionDeclarations ?? []).map((tool) => ({
			name: tool.name,
			schema: tool.parametersJsonSchema,
		})),
		items: contents.flatMap(({ role, parts }) =>
			parts.map((raw) => {
				const { functionCall, functionResponse, text, thoughtSignature: signature } = raw;
				if (functionCall) return { kind: "call", id: functionCall.id ?? functionCall.name, signature, raw };
				if (functionResponse) return { kind: "result", id: functionResponse.id ?? functionResponse.name, raw };
				return { kind: role === "user" ? "user" : "text", text, signature, raw };
			}),
		),
	}),
	write(reply, { id, signature }) {
		const part =
			typeof reply === "string" ? { text: reply } : { functionCall: { id, name: reply.name, args: reply.args } };
		const content = { role: "model", parts: [{ ...part, thoughtSignature: signature }] };
		return [{ candidates: [{ content, finishReason: "STOP" }], usageMetadata: { totalTokenCount: 15 } }];
	},
};

const DIALECTS = { anthropic, responses, completions, google };
export type DialectName = keyof typeof DIALECTS;

/** What a provider's cache is keyed by: the request up to item `end`. */
export function prefixOf({ model, system, tools, items }: ProviderRequest, end = items.length): string[] {
	return [model, system, ...[tools, ...items.slice(0, end).map(({ raw }) => raw)].map((part) => JSON.stringify(part))];
}

/** The signature of a reply that starts at item `end`. */
export function signatureAt(request: ProviderRequest, end?: number): string {
	return createHash("sha256").update(prefixOf(request, end).join("\n")).digest("base64");
}

export async function startProvider(
	name: DialectName,
	script: (request: ProviderRequest) => ProviderReply | Promise<ProviderReply>,
) {
	const requests: ProviderRequest[] = [];
	const server = await serve(async (incoming, response) => {
		const bytes = await buffer(incoming);
		const text = String(incoming.headers["content-encoding"] ? zstdDecompressSync(bytes) : bytes);
		// The marks move to the end of each request, and are no part of what is cached.
		const body = JSON.parse(text, (key, value) => (key === "cache_control" ? undefined : value));
		const request = { ...DIALECTS[name].read(body, incoming.url), body };
		const ids = { id: `n${requests.push(request)}`, signature: signatureAt(request), model: request.model };
		const events = DIALECTS[name].write(await script(request), ids);
		const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
		response.setHeader("content-type", "text/event-stream").end(events.map(frame).join(""));
	});
	return { ...server, requests };
}
