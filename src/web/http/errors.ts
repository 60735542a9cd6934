/** Network failures in words that name the cause and the next step. */
import type { IncomingHttpHeaders } from "node:http";
import { advisedError, ToolError } from "../../core/errors.ts";

const CONNECTION_LOST =
	/^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|ERR_STREAM_PREMATURE_CLOSE)$/;
const NO_TLS = /wrong.version.number|packet.length.too.long/i;
/** `step` is for the model. `userStep` is there where the user can do something. */
const CAUSES: [code: RegExp, cause: string, step: string, userStep?: string][] = [
	[/^(ENOTFOUND|ENODATA)$/, "Unknown host", "Check its spelling."],
	[/^EAI_/, "DNS failed", "Check the network connection.", "Check your network connection."],
	[/^ECONNREFUSED$/, "Connection refused", "Check the port, and that the server is running.", "Is the server running?"],
	[CONNECTION_LOST, "Connection lost", "Try again."],
	[
		/CERT|SIGNATURE/,
		"Bad certificate",
		"For a private authority, the user can set NODE_EXTRA_CA_CERTS.",
		"For a private authority, set NODE_EXTRA_CA_CERTS.",
	],
	[/^(Z_|ZSTD_|ERR__ERROR_)/, "Damaged compression", "Try again, or use another source."],
	[/^(EPROTO$|ERR_SSL_|HPE_)/, "Unreadable answer", "Check the scheme and the port."],
];

export const isConnectionLost = (error: unknown): boolean =>
	CONNECTION_LOST.test((error as NodeJS.ErrnoException).code ?? "");

/** Whether an explained error could mean that the server wants https in place of http, or the reverse. */
export function mayBeWrongScheme(error: unknown): boolean {
	const { cause } = error as Error;
	if (!cause) return false;
	return (
		isConnectionLost(cause) || /^(ECONNREFUSED|EPROTO|ERR_SSL_|HPE_)/.test((cause as NodeJS.ErrnoException).code ?? "")
	);
}

/** Errors of our own have no code, and are returned as they are. */
export function explainNetworkError(error: unknown, url: URL, proxied = false): unknown {
	const { code, message } = error as NodeJS.ErrnoException;
	if (typeof code !== "string") return error;
	const options = { cause: error };
	if (NO_TLS.test(message)) {
		return advisedError(`Unreadable answer: ${url.host} does not speak https.`, "Try the scheme http.", options);
	}
	const known = CAUSES.find(([pattern]) => pattern.test(code));
	const [, cause = "Request failed", step = "Try again.", userStep] = known ?? [];
	const reason = `${cause}: ${url.host} (${message.trim().slice(0, 200) || code}).`;
	const proxy = proxied && "A proxy is set: check HTTP_PROXY, HTTPS_PROXY and NO_PROXY too.";
	const textWith = (next?: string): string => [reason, next, proxy].filter(Boolean).join(" ");
	return new ToolError(textWith(step), textWith(userStep), options);
}

/** `Retry-After`, which holds seconds or a date. */
export function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
	const value = headers["retry-after"] ?? "";
	const ms = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
	return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** `45 s`, `12 min`, `3 h`. */
export function formatWait(ms: number): string {
	const seconds = Math.ceil(ms / 1000);
	if (seconds < 120) return `${seconds} s`;
	return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}
