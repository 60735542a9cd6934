/** A connection without Pi around it. */
import { readServer } from "../../src/mcp/config/file.ts";
import { Connection } from "../../src/mcp/connection/connection.ts";

export function connectTo(entry: object, around: object = {}, name = "test") {
	const cwd = process.cwd();
	const server = readServer(name, entry, { source: "mcp.json", scope: "user", folder: cwd });
	if (server.problem) throw new Error(server.problem);
	const listings: any[] = [];
	const connection = new Connection(
		server,
		{
			defaults: () => ({ requestTimeoutMs: 60_000, idleTimeoutMs: 0 }),
			providerKey: async () => undefined,
			...around,
		},
		{ onListing: async (listing) => void listings.push(listing), onChange() {} },
	);
	const call = (tool: string, args = {}, options = {}) =>
		connection.request((client, sent) => client.callTool(tool, args, sent), options);
	const text = async (...given: Parameters<typeof call>) => (await call(...given)).content[0].text;
	return { connection, listings, call, text };
}
