/** An isolated child's own copy of the project. It is filled while the child's first reply streams. */
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { homedir, hostname } from "node:os";
import { basename, dirname, join, relative, sep } from "node:path";
import { advisedError } from "../../core/errors.ts";
import { statePath } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { absolutePath, type CopyPlace, followLinks, inProject, inside, type Place } from "../tools/place.ts";
import type { OwnShell } from "../tools/shell.ts";
import { askToSettle, describeCopy } from "./briefing.ts";
import { cloneRepository, saveIgnoreRules, shadowGlobalSettings } from "./clone.ts";
import { copyExtras, dependencyFolders, includedFiles } from "./extras.ts";
import { type Location, locate, pathIn } from "./git.ts";
import { relink } from "./links.ts";
import { foldersAbove, listProject } from "./listing.ts";
import { planMerge, readPatch } from "./merge.ts";
import { patchState } from "./patches.ts";
import { checkWritable, hiddenFiles } from "./sandbox.ts";
import {
	type CopyRecord,
	copyRecord,
	newCopyRecord,
	recordCopy,
	type SavedWork,
	saveAndRemove,
	storePath,
} from "./save.ts";
import { TreeStore } from "./store.ts";
import { planSwap, stage, swapIn } from "./swap.ts";

const MAX_TASK_CHARS = 200;

interface CopyOptions {
	task: string;
	/** A resumed child's work so far. */
	earlier?: SavedWork;
	/** Whether commands will run in the copy, which then needs the dependencies. */
	hasShell: boolean;
	shell: OwnShell;
	/** The tools that the child goes without. */
	withheld: string[];
	/** `subagents.copyFolder` and `subagents.setup`. */
	copyFolder?: string;
	setup?: string;
}

function chooseName(root: string, folder: string, earlier: SavedWork | undefined): string {
	const isFree = (name: string): boolean => !existsSync(copyRecord(name).path) && !existsSync(join(folder, name));
	if (earlier && isFree(earlier.name)) return earlier.name;
	const project = basename(root).replace(/[^\w-]+/g, "_");
	return `${project.slice(0, 30)}-${randomBytes(3).toString("hex")}`;
}

export class Copy {
	readonly place: Place & { copy: CopyPlace };
	readonly name: string;
	private readonly record: CopyRecord;
	private readonly options: CopyOptions;
	private readonly closing = new AbortController();
	/** The files and folders that were copied from the project. */
	private copied = new Set<string>();
	private dependencies: Promise<void> = Promise.resolve();
	/** Resolves to what a resumed child must be told. */
	private files: Promise<string | undefined> = Promise.resolve(undefined);

	private constructor(from: Place, root: string, folder: string, options: CopyOptions) {
		this.name = chooseName(root, folder, options.earlier);
		this.options = options;
		const path = join(folder, this.name);
		const task = options.task.slice(0, MAX_TASK_CHARS);
		this.record = newCopyRecord({ pid: process.pid, host: hostname(), repository: root, path, task });
		const project = inProject(root, from.copy);
		const copy: CopyPlace = {
			path,
			project,
			origins: [root, ...(from.copy?.path === root ? from.copy.origins : [project])],
			briefing: describeCopy(project, options),
			written: new Set(),
			notes: [],
			lacks: (name) => !this.copied.has(name),
			ready: async (forShell) => {
				await this.files;
				if (forShell) await this.dependencies;
			},
		};
		this.place = { cwd: join(path, relative(root, followLinks(from.cwd))), copy };
	}

	/** Starts a copy of the repository around `from`. It resolves as soon as the folder exists: see `place.copy.ready`. */
	static async open(from: Place, options: CopyOptions, signal: AbortSignal): Promise<Copy> {
		await from.copy?.ready(true);
		const location = await locate(from.cwd).catch((error) => {
			throw advisedError(
				`Isolation needs a git repository (${errorMessage(error)}).`,
				`Leave out "isolation", in the agent's file too.`,
			);
		});
		const { root } = location;
		const folder = options.copyFolder ? absolutePath(options.copyFolder, homedir()) : statePath("worktrees");
		await mkdir(folder, { recursive: true, mode: 0o700 });
		const realFolder = await realpath(folder);
		if (realFolder === root) throw new Error("subagents.copyFolder must not be the project itself.");
		const copy = new Copy(from, root, realFolder, options);
		const { name, record, place } = copy;
		try {
			await copyRecord(name).write(record);
			await mkdir(record.path, { mode: 0o700 });
			await mkdir(place.cwd, { recursive: true });
			if (options.hasShell && options.shell.maybeSandboxed) await checkWritable(options.shell, record.path, signal);
		} catch (error) {
			await saveAndRemove(name, record);
			throw error;
		}
		copy.files = copy.fill(location, copy.closing.signal);
		// Whoever needs the files hears of a failure.
		copy.files.catch(() => {});
		return copy;
	}

	/** `message` for a resumed child, with any conflicts between its earlier work and the files as they are now. */
	async introduce(message: string): Promise<string> {
		const { earlier } = this.options;
		const moved = earlier && earlier.name !== this.name && `Your copy is now at ${this.place.cwd}.`;
		return [message, moved, earlier?.patch && (await this.files)].filter(Boolean).join("\n\n");
	}

	/** Saves the patch and removes the copy. */
	async close(): Promise<SavedWork> {
		const { name, record, place, options } = this;
		this.closing.abort();
		await this.files.catch(() => {});
		await this.dependencies;
		const written = [...place.copy.written].map((file) => relative(record.path, file).replaceAll(sep, "/"));
		const work = await saveAndRemove(name, record, written);
		return record.base ? work : (options.earlier ?? work);
	}

	private async fill(location: Location, signal: AbortSignal): Promise<string | undefined> {
		const { record, options } = this;
		const store = await TreeStore.create(storePath(this.name), location);
		const { tree, names, included, links } = await this.checkOut(store, signal);
		let base = tree;
		record.relinked = await relink(record.repository, record.path, links);
		const folders = options.hasShell ? dependencyFolders(record.repository, names) : [];
		record.extras = [...included, ...folders];
		await this.addExtras(included, "The files that .worktreeinclude names", signal);
		this.dependencies = this.addExtras(folders, "The node_modules folders", signal);
		if (options.setup) {
			await this.dependencies;
			await options.shell.run(options.setup, record.path, signal).catch((error) => {
				throw new Error(`subagents.setup failed in its copy: ${errorMessage(error).slice(-2000)}`);
			});
			// What the setup changed is not the child's work.
			base = await recordCopy(store, record, names);
		}
		const news = await this.restoreEarlierWork(store, location);
		record.base = base;
		await copyRecord(this.name).write(record);
		return news;
	}

	private async checkOut(store: TreeStore, signal: AbortSignal) {
		const { repository: root, path } = this.record;
		const { shell, hasShell } = this.options;
		// Our own folders can be inside the project, as when it is the user's home.
		const ownFolders = [dirname(path), followLinks(statePath())].filter((own) => inside(root, own));
		const isOurs = (name: string): boolean => ownFolders.some((own) => inside(own, join(root, name)));
		const [listing, named] = await Promise.all([listProject(root, isOurs), includedFiles(root)]);
		const question = { root, copy: path, files: [...listing.files, ...named] };
		const hidden = hasShell && shell.maybeSandboxed ? await hiddenFiles(shell, question, signal) : new Set();
		const included = new Set(named.filter((name) => !hidden.has(name) && !isOurs(name)));
		const names = listing.files.filter((name) => !hidden.has(name) && !included.has(name));

		signal.throwIfAborted();
		const tree = await store.record(root, names);
		signal.throwIfAborted();
		await store.checkOut(tree, path);
		for (const folder of listing.emptyFolders) await mkdir(pathIn(path, folder), { recursive: true });
		for (const folder of listing.repositories) await cloneRepository(join(root, folder), join(path, folder));
		await Promise.all([saveIgnoreRules(root, store), shadowGlobalSettings(path)]);
		this.copied = new Set([...names, ...included, ...names.flatMap(foldersAbove)]);
		return { tree, names, included: [...included], links: listing.links.filter((name) => !included.has(name)) };
	}

	/** Copies the files and folders in `names`. The child can do without them, so a failure is only a note. */
	private async addExtras(names: string[], what: string, signal: AbortSignal): Promise<void> {
		await copyExtras(this.record.repository, this.record.path, names, signal).catch((error) => {
			this.place.copy.notes.push(`[${what} were not copied: ${errorMessage(error)}. Install or make what you need.]`);
		});
	}

	private async restoreEarlierWork(store: TreeStore, { format }: Location): Promise<string | undefined> {
		const { path, repository } = this.record;
		const patch = this.options.earlier?.patch;
		if (!patch) return undefined;
		const state = patchState(patch, repository);
		if (state === "gone") return "Your earlier changes have expired. Your copy has the user's files as they are now.";
		if (state === "applied") return undefined;

		const earlier = await readPatch(store, path, patch);
		const { changes, conflicts, contents } = await planMerge(store, { root: path, format }, [earlier]);
		const swap = planSwap(path, join(path, ".git/pi-essentials-earlier"), changes);
		stage(swap, contents);
		swapIn(swap);
		for (const change of changes) this.place.copy.written.add(join(path, change.path));
		this.record.replaces = patch;
		return conflicts.length > 0 ? askToSettle(conflicts, patch) : undefined;
	}
}
