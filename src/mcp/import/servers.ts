/** The servers that other clients have and Pi lacks, each as the entry that would be saved. */
import { existsSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import { isRecord, looseList } from "../../core/args.ts";
import { projectFolders } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { describeEntry } from "../config/effects.ts";
import { launchOf, type ServerEntry } from "../config/entry.ts";
import { fileRestrictions, switchesOff } from "../config/file-rules.ts";
import { addUp, keepsAll, withoutServer } from "../config/restrictions.ts";
import { type Server, serverId } from "../config/server.ts";
import { escapeWord } from "../config/variables.ts";
import { type Client, clients } from "./clients.ts";
import { convertEntry, type ForeignOrigin, inputVariable } from "./convert.ts";
import { type Document, readClient } from "./read.ts";

export interface FoundServer extends ForeignOrigin {
	name: string;
	/** Its name in the client, if another server has that name. */
	formerName?: string;
	clients: string[];
	/** Without a command or URL, it holds only restrictions for a server that Pi reads already. */
	entry: ServerEntry;
	/** VS Code's prompts that it uses, by the variable that stands for each. */
	prompts: Map<string, string>;
}

interface FoundServers {
	servers: FoundServer[];
	/** What cannot be brought over, and why. */
	skipped: string[];
	/** How many Pi has already. */
	known: number;
}

/** These fetch what they run, so the folder matters only to their arguments. */
const FETCHES_ITS_PROGRAM = /^(npx|bunx|uvx|pipx|docker|podman)(\.\w+)?$/;

/** A project's server keeps running in that project's folder, if it might depend on it. */
function pinnedTo(folder: string, entry: ServerEntry): ServerEntry {
	const { command, args = [], cwd, envFile } = entry;
	if (!command) return entry;
	const isRelative = (word: string): boolean =>
		!isAbsolute(word) && (/(^|=)\./.test(word) || existsSync(resolve(folder, word)));
	const isPortable = FETCHES_ITS_PROGRAM.test(command) && !cwd && !args.some(isRelative);
	const inFolder = (path: string): string => (/^[~$]/.test(path) ? path : resolve(escapeWord(folder), path));
	return { ...entry, cwd: isPortable ? undefined : inFolder(cwd ?? "."), envFile: envFile && inFolder(envFile) };
}

function promptsOf({ json }: Document, raw: unknown): Map<string, string> {
	const inputs = (looseList(json.inputs) ?? []).filter(isRecord);
	const used = Array.from(JSON.stringify(raw).matchAll(/\$\{input:([^}]+)\}/g), ([, id = ""]) => id);
	const describe = (id: string): string => String(inputs.find((input) => input.id === id)?.description ?? id);
	return new Map(used.map((id) => [inputVariable(id), describe(id)]));
}

/** The entry with all that `documents` take away from it: their rules, and their entries that only switch it. */
function restricted(name: string, entry: ServerEntry, client: Client, documents: Document[]): ServerEntry {
	const result = { ...entry };
	for (const document of documents) {
		if (document.fault) throw new Error(`${document.fault}, and may restrict it`);
		const switches = document.entries
			.filter((other) => other.name === name && !definesServer(other.raw))
			.map(({ raw }) => convertEntry(raw, client, document));
		Object.assign(result, addUp(result, fileRestrictions(document.json, name), ...switches));
		if (switchesOff(document.json, name, entry) || switches.some(({ enabled }) => enabled === false)) {
			result.enabled = false;
		}
	}
	return result;
}

const definesServer = (raw: unknown): boolean =>
	!isRecord(raw) || ["command", "url", "serverUrl", "httpUrl", "type"].some((key) => key in raw);

function serversOf(client: Client, cwd: string, skipped: string[]): FoundServer[] {
	const here = projectFolders(cwd);
	const documents = readClient(client, here);
	skipped.push(...documents.flatMap(({ fault }) => fault ?? []));
	return documents.flatMap((document) => {
		const { source, folder } = document;
		const defined = document.entries.filter(({ raw }) => definesServer(raw));
		if (defined.length === 0 || (folder && !existsSync(folder))) return [];
		const isElsewhere = folder !== undefined && !here.includes(folder);
		const folders = isElsewhere ? [folder] : here;
		const all = isElsewhere ? [...documents, ...readClient({ ...client, userFiles: [] }, folders)] : documents;
		const governing = all.filter((other) => other.folder === undefined || folders.includes(other.folder));
		return defined.flatMap(({ name, raw }) => {
			try {
				const converted = restricted(name, convertEntry(raw, client, document), client, governing);
				if (!converted.type) throw new Error('it needs a "command" or a "url"');
				const entry = folder ? pinnedTo(folder, converted) : converted;
				return [{ name, source, folder, clients: [client.name], entry, prompts: promptsOf(document, raw) }];
			} catch (error) {
				skipped.push(`${name} of ${client.name}: ${errorMessage(error)}`);
				return [];
			}
		});
	});
}

/** The entry with patterns that fit under another name too, as they may start with the server's. */
function portable({ name, entry }: FoundServer): ServerEntry {
	const widen = (patterns: string[]): string[] => [
		...new Set(patterns.flatMap((one) => [one, ...withoutServer(one, name)])),
	];
	const { includeLists, excludeTools, approveTools } = entry;
	return {
		...entry,
		includeLists: includeLists?.map(widen),
		excludeTools: excludeTools && widen(excludeTools),
		approveTools: approveTools && widen(approveTools),
	};
}

/** One server that two clients have gets the restrictions of both, and is on if either has it on. */
function mergeInto(first: FoundServer, twin: FoundServer): void {
	const entry = twin.name === first.name ? twin.entry : portable(twin);
	const enabled = entry.enabled === false ? first.entry.enabled : undefined;
	first.entry = { ...entry, ...first.entry, ...addUp(first.entry, entry), enabled };
	first.clients = [...new Set([...first.clients, ...twin.clients])];
}

function withFreeName(server: FoundServer, taken: Set<string>): FoundServer {
	if (!taken.has(serverId(server.name))) return server;
	const stem = `${server.name}-${server.clients[0]?.toLowerCase().replace(" ", "-")}`;
	let name = stem;
	for (let count = 2; taken.has(serverId(name)); count++) name = `${stem}-${count}`;
	return { ...server, name, formerName: server.name, entry: portable(server) };
}

/** Names the limits on tools that the client has and Pi's own entry lacks, since that entry is left as it is. */
function missingLimits(server: FoundServer, inPi: Server): string[] {
	const forms = [server.entry, portable(server)].map(({ includeLists, excludeTools, approveTools }) => ({
		includeLists,
		excludeTools,
		approveTools,
	}));
	if (forms.some((limits) => keepsAll(limits, inPi.entry))) return [];
	const limits = describeEntry(forms[0] ?? {}).join("; ");
	return [`the limits on ${server.name} in ${server.clients[0]} (${limits}), which your own ${inPi.name} lacks`];
}

/** `existing` are Pi's servers, and `userNames` all the entries of the user's `mcp.json`. None is ever replaced. */
export function findServers(cwd: string, existing: Server[], userNames: string[]): FoundServers {
	const skipped: string[] = [];
	const found = clients().flatMap((client) => serversOf(client, cwd, skipped));
	// The user's own come first, so that a project's twin does not make one of them the project's.
	found.sort((a, b) => Number(a.folder !== undefined) - Number(b.folder !== undefined));
	const taken = new Set([...existing.map(({ name }) => name), ...userNames].map(serverId));
	const own = existing.filter(({ scope }) => scope === "user");
	const fresh = new Map<string, FoundServer>();
	const servers: FoundServer[] = [];
	let known = 0;
	for (const server of found) {
		const launch = launchOf(server.entry);
		const twin = fresh.get(launch);
		const inPi = own.find(({ entry }) => launchOf(entry) === launch);
		if (basename(server.source) === ".mcp.json") {
			// Pi reads this file itself, but not the settings in which Claude Code restricts its servers.
			const current = existing.find(({ name }) => name === server.name)?.entry ?? server.entry;
			if (keepsAll(server.entry, current) || userNames.includes(server.name)) known++;
			else servers.push({ ...server, folder: undefined, entry: addUp(server.entry) });
		} else if (inPi) {
			known++;
			skipped.push(...missingLimits(server, inPi));
		} else if (twin) mergeInto(twin, server);
		else fresh.set(launch, server);
	}
	for (const server of fresh.values()) {
		const named = withFreeName(server, taken);
		taken.add(serverId(named.name));
		servers.push(named);
	}
	return { servers, skipped, known };
}
