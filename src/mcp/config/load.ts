/** Reads the config files and other extensions' registrations into one list of servers. */
import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord } from "../../core/args.ts";
import type { ProjectFile } from "../../core/consent.ts";
import type { Problem } from "../../core/contracts.ts";
import { displayPath, parseJsonc, projectFolders, readUserFile, Store, statePath } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { describeEffects } from "./effects.ts";
import { type Entry, parseEntry } from "./entry.ts";
import { fileRestrictions, settingsRestrictions, switchesOff } from "./file-rules.ts";
import { addUp, type Restrictions, restricts, SWITCHES } from "./restrictions.ts";
import { type Server, serverId } from "./server.ts";
import { expandValue, expandWord } from "./variables.ts";

/** Where Pi and Claude, VS Code, and OpenCode keep their entries. */
const SERVER_KEYS = ["mcpServers", "servers", "mcp"];
const CORRECT_IT = "Correct it; the change applies at your next prompt.";

export interface McpConfig {
	servers: Server[];
	problems: Problem[];
	autoEnableCodemode: boolean;
}

export interface Sources {
	cwd: string;
	/** Without it, a project can only switch things off. */
	consents?(file: ProjectFile): boolean;
	registered?: { name: string; config: unknown; extensionPath: string }[];
	/** Each file's text when it was last sound, kept up here. It stands in for a file that is broken halfway through an edit. */
	lastSound?: Map<string, string>;
}

export type Choice = Pick<Entry, "enabled" | "exposure">;

/** What the user chose in `/mcp`, by project path and server, and which notices they have had. */
export const choicesStore = () =>
	new Store(statePath("mcp.json"), 1, { projects: {} as Record<string, Record<string, Choice>>, told: [] as string[] });

export const projectFilePath = (cwd: string): string => join(cwd, CONFIG_DIR_NAME, "mcp.json");

export const userFilePath = (): string => join(getAgentDir(), "mcp.json");

/** Where an entry comes from. */
export type Origin = Pick<Server, "source" | "scope" | "folder">;

function configFiles(cwd: string): Origin[] {
	const userFiles = [
		join(homedir(), ".config", "mcp", "mcp.json"),
		join(homedir(), ".agents", "mcp.json"),
		join(homedir(), ".agents", "mcp", "mcp.json"),
		userFilePath(),
	];
	const inProject = (folder: string): Origin[] =>
		[join(folder, ".mcp.json"), projectFilePath(folder)].map((source) => ({ source, scope: "project", folder }));
	return [
		...userFiles.map((source): Origin => ({ source, scope: "user", folder: cwd })),
		...projectFolders(cwd).flatMap(inProject),
	];
}

/** Also finds a variable that is not set. */
function keyOf({ name, entry, scope, source, folder }: Server): string {
	const words = [entry.command, ...(entry.args ?? []), entry.cwd, entry.envFile, entry.url];
	const values = [...Object.entries(entry.env ?? {}), ...Object.entries(entry.headers ?? {})];
	const identity = [
		[name, entry.type, entry.auth, entry.oauth, entry.protocol, scope === "project" && source],
		words.map((word) => word && expandWord(word, folder)),
		values.map(([key, value]) => [key, expandValue(value, folder)]),
		...SWITCHES.filter((key) => entry[key] === false),
	];
	return createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 24);
}

/** Never throws: what is wrong with the entry is the server's `problem`. */
export function readServer(name: string, raw: unknown, origin: Origin): Server {
	const server: Server = { name, ...origin, entry: {}, key: "" };
	try {
		server.entry = parseEntry(raw);
		if (!/^[^\p{C}]{1,100}$/u.test(name)) throw new Error("its name must be 1 to 100 printable characters");
		if (isRecord(server.entry.auth) && origin.scope === "project") {
			throw new Error('"auth.provider" sends a key of yours, so only your own files may set it');
		}
		server.key = keyOf(server);
	} catch (error) {
		server.problem = errorMessage(error);
		if (isRecord(raw) && (raw.enabled === false || raw.disabled === true)) server.entry.enabled = false;
	}
	return server;
}

export interface WrittenEntry {
	name: string;
	/** The keys that lead to the block that holds it. */
	block: string[];
	raw: unknown;
}

const definesServer = (value: unknown): boolean => isRecord(value) && Boolean(value.command ?? value.url);

/** The entries of a file, in any client's layout. */
export function writtenEntries(json: Fields): WrittenEntry[] {
	const entriesAt = (block: string[], entries: unknown): WrittenEntry[] => {
		if (!isRecord(entries)) throw new Error(`"${block.join(".")}" must be an object of servers by name`);
		return Object.entries(entries).map(([name, raw]) => ({ name, block, raw }));
	};
	return SERVER_KEYS.flatMap((key) => {
		const entries = json[key] ?? {};
		if (key !== "mcp" || !isRecord(entries)) return entriesAt([key], entries);
		if (entries.servers && !definesServer(entries.servers)) return entriesAt([key, "servers"], entries.servers);
		// Gemini keeps its lists of allowed and excluded servers here.
		return entriesAt([key], entries).filter(({ raw }) => !Array.isArray(raw));
	});
}

/** An entry pasted beside `mcpServers`, or a block of them under a misspelled key. */
function misplacedKeys(json: Fields): string[] {
	const holdsEntry = (value: unknown): boolean =>
		definesServer(value) || (isRecord(value) && Object.values(value).some(definesServer));
	return Object.keys(json).filter((key) => !SERVER_KEYS.includes(key) && holdsEntry(json[key]));
}

interface ConfigFile extends Origin {
	text: string;
	json: Fields;
	servers: Server[];
	settings: Restrictions;
}

function parseFile(text: string, origin: Origin): ConfigFile {
	const json = parseJsonc(text);
	const { requestTimeoutMs, idleTimeout, lifecycle } = isRecord(json.settings) ? json.settings : ({} as Fields);
	const servers = writtenEntries(json).map(({ name, raw }) => {
		// The entry's own `timeout` beats the file's default.
		const defaults = { idleTimeout, lifecycle, ...(!isRecord(raw) || raw.timeout ? {} : { requestTimeoutMs }) };
		const server = readServer(name, isRecord(raw) ? { ...defaults, ...raw } : raw, origin);
		Object.assign(server.entry, addUp(server.entry, fileRestrictions(json, name)));
		if (switchesOff(json, name, server.entry)) server.entry.enabled = false;
		return server;
	});
	return { ...origin, text, json, servers, settings: settingsRestrictions(json) };
}

function readFile(origin: Origin, { cwd, lastSound }: Sources, complain: Complain): ConfigFile | undefined {
	const { source } = origin;
	try {
		const text = readUserFile(source);
		const file = text === undefined ? undefined : parseFile(text, origin);
		if (file) lastSound?.set(source, file.text);
		else lastSound?.delete(source);
		return file;
	} catch (error) {
		const earlier = lastSound?.get(source);
		const what = `${earlier === undefined ? "" : "The edit to "}${displayPath(source, cwd)}`;
		complain(`${what} was skipped: ${errorMessage(error)}.`);
		return earlier === undefined ? undefined : parseFile(earlier, origin);
	}
}

type Complain = (message: string) => void;

/** An entry without a command or URL, which changes a server that is defined elsewhere. */
const isOverride = ({ entry, problem }: Server): boolean => !entry.type && !problem;

/** What an override or a choice sets, restrictions aside. */
function switchesOf({ enabled, exposure, toolExposure }: Entry): Entry {
	const given = Object.entries({ enabled, exposure, toolExposure }).filter(([, value]) => value !== undefined);
	return Object.fromEntries(given);
}

/** A file that only takes things away needs no consent. */
function onlyRestricts({ servers, json }: ConfigFile): boolean {
	const givesNothing = (server: Server): boolean =>
		isOverride(server) && Object.values(switchesOf(server.entry)).every((value) => value === false);
	return servers.every(givesNothing) && json.autoEnableCodemode !== true;
}

/** Lays one entry over the servers so far, which are by id. `allowed` is whether its file has consent. */
function merge(servers: Map<string, Server>, server: Server, allowed: boolean): string | undefined {
	const id = serverId(server.name);
	const earlier = servers.get(id);
	if (isOverride(server)) {
		const switches = switchesOf(server.entry);
		if (earlier && allowed) Object.assign(earlier.entry, switches);
		if (earlier && switches.enabled === false) earlier.entry.enabled = false;
		// A shared project file may switch a server that only some of its users have.
		const saysNothing = Object.keys(switches).length === 0 && !restricts(server.entry);
		const { args, env, headers, cwd } = server.entry;
		const isHalfWritten = saysNothing || Boolean(args ?? env ?? headers ?? cwd);
		return !earlier && allowed && isHalfWritten ? 'needs a "command" or a "url"' : undefined;
	}
	if (allowed && earlier?.source === server.source && earlier.name !== server.name) {
		return `was skipped: its tools would be named like those of "${earlier.name}"`;
	}
	if (allowed) servers.set(id, { ...server, replaces: earlier?.source });
	else if (!earlier) servers.set(id, { ...server, unapproved: true });
	return undefined;
}

/** Adds what any file's `settings` and overrides take away from the server, whatever their order. */
function restrict({ name, entry, source }: Server, files: ConfigFile[]): void {
	const isExempt = entry.approveTools?.length === 0;
	const fromFiles = files.flatMap((file) => [
		isExempt && file.source === source ? { ...file.settings, approveTools: [] } : file.settings,
		...file.servers.filter((one) => isOverride(one) && serverId(one.name) === serverId(name)).map((one) => one.entry),
	]);
	Object.assign(entry, addUp(entry, ...fromFiles));
}

export function loadServers(sources: Sources): McpConfig {
	const { cwd, consents, registered = [] } = sources;
	const servers = new Map<string, Server>();
	const problems: Problem[] = [];
	let autoEnableCodemode = true;
	const complain: Complain = (message) => problems.push({ message, cure: CORRECT_IT });

	function add(server: Server, allowed: boolean): void {
		const fault = merge(servers, server, allowed);
		if (fault) complain(`MCP server "${server.name}" in ${displayPath(server.source, cwd)} ${fault}.`);
	}

	for (const { name, config, extensionPath } of registered) {
		add(readServer(name, config, { source: extensionPath, scope: "extension", folder: cwd }), true);
	}
	const files = configFiles(cwd).flatMap((origin) => readFile(origin, sources, complain) ?? []);
	for (const file of files) {
		const { source: path, text, json } = file;
		const known = [...servers.values()].filter(({ unapproved }) => !unapproved);
		const effects = () => describeEffects(file.servers, known, json);
		const allowed = file.scope === "user" || onlyRestricts(file) || (consents?.({ path, text, effects }) ?? false);
		for (const server of file.servers) add(server, allowed);
		for (const key of misplacedKeys(json)) {
			complain(`"${key}" in ${displayPath(path, cwd)} was skipped: servers go inside "mcpServers".`);
		}
		if (json.autoEnableCodemode === false) autoEnableCodemode = false;
		else if (json.autoEnableCodemode === true && allowed) autoEnableCodemode = true;
	}
	for (const server of servers.values()) restrict(server, files);
	try {
		const choices = servers.size > 0 ? choicesStore().read().projects[cwd] : undefined;
		for (const [name, choice] of Object.entries(choices ?? {})) {
			Object.assign(servers.get(serverId(name))?.entry ?? {}, switchesOf(choice));
		}
	} catch (error) {
		problems.push({ message: errorMessage(error), cure: "Until then, choices made in /mcp do not apply." });
	}
	return { servers: [...servers.values()], problems, autoEnableCodemode };
}

/** The config's problems, and one for each server that is on but cannot start. */
export function allProblems({ servers, problems }: McpConfig, cwd: string): Problem[] {
	const broken = servers.filter(({ problem, entry, unapproved }) => problem && entry.enabled !== false && !unapproved);
	return problems.concat(
		broken.map(({ name, source, problem, unconfirmed }) => ({
			message: `MCP server "${name}" in ${displayPath(source, cwd)} cannot start: ${problem}.`,
			cure: unconfirmed ? `Review it with /mcp confirm ${name}.` : CORRECT_IT,
		})),
	);
}
