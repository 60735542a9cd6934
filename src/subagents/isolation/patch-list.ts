/** The saved patches of one project, from every session. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { statePath } from "../../core/files.ts";
import { inside } from "../tools/place.ts";
import { locate, runGit } from "./git.ts";
import { type PatchRecord, type PatchState, parseCounts, patchState, projectOf, recordOf } from "./patches.ts";

export interface ListedPatch extends Pick<PatchRecord, "task"> {
	files: string[];
	patch: string;
	savedAt: Date;
	state: PatchState;
}

async function describe(patch: string, root: string): Promise<Omit<ListedPatch, "savedAt">> {
	const state = patchState(patch, root);
	const { base, task, changes } = recordOf(patch).read();
	const counts = base ? changes : await runGit(root, ["apply", "--numstat", "-z", patch]).then(parseCounts, () => []);
	// A file that became a link is in a patch twice.
	return { patch, state, task, files: [...new Set(counts.map(({ path }) => path))] };
}

/** The newest `most`, apart from those known to be for a project other than the one around `cwd`. */
export async function listPatches(cwd: string, most: number): Promise<ListedPatch[]> {
	const folder = statePath("patches");
	const { root } = await locate(cwd).catch(() => ({ root: cwd }));
	const newest = (existsSync(folder) ? readdirSync(folder) : [])
		.filter((file) => file.endsWith(".patch"))
		.map((file) => statePath("patches", file))
		.filter((patch) => inside(root, projectOf(patch, root)))
		.map((patch) => ({ patch, savedAt: statSync(patch).mtime }))
		.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime())
		.slice(0, most);
	return Promise.all(newest.map(async ({ patch, savedAt }) => ({ ...(await describe(patch, root)), savedAt })));
}
