/** A quick fingerprint of every file in a project, to see what a command changes. No file is opened. */
import { execFile } from "node:child_process";
import { lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { promisify } from "node:util";

const MAX_FILES = 50_000;
const GIT_TIMEOUT_MS = 5000;
const FILES_PER_SLICE = 2000;
/** Outside a repository, nothing else says what is not the user's own work. */
const SKIPPED_FOLDERS = [".git", "node_modules", ".venv", "__pycache__"];

/** The fingerprint of each file, by absolute path. */
export type Scan = Map<string, string>;

/** The whole repository's files, less the ignored ones. Unlike `git status`, this runs none of its filters. */
async function listWithGit(cwd: string): Promise<string[]> {
	const args = ["-c", "core.fsmonitor=false", "ls-files", "--cached", "--others", "--exclude-standard", "-z", ":/"];
	const { stdout } = await promisify(execFile)("git", args, {
		cwd,
		maxBuffer: 2 ** 28,
		timeout: GIT_TIMEOUT_MS,
		windowsHide: true,
	});
	return stdout
		.split("\0")
		.filter(Boolean)
		.map((name) => join(cwd, name));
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

export function fingerprint(path: string): string | undefined {
	try {
		const { size, mtimeMs, ino, mode } = lstatSync(path);
		return `${size} ${mtimeMs} ${ino} ${mode}`;
	} catch {
		return undefined;
	}
}

/** Undefined if there are too many files. */
export async function scanFiles(cwd: string): Promise<Scan | undefined> {
	const paths = await listWithGit(cwd).catch(() => listByWalking(cwd));
	if (paths.length > MAX_FILES) return undefined;
	const scan: Scan = new Map();
	for (const [index, path] of paths.entries()) {
		if (index % FILES_PER_SLICE === FILES_PER_SLICE - 1) await yieldToOthers();
		const print = fingerprint(path);
		if (print) scan.set(path, print);
	}
	return scan;
}

/** A file that git came to ignore between the scans is not listed in the second, but has not changed. */
export function changedBetween(before: Scan, after: Scan): string[] {
	const paths = new Set([...before.keys(), ...after.keys()]);
	return [...paths].filter((path) => before.get(path) !== (after.get(path) ?? fingerprint(path))).sort();
}
