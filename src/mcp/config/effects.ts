/** What a project's entries would run or send, for the consent dialog. Variables are named and never filled in. */
import type { Fields } from "../../core/args.ts";
import { displayPath } from "../../core/files.ts";
import type { Entry } from "./entry.ts";
import { type Server, serverId } from "./server.ts";

/** Quoted, with every invisible character spelled out, unless it is a plain word. */
function quote(value: unknown): string {
	if (typeof value === "string" && /^[\w@%+=:,./~${}-]+$/.test(value)) return value;
	return JSON.stringify(value).replace(
		/\p{C}|[^\S ]/gu,
		(character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
	);
}

function describeValues(kind: string, values: Record<string, unknown> = {}): string[] {
	return Object.entries(values).flatMap(([name, value]) => {
		if (value === undefined) return [];
		const runs = typeof value === "string" && value.startsWith("!");
		return `${kind} ${quote(name)} ${runs ? `by running ${quote(value.slice(1))}` : `to ${quote(value)}`}`;
	});
}

function describeEntry(entry: Entry): string[] {
	const { type, command, args = [], url, cwd, envFile, env, headers, oauth, enabled, exposure, toolExposure } = entry;
	const variables = JSON.stringify([command, args, url, cwd, envFile, env, headers, oauth]).matchAll(
		/(?:\$\{?(?:env:)?|\{env:)([A-Za-z_]\w*)/g,
	);
	const names = [...new Set(Array.from(variables, ([, name]) => name))];
	return [
		type && (type === "stdio" ? `runs ${[command, ...args].map(quote).join(" ")}` : `connects to ${quote(url)}`),
		cwd && `works in ${quote(cwd)}`,
		envFile && `reads variables from ${quote(envFile)}`,
		...describeValues("sets the variable", env),
		...describeValues("sets the header", headers),
		...describeValues("sets the OAuth option", oauth),
		names.length > 0 && `is given your variables ${names.join(", ")}`,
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
