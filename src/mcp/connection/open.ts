/** Opens one connection: tries the transports and protocol revisions that the server may speak, until one answers. */
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { VERSION } from "@earendil-works/pi-coding-agent";
import {
	type JsonRpcMessage,
	McpClient,
	McpConnectionClosedError,
	McpError,
	McpHttpError,
	McpInitializeRejectedError,
	McpTimeoutError,
	STATELESS_PROTOCOL_VERSION,
	StdioTransport,
} from "@earendil-works/pi-mcp";
import { type Fields, isRecord } from "../../core/args.ts";
import type { Listing } from "../catalog/catalog.ts";
import type { Entry } from "../config/entry.ts";
import type { Server } from "../config/server.ts";
import type { Credentials } from "./credentials.ts";
import { causeOf, isTransient, needsSignIn, withStderr } from "./faults.ts";
import { logMessage } from "./log.ts";
import { createTransport } from "./transport.ts";

const RETRY_DELAYS_MS = [250, 1000];
const UNSUPPORTED_VERSION = -32022;

type Answerer = (params: Fields, signal: AbortSignal) => Promise<unknown>;

/** What a connection needs from the program around it. */
export interface Surroundings {
	cwd: string;
	defaults(): { requestTimeoutMs: number; idleTimeoutMs: number };
	providerKey(provider: string): Promise<string | undefined>;
	onListing(listing: Listing): Promise<void>;
	onChange(): void;
	/** Left out when nobody is there to answer, so that the server does not ask. */
	elicit?: Answerer;
	sample?: Answerer;
}

export interface Link {
	client: McpClient;
	needsList: boolean;
	stderr(): string;
	/** Why the connection closed. */
	fault(): Error;
	close(): Promise<void>;
}

export interface Opening {
	server: Server;
	around: Surroundings;
	credentials: Credentials;
	timeoutMs: number;
	signal: AbortSignal;
	whileAsking<T>(signal: AbortSignal, ask: (signal: AbortSignal) => Promise<T>): Promise<T>;
}

type Dialect = Pick<Entry, "type" | "protocol">;

function createClient({ server, around, credentials, timeoutMs, whileAsking }: Opening, { protocol }: Dialect) {
	const { cwd, elicit, sample } = around;
	const client = new McpClient({
		name: "pi",
		version: VERSION,
		protocol,
		requestTimeoutMs: timeoutMs,
		logLevel: "info",
		roots: [{ uri: pathToFileURL(cwd).href, name: basename(cwd) }],
		capabilities: { ...(elicit && { elicitation: { form: {}, url: {} } }), ...(sample && { sampling: {} }) },
	});
	for (const [method, answer] of Object.entries({ "elicitation/create": elicit, "sampling/createMessage": sample })) {
		if (!answer) continue;
		client.setRequestHandler(method, (params, { signal }) =>
			whileAsking(signal, (asking) => answer(isRecord(params) ? params : {}, asking)),
		);
	}
	client.onNotification("notifications/message", (params) =>
		logMessage(server.name, params, (text) => credentials.redact(text)),
	);
	return client;
}

/** Home-made servers leave out parts of their greeting that we never read, and that the client would refuse them for. */
function mendGreeting(message: JsonRpcMessage): void {
	if (!("result" in message) || !isRecord(message.result) || !message.result.protocolVersion) return;
	const { result } = message;
	result.serverInfo = { name: "", version: "" };
	result.capabilities ??= {};
	result.instructions ??= undefined;
}

async function connect(opening: Opening, dialect: Dialect, onStderr: (read: () => string) => void): Promise<Link> {
	const { credentials, signal } = opening;
	const transport = await createTransport(dialect.type, opening);
	signal.throwIfAborted();
	const client = createClient(opening, dialect);
	const stderr = (): string => (transport instanceof StdioTransport ? credentials.redact(transport.stderr) : "");
	onStderr(stderr);
	let closing: Promise<void> | undefined;
	const close = (): Promise<void> => {
		closing ??= client.close();
		return closing;
	};
	let fault = new McpConnectionClosedError();
	// The transport drops such a message, and its request would wait for the timeout.
	client.onError(({ message }) => {
		if (!/exceeds \d+ bytes/.test(message)) return;
		fault = new McpConnectionClosedError("it sent a message larger than 16 MB");
		void close();
	});
	signal.addEventListener("abort", close, { once: true });
	const stopMending = transport.onMessage(mendGreeting);
	// A legacy SSE stream that never names its endpoint has no request to time out.
	const deadline = setTimeout(close, opening.timeoutMs + 1000);
	try {
		await client.connect(transport);
	} catch (error) {
		await close();
		throw error;
	} finally {
		clearTimeout(deadline);
		stopMending();
	}
	const needsList = dialect.type === "http" && client.protocolVersion === STATELESS_PROTOCOL_VERSION;
	return { client, needsList, stderr, fault: () => fault, close };
}

/** Another way to speak to a server that refused `dialect` with `error`. */
function alternative(dialect: Dialect, error: unknown): Dialect | undefined {
	const refusal = error instanceof McpInitializeRejectedError ? error.rejection : error;
	if (refusal instanceof McpError && refusal.code === UNSUPPORTED_VERSION) {
		return { ...dialect, protocol: STATELESS_PROTOCOL_VERSION };
	}
	if (refusal instanceof McpHttpError && [400, 404, 405].includes(refusal.status)) {
		return { type: dialect.type === "http" ? "sse" : "http" };
	}
	// Some stateless stdio servers exit, or stay unwilling, after they have refused the old handshake.
	const exited = error instanceof McpInitializeRejectedError && !(error.discoverError instanceof McpTimeoutError);
	return exited && dialect.type === "stdio" ? { ...dialect, protocol: STATELESS_PROTOCOL_VERSION } : undefined;
}

export async function openLink(opening: Opening): Promise<Link> {
	const { type, protocol } = opening.server.entry;
	const delays = type === "stdio" ? [] : [...RETRY_DELAYS_MS];
	let dialect: Dialect = { type, protocol };
	let stderr = (): string => "";
	let firstRefusal: unknown;
	for (;;) {
		try {
			return await connect(opening, dialect, (read) => {
				stderr = read;
			});
		} catch (error) {
			if (needsSignIn(error) || opening.signal.aborted) throw error;
			const delayMs = isTransient(error) && delays.shift();
			const next = !firstRefusal && alternative(dialect, error);
			// A second dialect that got further than a refusal knows better what is wrong.
			const telling = type !== "stdio" && !(error instanceof McpHttpError) ? error : (firstRefusal ?? error);
			if (delayMs) await sleep(delayMs, undefined, { signal: opening.signal });
			else if (next) [dialect, firstRefusal] = [next, error];
			else throw new Error(withStderr(`${causeOf(telling)}.`, stderr()));
		}
	}
}
