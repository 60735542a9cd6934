/** Finds the tool that a call names, starting the servers that could have it. */
import { abortable } from "../../core/abortable.ts";
import { advisedError, joinErrors } from "../../core/errors.ts";
import type { Tool } from "../catalog/catalog.ts";
import { knownTool, matchTools, offeredTools, serversNamedIn } from "../catalog/match.ts";
import { findServer, nearTools } from "../catalog/names.ts";
import { isUsable } from "../config/server.ts";
import type { McpArguments } from "./declaration.ts";
import type { ActionParts } from "./result.ts";

/** Throws, with the next step, unless exactly one tool fits. */
export async function findTool(args: McpArguments, { catalog, pool, signal }: ActionParts): Promise<Tool> {
	const { tool: name } = args;
	if (!name) throw new Error(`${args.action} needs tool, a name that search gives.`);
	const known = knownTool(args, catalog);
	if (known) return known;

	const only = args.server ? findServer(catalog, args.server) : undefined;
	const named = only ? [only] : serversNamedIn(name, catalog.servers);
	if (named.length === 0) {
		await pool.list(pool.worthListing(), signal);
	} else {
		// A cached list may be out of date.
		const lists = named.filter(isUsable).map((server) => pool.connection(server).listed());
		await abortable(Promise.allSettled(lists), signal);
	}
	signal?.throwIfAborted();

	const learned = knownTool(args, catalog);
	const found = learned ? [learned] : matchTools(name, offeredTools(catalog, only));
	if (found.length > 1) {
		throw advisedError(`"${name}" is ambiguous.`, `Use one of: ${found.map(({ id }) => id).join(", ")}.`);
	}
	if (found[0]) return found[0];
	const troubles = (named.length > 0 ? named : catalog.unlisted).flatMap((server) => pool.trouble(server) ?? []);
	if (named.length > 0 && troubles.length === named.length) throw joinErrors(troubles);
	const near = nearTools(name, offeredTools(catalog, only));
	const hint = near.length > 0 ? `Nearest: ${near.join(", ")}. Or use search.` : "Use search.";
	throw joinErrors([advisedError(`There is no MCP tool "${name}".`, hint), ...troubles]);
}
