/** The `resources` and `read` actions. */
import type { McpClient, McpRequestOptions } from "@earendil-works/pi-mcp";
import { type Fields, isRecord } from "../../core/args.ts";
import { advisedError, joinErrors, summaryOf } from "../../core/errors.ts";
import { errorMessage, plural, safeLine } from "../../core/text.ts";
import { findServer } from "../catalog/names.ts";
import type { Server } from "../config/server.ts";
import { toContent } from "../connection/content.ts";
import { listAll } from "../connection/listing.ts";
import { summarize } from "./call.ts";
import type { McpArguments } from "./declaration.ts";
import { type ActionParts, type ActionResult, judgeAgain, paginate, reply, type Structured } from "./result.ts";

const PAGE = 50;

const hidesResources = ({ entry }: Server): boolean => entry.exposure === "hidden" || entry.exposeResources === false;

async function serversWithResources(
	name: string | undefined,
	{ catalog, pool, signal }: ActionParts,
): Promise<Server[]> {
	if (name) {
		const server = findServer(catalog, name);
		if (hidesResources(server)) throw new Error(`The resources of MCP server "${name}" are hidden by its config.`);
		return [server];
	}
	await pool.list(pool.worthListing(), signal);
	return catalog.usable.filter((server) => catalog.listing(server)?.hasResources && !hidesResources(server));
}

/** The pages of MCP Apps, which Pi cannot show. */
const isApp = ({ uri, mimeType }: Fields): boolean => /^ui:\/\//.test(String(uri)) || /mcp-app/.test(String(mimeType));

async function listBothKinds(client: McpClient, options: McpRequestOptions): Promise<unknown[]> {
	if (!client.serverCapabilities?.resources) return [];
	const templates = listAll(client, "resources/templates/list", "resourceTemplates", options);
	const resources = listAll(client, "resources/list", "resources", options);
	return (await Promise.all([templates, resources])).flat();
}

async function resourcesOf(server: Server, { pool, signal }: ActionParts): Promise<Fields[]> {
	const listed = await pool.connection(server).request(listBothKinds, { signal, repeatable: true });
	return listed
		.filter(isRecord)
		.map(({ uri, uriTemplate, name, mimeType, description }) => ({
			server: server.name,
			uri: uri ?? uriTemplate,
			name,
			mimeType,
			description,
		}))
		.filter((resource) => typeof resource.uri === "string" && !isApp(resource));
}

function describe({ server, uri, name, mimeType, description }: Fields): string {
	const about = [name, mimeType, description].filter((part) => part && typeof part === "string").join(", ");
	return safeLine(`${server}: ${uri} - ${about.slice(0, 160)}`);
}

export async function listResources(args: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const servers = await serversWithResources(args.server, parts);
	const outcomes = await Promise.allSettled(servers.map((server) => resourcesOf(server, parts)));
	const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
	if (failures.length > 0 && failures.length === servers.length) throw joinErrors(failures);
	const notes = failures.map(errorMessage);
	const words = args.query?.toLowerCase().split(/\s+/) ?? [];
	const found = outcomes
		.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []))
		.filter((resource) => words.every((word) => describe(resource).toLowerCase().includes(word)));
	const [resources, more] = paginate(found, args, PAGE);
	const lines = resources.length > 0 ? resources.map(describe) : ["No resources."];
	return reply(
		[...lines, ...more, ...notes].join("\n"),
		{ resources, total: found.length, notes },
		{ summary: plural(found.length, "resource"), lines: failures.map(summaryOf) },
	);
}

export async function readResource({ uri, server: name }: McpArguments, parts: ActionParts): Promise<ActionResult> {
	const { pool, signal } = parts;
	if (!uri) throw advisedError("read needs uri.", "The resources action lists them.");
	const servers = await serversWithResources(name, parts);
	const [server] = servers;
	if (!server) throw new Error("No MCP server offers resources.");
	if (servers.length > 1) throw new Error(`read needs server: ${servers.map((one) => one.name).join(", ")}.`);
	if (name !== server.name) return judgeAgain({ action: "read", uri, server: server.name }, parts);
	const connection = pool.connection(server);
	const answer = await connection.request((client, options) => client.request("resources/read", { uri }, options), {
		signal,
		repeatable: true,
	});
	const contents = [(answer as Fields).contents ?? []].flat();
	const content = await toContent(server.name, { content: contents });
	return {
		content,
		details: { summary: summarize(content) },
		structuredContent: { server: server.name, uri, contents } as unknown as Structured,
	};
}
