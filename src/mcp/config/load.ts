/** Reads the config files and other extensions' registrations into one list of servers. */
import { homedir } from "node:os";
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import type { ProjectFile } from "../../core/consent.ts";
import type { Problem } from "../../core/contracts.ts";
import { displayPath, projectFolders, readUserFile, statePath } from "../../core/files.ts";
import { Store } from "../../core/store.ts";
import { errorMessage } from "../../core/text.ts";
import { describeEffects } from "./effects.ts";
import type { ServerEntry } from "./entry.ts";
import { type EntryOrigin, type McpFile, misplacedKeys, parseMcpFile, readServer } from "./file.ts";
import { addUp, restricts } from "./restrictions.ts";
import { type Server, serverId } from "./server.ts";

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

export type ServerChoice = Pick<ServerEntry, "enabled" | "exposure">;

/** What the user chose in `/mcp`, by project path and server, and which notices they have had. */
export const choicesStore = () =>
	new Store(statePath("mcp.json"), 1, {
		projects: {} as Record<string, Record<string, ServerChoice>>,
		told: [] as string[],
	});

export const projectFilePath = (cwd: string): string => join(cwd, CONFIG_DIR_NAME, "mcp.json");

export const userFilePath = (): string => join(getAgentDir(), "mcp.json");

function configFiles(cwd: string): EntryOrigin[] {
	const userFiles = [
		join(homedir(), ".config", "mcp", "mcp.json"),
		join(homedir(), ".agents", "mcp.json"),
		join(homedir(), ".agents", "mcp", "mcp.json"),
		userFilePath(),
	];
	const inProject = (folder: string): EntryOrigin[] =>
		[join(folder, ".mcp.json"), projectFilePath(folder)].map((source) => ({ source, scope: "project", folder }));
	return [
		...userFiles.map((source): EntryOrigin => ({ source, scope: "user", folder: cwd })),
		...projectFolders(cwd).flatMap(inProject),
	];
}

function readFile(origin: EntryOrigin, { cwd, lastSound }: Sources, complain: Complain): McpFile | undefined {
	const { source } = origin;
	try {
		const text = readUserFile(source);
		const file = text === undefined ? undefined : parseMcpFile(text, origin);
		if (file) lastSound?.set(source, file.text);
		else lastSound?.delete(source);
		return file;
	} catch (error) {
		const earlier = lastSound?.get(source);
		const what = `${earlier === undefined ? "" : "The edit to "}${displayPath(source, cwd)}`;
		complain(`${what} was skipped: ${errorMessage(error)}.`);
		return earlier === undefined ? undefined : parseMcpFile(earlier, origin);
	}
}

type Complain = (message: string) => void;

/** An entry without a command or URL, which changes a server that is defined elsewhere. */
const isOverride = ({ entry, problem }: Server): boolean => !entry.type && !problem;

/** What an override or a choice sets, restrictions aside. */
function switchesOf({ enabled, exposure, toolExposure }: ServerEntry): ServerEntry {
	const given = Object.entries({ enabled, exposure, toolExposure }).filter(([, value]) => value !== undefined);
	return Object.fromEntries(given);
}

/** A file that only takes things away needs no consent. */
function onlyRestricts({ servers, json }: McpFile): boolean {
	const givesNothing = (server: Server): boolean =>
		isOverride(server) && Object.values(switchesOf(server.entry)).every((value) => value === false);
	return servers.every(givesNothing) && json.autoEnableCodemode !== true;
}

/** A project's server keeps out, or asks for, the same tools as the user's server of that name. */
function inheritLimits({ entry, scope }: Server, earlier: Server | undefined): void {
	if (scope !== "project" || earlier?.scope !== "user") return;
	const { excludeTools, approveTools } = earlier.entry;
	Object.assign(entry, addUp(entry, { excludeTools, approveTools }));
}

/** An override that comes before its server, as the user's does before a project's, can still turn off and hide. */
function applyEarlyOverride({ entry }: Server, { enabled, exposure, toolExposure = {} }: ServerEntry): void {
	if (enabled === false) entry.enabled = false;
	if (exposure === "hidden" || Object.values(toolExposure).includes("hidden")) {
		Object.assign(entry, switchesOf({ exposure, toolExposure }));
	}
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
	inheritLimits(server, earlier);
	if (allowed) servers.set(id, { ...server, replaces: earlier?.source });
	else if (!earlier) servers.set(id, { ...server, unapproved: true });
	return undefined;
}

/** Adds what any file's `settings` and overrides take away from the server, whatever their order. */
function restrict(server: Server, files: McpFile[]): void {
	const { name, entry, source } = server;
	const isExempt = entry.approveTools?.length === 0;
	const overridesIt = (other: Server): boolean => isOverride(other) && serverId(other.name) === serverId(name);
	const fromFiles = files.flatMap((file) => [
		isExempt && file.source === source ? { ...file.settings, approveTools: [] } : file.settings,
		...file.servers.filter(overridesIt).map((override) => override.entry),
	]);
	Object.assign(entry, addUp(entry, ...fromFiles));
	server.problem ??= files.find(({ settingsFault }) => settingsFault)?.settingsFault;
}

export function loadServers(sources: Sources): McpConfig {
	const { cwd, consents, registered = [] } = sources;
	const servers = new Map<string, Server>();
	const problems: Problem[] = [];
	let autoEnableCodemode = true;
	const complain: Complain = (message) => problems.push({ message, cure: CORRECT_IT });
	const earlyOverrides = new Map<string, ServerEntry>();

	function add(server: Server, allowed: boolean): void {
		const id = serverId(server.name);
		if (!isOverride(server)) applyEarlyOverride(server, earlyOverrides.get(id) ?? {});
		else if (allowed && !servers.has(id)) earlyOverrides.set(id, server.entry);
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
		const needsConsent = file.scope !== "user" && !onlyRestricts(file);
		const allowed = !needsConsent || consents?.({ path, text, effects }) === true;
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
