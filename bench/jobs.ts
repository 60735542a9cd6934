/**
 * What five jobs cost in turns, tokens and keys. A script plays each side's shortest documented path, so a real model may
 * need more. Both sides have all five features on, and Pi's default tools, which leave out `codemode`.
 */
import type { Outcome } from "./jobs/cost.ts";
import { firstMcpCall } from "./jobs/mcp.ts";
import { forkOfLongConversation, twoIsolatedChanges } from "./jobs/subagents.ts";
import { answerFromSearch, factFromManual } from "./jobs/web.ts";
import type { Suite } from "./measure.ts";
import { round } from "./rows.ts";

const JOBS = [factFromManual, answerFromSearch, forkOfLongConversation, twoIsolatedChanges, firstMcpCall];

function cells({ name, ours, peers }: Outcome): string[] {
	const both = (key: keyof typeof ours) => `${round(ours[key])} / ${round(peers[key])}`;
	const ratio = (key: keyof typeof ours) => `${both(key)} (${(peers[key] / ours[key]).toFixed(1)}x)`;
	const isMet = ours.turns * 2 <= peers.turns || ours.tokens * 5 <= peers.tokens;
	return [name, both("turns"), ratio("tokens"), ratio("uncached"), both("keys"), isMet ? "met" : "**missed**"];
}

const suite: Suite = async (print) => {
	for (const job of JOBS) print(cells(await job()));
};

export default suite;
