/** Finds an agent by its name, or by what it is for. */
import { advisedError } from "../../core/errors.ts";
import { nearest } from "../../core/nearest.ts";
import { safeLine, shorten } from "../../core/text.ts";
import type { Agent } from "./file.ts";
import { agentNamed, keyOf, withBuiltIns } from "./roster.ts";

const MAX_DESCRIBED = 12;
const MAX_ABOUT_CHARS = 200;
/** Words count as one if they start alike, as `migrate` and `migrations` do. */
const STEM_CHARS = 5;
const NAME_WEIGHT = 3;

/** Claude models ask for Claude Code's built-in agents out of habit. */
const CLAUDE_NAMES = new Map([
	["general-purpose", "worker"],
	["explore", "scout"],
]);

export function findAgent(name: string, custom: Agent[]): Agent {
	const agent = agentNamed(name, custom) ?? agentNamed(CLAUDE_NAMES.get(keyOf(name)) ?? "", custom);
	if (agent?.unavailable) throw new Error(`The agent ${agent.name} cannot run, as ${agent.unavailable}.`);
	if (agent) return agent;
	const names = withBuiltIns(custom).map((known) => known.name);
	const advice =
		names.length > MAX_DESCRIBED
			? `The nearest are ${nearest(name, names, 5).join(", ")}; action "agents" finds others.`
			: `Choose from ${names.join(", ")}.`;
	throw advisedError(`There is no agent "${name.slice(0, 80)}".`, advice);
}

function stemsOf(text: string): Set<string> {
	const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(text.toLowerCase().replaceAll("_", " "))];
	const stem = (word: string): string => word.replace(/(?<=\w{3})(s|ing|er)$/, "").slice(0, STEM_CHARS);
	return new Set(words.filter(({ isWordLike }) => isWordLike).map(({ segment }) => stem(segment)));
}

/** The agents that share a word with `query`, best first. A rare word, or one in the name, counts for more. */
function rank(agents: Agent[], query: string): Agent[] {
	const entries = agents.map((agent) => ({
		agent,
		inName: stemsOf(agent.name),
		inDescription: stemsOf(agent.description.slice(0, 500)),
		score: keyOf(agent.name) === keyOf(query) ? 1000 : 0,
	}));
	for (const stem of stemsOf(query.slice(0, 1000))) {
		const holders = entries.filter(({ inName, inDescription }) => inName.has(stem) || inDescription.has(stem));
		const rarity = Math.log(1 + agents.length / holders.length);
		for (const entry of holders) entry.score += entry.inName.has(stem) ? NAME_WEIGHT * rarity : rarity;
	}
	const matches = entries.filter(({ score }) => score > 0);
	return matches.sort((a, b) => b.score - a.score).map(({ agent }) => agent);
}

export function aboutAgent({ name, description }: Agent): string {
	return `${name}: ${shorten(safeLine(description), MAX_ABOUT_CHARS)}`;
}

/** The best few for a topic, or the first few, and all the others. */
export function searchAgents(topic: string, custom: Agent[]): { described: Agent[]; others: Agent[] } {
	const all = withBuiltIns(custom);
	const ranked = rank(all, topic);
	const ordered = [...new Set([...ranked, ...all])];
	const isNarrowed = ranked.length > 0 && all.length > MAX_DESCRIBED;
	const described = (isNarrowed ? ranked : ordered).slice(0, MAX_DESCRIBED);
	return { described, others: ordered.slice(described.length) };
}
