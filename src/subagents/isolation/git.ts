/** Runs git, and carries file names to and from it without loss. */
import { isUtf8 } from "node:buffer";
import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { GIT_LOCATION } from "../tools/place.ts";

const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;
/** A byte that is not UTF-8 is kept as this plus its value: a lone surrogate, which no real name holds. */
const RAW_BYTE = 0xdc00;

export interface GitOptions {
	env?: NodeJS.ProcessEnv;
	input?: Buffer;
	/** Exit code 1 is an answer, as it is from `merge-tree` and `config`. */
	mayDecline?: boolean;
}

export function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
	const inherited = Object.entries(process.env).filter(([name]) => !GIT_LOCATION.includes(name));
	const env = { ...Object.fromEntries(inherited), ...options.env };
	const command = ["-C", cwd, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", ...args];
	const settings = { env, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true } as const;
	return new Promise((done, fail) => {
		const git = execFile("git", command, settings, (error, stdout, stderr) => {
			if (!error || (error.code === 1 && options.mayDecline)) done(stdout);
			else if (error.code === "ENOENT") fail(new Error("git is not installed"));
			else if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") fail(new Error("the changes are over 512 MB"));
			else fail(new Error(`git ${args[0]}: ${stderr.toString().trim().slice(0, 1000) || error.message}`));
		});
		// Git may exit before it has read its input, and its exit code tells why.
		git.stdin?.on("error", () => {}).end(options.input);
	});
}

/** Git's output as text, without the last line break. */
export async function gitText(cwd: string, args: string[], options?: GitOptions): Promise<string> {
	return (await runGit(cwd, args, options)).toString().replace(/\n$/, "");
}

/** A repository's folders and object format. In a linked worktree, `commonDir` is the git folder of the main one. */
export interface Location {
	root: string;
	gitDir: string;
	commonDir: string;
	format: string;
}

export async function locate(cwd: string): Promise<Location> {
	const questions = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
	const answers = await gitText(cwd, ["rev-parse", "--path-format=absolute", ...questions]);
	const [root = "", gitDir = "", commonDir = "", format = ""] = answers.split("\n");
	return { root: resolve(root), gitDir: resolve(gitDir), commonDir: resolve(commonDir), format };
}

export function decodeName(bytes: Buffer): string {
	if (isUtf8(bytes)) return bytes.toString();
	const decodePart = (part: string): string => {
		const raw = Buffer.from(part, "latin1");
		if (isUtf8(raw)) return raw.toString();
		return String.fromCharCode(...Array.from(raw, (byte) => (byte < 0x80 ? byte : RAW_BYTE + byte)));
	};
	// Part by part, so that a folder has the same name in every path.
	return bytes.toString("latin1").replace(/[^\0/]+/g, decodePart);
}

export function encodeName(text: string): Buffer {
	if (text.isWellFormed()) return Buffer.from(text);
	const encode = (character: string): Buffer =>
		character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) - RAW_BYTE);
	return Buffer.concat(Array.from(text, encode));
}

/** A name or value as git reads it in a config file or a stream of commands. */
export const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** The fields of git's `-z` output. */
export const splitFields = (output: Buffer): string[] => decodeName(output).split("\0").filter(Boolean);

/** The path of a name from git, for `node:fs`. */
export const pathIn = (root: string, name: string): Buffer => encodeName(join(root, name));
