/** What a child is told of its copy. */
import type { Conflict } from "./merge.ts";

export function describeCopy(
	project: string,
	{ hasShell, setup, withheld }: { hasShell: boolean; setup?: string; withheld: string[] },
): string[] {
	const there = ["the user's files, uncommitted ones included", "those that .worktreeinclude names"];
	if (hasShell) there.push("node_modules", "the git history, without remotes or stash");
	const lines = [
		"You work in a private copy of the project, and your changes, committed or not, go back as a patch.",
		`Use relative paths. A path into ${project}, in a command too, is taken as the same path in your copy.`,
		`The copy has ${there.join("; ")}. Other files that git ignores, such as build output, are not there.`,
		"What you change in node_modules or in the files that .worktreeinclude names does not go back.",
	];
	if (hasShell) {
		lines.push("Keep the user's uncommitted work: what git stash, reset or clean removes here, your patch removes.");
	}
	if (setup) lines.push("The project's setup command has run in it.");
	if (withheld.length > 0) {
		lines.push(`You go without these tools, which would not act on the copy: ${withheld.join(", ")}.`);
	}
	return lines;
}

/** It names the files only, as the gates decide what the child may read of them. */
export function askToSettle(conflicts: Conflict[], patch: string): string {
	return [
		"Your earlier changes are merged with the user's files as they are now. Settle these conflicts, and remove their markers.",
		`Where a file has no markers, your own version is in ${patch}.`,
		...conflicts.map(({ path, reason }) => `- ${path}: ${reason}`.toWellFormed()),
	].join("\n");
}
