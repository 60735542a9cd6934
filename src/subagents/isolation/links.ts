/** Keeps the links in a copy from leading a shell to the user's files. */
import { readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { attempt } from "../../core/errors.ts";
import { followLinks, inside } from "../tools/place.ts";
import { pathIn, runGit } from "./git.ts";

/** Where a link must point from the copy: to the copy's own files if it led into the project, else where it led. */
export function linkTarget(root: string, copy: string, name: string): string {
	const link = join(root, name);
	const written = readlinkSync(link);
	if (!isAbsolute(written) && inside(copy, resolve(copy, dirname(name), written))) return written;
	const target = attempt(() => followLinks(link)) ?? written;
	return inside(root, target) ? join(copy, relative(root, target)) : target;
}

/** Mends those of the copied `links` that would lead somewhere else from the copy, and returns their new targets by name. */
export async function relink(root: string, copy: string, links: string[]): Promise<Record<string, string>> {
	const targets = links.map((name) => [name, attempt(() => linkTarget(root, copy, name)) ?? ""] as const);
	const moved = targets.filter(([name, target]) => isAbsolute(target) && target !== readlinkSync(join(copy, name)));
	for (const [name, target] of moved) {
		unlinkSync(join(copy, name));
		symlinkSync(target, join(copy, name));
		// So that the child's `git status` does not show it. Git refuses for a link that it does not track.
		const flag = ["update-index", "--assume-unchanged", "--", join(copy, name)];
		await runGit(dirname(join(copy, name)), flag).catch(() => {});
	}
	return Object.fromEntries(moved);
}

/** The names in `relinked` that the child left as they were. */
export function untouchedLinks(copy: string, relinked: Record<string, string>): string[] {
	return Object.keys(relinked).filter((name) => attempt(() => readlinkSync(join(copy, name))) === relinked[name]);
}

/** Where a link that the child made must point from the project, as the copy will be gone. */
export function targetInProject(root: string, copy: string, name: string): string {
	const target = readlinkSync(pathIn(copy, name));
	return isAbsolute(target) && inside(copy, target) ? join(root, relative(copy, target)) : target;
}
