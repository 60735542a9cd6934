/** The servers and what each offers, as last seen. It is kept on disk, so that knowing a tool costs no process. */
import { readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { ToolAnnotations } from "@earendil-works/pi-coding-agent";
import type { Fields } from "../../core/args.ts";
import type { Problem } from "../../core/contracts.ts";
import { attempt } from "../../core/errors.ts";
import { pruneFolder, statePath, writeAtomic } from "../../core/files.ts";
import { digest } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import { Watchers } from "../../core/watchers.ts";
import { type Exposure, exposureOf } from "../config/entry.ts";
import type { McpConfig } from "../config/load.ts";
import { isUsable, type Server, serverId } from "../config/server.ts";

const CACHE_FORMAT = new Format<{ listing: Listing }>(1);
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

export interface ListedTool {
	/** Its name in Pi: `mcp__<server>__<tool>`. */
	id: string;
	name: string;
	description: string;
	parameters: Fields;
	/** The whole result's schema, if the tool has one for its structured content. */
	resultSchema?: Fields;
	annotations?: ToolAnnotations;
	/** Providers would refuse every request that held its schema, for a parameter's name or for its size. */
	undeclarable?: boolean;
	/** The server wants the user asked before each call. */
	asksApproval?: boolean;
}

export interface ListedPrompt {
	/** Its slash command. */
	id: string;
	name: string;
	description: string;
	arguments: { name: string; description?: string; required?: boolean }[];
}

/** Everything is in the form that Pi needs, so that start-up does not load the MCP client. */
export interface Listing {
	tools: ListedTool[];
	prompts: ListedPrompt[];
	hasResources: boolean;
	instructions?: string;
	/** For tools without one of their own. */
	resultSchema: Fields;
	/** What could not be listed. */
	faults: string[];
}

export interface Tool extends ListedTool {
	server: Server;
	exposure: Exposure;
}

/** `server/tool`, for people. */
export const toolLabel = (id: string): string => id.replace(/^mcp__(.+?)__/, "$1/");

const sharedCachePath = (server: Server): string => statePath("mcp-cache", `${server.key}.json`);

/** Where the server's list is kept. A process has one for each project, as its tools can depend on its folder. */
function cachePath(server: Server, cwd: string): string {
	if (server.entry.type !== "stdio") return sharedCachePath(server);
	return statePath("mcp-cache", `${server.key}-${digest(cwd, 12)}.json`);
}

function isSound({ tools, prompts, faults }: Listing): boolean {
	return (
		tools.every(({ id, name, description, parameters }) => id && name && description && parameters.type) &&
		prompts.every((prompt) => prompt.id && Array.isArray(prompt.arguments)) &&
		Array.isArray(faults)
	);
}

/** Undefined for a missing or damaged list, which is then asked for again. */
function readCache(path: string): Listing | undefined {
	return attempt(() => {
		const { listing } = CACHE_FORMAT.open(JSON.parse(readFileSync(path, "utf8")));
		return isSound(listing) ? listing : undefined;
	});
}

async function writeCache(server: Server, cwd: string, listing: Listing): Promise<void> {
	const path = cachePath(server, cwd);
	// On a full or read-only disk the list still serves this session.
	await writeAtomic(path, JSON.stringify(CACHE_FORMAT.stamp({ listing }))).catch(() => {});
	if (path !== sharedCachePath(server)) await rm(sharedCachePath(server), { force: true }).catch(() => {});
	await pruneFolder(statePath("mcp-cache"), KEEP_MS);
}

export class Catalog {
	/** The project that the servers were read for. */
	cwd = process.cwd();
	servers: Server[] = [];
	/** Files and entries that were skipped. */
	problems: Problem[] = [];
	/** The tools of usable servers by id, hidden ones included. Each change makes a new map. */
	tools = new Map<string, Tool>();
	private readonly listings = new Map<string, Listing | undefined>();
	private readonly watchers = new Watchers();
	/** Calls its listener when the servers or their tools change, and returns how to stop. */
	readonly watch = this.watchers.add;

	get usable(): Server[] {
		return this.servers.filter(isUsable);
	}

	/** Usable servers whose tools are not known yet. */
	get unlisted(): Server[] {
		return this.usable.filter((server) => !this.listing(server));
	}

	/** Takes the name as configured, or as it is in a tool's id. */
	server(name: string): Server | undefined {
		const exact = this.servers.find((server) => server.name === name);
		// Names in other scripts all become underscores in an id, so only an id is compared as one.
		const typed = name.replace(/^mcp__/, "").replace(/[-. ]/g, "_");
		return exact ?? this.servers.find((server) => serverId(server.name) === typed);
	}

	listing(server: Server): Listing | undefined {
		if (!isUsable(server)) return undefined;
		if (!this.listings.has(server.key)) {
			// Release 0.1 kept one list for all folders. It serves until the server is next listed.
			const listing = readCache(cachePath(server, this.cwd)) ?? readCache(sharedCachePath(server));
			this.listings.set(server.key, listing);
		}
		return this.listings.get(server.key);
	}

	toolsOf({ name }: Server): Tool[] {
		return [...this.tools.values()].filter(({ server }) => server.name === name);
	}

	setConfig({ servers, problems }: McpConfig, cwd: string): void {
		if (cwd !== this.cwd) this.listings.clear();
		this.cwd = cwd;
		this.problems = problems;
		this.servers = servers;
		this.rebuild();
	}

	async setListing(server: Server, listing: Listing): Promise<void> {
		if (JSON.stringify(listing) !== JSON.stringify(this.listing(server))) {
			this.listings.set(server.key, listing);
			this.rebuild();
		}
		await writeCache(server, this.cwd, listing);
	}

	private rebuild(): void {
		this.tools = new Map();
		for (const server of this.servers) {
			for (const tool of this.listing(server)?.tools ?? []) {
				// Server `a` with tool `b__c` meets server `a__b` with tool `c`.
				const id = this.tools.has(tool.id) ? `${tool.id.slice(0, 55)}_${server.key.slice(0, 8)}` : tool.id;
				const wanted = exposureOf(server, tool.name);
				const exposure = wanted === "direct" && tool.undeclarable ? "deferred" : wanted;
				this.tools.set(id, { ...tool, id, server, exposure });
			}
		}
		this.watchers.notify();
	}
}
