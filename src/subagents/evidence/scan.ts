/** A quick fingerprint of every file in a project, to see what a command changes. No file is opened. */
import { execFile } from "node:child_process";
import { existsSync, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { promisify } from "node:util";
import { attempt } from "../../core/errors.ts";

const MAX_FILES = 50_000;
const GIT_TIMEOUT_MS = 5000;
const FILES_PER_SLICE = 2000;
/** Outside a repository, nothing else says what is not the user's own work. */
const SKIPPED_FOLDERS = [".git", "node_modules", ".venv", "__pycache__"];

const FOLDER = "folder";

/** The fingerprint of each file, by absolute path. */
export type Scan = Map<string, string>;

/** The repository's files in `scope`, less the ignored ones. Unlike `git status`, this runs none of its filters. */
async function listWithGit(cwd: string, scope: string): Promise<string[]> {
	const args = ["-c", "core.fsmonitor=false", "ls-files", "--cached", "--others", "--exclude-standard", "-z", scope];
	const { stdout } = await promisify(execFile)("git", args, {
		cwd,
		maxBuffer: 2 ** 28,
		timeout: GIT_TIMEOUT_MS,
		windowsHide: true,
	});
	return stdout
		.split("\0")
		.filter(Boolean)
		.map((name) => resolve(cwd, name));
}

async function listByWalking(root: string): Promise<string[]> {
	const files: string[] = [];
	const folders = [root];
	for (const folder of folders) {
		if (files.length + folders.length > MAX_FILES) return [...files, ...folders];
		for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
			if (!entry.isDirectory()) files.push(join(folder, entry.name));
			else if (!SKIPPED_FOLDERS.includes(entry.name)) folders.push(join(folder, entry.name));
		}
	}
	return files;
}

/** What changes whenever the file does. Undefined if it is not there. */
export function fingerprint(path: string): string | undefined {
	const stats = attempt(() => lstatSync(path));
	if (!stats) return undefined;
	return stats.isDirectory() ? FOLDER : `${stats.size} ${stats.mtimeMs} ${stats.ino} ${stats.mode}`;
}

export function statsOf(fingerprint: string): { size: number; mtimeMs: number } {
	const [size = 0, mtimeMs = 0] = fingerprint.split(" ", 2).map(Number);
	return { size, mtimeMs };
}

/** The files that git lists, or else those on disk: it lists none in a folder that it ignores. */
async function listFiles(cwd: string): Promise<string[]> {
	const listed = await listWithGit(cwd, ":/").catch(() => []);
	const prefix = join(cwd, sep);
	return listed.some((path) => path.startsWith(prefix)) ? listed : [...listed, ...(await listByWalking(cwd))];
}

/** Undefined if there are too many files. */
export async function scanFiles(cwd: string): Promise<Scan | undefined> {
	const paths = await listFiles(cwd);
	const scan: Scan = new Map();
	for (const [index, path] of paths.entries()) {
		if (paths.length > MAX_FILES) return undefined;
		if (index % FILES_PER_SLICE === FILES_PER_SLICE - 1) await yieldToOthers();
		const print = fingerprint(path);
		if (print && print !== FOLDER) scan.set(path, print);
		// Git lists a submodule, or any repository in another, as its folder alone.
		if (print === FOLDER && existsSync(join(path, ".git"))) {
			for (const inner of await listWithGit(path, ".").catch(() => [])) if (inner !== path) paths.push(inner);
		}
	}
	return scan;
}

/** A file that git came to ignore between the scans is not listed in the second, but has not changed. */
export function changedBetween(before: Scan, after: Scan): string[] {
	const paths = new Set([...before.keys(), ...after.keys()]);
	return [...paths].filter((path) => before.get(path) !== (after.get(path) ?? fingerprint(path))).sort();
}
