/** A session's first MCP call among the tools of eight real servers, for model-labelled searches. */
import { call } from "../../test/harness/model.ts";
import type { SandboxOptions } from "../../test/harness/sandbox.ts";
import { realLists, realQueries } from "../../test/mcp/real-tools.ts";
import { PEER_NAMES, withPeers, withUs } from "../contenders.ts";
import { inSandbox } from "../measure.ts";
import { addServers, listing } from "../servers.ts";
import { requireData } from "../site.ts";
import { meansOf, type Path, playEach } from "./cost.ts";

interface Wish {
	query: string;
	server: string;
	tool: string;
	args: object;
}

/** The least value that fits a schema. */
function sample(schema: any): unknown {
	const [alternative] = schema.anyOf ?? schema.oneOf ?? [];
	if (alternative) return sample(alternative);
	if (schema.enum) return schema.enum[0];
	if (schema.format === "uuid") return "00000000-0000-4000-8000-000000000000";
	const type = [schema.type].flat()[0];
	if (type === "array") return [sample(schema.items)];
	if (type !== "object") return { number: 1, integer: 1, boolean: true }[type] ?? "text";
	return Object.fromEntries((schema.required ?? []).map((key: string) => [key, sample(schema.properties[key])]));
}

/** The servers answer a call with its arguments. */
const echoes = (result: string, { args }: Wish) => result.includes(JSON.stringify(args));

/** If the search does not show the tool's parameters, the model knows which tool to have described. */
function* ourCall(wish: Wish): Path {
	const tool = `mcp__${wish.server}__${wish.tool}`.replaceAll("-", "_");
	const found = yield call("mcp", { action: "search", query: wish.query });
	if (!found.includes(`${tool}(`)) yield call("mcp", { action: "describe", tool });
	return echoes(yield call("mcp", { action: "call", tool, args: wish.args }), wish);
}

function* peerCall(wish: Wish): Path {
	const tool = `${wish.server}_${wish.tool}`;
	const found = yield call("mcp", { search: wish.query });
	if (!found.split("\n").includes(tool)) yield call("mcp", { describe: tool });
	return echoes(yield call("mcp", { tool, args: wish.args }), wish);
}

export async function firstMcpCall() {
	requireData();
	const lists = realLists();
	const wishes: Wish[] = realQueries().map((wish: Wish) => {
		const { tools } = lists.find(({ server }) => server === wish.server);
		return { ...wish, args: sample(tools.find(({ name }) => name === wish.tool).inputSchema) };
	});
	const ask = (side: "ours" | "peers", options: SandboxOptions, pathFor: (wish: Wish) => Path) =>
		inSandbox(options, async (box) => {
			const entries = lists.map(({ server, tools }) => [server, listing(box, server, tools)]);
			await addServers(box, side, Object.fromEntries(entries));
			return playEach(box, wishes, ({ query }) => query, pathFor);
		});
	const ours = await ask("ours", withUs(), ourCall);
	const peers = await ask("peers", withPeers(PEER_NAMES), peerCall);
	return meansOf(`A first MCP call among ${lists.flatMap(({ tools }) => tools).length} tools`, ours, peers);
}
