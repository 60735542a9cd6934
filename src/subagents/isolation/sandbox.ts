/** Asks a sandboxed shell what it may do. Its rules go by path, so they know nothing of a copy. */
import { readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { curableError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { shellQuote } from "../../core/quoting.ts";
import { errorMessage, safeLine, shorten } from "../../core/text.ts";
import type { OwnShell } from "../tools/shell.ts";
import { encodeName, splitFields } from "./git.ts";

export async function checkWritable(shell: OwnShell, copy: string, signal: AbortSignal): Promise<void> {
	const probe = join(copy, ".pi-probe");
	let cause = "what it writes there is lost";
	await shell.run(": > .pi-probe", copy, signal).catch((error) => {
		cause = shorten(safeLine(errorMessage(error)), 200);
	});
	await rm(probe).catch(() => {
		throw curableError(
			`The shell cannot write in ${displayPath(dirname(copy))}, where copies are made (${cause}).`,
			"set subagents.copyFolder to a folder that the sandbox allows, such as /tmp",
		);
	});
}

/** Those of the project's `files` that the shell cannot read, which a copy must not show it. */
export async function hiddenFiles(
	shell: OwnShell,
	{ root, copy, files }: { root: string; copy: string; files: string[] },
	signal: AbortSignal,
): Promise<Set<string>> {
	const [question, answer] = [join(copy, ".pi-files"), join(copy, ".pi-hidden")];
	await writeFile(question, encodeName(files.map((name) => `${name}\0`).join("")));
	const isVisible = '[ -L "./$f" ] || [ -d "./$f" ] || { [ -f "./$f" ] && [ -r "./$f" ]; }';
	const loop = `while IFS= read -r -d '' f; do ${isVisible} || printf '%s\\0' "$f"; done`;
	await shell.run(`${loop} < ${shellQuote(question)} > ${shellQuote(answer)}`, root, signal);
	const hidden = new Set(splitFields(await readFile(answer)));
	await Promise.all([rm(question), rm(answer)]);
	return hidden;
}
