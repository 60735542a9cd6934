/** Quoting for shells, and moving the paths in a command between the project and a copy. */
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { attempt, type CopyPlace, followLinks, inside } from "./place.ts";

/** One word for a POSIX shell. */
export function shellQuote(text: string): string {
	return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One word for PowerShell, which also takes curly quotes as quotes. */
export function powerShellQuote(text: string): string {
	return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** A here-document in three parts, a comment, or one quoted or bare piece of a word. */
const PIECE =
	/(?<!<)(<<-?\s*['"\\]?(\w+)['"]?)(.*)(\n[\s\S]*?^\t*\2$)|(?<=^|\s)#.*|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|(?:\\.|[^\s'"\\;&|<>()=`])+/gm;
/** What comes before a script in quotes, as in `bash -lc '…'`. */
const INNER_SHELL = /\b(ba|z|da)?sh( -\w+)* -\w*c +$/;
const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/|$)/;

/** Replaces the folder that a path in `command` starts with, wherever `move` gives another. Other text stays as it is. */
function movePaths(command: string, move: (folder: string, path: string) => string | undefined): string {
	return command.replace(PIECE, (piece, opening, _name, restOfLine, document, at: number) => {
		if (opening) return opening + movePaths(restOfLine, move) + document;
		const quote = /^['"]/.test(piece) ? piece.charAt(0) : "";
		const body = quote ? piece.slice(1, -1) : piece;
		if (quote && INNER_SHELL.test(command.slice(Math.max(0, at - 40), at))) {
			const script = movePaths(body, move);
			return quote === "'" ? shellQuote(script) : `"${script}"`;
		}
		const literal = (text: string): string =>
			quote === "'" ? text : text.replace(HOME, homedir).replace(/\\(.)/g, "$1");
		// After a quote, the piece goes on a word that began earlier, as in "$DIR"/app.
		if (!literal(body).startsWith("/") || /['")]/.test(command.charAt(at - 1))) return piece;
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
