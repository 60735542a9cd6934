/** Turns an entry into a transport: a process, Streamable HTTP or legacy SSE. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { parseEnv } from "node:util";
import { type McpTransport, StdioTransport, StreamableHttpTransport } from "@earendil-works/pi-mcp";
import { readUserFile } from "../../core/files.ts";
import { filterStdout } from "../../pi/mcp-stdout.ts";
import { splitWords } from "../config/command-line.ts";
import type { ServerEntry } from "../config/entry.ts";
import { expandWord } from "../config/variables.ts";
import { createFetch } from "./fetch.ts";
import type { LinkOptions } from "./link.ts";
import { lineFilter, mendOutputLine } from "./mend.ts";
import { SseTransport } from "./sse.ts";

/** What a program needs to run at all, which is all that `inheritEnv: false` leaves of Pi's environment. */
const BASIC_VARIABLES =
	/^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR|TEMP|TMP|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|SYSTEM(DRIVE|ROOT)|PROGRAMFILES|COMSPEC|PATHEXT)$/i;

function readEnvFile(path: string): Record<string, string> {
	const text = readUserFile(path);
	if (text === undefined) throw new Error(`its "envFile" ${path} does not exist`);
	return parseEnv(text) as Record<string, string>;
}

async function stdioTransport({ server: { entry, folder }, credentials, signal }: LinkOptions): Promise<McpTransport> {
	const expand = (word: string): string => expandWord(word, folder);
	const cwd = resolve(folder, expand(entry.cwd ?? "."));
	if (!existsSync(cwd)) throw new Error(`its "cwd" ${cwd} does not exist`);
	const { command: written = "", args: rest = [] } = entry;
	// Cursor lets `command` hold a whole command line.
	const isLine = rest.length === 0 && !existsSync(resolve(cwd, expand(written)));
	const [command = "", ...args] = (isLine ? splitWords(written) : [written, ...rest]).map(expand);
	const fromFile = entry.envFile ? readEnvFile(resolve(folder, expand(entry.envFile))) : {};
	for (const [name, value] of Object.entries(fromFile)) credentials.secrets.inspect(name, value);
	credentials.secrets.inspectArguments(args);
	const basics = Object.entries(process.env).filter(([name]) => BASIC_VARIABLES.test(name));
	const env = {
		...(Object.fromEntries(basics) as Record<string, string>),
		...fromFile,
		...(await credentials.resolve(entry.env, signal)),
	};
	const transport = new StdioTransport({ command, args, cwd, env, inheritEnv: entry.inheritEnv });
	filterStdout(transport, lineFilter(mendOutputLine));
	return transport;
}

export async function createTransport(type: ServerEntry["type"], link: LinkOptions): Promise<McpTransport> {
	if (type === "stdio") return stdioTransport(link);
	const { server, credentials, signal } = link;
	const url = new URL(credentials.url);
	const headers = await credentials.resolve(server.entry.headers, signal);
	if (url.username) {
		// `fetch` refuses a URL with a password, and quotes it in the error.
		const login = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64");
		credentials.secrets.add(login);
		headers.Authorization ??= `Basic ${login}`;
		Object.assign(url, { username: "", password: "" });
	}
	const broken = Object.keys(headers).find((name) => /[^\t\x20-\xff]/.test(headers[name] ?? ""));
	if (broken) throw new Error(`the header ${broken} holds a line break or another character that HTTP forbids`);
	const options = {
		url,
		headers,
		authProvider: await credentials.provider(),
		fetch: createFetch(Object.keys(headers)),
	};
	return type === "sse" ? new SseTransport(options) : new StreamableHttpTransport(options);
}
