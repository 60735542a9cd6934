/** What a page holds, in reading order: lines of text, and tables. */
import type { Work } from "../extract/slices.ts";
import { findAlignedTables } from "./aligned-tables.ts";
import type { Table } from "./cells.ts";
import { type Drawing, type Line, linesInOrder, shareOf, type TextSpan } from "./drawing.ts";
import { findRuledTables } from "./ruled-tables.ts";
import { findRules, type Rules } from "./rules.ts";
import { readSpans } from "./spans.ts";

export type Block = Line | Table;

export const isTable = (block: Block): block is Table => !Array.isArray(block);

/** A page with more is a map or a chart, and is not searched for tables. */
const MAX_SPANS = 20_000;
const NO_RULES: Rules = { across: [], down: [] };

/** Text keeps the file's order, which follows a paper's columns. A table stands where its first text was drawn. */
export function* layOut(drawing: Drawing): Work<Block[]> {
	const rules = new Map<number, Rules>();
	function rulesAt(angle: number): Rules {
		if (angle % 90 !== 0) return NO_RULES;
		if (!rules.has(angle)) rules.set(angle, findRules(drawing.strokes, angle));
		return rules.get(angle) as Rules;
	}
	const spans = (yield* readSpans(drawing, rulesAt)).filter(({ text }) => text);

	const tableOf = yield* findTables(spans.length > MAX_SPANS ? [] : spans, rulesAt);

	const parts: (TextSpan[] | Table)[] = [];
	const placed = new Set<Table>();
	for (const span of spans) {
		const table = tableOf.get(span);
		const last = parts.at(-1);
		if (table && placed.has(table)) continue;
		if (table) placed.add(table);
		if (!table && Array.isArray(last)) last.push(span);
		else parts.push(table ?? [span]);
	}
	return parts.flatMap((part): Block[] => (Array.isArray(part) ? linesInOrder(part) : [part]));
}

/** The table that each span is in, if any. The page is searched once for each direction that its text has. */
function* findTables(spans: TextSpan[], rulesAt: (angle: number) => Rules): Work<Map<TextSpan, Table>> {
	const tableOf = new Map<TextSpan, Table>();
	const byAngle = Map.groupBy(spans, ({ angle }) => angle);
	for (const [angle, level] of [...byAngle].sort(([, a], [, b]) => b.length - a.length)) {
		// The headings of narrow columns often stand on end.
		const standing = byAngle.get((angle + 90) % 360) ?? [];
		const originals = new Map(standing.map((span) => [laidLevel(span, angle), span]));
		const isFree = (span: TextSpan) => !tableOf.has(originals.get(span) ?? span);
		for (const find of [findRuledTables, findAlignedTables]) {
			yield;
			for (const table of find([...level, ...originals.keys()].filter(isFree), rulesAt(angle))) {
				if (shareOf(table.spans, (span) => originals.has(span)) >= 0.5) continue;
				for (const span of table.spans) tableOf.set(originals.get(span) ?? span, table);
			}
		}
	}
	return tableOf;
}

/** Text that runs upwards, as if it were one level letter where it starts. */
function laidLevel(span: TextSpan, angle: number): TextSpan {
	return { ...span, angle, left: span.y - 0.7 * span.size, right: span.y, y: -span.left };
}
