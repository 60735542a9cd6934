/** One server's entry, as Pi, Claude, Cursor, VS Code or OpenCode write it, turned into one checked shape. */
import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { type Fields, isRecord, looseObject } from "../../core/args.ts";

export const EXPOSURES = ["codemode", "deferred", "direct", "hidden"] as const;
export type Exposure = (typeof EXPOSURES)[number];

/** Variables and `!command` values are still as written, so an entry can be shown without a secret of the user's. */
export interface Entry {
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

const RULES: Record<keyof Entry, Rule> = {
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

const respell = (value: unknown): unknown =>
	typeof value === "string" ? (SPELLINGS.get(value.toLowerCase().replace(/[-_]/g, "")) ?? value.toLowerCase()) : value;
const asText = (value: unknown): unknown => (["number", "boolean"].includes(typeof value) ? String(value) : value);
const mapValues = (value: unknown, change: (item: unknown) => unknown): unknown =>
	isRecord(value) ? Object.fromEntries(Object.entries(looseObject(value)).map(([k, v]) => [k, change(v)])) : value;

function authFields({ auth, oauth, headers, bearerToken, bearerTokenEnv }: Fields): Fields {
	const token = bearerTokenEnv ? `\${${bearerTokenEnv}}` : bearerToken;
	const command = typeof token === "string" && token.startsWith("!") ? token.slice(1) : undefined;
	// The assignment passes on the command's failure, which `echo` alone would hide.
	const bearer = command ? `!token=$(${command}) && echo "Bearer $token"` : `Bearer ${token}`;
	const fields = { auth, oauth, headers: token ? { ...looseObject(headers), Authorization: bearer } : headers };
	if (auth === false || oauth === false) return { ...fields, auth: "none", oauth: undefined };
	if (!isRecord(auth) || !auth.CLIENT_ID) return fields;
	const scope = Array.isArray(auth.scopes) ? auth.scopes.join(" ") : undefined;
	return { ...fields, auth: "oauth", oauth: { clientId: auth.CLIENT_ID, clientSecret: auth.CLIENT_SECRET, scope } };
}

const fits = (pattern: string, tool: string): boolean =>
	new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`).test(tool);

/** Tool lists of other clients. Ignoring them would offer tools that the user has taken away. */
function exposureFields({ exposure, toolExposure, includeTools, excludeTools, disabledTools, directTools }: Fields) {
	const usual = directTools === true ? "direct" : respell(exposure);
	const rules = (key: string, names: unknown, value: unknown): [string, unknown][] => {
		if (names !== undefined && !Array.isArray(names)) throw new Error(`"${key}" must be a list of tool names`);
		return (names ?? []).map((name) => [String(name), value]);
	};
	const own = mapValues(toolExposure, respell) ?? {};
	if (!isRecord(own)) return { exposure: usual, toolExposure: own };
	const excluded = [
		...rules("excludeTools", excludeTools, "hidden"),
		...rules("disabledTools", disabledTools, "hidden"),
	];
	const offered = [
		...Object.entries(own),
		...rules("directTools", Array.isArray(directTools) ? directTools : [], "direct"),
		...rules("includeTools", includeTools, usual ?? "deferred"),
	];
	const all = [...excluded, ...offered.filter(([name]) => !excluded.some(([pattern]) => fits(pattern, name)))];
	const first = all.filter(([name], index) => all.findIndex(([other]) => other === name) === index);
	return {
		exposure: includeTools ? "hidden" : usual,
		toolExposure: first.length > 0 || toolExposure ? Object.fromEntries(first) : undefined,
	};
}

const QUOTED_BY_MISTAKE = ["enabled", "disabled", "timeout", "requestTimeoutMs", "idleTimeout"];

/** Throws what is wrong with the entry. Keys that we do not know are dropped. */
export function parseEntry(written: unknown): Entry {
	if (!isRecord(written)) throw new Error("it must be an object");
	const raw = looseObject(written);
	for (const key of QUOTED_BY_MISTAKE) {
		const value = raw[key];
		if (typeof value === "string" && /^(true|false|0|[1-9]\d*)$/.test(value)) raw[key] = JSON.parse(value);
	}
	if (typeof (raw.disabled ?? false) !== "boolean") throw new Error('"disabled" must be true or false');
	const [command, ...leading] = [raw.command].flat();
	const args = raw.args ?? [];
	const auth = authFields(raw);
	const fromOpenCode = raw.type === "local" || raw.type === "remote";
	const fields: Fields = {
		...raw,
		...auth,
		...exposureFields(raw),
		...(fromOpenCode && { timeout: undefined, requestTimeoutMs: raw.timeout }),
		type: respell(raw.type),
		command,
		args: Array.isArray(args) && command ? [...leading, ...args].map(asText) : raw.args,
		env: mapValues(raw.env ?? raw.environment, asText),
		url: raw.url ?? raw.serverUrl ?? raw.httpUrl,
		headers: mapValues(auth.headers, asText),
		enabled: raw.disabled === true ? false : (raw.enabled ?? (raw.disabled === false || undefined)),
		lifecycle: respell(raw.lifecycle),
	};
	const entry: Fields = {};
	for (const [key, [check, expected]] of Object.entries(RULES)) {
		if (fields[key] === undefined) continue;
		if (!check(fields[key])) throw new Error(`"${key}" must be ${expected}`);
		entry[key] = fields[key];
	}
	if (entry.command || entry.url) entry.type ??= entry.url ? "http" : "stdio";
	const needed = entry.type === "stdio" ? "command" : "url";
	if (entry.type && !entry[needed]) throw new Error(`"${needed}" is missing`);
	return entry as Entry;
}

const BRACED = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}|\$\{input:([^}]*)\}/g;
/** Pi's syntax for `env` and `headers` also has `$VAR`, and `$$` and `$!` for those characters. */
const BRACED_OR_BARE = new RegExp(`${BRACED.source}|\\$([$!])|\\$([A-Za-z_]\\w*)`, "g");

function fillIn(template: string, syntax: RegExp, cwd: string): string {
	const places = {
		workspaceFolder: cwd,
		workspaceFolderBasename: basename(cwd),
		userHome: homedir(),
		pathSeparator: sep,
	};
	let result = "";
	let end = 0;
	for (const match of template.matchAll(syntax)) {
		const [whole, braced, fallback, openCode, input, escaped, bare] = match;
		if (input !== undefined) throw new Error(`${whole} is a VS Code prompt; use a variable such as \${API_KEY}`);
		const name = braced ?? openCode ?? bare ?? "";
		const known = [process.env[name], (places as Fields)[name]].find((value) => value && typeof value === "string");
		const value = escaped ?? known ?? fallback;
		if (value === undefined) throw new Error(`the variable ${name} is not set`);
		result += template.slice(end, match.index) + value;
		end = match.index + whole.length;
	}
	return result + template.slice(end);
}

/** A command, argument, path or URL with `~` and its variables filled in. A bare `$1` or `$HOME` is left for a shell. */
export function expandWord(word: string, cwd: string): string {
	return /^~($|[/\\])/.test(word) ? homedir() + fillIn(word.slice(1), BRACED, cwd) : fillIn(word, BRACED, cwd);
}

/** A value of `env`, `headers` or `oauth` with its variables filled in. A `!command` stays as it is. */
export function expandValue(value: string, cwd: string): string {
	return value.startsWith("!") ? value : fillIn(value, BRACED_OR_BARE, cwd);
}

/** A tool's own entry in `toolExposure`, else the first pattern that fits, else its server's. */
export function exposureOf({ exposure, toolExposure = {} }: Entry, tool: string): Exposure {
	const key = Object.hasOwn(toolExposure, tool)
		? tool
		: Object.keys(toolExposure).find((pattern) => fits(pattern, tool));
	return (key === undefined ? exposure : toolExposure[key]) ?? "deferred";
}

export function usesExposure({ exposure, toolExposure = {} }: Entry, wanted: Exposure): boolean {
	return exposure === wanted || Object.values(toolExposure).includes(wanted);
}
