/** Reads what Pi's `grep`, `find` and `ls` found. They give it only as text, in a form that Pi does not promise. */

const NOTICE = /\n\n\[[^\n]*\]$/;
const NOTHING = /^(No matches found|No files found matching pattern|\(empty directory\))$/;

export const foundNothing = (output: string): boolean => NOTHING.test(output);

/** The lines that were found, apart from the notice of a limit that can follow them. */
export function splitLookupOutput(output: string): { lines: string[]; notices: string[] } {
	const notices = NOTICE.exec(output)?.map((notice) => notice.trim()) ?? [];
	return { lines: output.replace(NOTICE, "").split("\n"), notices };
}

/** The files that a line such as `a.ts:3: text` or `a.ts-2- text` could be from, as a name can hold those signs too. */
export function possibleFilesOf(grepLine: string): string[] {
	return Array.from(grepLine.matchAll(/:\d+: |-\d+- /g), ({ index }) => grepLine.slice(0, index));
}
