/** Reads one client's files into documents of a common shape. Nothing here writes. */
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { type Fields, isRecord, looseList, looseObject } from "../../core/args.ts";
import { displayPath, parseJsonc, readUserFile } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { type WrittenEntry, writtenEntries } from "../config/file.ts";
import type { Client } from "./clients.ts";
import type { ForeignOrigin } from "./convert.ts";

/** Claude Code's file also holds its history. */
const MAX_FILE_MB = 100;

export interface Document extends ForeignOrigin {
	/** For the restrictions that it holds outside its entries. */
	json: Fields;
	entries: WrittenEntry[];
	/** Why it could not be read. */
	fault?: string;
}

/** Gemini's policy rules, as Claude Code's permissions. A rule about arguments is taken for the whole tool. */
function policyPermissions(rules: unknown): Fields {
	const patternsOf = ({ mcpName, toolName = "*" }: Fields): string[] => {
		const tools = [toolName].flat().map(String);
		return tools.map((tool) => (mcpName ? `mcp__${mcpName}__${tool}` : tool.replace(/^mcp_+/, "mcp__")));
	};
	const all = (looseList(rules) ?? []).filter(isRecord);
	const patterns = (decision: string): string[] => all.filter((rule) => rule.decision === decision).flatMap(patternsOf);
	return { deny: patterns("deny"), ask: patterns("ask_user") };
}

function parseFile(source: string, text: string): Fields {
	if (source.endsWith(".toml")) {
		const { mcp_servers, rule } = parseToml(text);
		return { mcpServers: mcp_servers, permissions: policyPermissions(rule) };
	}
	const json = parseJsonc(text);
	return basename(source) === "mcp-server-enablement.json" ? { mcpServers: json } : json;
}

function readDocuments(source: string, folder?: string): Document[] {
	try {
		if (basename(source) === "policies" && statSync(source, { throwIfNoEntry: false })?.isDirectory()) {
			const names = readdirSync(source).filter((name) => name.endsWith(".toml"));
			return names.flatMap((name) => readDocuments(join(source, name), folder));
		}
		const text = readUserFile(source, MAX_FILE_MB);
		if (text === undefined) return [];
		const json = parseFile(source, text);
		// Claude Code keeps a project's servers in the user's file, unless it is told otherwise.
		const projects = basename(source) === ".claude.json" ? Object.entries(looseObject(json.projects)) : [];
		return [[folder, json] as const, ...projects].flatMap(([owner, part]) =>
			isRecord(part) ? [{ source, folder: owner, json: part, entries: writtenEntries(part) }] : [],
		);
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return [];
		// The TOML parser goes on to quote the lines around the fault, which may hold a key.
		const cause = errorMessage(error).split("\n", 1)[0];
		const line = isRecord(error) && error.line ? `line ${error.line}: ` : "";
		const fault = `${displayPath(source)} cannot be read (${line}${cause})`;
		return [{ source, folder, json: {}, entries: [], fault }];
	}
}

/** The user's documents, then those of the project's `folders`. */
export function readClient({ userFiles, projectFiles }: Client, folders: string[]): Document[] {
	const ofProject = folders.flatMap((folder) => projectFiles.map((file) => ({ source: join(folder, file), folder })));
	return [
		...userFiles.flatMap((source) => readDocuments(source)),
		// In the home folder, a project's files are the user's.
		...ofProject.flatMap(({ source, folder }) => (userFiles.includes(source) ? [] : readDocuments(source, folder))),
	];
}
