/** Gives a copy a repository that reads like the user's, and leads nowhere. */
import { existsSync } from "node:fs";
import { cp, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GLOBAL_GIT_SETTINGS } from "../tools/place.ts";
import { gitText, locate, quote, runGit, splitFields } from "./git.ts";
import { initBorrowing, type TreeStore } from "./store.ts";

/** Settings that lead back to the user's repository or out to a server, or that describe the old folder's layout. */
const UNSHARED_SETTING =
	/^(remote|remotes|branch|url|http|credential|sendemail|include|includeif|extensions|hook|maintenance)\.|^lfs\.(storage|.*url$)|^core\.(bare|worktree|repositoryformatversion|hookspath|fsmonitor|sshcommand)$/;

/** What is made anew or must stay behind. The rest, such as the index or the keys of a filter, is copied. */
const UNSHARED_FILE =
	/^(objects|refs|packed-refs|reftable|logs|hooks|modules|worktrees|branches|remotes|config.*|commondir|gitdir|locked|lfs|annex|svn|rebase-.*|sequencer|gc\..*|fsmonitor.*|pi-essentials.*|.*\.lock|(?!MERGE_)[A-Z_]+)$/;
/** Past this, a file that is not the index is some tool's cache. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** The repository's own settings, and the user's identity, which a global setting may give to that folder only. */
async function sharedSettings(source: string): Promise<string> {
	const fields = splitFields(await runGit(source, ["config", "--list", "--show-scope", "-z"]));
	let settings = "";
	for (let at = 0; at < fields.length; at += 2) {
		const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(fields[at + 1] ?? "") ?? [];
		const isOwn = fields[at] === "local" || fields[at] === "worktree";
		if (isOwn ? UNSHARED_SETTING.test(key) : !key.startsWith("user.")) continue;
		const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
		settings += `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n${name} = ${quote(value)}\n`;
	}
	return settings;
}

async function isWorthCopying(path: string): Promise<boolean> {
	const stats = await stat(path).catch(() => undefined);
	if (!stats?.isFile()) return stats?.isDirectory() ?? false;
	return stats.size <= MAX_FILE_BYTES || /index(\.\w+)?$/.test(path);
}

async function copyGitFiles(from: string, to: string, skipped: RegExp[]): Promise<void> {
	for (const name of await readdir(from)) {
		if (skipped.some((pattern) => pattern.test(name))) continue;
		const options = { recursive: true, dereference: true, preserveTimestamps: true, filter: isWorthCopying };
		await cp(join(from, name), join(to, name), options);
	}
}

/** Makes `target` a repository with the history, branches, tags, index and settings of the one at `source`. */
export async function cloneRepository(source: string, target: string): Promise<void> {
	const gitDir = join(target, ".git");
	const [location, settings, refs, branch, commit] = await Promise.all([
		locate(source),
		sharedSettings(source),
		runGit(source, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"]),
		gitText(source, ["symbolic-ref", "--quiet", "HEAD"], { mayDecline: true }),
		gitText(source, ["rev-parse", "--quiet", "--verify", "HEAD"], { mayDecline: true }),
	]);
	await initBorrowing(gitDir, location, branch ? `ref: ${branch}` : commit, settings);
	await writeFile(join(gitDir, "packed-refs"), refs);
	// In a linked worktree, the common folder's index and merge are those of another checkout.
	if (location.commonDir !== location.gitDir) {
		await copyGitFiles(location.commonDir, gitDir, [UNSHARED_FILE, /^(index|sharedindex\..*|MERGE_.*)$/]);
	}
	await copyGitFiles(location.gitDir, gitDir, [UNSHARED_FILE]);
}

/** Writes the global settings of the copy's shell: the user's, in a file that `git config --global` may change. */
export function shadowGlobalSettings(copy: string): Promise<void> {
	const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
	const usual = [join(XDG_CONFIG_HOME || "~/.config", "git/config"), "~/.gitconfig"];
	const includes = (GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : usual).map((file) => `path = ${quote(file)}\n`);
	return writeFile(join(copy, GLOBAL_GIT_SETTINGS), `[include]\n${includes.join("")}`);
}

/** Gives `store` the ignore rules that the repository at `root` has beside its `.gitignore` files. */
export async function saveIgnoreRules(root: string, store: TreeStore): Promise<void> {
	const files = await Promise.all([
		gitText(root, ["config", "--path", "core.excludesFile"], { mayDecline: true }),
		gitText(root, ["rev-parse", "--path-format=absolute", "--git-path", "info/exclude"]),
	]);
	const rules = await Promise.all(files.filter(existsSync).map((file) => readFile(file, "utf8")));
	await writeFile(join(store.path, "info/exclude"), rules.join("\n"));
}
