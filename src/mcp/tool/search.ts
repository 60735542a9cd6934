/** The `search` action: the best tools with enough of their schema to be called, and the names of likely others. */
import { rewordError, summaryOf } from "../../core/errors.ts";
import { errorMessage, plural, safeLine } from "../../core/text.ts";
import type { Tool } from "../catalog/catalog.ts";
import { findServer } from "../catalog/names.ts";
import { indexOf } from "../catalog/search.ts";
import { nameLines, shortlist } from "../catalog/shortlist.ts";
import { signature, toolSummary } from "../catalog/signature.ts";
import { isUsable } from "../config/server.ts";
import type { McpArguments } from "./declaration.ts";
import { type ActionParts, type ActionResult, paginate, reply } from "./result.ts";

const PAGE = 40;
const CARD_TOOLS = 3;

const firstLine = (text: string): string => text.replace(/\n.*/s, "");

interface Found {
	/** Those that get a signature. */
	tools: Tool[];
	total: number;
	/** What follows the signatures. */
	lines: string[];
	others?: Record<string, string[]>;
}

/** A plain query gets the shortlist. Without one, or with `offset` or `limit`, it is a page of signatures. */
export function findTools(args: McpArguments, all: Map<string, Tool>, offered: Tool[]): Found {
	const query = args.query?.trim().replace(/^\*$/, "");
	const isOffered = new Set(offered);
	const ranked = query ? indexOf(all).search(query) : offered;
	const hits = ranked.filter((tool) => isOffered.has(tool));
	if (!query || args.offset || args.limit) {
		const [tools, lines] = paginate(hits, args, PAGE);
		return { tools, lines, total: hits.length };
	}
	const list = shortlist(hits, offered, hits[0] !== undefined && indexOf(all).explains(query, hits[0]));
	return { tools: list.best, lines: nameLines(list), total: hits.length, others: Object.fromEntries(list.others) };
}

export async function searchAction(
	args: McpArguments,
	{ catalog, pool, ctx, signal }: ActionParts,
): Promise<ActionResult> {
	const only = args.server ? findServer(catalog, args.server) : undefined;
	if (only && !isUsable(only)) throw pool.trouble(only);
	const missing = () => catalog.unlisted.filter((server) => !only || server.name === only.name);
	const asked = only ? missing() : pool.worthListing();
	await pool.list(asked, signal);
	signal?.throwIfAborted();

	// Pi's list leaves out what is hidden, and what `--tools` or `--exclude-tools` took away.
	const callable = new Set(ctx.tools.map(({ name }) => name));
	const offered = [...catalog.tools.values()].filter(
		({ id, server }) => callable.has(id) && (!only || server.name === only.name),
	);
	const { tools, total, lines, others } = findTools(args, catalog.tools, offered);
	const troubles = missing().map((server) => {
		const trouble = pool.trouble(server) ?? new Error(`MCP server "${server.name}" is still starting.`);
		return asked.includes(server) || offered.length === 0 ? trouble : rewordError(trouble, firstLine);
	});
	if (tools.length === 0 && !only) {
		troubles.push(...catalog.servers.flatMap((server) => (isUsable(server) ? [] : (pool.trouble(server) ?? []))));
		troubles.push(...catalog.problems.map(({ message }) => new Error(message)));
	}
	const notes = troubles.map(errorMessage);
	const cardLines = troubles.map(summaryOf).map(firstLine);
	if (tools.length === 0) {
		const outcome = offered.length > 0 ? "No tool has those words." : "There is no tool to search.";
		const card = { summary: "no tools", lines: cardLines };
		return reply([...notes, outcome, ...lines].join("\n"), { tools: [], others, total, notes }, card);
	}
	const rows = tools.map((tool) => ({ name: tool.id, signature: signature(tool), description: toolSummary(tool) }));
	const signatures = rows.map((row) => `${row.signature} - ${row.description}`);
	const best = tools.slice(0, CARD_TOOLS).map(({ server, name }) => safeLine(`${server.name}/${name}`));
	const card = { summary: `${plural(total, "tool")}: ${best.join(", ")}`, lines: cardLines };
	return reply([...signatures, ...lines, ...notes].join("\n"), { tools: rows, others, total, notes }, card);
}
