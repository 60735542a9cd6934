/** The HTTP+SSE transport of MCP 2024-11-05: answers arrive on one stream, which first names the address to post to. */
import { EventEmitter } from "node:events";
import {
	type AuthProvider,
	type JsonRpcMessage,
	McpAuthRequiredError,
	McpConnectionClosedError,
	type McpFetch,
	McpHttpError,
	McpSessionExpiredError,
	type McpTransport,
	type McpTransportSendOptions,
	parseJsonRpcMessage,
} from "@earendil-works/pi-mcp";
import { EventSourceParserStream } from "eventsource-parser/stream";

import { MAX_MESSAGE_BYTES } from "./mend.ts";

interface SseOptions {
	url: URL;
	headers: Record<string, string>;
	authProvider?: AuthProvider;
	fetch: McpFetch;
}

export class SseTransport implements McpTransport {
	private readonly options: SseOptions;
	private readonly events = new EventEmitter();
	private readonly closing = new AbortController();
	private readonly endpoint = Promise.withResolvers<URL>();

	constructor(options: SseOptions) {
		this.options = options;
	}

	onMessage = (listener: (message: JsonRpcMessage) => void) => this.listen("message", listener);
	onError = (listener: (error: Error) => void) => this.listen("fault", listener);
	onClose = (listener: () => void) => this.listen("close", listener);

	async start(): Promise<void> {
		const response = await this.request(this.options.url, { headers: { accept: "text/event-stream" } });
		if (!response.body || !response.headers.get("content-type")?.includes("text/event-stream")) {
			throw new McpHttpError(400, "its address is not an event stream");
		}
		this.read(response.body)
			.catch((error) => {
				this.endpoint.reject(error);
				this.events.emit("fault", error);
			})
			.finally(() => this.close());
		await this.endpoint.promise;
	}

	async send(message: JsonRpcMessage, { signal }: McpTransportSendOptions = {}): Promise<void> {
		const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(message) };
		const response = await this.request(await this.endpoint.promise, init, signal);
		await response.body?.cancel();
	}

	async close(): Promise<void> {
		if (this.closing.signal.aborted) return;
		this.closing.abort(new McpConnectionClosedError());
		this.events.emit("close");
	}

	private listen<Value>(event: string, listener: (value: Value) => void): () => void {
		this.events.on(event, listener);
		return () => this.events.off(event, listener);
	}

	private async read(body: NonNullable<Response["body"]>): Promise<void> {
		const parser = new EventSourceParserStream({ maxBufferSize: MAX_MESSAGE_BYTES });
		for await (const { event = "message", data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(parser)) {
			if (event === "endpoint") {
				const endpoint = new URL(data, this.options.url);
				// Each post carries the user's credentials.
				if (endpoint.origin !== this.options.url.origin) throw new Error(`it asks for posts to ${endpoint.origin}`);
				this.endpoint.resolve(endpoint);
			} else if (event === "message") {
				try {
					this.events.emit("message", parseJsonRpcMessage(JSON.parse(data)));
				} catch (error) {
					this.events.emit("fault", error);
				}
			}
		}
		throw new McpConnectionClosedError();
	}

	/** A refusal goes to the auth provider once. `wanted` aborts when the sender has given up meanwhile. */
	private async request(url: URL, init: RequestInit & { headers: Record<string, string> }, wanted?: AbortSignal) {
		const { authProvider, fetch } = this.options;
		for (let attempt = 1; ; attempt++) {
			const token = await authProvider?.token();
			const headers = new Headers({ ...this.options.headers, ...init.headers });
			if (token) headers.set("authorization", `Bearer ${token}`);
			wanted?.throwIfAborted();
			const response = await fetch(url, { ...init, headers, signal: this.closing.signal });
			if (response.ok) return response;
			await response.body?.cancel();
			const { status } = response;
			const refused = status === 401 || response.headers.get("www-authenticate")?.includes("insufficient_scope");
			if (refused && attempt === 1 && authProvider?.onUnauthorized) {
				await authProvider.onUnauthorized({ response, serverUrl: this.options.url, fetch, token });
			} else if (refused) throw new McpAuthRequiredError(response);
			else if (status === 404 && init.method === "POST") throw new McpSessionExpiredError();
			else throw new McpHttpError(status, `HTTP ${status}`);
		}
	}
}
