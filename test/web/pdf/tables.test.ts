import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pdfToMarkdown } from "../../../src/web/pdf/read.ts";
import { drawPdf, textAt } from "./make-pdf.ts";

const LEDGER = [
	["Item", "Debit", "Credit"],
	["Rent", "500", ""],
	["Sale", "", "500"],
];
const WIDTH = 100;
const DIGIT_WIDTH = 5.56;

/** Cells may have several lines. Numbers can be set to the right of their cells. */
function table(
	rows: string[][],
	{ step = 14, top = 700, byColumn = false, ruled = false, right = false, font = "F1" } = {},
) {
	const cells = rows.flatMap((row, y) => row.map((text, x) => ({ text, x, y })));
	if (byColumn) cells.sort((a, b) => a.x - b.x);
	const drawn = cells.map(({ text, x, y }) => {
		const inset = right && /^\d+$/.test(text) ? WIDTH - 20 - DIGIT_WIDTH * text.length : 0;
		const lines = text
			.split("\n")
			.map((line, at) => textAt(72 + x * WIDTH + inset, top - y * step - 11 * at, line, font));
		const box = ruled ? `${68 + x * WIDTH} ${top + 10 - (y + 1) * step} ${WIDTH} ${step} re S\n` : "";
		return box + lines.join("");
	});
	return drawn.join("");
}

function pipes(rows: string[][]) {
	const [header, ...body] = rows.map((row) => `| ${row.join(" | ").replaceAll("\n", " ")} |`);
	return [header, `|${" --- |".repeat(rows[0].length)}`, ...body].join("\n");
}

async function read(streams: string[], options = {}) {
	const { markdown } = await pdfToMarkdown(drawPdf(streams, options));
	return markdown.split(/\s*## Page \d+\s*/).slice(1);
}

test("an empty cell keeps its column, however the table is drawn", async () => {
	const ways = [{}, { step: 30 }, { byColumn: true }, { ruled: true }, { right: true }, { byColumn: true, font: "F2" }];
	expect(await read(ways.map((way) => table(LEDGER, way)))).toEqual(ways.map(() => pipes(LEDGER)));
});

test("so it does with no header, among prose", async () => {
	const prose = (y: number) => textAt(72, y, "The accounts for this month are as follows, in pounds sterling.");
	const [page] = await read([prose(714) + table(LEDGER.slice(1)) + prose(672)]);
	expect(page.split("\n\n")).toEqual([
		expect.stringMatching(/^The/),
		pipes(LEDGER.slice(1)),
		expect.stringMatching(/^The/),
	]);
});

test("and on a page that is turned", async () => {
	const turned = (way = {}) => `0 1 -1 0 760 0 cm ${table(LEDGER, way)}`;
	for (const page of ["", "/Rotate 90"])
		expect(await read([turned(), turned({ ruled: true })], { page })).toEqual([pipes(LEDGER), pipes(LEDGER)]);
});

test("any table of numbers comes back cell for cell", async () => {
	const cell = fc.oneof(fc.constant(""), fc.nat(99_999).map(String));
	const way = fc.record({
		step: fc.integer({ min: 12, max: 28 }),
		byColumn: fc.boolean(),
		ruled: fc.boolean(),
		right: fc.boolean(),
	});
	const body = fc.array(
		fc.tuple(cell, cell, cell).filter((row) => row.some(Boolean)),
		{ minLength: 1, maxLength: 12 },
	);
	const samples = (await fc.sample(fc.record({ way, body }), { seed: 1, numRuns: 300 })).map(({ way, body }) => ({
		way,
		rows: [["Item", "North", "South", "West"], ...body.map((row, at) => [`Row ${at}`, ...row])],
	}));
	const pages = await read(samples.map(({ rows, way }) => table(rows, way)));
	for (const [at, { rows, way }] of samples.entries()) expect(pages[at], JSON.stringify(way)).toBe(pipes(rows));
});

test("a cell that wraps stays one cell", async () => {
	const rows = [
		["Item", "Note", "Sum"],
		["Rent", "paid at the\nfront desk", "5"],
		["Sale", "", "7"],
		["Tax", "due", ""],
	];
	const pages = await read([table(rows, { step: 26 }), table(rows, { step: 26, ruled: true })]);
	expect(pages).toEqual([pipes(rows), pipes(rows)]);
});

test("text that runs over a rule stays in its cell", async () => {
	const rows = [
		["File", "Use"],
		["/var/lib/dpkg/info/package.list", "names"],
	];
	expect(await read([table(rows, { ruled: true })])).toEqual([pipes(rows)]);
});

test("a ruled cell that spans rows is repeated in each", async () => {
	const frame = "68 668 200 42 re 168 668 m 168 710 l 68 696 m 268 696 l 168 682 m 268 682 l S\n";
	const cells =
		table([
			["Fruit", "Kind"],
			["", "Gala"],
			["", "Fuji"],
		]) + textAt(72, 679, "Apple");
	expect(await read([frame + cells])).toEqual([
		pipes([
			["Fruit", "Kind"],
			["Apple", "Gala"],
			["Apple", "Fuji"],
		]),
	]);
});

test("headings that stand on end head their columns", async () => {
	const standing = (x: number, text: string) => `q 0 1 -1 0 ${x} 714 cm ${textAt(0, 0, text)} Q\n`;
	const headings = textAt(72, 714, "Item") + standing(180, "Debit") + standing(280, "Credit");
	expect(await read([headings + table(LEDGER.slice(1))])).toEqual([pipes(LEDGER)]);
});

test("a table that goes on keeps a column that is empty from there", async () => {
	const rest = [
		["Fee", "", "20"],
		["Gift", "", "300"],
	];
	const expected = pipes([["", "", ""], ...rest]);
	expect(await read([table(LEDGER), table(rest)])).toEqual([pipes(LEDGER), expected]);
	const [page] = await read([table(LEDGER) + textAt(72, 645, "Other income") + table(rest, { top: 630 })]);
	expect(page).toBe(`${pipes(LEDGER)}\n\nOther income\n\n${expected}`);
	const total = ["Total", "", "820"];
	expect(await read([table(LEDGER) + table([total], { top: 630 })])).toEqual([pipes([...LEDGER, total])]);
});

test("lists and contents are no tables", async () => {
	const list = table([
		["1.", "Open it"],
		["2.", "Close it"],
		["3.", "Leave"],
	]);
	const contents = table([
		["1", "Start . . . . . . 3"],
		["2", "End . . . . . . . 9"],
	]);
	expect(await read([list, contents])).toEqual(["1. Open it\n2. Close it\n3. Leave", "1 Start … 3\n2 End … 9"]);
});
