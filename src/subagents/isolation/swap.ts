/**
 * Changes a set of files so that the change can be taken back from any point, even by another process. Both versions of
 * each file are staged first, and each goes into place by one rename. It is synchronous, so no tool call runs in between.
 */
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join, posix } from "node:path";
import { attempt } from "../../core/errors.ts";
import { inside } from "../tools/place.ts";
import { pathIn } from "./git.ts";
import { Disk, foldersAbove } from "./listing.ts";
import { type Change, LINK, type TreeEntry } from "./store.ts";

export interface Swap {
	root: string;
	/** A folder on the same disk, with `old-N` and `new-N` for the Nth change. */
	staging: string;
	changes: Change[];
	/** The folders that the new files need, outermost first. */
	newFolders: string[];
}

/** Made once every file is staged. Without it, nothing has been swapped. */
const WHOLE = "whole";
const SHA1_LENGTH = 40;

function statOf(path: fs.PathLike): fs.Stats | undefined {
	try {
		return fs.lstatSync(path);
	} catch (error) {
		if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
		throw error;
	}
}

/** The file or link at `path` as git would record it. `format` is git's name for the hash. */
export function readEntry(path: fs.PathLike, format: string): { entry: TreeEntry; content: Buffer } {
	const stats = fs.lstatSync(path);
	const content = stats.isSymbolicLink() ? fs.readlinkSync(path, "buffer") : fs.readFileSync(path);
	const id = createHash(format).update(`blob ${content.length}\0`).update(content).digest("hex");
	const fileMode = stats.mode & 0o100 ? "100755" : "100644";
	return { entry: { mode: stats.isSymbolicLink() ? LINK : fileMode, id }, content };
}

function holds(path: fs.PathLike, entry: TreeEntry | undefined): boolean {
	const stats = statOf(path);
	if (!stats || stats.isDirectory()) return !entry;
	if (!entry || stats.isSymbolicLink() !== (entry.mode === LINK)) return false;
	return readEntry(path, entry.id.length === SHA1_LENGTH ? "sha1" : "sha256").entry.id === entry.id;
}

/** Whether `name` has the content of `entry`, or without one, is no file. What is behind a link to a folder is not there. */
export function treeHolds(root: string, name: string, entry: TreeEntry | undefined): boolean {
	const isLinked = foldersAbove(name).some((folder) => statOf(pathIn(root, folder))?.isSymbolicLink());
	return isLinked ? !entry : holds(pathIn(root, name), entry);
}

/** The permission bits of a regular file. */
export function permissionsOf(root: string, name: string): number | undefined {
	const stats = statOf(pathIn(root, name));
	return stats?.isFile() ? stats.mode & 0o7777 : undefined;
}

export function planSwap(root: string, staging: string, changes: Change[]): Swap {
	const disk = new Disk(root);
	const needed = new Set(changes.flatMap(({ path, after }) => (after ? foldersAbove(path) : [])));
	// Deletions go first, as they may make room for a folder or a file.
	const ordered = changes.toSorted((a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)));
	return { root, staging, changes: ordered, newFolders: [...needed].filter((folder) => !disk.isFolder(folder)) };
}

/** `permissions`, made executable for all who may read, or for nobody. They stay if the owner's bit is right already. */
function withExecutable(permissions: number, executable: boolean): number {
	if (executable === Boolean(permissions & 0o100)) return permissions;
	return executable ? permissions | ((permissions & 0o444) >> 2) : permissions & ~0o111;
}

/** Writes both versions of each file to the staging folder. A file keeps its permissions, or gets those in `restored`. */
export function stage(swap: Swap, contents: Map<string, Buffer>, restored: Record<string, number> = {}): void {
	fs.mkdirSync(swap.staging, { mode: 0o700 });
	for (const [index, { path, before, after }] of swap.changes.entries()) {
		const current = pathIn(swap.root, path);
		const [old, fresh] = [join(swap.staging, `old-${index}`), join(swap.staging, `new-${index}`)];
		if (before?.mode === LINK) fs.symlinkSync(fs.readlinkSync(current, "buffer"), old);
		else if (before) fs.copyFileSync(current, old, fs.constants.COPYFILE_FICLONE);

		const content = after && contents.get(after.id);
		if (!after || !content) continue;
		if (after.mode === LINK) {
			fs.symlinkSync(content, fresh);
			continue;
		}
		const executable = after.mode.endsWith("755");
		fs.writeFileSync(fresh, content, { mode: executable ? 0o777 : 0o666 });
		const kept = before ? permissionsOf(swap.root, path) : restored[path];
		if (typeof kept === "number") fs.chmodSync(fresh, withExecutable(kept, executable));
	}
	fs.mkdirSync(join(swap.staging, WHOLE));
}

/** Removes a folder that holds only folders. Anything else in it makes this throw. */
function removeEmptyTree(root: string, folder: string): void {
	for (const part of fs.readdirSync(pathIn(root, folder))) removeEmptyTree(root, posix.join(folder, part));
	fs.rmdirSync(pathIn(root, folder));
}

function put(root: string, staged: string, name: string): void {
	if (statOf(pathIn(root, name))?.isDirectory()) removeEmptyTree(root, name);
	fs.mkdirSync(pathIn(root, posix.dirname(name)), { recursive: true });
	fs.renameSync(staged, pathIn(root, name));
}

/** Puts the staged files in place. If it throws, {@link swapBack} undoes what it did. */
export function swapIn({ root, staging, changes }: Swap): void {
	for (const [index, { path, before, after }] of changes.entries()) {
		if (!treeHolds(root, path, before)) throw new Error(`${path} changed in the meantime`);
		if (after) put(root, join(staging, `new-${index}`), path);
		else fs.unlinkSync(pathIn(root, path));
	}
}

function removeIfEmpty(root: string, folders: string[]): void {
	const disk = new Disk(root);
	for (const folder of folders.filter((name) => disk.isFolder(name))) {
		// It fails if the folder holds something, or is in use.
		attempt(() => fs.rmdirSync(pathIn(root, folder)));
	}
}

/** Restores the old files, and can be run again. One that was edited since the swap stays: it returns those changes. */
export function swapBack({ root, staging, changes, newFolders }: Swap): { path: string; old?: string }[] {
	if (!statOf(join(staging, WHOLE))) return [];
	const edited = [];
	for (const [index, { path, before, after }] of [...changes.entries()].reverse()) {
		const old = join(staging, `old-${index}`);
		const neverSwapped = after && statOf(join(staging, `new-${index}`));
		if (neverSwapped || (before && !statOf(old))) continue;
		if (!treeHolds(root, path, after)) {
			if (!treeHolds(root, path, before)) edited.push({ path, old: before && old });
		} else if (before) put(root, old, path);
		else fs.unlinkSync(pathIn(root, path));
	}
	removeIfEmpty(root, newFolders.toReversed());
	fs.rmdirSync(join(staging, WHOLE));
	return edited;
}

/** Removes the folders that deletions emptied, as git does, apart from those that Pi runs in. */
export function removeEmptiedFolders({ root, changes }: Swap): void {
	const emptied = new Set(changes.flatMap(({ path, after }) => (after ? [] : foldersAbove(path))));
	const unused = [...emptied].filter((folder) => !inside(join(root, folder), process.cwd()));
	removeIfEmpty(root, unused.sort().reverse());
}
