/** Points a child's tool calls at its own directory. The parent's tools would use the parent's. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

export interface Place {
	cwd: string;
	/** In a worktree: its root, the roots of the trees that it stands in for, and the files that `write` made in it. */
	worktree?: { path: string; origins: string[]; written: Set<string> };
}

export const FILE_TOOLS = ["read", "grep", "find", "ls", "edit", "write"];

export function inside(root: string, path: string): boolean {
	const rest = relative(root, path);
	return !isAbsolute(rest) && rest.split(sep)[0] !== "..";
}

/** An absolute path. One into the user's tree, as tasks often quote, goes to the same file in the worktree. */
export function placePath(tool: string, written: string, { cwd, worktree }: Place): string {
	const expanded = written.startsWith("file://") ? fileURLToPath(written) : written.replace(/^~(?=$|[\\/])/, homedir);
	const path = resolve(cwd, expanded);
	const origin = worktree?.origins.find((root) => inside(root, path));
	if (!worktree || !origin || inside(worktree.path, path)) return path;
	const copy = join(worktree.path, relative(origin, path));
	// Ignored files, such as dependencies, have no copy and can be read where they are.
	return tool === "edit" || tool === "write" || existsSync(copy) ? copy : path;
}

/** One word for a POSIX shell. */
export function shellQuote(text: string): string {
	return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One word for PowerShell, which also takes curly quotes as quotes. */
export function powerShellQuote(text: string): string {
	return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** These would aim git at the user's repository or index from any directory. */
export const GIT_LOCATION = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
