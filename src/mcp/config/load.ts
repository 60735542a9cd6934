/** Reads the six config files and other extensions' registrations into one list of servers. */
import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord } from "../../core/args.ts";
import type { ProjectFile } from "../../core/consent.ts";
import type { Problem } from "../../core/contracts.ts";
import { displayPath, parseJsonc, readUserFile, Store, statePath } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { describeEffects } from "./effects.ts";
import { type Entry, expandValue, expandWord, parseEntry } from "./entry.ts";
import { type Server, serverId } from "./server.ts";

/** Where Pi and Claude, VS Code, and OpenCode keep their entries. */
export const SERVER_KEYS = ["mcpServers", "servers", "mcp"];
const CORRECT_IT = "Correct it, then /reload.";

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
}

export type Choice = Pick<Entry, "enabled" | "exposure">;

/** What the user chose in `/mcp`, by project path and server, and which notices they have had. */
export const choicesStore = () =>
	new Store(statePath("mcp.json"), 1, { projects: {} as Record<string, Record<string, Choice>>, told: [] as string[] });

export const projectFilePath = (cwd: string): string => join(cwd, CONFIG_DIR_NAME, "mcp.json");

function configFiles(cwd: string): [path: string, scope: "user" | "project"][] {
	return [
		[join(homedir(), ".config", "mcp", "mcp.json"), "user"],
		[join(homedir(), ".agents", "mcp.json"), "user"],
		[join(homedir(), ".agents", "mcp", "mcp.json"), "user"],
		[join(getAgentDir(), "mcp.json"), "user"],
		[join(cwd, ".mcp.json"), "project"],
		[projectFilePath(cwd), "project"],
	];
}

/** Also finds a variable that is not set. */
function keyOf({ name, entry, scope, source }: Server, cwd: string): string {
	const words = [entry.command, ...(entry.args ?? []), entry.cwd, entry.envFile, entry.url];
	const values = [...Object.entries(entry.env ?? {}), ...Object.entries(entry.headers ?? {})];
	const identity = [
		[name, entry.type, entry.auth, entry.oauth, entry.protocol, scope === "project" && source],
		words.map((word) => word && expandWord(word, cwd)),
		values.map(([key, value]) => [key, expandValue(value, cwd)]),
	];
	return createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 24);
}

export function readServer(name: string, raw: unknown, from: Pick<Server, "source" | "scope">, cwd: string): Server {
	const server: Server = { name, ...from, entry: {}, key: "" };
	try {
		server.entry = parseEntry(raw);
		if (!/^[^\p{C}]{1,100}$/u.test(name)) throw new Error("its name must be 1 to 100 printable characters");
		if (isRecord(server.entry.auth) && from.scope === "project") {
			throw new Error('"auth.provider" sends a key of yours, so only your own files may set it');
		}
		server.key = keyOf(server, cwd);
	} catch (error) {
		server.problem = errorMessage(error);
		if (isRecord(raw) && (raw.enabled === false || raw.disabled === true)) server.entry.enabled = false;
	}
	return server;
}

const isOverride = ({ entry, problem }: Server): boolean => !entry.type && !problem;

/** The fields that an entry without a command or URL changes in an earlier one. */
function overrideOf({ enabled, exposure, toolExposure }: Entry): Entry {
	return JSON.parse(JSON.stringify({ enabled, exposure, toolExposure }));
}

const onlyDisables = (server: Server): boolean =>
	isOverride(server) && Object.values(overrideOf(server.entry)).every((value) => value === false);

function readServers(json: Fields, from: Pick<Server, "source" | "scope">, cwd: string): Server[] {
	const { requestTimeoutMs, idleTimeout, lifecycle } = isRecord(json.settings) ? json.settings : ({} as Fields);
	return SERVER_KEYS.flatMap((key) => {
		const entries = json[key] ?? {};
		if (!isRecord(entries)) throw new Error(`"${key}" must be an object of servers by name`);
		return Object.entries(entries).map(([name, raw]) =>
			readServer(name, isRecord(raw) ? { requestTimeoutMs, idleTimeout, lifecycle, ...raw } : raw, from, cwd),
		);
	});
}

/** An entry pasted beside `mcpServers`, or a block of them under a misspelled key. */
function misplacedKeys(json: Fields): string[] {
	const isEntry = (value: unknown): boolean => isRecord(value) && Boolean(value.command ?? value.url);
	const holdsEntry = (value: unknown): boolean =>
		isEntry(value) || (isRecord(value) && Object.values(value).some(isEntry));
	return Object.keys(json).filter((key) => !SERVER_KEYS.includes(key) && holdsEntry(json[key]));
}

export function loadServers({ cwd, consents, registered = [] }: Sources): McpConfig {
	const servers = new Map<string, Server>();
	const problems: Problem[] = [];
	let autoEnableCodemode = true;
	const complain = (message: string): number => problems.push({ message, cure: CORRECT_IT });

	function add(server: Server, allowed: boolean): void {
		const id = serverId(server.name);
		const earlier = servers.get(id);
		const where = `MCP server "${server.name}" in ${displayPath(server.source, cwd)}`;
		if (isOverride(server)) {
			const change = allowed ? overrideOf(server.entry) : server.entry.enabled === false && { enabled: false };
			if (earlier) Object.assign(earlier.entry, change);
			// A shared project file may switch a server that only some of its users have.
			else if (allowed && Object.keys(change).length === 0) complain(`${where} needs a "command" or a "url".`);
		} else if (!allowed) {
			if (!earlier) servers.set(id, { ...server, unapproved: true });
		} else if (earlier?.source === server.source && earlier.name !== server.name) {
			complain(`${where} was skipped: its tools would be named like those of "${earlier.name}".`);
		} else {
			servers.set(id, { ...server, replaces: earlier?.source });
		}
	}

	for (const { name, config, extensionPath } of registered) {
		add(readServer(name, config, { source: extensionPath, scope: "extension" }, cwd), true);
	}
	for (const [path, scope] of configFiles(cwd)) {
		try {
			const text = readUserFile(path);
			if (text === undefined) continue;
			const json = parseJsonc(text);
			const found = readServers(json, { source: path, scope }, cwd);
			const known = [...servers.values()].filter(({ unapproved }) => !unapproved);
			const effects = () => describeEffects(found, known, json);
			const harmless = scope === "user" || (found.every(onlyDisables) && json.autoEnableCodemode !== true);
			const allowed = harmless || (consents?.({ path, text, effects }) ?? false);
			for (const server of found) add(server, allowed);
			for (const key of misplacedKeys(json)) {
				complain(`"${key}" in ${displayPath(path, cwd)} was skipped: servers go inside "mcpServers".`);
			}
			if (json.autoEnableCodemode === false) autoEnableCodemode = false;
			else if (json.autoEnableCodemode === true && allowed) autoEnableCodemode = true;
		} catch (error) {
			complain(`${displayPath(path, cwd)} was skipped: ${errorMessage(error)}.`);
		}
	}
	try {
		const choices = servers.size > 0 ? choicesStore().read().projects[cwd] : undefined;
		for (const [name, choice] of Object.entries(choices ?? {})) {
			Object.assign(servers.get(serverId(name))?.entry ?? {}, overrideOf(choice));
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
		broken.map(({ name, source, problem }) => ({
			message: `MCP server "${name}" in ${displayPath(source, cwd)} cannot start: ${problem}.`,
			cure: CORRECT_IT,
		})),
	);
}
