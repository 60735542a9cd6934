/** A configured server: its entry, where that came from, and whether it may run. */
import type { ServerEntry } from "./entry.ts";

export interface Server {
	name: string;
	/** The file or extension that defines it. */
	source: string;
	scope: "user" | "project" | "extension";
	/** Where it runs and `${workspaceFolder}` points: the folder of its project file, or else the one that Pi is in. */
	folder: string;
	entry: ServerEntry;
	/** Changes with anything that decides what runs or is reached. */
	key: string;
	/** Why it cannot start. */
	problem?: string;
	/** Its project file lacks consent. */
	unapproved?: boolean;
	/** It changed in this session in a way that needs the user's yes, and lacks it. `problem` then says so. */
	unconfirmed?: boolean;
	/** The source of a definition that this one replaces. */
	replaces?: string;
}

/** As in `mcp__<id>__tool`. Names with the same id are the same server. */
export const serverId = (name: string): string => name.replace(/\W/g, "_");

export const isUsable = (server: Server): boolean =>
	server.entry.enabled !== false && !server.problem && !server.unapproved;
