/** Joins words that were hyphenated at a line's end, so that a search finds them. */
import type { TextSpan } from "./drawing.ts";
import { type Block, isTable } from "./layout.ts";

/** Each broken word is looked for in this much of the text before and around it. */
const NEARBY_CHARS = 20_000;
const MAX_LINES = 500;
/** Not within a path or a name that has other hyphens. */
const FIRST_HALF = /(?<![\p{L}\p{N}_./-])\p{L}\p{Ll}+(?=-$)/u;
const SECOND_HALF = /^(\p{Ll}{2,})[.,;:!?)”’]*(?: |$)/u;

/** For one document, page by page. The hyphen of "well-known" must stay, so a join takes evidence. */
export class WordJoiner {
	private nearby = "";
	/** A broken word was also found whole, so this document breaks words. */
	private hyphenates = false;

	join(blocks: Block[]): void {
		if (blocks.length > MAX_LINES) return;
		const texts = blocks.flatMap((block) => (isTable(block) ? [] : block.map(({ text }) => text)));
		this.nearby = `${this.nearby} ${texts.join(" ").toLowerCase()}`.slice(-NEARBY_CHARS);
		for (const [index, line] of blocks.entries()) {
			const next = blocks[index + 1];
			if (next && !isTable(line) && !isTable(next)) this.joinAcross(line.at(-1) as TextSpan, next[0]);
		}
	}

	private joinAcross(end: TextSpan, start: TextSpan): void {
		if (!end.text.endsWith("-") || end.pitch) return;
		const [first] = FIRST_HALF.exec(end.text.slice(-40)) ?? [];
		const [moved, second] = SECOND_HALF.exec(start.text) ?? [];
		if (!first || !moved || !second || !this.isOneWord(first.toLowerCase(), second)) return;
		end.text = end.text.slice(0, -1) + moved.trimEnd();
		start.text = start.text.slice(moved.length);
	}

	private isOneWord(first: string, second: string): boolean {
		if (this.nearby.includes(`${first}-${second}`)) return false;
		if (this.nearby.includes(first + second)) {
			this.hyphenates = true;
			return true;
		}
		const isPrefix = /^(?:non|self|well)$/.test(first);
		const startsCompound = first.length > 3 && second.length > 3 && this.nearby.includes(` ${first} `);
		return this.hyphenates && !isPrefix && !startsCompound;
	}
}
