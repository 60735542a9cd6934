/** Reads a patch that has no record or pack beside it, as those that version 0.1 saved. */
import { join } from "node:path";
import { errorMessage } from "../../core/text.ts";
import { encodeName, runGit, splitFields } from "./git.ts";
import { Disk } from "./listing.ts";
import { parseCounts } from "./patches.ts";
import type { Files, TreeStore } from "./store.ts";

const succeeds = (work: Promise<unknown>): Promise<boolean> => work.then(Boolean, () => false);

/** Such a patch holds what a commit would, such as an LFS pointer. This puts the real content in its place. */
async function smudge(store: TreeStore, root: string, files: Files): Promise<void> {
	const input = encodeName([...files.keys()].map((name) => `${name}\0`).join(""));
	const answers = splitFields(await runGit(root, ["check-attr", "-z", "--stdin", "filter"], { input }));
	const env = { GIT_OBJECT_DIRECTORY: join(store.path, "objects") };
	for (const [index, [path, entry]] of [...files].entries()) {
		if (answers[3 * index + 2] === "unspecified") continue;
		const content = await runGit(root, ["cat-file", "--filters", `--path=${path}`, entry.id], { env });
		const id = await store.git(["hash-object", "-w", "--stdin"], { input: content });
		files.set(path, { ...entry, id: id.toString().trim() });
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
