/** Turns another client's entry into ours, so that it runs the same thing: keys, units, variables and escapes. */
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type Fields, isRecord, looseList, looseObject } from "../../core/args.ts";
import { shellQuote } from "../../core/quoting.ts";
import { parseEntry, type ServerEntry } from "../config/entry.ts";
import { escapeValue, escapeWord } from "../config/variables.ts";

export interface Dialect {
	/** What the client fills in. All other text is plain there, whatever it would mean here. */
	variable?: RegExp;
	/** Its keys and units as ours. It is given the entry with its texts already converted. */
	respell(entry: Fields): Fields;
}

export interface ForeignOrigin {
	/** The file that holds the entry. */
	source: string;
	/** The project that the entry belongs to, if any. */
	folder?: string;
}

const WORD_KEYS = ["command", "args", "cwd", "envFile", "url", "serverUrl", "httpUrl"];
const VALUE_KEYS = ["env", "environment", "headers", "http_headers", "bearerToken"];
const CLIENT_KEY = /^client_?(id|secret)$/i;
/** Without these the server would run, but not as the user it is meant to be. */
const UNSUPPORTED_KEYS = ["headersHelper", "http_headers_helper", "targetServiceAccount", "targetAudience"];
const CODEX_TOOL_TIMEOUT_SEC = 60;
const PLACES = new Map([
	["/", "pathSeparator"],
	["CLAUDE_PROJECT_DIR", "workspaceFolder"],
	["workspaceRoot", "workspaceFolder"],
]);

export const withMilliseconds = ({ timeout, ...entry }: Fields): Fields => ({ requestTimeoutMs: timeout, ...entry });

export function fromGemini(entry: Fields): Fields {
	const { authProviderType: signIn = "dynamic_discovery" } = entry;
	if (signIn !== "dynamic_discovery") throw new Error(`Pi has nothing like its "authProviderType"`);
	// Its `url` is for SSE and its `httpUrl` for HTTP. Elsewhere than at /sse both are tried, as newer releases do.
	const isSse = !entry.httpUrl && /\/sse\/?(\?|$)/.test(String(entry.url));
	return withMilliseconds({ ...(isSse && { type: "sse" }), ...entry, url: entry.httpUrl ?? entry.url });
}

export function fromOpenCode({ timeout, ...entry }: Fields): Fields {
	return { ...entry, timeout: isRecord(timeout) ? (timeout.execution ?? timeout.request) : timeout };
}

export function fromCodex(entry: Fields): Fields {
	const { env_vars, env_http_headers, http_headers, bearer_token_env_var, tool_timeout_sec, ...rest } = entry;
	// One limit covers both a start and a call here.
	const slowStart = Number(entry.startup_timeout_sec) > CODEX_TOOL_TIMEOUT_SEC ? entry.startup_timeout_sec : undefined;
	const seconds = tool_timeout_sec ?? slowStart;
	const common = { ...rest, requestTimeoutMs: seconds && Number(seconds) * 1000 };
	if (entry.url) {
		const named = Object.entries(looseObject(env_http_headers)).map(([header, name]) => [header, `\${${name}:-}`]);
		const headers = { ...looseObject(http_headers), ...Object.fromEntries(named) };
		return { ...common, bearerTokenEnv: bearer_token_env_var, ...(Object.keys(headers).length > 0 && { headers }) };
	}
	if (!entry.command) return common;
	const names = (looseList(env_vars) ?? []).map((item) => (isRecord(item) ? item.name : item));
	const env = { ...Object.fromEntries(names.map((name) => [name, `\${${name}:-}`])), ...looseObject(entry.env) };
	// Codex gives a server only the variables that its entry names.
	return { ...common, inheritEnv: false, ...(Object.keys(env).length > 0 && { env }) };
}

/** The variable that stands for one of VS Code's prompts. */
export const inputVariable = (id: string): string => id.replace(/\W+/g, "_").toUpperCase();

type Piece = { text: string } | { name: string; fallback?: string } | { file: string };

function piecesOf(text: string, variable: RegExp | undefined, { source, folder }: ForeignOrigin): Piece[] {
	const pieces: Piece[] = [];
	let end = 0;
	for (const match of variable ? text.matchAll(variable) : []) {
		const { bare, input, file, fallback, name: braced = bare ?? inputVariable(input ?? "") } = match.groups ?? {};
		// Gemini leaves an unset `$word` as it is, and passwords have those.
		if (bare && bare !== bare.toUpperCase() && !process.env[bare]) continue;
		const name = PLACES.get(braced) ?? braced;
		pieces.push({ text: text.slice(end, match.index) });
		if (file) pieces.push({ file: resolve(dirname(source), file.replace(/^~(?=\/)/, homedir)) });
		else pieces.push(name === "workspaceFolder" && folder ? { text: folder } : { name, fallback });
		end = match.index + match[0].length;
	}
	return [...pieces, { text: text.slice(end) }];
}

function joinPieces(pieces: Piece[], escaped: (text: string) => string): string {
	const written = pieces.map((piece) => {
		if ("file" in piece) throw new Error("it reads a file into a command or address, which Pi cannot do");
		if ("text" in piece) return escaped(piece.text);
		return piece.fallback === undefined ? `\${${piece.name}}` : `\${${piece.name}:-${piece.fallback}}`;
	});
	return written.join("");
}

/** A value that is read from a file becomes a `!command`, so that the secret stays in that file. */
function asValue(pieces: Piece[]): string {
	if (!pieces.some((piece) => "file" in piece)) return joinPieces(pieces, escapeValue);
	const quote = (text: string): string => text && shellQuote(text);
	const words = pieces.map((piece) => {
		if ("file" in piece) return `"$(cat ${quote(piece.file)})"`;
		return "text" in piece ? quote(piece.text) : `"$${piece.name}"`;
	});
	return `!printf %s ${words.join("")}`;
}

function mapTexts(value: unknown, change: (text: string) => string, keys = /^/): unknown {
	if (typeof value === "string") return change(value);
	if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
	if (!isRecord(value)) return value;
	const pairs = Object.entries(value).map(([key, item]) => [key, keys.test(key) ? mapTexts(item, change) : item]);
	return Object.fromEntries(pairs);
}

/** Throws why the entry cannot be brought over. */
export function convertEntry(raw: unknown, { variable, respell }: Dialect, place: ForeignOrigin): ServerEntry {
	if (!isRecord(raw)) throw new Error("it must be an object");
	const unsupported = UNSUPPORTED_KEYS.find((key) => raw[key]);
	if (unsupported) throw new Error(`Pi has nothing like its "${unsupported}"`);
	const word = (text: string): string => joinPieces(piecesOf(text, variable, place), escapeWord);
	const value = (text: string): string => asValue(piecesOf(text, variable, place));
	const fields = { ...raw };
	for (const key of WORD_KEYS) fields[key] = mapTexts(raw[key], word);
	for (const key of VALUE_KEYS) fields[key] = mapTexts(raw[key], value);
	for (const key of ["oauth", "auth"]) if (isRecord(raw[key])) fields[key] = mapTexts(raw[key], value, CLIENT_KEY);
	const entry = parseEntry(respell(fields));
	if (isRecord(entry.auth)) throw new Error('its "auth.provider" would send a key of yours');
	return entry;
}
