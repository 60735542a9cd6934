/** Git projects for isolated children to work in. */
import { execFileSync } from "node:child_process";
import type { Sandbox } from "../test/harness/sandbox.ts";
import { upTo } from "./measure.ts";

export const git = (cwd: string, ...args: string[]) =>
	execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@localhost", ...args], { cwd, stdio: "pipe" });

export const sourcePath = (file: number) => `src/part${file % 100}/file${file}.ts`;

/** A shell command that changes the first `count` source files. */
export const editSources = (count: number) =>
	`sed -i.old 1d ${upTo(count).map(sourcePath).join(" ")} && rm src/*/*.old`;

/** Adds `count` source files of 4 KB to the sandbox's project, and commits all that it holds but `node_modules`. */
export function commitProject({ cwd, write }: Sandbox, count: number): void {
	const code = (file: number) => upTo(100).map((line) => `export const value${line} = compute(${file}, ${line});\n`);
	for (const file of upTo(count)) write(sourcePath(file), code(file).join(""));
	write(".gitignore", "node_modules/\n");
	git(cwd, "init", "-q");
	git(cwd, "add", "-A");
	git(cwd, "-c", "gc.auto=0", "commit", "-qm", "Start");
	git(cwd, "gc", "-q");
}
