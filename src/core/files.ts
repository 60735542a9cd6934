/** Finding, reading, replacing and locking files. */
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { type Fields, isRecord } from "./args.ts";
import { lazy } from "./lazy.ts";
import { errorMessage } from "./text.ts";

const LOCK_WAIT_MS = 40_000;
const LAST_RENAME_PAUSE_MS = 3000;
const loadLockfile = lazy(() => import("proper-lockfile"));

/** A path in our own folder, `~/.pi/agent/pi-essentials/`. */
export function statePath(...parts: string[]): string {
	return join(getAgentDir(), "pi-essentials", ...parts);
}

export function displayPath(path: string, cwd?: string): string {
	if (cwd && cwd !== homedir() && path.startsWith(cwd + sep)) return path.slice(cwd.length + 1);
	return path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

/** The folders whose project files apply in `cwd`: from its repository's root down to it, or else `cwd` alone. */
export function projectFolders(cwd: string): string[] {
	const folders: string[] = [];
	// A home that is a repository of dotfiles is no project of the folders in it.
	for (let folder = cwd; folder !== homedir() && folder !== dirname(folder); folder = dirname(folder)) {
		folders.unshift(folder);
		if (existsSync(join(folder, ".git"))) return folders;
	}
	return [cwd];
}

/** The text of a config or agent file without its BOM, or undefined if there is none. */
export function readUserFile(path: string, maxMegabytes = 5): string | undefined {
	const stats = statSync(path, { throwIfNoEntry: false });
	if (!stats) return undefined;
	// A cloned repository can link the name to a device or a pipe, which would never end.
	if (!stats.isFile()) throw new Error("it is not a regular file");
	if (stats.size > maxMegabytes * 1024 * 1024) throw new Error(`it is larger than ${maxMegabytes} MB`);
	return new TextDecoder().decode(readFileSync(path));
}

/** Parses a JSON object that may have comments and trailing commas, or be empty. The error names the line. */
export function parseJsonc(text: string): Fields {
	const errors: ParseError[] = [];
	const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
	const [first] = errors;
	if (first) {
		const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
		const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
		throw new Error(`line ${line}: ${cause.toLowerCase()}`);
	}
	if (!isRecord(value)) throw new Error("line 1: it must hold an object, in { }");
	// The parser assigns a "__proto__" key as a prototype; a clone keeps own keys only.
	return structuredClone(value);
}

/** An error that names the file, which Node's own for a full disk does not. */
function writeError(path: string, cause: unknown): Error {
	return new Error(`Cannot write ${displayPath(path)}: ${errorMessage(cause)}`, { cause });
}

async function makeFolderFor(path: string): Promise<void> {
	try {
		await mkdir(dirname(path), { recursive: true, mode: 0o700 });
	} catch (error) {
		// A recursive mkdir reports a read-only disk as ENOENT. A plain one, of the folder that it failed on, names it.
		const { code, path: folder } = error as NodeJS.ErrnoException;
		if (code === "ENOENT" && folder) await mkdir(folder, { mode: 0o700 });
		throw error;
	}
}

/** Renames, and tries again for a few seconds: Windows refuses while a virus scanner or indexer holds either file. */
async function renameWhenFree(from: string, to: string): Promise<void> {
	for (let pauseMs = 10; ; pauseMs *= 2) {
		try {
			return await rename(from, to);
		} catch (error) {
			const isHeld = ["EPERM", "EACCES", "EBUSY"].includes((error as NodeJS.ErrnoException).code ?? "");
			if (!isHeld || pauseMs > LAST_RENAME_PAUSE_MS) throw error;
		}
		await sleep(pauseMs);
	}
}

/** Replaces a file in one step. It and any new folder are private to the user, unless `mode` says otherwise. */
export async function writeAtomic(path: string, data: string | Uint8Array, mode = 0o600): Promise<void> {
	await makeFolderFor(path);
	const draft = `${path}.${randomUUID()}.tmp`;
	try {
		await writeFile(draft, data, { mode, flag: "wx" });
		await renameWhenFree(draft, path);
	} catch (error) {
		await rm(draft, { force: true });
		throw writeError(path, error);
	}
}

/** Waits only for another holder. The library's own retries would also wait out a read-only or full disk. */
async function takeLock(path: string, staleMs: number): Promise<() => Promise<void>> {
	const { lock } = await loadLockfile();
	const deadline = Date.now() + LOCK_WAIT_MS;
	for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 2, 100)) {
		try {
			// By default a lost lock throws from a timer, which would end Pi. Its release rejects instead.
			return await lock(path, { realpath: false, stale: staleMs, onCompromised: () => {} });
		} catch (error) {
			const held = (error as NodeJS.ErrnoException).code === "ELOCKED";
			if (!held || Date.now() > deadline) throw writeError(path, error);
		}
		await sleep(pauseMs);
	}
}

/** Runs `work` while no other call or Pi process holds the lock of `path`. A dead holder loses it after `staleMs`. */
export async function withFileLock<T>(path: string, work: () => Promise<T>, staleMs = 10_000): Promise<T> {
	await makeFolderFor(path);
	const release = await takeLock(path, staleMs);
	try {
		return await work();
	} finally {
		await release();
	}
}

/** Deletes what starts with `prefix` and has not changed for `maxAgeMs`. It never fails: what stays is tried next time. */
export async function pruneFolder(folder: string, maxAgeMs: number, prefix = ""): Promise<void> {
	const names = (await readdir(folder).catch((): string[] => [])).filter((name) => name.startsWith(prefix));
	await Promise.allSettled(
		names.map(async (name) => {
			const path = join(folder, name);
			if (Date.now() - (await stat(path)).mtimeMs > maxAgeMs) await rm(path, { recursive: true });
		}),
	);
}
