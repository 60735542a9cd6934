/** `npm run bench [suite…]` prints the tables of docs/performance.md. All else goes to stderr. */
import { cpus } from "node:os";
import { VERSION } from "@earendil-works/pi-coding-agent";
import type { Suite } from "./measure.ts";

const COMPARED = ["Measure", "Ours", "Beside", "Ratio", "Goal"];
const TABLES = [
	{ title: "Jobs", suites: ["jobs"], columns: ["Ours / peers", "Turns", "Tokens", "Uncached", "Keys", "Goal"] },
	{ title: "Added to bare Pi", suites: ["start"], columns: COMPARED },
	{ title: "Waits", suites: ["mcp", "web", "subagents", "isolation"], columns: COMPARED },
	{ title: "Reading pages", suites: ["pages", "passages"], columns: ["Measure", "Ours", "Goal"] },
	{ title: "At ten times the size", suites: ["scale"], columns: ["Usual → tenfold, ms", "Terminal", "RPC"] },
];
const SUITES = TABLES.flatMap(({ suites }) => suites);

const printRow = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

/** A suite that fails does not stop the others. */
async function run(name: string) {
	const began = performance.now();
	try {
		const suite: Suite = (await import(`./${name}.ts`)).default;
		await suite(printRow);
	} catch (error) {
		console.error(`The suite ${name} failed:`, error);
		process.exitCode = 1;
	}
	return `${name} ${Math.round((performance.now() - began) / 1000)} s`;
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES;
const unknown = chosen.find((name) => !SUITES.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from ${SUITES.join(", ")}.`);

console.log(`Pi ${VERSION}, Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0].model}.`);
const durations: string[] = [];
for (const { title, suites, columns } of TABLES) {
	const due = suites.filter((name) => chosen.includes(name));
	if (due.length === 0) continue;
	console.log(`\n## ${title}\n`);
	printRow(columns);
	console.log(`|${"---|".repeat(columns.length)}`);
	for (const name of due) durations.push(await run(name));
}
console.error(`\nIt took: ${durations.join(", ")}.`);
