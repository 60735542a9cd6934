/**
 * What a search shows: the best tools' signatures, then the bare names of the likely servers' other tools. Ranking
 * matches words and not meaning, so the model gets enough names to make the last choice itself.
 */
import { safeLine } from "../../core/text.ts";
import type { Tool } from "./catalog.ts";

/** When the best tool accounts for most of the search's words. */
const SURE = { signatures: 4, nameChars: 1400 };
/** Otherwise its signature is worth little, and the right tool can be on any server. */
const UNSURE = { signatures: 2, nameChars: 2750 };
/** These hits are named before whole servers are, so that one large server cannot crowd out the others. */
const LEADING_HITS = 20;

interface Shortlist {
	best: Tool[];
	/** Names by server, the likeliest server first. */
	others: Map<string, string[]>;
	/** How many tools each server has that are in neither. */
	unnamed: Map<string, number>;
}

const serverOf = (tool: Tool): string => tool.server.name;

/** `hits` are the `offered` tools that fit, best first. `isSure` is whether the first explains the search. */
export function shortlist(hits: Tool[], offered: Tool[], isSure: boolean): Shortlist {
	const size = isSure ? SURE : UNSURE;
	const best = hits.slice(0, size.signatures);
	const byServer = [...Map.groupBy([...hits, ...offered], serverOf).values()].flat();
	const candidates = [...new Set([...hits.slice(0, LEADING_HITS), ...byServer])];
	const others = new Map<string, string[]>();
	const unnamed = new Map<string, number>();
	let chars = 0;
	for (const tool of candidates.filter((candidate) => !best.includes(candidate))) {
		const server = serverOf(tool);
		chars += tool.name.length + 1;
		if (chars <= size.nameChars) others.set(server, [...(others.get(server) ?? []), tool.name]);
		else unnamed.set(server, (unnamed.get(server) ?? 0) + 1);
	}
	return { best, others, unnamed };
}

const asWord = (name: string): string => (/^[\p{L}\p{N}_./:-]+$/u.test(name) ? name : JSON.stringify(safeLine(name)));

/** The lines that follow the signatures. */
export function nameLines({ others, unnamed }: Shortlist): string[] {
	const named = [...others].map(([server, names]) => `${asWord(server)}: ${names.map(asWord).join(" ")}`);
	const counts = [...unnamed].map(([server, count]) => `${asWord(server)} ${count}`);
	return [
		...(named.length > 0 ? ["Others by server (describe gives parameters):", ...named] : []),
		...(counts.length > 0 ? [`Not named: ${counts.join(", ")}. Search with a server for those.`] : []),
	];
}
