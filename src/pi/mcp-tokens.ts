/** Where `pi mcp login` keeps its sign-ins, and how Pi locks them. Pi documents the file's name and no more. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

/** Pi takes over a refresh lock that has not been renewed for this long. */
export const REFRESH_LOCK_STALE_MS = 20_000;

export interface PiTokenPlace {
	/** A JSON object of sign-ins. Pi rewrites it in place under a proper-lockfile lock of this path, so readers lock too. */
	file: string;
	key: string;
	/** Older Pi releases stored by URL alone. */
	legacyKey: string;
	/** Names the sign-in in file names. */
	id: string;
	/** Held, with proper-lockfile, from reading a refresh token until its successor is saved. */
	refreshLock: string;
}

/** `serverId` is the server's name as it is in `mcp__<id>__tool`. */
export function piTokenPlace(serverId: string, url: string): PiTokenPlace {
	const legacyKey = String(new URL(url));
	const key = `mcp__${serverId}|${legacyKey}`;
	const id = createHash("sha256").update(key).digest("hex").slice(0, 16);
	const folder = getAgentDir();
	return {
		file: join(folder, "mcp-auth.json"),
		key,
		legacyKey,
		id,
		refreshLock: join(folder, `mcp-auth-refresh-${id}`),
	};
}
