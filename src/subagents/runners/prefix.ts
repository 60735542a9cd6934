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
