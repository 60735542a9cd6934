/** Merges saved patches into a project, and takes the last merge back. */
import { existsSync } from "node:fs";
import { writeAtomic } from "../../core/files.ts";
import { commit, newChangeId, withProjectLock } from "./journal.ts";
import { type Conflict, type Incoming, type Merge, planMerge, readPack, readPatch } from "./merge.ts";
import {
	countLines,
	diffOf,
	type FileChange,
	ledgerOf,
	NOTHING_TO_UNDO,
	packPath,
	patchName,
	recordOf,
} from "./patches.ts";
import { type Change, changesBetween, TreeStore } from "./store.ts";
import { permissionsOf } from "./swap.ts";

/** With conflicts, or if it was declined, nothing has changed. No changes and no conflicts: the files held it already. */
export interface Outcome {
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

/** Decides whether to go on. It may take its time: a file that changes meanwhile stops the merge. */
export type Review = (preview: Preview) => Promise<boolean>;

const undoPack = (change: string): string => packPath(`undo-${change}`);

async function prepare(store: TreeStore, { before, after, changes }: Merge) {
	const [span, contents] = await Promise.all([store.span(before, after), store.read(changes)]);
	const preview: Preview = {
		changes: await countLines(store, span),
		files: changes.map(({ path, before, after }) => ({
			path,
			old: before && contents.get(before.id),
			content: after && contents.get(after.id),
		})),
		diff: () => diffOf(store, span),
	};
	return { span, contents, preview };
}

/** Whether every file is back to what the patch started from, as after `git restore`. */
function wasReverted({ changes }: Incoming, { before: now }: Merge): boolean {
	return changes.every(({ path, before }) => now.get(path)?.id === before?.id);
}

/** A patch that was applied is left out, so that the user's later edits to it stay, unless they reverted all of it. */
async function planApply(store: TreeStore, root: string, patches: string[]): Promise<Merge> {
	const { applied } = ledgerOf(root).read();
	// A patch from 0.1 may be unreadable once the files have moved on.
	const readable = patches.filter((patch) => recordOf(patch).read().base || !applied.includes(patchName(patch)));
	const incoming = await Promise.all(readable.map((patch) => readPatch(store, root, patch)));
	const merge = await planMerge(store, root, incoming);
	const wanted = incoming.filter((one) => !applied.includes(one.name) || wasReverted(one, merge));
	return wanted.length === incoming.length ? merge : planMerge(store, root, wanted);
}

function permissionsOfDeleted(root: string, changes: Change[]): Record<string, number> {
	const deleted = changes.filter(({ after }) => !after).map(({ path }) => [path, permissionsOf(root, path)]);
	return Object.fromEntries(deleted);
}

/** Merges all of `patches` with the files in `root` as they are now, or none. Nothing is staged. */
export function applyPatches(root: string, patches: string[], review?: Review): Promise<Outcome> {
	const missing = patches.find((patch) => !existsSync(patch));
	if (missing) return Promise.reject(new Error(`${missing} is gone. Patches are kept for 30 days.`));
	const names = patches.map(patchName);
	return TreeStore.temporary(root, async (store) => {
		// A review can stay open for long, so it runs without the lock, and the merge is worked out again after it.
		let reviewed: Change[] | undefined;
		if (review) {
			const merge = await withProjectLock(root, () => planApply(store, root, patches));
			const wouldChange = merge.conflicts.length === 0 && merge.changes.length > 0;
			if (wouldChange && !(await review((await prepare(store, merge)).preview))) {
				return { changes: [], conflicts: [], declined: true };
			}
			reviewed = wouldChange ? merge.changes : [];
		}
		return withProjectLock(root, async () => {
			const merge = await planApply(store, root, patches);
			const { changes, conflicts } = merge;
			if (conflicts.length > 0) return { changes: [], conflicts };
			const seen = new Set((reviewed ?? changes).map(({ path }) => path));
			const unseen = changes.find(({ path }) => !seen.has(path));
			if (unseen) throw new Error(`${unseen.path} changed in the meantime. Nothing was changed.`);

			const ledger = ledgerOf(root).read();
			const applied = [...new Set([...ledger.applied, ...names])];
			if (changes.length === 0) {
				await ledgerOf(root).write({ ...ledger, applied });
				return { changes: [], conflicts };
			}
			const { span, contents, preview } = await prepare(store, merge);
			const change = newChangeId();
			await writeAtomic(undoPack(change), await store.pack(span, changes));
			const undo = { patches: names, ...span, permissions: permissionsOfDeleted(root, changes) };
			await commit({ root, changes, contents, ledger: { applied, change, undo } });
			return { changes: preview.changes, conflicts };
		});
	});
}

/** Takes the last apply back, keeping what was edited since. `patches` names those that are pending again. */
export function undoApply(root: string): Promise<Outcome & { patches: string[] }> {
	return withProjectLock(root, async () => {
		const { applied, change, undo } = ledgerOf(root).read();
		const { patches, permissions } = undo;
		if (patches.length === 0 || !existsSync(undoPack(change))) throw new Error("There is no apply to take back.");
		return TreeStore.temporary(root, async (store) => {
			const [earlier, merged] = await readPack(store, undoPack(change), undo);
			const merge = await planMerge(store, root, [{ name: "undo", changes: changesBetween(merged, earlier) }]);
			if (merge.conflicts.length > 0) return { changes: [], conflicts: merge.conflicts, patches };
			const { contents, preview } = await prepare(store, merge);
			const left = applied.filter((name) => !patches.includes(name));
			const ledger = { applied: left, change: newChangeId(), undo: NOTHING_TO_UNDO };
			await commit({ root, changes: merge.changes, contents, permissions, ledger });
			return { changes: preview.changes, conflicts: [], patches };
		});
	});
}
