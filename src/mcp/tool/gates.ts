/**
 * The form in which permission extensions see an `mcp` call. Their rules were written for pi-mcp-adapter, so they read
 * `server` with the server's own name for the `tool`, and tell other actions by the fields `describe` and `search`.
 */
import type { Catalog, Tool } from "../catalog/catalog.ts";
import { knownTool } from "../catalog/match.ts";
import type { McpArguments } from "./declaration.ts";

export const namingTool = (args: McpArguments, { server, name }: Tool): McpArguments => ({
	...args,
	server: server.name,
	tool: name,
});

/** Names are spelled out as far as the cached lists tell. An action that learns more has the call judged again. */
export function asGatesRead(args: McpArguments, catalog: Catalog): McpArguments {
	const known = knownTool(args, catalog);
	const server = args.server && (catalog.server(args.server)?.name ?? args.server);
	const { tool, ...rest } = known ? namingTool(args, known) : { ...args, server };
	switch (args.action) {
		case "call":
			return { ...rest, tool };
		case "describe":
			return { ...rest, describe: tool };
		case "search":
			return { ...rest, search: args.query };
		default:
			return rest;
	}
}
