/** One MCP file's text, in any client's layout, as servers. */
import { type Fields, fieldsIn, isRecord } from "../../core/args.ts";
import { displayPath, parseJsonc } from "../../core/files.ts";
import { digest, errorMessage } from "../../core/text.ts";
import { parseEntry } from "./entry.ts";
import { fileRestrictions, settingsRestrictions, switchesOff } from "./file-rules.ts";
import { addUp, type ServerRestrictions, SWITCHES } from "./restrictions.ts";
import type { Server } from "./server.ts";
import { expandValue, expandWord } from "./variables.ts";

/** Where Pi and Claude, VS Code, and OpenCode keep their entries. */
const SERVER_KEYS = ["mcpServers", "servers", "mcp"];

/** Where an entry comes from. */
export type EntryOrigin = Pick<Server, "source" | "scope" | "folder">;

/** The server's `key`. Throws if a variable in its entry is not set. */
function keyOf({ name, entry, scope, source, folder }: Server): string {
	const words = [entry.command, ...(entry.args ?? []), entry.cwd, entry.envFile, entry.url];
	const values = [...Object.entries(entry.env ?? {}), ...Object.entries(entry.headers ?? {})];
	const identity = [
		[name, entry.type, entry.auth, entry.oauth, entry.protocol, scope === "project" && source],
		words.map((word) => word && expandWord(word, folder)),
		values.map(([key, value]) => [key, expandValue(value, folder)]),
		...SWITCHES.filter((key) => entry[key] === false),
	];
	return digest(JSON.stringify(identity), 24);
}

/** Never throws: what is wrong with the entry is the server's `problem`. */
export function readServer(name: string, raw: unknown, origin: EntryOrigin): Server {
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
export function misplacedKeys(json: Fields): string[] {
	const holdsEntry = (value: unknown): boolean =>
		definesServer(value) || (isRecord(value) && Object.values(value).some(definesServer));
	return Object.keys(json).filter((key) => !SERVER_KEYS.includes(key) && holdsEntry(json[key]));
}

export interface McpFile extends EntryOrigin {
	text: string;
	json: Fields;
	servers: Server[];
	settings: ServerRestrictions;
	/** Why `settings` cannot be kept. */
	settingsFault?: string;
}

/** Throws if the file as a whole is broken. */
export function parseMcpFile(text: string, origin: EntryOrigin): McpFile {
	const json = parseJsonc(text);
	const { requestTimeoutMs, idleTimeout, lifecycle } = fieldsIn(json.settings);
	const servers = writtenEntries(json).map(({ name, raw }) => {
		// The entry's own `timeout` beats the file's default.
		const defaults = { idleTimeout, lifecycle, ...(!isRecord(raw) || raw.timeout ? {} : { requestTimeoutMs }) };
		const server = readServer(name, isRecord(raw) ? { ...defaults, ...raw } : raw, origin);
		Object.assign(server.entry, addUp(server.entry, fileRestrictions(json, name)));
		if (switchesOff(json, name, server.entry)) server.entry.enabled = false;
		return server;
	});
	try {
		return { ...origin, text, json, servers, settings: settingsRestrictions(json) };
	} catch (error) {
		const settingsFault = `in the settings of ${displayPath(origin.source)}, ${errorMessage(error)}`;
		return { ...origin, text, json, servers, settings: {}, settingsFault };
	}
}
