/** Works out what merging patches into a working tree would change. It writes nothing there. */
import { lstatSync } from "node:fs";
import { shorten } from "../../core/text.ts";
import { readBarePatch } from "./bare-patch.ts";
import { decodeName, gitText, type Location, pathIn } from "./git.ts";
import { Disk, foldersAbove, listProject } from "./listing.ts";
import { packPath, patchName, recordOf } from "./patches.ts";
import { type Change, changesBetween, type Files, type TreePair, type TreeStore } from "./store.ts";
import { readEntry } from "./swap.ts";

/** The names on the conflict markers. */
const OURS = "current-files";
const THEIRS = "subagent";
const MARKED = new RegExp(`^<{7} ${OURS}.*?^>{7} ${THEIRS}[^\\r\\n]*`, "gms");
/** A larger new file is not looked at as one that may have moved. */
const MAX_MOVED_BYTES = 8 * 1024 * 1024;
const MAX_EXCERPT_CHARS = 1500;

/** What one patch brings. */
export interface Incoming {
	name: string;
	changes: Change[];
	/** Every file that was there when the work began. With it, a file that has moved since can be followed. */
	known?(): Promise<Files>;
}

export interface Conflict {
	/** The name of the {@link Incoming} that met it. */
	source: string;
	path: string;
	reason: string;
	/** The lines between the markers, where both sides changed text. */
	excerpt?: string;
}

export interface Merge {
	/** The files concerned as they are now, and merged. With conflicts, the merged ones hold markers. */
	before: Files;
	after: Files;
	span: TreePair;
	changes: Change[];
	/** Both sides of each change, by id. */
	contents: Map<string, Buffer>;
	conflicts: Conflict[];
}

export async function readPatch(store: TreeStore, root: string, patch: string): Promise<Incoming> {
	const name = patchName(patch);
	const record = recordOf(patch).read();
	if (!record.base) return { name, changes: changesBetween(...(await readBarePatch(store, root, patch))) };
	await store.unpack(packPath(name));
	return { name, changes: await store.changes(record), known: () => store.files(record.base) };
}

/** The files on disk that the merge must see: those touched and, if one is missing, those that it may have become. */
async function filesConcerned(root: string, disk: Disk, incoming: Incoming[]): Promise<string[]> {
	const names = new Set(incoming.flatMap(({ changes }) => changes.map(({ path }) => path)));
	for (const { changes, known } of incoming) {
		if (!known || changes.every(({ path, before }) => !before || disk.isFile(path))) continue;
		const [original, { files }] = await Promise.all([known(), listProject(root)]);
		for (const name of files) {
			if (!original.has(name) && lstatSync(pathIn(root, name)).size <= MAX_MOVED_BYTES) names.add(name);
		}
	}
	return [...names].filter((name) => disk.isFile(name));
}

async function mergeTrees(store: TreeStore, root: string): Promise<string[]> {
	const command = ["merge-tree", "--write-tree", "--name-only", "-z", OURS, THEIRS];
	try {
		return decodeName(await store.git(command, { root, mayDecline: true })).split("\0");
	} catch (error) {
		if (!/usage: git merge-tree|unknown rev --write-tree/.test(String(error))) throw error;
		throw new Error(`Merging needs git 2.38 or later, and this is ${await gitText(root, ["version"])}.`);
	}
}

/** The conflicts in the output of `merge-tree -z`: a tree, names, an empty field, then messages with their paths. */
function parseConflicts(fields: string[]): Map<string, string> {
	const reasons = new Map<string, string>();
	for (let at = fields.indexOf("") + 1; fields[at]; ) {
		const count = Number(fields[at]);
		const path = fields[at + 1] ?? "";
		const [kind = "", message = ""] = fields.slice(at + count + 1, at + count + 3);
		at += count + 3;
		if (!kind.startsWith("CONFLICT") || reasons.has(path)) continue;
		if (kind.includes("binary")) reasons.set(path, "both sides changed this binary file");
		else if (kind.includes("contents")) reasons.set(path, "both sides changed the same part");
		else reasons.set(path, message.replace(/^CONFLICT \(.*?\): |\s+Version .* left in tree\.|\.?\n$/g, ""));
	}
	// A conflict must never pass for want of a message.
	if (reasons.size === 0 && fields[1]) reasons.set(fields[1], "git could not merge it");
	return reasons;
}

async function mergeBranches(store: TreeStore, root: string) {
	const output = await mergeTrees(store, root);
	const [tree = ""] = output;
	return { tree, files: await store.files(tree), reasons: parseConflicts(output) };
}

/** Git's conflicts, with the marked lines of each. A file that gained markers is one too, whatever git says of it. */
function listConflicts(
	source: string,
	reported: Map<string, string>,
	changed: Change[],
	contents: Map<string, Buffer>,
): Conflict[] {
	const markedParts = (id = ""): string[] => {
		const content = contents.get(id);
		return (content?.includes(OURS) && content.toString().match(MARKED)) || [];
	};
	const reasons = new Map(reported);
	const excerpts = new Map<string, string>();
	for (const { path, before, after } of changed) {
		const parts = markedParts(after?.id);
		if (parts.length <= markedParts(before?.id).length) continue;
		excerpts.set(path, shorten(parts.join("\n…\n"), MAX_EXCERPT_CHARS));
		if (!reasons.has(path)) reasons.set(path, "the markers of an earlier conflict are still in it");
	}
	return Array.from(reasons, ([path, reason]) => ({ source, path, reason, excerpt: excerpts.get(path) }));
}

/** Merges one patch with `ours`. `unstored` are those of their contents that the store lacks. */
async function mergeOne(
	store: TreeStore,
	root: string,
	{ ours, unstored }: { ours: Files; unstored: Iterable<Buffer> },
	{ name, changes, known }: Incoming,
) {
	// What the patch leaves alone is the same on all sides, so only a new file can be taken for one that has moved.
	const touched = new Set(changes.map(({ path }) => path));
	const original = [...ours.keys()].every((path) => touched.has(path)) ? undefined : await known?.();
	const base: Files = new Map([...ours].filter(([path]) => original?.has(path) ?? true));
	const theirs = new Map(base);
	for (const { path, before, after } of changes) {
		if (before) base.set(path, before);
		else base.delete(path);
		if (after) theirs.set(path, after);
		else theirs.delete(path);
	}
	const branches = { base, [OURS]: ours, [THEIRS]: theirs };
	const [baseTree, ourTree = "", theirTree = ""] = await store.commit(branches, unstored);
	const { tree, files, reasons } =
		ourTree === baseTree
			? { tree: theirTree, files: theirs, reasons: new Map<string, string>() }
			: await mergeBranches(store, root);

	const changed = changesBetween(ours, files);
	const contents = await store.read(changed);
	const conflicts = listConflicts(name, reasons, changed, contents);
	return { span: { base: ourTree, result: tree }, files, merged: contents, conflicts };
}

/** What stands where `path` must go, such as an ignored folder or a link, and is not itself removed. */
function obstacle(disk: Disk, path: string, removed: Set<string>): string | undefined {
	const above = foldersAbove(path).find((folder) => disk.has(folder) && !disk.isFolder(folder));
	if (above) return removed.has(above) ? undefined : above;
	if (!disk.isFolder(path)) return disk.has(path) && !disk.isFile(path) ? path : undefined;
	for (const name of disk.walk(path)) if (!removed.has(name)) return name;
	return undefined;
}

/** Merges `incoming` in order with the files in `root` as they are now. It stops at the first that has conflicts. */
export async function planMerge(
	store: TreeStore,
	{ root, format }: Pick<Location, "root" | "format">,
	incoming: Incoming[],
): Promise<Merge> {
	const disk = new Disk(root);
	const before: Files = new Map();
	const contents = new Map<string, Buffer>();
	for (const name of await filesConcerned(root, disk, incoming)) {
		const { entry, content } = readEntry(pathIn(root, name), format);
		before.set(name, entry);
		contents.set(entry.id, content);
	}
	const merge: Merge = { before, after: before, span: { base: "", result: "" }, changes: [], contents, conflicts: [] };
	for (const one of incoming) {
		const unstored = one === incoming[0] ? contents.values() : [];
		const { span, files, merged, conflicts } = await mergeOne(store, root, { ours: merge.after, unstored }, one);
		const removed = new Set([...before.keys()].filter((path) => !files.has(path)));
		for (const path of files.keys()) {
			const blocker = before.has(path) ? undefined : obstacle(disk, path, removed);
			if (!blocker) continue;
			conflicts.push({ source: one.name, path, reason: `${blocker} is in its way`, excerpt: undefined });
			files.delete(path);
		}
		for (const [id, content] of merged) contents.set(id, content);
		merge.span = { base: merge.span.base || span.base, result: span.result };
		Object.assign(merge, { after: files, changes: changesBetween(before, files), conflicts });
		if (conflicts.length > 0) break;
	}
	return merge;
}
