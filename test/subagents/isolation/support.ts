/** Real repositories and copies of them, without Pi. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Copy } from "../../../src/subagents/isolation/copy.ts";

export const GIT_CONFIG = `[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main
[protocol "file"]\nallow = always\n[gc]\nauto = 0\n`;

export const sh = (cwd: string, script: string, env = process.env) =>
	execFileSync("bash", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" });

export function writeFiles(root: string, files: Record<string, string | Buffer>) {
	for (const [name, content] of Object.entries(files)) {
		fs.mkdirSync(dirname(join(root, name)), { recursive: true });
		fs.writeFileSync(join(root, name), content);
	}
}

/** A home of its own with a project in it, whose `files` are committed. `script` then runs there. */
export function project(files: Record<string, string | Buffer> = {}, script = "") {
	const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "iso é-")));
	onTestFinished(() => fs.rmSync(home, { recursive: true, force: true }));
	vi.stubEnv("HOME", home);
	vi.stubEnv("XDG_CONFIG_HOME", join(home, ".config"));
	vi.stubEnv("PI_CODING_AGENT_DIR", join(home, "agent"));
	const root = join(home, "project");
	fs.mkdirSync(root);
	fs.writeFileSync(join(home, ".gitconfig"), GIT_CONFIG);
	writeFiles(root, files);
	sh(root, `git init -q; git add -A; git commit -q --allow-empty -m start\n${script}`);
	return root;
}

const shell = { maybeSandboxed: false, run: async (command: string, cwd: string) => void sh(cwd, command) };

export async function openCopy(cwd: string, options = {}) {
	const all = { task: "The task", hasShell: true, shell, withheld: [], ...options };
	const copy = await Copy.open({ cwd }, all, new AbortController().signal);
	await copy.place.copy.ready(true);
	return copy;
}

/** What a child leaves that runs `script` in a copy of `cwd`, with what the script printed. */
export async function work(cwd: string, script: string, options = {}) {
	const copy = await openCopy(cwd, options);
	const told = await copy.introduce("");
	const output = sh(copy.place.cwd, script);
	const saved = await copy.close();
	return { ...saved, patch: saved.patch as string, output, told };
}

/** Every folder, every file's permissions and bytes, and every link's target. `.git` is left out unless asked for. */
export function everything(root: string, { git = false, folders = true } = {}) {
	const found: Record<string, string> = {};
	function visit(path: Buffer, name: string) {
		const stats = fs.lstatSync(path);
		if (stats.isSymbolicLink()) found[name] = `-> ${fs.readlinkSync(path)}`;
		else if (stats.isFile()) found[name] = `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(path, "latin1")}`;
		if (!stats.isDirectory()) return;
		if (folders) found[`${name}/`] = "";
		for (const part of fs.readdirSync(path, "buffer")) {
			if (git || `${part}` !== ".git")
				visit(Buffer.concat([path, Buffer.from("/"), part]), `${name}/${part.toString("latin1")}`);
		}
	}
	visit(Buffer.from(root), ".");
	return found;
}

export const read = (root: string, name: string) => fs.readFileSync(join(root, name), "utf8");
export const numbered = (count: number) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");
