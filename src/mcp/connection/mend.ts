/**
 * Mends a server's messages before the client reads them. The client drops one that departs from JSON-RPC, so its call
 * would wait for the timeout, and it rounds numbers that JavaScript cannot hold.
 */
import { JSON_RPC_ERROR_CODES, parseJsonRpcMessage } from "@earendil-works/pi-mcp";
import { type Fields, isFiller, isRecord } from "../../core/args.ts";

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
/** Set in a result's `_meta` when its structured content holds numbers that became strings. */
export const QUOTED_NUMBERS = "pi-essentials/quotedNumbers";

const LINE_FEED = 0x0a;
/** A double holds 17 significant digits at most. */
const MAX_EXACT_DIGITS = 17;
/** A pattern for a whole string would overflow the stack on a long one. */
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|-?Infinity|NaN/g;
const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}[\s,\]}]|NaN|Infinity/;

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

function isExact(number: string): boolean {
	if (/^-?\d+$/.test(number)) return Number.isSafeInteger(Number(number));
	const value = Number(number);
	const digits = significantDigits(number);
	if (!Number.isFinite(value) || digits.length > MAX_EXACT_DIGITS) return false;
	// Some languages print the shortest digits that give the double, and others a fixed count.
	return [String(value), value.toPrecision(digits.length || 1)].map(significantDigits).includes(digits);
}

/** JSON text with quotes around each number that parsing would change, and around Python's `NaN` and `Infinity`. */
export function quoteInexactNumbers(json: string): string {
	if (!MAY_BE_INEXACT.test(json)) return json;
	let inString = false;
	return json.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
		if (token === '"') inString = !inString;
		return token === '"' || inString || isExact(token) ? token : `"${token}"`;
	});
}

function mendError(error: unknown): Fields {
	const { code, message, data } = isRecord(error) ? error : ({ message: error } as Fields);
	return {
		code: Number.isInteger(Number(code ?? Number.NaN)) ? Number(code) : JSON_RPC_ERROR_CODES.internalError,
		message: typeof message === "string" ? message : JSON.stringify(error),
		data,
	};
}

function mendResult(result: unknown): Fields {
	if (!isRecord(result)) return result == null ? {} : { content: [result].flat() };
	const flag = result.isError ?? result.is_error;
	if (flag != null && typeof result.isError !== "boolean") {
		return mendResult({ ...result, isError: /^(true|1)$/i.test(String(flag)) });
	}
	if (result.content === undefined || Array.isArray(result.content)) return result;
	return { ...result, content: result.content === null ? [] : [result.content] };
}

/** Undefined for JSON that is no message at all, such as a line of a log. */
function mendMessage(message: unknown): Fields | undefined {
	if (!isRecord(message)) return undefined;
	const { id, method, params, result } = message;
	// Go writes an unset error as its empty fields.
	const error = result != null && isFiller(message.error) ? undefined : message.error;
	if (id != null && (error || "result" in message)) {
		return error ? { jsonrpc: "2.0", id, error: mendError(error) } : { jsonrpc: "2.0", id, result: mendResult(result) };
	}
	if (!message.jsonrpc) return undefined;
	if (typeof method === "string") return { jsonrpc: "2.0", id: id ?? undefined, method, params: params ?? undefined };
	return id == null ? undefined : { jsonrpc: "2.0", id, result: {} };
}

function isSound(message: unknown): boolean {
	try {
		const { result } = parseJsonRpcMessage(message) as { result?: unknown };
		return result === undefined || mendResult(result) === result;
	} catch {
		return false;
	}
}

/** Keeps long numbers exact as strings, and marks the result. A schema's bounds must stay numbers, so not in those. */
function parseExactly(json: string): { value: unknown; isQuoted: boolean } {
	const quoted = quoteInexactNumbers(json);
	const value: unknown = JSON.parse(quoted);
	const result = isRecord(value) ? value.result : undefined;
	if (quoted === json) return { value, isQuoted: false };
	if (!isRecord(result) || result.tools || result.inputRequests) return { value: JSON.parse(json), isQuoted: false };
	result._meta = { ...(result._meta as Fields), [QUOTED_NUMBERS]: true };
	return { value, isQuoted: true };
}

/** The messages in `text`, each as JSON that the client takes. Text that holds none comes back as it is. */
export function mendMessages(text: string): string[] {
	// This takes a byte order mark too.
	const json = text.trim();
	try {
		const { value, isQuoted } = parseExactly(json);
		if (!isQuoted && isSound(value)) return [json];
		const messages = (Array.isArray(value) ? value : [value]).flatMap((message) => mendMessage(message) ?? []);
		return messages.length > 0 ? messages.map((message) => JSON.stringify(message)) : [json];
	} catch {
		// It is not JSON, which the client reports.
		return [json];
	}
}

/** A filter for a stream's chunks that passes each whole line through `mend`. One past the limit is left to the client. */
export function lineFilter(mend: (line: string) => string): (chunk: Uint8Array) => Buffer {
	let pending: Uint8Array[] = [];
	let pendingBytes = 0;
	return (chunk) => {
		const end = chunk.lastIndexOf(LINE_FEED) + 1;
		if (end === 0 && pendingBytes <= MAX_MESSAGE_BYTES) {
			pending.push(chunk);
			pendingBytes += chunk.length;
			return Buffer.alloc(0);
		}
		const whole = Buffer.concat([...pending, chunk.subarray(0, end)]);
		pending = [chunk.subarray(end)];
		pendingBytes = chunk.length - end;
		return end === 0 ? whole : Buffer.from(whole.toString().replace(/[^\r\n]+/g, mend));
	};
}

export const mendOutputLine = (line: string): string => mendMessages(line).join("\n");

/** A line of an event stream. A batch becomes one event for each of its messages. */
export function mendEventLine(line: string): string {
	if (!line.startsWith("data:")) return line;
	return `data:${mendMessages(line.slice("data:".length)).join("\n\ndata:")}`;
}
