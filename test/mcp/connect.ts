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
	/** As the server sent it, before secrets are masked, so that a test can see which token was used. */
	async function text(tool: string, args = {}, options = {}) {
		let answer;
		await connection.request(async (client, sent) => {
			answer = await client.callTool(tool, args, sent);
		}, options);
		return answer.content[0].text;
	}
	return { connection, listings, call, text };
}
