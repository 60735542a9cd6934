/** Finds the files of a working tree, through submodules and nested repositories. */
import { type Dirent, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { decodeName, pathIn, runGit, splitFields } from "./git.ts";

export const DEPENDENCIES = "node_modules";
export const LIST_UNTRACKED = ["ls-files", "-z", "--others", "--exclude-standard", `--exclude=${DEPENDENCIES}`];

/** `a` and `a/b`, for `a/b/c`. */
export function foldersAbove(name: string): string[] {
	const parts = name.split("/");
	return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
}

/** What is on disk under `root`, by exact name and never through a link. Each folder is read once. */
export class Disk {
	private readonly root: string;
	private readonly folders = new Map<string, Map<string, Dirent<Buffer>>>();

	constructor(root: string) {
		this.root = root;
	}

	has(name: string): boolean {
		return this.entry(name) !== undefined;
	}

	/** A link counts as a file. */
	isFile(name: string): boolean {
		const entry = this.entry(name);
		return entry !== undefined && (entry.isFile() || entry.isSymbolicLink());
	}

	isLink(name: string): boolean {
		return this.entry(name)?.isSymbolicLink() === true;
	}

	isFolder(name: string): boolean {
		return name === "." || this.entry(name)?.isDirectory() === true;
	}

	/** All that is in `folder` at any depth, apart from folders. */
	*walk(folder: string): Generator<string> {
		for (const part of this.read(folder).keys()) {
			const name = posix.join(folder, part);
			if (this.isFolder(name)) yield* this.walk(name);
			else yield name;
		}
	}

	private entry(name: string): Dirent<Buffer> | undefined {
		return this.read(posix.dirname(name)).get(comparable(posix.basename(name)));
	}

	private read(folder: string): Map<string, Dirent<Buffer>> {
		const known = this.folders.get(folder);
		if (known) return known;
		const options = { withFileTypes: true, encoding: "buffer" } as const;
		const found = this.isFolder(folder) ? readdirSync(pathIn(this.root, folder), options) : [];
		const entries = new Map(found.map((entry) => [comparable(decodeName(entry.name)), entry]));
		this.folders.set(folder, entries);
		return entries;
	}
}

/** On macOS, git composes the accents that the disk may hold apart. */
const comparable = (name: string): string => (process.platform === "darwin" ? name.normalize() : name);

interface FileListing {
	/** Tracked or not, without those that git ignores. */
	files: string[];
	/** Those of `files` that are links. */
	links: string[];
	/** The folders that have a repository of their own, starting with `.`. */
	repositories: string[];
	/** Submodules that are not checked out. */
	emptyFolders: string[];
}

/** Lists the working tree at `root`, apart from the names that `skips` picks. */
export async function listProject(root: string, skips: (name: string) => boolean = () => false): Promise<FileListing> {
	const disk = new Disk(root);
	const listing: FileListing = { files: [], links: [], repositories: [], emptyFolders: [] };
	async function visit(repository: string): Promise<void> {
		listing.repositories.push(repository);
		const listed = splitFields(await runGit(join(root, repository), [...LIST_UNTRACKED, "--cached"]));
		for (const name of new Set(listed.map((name) => posix.join(repository, name.replace(/\/$/, ""))))) {
			if (skips(name)) continue;
			if (disk.isLink(name)) listing.links.push(name);
			if (disk.isFile(name)) listing.files.push(name);
			else if (disk.has(`${name}/.git`)) await visit(name);
			else if (disk.isFolder(name)) listing.emptyFolders.push(name);
		}
	}
	await visit(".");
	return listing;
}
