/** What to say when a name fits no server or tool. */
import { advisedError } from "../../core/errors.ts";
import { nearest } from "../../core/nearest.ts";
import type { Server } from "../config/server.ts";
import type { Catalog, Tool } from "./catalog.ts";

/** The server of that name, or the only server when there is no name. Throws with the names to choose from. */
export function findServer(catalog: Catalog, name: string | undefined): Server {
	const { servers } = catalog;
	const found = name ? catalog.server(name) : servers.length === 1 && servers[0];
	if (found) return found;
	const names = servers.map((server) => server.name);
	if (!name) throw advisedError("No server is named.", `Name the server: ${names.join(", ") || "none is configured"}.`);
	throw new Error(`There is no MCP server "${name}". Nearest: ${nearest(name, names, 5).join(", ") || "none"}.`);
}

/** The ids of the three tools whose id or name is spelled most like `name`. */
export function nearTools(name: string, tools: Tool[]): string[] {
	const idByForm = new Map<string, string>();
	for (const tool of tools) {
		for (const form of [tool.id, tool.id.slice("mcp__".length), tool.name]) idByForm.set(form, tool.id);
	}
	const ids = nearest(name, idByForm.keys(), 9).flatMap((form) => idByForm.get(form) ?? []);
	return [...new Set(ids)].slice(0, 3);
}
