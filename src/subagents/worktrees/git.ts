/** Running git, and recording a working tree byte for byte without touching its index. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { appendFile, cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { GIT_LOCATION } from "../tools/place.ts";
import { without } from "../tools/secrets.ts";

/** The user's hooks are not for our bookkeeping, and a warning about line endings must not stop a save. */
const SETTINGS = [`core.hooksPath=${devNull}`, "core.safecrlf=false", "core.fsmonitor=false", "core.quotePath=false"];

export const REREAD_FILES = ["add", "--renormalize", "--update"];

export type Git = (args: string[], env?: NodeJS.ProcessEnv) => Promise<string>;

function run(cwd: string, args: string[], extraEnv: NodeJS.ProcessEnv): Promise<Buffer> {
	return new Promise((done, fail) => {
		const env = { ...without(process.env, GIT_LOCATION), ...extraEnv };
		const all = ["-C", cwd, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
		const options = { env, encoding: "buffer", maxBuffer: 2 ** 29, windowsHide: true } as const;
		execFile("git", all, options, (error, stdout, stderr) => {
			if (!error) done(stdout);
			else if (error.code === "ENOENT") fail(new Error("git is not installed"));
			else fail(new Error(`git ${args[0]}: ${stderr.toString().trim().slice(0, 1000) || error.message}`));
		});
	});
}

export function gitIn(cwd: string, fixedEnv: NodeJS.ProcessEnv = {}): Git {
	return async (args, env) => (await run(cwd, args, { ...fixedEnv, ...env })).toString().replace(/\n$/, "");
}

export const splitNames = (output: string): string[] => output.split("\0").filter(Boolean);

export const repositoryRoot = async (cwd: string): Promise<string> =>
	resolve(await gitIn(cwd)(["rev-parse", "--show-toplevel"]));

export const gitDirOf = (cwd: string): Promise<string> => gitIn(cwd)(["rev-parse", "--absolute-git-dir"]);

/** Git for one checkout, named outright, so that it works even if a child removed the `.git` file. */
export const gitAt = (root: string, gitDir: string): Git => gitIn(root, { GIT_DIR: gitDir, GIT_WORK_TREE: root });

/**
 * The patch between two trees, as bytes, since files need not be UTF-8. Git must not write it with `--output`: on a full
 * disk that leaves a short file and reports success.
 */
export const patchBetween = (root: string, gitDir: string, from: string, to: string): Promise<Buffer> =>
	run(root, ["diff-tree", "-r", "--patch", "--binary", from, to], { GIT_DIR: gitDir, GIT_WORK_TREE: root });

async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
	const folder = await mkdtemp(join(tmpdir(), "pi-essentials-git-"));
	try {
		return await work(folder);
	} finally {
		await rm(folder, { recursive: true, force: true });
	}
}

/**
 * Gives `work` a {@link gitAt} that leaves line endings as they are. Only the repository's `info/attributes` outranks
 * `.gitattributes`, so this git reads a copy of the repository's settings with one more rule there.
 */
export async function verbatim<T>(git: Git, work: (git: Git) => Promise<T>): Promise<T> {
	const common = await git(["rev-parse", "--git-common-dir"]);
	return inScratch(async (copy) => {
		for (const folder of ["refs", "info"]) await mkdir(join(copy, folder));
		for (const file of ["config", "info/exclude", "info/attributes"]) {
			if (existsSync(join(common, file))) await writeFile(join(copy, file), await readFile(join(common, file)));
		}
		await appendFile(join(copy, "info/attributes"), "\n* -text\n");
		const redirect = { GIT_COMMON_DIR: copy, GIT_OBJECT_DIRECTORY: join(common, "objects") };
		return work((args, env) => git(args, { ...redirect, ...env }));
	});
}

/** Where nothing does, a snapshot need not read every file. */
async function convertsLineEndings(git: Git, env: NodeJS.ProcessEnv): Promise<boolean> {
	const [autocrlf, withRules] = await Promise.all([
		git(["config", "--default=false", "core.autocrlf"]),
		git(["ls-files", "--", ":(exclude,attr:!text !eol !crlf)"], env),
	]);
	return autocrlf !== "false" || withRules !== "";
}

/**
 * The ids of two trees that hold every file as it is now, tracked or not: as a commit would, and with its own line
 * endings. Files that git ignores are left out.
 */
export function snapshot(git: Git, gitDir: string): Promise<{ usual: string; exact: string }> {
	return inScratch(async (scratch) => {
		const real = resolve(gitDir, "index");
		const env = { GIT_INDEX_FILE: join(scratch, "index") };
		// With a newer time on the index, git would miss a file that was changed in the second it was staged.
		if (existsSync(real)) await cp(real, env.GIT_INDEX_FILE, { preserveTimestamps: true });
		const sparse = existsSync(join(gitDir, "info/sparse-checkout")) ? ["--sparse"] : [];
		await git(["add", "--all", ...sparse], env);
		const [usual, converts] = await Promise.all([git(["write-tree"], env), convertsLineEndings(git, env)]);
		if (!converts) return { usual, exact: usual };
		await verbatim(git, (exact) => exact(REREAD_FILES, env));
		return { usual, exact: await git(["write-tree"], env) };
	});
}

/** `--whitespace`, because the user's `apply.whitespace` could alter or refuse the patch. */
export const applyPatch = (git: Git, patch: string, ...flags: string[]): Promise<string> =>
	verbatim(git, (exact) => exact(["apply", "--whitespace=nowarn", ...flags, patch]));

export const isApplied = (git: Git, patch: string): Promise<boolean> =>
	applyPatch(git, patch, "--check", "--reverse").then(
		() => true,
		() => false,
	);
