/** What the user gives `/mcp add`: a URL, a command line, another client's `mcp add` line, or pasted JSON. */
import { existsSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { type Fields, isRecord } from "../../core/args.ts";
import { parseJsonc } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { splitWords } from "./command-line.ts";
import { parseEntry, type ServerEntry } from "./entry.ts";
import { writtenEntries } from "./file.ts";
import { fileRestrictions, settingsRestrictions } from "./file-rules.ts";
import { addUp } from "./restrictions.ts";
import { escapeWord } from "./variables.ts";

export type NamedEntry = [name: string, entry: ServerEntry];

const LAUNCHER = /^(npx|bunx|pnpx|pnpm|uvx|uv|pipx|docker|podman|node|bun|deno|python3?|java|dotnet|cmd)$/;
/** The options of Pi's and other clients' `mcp add` that set one key of the entry. */
const ENTRY_OPTIONS: Record<string, string> = {
	"-t": "type",
	"--transport": "type",
	"--type": "type",
	"--url": "url",
	"--cwd": "cwd",
	"--exposure": "exposure",
	"--description": "description",
	"--bearer-token-env-var": "bearerTokenEnv",
};
const OAUTH_OPTION = "--(?:oauth-)?(?:client-(?:id|secret|name|registration)|callback-port)";
const OPTIONS = [...Object.keys(ENTRY_OPTIONS), OAUTH_OPTION, "-[eHs]", "--env", "--header", "--scope"];
const OPTION = new RegExp(`^(${OPTIONS.join("|")})(?:=(.*))?$`, "s");
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
/** Parts of a host's or package's name that tell nothing about the server. */
const GENERIC = /^(mcp|server|servers|api|www|app|index|main|dist|build|src|run|exec|dlx|modelcontextprotocol|)$/i;

const isUrl = (word = ""): boolean => /^https?:\/\//i.test(word);
const isFlag = (word: string): boolean => word !== "--" && /^-./.test(word);

function isProgram(word: string): boolean {
	const folders = (process.env.PATH ?? "").split(delimiter);
	return folders.some((folder) => ["", ".exe", ".cmd"].some((ending) => existsSync(join(folder, word + ending))));
}

/** Such as `linear` for `https://mcp.linear.app/mcp`, and `playwright` for `npx @playwright/mcp@latest`. */
function nameFor({ command = "", args = [], url }: ServerEntry): string {
	const address = url ?? args.find(isUrl);
	if (address) {
		const host = URL.parse(address)?.hostname ?? "";
		const labels = /^[\d.]*$|^\[|^localhost$/.test(host) ? ["local"] : host.split(".");
		return labels.slice(0, Math.max(1, labels.length - 1)).find((label) => !GENERIC.test(label)) ?? "server";
	}
	const isPlain = (word: string): boolean => !/^(-|[A-Z_\d]+(=|$)|\/c$)/.test(word) && !LAUNCHER.test(word);
	const paths = [command, ...args].filter(isPlain).flatMap((word) => word.split(/[/\\]/).reverse());
	const names = paths.map((part) =>
		part
			.replace(/(?<=.)[@:=].*|\.\w+$/g, "")
			.split(/[^\p{L}\p{N}]+/u)
			.filter((word) => !GENERIC.test(word))
			.join("-"),
	);
	return names.find(Boolean) ?? "server";
}

function fromJson(text: string, name: string | undefined): NamedEntry[] {
	let json: Fields;
	try {
		json = parseJsonc(text.startsWith("{") ? text : `{${text}\n}`);
	} catch (error) {
		throw new Error(`That is not valid JSON: ${errorMessage(error)}.`);
	}
	const inBlocks = writtenEntries(json).map(({ name: key, raw }): [string, unknown] => [key, raw]);
	const isEntry = ["command", "url", "serverUrl", "httpUrl"].some((key) => json[key] && !isRecord(json[key]));
	if (isEntry) {
		const entry = parseEntry(json);
		return [[name ?? (typeof json.name === "string" ? json.name : nameFor(entry)), entry]];
	}
	const pairs = inBlocks.length > 0 ? inBlocks : Object.entries(json);
	return pairs.map(([key, raw]) => {
		const entry = parseEntry(raw);
		const all = addUp(entry, settingsRestrictions(json), fileRestrictions(json, key));
		return [pairs.length === 1 ? (name ?? key) : key, { ...entry, ...all }];
	});
}

type TypedFields = Fields & Record<"env" | "headers" | "oauth", Fields>;

function applyOption(fields: TypedFields, option: string, value = ""): void {
	if (option === "-e" || option === "--env") {
		const [, name, text] = ASSIGNMENT.exec(value) ?? [];
		if (!name) throw new Error(`${option} takes NAME=value.`);
		fields.env[name] = text;
	} else if (option === "-H" || option === "--header") {
		const [, name, text] = /^([\w-]+)[:=]\s*(.*)$/s.exec(value) ?? [];
		if (!name) throw new Error(`${option} takes "Name: value", in quotes.`);
		fields.headers[name] = text;
	} else if (option === "-s" || option === "--scope") {
		if (value !== "user") throw new Error("/mcp add saves a server for all your projects, so leave out the scope.");
	} else if (ENTRY_OPTIONS[option]) {
		fields[ENTRY_OPTIONS[option]] = value;
	} else {
		const key = option.replace(/^--(oauth-)?/, "").replace("-", "_");
		fields.oauth[key] = key === "callback_port" ? Number(value) : value;
	}
}

/** Whether `word` names the server, going by what follows it. */
function isName(word: string, [next]: string[]): boolean {
	if (!next || !/^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(word) || LAUNCHER.test(word)) return false;
	const nextStartsEntry = next === "--" || LAUNCHER.test(next) || isUrl(next) || OPTION.test(next);
	const looksLikeCommand = isProgram(word) || next.startsWith("-");
	return nextStartsEntry || !looksLikeCommand;
}

function fromWords(words: string[]): NamedEntry {
	const fields: TypedFields = { env: {}, headers: {}, oauth: {} };
	let name: string | undefined;
	for (let word = words.shift(); word !== undefined; word = words.shift()) {
		const [, option, value] = OPTION.exec(word) ?? [];
		if (option) applyOption(fields, option, value ?? words.shift());
		else if (isUrl(word) && !fields.url) fields.url = word;
		else if (fields.url || isFlag(word)) throw new Error(`/mcp add does not know ${word}.`);
		else if (ASSIGNMENT.test(word)) applyOption(fields, "--env", word);
		else if (!name && isName(word, words)) name = word;
		else if (word !== "--") fields.command = [word, ...words.splice(0)];
		else name ??= "";
	}
	const given = Object.entries(fields).filter(([, value]) => !isRecord(value) || Object.keys(value).length > 0);
	const entry = parseEntry(Object.fromEntries(given));
	return [name || nameFor(entry), entry];
}

/** Throws what is wrong with the text. */
export function readTyped(typed: string): NamedEntry[] {
	const text = typed
		.replace(/^```\w*|```$/g, "")
		.replace(/\s\\\r?\n/g, " ")
		.trim()
		.replace(/^(\$ )?((\w+ )?mcp add(-json)?\s+)?/, "")
		.replace(/^<(\S+)>$/, "$1")
		.replace(/^(localhost|127\.0\.0\.1):\d+(\/\S*)?$/, "http://$&");
	const [, name, json] = /^(?:([\w.-]+)\s+)?'?(\{.*\}|"[^"]+"\s*:.*?|\{.*)'?$/s.exec(text) ?? [];
	const entries = json ? fromJson(json, name) : [fromWords(splitWords(text))];
	if (entries.length === 0 || entries.some(([, entry]) => !entry.type)) {
		throw new Error('It needs a "command" or a "url".');
	}
	return entries;
}

/**
 * The entry with each file that it names in `folder` as a whole path. It is saved for every project, where
 * `./server.js` would be missing, or would be that project's own code. A folder such as `.` still follows the project.
 */
export function withWholePaths(entry: ServerEntry, folder: string): ServerEntry {
	if (!entry.command || entry.cwd) return entry;
	function whole(word: string): string {
		const path = resolve(folder, word);
		const isFile = /[./\\]/.test(word) && existsSync(path) && statSync(path).isFile();
		return isFile && path !== word ? escapeWord(path) : word;
	}
	const { command, args, envFile } = entry;
	return { ...entry, command: whole(command), args: args?.map(whole), envFile: envFile && whole(envFile) };
}
