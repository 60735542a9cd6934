/** `/mcp` and its subcommands, with Tab completion and a selector where a server's name is left out. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Command, Subcommand } from "../ui/command.ts";
import { usesOAuth } from "./auth/credentials.ts";
import { splitWords } from "./config/command-line.ts";
import { isUsable, type Server } from "./config/server.ts";
import type { ManageAction } from "./servers/manage.ts";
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

function serverSubcommand(action: ManageAction, { catalog, pool, manager, dialogs }: CommandParts): Subcommand {
	const { about, fits, all } = SERVER_SUBCOMMANDS[action];

	async function pickServer(ctx: ExtensionContext): Promise<string | undefined> {
		const names = catalog.servers.filter(fits).map(({ name }) => name);
		if (names.length === 0) throw new Error(`There is no server that /mcp ${action} applies to.`);
		if (!ctx.hasUI) throw new Error(`Name the server: /mcp ${action} ${names.join("|")}`);
		return dialogs.select(ctx, `/mcp ${action}: which server?`, names);
	}

	return {
		about,
		async run(rest, ctx) {
			const [typedName, pasted] = splitWords(rest);
			const name = typedName ?? (all ? undefined : await pickServer(ctx));
			return name || all ? manager.run(action, { name, pasted }) : undefined;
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
	const actions = Object.keys(SERVER_SUBCOMMANDS) as ManageAction[];
	return {
		bare: (ctx) => (ctx.mode === "tui" ? showHub({ ...parts, ctx }) : parts.manager.run("status", {})),
		subcommands: {
			...Object.fromEntries(actions.map((action) => [action, serverSubcommand(action, parts)])),
			login: { ...serverSubcommand("auth", parts), about: "The same as auth" },
		},
	};
}
