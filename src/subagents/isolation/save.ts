/** Turns what is in a copy into a patch, and removes the copy. It trusts nothing in the copy's own repository. */
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { isAbsolute, join, posix } from "node:path";
import { statePath } from "../../core/files.ts";
import { Store } from "../../core/store.ts";
import { errorMessage } from "../../core/text.ts";
import { gitText, splitFields } from "./git.ts";
import { targetInProject, untouchedLinks } from "./links.ts";
import { DEPENDENCIES, Disk, foldersAbove, LIST_UNTRACKED } from "./listing.ts";
import { type FileChange, recordOf, savePatch } from "./patches.ts";
import { changesBetween, type Files, LINK, TreeStore } from "./store.ts";

export interface SavedWork {
	/** The copy's name, which a resumed child gets again: its conversation is full of those paths. */
	name: string;
	/** Absent when nothing changed. */
	patch?: string;
	files: string[];
	changes: FileChange[];
	/** What the child made that the patch leaves out. */
	ignored: string[];
	/** The files whose uncommitted content the patch takes away, as after `git stash`, `reset` or `clean` in the copy. */
	discarded?: string[];
	problem?: string;
}

const NO_RECORD = {
	pid: 0,
	host: "",
	repository: "",
	path: "",
	task: "",
	/** The tree that the child started from. It is empty until the copy is whole. */
	base: "",
	/** The earlier patch whose work the copy holds. */
	replaces: "",
	/** The files and folders that were there from the start, but never enter the patch. */
	extras: [] as string[],
	/** The links that lead elsewhere than the user's, with their targets. */
	relinked: {} as Record<string, string>,
};
/** Kept while a copy exists, so that another Pi can finish the job. */
export type CopyRecord = typeof NO_RECORD;

export const newCopyRecord = (given: Partial<CopyRecord>): CopyRecord => ({ ...structuredClone(NO_RECORD), ...given });

export const copyRecord = (name: string): Store<CopyRecord> =>
	new Store(statePath("worktrees", `${name}.json`), 2, NO_RECORD);
export const storePath = (name: string): string => statePath("worktrees", `${name}.git`);

/** The files in `folder` of the copy that git would not ignore. A repository in there counts as a plain folder. */
async function unignoredFiles(store: TreeStore, copy: string, folder = "."): Promise<string[]> {
	const files: string[] = [];
	for (const name of splitFields(await store.git(LIST_UNTRACKED, { root: join(copy, folder) }))) {
		const path = posix.join(folder, name);
		for (const file of name.endsWith("/") ? await unignoredFiles(store, copy, path) : [path]) files.push(file);
	}
	return files;
}

/** Records the copy's files: those in `known`, and any new ones that git would not ignore. */
export async function recordCopy(
	store: TreeStore,
	{ path, extras }: CopyRecord,
	known: Iterable<string>,
	index?: string,
): Promise<string> {
	const names = new Set([...known, ...(await unignoredFiles(store, path))]);
	for (const extra of extras) names.delete(extra);
	const disk = new Disk(path);
	const present = [...names].filter((name) => disk.isFile(name));
	return store.record(path, present, index);
}

/** What the child staged or made with `write` is work even if git ignores it, unless the user has such a file too. */
async function meantFiles(store: TreeStore, { path, repository }: CopyRecord, written: string[]): Promise<string[]> {
	const staged = await store.git(["ls-files", "-z"], { index: join(path, ".git/index") }).then(splitFields, () => []);
	const project = new Disk(repository);
	const isNew = (name: string): boolean =>
		!name.split("/").some((part) => part === ".git" || part === DEPENDENCIES) &&
		!(existsSync(repository) && project.has(name));
	return [...staged, ...written].filter(isNew);
}

/** Takes the copy's path out of the links in `after`. One that only stood in for the user's file of that name is no work. */
async function restoreLinks(store: TreeStore, record: CopyRecord, before: Files, after: Files): Promise<void> {
	const { repository, path: copy } = record;
	const untouched = untouchedLinks(copy, record.relinked);
	for (const { path, before: old, after: link } of changesBetween(before, after)) {
		if (link?.mode !== LINK) continue;
		const target = targetInProject(repository, copy, path);
		const isWork = !untouched.includes(path) && target !== join(repository, path);
		if (isWork && isAbsolute(target)) after.set(path, { mode: LINK, id: await store.add(Buffer.from(target)) });
		if (isWork) continue;
		if (old) after.set(path, old);
		else after.delete(path);
	}
}

/** The git folders of the repositories that the child made. Only their files come back. */
function newRepositories({ path, repository }: CopyRecord, files: string[]): string[] {
	const folders = [...new Set(files.flatMap(foldersAbove))].map((folder) => `${folder}/.git`);
	return folders.filter((name) => existsSync(join(path, name)) && !existsSync(join(repository, name)));
}

/** The user's uncommitted files that are back to their last commit in `after`, or gone and not moved. */
async function discardedFiles(store: TreeStore, root: string, before: Files, after: Files): Promise<string[]> {
	const head = await gitText(root, ["rev-parse", "--verify", "HEAD"]).catch(() => "");
	const committed: Files = head ? await store.files(head) : new Map();
	const kept = new Set(Array.from(after.values(), ({ id }) => id));
	const isInRoot = (name: string): boolean =>
		existsSync(join(root, name)) && !foldersAbove(name).some((folder) => existsSync(join(root, folder, ".git")));
	return changesBetween(before, after)
		.filter((change) => change.before && !kept.has(change.before.id))
		.filter((change) => change.after?.id === committed.get(change.path)?.id)
		.map(({ path }) => path)
		.filter(isInRoot);
}

async function save(name: string, record: CopyRecord, written: string[]): Promise<SavedWork> {
	const store = new TreeStore(storePath(name));
	const index = store.newIndex();
	const [before, meant] = await Promise.all([store.files(record.base), meantFiles(store, record, written)]);
	const after = await store.files(await recordCopy(store, record, [...before.keys(), ...meant], index));
	await restoreLinks(store, record, before, after);
	const [{ patch, changes }, leftOut, discarded] = await Promise.all([
		savePatch(store, { before, after }, { name, ...record }),
		store.git([...LIST_UNTRACKED, "--ignored", "--directory"], { root: record.path, index }),
		discardedFiles(store, record.repository, before, after),
	]);
	if (existsSync(record.replaces)) {
		await recordOf(record.replaces).update((earlier) => Object.assign(earlier, { replaced: true }));
	}
	const wasThere = (name: string): boolean => record.extras.some((extra) => extra.startsWith(name));
	const ignored = splitFields(leftOut).filter((name) => !wasThere(name));
	const files = changes.map(({ path }) => path);
	return { name, patch, files, changes, discarded, ignored: [...newRepositories(record, files), ...ignored] };
}

async function remove(name: string, { path }: CopyRecord): Promise<void> {
	// From here on, what is left is not the child's work: after a crash it must not be saved as deletions.
	const doomed = `${path}.removing`;
	if (existsSync(path)) await rename(path, doomed);
	await Promise.all(
		[doomed, storePath(name)].map((folder) => rm(folder, { recursive: true, force: true, maxRetries: 3 })),
	);
	await rm(copyRecord(name).path, { force: true });
}

/** Saves the patch and removes the copy. If any work could be lost by that, the copy stays. */
export async function saveAndRemove(name: string, record: CopyRecord, written: string[] = []): Promise<SavedWork> {
	let work: SavedWork = { name, files: [], changes: [], ignored: [] };
	try {
		if (record.base && existsSync(record.path)) work = await save(name, record, written);
	} catch (error) {
		const problem = `The copy stays in ${record.path}, as not all of it could be saved: ${errorMessage(error)}.`;
		return { ...work, problem };
	}
	// The work is safe, and the next start of Pi tries again.
	await remove(name, record).catch(() => {});
	return work;
}
