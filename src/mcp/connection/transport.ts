/** Turns an entry into a transport: a process, Streamable HTTP or legacy SSE. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { type McpFetch, type McpTransport, StdioTransport, StreamableHttpTransport } from "@earendil-works/pi-mcp";
import { readUserFile } from "../../core/files.ts";
import { splitWords } from "../config/command-line.ts";
import { type Entry, expandWord } from "../config/entry.ts";
import type { LinkOptions } from "./link.ts";
import { SseTransport } from "./sse.ts";

const MAX_REDIRECTS = 5;

function readEnvFile(path: string): Record<string, string> {
	const text = readUserFile(path);
	if (text === undefined) throw new Error(`its "envFile" ${path} does not exist`);
	return parseEnv(text) as Record<string, string>;
}

async function stdioTransport({
	server: { entry },
	cwd: project,
	credentials,
	signal,
}: LinkOptions): Promise<McpTransport> {
	const expand = (word: string): string => expandWord(word, project);
	const cwd = resolve(project, expand(entry.cwd ?? "."));
	if (!existsSync(cwd)) throw new Error(`its "cwd" ${cwd} does not exist`);
	const { command: written = "", args: rest = [] } = entry;
	// Cursor lets `command` hold a whole command line.
	const isLine = rest.length === 0 && !existsSync(resolve(cwd, expand(written)));
	const [command = "", ...args] = (isLine ? splitWords(written) : [written, ...rest]).map(expand);
	const fromFile = entry.envFile ? readEnvFile(resolve(project, expand(entry.envFile))) : {};
	for (const [name, value] of Object.entries(fromFile)) credentials.rememberIfSecret(name, value);
	const env = { ...fromFile, ...(await credentials.resolve(entry.env, signal)) };
	return new StdioTransport({ command, args, cwd, env });
}

/** On a redirect to another site `fetch` drops `Authorization`, but would hand over a header such as `X-Api-Key`. */
function keepingHeadersHome(names: string[]): McpFetch {
	return async (input, init) => {
		const sent = new Headers(init?.headers);
		if (!names.some((name) => sent.has(name))) return fetch(input, init);
		let url = new URL(input);
		for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
			const response = await fetch(url, { ...init, redirect: "manual" });
			const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
			if (!location) return response;
			await response.body?.cancel();
			const next = new URL(location, url);
			if (next.origin !== url.origin)
				throw new Error(`it redirects to ${next.origin}; if you trust that, put it in "url"`);
			url = next;
		}
		throw new Error("it redirects in a circle");
	};
}

export async function createTransport(type: Entry["type"], link: LinkOptions): Promise<McpTransport> {
	if (type === "stdio") return stdioTransport(link);
	const { server, credentials, signal } = link;
	const url = new URL(credentials.url);
	const headers = await credentials.resolve(server.entry.headers, signal);
	if (url.username) {
		// `fetch` refuses a URL with a password, and quotes it in the error.
		const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
		headers.Authorization ??= `Basic ${credentials.remember(login)}`;
		Object.assign(url, { username: "", password: "" });
	}
	const broken = Object.keys(headers).find((name) => /[^\t\x20-\xff]/.test(headers[name] ?? ""));
	if (broken) throw new Error(`the header ${broken} holds a line break or another character that HTTP forbids`);
	const options = {
		url,
		headers,
		authProvider: await credentials.provider(),
		fetch: keepingHeadersHome(Object.keys(headers)),
	};
	return type === "sse" ? new SseTransport(options) : new StreamableHttpTransport(options);
}
