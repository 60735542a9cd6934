/** Copies what git leaves out but a child needs: `node_modules`, and the files that `.worktreeinclude` names. */
import { constants, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, readlink, realpath, stat, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { inside } from "../tools/place.ts";
import { runGit, splitFields } from "./git.ts";
import { DEPENDENCIES, foldersAbove } from "./listing.ts";

export const MAX_EXTRAS_GB = 2;
const INCLUDE_FILE = ".worktreeinclude";
/** As many as Node has threads for files. More would only hold up Pi's own reads. */
const COPIERS = 4;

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

/** Works through `queue`, which `work` may add to. It settles only when no work is under way. */
async function drain<Item>(queue: Item[], signal: AbortSignal, work: (item: Item) => Promise<void>): Promise<void> {
	async function take(): Promise<void> {
		for (let item = queue.pop(); item !== undefined && !signal.aborted; item = queue.pop()) {
			await work(item).catch((error: NodeJS.ErrnoException) => {
				// A tracked file is there already, and a cache may lose files at any time.
				if (error.code === "EEXIST" || error.code === "ENOENT") return;
				queue.length = 0;
				throw error;
			});
		}
	}
	while (queue.length > 0 && !signal.aborted) {
		const outcomes = await Promise.allSettled(Array.from({ length: COPIERS }, take));
		for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
	}
}

/** Where a link must point from the copy: to the copy's own files if it led into the project, else where it led. */
async function linkTarget(root: string, copy: string, name: string): Promise<string> {
	const link = join(root, name);
	const written = await readlink(link);
	if (!isAbsolute(written) && inside(root, resolve(dirname(link), written))) return written;
	const target = await realpath(link).catch(() => resolve(dirname(link), written));
	return inside(root, target) ? join(copy, relative(root, target)) : target;
}

/** Copies the named files and folders, as clones where the disk can. Past the size limit it copies nothing, and throws. */
export async function copyExtras(root: string, copy: string, names: string[], signal: AbortSignal): Promise<void> {
	const folders = new Set(names.map((name) => dirname(name)));
	const files: string[] = [];
	const links: string[] = [];
	const unseen = [...names];
	let bytes = 0;
	await drain(unseen, signal, async (name) => {
		const stats = await (name.endsWith("/") ? stat : lstat)(join(root, name));
		if (stats.isDirectory()) {
			folders.add(name);
			for (const part of await readdir(join(root, name))) if (part !== ".git") unseen.push(join(name, part));
		}
		if (stats.isSymbolicLink()) links.push(name);
		if (stats.isFile()) files.push(name);
		bytes += stats.size;
		if (bytes > MAX_EXTRAS_GB * 2 ** 30) throw new Error(`over the limit of ${MAX_EXTRAS_GB} GB`);
	});
	await drain([...folders], signal, async (name) => void (await mkdir(join(copy, name), { recursive: true })));
	const mode = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
	await drain(files, signal, (name) => copyFile(join(root, name), join(copy, name), mode));
	await drain(links, signal, async (name) => symlink(await linkTarget(root, copy, name), join(copy, name), "junction"));
}
