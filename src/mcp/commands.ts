/** `/mcp` and its subcommands, with Tab completion and a selector where a server's name is left out. */
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { nearest } from "../core/nearest.ts";
import { usesOAuth } from "./auth/credentials.ts";
import { splitWords } from "./config/command-line.ts";
import { isUsable, type Server } from "./config/server.ts";
import type { ManageAction } from "./servers/manage.ts";
import { type HubParts, showHub } from "./view/hub.ts";

export type CommandParts = HubParts;

interface Subcommand {
	about: string;
	/** The servers that it makes sense for. */
	fits(server: Server): boolean;
	/** Without a name it acts on every server. */
	all?: true;
}

const signsIn = (server: Server): boolean => isUsable(server) && usesOAuth(server.entry);
const SUBCOMMANDS = new Map<string, Subcommand>([
	["status", { about: "Show each server's state", fits: () => true, all: true }],
	["tools", { about: "Connect and list tools", fits: isUsable, all: true }],
	["enable", { about: "Turn a server on in this project", fits: (s) => s.entry.enabled === false && !s.unapproved }],
	["disable", { about: "Turn a server off in this project", fits: (s) => s.entry.enabled !== false && !s.unapproved }],
	["reconnect", { about: "Restart one server, or all that were started", fits: isUsable, all: true }],
	["disconnect", { about: "Stop one server, or all", fits: isUsable, all: true }],
	["auth", { about: "Sign in with the browser", fits: signsIn }],
	["login", { about: "The same as auth", fits: signsIn }],
	["auth-start", { about: "Print the sign-in address", fits: signsIn }],
	["auth-complete", { about: "Finish a sign-in with the address that the browser ended on", fits: signsIn }],
	["logout", { about: "Forget a sign-in", fits: (server) => !server.unapproved && usesOAuth(server.entry) }],
]);

/** `implied` is the subcommand that the command's own name stands for, as in `/mcp-auth`. */
export function complete(
	{ catalog, pool }: Pick<CommandParts, "catalog" | "pool">,
	implied: string,
	typed: string,
): AutocompleteItem[] | null {
	const [, word = "", start] = /^\s*(\S*)(?:\s+(.*))?$/.exec(implied + typed) ?? [];
	if (start === undefined) {
		const fitting = [...SUBCOMMANDS].filter(([name]) => name.startsWith(word));
		return fitting.map(([name, { about }]) => ({ value: name, label: name, description: about }));
	}
	const fitting = catalog.servers.filter(
		(server) => SUBCOMMANDS.get(word)?.fits(server) && server.name.toLowerCase().startsWith(start.toLowerCase()),
	);
	return fitting.map((server) => ({
		value: `${implied ? "" : `${word} `}${/\s/.test(server.name) ? `"${server.name}"` : server.name}`,
		label: server.name,
		description: pool.state(server),
	}));
}

async function pickServer({ catalog, ctx }: CommandParts, word: string, { fits }: Subcommand) {
	const names = catalog.servers.filter(fits).map(({ name }) => name);
	if (names.length === 0) throw new Error(`There is no server that /mcp ${word} applies to.`);
	if (!ctx.hasUI) throw new Error(`Name the server: /mcp ${word} ${names.join("|")}`);
	return ctx.ui.select(`/mcp ${word}: which server?`, names);
}

/** Returns what to tell the user. */
export async function runCommand(parts: CommandParts, line: string): Promise<string | undefined> {
	const { manager, ctx } = parts;
	if (!line.trim() && ctx.mode === "tui") return void (await showHub(parts));
	const [word = "status", typedName, pasted] = splitWords(line);
	const subcommand = SUBCOMMANDS.get(word);
	if (!subcommand) throw new Error(`There is no /mcp ${word}. Did you mean ${nearest(word, SUBCOMMANDS.keys())}?`);
	const name = typedName ?? (subcommand.all ? undefined : await pickServer(parts, word, subcommand));
	if (!name && !subcommand.all) return undefined;
	return manager.run((word === "login" ? "auth" : word) as ManageAction, { name, pasted });
}
