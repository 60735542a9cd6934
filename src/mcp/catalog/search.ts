/** Ranks tools for a query. MiniSearch scores each word; a tool gets the best score of each word or its relatives. */
import MiniSearch from "minisearch";
import { isRecord } from "../../core/args.ts";
import type { Tool } from "./catalog.ts";
import { propertiesOf } from "./signature.ts";
import { relatedTo, wordsOf } from "./words.ts";

const FIELD_WEIGHTS = { name: 2, server: 2, about: 1, parameters: 0.4 };
const RELATED_WEIGHT = 0.6;
const MISSPELLED_WEIGHT = 0.5;
const MAX_QUERY_WORDS = 24;
const MAX_FIELD_CHARS = 600;

function parameterText(tool: Tool): string {
	const parts = propertiesOf(tool.parameters).map(([name, field]) => {
		const { description = "", enum: choices = "" } = isRecord(field) ? field : { description: "", enum: "" };
		return `${name} ${JSON.stringify([choices, description]).slice(0, 160)}`;
	});
	return parts.join(" ");
}

export class ToolIndex {
	private readonly tools: Tool[];
	/** The words of each tool's name, without those of its server's. */
	private readonly names: string[][];
	private readonly index = new MiniSearch({
		fields: Object.keys(FIELD_WEIGHTS),
		tokenize: (text) => [...new Set(wordsOf(text))],
		processTerm: (term) => term,
		searchOptions: { boost: FIELD_WEIGHTS, tokenize: (word) => [word] },
	});

	constructor(tools: Tool[]) {
		this.tools = tools;
		this.names = tools.map(({ name, server }) => {
			const own = wordsOf(server.name);
			return wordsOf(name).filter((word) => !own.includes(word));
		});
		this.index.addAll(
			tools.map((tool, id) => ({
				id,
				name: tool.name,
				server: tool.server.name,
				about: `${tool.description.slice(0, MAX_FIELD_CHARS)} ${tool.server.entry.description ?? ""}`,
				parameters: parameterText(tool),
			})),
		);
	}

	/** Every tool that fits, best first. */
	search(query: string): Tool[] {
		const words = [...new Set(wordsOf(query))].slice(0, MAX_QUERY_WORDS);
		const said = new Set(words.flatMap((word) => [word, ...relatedTo(word)]));
		const totals = new Map<number, number>();
		for (const word of words) {
			for (const [id, score] of this.scoresOf(word)) totals.set(id, (totals.get(id) ?? 0) + score);
		}
		const ranked = [...totals].map(([id, total]) => {
			const tool = this.tools[id] as Tool;
			// A name that the query accounts for beats a longer one that merely contains its words.
			const name = this.names[id] ?? [];
			const covered = name.filter((word) => said.has(word)).length / (name.length || 1);
			const outdated = /\bdeprecated\b/i.test(tool.description) ? 0.7 : 1;
			return {
				tool,
				score: [tool.id, tool.name].includes(query) ? Number.MAX_VALUE : total * (1 + covered) * outdated,
			};
		});
		return ranked.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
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
		if (scores.size === 0 && word.length > 3) note(word, MISSPELLED_WEIGHT, { prefix: true, fuzzy: 0.2 });
		return scores;
	}
}
