/** Figures as the cells of a table's row. */

/** `ratio`: the other's figure divided by ours is at least this. `atMost` and `atLeast` bound ours. */
export type Goal = { ratio: number } | { atMost: number } | { atLeast: number };

export interface Figure {
	name: string;
	unit: string;
	ours: number;
	beside?: [name: string, value: number];
	goal?: Goal;
}

export const round = (value: number) =>
	value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

const amount = (value: number, unit: string) => round(value) + (unit === "%" ? unit : ` ${unit}`);

function verdict({ ours, beside, goal, unit }: Figure): string {
	const mark = (text: string, isMet: boolean) => (isMet ? text : `${text} **missed**`);
	if (!goal) return "";
	if ("ratio" in goal) return mark(`${goal.ratio}x`, ours * goal.ratio <= beside[1]);
	if ("atMost" in goal) return mark(`≤ ${amount(goal.atMost, unit)}`, ours <= goal.atMost);
	return mark(`≥ ${amount(goal.atLeast, unit)}`, ours >= goal.atLeast);
}

/** Measure, ours, goal. */
export const alone = (figure: Figure): string[] => [figure.name, amount(figure.ours, figure.unit), verdict(figure)];

/** Measure, ours, beside, ratio, goal. */
export function compared(figure: Figure): string[] {
	const { name, unit, ours, beside } = figure;
	const [other, value] = beside;
	const ratio = ours > 0 ? `${(value / ours).toFixed(1)}x` : "";
	return [name, amount(ours, unit), `${amount(value, unit)} (${other})`, ratio, verdict(figure)];
}
