/** Saved patches, and the record of which of them each project holds. */
import { existsSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import { pruneFolder, statePath, writeAtomic } from "../../core/files.ts";
import { Store } from "../../core/store.ts";
import { digest } from "../../core/text.ts";
import { splitFields } from "./git.ts";
import { changesBetween, type Files, type TreePair, type TreeStore } from "./store.ts";

const KEEP_MS = 30 * 24 * 60 * 60 * 1000;
/** Keeps a record small enough to be read. The patch itself has every file. */
export const MAX_RECORDED_FILES = 10_000;

/** `replaced`: its child was resumed, and the next patch holds this work too. */
export type PatchState = "pending" | "applied" | "replaced" | "gone";

/** Lines are not counted in a binary file. */
export interface FileChange {
	path: string;
	added?: number;
	removed?: number;
}

const NO_RECORD = { repository: "", task: "", base: "", result: "", changes: [] as FileChange[], replaced: false };
/** Kept beside the patch, with a pack of the objects that a merge needs. A patch from 0.1 has neither. */
export type PatchRecord = typeof NO_RECORD;

const NO_LEDGER = {
	/** The names of the patches that the project holds. */
	applied: [] as string[],
	/** The last change to the project's files. Writing its id here is what commits it. */
	change: "",
	/** What takes the last apply back, while there is one. `permissions` are those of the files that it deleted. */
	undo: { patches: [] as string[], base: "", result: "", permissions: {} as Record<string, number> },
};
export type Ledger = typeof NO_LEDGER;
export const NOTHING_TO_UNDO = NO_LEDGER.undo;

export const patchPath = (name: string): string => statePath("patches", `${name}.patch`);
export const patchName = (patch: string): string => basename(patch, ".patch");
export const packPath = (name: string): string => statePath("patches", `${name}.pack`);

export function recordOf(patch: string): Store<PatchRecord> {
	return new Store(statePath("patches", `${patchName(patch)}.json`), 1, NO_RECORD);
}

export function ledgerOf(root: string): Store<Ledger> {
	const key = digest(root, 16);
	return new Store(statePath("applied", `${key}.json`), 1, NO_LEDGER);
}

const projectIn = ({ repository }: PatchRecord, current: string): string =>
	existsSync(repository) ? repository : current;

/** The project that the patch was made for, or `current` if that is unknown or no longer there. */
export function projectOf(patch: string, current: string): string {
	return projectIn(recordOf(patch).read(), current);
}

export function patchState(patch: string, current = ""): PatchState {
	if (!existsSync(patch)) return "gone";
	const record = recordOf(patch).read();
	if (ledgerOf(projectIn(record, current)).read().applied.includes(patchName(patch))) return "applied";
	return record.replaced ? "replaced" : "pending";
}

/** Reads the output of git's `--numstat -z`. */
export function parseCounts(output: Buffer): FileChange[] {
	return splitFields(output).map((line) => {
		const [added, removed, ...name] = line.split("\t");
		const path = name.join("\t");
		return added === "-" ? { path } : { path, added: Number(added), removed: Number(removed) };
	});
}

export async function countLines(store: TreeStore, { base, result }: TreePair): Promise<FileChange[]> {
	return parseCounts(await store.git(["diff-tree", "-r", "--numstat", "-z", base, result]));
}

export function diffOf(store: TreeStore, { base, result }: TreePair): Promise<Buffer> {
	return store.git(["diff-tree", "-r", "--patch", "--binary", "--full-index", base, result]);
}

/** A resumed child's copy has the same name, so its patches are numbered. */
const roundPath = (name: string, round: number): string => patchPath(round > 1 ? `${name}-${round}` : name);

/** `taken` adds the names of patches that may have expired. */
function lastRound(name: string, taken: string[] = []): number {
	const folder = statePath("patches");
	const saved = (existsSync(folder) ? readdirSync(folder) : []).filter((file) => file.endsWith(".patch"));
	const own = [...saved.map(patchName), ...taken].filter((other) => other.startsWith(name));
	return Math.max(0, ...own.map((other) => Number(other.slice(name.length + 1)) || 1));
}

/** The newest patch that the copy of this name left, if any. */
export function lastPatchOf(name: string): { patch: string; changes: FileChange[] } | undefined {
	const round = lastRound(name);
	if (round === 0) return undefined;
	const patch = roundPath(name, round);
	return { patch, changes: recordOf(patch).read().changes };
}

/** Saves the difference from `before` to `after` under a name that starts with `name`, unless there is none. */
export async function savePatch(
	store: TreeStore,
	{ before, after }: { before: Files; after: Files },
	{ name, repository, task }: { name: string; repository: string; task: string },
): Promise<{ patch?: string; changes: FileChange[] }> {
	const changed = changesBetween(before, after);
	if (changed.length === 0) return { changes: [] };
	const [base = "", result = ""] = await store.commit({ base: before, result: after });
	const span = { base, result };
	const [changes, diff, pack] = await Promise.all([
		countLines(store, span),
		diffOf(store, span),
		store.pack(span, changed),
	]);
	const patch = roundPath(name, lastRound(name, ledgerOf(repository).read().applied) + 1);
	await writeAtomic(packPath(patchName(patch)), pack);
	await recordOf(patch).write({
		repository,
		task,
		...span,
		changes: changes.slice(0, MAX_RECORDED_FILES),
		replaced: false,
	});
	// The patch comes last, as it is what makes the others count.
	await writeAtomic(patch, diff);
	await pruneFolder(statePath("patches"), KEEP_MS);
	return { patch, changes };
}
