/**
 * A private git repository that records, compares and merges files byte for byte. It borrows the project's objects and
 * nothing else, so no filter, hook or line-ending rule runs, and nothing is written to the project's repository.
 */
import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { encodeName, type GitOptions, type Location, quote, runGit, splitFields } from "./git.ts";

/** Git's id of a file's content, and its mode: `100644`, `100755` or {@link LINK}. */
export interface TreeEntry {
	mode: string;
	id: string;
}
export type Files = Map<string, TreeEntry>;

/** A side is absent where there is no such file. */
export interface Change {
	path: string;
	before?: TreeEntry;
	after?: TreeEntry;
}

/** Two trees, by id. */
export interface TreePair {
	base: string;
	result: string;
}

export const LINK = "120000";
const NO_FILE = "000000";
const SUBMODULE = "160000";
const VERBATIM = "* -text -filter -ident -working-tree-encoding !diff !conflict-marker-size\n";
const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
const SETTINGS = `[core]
compression = 1
fsync = none
fileMode = ${process.platform !== "win32"}
symlinks = ${process.platform !== "win32"}
precomposeUnicode = true
longPaths = true
[fastImport]
unpackLimit = 0
[merge]
directoryRenames = false
[pack]
window = 0
`;

export function changesBetween(from: Files, to: Files): Change[] {
	return [...new Set([...from.keys(), ...to.keys()])]
		.sort()
		.map((path) => ({ path, before: from.get(path), after: to.get(path) }))
		.filter(({ before, after }) => before?.id !== after?.id || before?.mode !== after?.mode);
}

/** Makes an empty repository in `gitDir` that reads the objects of `source`. */
export async function initBorrowing(gitDir: string, source: Location, head: string, settings: string): Promise<void> {
	const layout = `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${source.format}\n`;
	const files = {
		HEAD: `${head}\n`,
		config: (source.format === "sha1" ? "" : layout) + settings,
		"objects/info/alternates": `${join(source.commonDir, "objects")}\n`,
	};
	await mkdir(gitDir, { recursive: true, mode: 0o700 });
	await Promise.all(["refs", "info", "objects/info"].map((name) => mkdir(join(gitDir, name), { recursive: true })));
	await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(gitDir, name), text)));
}

export class TreeStore {
	readonly path: string;

	constructor(path: string) {
		this.path = path;
	}

	static async create(path: string, project: Location): Promise<TreeStore> {
		await initBorrowing(path, project, "ref: refs/heads/base", SETTINGS);
		await writeFile(join(path, "info/attributes"), VERBATIM);
		return new TreeStore(path);
	}

	/** Gives `work` a store that is deleted afterwards. */
	static async temporary<T>(project: Location, work: (store: TreeStore) => Promise<T>): Promise<T> {
		const path = await mkdtemp(join(tmpdir(), "pi-essentials-git-"));
		try {
			return await work(await TreeStore.create(path, project));
		} finally {
			await rm(path, { recursive: true, force: true }).catch(() => {});
		}
	}

	/** Runs git on the files in `root`. */
	git(args: string[], options: GitOptions & { root?: string; index?: string } = {}): Promise<Buffer> {
		const { root = this.path, index = this.newIndex() } = options;
		const env = { ...NO_USER_CONFIG, GIT_DIR: this.path, GIT_WORK_TREE: root, GIT_INDEX_FILE: index };
		return runGit(root, args, { ...options, env });
	}

	newIndex(): string {
		return join(this.path, `index-${randomUUID()}`);
	}

	async treeOf(index: string): Promise<string> {
		return (await this.git(["write-tree"], { index })).toString().trim();
	}

	/** Stores the named files of `root` as they are now, and returns their tree. */
	async record(root: string, names: string[], index = this.newIndex()): Promise<string> {
		const input = encodeName(names.map((name) => `${name}\0`).join(""));
		await this.git(["update-index", "--add", "--remove", "-z", "--stdin"], { root, index, input });
		return this.treeOf(index);
	}

	/** Stores `content`, and returns its id. */
	async add(content: Buffer): Promise<string> {
		return (await this.git(["hash-object", "-w", "--stdin"], { input: content })).toString().trim();
	}

	async checkOut(tree: string, root: string): Promise<void> {
		await this.git(["read-tree", "--reset", "-u", tree], { root });
	}

	async files(tree: string): Promise<Files> {
		const files: Files = new Map();
		for (const line of splitFields(await this.git(["ls-tree", "-r", "-z", tree]))) {
			const [mode = "", , id = ""] = line.split(/[ \t]/, 3);
			if (mode !== SUBMODULE) files.set(line.slice(line.indexOf("\t") + 1), { mode, id });
		}
		return files;
	}

	async changes({ base, result }: TreePair): Promise<Change[]> {
		const fields = splitFields(await this.git(["diff-tree", "-r", "-z", base, result]));
		const entry = (mode = "", id = ""): TreeEntry | undefined => (mode === NO_FILE ? undefined : { mode, id });
		const changes: Change[] = [];
		for (let at = 0; at < fields.length; at += 2) {
			const [oldMode, newMode, oldId, newId] = fields[at]?.slice(1).split(" ") ?? [];
			changes.push({ path: fields[at + 1] ?? "", before: entry(oldMode, oldId), after: entry(newMode, newId) });
		}
		return changes;
	}

	/** Makes a branch of each set of files, and returns their trees. The first is the parent of the others. */
	async commit(branches: Record<string, Files>, newContents: Iterable<Buffer> = []): Promise<string[]> {
		const blobs = [...newContents].flatMap((content) => [Buffer.from(`blob\ndata ${content.length}\n`), content]);
		const commits = Object.entries(branches).flatMap(([branch, files], index) => [
			`commit refs/heads/${branch}\nmark :${index + 1}\ncommitter pi <pi> 0 +0000\ndata 0\n`,
			...(index > 0 ? ["from :1", "deleteall"] : []),
			...Array.from(files, ([path, { mode, id }]) => `M ${mode} ${id} ${quote(path)}`),
			`\nls :${index + 1} ""`,
		]);
		const input = Buffer.concat([...blobs, encodeName(`${commits.join("\n")}\n`)]);
		const output = await this.git(["fast-import", "--quiet", "--force"], { input });
		return output.toString().match(/(?<=tree )\w+/g) ?? [];
	}

	/** The content of both sides of each change, by id. */
	async read(changes: Change[]): Promise<Map<string, Buffer>> {
		const ids = idsOf(changes);
		const output = await this.git(["cat-file", "--batch"], { input: lines(ids) });
		const contents = new Map<string, Buffer>();
		let at = 0;
		for (const id of ids) {
			const start = output.indexOf("\n", at) + 1;
			const size = Number(output.toString("latin1", at, start).split(" ")[2]);
			if (Number.isNaN(size)) throw new Error(`git has lost the object ${id}`);
			contents.set(id, output.subarray(start, start + size));
			at = start + size + 1;
		}
		return contents;
	}

	/** A git pack with all that merging the span needs: both trees, and both sides of each changed file. */
	async pack({ base, result }: TreePair, changes: Change[]): Promise<Buffer> {
		const trees = await this.git(["rev-list", "--objects", "--no-object-names", "--filter=blob:none", base, result]);
		return this.git(["pack-objects", "--quiet", "--stdout"], { input: Buffer.concat([trees, lines(idsOf(changes))]) });
	}

	/** A git pack with the whole of both trees, for a span of few files. */
	packWhole({ base, result }: TreePair): Promise<Buffer> {
		return this.git(["pack-objects", "--quiet", "--stdout", "--revs"], { input: lines([base, result]) });
	}

	async unpack(file: string): Promise<void> {
		await this.git(["index-pack", "--stdin"], { input: await readFile(file) });
	}
}

const idsOf = (changes: Change[]): string[] => [
	...new Set(changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat())),
];
const lines = (items: string[]): Buffer => Buffer.from(items.map((item) => `${item}\n`).join(""));
