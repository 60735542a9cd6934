/**
 * Makes a change to the user's files all or nothing. A journal is written before the first file changes, and the
 * project's ledger after the last. A journal that the ledger does not confirm is rolled back, by the next Pi if need be.
 */
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { statePath, withFileLock, writeAtomic } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import { type Ledger, ledgerOf } from "./patches.ts";
import type { Change } from "./store.ts";
import { planSwap, removeEmptiedFolders, type Swap, stage, swapBack, swapIn } from "./swap.ts";

export const JOURNAL_ENDING = ".journal";
/** How long a Pi that was killed holds up the next. */
const STALE_LOCK_MS = 5000;

const JOURNAL = new Format<Swap & { id: string }>(1);

const journalPath = (root: string): string =>
	statePath("worktrees", basename(ledgerOf(root).path, ".json") + JOURNAL_ENDING);
const readJournal = (path: string) => JOURNAL.open(JSON.parse(readFileSync(path, "utf8")));

/** Ends the change that the project's journal describes. If it had to be rolled back, says so in words for the user. */
function settle(root: string): string | undefined {
	const path = journalPath(root);
	if (!existsSync(path)) return undefined;
	const journal = readJournal(path);
	const committed = ledgerOf(root).read().change === journal.id;
	const edited = committed ? [] : swapBack(journal);
	if (committed) removeEmptiedFolders(journal);
	if (edited.length === 0) rmSync(journal.staging, { recursive: true, force: true });
	rmSync(path);
	if (committed) return undefined;
	const kept = edited.map(({ path, old }) => ` ${path} was edited since, and stays${old ? `; it was ${old}` : ""}.`);
	return `A change to ${root} was cut short, and has been taken back.${kept.join("")}`;
}

/** Runs `work` while nothing else applies to `root`, after ending what a dead Pi left half done. */
export function withProjectLock<T>(root: string, work: (recovered?: string) => Promise<T>): Promise<T> {
	return withFileLock(ledgerOf(root).path, () => work(settle(root)), STALE_LOCK_MS);
}

export async function recoverJournal(path: string): Promise<string | undefined> {
	return existsSync(path) ? withProjectLock(readJournal(path).root, async (recovered) => recovered) : undefined;
}

interface Transaction {
	root: string;
	gitDir: string;
	changes: Change[];
	contents: Map<string, Buffer>;
	permissions?: Record<string, number>;
	/** The ledger as it is to be afterwards. */
	ledger: Ledger;
}

/** A folder on the project's disk, as a rename cannot cross disks. Where it can, it is out of sight in the git folder. */
function stagingFolder(root: string, gitDir: string, id: string): string {
	return join(statSync(gitDir).dev === statSync(root).dev ? gitDir : root, `pi-essentials-${id}`);
}

export const newChangeId = (): string => randomBytes(6).toString("hex");

/** Changes the files and the ledger together, or throws and changes neither. Call it in {@link withProjectLock}. */
export async function commit({ root, gitDir, changes, contents, permissions, ledger }: Transaction): Promise<void> {
	const swap = planSwap(root, stagingFolder(root, gitDir, ledger.change), changes);
	try {
		await writeAtomic(journalPath(root), JSON.stringify(JOURNAL.stamp({ id: ledger.change, ...swap })));
		stage(swap, contents, permissions);
		swapIn(swap);
		await ledgerOf(root).write(ledger);
	} catch (cause) {
		let outcome = "Nothing was changed.";
		try {
			settle(root);
		} catch (error) {
			outcome = `Restoring the files failed too (${errorMessage(error)}), and is tried again when Pi starts.`;
		}
		throw new Error(`${errorMessage(cause)}. ${outcome}`, { cause });
	}
	// The change is whole. If clearing up fails, the next start does it.
	attempt(() => settle(root));
}
