/** Asks a server what it offers, keeping whatever is sound, and follows its changes. */
import { setTimeout as sleep } from "node:timers/promises";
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
import { type Fields, isRecord } from "../../core/args.ts";
import { plural } from "../../core/text.ts";
import type { ListedPrompt, ListedTool, Listing } from "../catalog/catalog.ts";
import { mendSchema, withoutUnusedDefinitions } from "../catalog/schema.ts";
import { causeOf } from "./faults.ts";

const MAX_PAGES = 1000;
const RELISTEN_DELAYS_MS = [1000, 5000, 30_000];
const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

type Named = Fields & { name: string };
const isNamed = (item: unknown): item is Named => isRecord(item) && typeof item.name === "string" && item.name !== "";
const firstText = (...values: unknown[]): string | undefined =>
	values.map((value) => (typeof value === "string" ? value.trim() : "")).find(Boolean);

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

/** Pairs each sound item with its name in Pi. Names that would meet all get a hash, whatever their order. */
function withIds(server: string, items: unknown[]): [id: string, item: Named][] {
	const named = [...new Map(items.filter(isNamed).map((item) => [item.name, item])).values()];
	const rivals = Map.groupBy(named, ({ name }) => createMcpToolName(server, name));
	return named.map((item) => [createMcpToolName(server, item.name, (id) => rivals.get(id)?.length !== 1), item]);
}

function toTool(id: string, tool: Named): ListedTool {
	const annotations = isRecord(tool.annotations) ? tool.annotations : {};
	const hints = Object.entries(annotations).filter(([key, value]) => HINTS.includes(key) && typeof value === "boolean");
	const given = isRecord(tool.inputSchema) ? tool.inputSchema : {};
	const mended = withoutUnusedDefinitions(mendSchema(given, given) as Fields);
	const parameters = { ...normalizeMcpInputSchema(mended), type: "object" };
	return {
		id,
		name: tool.name,
		description: firstText(tool.description, tool.title, annotations.title) ?? tool.name,
		parameters,
		resultSchema: isRecord(tool.outputSchema) ? createMcpResultSchema(tool.outputSchema) : undefined,
		annotations: hints.length > 0 ? Object.fromEntries(hints) : undefined,
		undeclarable: !isMcpInputSchemaDeclarable(parameters) || undefined,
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
	const nameless = tools.filter((tool) => !isNamed(tool)).length;
	return {
		tools: withIds(server, tools).map(([id, tool]) => toTool(id, tool)),
		prompts: withIds(server, prompts).map(([id, prompt]) => toPrompt(id, prompt)),
		hasResources: false,
		resultSchema: createMcpResultSchema(undefined),
		faults: nameless > 0 ? [`Skipped ${plural(nameless, "tool")} without a name.`] : [],
	};
}

export async function readListing(client: McpClient, server: string): Promise<Listing> {
	const { tools, prompts, resources } = client.serverCapabilities ?? {};
	const faults: string[] = [];
	// The client's own method learns which arguments the stateless revision wants repeated in headers.
	const listTools = (): Promise<unknown[]> =>
		client.protocolVersion === STATELESS_PROTOCOL_VERSION ? client.listTools() : listAll(client, "tools/list", "tools");
	const listPrompts = (): Promise<unknown[]> =>
		listAll(client, "prompts/list", "prompts", { timeoutMs: 5000 }).catch((error) => {
			faults.push(`Its prompts could not be listed: ${causeOf(error)}.`);
			return [];
		});
	// A server that claims nothing has forgotten to claim its tools.
	const lists = await Promise.all([tools || !(prompts || resources) ? listTools() : [], prompts ? listPrompts() : []]);
	const listing = toListing(server, ...lists);
	const instructions = firstText(client.instructions);
	return { ...listing, instructions, hasResources: Boolean(resources), faults: [...listing.faults, ...faults] };
}

/** The stateless revision sends changes only on a stream that we open, and open again when it ends. */
async function subscribe(client: McpClient, signal: AbortSignal, onChange: () => void): Promise<void> {
	const { tools, prompts } = client.serverCapabilities ?? {};
	const filter = { toolsListChanged: tools?.listChanged, promptsListChanged: prompts?.listChanged };
	if (!filter.toolsListChanged && !filter.promptsListChanged) return;
	for (let ends = 0; ends < RELISTEN_DELAYS_MS.length; ends++) {
		const openedAt = Date.now();
		const listen = async (): Promise<void> => {
			const { closed } = await client.listen(filter, { signal });
			if (ends > 0) onChange();
			await closed;
		};
		await Promise.allSettled([listen()]);
		if (Date.now() - openedAt > 60_000) ends = 0;
		await sleep(RELISTEN_DELAYS_MS[ends], undefined, { signal, ref: false });
	}
}

export function followChanges(client: McpClient, signal: AbortSignal, onChange: () => void): void {
	client.onNotification("notifications/tools/list_changed", onChange);
	client.onNotification("notifications/prompts/list_changed", onChange);
	// It rejects only when `signal` aborts.
	if (client.protocolVersion === STATELESS_PROTOCOL_VERSION) subscribe(client, signal, onChange).catch(() => {});
}
