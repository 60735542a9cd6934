/**
 * Control over the prefix of a child's requests. Pi does not promise where a session puts its system prompt, that its
 * agent's `transformContext` and `sessionId` can be replaced, or what it drops from another model's messages.
 */
import type { Agent, AgentMessage } from "@earendil-works/pi-agent-core";
import type { Message } from "@earendil-works/pi-ai";

/**
 * Keeps a child's system prompt and tools at the head of every request, and the same in each.
 *
 * A runner's session announces its own prompt in a system message after the `history` that it starts with. That message
 * goes to the front if the history has none, as providers read the prompt there. Otherwise it is left out.
 */
export function keepPrefix<Item extends { role: string }>(
	messages: Item[],
	history: readonly { role: string }[],
): Item[] {
	const isSystem = ({ role }: { role: string }): boolean => role === "system";
	const system = messages.filter(isSystem);
	const inherited = history.filter(isSystem).length;
	if (inherited === 0) return [...system.slice(0, 1), ...messages.filter((message) => !isSystem(message))];
	const own = system.slice(inherited);
	return messages.filter((message) => !own.includes(message));
}

/** `messages`, fit to follow another system prompt and other tools. A provider can refuse thinking that it signed there. */
export function withoutPrefix(messages: Message[]): Message[] {
	return messages.flatMap((message): Message[] => {
		if (message.role !== "assistant") return message.role === "system" ? [] : [message];
		const content = message.content.filter(({ type }) => type !== "thinking");
		// Under another model's name, Pi also drops the ids and signatures that refer to the thinking.
		return [{ ...message, content, model: "earlier" }];
	});
}

interface RequestHooks {
	before(): Promise<void>;
	/** Gets the messages after the session's own changes. */
	shape(messages: AgentMessage[]): AgentMessage[];
}

/** Runs the hooks for each of the agent's requests. */
export function hookRequests(agent: Agent, { before, shape }: RequestHooks): void {
	const { transformContext } = agent;
	agent.transformContext = async (messages, signal) => {
		await before();
		return shape((await transformContext?.(messages, signal)) ?? messages);
	};
}

/** Has the agent's requests use the provider's cache of the session with that id. */
export function shareCache(agent: Agent, sessionId: string): void {
	agent.sessionId = sessionId;
}
