/** Moves the paths in a command between the project and a copy. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { attempt } from "../../core/errors.ts";
import { shellQuote } from "../../core/quoting.ts";
import { type CopyPlace, followLinks, inside } from "./place.ts";

/** A here-document in three parts, a comment, or one quoted or bare piece of a word. */
const PIECE =
	/(?<!<)(<<-?\s*['"\\]?(\w+)['"]?)(.*)(\n[\s\S]*?^\t*\2$)|(?<=^|\s)#.*|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|(?:\\.|[^\s'"\\;&|<>()=`])+/gm;
/** What comes before a script in quotes, as in `bash -lc '…'`. */
const INNER_SHELL = /\b(ba|z|da)?sh( -\w+)* -\w*c +$/;
const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/|$)/;
/** What comes before a pattern, as in `grep -rn /app/ src`. After `-f` or `--files` comes a file. */
const BEFORE_PATTERN = /(^|[\s;&|(])(e?grep|rg|sed|awk)( +(-[a-zA-Z]*(?<!f)|--(?!file)[a-z-]*|--include=\S+|\d+))* +$/;
const BEFORE_PRINTED = /(^|[\n;&|])\s*(echo|printf) [^\n;&|<>(`]*$/;
/** What follows printed text that another program may open, as in `echo /app/a | xargs rm`. */
const PIPED_ON = /^[^\n;&|]*\|(?!\|| *tee )/;
/** Code that is given to an interpreter, as an argument or a here-document, or that runs inside double quotes. */
const INLINE_SCRIPT =
	/(?<![\w.-])(python[\d.]*|node|tsx|bun|deno|ruby|perl|php|(ba|z|da)?sh) (-\S* )*(-\w*[cepr] |--eval |<<)|\beval |"[^"\n]*\$\(/;
/** How far before a word its command is looked for. */
const CONTEXT_CHARS = 500;

/** Whether the word between `before` and `after` is searched for or printed, and so names no file. */
function isText(before: string, after: string): boolean {
	return BEFORE_PATTERN.test(before) || (BEFORE_PRINTED.test(before) && !PIPED_ON.test(after));
}

/** Replaces the folder that a path in `command` starts with, wherever `move` gives another. Other text stays as it is. */
function movePaths(command: string, move: (folder: string, path: string) => string | undefined): string {
	return command.replace(PIECE, (piece, opening, _name, restOfLine, document, at: number) => {
		if (opening) return opening + movePaths(restOfLine, move) + document;
		const quote = /^['"]/.test(piece) ? piece.charAt(0) : "";
		const body = quote ? piece.slice(1, -1) : piece;
		const before = command.slice(Math.max(0, at - CONTEXT_CHARS), at);
		if (quote && INNER_SHELL.test(before)) {
			const script = movePaths(body, move);
			return quote === "'" ? shellQuote(script) : `"${script}"`;
		}
		const literal = (text: string): string =>
			quote === "'" ? text : text.replace(HOME, homedir).replace(/\\(.)/g, "$1");
		// After a quote, the piece goes on a word that began earlier, as in "$DIR"/app.
		if (!literal(body).startsWith("/") || /['")]/.test(command.charAt(at - 1))) return piece;
		if (isText(before, command.slice(at + piece.length))) return piece;
		for (const { index } of body.matchAll(/(?<=.)\/|$/g)) {
			const [folder, path] = [literal(body.slice(0, index)), literal(body)];
			const moved = inside(folder, path) && move(folder, path);
			if (!moved) continue;
			const rest = body.slice(index);
			if (/^[\w/.-]+$/.test(moved)) return quote + moved + rest + quote;
			return shellQuote(moved) + (rest && quote + rest + quote);
		}
		return piece;
	});
}

/** The command with the copy's paths as the project's, for the gates. */
export function commandForGates(command: string, copy: CopyPlace): string {
	return movePaths(command, (folder) => (folder === copy.path ? copy.project : undefined));
}

/** The command with the project's paths, which tasks often quote, as the copy's. */
export function commandInCopy(command: string, copy: CopyPlace): string {
	return movePaths(command, (folder, path) => {
		const real = attempt(() => followLinks(folder));
		const origin = real && !inside(copy.path, path) && copy.origins.find((root) => inside(root, real));
		return origin ? join(copy.path, relative(origin, real)) : undefined;
	});
}

/** The words of `command` that are paths from `cwd`, such as `./a` or `keys/new`. */
export function relativePaths(command: string, cwd: string): string[] {
	const words = (command.match(PIECE) ?? []).map((piece) => piece.replace(/^(['"])(.*)\1$/, "$2"));
	const startsHere = (word: string): boolean => existsSync(join(cwd, word.slice(0, word.indexOf("/"))));
	return [...new Set(words)].filter((word) => word.indexOf("/") > 0 && startsHere(word));
}

/** Whether `text` holds a path into the project, other than one into the copy. */
function namesProject(text: string, copy: CopyPlace): boolean {
	const plain = (path: string): string => path.replaceAll("\\", "/").toLowerCase();
	const rest = plain(text).replaceAll(plain(copy.path), "");
	// `split` leaves what stands before and after each mention.
	const isWholePath = (after: string, index: number, parts: string[]): boolean =>
		index > 0 && !/[\w.-]$/.test(parts[index - 1] ?? "") && !/^[\w.-]/.test(after);
	return copy.origins.some((root) => rest.split(plain(root)).some(isWholePath));
}

/** The command to run in the copy. It throws for code that names the project, as a path cannot be told from text there. */
export function aimCommand(shell: string, written: string, copy: CopyPlace): string {
	const command = shell === "bash" ? commandInCopy(written, copy) : written;
	const hasCode = shell !== "bash" || INLINE_SCRIPT.test(command);
	if (!hasCode || !namesProject(command, copy)) return command;
	throw new Error(`Not run: a script that names ${copy.project} would reach the user's own files. Use relative paths.`);
}
