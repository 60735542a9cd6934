/** A scripted model behind a real OpenAI-compatible endpoint. */
import type { ServerResponse } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "./http.ts";

export interface Call {
	name: string;
	args: unknown;
	/** How long after the call the reply ends, as when a real model streams its arguments. */
	streamMs?: number;
}

/** Text, tool calls, both in a list, or a provider error. */
export type Reply = string | Call | (string | Call)[] | { status: number; error: string };
export type Step = (request: ModelRequest) => Reply | Promise<Reply>;
/** A list is played in order, then the model says "Done."; a function answers every request. */
export type Script = (Reply | Step)[] | Step;

export interface ModelRequest {
	/** The body as it was sent, and parsed. */
	raw: string;
	body: any;
	/** `performance.now()` when it had arrived. */
	at: number;
	system: string;
	tools: string[];
	/** The text of each user message. */
	prompts: string[];
	/** The text of each tool result so far. */
	results: string[];
	/** Aborts when Pi hangs up. */
	signal: AbortSignal;
}

export const call = (name: string, args: unknown = {}): Call => ({ name, args });

function describe(raw: string, signal: AbortSignal): ModelRequest {
	const at = performance.now();
	const body = JSON.parse(raw);
	const texts = (...roles: string[]): string[] =>
		body.messages
			.filter(({ role }) => roles.includes(role))
			.map(({ content }) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content));
	const tools = (body.tools ?? []).map((tool) => tool.function.name);
	const system = texts("system", "developer").join("\n");
	return { raw, body, at, signal, system, tools, prompts: texts("user"), results: texts("tool") };
}

export async function startModel(script: Script = []) {
	let steps = script;
	let played = 0;
	let calls = 0;
	const requests: ModelRequest[] = [];

	async function send(response: ServerResponse, reply: Reply) {
		if (typeof reply === "object" && "status" in reply) {
			response.writeHead(reply.status, { "content-type": "application/json" });
			return response.end(JSON.stringify({ error: { message: reply.error } }));
		}
		const parts = [reply].flat();
		const toolCalls = parts
			.filter((part) => typeof part !== "string")
			.map(({ name, args }, index) => ({
				index,
				id: `call_${process.pid}_${++calls}`,
				type: "function",
				function: { name, arguments: JSON.stringify(args) },
			}));
		const content = parts.filter((part) => typeof part === "string").join("");
		const chunks = [
			{ choices: [{ index: 0, delta: { role: "assistant", content, tool_calls: toolCalls } }] },
			{
				choices: [{ index: 0, delta: {}, finish_reason: toolCalls.length > 0 ? "tool_calls" : "stop" }],
				usage: { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 },
			},
		];
		response.writeHead(200, { "content-type": "text/event-stream" });
		const [start, finish] = chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
		const streamMs = parts.find((part) => typeof part !== "string")?.streamMs;
		response.write(start);
		if (streamMs) await sleep(streamMs);
		response.end(`${finish}data: [DONE]\n\n`);
	}

	const { url, close } = await serve(async (incoming, response) => {
		const hangUp = new AbortController();
		response.on("close", () => hangUp.abort());
		try {
			const request = describe(await readText(incoming), hangUp.signal);
			requests.push(request);
			const step = Array.isArray(steps) ? (steps[played++] ?? "Done.") : steps;
			await send(response, typeof step === "function" ? await step(request) : step);
		} catch (error) {
			send(response, { status: 400, error: `The script threw: ${error}` });
		}
	});

	return {
		url,
		close,
		requests,
		/** Replaces the script and starts it from its beginning. */
		play(next: Script) {
			steps = next;
			played = 0;
		},
	};
}
