/** Running git, and recording a working tree without touching its index. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { GIT_LOCATION } from "../tools/place.ts";
import { without } from "../tools/secrets.ts";

/** The user's hooks are not for our bookkeeping, and a warning about line endings must not stop a save. */
const SETTINGS = [`core.hooksPath=${devNull}`, "core.safecrlf=false", "core.fsmonitor=false", "core.quotePath=false"];

export type Git = (args: string[], env?: NodeJS.ProcessEnv) => Promise<string>;

export function gitIn(cwd: string, fixedEnv: NodeJS.ProcessEnv = {}): Git {
	return (args, extraEnv) =>
		new Promise((done, fail) => {
			const env = { ...without(process.env, GIT_LOCATION), ...fixedEnv, ...extraEnv };
			const all = ["-C", cwd, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
			execFile("git", all, { env, maxBuffer: 2 ** 29, windowsHide: true }, (error, stdout, stderr) => {
				if (!error) done(stdout.replace(/\n$/, ""));
				else if (error.code === "ENOENT") fail(new Error("git is not installed"));
				else fail(new Error(`git ${args[0]}: ${stderr.trim().slice(0, 1000) || error.message}`));
			});
		});
}

export const splitNames = (output: string): string[] => output.split("\0").filter(Boolean);

export const repositoryRoot = async (cwd: string): Promise<string> =>
	resolve(await gitIn(cwd)(["rev-parse", "--show-toplevel"]));

/** The id of a tree that holds every file as it is now, tracked or not, unless git ignores it. */
export async function snapshot(git: Git, gitDir: string): Promise<string> {
	const real = resolve(gitDir, "index");
	const scratch = await mkdtemp(join(tmpdir(), "pi-essentials-index-"));
	const env = { GIT_INDEX_FILE: join(scratch, "index") };
	try {
		// With a newer time on the index, git would miss a file that was changed in the second it was staged.
		if (existsSync(real)) await cp(real, env.GIT_INDEX_FILE, { preserveTimestamps: true });
		await git(["add", "--all"], env);
		return await git(["write-tree"], env);
	} finally {
		await rm(scratch, { recursive: true, force: true });
	}
}

/** `--whitespace`, because the user's `apply.whitespace` could alter or refuse the patch. */
export const applyPatch = (git: Git, patch: string, ...flags: string[]): Promise<string> =>
	git(["apply", "--whitespace=nowarn", ...flags, patch]);

export const isApplied = (git: Git, patch: string): Promise<boolean> =>
	applyPatch(git, patch, "--check", "--reverse").then(
		() => true,
		() => false,
	);
