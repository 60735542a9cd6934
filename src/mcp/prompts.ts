/** A server's prompt as a slash command: `/mcp__server__prompt Paris state=Texas`. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../core/args.ts";
import { safeLine } from "../core/text.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Catalog, ListedPrompt } from "./catalog/catalog.ts";
import { findServer } from "./catalog/names.ts";
import { splitWords } from "./config/command-line.ts";
import { toContent } from "./connection/content.ts";
import type { Pool } from "./servers/pool.ts";
import type { PromptCall } from "./tool/publisher.ts";

const MAX_PROMPT_BYTES = 200 * 1024;

interface PromptParts {
	catalog: Catalog;
	pool: Pool;
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	dialogs: Pick<Dialogs, "input">;
}

/** `name=value` sets that argument. Other words fill the rest in order, and the last of them takes what is left. */
export function readArguments(typed: string, wanted: ListedPrompt["arguments"]): Record<string, string> {
	const values = new Map<string, string>();
	const loose: string[] = [];
	for (const word of splitWords(typed)) {
		const named = wanted.find(({ name }) => word.startsWith(`${name}=`));
		if (named) values.set(named.name, word.slice(named.name.length + 1));
		else loose.push(word);
	}
	const open = wanted.filter(({ name }) => !values.has(name));
	if (open.length === 0 && loose.length > 0) throw new Error(`This prompt has no argument for "${loose.join(" ")}".`);
	for (const [index, { name }] of open.slice(0, loose.length).entries()) {
		values.set(name, loose.slice(index, index === open.length - 1 ? undefined : index + 1).join(" "));
	}
	return Object.fromEntries(values);
}

async function fetchPrompt(
	{ server: serverName, name, typed }: PromptCall,
	{ catalog, pool, ctx, dialogs }: PromptParts,
) {
	const server = findServer(catalog, serverName);
	const connection = pool.connection(server);
	const prompt = catalog.listing(server)?.prompts.find((one) => one.name === name);
	if (!prompt) throw new Error(`MCP server "${serverName}" no longer offers the prompt ${name}.`);
	const values = readArguments(typed, prompt.arguments);
	for (const wanted of prompt.arguments.filter((one) => one.required && !Object.hasOwn(values, one.name))) {
		if (!ctx.hasUI) throw new Error(`/${prompt.id} needs ${wanted.name}=VALUE.`);
		const value = await dialogs.input(ctx, safeLine([wanted.name, wanted.description].filter(Boolean).join(": ")));
		if (value === undefined) return undefined;
		values[wanted.name] = value;
	}
	const answer = await connection.request(
		(client, options) => client.request("prompts/get", { name, arguments: values }, options),
		{ repeatable: true, signal: pool.signal },
	);
	const messages = isRecord(answer) && answer.messages;
	if (!Array.isArray(messages) || messages.length === 0) throw new Error(`The prompt ${name} came back empty.`);
	return messages.filter(isRecord);
}

/** Sends the prompt as one message of the user's, so a dialogue keeps its speakers as labels. */
export async function runPrompt(call: PromptCall, parts: PromptParts): Promise<undefined> {
	const { pi, ctx } = parts;
	const messages = await fetchPrompt(call, parts);
	if (!messages) return;
	const isDialogue = messages.some(({ role }) => role !== "user");
	const blocks = messages.flatMap(({ role, content }) => (isDialogue ? [`[${role}]`, content] : [content]).flat());
	const message = await toContent(call.server, { content: blocks }, MAX_PROMPT_BYTES);
	// Without a UI, Pi exits when the command returns.
	const answered = ctx.hasUI || new Promise((resolve) => pi.on("agent_settled", resolve));
	pi.sendUserMessage(message, { deliverAs: "followUp" });
	await answered;
}
