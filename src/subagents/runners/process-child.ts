/** The only extension of a child that runs as a process. It takes its briefing from the parent and sends calls back. */
import { EventEmitter, on, once } from "node:events";
import { type AgentToolResult, convertToLlm, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { keepPrefix } from "../../pi/prefix.ts";
import { appendHistory } from "../../pi/session-history.ts";
import { type Briefing, CONTEXT_ENTRY } from "./runner.ts";

export type FromChild = { type: "ready" } | { type: "call"; id: number; name: string; args: unknown };
export type ToChild =
	| ({ type: "briefing" } & Briefing)
	| { type: "result"; id: number; result: AgentToolResult<unknown> }
	| { type: "proceed" }
	| { type: "steer"; text: string };

export default async function child(pi: ExtensionAPI): Promise<void> {
	const send = (message: FromChild): void => void process.send?.(message);
	const replies = new EventEmitter();
	const permissions = on(replies, "proceed");
	const steering: string[] = [];
	let running = false;
	let calls = 0;
	function steer(): void {
		if (running) for (const text of steering.splice(0)) pi.sendUserMessage(text, { deliverAs: "steer" });
	}

	// The channel closes however the parent ends, even by SIGKILL.
	const orphaned = (): never => process.exit(1);
	if (!process.connected) orphaned();
	process.on("disconnect", orphaned);
	process.on("message", (message: ToChild) => {
		if (message.type === "briefing") replies.emit("briefing", message);
		else if (message.type === "result") replies.emit(`${message.id}`, message.result);
		else if (message.type === "proceed") replies.emit("proceed");
		else steering.push(message.text);
		steer();
	});
	send({ type: "ready" });
	const [{ system, tools, history }] = (await once(replies, "briefing")) as [Briefing];

	const provider = process.env.PI_ESSENTIALS_PROVIDER;
	if (provider) pi.registerProvider(provider, { apiKey: "$PI_ESSENTIALS_API_KEY" });
	for (const tool of tools) {
		pi.registerTool({
			...tool,
			label: tool.name,
			async execute(_id, args, signal) {
				const id = ++calls;
				send({ type: "call", id, name: tool.name, args });
				return (await once(replies, `${id}`, { signal }))[0];
			},
		});
	}
	pi.on("session_start", (_event, ctx) => {
		try {
			appendHistory(ctx, history);
		} catch (error) {
			// Pi would report the error and go on, and the child would then work without its past.
			console.error(String(error));
			process.exit(1);
		}
	});
	pi.on("before_agent_start", ({ systemPromptOptions }) => {
		Object.assign(systemPromptOptions, system, { selectedTools: tools.map(({ name }) => name) });
	});
	pi.on("context_with_system", async ({ messages }) => {
		await permissions.next();
		return { messages: keepPrefix(messages, history) };
	});
	// As an entry, and not over the channel, so that it reaches the parent in order with the events.
	pi.on("session_compact", (_event, { sessionManager }) => {
		pi.appendEntry(CONTEXT_ENTRY, convertToLlm(sessionManager.buildSessionProjection().messages));
	});
	pi.on("agent_start", () => {
		running = true;
		steer();
	});
	pi.on("agent_end", () => {
		running = false;
	});
	pi.on("session_shutdown", () => process.channel?.unref());
}
