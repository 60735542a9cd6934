/** The `fetch` of one HTTP link: it keeps cookies, keeps the user's headers at home, and mends what comes back. */
import type { McpFetch } from "@earendil-works/pi-mcp";
import { CookieJar } from "../../core/cookies.ts";
import { lineFilter, MAX_MESSAGE_BYTES, mendEventLine, mendMessages } from "./mend.ts";

const MAX_REDIRECTS = 5;

async function readJson(body: ReadableStream<Uint8Array>): Promise<string> {
	const chunks: Uint8Array[] = [];
	let bytes = 0;
	for await (const chunk of body) {
		bytes += chunk.length;
		if (bytes > MAX_MESSAGE_BYTES) throw new Error("it sent a message larger than 16 MB");
		chunks.push(chunk);
	}
	return Buffer.concat(chunks).toString();
}

function mendEvents(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
	const filter = lineFilter(mendEventLine);
	return body.pipeThrough(
		new TransformStream({
			transform: (chunk, stream) => stream.enqueue(filter(chunk)),
			flush: (stream) => stream.enqueue(filter(Buffer.from("\n"))),
		}),
	);
}

/** `isAnswer` says that the request was one that the server must answer in this response. */
async function mendResponse(response: Response, isAnswer: boolean): Promise<Response> {
	const { body, status } = response;
	if (!body || status !== 200) return response;
	const headers = new Headers(response.headers);
	if (headers.get("content-type")?.includes("text/event-stream")) return new Response(mendEvents(body), { headers });
	if (!isAnswer) return response;
	const text = await readJson(body);
	if (!/^\s*[[{]/.test(text)) return new Response(text, { headers });
	// Some servers label their JSON as plain text, or not at all.
	headers.set("content-type", "application/json");
	return new Response(`[${mendMessages(text).join(",")}]`, { headers });
}

/** `privateHeaders` names the entry's own headers, which `fetch` would hand to any site that the server redirects to. */
export function createFetch(privateHeaders: string[]): McpFetch {
	const jar = new CookieJar();

	async function send(url: URL, init: RequestInit): Promise<Response> {
		const headers = new Headers(init.headers);
		const cookies = [headers.get("cookie"), jar.header(url)].filter(Boolean).join("; ");
		if (cookies) headers.set("cookie", cookies);
		const response = await fetch(url, { ...init, headers, redirect: "manual" });
		jar.store(url, response.headers.getSetCookie());
		return response;
	}

	return async (input, init = {}) => {
		const headers = new Headers(init.headers);
		const isAnswer = init.method === "POST" && Boolean(headers.get("accept")?.includes("text/event-stream"));
		let url = new URL(input);
		for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
			const response = await send(url, { ...init, headers });
			const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
			if (!location) return mendResponse(response, isAnswer);
			await response.body?.cancel();
			const next = new URL(location, url);
			if (next.origin !== url.origin) {
				// A form is a request for a token, which holds the secret that pays for it.
				const isPrivate = init.body instanceof URLSearchParams || privateHeaders.some((name) => headers.has(name));
				if (isPrivate) throw new Error(`it redirects to ${next.origin}; if you trust that, put it in "url"`);
				headers.delete("authorization");
			}
			url = next;
		}
		throw new Error("it redirects in a circle");
	};
}
