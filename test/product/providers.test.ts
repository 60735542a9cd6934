/** What Pi's real adapters send for a parent and its children, held to each provider's rules. */
import { describe, expect, test } from "vitest";
import { type ProviderRequest, prefixOf, signatureAt, startProvider } from "../harness/providers.ts";
import { call, mcpServer, sandbox, startRpc } from "../support.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "account" } };
const SIGN_IN = { type: "oauth", access: `e30.${btoa(JSON.stringify(claims))}.x`, refresh: "x", expires: 8e12 };
const OUR_TOOLS = ["ask_user_question", "mcp", "subagent", "todo", "web_fetch", "web_search"];
/** The JSON Schema keywords that every one of these providers takes in a tool's parameters. */
const PORTABLE = ["type", "description", "properties", "required", "items", "enum", "additionalProperties"];
const GOOGLE_UNSIGNED = "skip_thought_signature_validator";
/** Valid, and as models write them, but no provider takes it as a tool's parameters. */
const LOOSE_SCHEMA = {
	type: "object",
	properties: { found: { type: "array" }, more: { type: "object" } },
	anyOf: [{ required: ["found"] }, { required: ["more"] }],
};

const PROVIDERS = [
	{ provider: "anthropic", dialect: "anthropic", models: ["claude-sonnet-5-5", "claude-haiku-4-5"] },
	{ provider: "anthropic", dialect: "anthropic", models: ["claude-haiku-4-5", "claude-sonnet-5-5"] },
	{ provider: "openai-codex", dialect: "responses", models: ["gpt-6.1-sol", "gpt-5.6-luna"] },
	{ provider: "openai", dialect: "responses", models: ["gpt-6.1-sol", "gpt-5.6-luna"] },
	{ provider: "compatible", dialect: "completions", models: ["main", "other"] },
	{ provider: "google", dialect: "google", models: ["gemini-3.8-flash", "gemini-3.1-pro-preview"] },
] as const;

/** A run is named by the tag in its latest task, as `[fresh]`. The parent's have none. */
const taskOf = ({ items }: ProviderRequest) =>
	items.findLast(({ kind, text }) => kind === "user" && /\[\w+\]$/.test(text));
const runOf = (request: ProviderRequest) => /\[(\w+)\]$/.exec(taskOf(request)?.text ?? "[parent]")[1];

function childReply(request: ProviderRequest) {
	const { items, tools } = request;
	const hasRead = items.slice(items.indexOf(taskOf(request))).some(({ kind }) => kind === "result");
	if (!hasRead) return call("read", { path: "a.txt" });
	return tools.some(({ name }) => name === "submit_result")
		? call("submit_result", { result: { found: [1] } })
		: "Read.";
}

function* schemasIn(schema) {
	yield schema;
	for (const inner of [schema.items ?? [], Object.values(schema.properties ?? {})].flat()) yield* schemasIn(inner);
}

function toolFaults({ tools }: ProviderRequest): string[] {
	return tools.flatMap(({ name, schema, strict }) => {
		const faults: string[] = [];
		if (!/^[a-zA-Z_][\w-]{0,63}$/.test(name)) faults.push("its name");
		if (tools.filter((other) => other.name === name).length > 1) faults.push("declared twice");
		if (schema.type !== "object" || schema.anyOf || schema.oneOf || schema.allOf) faults.push("its root");
		for (const inner of schemasIn(schema)) {
			if (inner.type === "array" && !inner.items) faults.push("a list without items");
			if (inner.type === "object" && !inner.properties && !inner.additionalProperties) faults.push("takes no field");
			if (!OUR_TOOLS.includes(name)) continue;
			faults.push(...Object.keys(inner).filter((keyword) => !PORTABLE.includes(keyword)));
			if (typeof inner.type !== "string") faults.push("no single type");
			if (inner.enum?.some((value) => typeof value !== "string" || !value)) faults.push("an enum of more than words");
			if (strict && inner.type === "object" && inner.additionalProperties !== false) faults.push("strict, but open");
		}
		return faults.map((fault) => `${name}: ${fault}`);
	});
}

function conversationFaults(request: ProviderRequest, dialect: string): string[] {
	const { system, items } = request;
	const faults: string[] = [];
	const spoken = items.filter(({ kind }) => kind !== "other");
	if (!system.trim()) faults.push("no system prompt");
	if (spoken[0].kind !== "user") faults.push(`starts with ${spoken[0].kind}`);
	if (!["user", "result", "system"].includes(spoken.at(-1).kind)) faults.push("ends with the model's turn");
	const currentTurn = items.findLastIndex(({ kind }) => kind === "user");
	let open: string[] = [];
	for (const [at, { kind, id, text, signature, raw }] of items.entries()) {
		if (kind === "result" && !open.includes(id)) faults.push(`result ${id} has no call`);
		if (kind === "result") open = open.filter((other) => other !== id);
		else if (kind === "call") open.push(id);
		else if (open.length > 0) faults.push(`${kind} comes between call ${open} and its result`);
		if ((kind === "user" || kind === "text") && !text?.trim()) faults.push(`empty ${kind}`);

		const isSigned = signature !== undefined && signature !== GOOGLE_UNSIGNED;
		if (isSigned && signature !== signatureAt(request, at)) faults.push(`item ${at} was signed under another prefix`);
		if (kind === "thinking" && !signature) faults.push("unsigned thinking");
		const followsThinking = items[at - 1]?.kind === "thinking";
		if (dialect === "responses" && /^(fc|msg)_n/.test(raw.id) && !followsThinking)
			faults.push(`${raw.id} lost its reasoning`);
		if (kind !== "call" || at < currentTurn) continue;
		if (dialect === "google" ? !signature : dialect === "anthropic" && !followsThinking) {
			faults.push(`call ${id} of the current turn lost its thinking`);
		}
	}
	return open.length > 0 ? [...faults, `call ${open} has no result`] : faults;
}

function expectToExtend(later: ProviderRequest, earlier: ProviderRequest) {
	expect(prefixOf(later, earlier.items.length)).toEqual(prefixOf(earlier));
	expect(later.body.prompt_cache_key).toBe(earlier.body.prompt_cache_key);
	for (const setting of ["thinking", "reasoning", "reasoning_effort", "tool_choice", "toolConfig"]) {
		expect(later.body[setting]).toEqual(earlier.body[setting]);
	}
}

describe.each(PROVIDERS)("$provider, $models.0", ({ provider, dialect, models: [model, other] }) => {
	// A process for each child is slow, so only the two strictest APIs get that runner too.
	const runners =
		provider === "openai-codex" || model === "claude-haiku-4-5" ? ["in-process", "process"] : ["in-process"];
	test.each(runners)("a parent and its children (%s) keep to the rules", async (runner) => {
		const delegate = (args) => call("subagent", args);
		const steps = [
			call("read", { path: "a.txt" }),
			delegate({ agent: "oracle", task: "Judge [fork]", fork: true }),
			delegate({ agent: "scout", task: "Look [fresh]" }),
			delegate({ agent: "scout", task: "Look [moved]", fork: true, model: other }),
			delegate({ task: "Count [typed]", outputSchema: LOOSE_SCHEMA }),
			delegate({ agent: "hasty", task: "Look [stopped]" }),
			delegate({ action: "resume", id: "2", task: "More [resumed]" }),
			"Done.",
			delegate({ action: "resume", id: "1", task: "More [restarted]" }),
			delegate({ action: "resume", id: "2", task: "More [switched]", model: other }),
			delegate({ action: "resume", id: "5", task: "More [retooled]" }),
			delegate({ agent: "reviewer", task: "Judge [lateFork]", fork: true }),
			"Done.",
		];
		const server = await startProvider(dialect, (request) =>
			runOf(request) === "parent" ? steps.shift() : childReply(request),
		);
		const custom = { api: "openai-completions", models: [model, other].map((id) => ({ id, reasoning: true })) };
		const hasty = (turns, tools) =>
			`---\ndescription: Takes ${turns}\nmaxTurns: ${turns}\ntools: ${tools}\n---\nHurry.`;
		const box = await sandbox({
			config: { subagents: { runner } },
			settings: { defaultProvider: provider, defaultModel: model, defaultThinkingLevel: "medium", transport: "sse" },
			files: {
				"a.txt": "alpha",
				"~/.pi/agent/agents/hasty.md": hasty(1, "read"),
				"~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } },
				"~/.pi/agent/auth.json": { [provider]: provider === "openai-codex" ? SIGN_IN : { type: "api_key", key: "x" } },
				"~/.pi/agent/models.json": {
					providers: { [provider]: { baseUrl: server.url, ...(dialect === "completions" && custom) } },
				},
			},
		});
		box.defer(server.close);
		const rpc = startRpc(box);
		const first = await rpc.prompt();
		await rpc.stop();
		box.write("~/.pi/agent/agents/hasty.md", hasty(9, "read, bash"));
		const second = await startRpc(box, { args: ["--continue"] }).prompt("Go on");
		const statuses = [...first, ...second].slice(1).map(({ text }) => text.split("\n")[0]);
		expect(statuses.filter((line) => !line.endsWith(" done]"))).toEqual([expect.stringMatching(/^\[hasty#5 stopped/)]);
		expect(steps).toEqual([]);

		const { requests } = server;
		const faults = requests.flatMap((request) =>
			[...toolFaults(request), ...conversationFaults(request, dialect)].map((fault) => `${runOf(request)}: ${fault}`),
		);
		expect([...new Set(faults)]).toEqual([]);

		const of = (run) => requests.filter((request) => runOf(request) === run);
		const before = (run) => requests[requests.indexOf(of(run)[0]) - 1];
		expect(of("parent")[0].tools.map(({ name }) => name)).toEqual(expect.arrayContaining(OUR_TOOLS));
		for (const run of ["fresh", "moved", "resumed", "switched"]) expect(of(run)[0].system).toContain("You are a scout");
		expect(["moved", "switched", "retooled"].map((run) => of(run)[0].model)).toEqual([other, other, model]);
		expect(of("retooled")[0].system).toContain("Hurry.");
		for (const [at, request] of of("parent").slice(1).entries()) expectToExtend(request, of("parent")[at]);
		expectToExtend(of("fork")[0], before("fork"));
		expectToExtend(of("lateFork")[0], before("lateFork"));
		expectToExtend(of("resumed")[0], of("fresh").at(-1));
		expectToExtend(of("restarted")[0], of("fork").at(-1));
		const readOf = (request) => request.tools.find(({ name }) => name === "read");
		expect(readOf(of("fresh")[0])).toEqual(readOf(of("parent")[0]));
	});
});
