/** One server's entry, as Pi, Claude, Cursor, VS Code or OpenCode write it, turned into one checked shape. */
import { type Fields, fieldsIn, isRecord, looseObject } from "../../core/args.ts";
import { fitsPattern } from "../../core/wildcards.ts";
import { namesTool, offersTool, readServerRestrictions, type ServerRestrictions } from "./restrictions.ts";
import { escapeValue, leaveToProgram } from "./variables.ts";

export const EXPOSURES = ["codemode", "deferred", "direct", "hidden"] as const;
export type Exposure = (typeof EXPOSURES)[number];

/** Variables and `!command` values are still as written, so an entry can be shown without a secret of the user's. */
export interface ServerEntry extends ServerRestrictions {
	type?: "stdio" | "http" | "sse";
	command?: string;
	args?: string[];
	env?: Record<string, string>;
	envFile?: string;
	cwd?: string;
	url?: string;
	headers?: Record<string, string>;
	auth?: "oauth" | "bearer" | "none" | { provider: string };
	oauth?: Fields;
	enabled?: boolean;
	description?: string;
	protocol?: "auto" | "2026-07-28";
	lifecycle?: "lazy" | "keep-alive" | "eager";
	timeout?: number;
	requestTimeoutMs?: number;
	idleTimeout?: number;
	exposure?: Exposure;
	toolExposure?: Record<string, Exposure>;
}

type Check = (value: unknown) => boolean;
/** The text completes "must be …". */
type Rule = [Check, string];

const isText: Check = (value) => typeof value === "string";
const isPositive: Check = (value) => Number.isFinite(value) && Number(value) > 0;
const oneOf = (values: readonly unknown[]): Rule => [(value) => values.includes(value), `one of ${values.join(", ")}`];
const objectOf = (check: Check, what: string): Rule => [
	(value) => isRecord(value) && Object.values(value).every(check),
	`an object of ${what}`,
];
const text: Rule = [isText, "text"];
const texts = objectOf(isText, "texts");
const [isExposure] = oneOf(EXPOSURES);
const [isAuthKind] = oneOf(["oauth", "bearer", "none"]);

const RULES: Record<Exclude<keyof ServerEntry, keyof ServerRestrictions>, Rule> = {
	type: oneOf(["stdio", "http", "sse"]),
	command: text,
	args: [(value) => Array.isArray(value) && value.every(isText), "a list of texts"],
	env: texts,
	envFile: text,
	cwd: text,
	url: text,
	headers: texts,
	auth: [
		(value) => (isRecord(value) ? isText(value.provider) : isAuthKind(value)),
		'"oauth", "bearer", false or { "provider": NAME }',
	],
	oauth: [isRecord, "an object"],
	enabled: [(value) => typeof value === "boolean", "true or false"],
	description: text,
	protocol: oneOf(["auto", "2026-07-28"]),
	lifecycle: oneOf(["lazy", "keep-alive", "eager"]),
	timeout: [isPositive, "a number of seconds"],
	requestTimeoutMs: [isPositive, "a number of milliseconds"],
	idleTimeout: [(value) => value === 0 || isPositive(value), "a number of minutes"],
	exposure: oneOf(EXPOSURES),
	toolExposure: objectOf(isExposure, EXPOSURES.join(", ")),
};

const SPELLINGS = new Map<unknown, string>([
	["local", "stdio"],
	["remote", "http"],
	["streamablehttp", "http"],
	["codemodedeferred", "codemode"],
	["lazykeepalive", "keep-alive"],
]);

/** A `timeout` below this is always in seconds. */
const LEAST_MILLISECONDS = 5000;
/** Other ways in which clients and people turn a server off. */
const SAYS_ON = /^(is_?)?(enabled?|active)$/i;
const SAYS_OFF = /^(is_?)?disabled?$/i;
const INCLUDE_KEYS = ["includeTools", "allowedTools", "enabledTools"];
const QUOTED_BY_MISTAKE = ["enabled", "disabled", "timeout", "requestTimeoutMs", "idleTimeout"];

function respell(value: unknown): unknown {
	if (typeof value !== "string") return value;
	return SPELLINGS.get(value.toLowerCase().replace(/[-_]/g, "")) ?? value.toLowerCase();
}

const asText = (value: unknown): unknown => (["number", "boolean"].includes(typeof value) ? String(value) : value);

function mapValues(value: unknown, change: (item: unknown) => unknown): unknown {
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(looseObject(value)).map(([key, item]) => [key, change(item)]));
}

function processFields(raw: Fields): Fields {
	const [command, ...leading] = [raw.command].flat();
	const asValue = (value: unknown): unknown =>
		raw.literalEnv === true && typeof value === "string" ? escapeValue(value) : asText(value);
	const env = mapValues(raw.env ?? raw.environment, asValue);
	const rest = raw.args ?? [];
	if (!isText(command) || !Array.isArray(rest)) return { command, args: raw.args, env };
	const asWord = (word: unknown): unknown =>
		typeof word === "string" ? leaveToProgram(word, String(command), fieldsIn(env)) : asText(word);
	return { command: asWord(command), args: [...leading, ...rest].map(asWord), env };
}

function headerFields({ headers, bearerToken, bearerTokenEnv }: Fields): unknown {
	const token = bearerTokenEnv ? `\${${bearerTokenEnv}}` : bearerToken;
	if (!token) return mapValues(headers, asText);
	const command = typeof token === "string" && token.startsWith("!") ? token.slice(1) : undefined;
	// The assignment passes on the command's failure, which `echo` alone would hide.
	const bearer = command ? `!token=$(${command}) && echo "Bearer $token"` : `Bearer ${token}`;
	return mapValues({ ...looseObject(headers), Authorization: bearer }, asText);
}

function authFields({ auth, oauth, scopes: ownScopes }: Fields): Fields {
	if (auth === false || oauth === false) return { auth: "none", oauth: undefined };
	const fromCursor = isRecord(auth) && auth.CLIENT_ID !== undefined;
	const block = fromCursor ? auth : oauth;
	if (!isRecord(block) && (block !== undefined || ownScopes === undefined)) return { auth, oauth };
	const camelCase = (key: string): string =>
		key.includes("_") ? key.toLowerCase().replace(/_(.)/g, (_, letter) => letter.toUpperCase()) : key;
	const renamed = Object.entries(looseObject(block)).map(([key, value]) => [camelCase(key), value]);
	const { scope, scopes, redirectUri, ...others } = Object.fromEntries(renamed);
	const wanted = [scope, scopes, ownScopes].flat().filter((one) => one !== undefined);
	if (!wanted.every(isText)) throw new Error('"oauth.scopes" must be a list of texts');
	return {
		auth: fromCursor ? "oauth" : auth,
		oauth: {
			...(redirectUri && { callbackUrl: redirectUri }),
			...others,
			...(wanted.length > 0 && { scope: wanted.join(" ") }),
		},
	};
}

/** Pi counts `timeout` in seconds, and Claude Code, Gemini and OpenCode in milliseconds, all in the same kind of file. */
function timeoutFields({ type, timeout }: Fields): Fields {
	if (typeof timeout !== "number") return {};
	const fromOpenCode = type === "local" || type === "remote";
	const isMilliseconds = (timeout >= LEAST_MILLISECONDS && timeout % 1000 === 0) || timeout > 24 * 60 * 60;
	return fromOpenCode || isMilliseconds ? { timeout: undefined, requestTimeoutMs: timeout } : {};
}

function exposureFields({ exposure, toolExposure, directTools }: Fields): Fields {
	const usual = directTools === true && exposure !== "hidden" ? "direct" : respell(exposure);
	const own = mapValues(toolExposure, respell);
	if (!Array.isArray(directTools) || !isRecord(own ?? {})) return { exposure: usual, toolExposure: own };
	const direct = Object.fromEntries(directTools.map((name) => [String(name), "direct"]));
	// The entry's own rules come first and win.
	return { exposure: usual, toolExposure: Object.assign({}, own, direct, own) };
}

/** Throws what is wrong with the entry. Keys that we do not know are dropped, unless they look like a restriction. */
export function parseEntry(written: unknown): ServerEntry {
	if (!isRecord(written)) throw new Error("it must be an object");
	const raw = looseObject(written);
	for (const key of QUOTED_BY_MISTAKE) {
		const value = raw[key];
		if (typeof value === "string" && /^(true|false|0|[1-9]\d*)$/.test(value)) raw[key] = JSON.parse(value);
	}
	if (typeof (raw.disabled ?? false) !== "boolean") throw new Error('"disabled" must be true or false');
	const fields: Fields = {
		...raw,
		...processFields(raw),
		...authFields(raw),
		...timeoutFields(raw),
		...exposureFields(raw),
		type: respell(raw.type),
		url: raw.url ?? raw.serverUrl ?? raw.httpUrl,
		headers: headerFields(raw),
		lifecycle: respell(raw.lifecycle),
	};
	if (raw.disabled !== undefined) fields.enabled = raw.disabled ? false : (raw.enabled ?? true);
	for (const [key, value] of Object.entries(raw)) {
		if ((value === false && SAYS_ON.test(key)) || (value === true && SAYS_OFF.test(key))) fields.enabled = false;
	}
	const entry: Fields = { ...readServerRestrictions(raw) };
	for (const [key, [check, expected]] of Object.entries(RULES)) {
		if (fields[key] === undefined) continue;
		if (!check(fields[key])) throw new Error(`"${key}" must be ${expected}`);
		entry[key] = fields[key];
	}
	// An empty list frees the server from its file's `settings`.
	if (raw.approveTools === false) entry.approveTools ??= [];
	if (entry.command || entry.url) entry.type ??= entry.url ? "http" : "stdio";
	const needed = entry.type === "stdio" ? "command" : "url";
	if (entry.type && !entry[needed]) throw new Error(`"${needed}" is missing`);
	return entry as ServerEntry;
}

/** Equal for entries that run or reach the same thing in the same way. */
export function launchOf({ type, command, args, env, envFile, cwd, url, headers, auth, oauth }: ServerEntry): string {
	const sorted = (values = {}) => Object.entries(values).sort();
	return JSON.stringify([type, command, args, sorted(env), envFile, cwd, url, sorted(headers), auth, sorted(oauth)]);
}

/** An entry as it is saved in a file: in Pi's own spelling where there is one, and without defaults. */
export function writtenForm({ type, args, auth, requestTimeoutMs, includeLists = [], ...rest }: ServerEntry): Fields {
	const { command, url, ...others } = rest;
	const seconds = Math.ceil((requestTimeoutMs ?? 0) / 1000);
	// Each spelling of the key holds one list, and a tool must be in all.
	const distinct = new Map(includeLists.map((list) => [String(list), list]));
	const keyAt = (index: number): string => INCLUDE_KEYS[index] ?? `include${"_".repeat(index)}Tools`;
	const lists = [...distinct.values()].map((list, index) => [keyAt(index), list]);
	const fields = {
		...(type === "stdio" ? { command, args: args?.length ? args : undefined } : { url }),
		type: type === "sse" ? type : undefined,
		auth: auth === "none" ? false : auth,
		...(seconds > 0 && (seconds < LEAST_MILLISECONDS ? { timeout: seconds } : { requestTimeoutMs })),
		...Object.fromEntries(lists),
		...others,
	};
	return JSON.parse(JSON.stringify(fields));
}

/** Hidden if a restriction says so; else the tool's own `toolExposure`, the first pattern that fits, or its server's. */
export function exposureOf(server: { name: string; entry: ServerEntry }, tool: string): Exposure {
	if (!offersTool(server, tool)) return "hidden";
	const { exposure = "deferred", toolExposure = {} } = server.entry;
	const rules = Object.entries(toolExposure);
	// Hiding is a restriction, so any spelling of the tool's name counts.
	const fits = ([pattern, wanted]: [string, Exposure]): boolean =>
		wanted === "hidden" ? namesTool([pattern], server.name, tool) : fitsPattern(pattern, tool);
	const rule = rules.find(([name]) => name === tool) ?? rules.find(fits);
	return rule?.[1] ?? exposure;
}

export function usesExposure({ exposure, toolExposure = {} }: ServerEntry, wanted: Exposure): boolean {
	return exposure === wanted || Object.values(toolExposure).includes(wanted);
}
