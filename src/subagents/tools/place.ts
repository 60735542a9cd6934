/**
 * Where a child works, and how its paths get there. Gates judge a path as the project's, and the tool then gets the
 * same file in the child's copy.
 */
import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "../../core/errors.ts";

export interface Place {
	cwd: string;
	copy?: CopyPlace;
}

/** An isolated child's copy of a project. Every path here is real: it holds no link. */
export interface CopyPlace {
	path: string;
	/** The root of the user's project. */
	project: string;
	/** The trees that it stands in for: the project, and the copies of the children above this one. */
	origins: string[];
	/** What the child is told of it. */
	briefing: string[];
	/** The files that `write` made in it. */
	written: Set<string>;
	/** Whether the file or folder was never copied, as opposed to deleted by the child. */
	lacks(name: string): boolean;
	/** Resolves when the files are there, and for a shell, the dependencies too. */
	ready(forShell: boolean): Promise<void>;
	/** What came up while it was made, for the child's next result. */
	readonly notes: string[];
}

export const LOOKUPS = ["grep", "find", "ls"];
export const WRITERS = ["edit", "write"];
export const SHELLS = ["bash", "powershell"];
export const FILE_TOOLS = ["read", ...LOOKUPS, ...WRITERS];

/** These would aim git at the user's repository or index from any directory. */
export const GIT_LOCATION = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/** The file in a copy that stands in for the user's `~/.gitconfig`. */
export const GLOBAL_GIT_SETTINGS = ".git/config.global";

const MAX_LINKS = 40;

export function inside(root: string, path: string): boolean {
	const rest = relative(root, path);
	return !isAbsolute(rest) && rest.split(sep)[0] !== "..";
}

/** The absolute path that a file tool makes of `written`. */
export function absolutePath(written: string, cwd: string): string {
	if (written.startsWith("file://")) return fileURLToPath(written);
	const expanded = written.replace(/^~(?=$|[\\/])/, homedir);
	// On Windows, Pi takes Git Bash's `/c/x` for `C:\x`.
	const native = process.platform === "win32" && expanded.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/");
	return resolve(cwd, native || expanded);
}

function rootOf(path: string, copy: CopyPlace | undefined): string | undefined {
	return copy && [copy.path, ...copy.origins].find((root) => inside(root, path));
}

/** The user's own path for one in a copy. */
export function inProject(path: string, copy: CopyPlace | undefined): string {
	const root = rootOf(path, copy);
	return root && copy ? join(copy.project, relative(root, path)) : path;
}

/** Where `path` leads, whether or not it exists. With a copy, every way into the project leads there instead. */
export function followLinks(path: string, copy?: CopyPlace, linksLeft = MAX_LINKS): string {
	const root = rootOf(path, copy);
	const parts = relative(root ?? parse(path).root, path).split(sep);
	let reached = root && copy ? copy.path : parse(path).root;
	for (const [index, part] of parts.entries()) {
		const next = join(reached, part);
		const target = attempt(() => readlinkSync(next));
		if (target !== undefined) {
			if (linksLeft === 0) throw new Error(`${path} leads through too many links.`);
			const onward = resolve(inProject(dirname(next), copy), target, ...parts.slice(index + 1));
			return followLinks(onward, copy, linksLeft - 1);
		}
		// The real path has the disk's own spelling, where case does not matter.
		reached = attempt(() => realpathSync.native(next)) ?? next;
		if (copy?.origins.includes(reached)) reached = copy.path;
	}
	return reached;
}

/** The path that the parent would write for the file that the child means. */
export function pathForGates(written: string, { cwd, copy }: Place, parentCwd: string): string {
	let meant = inProject(absolutePath(written, inProject(cwd, copy)), copy);
	// Gates cannot follow a link that is only in the copy.
	const reached = inProject(followLinks(meant, copy), copy);
	if (reached !== followLinks(meant)) meant = reached;
	const base = followLinks(parentCwd);
	if ([parentCwd, base].some((from) => absolutePath(written, from) === meant)) return written;
	return inside(base, meant) ? relative(base, meant).replace(/^~/, "./~") || "." : meant;
}

/** The path that `tool` must use for the project's `path`. What was never copied is read where it is. */
export function pathInCopy(tool: string, path: string, copy: CopyPlace): string {
	const reached = followLinks(path, copy);
	if (!inside(copy.path, reached)) return reached;
	if (tool === "write") copy.written.add(reached);
	const neverCopied = !existsSync(reached) && copy.lacks(relative(copy.path, reached).replaceAll(sep, "/"));
	return neverCopied && !WRITERS.includes(tool) && existsSync(path) ? path : reached;
}
