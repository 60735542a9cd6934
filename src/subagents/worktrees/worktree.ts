/** A child's own checkout of the user's files, and the patch that it leaves. */
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import type { Problem } from "../../core/contracts.ts";
import { pruneFolder, Store, statePath, withFileLock, writeAtomic } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import type { Place } from "../tools/place.ts";
import {
	applyPatch,
	type Git,
	gitAt,
	gitDirOf,
	gitIn,
	isApplied,
	patchBetween,
	REREAD_FILES,
	repositoryRoot,
	snapshot,
	splitNames,
	verbatim,
} from "./git.ts";

const KEEP_PATCHES_MS = 30 * 24 * 60 * 60 * 1000;
const LIST_IGNORED = ["ls-files", "--others", "--ignored", "--exclude-standard", "-z"];
const IDENTITY = Object.fromEntries(
	["AUTHOR", "COMMITTER"].flatMap((role) => [
		[`GIT_${role}_NAME`, "pi-essentials"],
		[`GIT_${role}_EMAIL`, "pi-essentials@localhost"],
	]),
);

export interface SavedWork {
	/** The worktree's name, which a resumed child gets again: its conversation is full of those paths. */
	name: string;
	files: string[];
	/** Absent when nothing changed. */
	patch?: string;
	ignored: string[];
	problem?: string;
}

/** Kept beside the worktree, so that another Pi can finish the job. `gitDir` is empty until the checkout is whole. */
const NO_RECORD = { pid: 0, host: "", repository: "", base: "", gitDir: "" };
type WorktreeRecord = typeof NO_RECORD;

const recordPath = (name: string): string => statePath("worktrees", `${name}.json`);
const freshName = (repository: string): string =>
	`${basename(repository)
		.replace(/[^\w-]+/g, "_")
		.slice(0, 30)}-${randomBytes(3).toString("hex")}`;

/** Git cannot add two worktrees at once: each reads the other's half-written files. */
let lastChange: Promise<unknown> = Promise.resolve();
function changeWorktrees(repository: string, args: string[]): Promise<string> {
	const change = (): Promise<string> => gitIn(repository)(["worktree", ...args]);
	const result = lastChange.then(change, change);
	lastChange = result;
	return result;
}

/** The files as they are now: `base` to the byte, and `commit` for the child's own git commands. */
async function recordFiles(repository: string): Promise<{ base: string; commit: string; converted: boolean }> {
	const git = gitIn(repository);
	const [gitDir, head] = await Promise.all([
		gitDirOf(repository),
		git(["rev-list", "--max-count=1", "--ignore-missing", "HEAD"]),
	]);
	const { usual, exact } = await snapshot(gitAt(repository, gitDir), gitDir);
	const parent = head ? ["-p", head] : [];
	const message = "The working tree when the subagent started";
	const commit = await git(["commit-tree", "--no-gpg-sign", ...parent, "-m", message, usual], IDENTITY);
	return { base: exact, commit, converted: usual !== exact };
}

export class Worktree {
	place: Place;
	private readonly name: string;
	private readonly path: string;
	private readonly record: WorktreeRecord;

	constructor(name: string, record: WorktreeRecord) {
		this.name = name;
		this.path = statePath("worktrees", name);
		this.record = record;
		this.place = { cwd: this.path };
	}

	/** Checks out the files around `from` as they are now, with a resumed child's `earlier` work on top. */
	static async open(from: Place, earlier?: SavedWork): Promise<Worktree> {
		const repository = await repositoryRoot(from.cwd).catch((error) => {
			throw new Error(`A worktree needs a git repository (${errorMessage(error)}). Leave out "isolation".`);
		});
		const { base, commit, converted } = await recordFiles(repository);
		const name = earlier && !existsSync(recordPath(earlier.name)) ? earlier.name : freshName(repository);
		const worktree = new Worktree(name, { pid: process.pid, host: hostname(), repository, base, gitDir: "" });
		try {
			await worktree.checkOut(from, commit, earlier?.patch);
			// Otherwise the child's `git status` would list every file whose line endings a commit converts.
			if (converted) await worktree.git(REREAD_FILES);
		} catch (error) {
			await worktree.remove();
			throw error;
		}
		return worktree;
	}

	/** Saves the patch and removes the worktree. If any work could be lost by that, the worktree stays. */
	async close(): Promise<SavedWork> {
		const work: SavedWork = { name: this.name, files: [], ignored: [] };
		try {
			if (this.record.gitDir && existsSync(this.path)) await this.save(work);
			await this.remove();
		} catch (error) {
			work.problem = `The worktree stays in ${this.path}, as not all of it could be saved: ${errorMessage(error)}.`;
		}
		await pruneFolder(statePath("patches"), KEEP_PATCHES_MS);
		return work;
	}

	private get git(): Git {
		return gitAt(this.path, this.record.gitDir);
	}

	private async checkOut(from: Place, commit: string, patch: string | undefined): Promise<void> {
		const { record, path } = this;
		const note = (): Promise<void> => writeAtomic(recordPath(this.name), JSON.stringify({ version: 1, ...record }));
		await note();
		await changeWorktrees(record.repository, ["add", "--detach", "--no-checkout", path, commit]);
		record.gitDir = await gitDirOf(path);
		await verbatim(this.git, (git) => git(["read-tree", "--reset", "-u", "--no-recurse-submodules", record.base]));
		if (patch) {
			await applyPatch(this.git, patch, "--index").catch(async (error) => {
				if (await isApplied(this.git, patch)) return;
				throw new Error(`Its earlier patch, ${patch}, no longer fits (${errorMessage(error)}). Start a new child.`);
			});
		}
		const cwd = resolve(path, await gitIn(from.cwd)(["rev-parse", "--show-prefix"]));
		await mkdir(cwd, { recursive: true });
		await note();
		const origins = [record.repository, ...(from.worktree?.origins ?? [])];
		this.place = { cwd, worktree: { path, origins, written: new Set() } };
	}

	/** What `write` made is work even if git ignores it. But a file that the user has too would make the patch not fit. */
	private async trackWrittenFiles(): Promise<void> {
		const names = [...(this.place.worktree?.written ?? [])]
			.map((file) => relative(this.path, file))
			.filter((name) => !existsSync(join(this.record.repository, name)));
		if (names.length === 0) return;
		const ignored = splitNames(await this.git([...LIST_IGNORED, "--", ...names], { GIT_LITERAL_PATHSPECS: "1" }));
		if (ignored.length > 0) await this.git(["update-index", "--add", "--", ...ignored]);
	}

	private async save(work: SavedWork): Promise<void> {
		const { git, record } = this;
		await this.trackWrittenFiles();
		const { exact: tree } = await snapshot(git, record.gitDir);
		const [files, ignored, entries] = await Promise.all([
			git(["diff-tree", "-r", "--name-only", "-z", record.base, tree]),
			git([...LIST_IGNORED, "--directory"]),
			git(["ls-tree", "-r", "-d", "-z", tree]),
		]);
		work.files = splitNames(files);
		work.ignored = splitNames(ignored);
		if (work.files.length > 0) {
			const first = statePath("patches", `${this.name}.patch`);
			const patch = existsSync(first) ? first.replace(/\.patch$/, `-${tree.slice(0, 6)}.patch`) : first;
			await writeAtomic(patch, await patchBetween(this.path, record.gitDir, record.base, tree));
			work.patch = patch;
		}
		const nested = splitNames(entries)
			.filter((entry) => entry.startsWith("160000"))
			.map((entry) => entry.slice(entry.indexOf("\t") + 1))
			.find((folder) => readdirSync(join(this.path, folder)).length > 0);
		if (nested) throw new Error(`${nested} is a repository of its own, which a patch cannot hold`);
	}

	private async remove(): Promise<void> {
		// From here on, what is left is not the child's work: after a crash it must not be saved as deletions.
		const doomed = `${this.path}.removing`;
		if (existsSync(this.path)) await rename(this.path, doomed);
		await rm(doomed, { recursive: true, force: true, maxRetries: 3 });
		// Git refuses if it never knew the worktree or the repository is gone, and then has nothing to forget.
		await changeWorktrees(this.record.repository, ["remove", "--force", "--force", this.path]).catch(() => {});
		await rm(recordPath(this.name), { force: true });
	}
}

function isOrphan({ pid, host }: WorktreeRecord): boolean {
	if (host !== hostname() || pid === 0) return false;
	try {
		return !process.kill(pid, 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH";
	}
}

async function recover(name: string): Promise<Problem[]> {
	const store = new Store(recordPath(name), 1, NO_RECORD);
	if (!isOrphan(store.read())) return [];
	return withFileLock(store.path, async () => {
		const record = store.read();
		// Another Pi that started at the same moment has done it.
		if (!isOrphan(record)) return [];
		const { patch, problem } = await new Worktree(name, record).close();
		if (problem) return [{ message: problem, cure: "Copy what you need from it, then delete the folder." }];
		if (!patch) return [];
		const message = `Pi ended while a subagent worked on ${record.repository}. Its work is saved in ${patch}.`;
		return [{ message, cure: `Review it with /subagents apply ${basename(patch, ".patch")}.` }];
	});
}

/** Saves and removes the worktrees of every Pi that died, and says what the user should know. */
export async function recoverWorktrees(): Promise<Problem[]> {
	const names = readdirSync(statePath("worktrees")).filter((name) => name.endsWith(".json"));
	const outcomes = names.map((name) =>
		recover(basename(name, ".json")).catch((error): Problem[] => [
			{ message: errorMessage(error), cure: "The worktree beside it is left as it is." },
		]),
	);
	return (await Promise.all(outcomes)).flat();
}
