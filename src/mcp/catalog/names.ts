/** Finds the tool that a name means: `mcp__server__tool`, `server_tool`, or the bare name if only one server has it. */
import { nearest } from "../../core/nearest.ts";
import type { Server } from "../config/server.ts";
import type { Catalog, Tool } from "./catalog.ts";

const loose = (name: string): string => name.toLowerCase().replace(/[\W_]+/g, "_");

/** The server of that name, or the only server when there is no name. Throws with the names to choose from. */
export function findServer(catalog: Catalog, name: string | undefined): Server {
	const { servers } = catalog;
	const found = name ? catalog.server(name) : servers.length === 1 && servers[0];
	if (found) return found;
	const names = servers.map((server) => server.name);
	if (!name) throw new Error(`Name the server: ${names.join(", ") || "none is configured"}.`);
	throw new Error(`There is no MCP server "${name}". Nearest: ${nearest(name, names, 5).join(", ") || "none"}.`);
}

/** The servers whose name starts `name`. */
export function serversNamedIn(name: string, servers: Server[]): Server[] {
	const typed = loose(name);
	return servers.filter((server) => ["", "mcp_"].some((prefix) => typed.startsWith(loose(`${prefix}${server.name}_`))));
}

/** Every tool that the most exact reading of `name` fits. */
export function matchTools(name: string, tools: Tool[]): Tool[] {
	const typed = loose(name);
	const readings: ((tool: Tool) => boolean)[] = [
		(tool) => tool.id === name,
		// Both are exact, so neither may win silently: `slack_post` can be slack's `post` and another's `slack_post`.
		(tool) => tool.name === name || `${tool.server.name}_${tool.name}` === name,
		(tool) => [tool.id, tool.name, `${tool.server.name}_${tool.name}`].some((form) => loose(form) === typed),
	];
	for (const fits of readings) {
		const found = tools.filter(fits);
		if (found.length > 0) return found;
	}
	return [];
}

export function nearTools(name: string, tools: Tool[]): string[] {
	const forms = new Map(tools.flatMap(({ id, name }) => [id, id.slice(5), name].map((form) => [form, id] as const)));
	return [...new Set(nearest(name, forms.keys(), 9).flatMap((form) => forms.get(form) ?? []))].slice(0, 3);
}
