/** What a failure means for the connection, and how to say it. */
import {
	McpAuthRequiredError,
	McpConnectionClosedError,
	McpError,
	McpHttpError,
	McpSessionExpiredError,
	McpTimeoutError,
} from "@earendil-works/pi-mcp";
import { McpOAuthAuthorizationRequiredError } from "@earendil-works/pi-mcp/oauth";
import { isRecord } from "../../core/args.ts";
import { advisedError, rewordError, ToolError } from "../../core/errors.ts";
import { errorMessage, formatDuration, safeText, shorten } from "../../core/text.ts";
import { usesOAuth } from "../auth/credentials.ts";
import type { Secrets } from "../auth/secrets.ts";
import type { Server } from "../config/server.ts";
import type { Link } from "./link.ts";

const MAX_CAUSE_CHARS = 2000;
const STDERR_LINES = 12;
const STDERR_CHARS = 2000;
/** Such as `TypeError: …` or `panic: …`, which a long stack trace may follow. */
const ERROR_LINE = /^\S*(error|exception|fatal|panic)\b/i;

/** The server did not read the request. The protocol says 404, but servers built from the SDK's sample say 400. */
export const isExpiredSession = (error: unknown): boolean =>
	error instanceof McpSessionExpiredError ||
	(error instanceof McpHttpError && error.status === 400 && /session.?id|not initialized/i.test(error.body));

/** `fetch` reports a network failure as a `TypeError` with a cause. */
const isNetworkFailure = (error: unknown): error is TypeError =>
	error instanceof TypeError && error.cause !== undefined;

export const isTransient = (error: unknown): boolean =>
	isNetworkFailure(error) ||
	(error instanceof McpHttpError &&
		([408, 429].includes(error.status) || (error.status >= 500 && error.status !== 501)));

const isClosed = (error: unknown): boolean =>
	error instanceof McpConnectionClosedError || (isRecord(error) && error.code === "EPIPE");

export const isBroken = (error: unknown): boolean => isClosed(error) || isNetworkFailure(error);

export const needsSignIn = (error: unknown): boolean =>
	error instanceof McpAuthRequiredError || error instanceof McpOAuthAuthorizationRequiredError;

/** Adds the end of a server's own output, which tends to say why it failed. */
export function withStderr(reason: string, stderr: string): ToolError {
	const tail = safeText(stderr.slice(-STDERR_CHARS)).trim();
	if (!tail) return new ToolError(reason, reason);
	const lines = tail.split("\n");
	const earlier = lines.slice(0, -1).filter((line) => line.trim());
	const telling = earlier.findLast((line) => ERROR_LINE.test(line)) ?? earlier.at(-1);
	const end = lines.slice(-STDERR_LINES);
	// A stack trace can push the error itself out of the last lines.
	const cause = telling && !end.includes(telling) ? [telling, "…"] : [];
	const message = [reason, "Its last output:", ...cause, ...end];
	const summary = [reason, telling, lines.at(-1)].filter(Boolean);
	return new ToolError(message.join("\n"), summary.join("\n"));
}

function describeError(error: unknown): string {
	if (error instanceof McpTimeoutError) {
		return `no answer in ${formatDuration(error.timeoutMs)}; raise its "timeout" if it is slow`;
	}
	if (isNetworkFailure(error)) return errorMessage(error.cause) || String((error.cause as NodeJS.ErrnoException).code);
	if (isClosed(error)) return errorMessage(error).replace(/^MCP c.*|.*EPIPE.*/, "it exited or hung up");
	if (isRecord(error) && error.code === "ENOENT" && error.path) return `the command ${error.path} was not found`;
	// Its message holds the body cut short, perhaps inside a secret.
	if (error instanceof McpHttpError && error.body) return `HTTP ${error.status}: ${error.body.trim()}`;
	// Its data can hold the cure, such as a page that the user must visit.
	const data = error instanceof McpError && error.data ? ` ${JSON.stringify(error.data)}` : "";
	return errorMessage(error).replace(/\.$/, "") + data;
}

/** What went wrong, as a short clause without secrets. */
export function causeOf(error: unknown, secrets: Secrets): string {
	return shorten(safeText(secrets.redact(describeError(error))), MAX_CAUSE_CHARS);
}

/** A start that failed. Its message is fit to show. */
export class StartError extends ToolError {}

function signInError(about: string, { name, entry }: Server): Error {
	if (isRecord(entry.auth)) {
		const login = `to run /login ${entry.auth.provider}.`;
		return new ToolError(`${about} needs the user ${login}`, `${about} needs you ${login}`);
	}
	if (!usesOAuth(entry)) {
		return new Error(`${about} refused its credentials (HTTP 401). Check the token in its config.`);
	}
	return advisedError(`${about} needs a sign-in: /mcp auth ${name}.`, "The mcp tool's auth action does the same.");
}

interface Failure {
	server: Server;
	secrets: Secrets;
	/** Without one, the start itself failed. */
	link?: Link;
	/** Added where the request's fate is unknown. */
	caveat: string;
}

export function explainFailure(error: unknown, { server, secrets, link, caveat }: Failure): Error {
	const about = `MCP server "${server.name}"`;
	if (needsSignIn(error)) return signInError(about, server);
	if (!link) {
		const cause = error instanceof StartError ? error : causeOf(error, secrets);
		return rewordError(cause, (text) => `${about} did not start: ${text}`);
	}
	const answered = error instanceof McpError || (error instanceof McpHttpError && error.status < 500);
	if (answered) return new Error(`${about} answered with an error: ${causeOf(error, secrets)}`);
	const cause = causeOf(isClosed(error) ? link.fault() : error, secrets);
	return withStderr(`${about} failed: ${cause}.${caveat}`, link.stderr());
}
