/** The servers as plain text, for the model and for a Pi without a terminal, and the facts that the hub shows too. */
import type { Problem } from "../../core/contracts.ts";
import { displayPath } from "../../core/files.ts";
import { plural, safeLine } from "../../core/text.ts";
import type { Catalog, ListedPrompt, Tool } from "../catalog/catalog.ts";
import { toolSummary } from "../catalog/signature.ts";
import { maskEntry } from "../config/effects.ts";
import { exposureOf } from "../config/entry.ts";
import type { Server } from "../config/server.ts";
import type { Pool, ServerState } from "./pool.ts";

export interface ServerStatus {
	server: Server;
	state: ServerState;
	/** Undefined until the server has been asked. */
	tools?: Tool[];
	prompts: ListedPrompt[];
	/** Such as `13 tools, 2 prompts, resources`. */
	offers: string;
	source: string;
	/** What is wrong, with the next step. */
	notes: string[];
}

export function describeServers(catalog: Catalog, pool: Pool, servers = catalog.servers): ServerStatus[] {
	const toolsByServer = Map.groupBy(catalog.tools.values(), ({ server }) => server.name);
	return servers.map((server) => {
		const listing = catalog.listing(server);
		const tools = listing && (toolsByServer.get(server.name) ?? []);
		const state = pool.state(server);
		const offers = [
			tools && plural(tools.filter(({ exposure }) => exposure !== "hidden").length, "tool"),
			listing?.prompts.length && plural(listing.prompts.length, "prompt"),
			listing?.hasResources && "resources",
		];
		const demoted = tools?.filter(({ undeclarable, name }) => undeclarable && exposureOf(server, name) === "direct");
		const notes = [
			state !== "disabled" && pool.trouble(server)?.message,
			...(listing?.faults ?? []),
			...(demoted ?? []).map(({ name }) => `${name} is not direct: providers refuse one of its parameter names.`),
		];
		return {
			server,
			state,
			tools,
			prompts: listing?.prompts ?? [],
			offers: offers.filter(Boolean).join(", "),
			source: displayPath(server.source, catalog.cwd),
			notes: notes.filter((note) => typeof note === "string"),
		};
	});
}

/** What it runs or reaches, without secrets, a login or a query. */
export function targetOf({ entry }: Server): string {
	const { type, command, args = [], url = "" } = maskEntry(entry);
	if (type !== "stdio") return url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, "?…");
	return [command, ...args].join(" ");
}

export function statusTable(views: ServerStatus[], problems: Problem[] = []): string {
	const rows = [
		["Server", "State", "Offers", "Source"],
		...views.map(({ server, state, offers, source }) => [safeLine(server.name), state, offers || "-", source]),
	];
	const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
	const table = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
	const skipped = problems.map(({ message }) => message);
	return [
		...(views.length > 0 ? table : ["No MCP server is configured. Use /mcp add or /essentials import."]),
		...views.flatMap(({ notes }) => notes),
		...skipped,
	].join("\n");
}

/** Such as `running: a, b; idle: c`. */
export function summarizeStates(catalog: Catalog, pool: Pool): string {
	const byState = Map.groupBy(catalog.servers, (server) => pool.state(server));
	const groups = [...byState].map(([state, servers]) => `${state}: ${servers.map(({ name }) => name).join(", ")}`);
	return groups.join("; ") || "none configured";
}

export function toolList(views: ServerStatus[]): string {
	const sections = views.map(({ server, state, tools = [], prompts, offers, notes }) => [
		`${server.name}: ${offers || state}`,
		...notes,
		...tools.map((tool) => `  ${tool.id}${tool.exposure === "hidden" ? " (hidden)" : ""} - ${toolSummary(tool)}`),
		...prompts.map((prompt) => `  /${prompt.id} - ${toolSummary(prompt)}`),
	]);
	return sections.flat().join("\n") || "No server is enabled.";
}
