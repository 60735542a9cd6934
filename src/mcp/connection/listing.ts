/** Asks a server what it offers, and keeps whatever is sound. */
import {
	createMcpResultSchema,
	createMcpToolName,
	isMcpInputSchemaDeclarable,
	JSON_RPC_ERROR_CODES,
	type McpClient,
	McpError,
	type McpRequestOptions,
	normalizeMcpInputSchema,
	STATELESS_PROTOCOL_VERSION,
} from "@earendil-works/pi-mcp";
import { type Fields, fieldsIn, isRecord } from "../../core/args.ts";
import { listSome, plural, shorten } from "../../core/text.ts";
import type { Secrets } from "../auth/secrets.ts";
import type { ListedPrompt, ListedTool, Listing } from "../catalog/catalog.ts";
import { mendSchema, withoutUnusedDefinitions } from "../catalog/schema.ts";
import { causeOf } from "./faults.ts";

const MAX_PAGES = 1000;
/** A `direct` tool is in every request, so one server must not be able to fill the context. */
const MAX_DESCRIPTION_CHARS = 20_000;
const MAX_DECLARED_SCHEMA_CHARS = 100_000;
const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

type Named = Fields & { name: string };
const isNamed = (item: unknown): item is Named => isRecord(item) && typeof item.name === "string" && item.name !== "";
const metaOf = ({ _meta }: Named): Fields => fieldsIn(_meta);

function firstText(...values: unknown[]): string | undefined {
	const text = values.map((value) => (typeof value === "string" ? value.trim() : "")).find(Boolean);
	return text && shorten(text, MAX_DESCRIPTION_CHARS).toWellFormed();
}

/** Why the model cannot use a tool, if it cannot. */
function whyUnusable(tool: Named): string | undefined {
	const { ui } = metaOf(tool);
	if (isRecord(ui) && Array.isArray(ui.visibility) && !ui.visibility.includes("model")) {
		return "meant for the server's own app";
	}
	const needsTasks = isRecord(tool.execution) && tool.execution.taskSupport === "required";
	return needsTasks ? "needs MCP tasks" : undefined;
}

/** Every page of a list. The client's own methods give up the whole list for one bad item or a repeated cursor. */
export async function listAll(client: McpClient, method: string, key: string, options?: McpRequestOptions) {
	const pages: unknown[][] = [];
	const cursors = new Set<unknown>();
	let cursor: unknown;
	try {
		do {
			cursors.add(cursor);
			const page = await client.request(method, cursor ? { cursor } : undefined, options);
			if (!isRecord(page) || !Array.isArray(page[key])) throw new Error(`its answer to ${method} holds no list`);
			pages.push(page[key]);
			cursor = page.nextCursor;
		} while (cursor && !cursors.has(cursor) && pages.length < MAX_PAGES);
	} catch (error) {
		if (!(error instanceof McpError && error.code === JSON_RPC_ERROR_CODES.methodNotFound)) throw error;
	}
	return pages.flat();
}

/**
 * Pairs each item with its name in Pi. Names that would meet all get a hash, whatever their order. So does a name in
 * another script, which leaves only underscores: they could come to mean another tool when the list changes.
 */
function withIds(server: string, items: Named[]): [id: string, item: Named][] {
	const distinct = [...new Map(items.map((item) => [item.name, item])).values()];
	const byId = Map.groupBy(distinct, ({ name }) => createMcpToolName(server, name));
	return distinct.map((item) => {
		const needsHash = (id: string): boolean => byId.get(id)?.length !== 1 || /\P{ASCII}/u.test(item.name);
		return [createMcpToolName(server, item.name, needsHash), item];
	});
}

function toTool(id: string, tool: Named): ListedTool {
	const annotations = fieldsIn(tool.annotations);
	const hints = Object.entries(annotations).filter(([key, value]) => HINTS.includes(key) && typeof value === "boolean");
	const given = fieldsIn(tool.inputSchema);
	const mended = withoutUnusedDefinitions(mendSchema(given, given) as Fields);
	const parameters = { ...normalizeMcpInputSchema(mended), type: "object" };
	const isDeclarable =
		isMcpInputSchemaDeclarable(parameters) && JSON.stringify(parameters).length <= MAX_DECLARED_SCHEMA_CHARS;
	return {
		id,
		name: tool.name,
		description: firstText(tool.description, tool.title, annotations.title) ?? tool.name,
		parameters,
		resultSchema: isRecord(tool.outputSchema) ? createMcpResultSchema(tool.outputSchema) : undefined,
		annotations: hints.length > 0 ? Object.fromEntries(hints) : undefined,
		undeclarable: !isDeclarable || undefined,
		asksApproval: metaOf(tool)["anthropic/requiresUserInteraction"] ? true : undefined,
	};
}

function toPrompt(id: string, prompt: Named): ListedPrompt {
	const given = Array.isArray(prompt.arguments) ? prompt.arguments.filter(isNamed) : [];
	return {
		id,
		name: prompt.name,
		description: firstText(prompt.description, prompt.title) ?? prompt.name,
		arguments: given.map((one) => ({
			name: one.name,
			description: firstText(one.description),
			required: !!one.required,
		})),
	};
}

export function toListing(server: string, tools: unknown[], prompts: unknown[] = []): Listing {
	const named = tools.filter(isNamed);
	const nameless = tools.length - named.length;
	const faults = nameless > 0 ? [`Skipped ${plural(nameless, "tool")} without a name.`] : [];
	for (const [reason, unusable] of Map.groupBy(named, whyUnusable)) {
		const names = unusable.map(({ name }) => name);
		if (reason) faults.push(`Not offered (${reason}): ${listSome(names, 10)}.`);
	}
	return {
		tools: withIds(server, named)
			.filter(([, tool]) => !whyUnusable(tool))
			.map(([id, tool]) => toTool(id, tool)),
		prompts: withIds(server, prompts.filter(isNamed)).map(([id, prompt]) => toPrompt(id, prompt)),
		hasResources: false,
		resultSchema: createMcpResultSchema(undefined),
		faults,
	};
}

export async function readListing(client: McpClient, server: string, secrets: Secrets): Promise<Listing> {
	const { tools, prompts, resources } = client.serverCapabilities ?? {};
	const faults: string[] = [];
	// The client's own method learns which arguments the stateless revision wants repeated in headers.
	const listTools = (): Promise<unknown[]> =>
		client.protocolVersion === STATELESS_PROTOCOL_VERSION ? client.listTools() : listAll(client, "tools/list", "tools");
	const listPrompts = (): Promise<unknown[]> =>
		listAll(client, "prompts/list", "prompts", { timeoutMs: 5000 }).catch((error) => {
			faults.push(`Its prompts could not be listed: ${causeOf(error, secrets)}.`);
			return [];
		});
	// A server that claims nothing has forgotten to claim its tools.
	const hasTools = tools || !(prompts || resources);
	const lists = await Promise.all([hasTools ? listTools() : [], prompts ? listPrompts() : []]);
	const listing = toListing(server, ...secrets.redactResult(lists));
	const instructions = firstText(secrets.redactResult(client.instructions));
	return { ...listing, instructions, hasResources: Boolean(resources), faults: [...listing.faults, ...faults] };
}
