/** A server's prompt as a slash command: `/mcp__server__prompt Paris state=Texas`. */
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../core/args.ts";
import { safeLine } from "../core/text.ts";
import type { ListedPrompt } from "./catalog/catalog.ts";
import { splitWords } from "./config/command-line.ts";
import type { Pool } from "./pool.ts";
import { type Content, fromBlock } from "./tool/content.ts";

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

async function fetchPrompt(pool: Pool, ctx: ExtensionCommandContext, serverName: string, name: string, typed: string) {
	const server = pool.server(serverName);
	const connection = pool.connection(server);
	const prompt = pool.catalog.listing(server)?.prompts.find((one) => one.name === name);
	if (!prompt) throw new Error(`MCP server "${serverName}" no longer offers the prompt ${name}.`);
	const values = readArguments(typed, prompt.arguments);
	for (const wanted of prompt.arguments.filter((one) => one.required && !Object.hasOwn(values, one.name))) {
		if (!ctx.hasUI) throw new Error(`/${prompt.id} needs ${wanted.name}=VALUE.`);
		const value = await ctx.ui.input(safeLine([wanted.name, wanted.description].filter(Boolean).join(": ")));
		if (value === undefined) return undefined;
		values[wanted.name] = value;
	}
	const answer = await connection.request(
		(client, options) => client.request("prompts/get", { name, arguments: values }, options),
		{ repeatable: true, signal: pool.signal },
	);
	const { messages } = connection.credentials.redactResult(isRecord(answer) ? answer : {});
	if (!Array.isArray(messages) || messages.length === 0) throw new Error(`The prompt ${name} came back empty.`);
	return messages.filter(isRecord);
}

export function runPrompt(pool: Pool, ctx: ExtensionCommandContext, server: string, name: string, typed: string) {
	const send = async (): Promise<undefined> => {
		const messages = await fetchPrompt(pool, ctx, server, name, typed);
		if (!messages) return;
		// They become one message of the user's, so a dialogue keeps its speakers as labels.
		const isDialogue = messages.some(({ role }) => role !== "user");
		const parts: Content[] = [];
		for (const { role, content } of messages) {
			if (isDialogue) parts.push({ type: "text", text: `[${role}]` });
			parts.push(...(await Promise.all([content].flat().map((block) => fromBlock(block, server)))));
		}
		const { pi } = pool.session.host;
		// Without a UI, Pi exits when the command returns.
		const answered = ctx.hasUI || new Promise((resolve) => pi.on("agent_settled", resolve));
		pi.sendUserMessage(parts, { deliverAs: "followUp" });
		await answered;
	};
	return pool.tellOutcome(ctx, send());
}
