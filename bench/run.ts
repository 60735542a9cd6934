/** `npm run bench [suite…]` prints each suite's figures as a Markdown table. */
import { cpus, totalmem } from "node:os";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { type Figure, ROUNDS, type Suite } from "./measure.ts";

const SUITES = [
	"footprint",
	"questions",
	"todos",
	"mcp",
	"web",
	"pages",
	"passages",
	"subagents",
	"isolation",
	"session",
];

const round = (value: number) =>
	value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function verdict({ ours, versus, goal, unit }: Figure): [text: string, met: boolean] {
	if (!goal) return ["", true];
	if ("ratio" in goal) return [`${goal.ratio}x`, ours * goal.ratio <= (versus?.value ?? 0)];
	if ("atMost" in goal) return [`≤ ${round(goal.atMost)} ${unit}`, ours <= goal.atMost];
	return [`≥ ${round(goal.atLeast)} ${unit}`, ours >= goal.atLeast];
}

function print(figure: Figure) {
	const { name, unit, ours, versus } = figure;
	const [goal, met] = verdict(figure);
	const beside = versus ? `${round(versus.value)} ${unit} (${versus.name})` : "";
	const ratio = versus && ours > 0 && versus.value > 0 ? `${(versus.value / ours).toFixed(1)}x` : "";
	console.log(`| ${name} | ${round(ours)} ${unit} | ${beside} | ${ratio} | ${goal}${met ? "" : " **missed**"} |`);
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES;
const unknown = chosen.find((name) => !SUITES.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from ${SUITES.join(", ")}.`);

const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${process.platform}`;
console.log(`Pi ${VERSION}, Node ${process.version}, ${machine}. Medians of ${ROUNDS} rounds.`);
for (const name of chosen) {
	console.log(`\n### ${name}\n\n| Measure | Ours | Beside | Ratio | Goal |\n|---|---|---|---|---|`);
	const suite: Suite = (await import(`./${name}.ts`)).default;
	await suite(print);
}
