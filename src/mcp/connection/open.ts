/** Opens one connection: tries the transports and protocol revisions that the server may speak, until one answers. */
import { once } from "node:events";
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
	SUPPORTED_PROTOCOL_VERSIONS,
} from "@earendil-works/pi-mcp";
import { fieldsIn, isRecord } from "../../core/args.ts";
import { isOversizedMessage } from "../../pi/mcp-stdout.ts";
import type { ServerEntry } from "../config/entry.ts";
import { causeOf, isTransient, needsSignIn, StartError, withStderr } from "./faults.ts";
import type { Link, LinkOptions } from "./link.ts";
import { logMessage } from "./log.ts";
import { createTransport } from "./transport.ts";

const RETRY_DELAYS_MS = [250, 1000];
const UNSUPPORTED_VERSION = -32022;
/** How much longer a start may take once the user is asked about it. */
const SIGN_IN_WAIT_MS = 10 * 60_000;
const SIGNING_IN = /authori[sz]|authenticat|sign.?in|log.?in\b|browser/i;

/** One way to speak to a server. */
type Dialect = Pick<ServerEntry, "type" | "protocol">;

function createClient({ server, credentials, timeoutMs, elicit, sample }: LinkOptions, { protocol }: Dialect) {
	const client = new McpClient({
		name: "pi",
		version: VERSION,
		protocol,
		requestTimeoutMs: timeoutMs,
		connectTimeoutMs: Number.POSITIVE_INFINITY,
		logLevel: "info",
		roots: [{ uri: pathToFileURL(server.folder).href, name: basename(server.folder) }],
		capabilities: { ...(elicit && { elicitation: { form: {}, url: {} } }), ...(sample && { sampling: {} }) },
	});
	const { secrets } = credentials;
	if (elicit) client.setRequestHandler("elicitation/create", (params, { signal }) => elicit(fieldsIn(params), signal));
	if (sample) {
		// A sampling request goes on to the provider.
		client.setRequestHandler("sampling/createMessage", (params, { signal }) =>
			sample(secrets.redactResult(fieldsIn(params)), signal),
		);
	}
	client.onNotification("notifications/message", (params) => logMessage(server.name, params, secrets.redact));
	return client;
}

/** The newest revision that we know and that is not newer than `version`, or else our oldest. */
function nearestRevision(version: string): string | undefined {
	if (version === STATELESS_PROTOCOL_VERSION) return version;
	return SUPPORTED_PROTOCOL_VERSIONS.find((known) => known <= version) ?? SUPPORTED_PROTOCOL_VERSIONS.at(-1);
}

/** Makes a greeting one that the client takes. Home-made servers leave parts out, or name an unpublished revision. */
function mendGreeting(message: JsonRpcMessage): void {
	if (!("result" in message) || !isRecord(message.result) || message.result.supportedVersions) return;
	const { result } = message;
	result.protocolVersion = nearestRevision(String(result.protocolVersion ?? ""));
	result.serverInfo = { name: "", version: "" };
	if (!isRecord(result.capabilities)) result.capabilities = {};
	if (typeof result.instructions !== "string") result.instructions = undefined;
}

/** Rejects when the handshake has taken too long. A process such as mcp-remote signs in first, so the user is asked. */
async function startDeadline(options: LinkOptions, stderr: () => string, signal: AbortSignal): Promise<never> {
	const { timeoutMs, keepWaiting } = options;
	await sleep(timeoutMs, undefined, { signal });
	if (keepWaiting && SIGNING_IN.test(stderr())) {
		const patience = AbortSignal.any([signal, AbortSignal.timeout(SIGN_IN_WAIT_MS)]);
		const waits = await keepWaiting(withStderr("", stderr()).message.trim(), patience);
		if (waits && !patience.aborted) await once(patience, "abort");
	}
	throw new McpTimeoutError(timeoutMs);
}

async function connect(options: LinkOptions, dialect: Dialect, onStderr: (read: () => string) => void): Promise<Link> {
	const { credentials, signal } = options;
	const transport = await createTransport(dialect.type, options);
	signal.throwIfAborted();
	const client = createClient(options, dialect);
	const stderr = (): string =>
		transport instanceof StdioTransport ? credentials.secrets.redact(transport.stderr) : "";
	onStderr(stderr);
	let closing: Promise<void> | undefined;
	const close = (): Promise<void> => {
		closing ??= client.close();
		return closing;
	};
	let fault = new McpConnectionClosedError();
	// The transport drops a message that is too large, and its request would wait for the timeout.
	client.onError((error) => {
		if (!isOversizedMessage(error)) return;
		fault = new McpConnectionClosedError("it sent a message larger than 16 MB");
		void close();
	});
	signal.addEventListener("abort", close, { once: true });
	const stopMending = transport.onMessage(mendGreeting);
	const handshake = new AbortController();
	try {
		await Promise.race([client.connect(transport), startDeadline(options, stderr, handshake.signal)]);
	} catch (error) {
		await close();
		throw error;
	} finally {
		handshake.abort();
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

export async function openLink(options: LinkOptions): Promise<Link> {
	const { type, protocol } = options.server.entry;
	const delays = type === "stdio" ? [] : [...RETRY_DELAYS_MS];
	let dialect: Dialect = { type, protocol };
	let stderr = (): string => "";
	let firstRefusal: unknown;
	for (;;) {
		try {
			return await connect(options, dialect, (read) => {
				stderr = read;
			});
		} catch (error) {
			if (needsSignIn(error) || options.signal.aborted) throw error;
			const delayMs = isTransient(error) ? delays.shift() : undefined;
			if (delayMs) {
				await sleep(delayMs, undefined, { signal: options.signal });
				continue;
			}
			const next = firstRefusal ? undefined : alternative(dialect, error);
			if (next) {
				dialect = next;
				firstRefusal = error;
				continue;
			}
			// A second dialect that got further than a refusal knows better what is wrong.
			const gotFurther = type !== "stdio" && !(error instanceof McpHttpError);
			const cause = causeOf(gotFurther ? error : (firstRefusal ?? error), options.credentials.secrets);
			const { message, summary } = withStderr(`${cause}.`, stderr());
			throw new StartError(message, summary);
		}
	}
}
