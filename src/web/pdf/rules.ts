/** The level and upright lines drawn on a page, and the grids that they form. */
import { upright } from "./drawing.ts";

/** A line at the position `at` on one axis, which runs `from` and `to` along the other. */
export interface Rule {
	at: number;
	from: number;
	to: number;
}

export interface Rules {
	across: Rule[];
	down: Rule[];
}

/** Lines this near are one line, or meet. */
const NEAR = 3;
/** More are a chart or a map. */
const MAX_RULES = 500;

/** As seen with text at `angle` level. Each list is sorted by `at`. */
export function findRules(strokes: Float32Array, angle: number): Rules {
	const across: Rule[] = [];
	const down: Rule[] = [];
	for (let at = 0; at < strokes.length; at += 4) {
		const a = upright(strokes[at] as number, strokes[at + 1] as number, angle);
		const b = upright(strokes[at + 2] as number, strokes[at + 3] as number, angle);
		const width = Math.abs(a.x - b.x);
		const height = Math.abs(a.y - b.y);
		if (height < 1 && width > NEAR) across.push({ at: a.y, from: Math.min(a.x, b.x), to: Math.max(a.x, b.x) });
		if (width < 1 && height > NEAR) down.push({ at: a.x, from: Math.min(a.y, b.y), to: Math.max(a.y, b.y) });
	}
	const rules = { across: joined(across), down: joined(down) };
	return rules.across.length + rules.down.length > MAX_RULES ? { across: [], down: [] } : rules;
}

/** Many programs draw a table's lines cell by cell. */
function joined(pieces: Rule[]): Rule[] {
	let position = Number.NEGATIVE_INFINITY;
	for (const piece of pieces.sort((a, b) => a.at - b.at)) {
		if (piece.at - position > NEAR) position = piece.at;
		piece.at = position;
	}
	const rules: Rule[] = [];
	for (const piece of pieces.sort((a, b) => a.at - b.at || a.from - b.from)) {
		const last = rules.at(-1);
		if (last?.at === piece.at && piece.from <= last.to + NEAR) last.to = Math.max(last.to, piece.to);
		else rules.push(piece);
	}
	return rules;
}

export const reaches = (rule: Rule, position: number): boolean =>
	position >= rule.from - NEAR && position <= rule.to + NEAR;

/** Each set of rules that are joined by crossing one another. */
export function findGrids({ across, down }: Rules): Rules[] {
	let grids: Rules[] = [];
	for (const rule of down) {
		const crossed = new Set(across.filter((other) => reaches(rule, other.at) && reaches(other, rule.at)));
		if (crossed.size === 0) continue;
		const met = grids.filter((grid) => grid.across.some((other) => crossed.has(other)));
		const merged = {
			across: [...new Set([...met.flatMap((grid) => grid.across), ...crossed])],
			down: [...met.flatMap((grid) => grid.down), rule],
		};
		grids = [...grids.filter((grid) => !met.includes(grid)), merged];
	}
	return grids;
}

/** The positions of `rules` in order, with the ends of the `crossing` ones, as a table may have open sides. */
export function edgesOf(rules: Rule[], crossing: Rule[]): number[] {
	const start = Math.min(...crossing.map(({ from }) => from));
	const end = Math.max(...crossing.map(({ to }) => to));
	const positions = [start, end, ...rules.map(({ at }) => at)].sort((a, b) => a - b);
	return positions.filter((position, index) => index === 0 || position - (positions[index - 1] as number) > NEAR);
}
