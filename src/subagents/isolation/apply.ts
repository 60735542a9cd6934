/** Merges saved patches into a project, and takes the last merge back. */
import { existsSync } from "node:fs";
import { writeAtomic } from "../../core/files.ts";
import { type Location, locate } from "./git.ts";
import { commit, newChangeId, withProjectLock } from "./journal.ts";
import { type Conflict, type Incoming, type Merge, planMerge, readPatch } from "./merge.ts";
import {
	countLines,
	diffOf,
	type FileChange,
	ledgerOf,
	MAX_RECORDED_FILES,
	NOTHING_TO_UNDO,
	packPath,
	patchName,
	recordOf,
} from "./patches.ts";
import { type Change, LINK, TreeStore } from "./store.ts";
import { permissionsOf, treeHolds } from "./swap.ts";

/** With conflicts, or if it was declined, nothing has changed. No changes and no conflicts: the files held it already. */
export interface ApplyOutcome {
	changes: FileChange[];
	conflicts: Conflict[];
	declined?: boolean;
}

/** What is about to change. */
export interface Preview {
	changes: FileChange[];
	files: { path: string; old?: Buffer; content?: Buffer }[];
	diff(): Promise<Buffer>;
}

/** Decides whether to go on. It may take its time: edits to the same files meanwhile are merged too. */
export type Review = (preview: Preview) => Promise<boolean>;

const undoPack = (change: string): string => packPath(`undo-${change}`);

/** A merge, with its changed lines and the pack that takes it back. */
interface Plan extends Merge {
	counts: FileChange[];
	wayBack?: Buffer;
}

function previewOf(store: TreeStore, { span, changes, contents, counts }: Plan): Preview {
	const files = changes.map(({ path, before, after }) => ({
		path,
		old: before && contents.get(before.id),
		content: after && contents.get(after.id),
	}));
	return { changes: counts, files, diff: () => diffOf(store, span) };
}

/** Whether every file is back to what the patch started from, as after `git restore`. */
function wasReverted({ changes }: Incoming, { before: now }: Merge): boolean {
	return changes.every(({ path, before }) => now.get(path)?.id === before?.id);
}

/** A patch that was applied is left out, so that the user's later edits to it stay, unless they reverted all of it. */
async function mergeWanted(store: TreeStore, location: Location, patches: string[]): Promise<Merge> {
	const { root } = location;
	const { applied } = ledgerOf(root).read();
	// A patch from 0.1 may be unreadable once the files have moved on.
	const readable = patches.filter((patch) => recordOf(patch).read().base || !applied.includes(patchName(patch)));
	const incoming = await Promise.all(readable.map((patch) => readPatch(store, root, patch)));
	const merge = await planMerge(store, location, incoming);
	const wanted = incoming.filter((one) => !applied.includes(one.name) || wasReverted(one, merge));
	return wanted.length === incoming.length ? merge : planMerge(store, location, wanted);
}

async function planApply(store: TreeStore, location: Location, patches: string[]): Promise<Plan> {
	const merge = await mergeWanted(store, location, patches);
	if (merge.changes.length === 0 || merge.conflicts.length > 0) return { ...merge, counts: [] };
	const [counts, wayBack] = await Promise.all([countLines(store, merge.span), store.packWhole(merge.span)]);
	return { ...merge, counts, wayBack };
}

/** The permissions of the files that `changes` delete. The most private come first, as a record has room for only so many. */
function permissionsOfDeleted(root: string, changes: Change[]): Record<string, number> {
	const deleted = changes.filter(({ before, after }) => !after && before?.mode !== LINK);
	const permissions = deleted.map(({ path }) => [path, permissionsOf(root, path) ?? 0o600] as const);
	const grantedToOthers = (mode: number): number => mode & 0o77;
	permissions.sort(([, a], [, b]) => grantedToOthers(a) - grantedToOthers(b));
	return Object.fromEntries(permissions.slice(0, MAX_RECORDED_FILES));
}

/** Makes the merge's changes, and records them with the way back. */
async function carryOut({ root, gitDir }: Location, plan: Plan, patches: string[]): Promise<void> {
	const { changes, contents, span, wayBack } = plan;
	const ledger = ledgerOf(root).read();
	const applied = [...new Set([...ledger.applied, ...patches])];
	if (!wayBack) return ledgerOf(root).write({ ...ledger, applied });
	const change = newChangeId();
	await writeAtomic(undoPack(change), wayBack);
	const undo = { patches, ...span, permissions: permissionsOfDeleted(root, changes) };
	await commit({ root, gitDir, changes, contents, ledger: { applied, change, undo } });
}

/** Merges all of `patches` with the files in `root` as they are now, or none. Nothing is staged. */
export async function applyPatches(root: string, patches: string[], review?: Review): Promise<ApplyOutcome> {
	const missing = patches.find((patch) => !existsSync(patch));
	if (missing) throw new Error(`${missing} is gone. Patches are kept for 30 days.`);
	const location = await locate(root);
	return TreeStore.temporary(location, async (store) => {
		const first = await withProjectLock(root, () => planApply(store, location, patches));
		const { changes, conflicts } = first;
		if (conflicts.length > 0) return { changes: [], conflicts };
		// A review can stay open for long, so it runs without the lock.
		if (changes.length > 0 && review && !(await review(previewOf(store, first)))) {
			return { changes: [], conflicts, declined: true };
		}
		return withProjectLock(root, async () => {
			const isCurrent = changes.every(({ path, before }) => treeHolds(root, path, before));
			const plan = isCurrent ? first : await planApply(store, location, patches);
			if (plan.conflicts.length > 0) return { changes: [], conflicts: plan.conflicts };
			const reviewed = new Set(changes.map(({ path }) => path));
			const unseen = plan.changes.find(({ path }) => !reviewed.has(path));
			if (unseen) throw new Error(`${unseen.path} changed in the meantime. Nothing was changed.`);
			await carryOut(location, plan, patches.map(patchName));
			return { changes: plan.counts, conflicts: [] };
		});
	});
}

/** Takes the last apply back, keeping what was edited since. `patches` names those that are pending again. */
export function undoApply(root: string): Promise<ApplyOutcome & { patches: string[] }> {
	return withProjectLock(root, async () => {
		const { applied, change, undo } = ledgerOf(root).read();
		const { patches, permissions } = undo;
		if (patches.length === 0 || !existsSync(undoPack(change))) throw new Error("There is no apply to take back.");
		const location = await locate(root);
		return TreeStore.temporary(location, async (store) => {
			await store.unpack(undoPack(change));
			const reversed = await store.changes({ base: undo.result, result: undo.base });
			const merge = await planMerge(store, location, [{ name: "undo", changes: reversed }]);
			if (merge.conflicts.length > 0) return { changes: [], conflicts: merge.conflicts, patches };
			const { changes, contents, span } = merge;
			const counts = await countLines(store, span);
			const left = applied.filter((name) => !patches.includes(name));
			const ledger = { applied: left, change: newChangeId(), undo: NOTHING_TO_UNDO };
			await commit({ root, gitDir: location.gitDir, changes, contents, permissions, ledger });
			return { changes: counts, conflicts: [], patches };
		});
	});
}
