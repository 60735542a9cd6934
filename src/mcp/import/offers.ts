/** All that could be imported, each with what the user needs in order to choose. */
import { displayPath } from "../../core/files.ts";
import { shorten } from "../../core/text.ts";
import { describeEntry, maskEntry } from "../config/effects.ts";
import { writtenForm } from "../config/entry.ts";
import { parseMcpFile, readServer } from "../config/file.ts";
import { userFilePath } from "../config/load.ts";
import { readForEdit } from "../config/save.ts";
import type { Server } from "../config/server.ts";
import { type FoundAgent, findAgents } from "./agents.ts";
import { type FoundServer, findServers } from "./servers.ts";

export interface Offer {
	name: string;
	/** Such as `Servers of Cursor`. */
	group: string;
	/** What it would do, a line each, without secrets. */
	effects: string[];
	/** Why it is not chosen at first. */
	cautions: string[];
	server?: FoundServer;
	agent?: FoundAgent;
}

export interface Offers {
	offers: Offer[];
	/** What cannot be brought over, and why. */
	skipped: string[];
	/** How many servers Pi has already. */
	known: number;
}

const belongsTo = (folder: string): string =>
	`belongs to the project ${displayPath(folder)}, and would become yours in every project`;

function serverOffer(server: FoundServer, cwd: string): Offer {
	const { name, formerName, folder, entry, source, prompts } = server;
	const { problem } = readServer(name, writtenForm(entry), { source, scope: "user", folder: cwd });
	const effects = describeEntry(maskEntry(entry));
	if (!entry.type) effects.unshift("is read from .mcp.json already; this adds Claude Code's restrictions");
	if (prompts.size > 0) effects.push(`asks you now for ${[...prompts.values()].join(", ")}`);
	else if (problem) effects.push(`cannot start yet: ${problem}`);
	effects.push(`from ${displayPath(source, cwd)}`);
	const cautions = [folder && belongsTo(folder), formerName && `is renamed, as another server is called ${formerName}`];
	const group = `Servers of ${server.clients.join(" and ")}`;
	return { name, group, effects, cautions: cautions.filter((line) => typeof line === "string"), server };
}

function agentOffer(agent: FoundAgent, cwd: string): Offer {
	const { name, folder, replaces, text, source, target } = agent;
	const field = (key: string): string | undefined => new RegExp(`^${key}:\\s*[>|]?-?\\s*(.+)`, "im").exec(text)?.[1];
	const effects = [
		shorten(field("description") ?? "has no description", 200),
		`uses ${field("tools") ?? "every tool"}`,
		`from ${displayPath(source, cwd)}`,
	];
	const cautions = [folder && belongsTo(folder), replaces && `replaces your ${displayPath(target)}`];
	const group = "Agents of Claude Code";
	return { name, group, effects, cautions: cautions.filter((line) => typeof line === "string"), agent };
}

/** `existing` are the servers that Pi has. Throws if the user's `mcp.json` is broken. */
export function findOffers(cwd: string, existing: Server[]): Offers {
	// The user's file can also hold servers that this project replaces.
	const own = parseMcpFile(readForEdit(userFilePath()), { source: userFilePath(), scope: "user", folder: cwd }).servers;
	const userNames = own.map(({ name }) => name);
	const { servers, skipped, known } = findServers(cwd, [...existing, ...own], userNames);
	const offers = [
		...servers.map((server) => serverOffer(server, cwd)),
		...findAgents(cwd, skipped).map((agent) => agentOffer(agent, cwd)),
	];
	return { offers: [...Map.groupBy(offers, ({ group }) => group).values()].flat(), skipped, known };
}
