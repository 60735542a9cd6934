/** `/essentials import`: finds what other clients have, lets the user choose, saves it and tries it. */
import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import type { Fields } from "../../core/args.ts";
import { displayPath, writeAtomic } from "../../core/files.ts";
import { tell } from "../../core/host.ts";
import { listSome, plural } from "../../core/text.ts";
import { type AddParts, offerSetting, saveServers } from "../add.ts";
import { writtenForm } from "../config/entry.ts";
import { userFilePath } from "../config/load.ts";
import { isUsable } from "../config/server.ts";
import { escapeValue, escapeWord } from "../config/variables.ts";
import { chooseOffers } from "../view/import.ts";
import type { FoundAgent } from "./agents.ts";
import { clients } from "./clients.ts";
import { findOffers, type Offers } from "./offers.ts";
import type { FoundServer } from "./servers.ts";

function nothingFound({ known }: Offers): string {
	if (known > 0) return `Nothing new to import: Pi has the ${plural(known, "server")} of your other clients already.`;
	const names = clients().map(({ name }) => name);
	return `Nothing to import from ${names.join(", ")}. To add a server: /mcp add URL or COMMAND`;
}

/** VS Code keeps the answers to its prompts to itself, so they are asked again. One left empty stays a variable. */
async function withAnswers({ name, entry, prompts }: FoundServer, { ctx, dialogs }: AddParts): Promise<Fields> {
	const written = writtenForm(entry);
	for (const [variable, about] of prompts) {
		if (process.env[variable]) continue;
		const answer = await dialogs.input(ctx, `${name} needs: ${about}. Leave it empty to use the variable ${variable}.`);
		if (!answer) continue;
		for (const [key, value] of Object.entries(written)) {
			const escaped = ["env", "headers", "oauth"].includes(key) ? escapeValue(answer) : escapeWord(answer);
			const inJson = JSON.stringify(escaped).slice(1, -1);
			written[key] = JSON.parse(JSON.stringify(value).replaceAll(`\${${variable}}`, () => inJson));
		}
	}
	return written;
}

/** Saves the servers, and starts each once, so that the user learns now which need something more. */
async function importServers(servers: FoundServer[], parts: AddParts): Promise<string[]> {
	if (servers.length === 0) return [];
	const { ctx, catalog, pool } = parts;
	const entries: [string, Fields][] = [];
	for (const server of servers) entries.push([server.name, await withAnswers(server, parts)]);
	await saveServers(entries, parts);
	const saved = servers.flatMap(({ name }) => catalog.server(name) ?? []);
	const done = `Added ${plural(servers.length, "server")} to ${displayPath(userFilePath())}`;
	tell(ctx, `${done}. Connecting…`);
	await pool.list(saved.filter(isUsable));
	const outcomes = saved.map((server) => {
		if (pool.state(server) === "starting") return `${server.name} is still starting.`;
		const tools = catalog.toolsOf(server).filter(({ exposure }) => exposure !== "hidden");
		return pool.trouble(server)?.message ?? `${server.name}: ${plural(tools.length, "tool")}`;
	});
	return [`${done}.`, ...outcomes];
}

async function importAgents(agents: FoundAgent[], { host, ctx }: AddParts): Promise<string[]> {
	if (agents.length === 0) return [];
	for (const { target, text } of agents) {
		if (existsSync(target)) await copyFile(target, `${target}.bak`);
		await writeAtomic(target, text);
	}
	await host.refresh(ctx);
	const names = agents.map(({ name }) => name);
	const kept = agents
		.filter(({ replaces }) => replaces)
		.map(({ target }) => `Yours is kept as ${displayPath(target)}.bak.`);
	return [`Copied ${plural(agents.length, "agent")}: ${listSome(names, 8)}.`, ...kept];
}

export async function importFromClients(parts: AddParts): Promise<string | undefined> {
	const { host, ctx, dialogs, catalog } = parts;
	if (!ctx.hasUI) throw new Error("Importing lets you choose, so it needs an interactive Pi.");
	await host.refresh(ctx);
	const found = findOffers(ctx.cwd, catalog.servers);
	const leftOut = found.skipped.map((line) => `Left out: ${line}.`);
	if (found.offers.length === 0) return [nothingFound(found), ...leftOut].join("\n");
	const chosen = (await chooseOffers(ctx, dialogs, found)) ?? [];
	if (chosen.length === 0) return ["Nothing was imported.", ...leftOut].join("\n");

	const servers = chosen.flatMap(({ server }) => server ?? []);
	const agents = chosen.flatMap(({ agent }) => agent ?? []);
	const lines = [...(await importServers(servers, parts)), ...(await importAgents(agents, parts)), ...leftOut];
	return servers.length > 0 ? offerSetting(lines.join("\n"), parts) : lines.join("\n");
}
