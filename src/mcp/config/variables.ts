/** Variables in an entry's values, in each client's spelling, and how to keep text from being read as one. */
import { homedir } from "node:os";
import { basename, sep } from "node:path";

const BRACED = String.raw`\$\{(?:env:)?(?<braced>\w+)(?::-(?<fallback>[^}]*))?\}|\$\{input:(?<input>[^}]*)\}`;
const NAMED = String.raw`\{env:(?<openCode>\w+)\}|\$env:(?<powerShell>\w+)`;
/** A doubled first character makes plain text of what would be a variable. */
const IN_WORD = new RegExp(String.raw`(?<escape>\$\$\{|\$\$env:|\{\{env:)|${BRACED}|${NAMED}`, "g");
/** Pi's syntax for `env` and `headers` also has `$VAR`, and `$$` and `$!` for those characters. */
const IN_VALUE = new RegExp(
	String.raw`(?<escape>\$\$\{|\$[$!]|\{\{env:)|${BRACED}|${NAMED}|\$(?<bare>[A-Za-z_]\w*)`,
	"g",
);

function lookUp(name: string, folder: string): string | undefined {
	const places = new Map([
		["workspaceFolder", folder],
		["workspaceFolderBasename", basename(folder)],
		["userHome", homedir()],
		["pathSeparator", sep],
	]);
	const variable = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
	return variable || places.get(name);
}

type Groups = Record<string, string | undefined>;

const nameIn = (groups: Groups): string | undefined =>
	groups.braced ?? groups.openCode ?? groups.powerShell ?? groups.bare;

function fillIn(template: string, syntax: RegExp, folder: string): string {
	return template.replace(syntax, (whole, ...rest) => {
		const groups: Groups = rest.at(-1);
		if (groups.escape) return whole.slice(1);
		const name = nameIn(groups);
		if (!name) throw new Error(`${whole} is a VS Code prompt; use a variable such as \${API_KEY}`);
		const value = lookUp(name, folder) ?? groups.fallback;
		if (value === undefined) throw new Error(`the variable ${name} is not set`);
		return value;
	});
}

/** A command, argument, path or URL with `~` and its variables filled in. A bare `$1` or `$HOME` is left for a shell. */
export function expandWord(word: string, folder: string): string {
	const inHome = /^~($|[/\\])/.test(word);
	return inHome ? homedir() + fillIn(word.slice(1), IN_WORD, folder) : fillIn(word, IN_WORD, folder);
}

/** An address with its variables filled in. In a password, `@` or `/` would otherwise make its end the host. */
export function expandUrl(url: string, folder: string): string {
	const [, scheme, login, rest] = /^(\w+:\/\/)([^/?#]*)(@.*)$/s.exec(url) ?? [];
	if (!login || !rest) return expandWord(url, folder);
	return scheme + expandWord(login, folder).replace(/[@/?#\\]/g, encodeURIComponent) + expandWord(rest, folder);
}

/** A value of `env`, `headers` or `oauth` with its variables filled in. A `!command` stays as it is. */
export function expandValue(value: string, folder: string): string {
	return value.startsWith("!") ? value : fillIn(value, IN_VALUE, folder);
}

/** What {@link expandWord} turns back into `text`, a leading `~` aside. */
export const escapeWord = (text: string): string =>
	text.replace(/\$\{|\$env:|\{env:/g, (start) => start.charAt(0) + start);

/** What {@link expandValue} turns back into `text`. */
export const escapeValue = (text: string): string =>
	text.replace(/\$\{?|\{env:/g, (start) => start.charAt(0) + start).replace(/^!/, "$$!");

/**
 * An argument whose variables are left to the program that it is for: PowerShell's own `$env:NAME`, and those that
 * only the entry's `env` sets, as in mcp-remote's `--header Authorization:${AUTH}`.
 */
export function leaveToProgram(argument: string, command: string, env: object = {}): string {
	const isPowerShell = /\b(powershell|pwsh)\b/i.test(command);
	return argument.replace(IN_WORD, (whole, ...rest) => {
		const { braced, powerShell }: Groups = rest.at(-1);
		const isTheEntrys = braced !== undefined && Object.hasOwn(env, braced) && !process.env[braced];
		return isTheEntrys || (powerShell && isPowerShell) ? escapeWord(whole) : whole;
	});
}
