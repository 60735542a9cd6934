/** Finishes what a Pi that died left behind: its copies, and an apply that it was in the middle of. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import type { Problem } from "../../core/contracts.ts";
import { statePath, withFileLock } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";
import { smudge } from "./bare-patch.ts";
import { saveIgnoreRules } from "./clone.ts";
import { locate, runGit, splitFields } from "./git.ts";
import { JOURNAL_ENDING, recoverJournal } from "./journal.ts";
import { patchName } from "./patches.ts";
import { type CopyRecord, copyRecord, newCopyRecord, type SavedWork, saveAndRemove, storePath } from "./save.ts";
import { TreeStore } from "./store.ts";

/** Version 0.1 made a linked worktree, whose `gitDir` was empty until it was whole. */
type WorktreeRecord = Pick<CopyRecord, "pid" | "host" | "repository" | "base"> & { gitDir: string };
const WORKTREE = new Format<WorktreeRecord>(1);

function readRecord(name: string): CopyRecord | WorktreeRecord {
	const store = copyRecord(name);
	const stored: unknown = existsSync(store.path) ? JSON.parse(readFileSync(store.path, "utf8")) : undefined;
	return WORKTREE.tryOpen(stored) ?? store.read();
}

function isOrphan({ pid, host }: { pid: number; host: string }): boolean {
	if (host !== hostname() || pid === 0) return false;
	try {
		return !process.kill(pid, 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH";
	}
}

/** Makes the store that a copy would have, and returns the tree of the files as the worktree first had them on disk. */
async function storeWorktreeBase(name: string, { repository, base, gitDir }: WorktreeRecord): Promise<string> {
	await rm(storePath(name), { recursive: true, force: true });
	const store = await TreeStore.create(storePath(name), await locate(repository));
	await saveIgnoreRules(repository, store);
	const files = await store.files(base);
	// `S` marks what a sparse checkout left out, which the child did not delete.
	const indexed = splitFields(await store.git(["ls-files", "-t", "-z"], { index: join(gitDir, "index") }));
	for (const entry of indexed) if (entry.startsWith("S ")) files.delete(entry.slice(2));
	await smudge(store, repository, files);
	const [tree = ""] = await store.commit({ base: files });
	return tree;
}

async function saveWorktree(name: string, old: WorktreeRecord): Promise<SavedWork> {
	const path = statePath("worktrees", name);
	const base = old.gitDir && existsSync(path) ? await storeWorktreeBase(name, old) : "";
	const work = await saveAndRemove(name, newCopyRecord({ ...old, base, path }));
	// Git refuses if it never knew the worktree or the repository is gone, and then has nothing to forget.
	if (!work.problem) await runGit(old.repository, ["worktree", "remove", "--force", "--force", path]).catch(() => {});
	return work;
}

async function recoverCopy(name: string): Promise<Problem[]> {
	if (!isOrphan(readRecord(name))) return [];
	return withFileLock(copyRecord(name).path, async () => {
		const record = readRecord(name);
		// Another Pi that started at the same moment has done it.
		if (!isOrphan(record)) return [];
		const { patch, problem } = await ("gitDir" in record ? saveWorktree(name, record) : saveAndRemove(name, record));
		if (problem) return [{ message: problem, cure: "Copy what you need from it, then delete the folder." }];
		if (!patch) return [];
		const message = `Pi ended while a subagent worked on ${record.repository}. Its work is saved in ${patch}.`;
		return [{ message, cure: `Review it with /subagents apply ${patchName(patch)}.` }];
	});
}

async function recover(file: string): Promise<Problem[]> {
	try {
		if (file.endsWith(".json")) return await recoverCopy(basename(file, ".json"));
		const message = file.endsWith(JOURNAL_ENDING) && (await recoverJournal(statePath("worktrees", file)));
		return message ? [{ message, cure: "/subagents apply lists the patches." }] : [];
	} catch (error) {
		return [{ message: `${file} could not be recovered: ${errorMessage(error)}`, cure: "It is left as it is." }];
	}
}

/** Says what the user should know. */
export async function recoverIsolatedWork(): Promise<Problem[]> {
	return (await Promise.all(readdirSync(statePath("worktrees")).map(recover))).flat();
}
