/** The `search` action: a ranked page of tools, each with enough of its schema to be called. */
import { plural, safeLine } from "../../core/text.ts";
import { findServer } from "../catalog/names.ts";
import { indexOf } from "../catalog/search.ts";
import { signature, summary } from "../catalog/signature.ts";
import { isUsable } from "../config/server.ts";
import type { McpArguments } from "./declaration.ts";
import { type ActionParts, type ActionResult, pageOf, reply } from "./result.ts";

const RANKED_PAGE = 8;
const BROWSED_PAGE = 40;
const CARD_TOOLS = 3;

const firstLine = (text: string): string => text.replace(/\n.*/s, "");

export async function search(args: McpArguments, { catalog, pool, ctx, signal }: ActionParts): Promise<ActionResult> {
	const only = args.server ? findServer(catalog, args.server) : undefined;
	if (only && !isUsable(only)) throw new Error(pool.trouble(only));
	const missing = () => catalog.unlisted.filter((server) => !only || server.name === only.name);
	const asked = only ? missing() : pool.worthListing();
	await pool.list(asked, signal);
	signal?.throwIfAborted();

	const query = args.query?.trim().replace(/^\*$/, "");
	// Pi's list leaves out what is hidden, and what `--tools` or `--exclude-tools` took away.
	const callable = new Set(ctx.tools.map(({ name }) => name));
	const found = (query ? indexOf(catalog.tools).search(query) : [...catalog.tools.values()]).filter(
		({ id, server }) => callable.has(id) && (!only || server.name === only.name),
	);
	const [tools, more] = pageOf(found, args, query ? RANKED_PAGE : BROWSED_PAGE);
	const notes = missing().map((server) => {
		const trouble = pool.trouble(server) ?? `MCP server "${server.name}" is still starting.`;
		return asked.includes(server) ? trouble : firstLine(trouble);
	});
	if (tools.length === 0) {
		const off = only ? [] : catalog.servers.filter((server) => !isUsable(server));
		notes.unshift("No tool fits. Try other words, or give a server and no query to list its tools.");
		notes.push(...off.flatMap((server) => pool.trouble(server) ?? []));
	}
	const rows = tools.map((tool) => ({ name: tool.id, signature: signature(tool), description: summary(tool) }));
	const lines = rows.map((row) => `${row.signature} - ${row.description}`);
	const best = tools.slice(0, CARD_TOOLS).map(({ server, name }) => safeLine(`${server.name}/${name}`));
	const card = [`${plural(tools.length, "tool")}: ${best.join(", ")}`, ...notes.map(firstLine)];
	const details = tools.length > 0 ? { lines: card } : {};
	return reply([...lines, ...more, ...notes].join("\n"), { tools: rows, total: found.length, notes }, details);
}
