/** What entries would run or send, for the dialogs that ask about them. Variables are named and never filled in. */
import { type Fields, isRecord } from "../../core/args.ts";
import { displayPath } from "../../core/files.ts";
import { isSecretName, isSecretValue, MASK, maskArguments, maskRandomText } from "../../core/secrets.ts";
import { spellOut } from "../../core/text.ts";
import type { ServerEntry } from "./entry.ts";
import { type Server, serverId } from "./server.ts";

/** Quoted, with every invisible character spelled out, unless it is a plain word. */
function quote(value: unknown): string {
	if (typeof value === "string" && /^[\w@%+=:,./~${}•*-]+$/.test(value)) return value;
	return JSON.stringify(value).replace(/\p{C}|[^\S ]/gu, spellOut);
}

function describeValues(kind: string, values: Record<string, unknown> = {}): string[] {
	return Object.entries(values).flatMap(([name, value]) => {
		if (value === undefined) return [];
		const runs = typeof value === "string" && value.startsWith("!");
		return `${kind} ${quote(name)} ${runs ? `by running ${quote(value.slice(1))}` : `to ${quote(value)}`}`;
	});
}

function describeRestrictions(entry: ServerEntry): (string | false | undefined)[] {
	const { includeLists = [], excludeTools, approveTools } = entry;
	const list = (patterns: string[]): string =>
		patterns.map((one) => (one === "*" ? "any tool" : quote(one))).join(", ");
	return [
		...includeLists.map((tools) => (tools.length > 0 ? `offers only ${list(tools)}` : "offers no tools")),
		excludeTools && `does not offer ${list(excludeTools)}`,
		approveTools && approveTools.length > 0 && `asks before ${list(approveTools)}`,
		entry.inheritEnv === false && "does not inherit your environment",
		entry.exposeResources === false && "offers no resources",
		entry.sampling === false && "may not use your model",
		entry.elicitation === false && "may not ask you questions",
	];
}

const HEADER = /^[\w-]+: ?(\w+ )?[\w.~+/=-]+$/;

/** A shell line is masked word by word, so that `TOKEN=x; something else` cannot hide what it runs. */
function maskWords(words: string[]): string[] {
	return maskArguments(words).map((masked, index) => {
		const word = words[index] ?? "";
		const isWhole = masked === MASK || HEADER.test(word);
		const byPart = word.replace(/[^;|&`()<>\n]+/g, (part) => maskArguments(part.split(" ")).join(" "));
		return maskRandomText(isWhole ? masked : byPart);
	});
}

function maskValues<Value>(values: Record<string, Value> | undefined): Record<string, Value | string> | undefined {
	const mask = (name: string, value: Value): Value | string => {
		if (typeof value !== "string") return value;
		const namesItsSource = /^!|^(\w+ )?\$\{?[\w:]+(:-)?\}?$/.test(value);
		const isSecret = !namesItsSource && (isSecretName(name) || isSecretValue(value));
		return isSecret ? MASK : maskWords([value]).join("");
	};
	return values && Object.fromEntries(Object.entries(values).map(([name, value]) => [name, mask(name, value)]));
}

/** The entry without the secrets that are written out in it. */
export function maskEntry(entry: ServerEntry): ServerEntry {
	const [command, ...args] = entry.command ? maskWords([entry.command, ...(entry.args ?? [])]) : [];
	const url = entry.url && maskWords([entry.url]).join("");
	const { env, headers, oauth } = entry;
	return { ...entry, command, args, url, env: maskValues(env), headers: maskValues(headers), oauth: maskValues(oauth) };
}

export function describeEntry(entry: ServerEntry): string[] {
	const { type, command, args = [], url, cwd, envFile, env, headers, oauth, enabled, exposure, toolExposure } = entry;
	const variables = JSON.stringify([command, args, url, cwd, envFile, env, headers, oauth])
		.replaceAll(/\$\$\{?/g, "")
		.matchAll(/(?:\$\{?(?:env:)?|\{env:)([A-Za-z_]\w*)/g);
	const names = [...new Set(Array.from(variables, ([, name]) => name))];
	return [
		type && (type === "stdio" ? `runs ${[command, ...args].map(quote).join(" ")}` : `connects to ${quote(url)}`),
		cwd && `works in ${quote(cwd)}`,
		envFile && `reads variables from ${quote(envFile)}`,
		...describeValues("sets the variable", env),
		...describeValues("sets the header", headers),
		...describeValues("sets the OAuth option", oauth),
		names.length > 0 && `is given your variables ${names.join(", ")}`,
		isRecord(entry.auth) && `is sent your key for the provider ${quote(entry.auth.provider)}`,
		...describeRestrictions(entry),
		entry.lifecycle === "eager" && "starts with Pi",
		enabled !== undefined && `is turned ${enabled ? "on" : "off"}`,
		(exposure ?? toolExposure) && `has tool exposure ${[exposure, toolExposure].filter(Boolean).map(quote).join(" ")}`,
	].filter((line) => typeof line === "string");
}

/** `known` are the servers that apply without this file. */
export function describeEffects(found: Server[], known: Server[], file: Fields): string[] {
	const effects = found.flatMap(({ name, entry, problem }) => {
		const earlier = known.find((server) => serverId(server.name) === serverId(name));
		const lines = describeEntry(entry);
		if (earlier && (entry.type || problem)) lines.push(`replaces the one in ${displayPath(earlier.source)}`);
		if (problem) lines.push(`cannot start now: ${problem}`);
		return lines.map((line) => `MCP server ${quote(name)} ${line}`);
	});
	return file.autoEnableCodemode === true ? [...effects, "lets MCP servers turn on the codemode tool"] : effects;
}
