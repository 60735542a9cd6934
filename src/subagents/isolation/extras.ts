/** Copies what git leaves out but a child needs: `node_modules`, and the files that `.worktreeinclude` names. */
import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { runGit, splitFields } from "./git.ts";
import { linkTarget } from "./links.ts";
import { DEPENDENCIES, foldersAbove } from "./listing.ts";

const MAX_EXTRAS_GB = 2;
const INCLUDE_FILE = ".worktreeinclude";
const SLICE_MS = 8;
/** Copying a larger file would hold Pi up. */
const LARGE_FILE_BYTES = 1024 * 1024;

export async function includedFiles(root: string): Promise<string[]> {
	if (!existsSync(join(root, INCLUDE_FILE))) return [];
	const list = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`];
	return splitFields(await runGit(root, [...list, `:(exclude,glob)**/${DEPENDENCIES}/**`]));
}

/** The `node_modules` folders beside `files`. One that is a link ends in `/`, so that what it leads to is copied. */
export function dependencyFolders(root: string, files: string[]): string[] {
	const beside = new Set([".", ...files.flatMap(foldersAbove)]);
	return [...beside]
		.filter((folder) => !folder.split("/").includes(DEPENDENCIES))
		.map((folder) => posix.join(folder, DEPENDENCIES))
		.filter((name) => existsSync(join(root, name, "/")) && !files.includes(name))
		.map((name) => `${name}/`);
}

/**
 * Works through `items`, which `work` may add to, and lets Pi run in between. For thousands of small files, synchronous
 * calls are several times faster than Node's thread pool.
 */
async function inSlices(items: Iterable<string>, signal: AbortSignal, work: (name: string) => unknown): Promise<void> {
	let since = performance.now();
	for (const name of items) {
		if (signal.aborted) return;
		try {
			await work(name);
		} catch (error) {
			// A tracked file is there already, and a cache may lose files at any time.
			if (!["EEXIST", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
		}
		if (performance.now() - since < SLICE_MS) continue;
		await setImmediate();
		since = performance.now();
	}
}

/** Copies the named files and folders, as clones where the disk can. Past the size limit it copies nothing, and throws. */
export async function copyExtras(root: string, copy: string, names: string[], signal: AbortSignal): Promise<void> {
	const folders = new Set(names.map((name) => dirname(name)));
	const sizes = new Map<string, number>();
	const links: string[] = [];
	const found = [...names];
	let bytes = 0;
	await inSlices(found, signal, (name) => {
		const stats = (name.endsWith("/") ? statSync : lstatSync)(join(root, name));
		if (stats.isDirectory()) {
			folders.add(name);
			for (const part of readdirSync(join(root, name))) if (part !== ".git") found.push(join(name, part));
		}
		if (stats.isSymbolicLink()) links.push(name);
		if (stats.isFile()) sizes.set(name, stats.size);
		bytes += stats.size;
		if (bytes > MAX_EXTRAS_GB * 2 ** 30) throw new Error(`over the limit of ${MAX_EXTRAS_GB} GB`);
	});
	await inSlices(folders, signal, (name) => mkdirSync(join(copy, name), { recursive: true }));
	await inSlices(sizes.keys(), signal, (name) => {
		const duplicate = (sizes.get(name) ?? 0) > LARGE_FILE_BYTES ? copyFile : copyFileSync;
		return duplicate(join(root, name), join(copy, name), constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
	});
	await inSlices(links, signal, (name) => symlinkSync(linkTarget(root, copy, name), join(copy, name), "junction"));
}
