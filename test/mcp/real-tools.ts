/** The tool lists of eight real servers, and model-labelled searches over them. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "../../src/mcp/catalog/catalog.ts";
import { toListing } from "../../src/mcp/connection/listing.ts";
import { DATA } from "../harness/sandbox.ts";

export const TOOLS_DIR = join(DATA, "mcp-tools");
export const hasRealTools = existsSync(TOOLS_DIR);
const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));

export function asTools(name: string, tools: object[]): Tool[] {
	const server = { name, entry: {}, key: name, scope: "user", source: "mcp.json" } as const;
	return toListing(name, tools).tools.map((tool) => ({ ...tool, server, exposure: "deferred" }));
}

export const realLists = () => readdirSync(TOOLS_DIR).map((file) => read(join(TOOLS_DIR, file)));
export const realTools = () => realLists().flatMap(({ server, tools }) => asTools(server, tools));
export const realQueries = () => read(join(DATA, "mcp-queries.json"));

/** The place of the first right tool in each search, from 1; Infinity if it is not found. */
export function ranksOf(search: (query: string) => Tool[], queries = realQueries()): number[] {
	return queries.map(({ query, server, tool, also = [] }) => {
		const right = [`${server}/${tool}`, ...also];
		return search(query).findIndex((found) => right.includes(`${found.server.name}/${found.name}`)) + 1 || Infinity;
	});
}
