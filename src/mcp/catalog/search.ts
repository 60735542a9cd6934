/** Ranks tools for a query. MiniSearch scores each word; a tool gets the best score of each word or its relatives. */
import MiniSearch from "minisearch";
import { fieldsIn } from "../../core/args.ts";
import type { Tool } from "./catalog.ts";
import { propertiesOf } from "./schema.ts";
import { hasPlural, type Intent, intentOf, isVerb, relatedTo, splitCamelCase, wordsOf } from "./words.ts";

const FIELD_WEIGHTS = { name: 1.5, server: 1, about: 1, parameters: 0.4 };
const RELATED_WEIGHT = 0.6;
/** For `heap` in `heapsnapshot`. */
const PREFIX_WEIGHT = 0.6;
/** Every server gets, lists and creates. What it acts on tells more. */
const VERB_WEIGHT = 0.6;
const MISSPELLED_WEIGHT = 0.5;
const MAX_QUERY_WORDS = 24;
const MAX_DESCRIPTION_CHARS = 600;
const MAX_PARAMETER_CHARS = 160;

interface Profile {
	tool: Tool;
	server: string[];
	/** Without the words that all its server's tools start with, such as `browser` or `API`. */
	name: string[];
	prefix: string[];
	about: string;
	intent: Intent | undefined;
	deprecated: boolean;
}

interface Query {
	words: string[];
	/** The words and their relatives. */
	meant: Set<string>;
	intent: Intent | undefined;
	plural: boolean;
}

/** `listIssues` is meant as a name, and `GitHub` as a word. */
const wordsOfProse = (text: string): string[] => wordsOf(text.replace(/\b[a-z]+[A-Z]\w*/g, splitCamelCase));

function readQuery(text: string): Query {
	const words = [...new Set(wordsOfProse(text))].slice(0, MAX_QUERY_WORDS);
	const meant = new Set(words.flatMap((word) => [word, ...relatedTo(word)]));
	return { words, meant, intent: intentOf(text), plural: hasPlural(text) };
}

const linesOf = ({ description }: Tool): string[] => description.slice(0, MAX_DESCRIPTION_CHARS).split("\n");

/** For the tools of one server. A line that most of them repeat, such as a list of error codes, is left out. */
function profilesOf(tools: Tool[]): Profile[] {
	const isShared = (count: number): boolean => count > Math.max(2, tools.length / 2);
	const lines = Map.groupBy(tools.flatMap(linesOf), (line) => line);
	const starts = Map.groupBy(tools, ({ name }) => wordsOf(splitCamelCase(name))[0]);
	return tools.map((tool) => {
		const name = wordsOf(splitCamelCase(tool.name));
		const [firstWord] = name;
		const startsLikeMost = isShared(starts.get(firstWord)?.length ?? 0);
		const prefix = startsLikeMost && !intentOf(firstWord ?? "") ? name.splice(0, 1) : [];
		const own = linesOf(tool).filter((line) => !isShared(lines.get(line)?.length ?? 0));
		const intent = intentOf(splitCamelCase(tool.name));
		const deprecated = /\bdeprecated\b/i.test(tool.description);
		return { tool, server: wordsOf(tool.server.name), name, prefix, about: own.join(" "), intent, deprecated };
	});
}

function parameterText(tool: Tool): string {
	const parts = propertiesOf(tool.parameters).map(([name, field]) => {
		const { enum: choices, description } = fieldsIn(field);
		const words = [choices, description].flat().filter((one) => typeof one === "string");
		return `${splitCamelCase(name)} ${words.join(" ").slice(0, MAX_PARAMETER_CHARS)}`;
	});
	return parts.join(" ");
}

/** How far to raise or lower a tool's score for what single words cannot tell. */
function fitOf(profile: Profile, { words, meant, intent, plural }: Query): number {
	const { name, server } = profile;
	// A name that the query accounts for beats a longer one that merely contains its words.
	let fit = 1 + name.filter((word) => meant.has(word)).length / (name.length || 1);
	if (server.some((word) => words.includes(word))) fit *= 1.4;
	if (profile.intent && profile.intent !== intent && (intent || profile.intent === "delete")) fit *= 0.7;
	// Things named without a verb, such as `PR reviews`, are wanted to be seen.
	if (!intent && plural && profile.intent === "read") fit *= 1.3;
	return profile.deprecated ? fit * 0.7 : fit;
}

export class ToolIndex {
	private readonly profiles: Profile[];
	private readonly index = new MiniSearch({
		fields: Object.keys(FIELD_WEIGHTS),
		// Fields come as lists of finished words.
		stringifyField: (words: string[]) => [...new Set(words)].join(" "),
		tokenize: (text) => text.split(" "),
		processTerm: (term) => term,
		searchOptions: { boost: FIELD_WEIGHTS },
	});

	constructor(tools: Tool[]) {
		this.profiles = [...Map.groupBy(tools, ({ server }) => server.name).values()].flatMap(profilesOf);
		for (const [id, { tool, name, server, prefix, about }] of this.profiles.entries()) {
			this.index.add({
				id,
				name,
				server: [...server, ...prefix, ...wordsOf(tool.server.entry.description ?? "")],
				about: wordsOfProse(about),
				parameters: wordsOf(parameterText(tool)),
			});
		}
	}

	/** Every tool that fits, best first. */
	search(text: string): Tool[] {
		const query = readQuery(text);
		const totals = new Map<number, number>();
		for (const word of query.words) {
			const weight = isVerb(word) ? VERB_WEIGHT : 1;
			for (const [id, score] of this.scoresOf(word)) totals.set(id, (totals.get(id) ?? 0) + score * weight);
		}
		const ranked = [...totals].map(([id, total]) => {
			const profile = this.profiles[id] as Profile;
			const { tool } = profile;
			const named = tool.id === text || tool.name === text;
			return { tool, score: named ? Number.MAX_VALUE : total * fitOf(profile, query) };
		});
		return ranked.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
	}

	/** Whether `tool` accounts for most of the search's words, and its name for one of them. */
	explains(text: string, tool: Tool): boolean {
		const id = this.profiles.findIndex((profile) => profile.tool === tool);
		const { words, meant } = readQuery(text);
		const matched = words.filter((word) => this.scoresOf(word).has(id));
		const inName = this.profiles[id]?.name.some((word) => meant.has(word) && !isVerb(word));
		return Boolean(inName) && matched.length > words.length / 2;
	}

	private scoresOf(word: string): Map<number, number> {
		const scores = new Map<number, number>();
		const note = (term: string, weight: number, options = {}): void => {
			for (const { id, score } of this.index.search(term, options)) {
				// The root keeps one strong word from outweighing several that all fit.
				scores.set(id, Math.max(scores.get(id) ?? 0, Math.sqrt(score) * weight));
			}
		};
		note(word, 1);
		for (const relative of relatedTo(word)) note(relative, RELATED_WEIGHT);
		if (word.length <= 3) return scores;
		note(word, PREFIX_WEIGHT, { prefix: true, weights: { prefix: 1 } });
		if (scores.size === 0) note(word, MISSPELLED_WEIGHT, { fuzzy: 0.2 });
		return scores;
	}
}

/** The catalog makes a new map at each change, which lets go of the old index. */
const indexes = new WeakMap<Map<string, Tool>, ToolIndex>();

export function indexOf(tools: Map<string, Tool>): ToolIndex {
	const index = indexes.get(tools) ?? new ToolIndex([...tools.values()]);
	indexes.set(tools, index);
	return index;
}
