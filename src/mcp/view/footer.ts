import type { ServerState } from "../servers/pool.ts";

/** The footer's status for the usable servers' states: what needs the user, and else nothing. */
export function footerText(states: ServerState[]): string | undefined {
	const count = (wanted: ServerState): number => states.filter((state) => state === wanted).length;
	const unsigned = count("needs sign-in");
	const failed = count("failed");
	const notes: string[] = [];
	if (unsigned > 0) notes.push(`${unsigned} ${unsigned === 1 ? "needs" : "need"} sign-in`);
	if (failed > 0) notes.push(`${failed} failed`);
	return notes.length > 0 ? `MCP: ${notes.join(", ")} · /mcp` : undefined;
}
