/** Reads a patch that has no record or pack beside it, as those that version 0.1 saved. */
import { join } from "node:path";
import { errorMessage } from "../../core/text.ts";
import { encodeName, runGit, splitFields } from "./git.ts";
import { Disk } from "./listing.ts";
import { parseCounts } from "./patches.ts";
import type { Files, TreeStore } from "./store.ts";

const CONVERSIONS = ["filter", "ident", "working-tree-encoding"];

const succeeds = (work: Promise<unknown>): Promise<boolean> => work.then(Boolean, () => false);

/** Version 0.1 stored what a commit would, such as an LFS pointer. This puts the real content in its place. */
export async function smudge(store: TreeStore, root: string, files: Files): Promise<void> {
	const input = encodeName([...files.keys()].map((name) => `${name}\0`).join(""));
	const answers = splitFields(await runGit(root, ["check-attr", "-z", "--stdin", ...CONVERSIONS], { input }));
	// Each answer is a path, an attribute and its value.
	const converted = new Set(answers.filter((_, at) => at % 3 === 0 && answers[at + 2] !== "unspecified"));
	const env = { GIT_OBJECT_DIRECTORY: join(store.path, "objects") };
	for (const [path, entry] of files) {
		if (!converted.has(path)) continue;
		const content = await runGit(root, ["cat-file", "--filters", `--path=${path}`, entry.id], { env });
		files.set(path, { ...entry, id: await store.add(content) });
	}
}

/** The files that the patch touches, before and after it. */
export async function readBarePatch(store: TreeStore, root: string, patch: string): Promise<[Files, Files]> {
	const apply = (index: string, ...flags: string[]): Promise<Buffer> =>
		store.git(["apply", "--whitespace=nowarn", ...flags, patch], { root, index });
	const current = store.newIndex();
	const names = parseCounts(await apply(current, "--numstat", "-z")).map(({ path }) => path);
	const disk = new Disk(root);
	const present = names.filter((name) => disk.isFile(name));
	await store.record(root, present, current);

	// The patch names the files that it started from, which the project's repository keeps for some weeks.
	const original = store.newIndex();
	const hasOriginal = await succeeds(apply(current, `--build-fake-ancestor=${original}`));
	if (!hasOriginal && (await succeeds(apply(current, "--cached", "--check", "--reverse")))) {
		return [new Map(), new Map()];
	}
	const index = hasOriginal ? original : current;
	const before = await store.files(await store.treeOf(index));
	await apply(index, "--cached").catch((error) => {
		throw new Error(`${patch} no longer fits the files, and nothing was changed. ${errorMessage(error)}`);
	});
	const after = await store.files(await store.treeOf(index));
	if (hasOriginal) await smudge(store, root, before);
	await smudge(store, root, after);
	return [before, after];
}
