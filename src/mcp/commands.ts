/** `/mcp` and its subcommands, with Tab completion and a selector where a server's name is left out. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Command, Subcommand } from "../ui/command.ts";
import { addServers, confirmEdit, removeServer } from "./add.ts";
import { usesOAuth } from "./auth/credentials.ts";
import { findServer } from "./catalog/names.ts";
import { splitWords } from "./config/command-line.ts";
import { isUsable, type Server } from "./config/server.ts";
import type { ManageAction, ManageRequest } from "./servers/manage.ts";
import { type HubParts, showHub } from "./view/hub.ts";

type CommandParts = Omit<HubParts, "ctx">;

interface ServerSubcommand {
	about: string;
	/** The servers that it makes sense for. */
	fits(server: Server): boolean;
	/** Without a name it acts on every server. */
	all?: true;
}

const signsIn = (server: Server): boolean => isUsable(server) && usesOAuth(server.entry);
const SERVER_SUBCOMMANDS: Record<ManageAction, ServerSubcommand> = {
	status: { about: "Show each server's state", fits: () => true, all: true },
	tools: { about: "Connect and list tools", fits: isUsable, all: true },
	enable: { about: "Turn a server on in this project", fits: (s) => s.entry.enabled === false && !s.unapproved },
	disable: { about: "Turn a server off in this project", fits: (s) => s.entry.enabled !== false && !s.unapproved },
	reconnect: { about: "Restart one server, or all that were started", fits: isUsable, all: true },
	disconnect: { about: "Stop one server, or all", fits: isUsable, all: true },
	auth: { about: "Sign in with the browser", fits: signsIn },
	"auth-start": { about: "Print the sign-in address", fits: signsIn },
	"auth-complete": { about: "Finish a sign-in with the address that the browser ended on", fits: signsIn },
	logout: { about: "Forget a sign-in", fits: (server) => !server.unapproved && usesOAuth(server.entry) },
};
const REMOVE: ServerSubcommand = { about: "Take a server out of your own file", fits: ({ scope }) => scope === "user" };
const CONFIRM: ServerSubcommand = {
	about: "Review a server that was edited in this session",
	fits: ({ unconfirmed }) => unconfirmed === true,
};

/** A subcommand that acts on one server, or on all. `act` is not called if the user closes the selector. */
function serverSubcommand(
	word: string,
	{ about, fits, all }: ServerSubcommand,
	{ host, catalog, pool, dialogs }: CommandParts,
	act: (request: ManageRequest, ctx: ExtensionCommandContext) => Promise<string>,
): Subcommand {
	async function pickServer(ctx: ExtensionContext): Promise<string | undefined> {
		const names = catalog.servers.filter(fits).map(({ name }) => name);
		if (names.length === 0) throw new Error(`There is no server that /mcp ${word} applies to.`);
		if (!ctx.hasUI) throw new Error(`Name the server: /mcp ${word} ${names.join("|")}`);
		return dialogs.select(ctx, `/mcp ${word}: which server?`, names);
	}

	return {
		about,
		async run(rest, ctx) {
			await host.refresh(ctx);
			const [typedName, pasted] = splitWords(rest);
			const name = typedName ?? (all ? undefined : await pickServer(ctx));
			return name || all ? act({ name, pasted }, ctx) : undefined;
		},
		complete: () =>
			catalog.servers.filter(fits).map((server) => ({
				value: /\s/.test(server.name) ? `"${server.name}"` : server.name,
				label: server.name,
				description: pool.state(server),
			})),
	};
}

export function mcpCommand(parts: CommandParts): Command {
	const { host, catalog, manager } = parts;
	const managing = (action: ManageAction): Subcommand =>
		serverSubcommand(action, SERVER_SUBCOMMANDS[action], parts, (request) => manager.run(action, request));
	const actions = Object.keys(SERVER_SUBCOMMANDS) as ManageAction[];
	return {
		async bare(ctx) {
			await host.refresh(ctx);
			return ctx.mode === "tui" ? showHub({ ...parts, ctx }) : manager.run("status", {});
		},
		subcommands: {
			add: {
				about: "Try a URL, command line or JSON entry, and save it if it works",
				async run(rest, ctx) {
					await host.refresh(ctx);
					return addServers(rest, { ...parts, ctx });
				},
			},
			remove: serverSubcommand("remove", REMOVE, parts, ({ name = "" }, ctx) => removeServer(name, { ...parts, ctx })),
			confirm: serverSubcommand("confirm", CONFIRM, parts, ({ name }, ctx) =>
				confirmEdit(findServer(catalog, name), { ...parts, ctx }),
			),
			...Object.fromEntries(actions.map((action) => [action, managing(action)])),
			login: { ...managing("auth"), about: "The same as auth" },
		},
	};
}
