/** Finds the tool that a name means: `mcp__server__tool`, `server_tool`, or the bare name if only one server has it. */
import { type Server, serverId } from "../config/server.ts";
import type { Catalog, Tool } from "./catalog.ts";

/** Only case and separators are forgiven. Any other character can be all that tells two tools apart. */
const loose = (name: string): string =>
	name
		.normalize()
		.toLowerCase()
		.replace(/[-_./:\s]+/g, "_");

/** The tool's own name, alone and after each way to write its server's. */
function looseForms({ name, server }: Tool): string[] {
	const prefixes = [server.name, `mcp_${server.name}`, `mcp_${serverId(server.name)}`];
	return [name, ...prefixes.map((prefix) => `${prefix}_${name}`)].map(loose);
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
		(tool) => looseForms(tool).includes(typed),
	];
	for (const fits of readings) {
		const found = tools.filter(fits);
		if (found.length > 0) return found;
	}
	return [];
}

/** The tools that the model may use, of one server or of all. */
export function offeredTools(catalog: Catalog, only?: Server): Tool[] {
	const tools = only ? catalog.toolsOf(only) : [...catalog.tools.values()];
	return tools.filter(({ exposure }) => exposure !== "hidden");
}

/** The tool that a call means, if the lists at hand leave no doubt. */
export function knownTool(call: { tool?: string; server?: string }, catalog: Catalog): Tool | undefined {
	const { tool: name } = call;
	if (!name) return undefined;
	const only = call.server ? catalog.server(call.server) : undefined;
	const tools = offeredTools(catalog, only);
	const own = only && tools.find((tool) => tool.name === name);
	const exact = own ?? catalog.tools.get(name);
	if (exact && exact.exposure !== "hidden") return exact;
	if (call.server && !only) return undefined;
	// A bare name is known to be unambiguous only when every list is in.
	const named = only ? [only] : serversNamedIn(name, catalog.servers);
	const isInDoubt = catalog.unlisted.some((server) => named.length === 0 || named.includes(server));
	const found = isInDoubt ? [] : matchTools(name, tools);
	return found.length === 1 ? found[0] : undefined;
}
