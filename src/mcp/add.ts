/** `/mcp add`, `remove` and `confirm`: the user's changes to which servers there are. */
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Fields } from "../core/args.ts";
import { displayPath, parseJsonc } from "../core/files.ts";
import { type Host, tell } from "../core/host.ts";
import { errorMessage, listSome, plural } from "../core/text.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { usesOAuth } from "./auth/credentials.ts";
import { OUTLIVES, turnOffBuiltIn, warnsAtStart } from "./built-in.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { findServer } from "./catalog/names.ts";
import { exposureOf, writtenForm } from "./config/entry.ts";
import { readServer } from "./config/file.ts";
import { settingsRestrictions } from "./config/file-rules.ts";
import type { LiveConfig } from "./config/live.ts";
import { userFilePath } from "./config/load.ts";
import { addUp } from "./config/restrictions.ts";
import { readForEdit, removeEntry, saveEntries } from "./config/save.ts";
import type { Server } from "./config/server.ts";
import { type NamedEntry, readTyped, withWholePaths } from "./config/typed.ts";
import type { Pool } from "./servers/pool.ts";
import type { SignIns } from "./servers/sign-ins.ts";

export interface AddParts {
	host: Host;
	ctx: ExtensionCommandContext;
	dialogs: Dialogs;
	catalog: Catalog;
	pool: Pool;
	signIns: SignIns;
	live: LiveConfig;
}

const WHAT_TO_ADD = "a URL, a command line or a JSON entry";
const SHOWN_TOOLS = 30;

const asUserServer = (name: string, written: Fields, cwd: string): Server =>
	readServer(name, written, { source: userFilePath(), scope: "user", folder: cwd });

/** Saves entries that the user has chosen, and applies them without asking again. */
export async function saveServers(entries: [string, Fields][], { host, ctx, live }: AddParts): Promise<void> {
	await saveEntries(entries);
	const servers = entries.map(([name, written]) => asUserServer(name, written, ctx.cwd));
	live.accept(servers.filter(({ entry }) => entry.type));
	await host.refresh(ctx);
}

/** Offers the setting that stops Pi's warning. Returns `report`, with the outcome. */
export async function offerSetting(report: string, { ctx, dialogs }: AddParts): Promise<string> {
	if (!ctx.hasUI || !warnsAtStart(ctx.cwd)) return report;
	const turnOff = "Turn Pi's built-in MCP off";
	const body = `${report}\n\nPi warns at each start that pi-essentials replaces its built-in MCP. ${OUTLIVES}`;
	const answer = await dialogs.choose(ctx, {
		title: "Stop Pi's start-up warning?",
		body,
		options: [turnOff, "Not now"],
	});
	return answer === turnOff ? `${report}\n${await turnOffBuiltIn(ctx.cwd)}` : report;
}

/** Connects, and signs in if the server asks for that. Throws why it does not work. */
async function tryOut(server: Server, { ctx, pool, signIns }: AddParts): Promise<void> {
	if (server.problem) throw new Error(`${server.name} cannot start: ${server.problem}.`);
	tell(ctx, `Connecting to ${server.name}…`);
	try {
		await pool.connection(server).listed();
	} catch (error) {
		if (pool.state(server) !== "needs sign-in" || !usesOAuth(server.entry)) throw error;
		if (!ctx.hasUI) throw new Error(`${server.name} needs a sign-in, so add it in an interactive Pi.`);
		await signIns.run(server);
	}
}

async function addOne([name, entry]: NamedEntry, parts: AddParts): Promise<string> {
	const { ctx, dialogs, catalog } = parts;
	const earlier = catalog.server(name);
	const otherName = "To keep both, put another name first: /mcp add NAME …";
	if (earlier?.scope === "project" || (earlier && earlier.name !== name)) {
		throw new Error(`${displayPath(earlier.source, ctx.cwd)} has a server ${earlier.name}. ${otherName}`);
	}
	const body = `You have a server ${name} in ${displayPath(earlier?.source ?? "")}. ${otherName}`;
	if (earlier && !(await dialogs.confirm(ctx, { title: `Replace ${name}?`, body }))) throw new Error(body);

	const written = writtenForm({ ...entry, enabled: undefined });
	// A file that cannot take the server is found before a sign-in is spent on it, and its settings hold for the trial.
	const settings = settingsRestrictions(parseJsonc(readForEdit(userFilePath())));
	const server = asUserServer(name, writtenForm({ ...entry, ...addUp(entry, settings), enabled: undefined }), ctx.cwd);
	await tryOut(server, parts);
	await saveServers([[name, written]], parts);
	const listed = catalog.listing(server)?.tools ?? [];
	const tools = listed.map((tool) => tool.name).filter((tool) => exposureOf(server, tool) !== "hidden");
	const names = tools.length > 0 ? `: ${listSome(tools, SHOWN_TOOLS)}` : "";
	const done = `Added ${name} to ${displayPath(userFilePath())}. It has ${plural(tools.length, "tool")}${names}.`;
	// This project may have turned that name off.
	return [done, parts.pool.trouble(catalog.server(name) ?? server)?.message].filter(Boolean).join("\n");
}

/** Saves each server that `typed` describes, once it has listed its tools. */
export async function addServers(typed: string, parts: AddParts): Promise<string | undefined> {
	const { ctx, dialogs, pool } = parts;
	if (!typed && !ctx.hasUI) throw new Error(`/mcp add takes ${WHAT_TO_ADD}.`);
	const text = typed || (await dialogs.input(ctx, `Add an MCP server: paste ${WHAT_TO_ADD}`));
	if (!text?.trim()) return undefined;
	const entries = readTyped(text);
	const isFirst = parts.catalog.servers.length === 0;
	const added: string[] = [];
	const failed: string[] = [];
	for (const [name, entry] of entries) {
		try {
			added.push(await addOne([name, withWholePaths(entry, ctx.cwd)], parts));
		} catch (error) {
			failed.push(`${name} was not saved. ${errorMessage(error)}`);
			await pool.dropOutdated();
		}
	}
	if (added.length === 0) throw new Error(failed.join("\n"));
	const report = [...added, ...failed].join("\n");
	// The warning begins with the first server. Later, the hub offers the setting.
	return isFirst ? offerSetting(report, parts) : report;
}

export async function removeServer(name: string, { host, ctx, catalog, signIns }: AddParts): Promise<string> {
	const server = findServer(catalog, name);
	const file = displayPath(server.source, ctx.cwd);
	if (server.scope !== "user") {
		throw new Error(`${server.name} comes from ${file}, not a file of your own. Use /mcp disable ${server.name}.`);
	}
	readForEdit(server.source);
	if (usesOAuth(server.entry) && !server.problem) await signIns.signOut(server);
	await removeEntry(server.source, server.name);
	await host.refresh(ctx);
	const next = catalog.server(server.name);
	const remains = next ? ` The one in ${displayPath(next.source, ctx.cwd)} now applies.` : "";
	return `Removed ${server.name} from ${file}.${remains}`;
}

/** Asks again about an edit that the user did not confirm at first. */
export async function confirmEdit(server: Server, { host, ctx, live }: AddParts): Promise<string> {
	if (!server.unconfirmed) return `${server.name} has no edit to confirm.`;
	if (!(await live.ask(ctx, [server]))) return `${server.name} stays off.`;
	await host.refresh(ctx);
	return `${server.name} may run.`;
}
