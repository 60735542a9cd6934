import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";
import { fc } from "../../support.ts";

const read = (html: string) => htmlToMarkdown(html, "https://site.test/");
const markdownOf = async (html: string) => (await read(html)).markdown;
const cellsOf = (line: string) => line.slice(2, -2).split(" | ");
/** Each row as its values by heading. */
async function recordsOf(html: string) {
	const lines = (await markdownOf(html)).split("\n").filter((line) => line.startsWith("|"));
	const [names, , ...rows] = lines.map(cellsOf);
	return rows.map((row) => Object.fromEntries(row.map((value, column) => [names[column], value])));
}
const HEADER = "<tr><th>Feature<th>Free<th>Pro";

describe("a cell stays in its column", () => {
	const BODY = "<tr><td>Price<td>$0<td>$20";

	test.each([
		["a heading for screen readers", `<tr><th class="sr-only">Feature<th>Free<th>Pro${BODY}`],
		["a whole header for screen readers", `<thead class="visually-hidden">${HEADER}<tbody>${BODY}`],
		["a hidden heading", `<tr><th hidden>Feature<th>Free<th>Pro${BODY}`],
		["a hidden cell", `${HEADER}<tr><td style="display:none">Price<td>$0<td>$20`],
		["a cell hidden from screen readers", `${HEADER}<tr><td aria-hidden="true">—<td>$0<td>$20`],
		["a hidden column", "<tr><th hidden>Id<th>Free<th>Pro<tr><td hidden>7<td>$0<td>$20"],
		["a label for phones", `${HEADER}<tr><td class="md:hidden">Plan<td>Price<td>$0<td>$20`],
		["a heading for phones", `<tr><th class="md:hidden">Plan<th>Feature<th>Free<th>Pro${BODY}`],
		["a cell with a role", `${HEADER}<tr><td role="toolbar">Edit<td>$0<td>$20`],
		["a cell of sharing links", `${HEADER}<tr><td class="share">${"<a href=/s>X</a>".repeat(3)}<td>$0<td>$20`],
		["a form around cells", `${HEADER}<tr><form><td>Price<td>$0<td>$20</form>`],
		["a span of 70 rows", `${HEADER}<tr><td rowspan=70>Price<td>1<td>2${"<tr><td>$0<td>$20".repeat(69)}`],
		["a span to the end", `${HEADER}<tr><td rowspan=0>Price<td>1<td>2<tr><td>$0<td>$20`],
		["a span past its group", `<thead><tr><th rowspan=2>Feature<th>Free<th>Pro<tbody>${BODY}`],
		["a span over a hidden row", `${HEADER}<tr><td rowspan=2>A<td>1<td>2<tr hidden><td>3<td>4${BODY}`],
		["a span from a hidden row", `${HEADER}<tr hidden><td rowspan=2>A<td>1<td>2<tr><td>$0<td>$20`],
		[
			"a span of 60 columns",
			"<tr><th colspan=60>Feature<th>Free<th>Pro<tr><td colspan=30>a<td colspan=30><td>$0<td>$20",
		],
	])("beside %s", async (_, rows) => {
		expect((await recordsOf(`<table>${rows}</table>`)).at(-1)).toMatchObject({ Free: "$0", Pro: "$20" });
	});

	test("and in each one that it spans", async () => {
		expect(await recordsOf(`<table>${HEADER}<tr><td colspan=3>Access<tr><td>SSO<td colspan=2>Yes</table>`)).toEqual([
			{ Feature: "Access", Free: "", Pro: "" },
			{ Feature: "SSO", Free: "Yes", Pro: "Yes" },
		]);
	});

	test("in a table of boxes", async () => {
		const row = (role: string, ...cells: string[]) =>
			`<div role=row>${cells.map((text) => `<span role=${role}>${text}</span>`).join("")}</div>`;
		const html = `<div role=table>${row("columnheader", "Feature", "Free", "Pro")}${row("cell", "SSO", "", "Yes")}</div>`;
		expect(await recordsOf(html)).toEqual([{ Feature: "SSO", Free: "", Pro: "Yes" }]);
	});

	test("whichever cells are hidden", async () => {
		const mark = fc.constantFrom("", "", "hidden", "class=sr-only", "aria-hidden=true", "class=login");
		const rows = fc.array(fc.tuple(mark, mark, mark), { minLength: 1, maxLength: 6 });
		await fc.assert(
			fc.asyncProperty(rows, async (marks) => {
				const body = marks.map((row) => `<tr>${row.map((mark, column) => `<td ${mark}>c${column}`).join("")}`);
				for (const record of await recordsOf(`<table><tr><th>c0<th>c1<th>c2${body.join("")}</table>`)) {
					for (const [name, value] of Object.entries(record)) expect(["", name]).toContain(value);
				}
			}),
		);
	});
});

describe("an icon's text alternative", () => {
	test.each([
		['<svg aria-hidden="true"></svg><span class="visually-hidden">Included</span>', "Included"],
		['<span aria-hidden="true">✓</span><span class="sr-only">Included</span>', "Included"],
		['<div><div class="sr-only">Included</div></div>', "Included"],
		['<svg role="img" aria-label="Included"><path/></svg>', "Included"],
		["<svg><title>Included</title><desc>Drawn by hand</desc></svg>", "Included"],
		['<span role="img" aria-label="Included"><svg class="check"></svg></span>', "Included"],
		['<i class="fa fa-check" title="Included"></i>', "Included"],
		['<i class="fa fa-check"></i><span class="sr-only">Included</span>', "Included"],
		['<div><img src="a.png" width="16" alt="Included"></div>', "Included"],
		['<button class="tooltip">Included</button>', "Included"],
		['<span aria-hidden="true">—</span>', "—"],
		['<span class="material-icons">check</span>', "check"],
		['<i class="fas fa-check" aria-hidden="true"></i>', "✓"],
		['<svg class="lucide lucide-x"></svg>', "✗"],
		['<span aria-hidden="true">✗</span><span class="sr-only">No</span>', "No"],
		['<svg><use href="/s.svg#icon-check"/></svg>', "✓"],
		['<svg data-testid="CloseIcon"></svg>', "✗"],
		['<img src="/i/tick.png" alt="">', "✓"],
		['<img src="/i/cross-section.png">', ""],
		['<div title="Included"><svg></svg></div>', "Included"],
		['<ion-icon aria-label="Included"></ion-icon>', "Included"],
		['<input type="checkbox" checked disabled>', "[x]"],
		['<svg aria-label="Yes" hidden></svg><svg aria-label="No"></svg>', "No"],
		['<svg aria-label="Not included"></svg>Add-on', "Not included Add-on"],
		['5<a href="#"><svg aria-label="Help"></svg></a>', "5"],
	])("is the value of a cell with %s", async (cell, value) => {
		const html = `<table>${HEADER}<tr><td>SSO<td><td>${cell}<tr><td>API<td>1<td>2</table>`;
		expect((await recordsOf(html))[0]).toEqual({ Feature: "SSO", Free: "", Pro: value });
	});

	test.each([
		['<ul><li><svg></svg><span class="sr-only">Not included:</span>SSO</ul>', "- Not included: SSO"],
		['<ul><li><img class="icon" src="x.png" alt="No"> SSO</ul>', "- No SSO"],
		['<ul><li><i class="fa fa-check"></i>API<li><i class="fa fa-times"></i>SSO</ul>', "- API\n- ✗ SSO"],
		['<ul><li><span aria-hidden="true">✗</span> SSO</ul>', "- ✗ SSO"],
		['<p><span class="cross-ref"></span>See below', "See below"],
		['<div>SSO</div><div><svg></svg><span class="sr-only">No</span></div>', "SSO\n\nNo"],
		['<div><span role="img" aria-label="4 of 5 stars"></span></div>', "4 of 5 stars"],
		['<ul><li><pre>a<span aria-label="Error"></span>b</pre></ul>', "- ```\n  ab\n  ```"],
		['<p>Press <svg aria-label="Settings"></svg> twice', "Press Settings twice"],
		['<dl><dt>SSO<dd><span class="sr-only">No</span><i class="x"></i></dl>', "- SSO\n  No"],
		[
			'<p>There is much more in the <a href="/a">docs<svg></svg><span class="sr-only">(new tab)</span></a>',
			"There is much more in the [docs](https://site.test/a)",
		],
	])("in %s", async (html, markdown) => expect(await markdownOf(html)).toBe(markdown));
});

describe("a huge table", () => {
	const COUNT = 20_000;
	const rows = (row: (n: number) => string) => Array.from({ length: COUNT }, (_, n) => row(n)).join("\n");

	test("reads to its end as a small one does", async () => {
		const row = (n: number) =>
			`<tr id=r${n}><td class="md:hidden">Row${n % 7 ? "" : `<td rowspan=7>g${n}`}<td><a href="/${n}">${n}</a><td><svg aria-label=Yes></svg>`;
		const { markdown, anchors } = await read(`<table>${HEADER}${rows(row)}</table><p>End`);
		const body = rows((n) => `| g${n - (n % 7)} | [${n}](https://site.test/${n}) | Yes |`);
		expect(markdown === `| Feature | Free | Pro |\n| --- | --- | --- |\n${body}\n\nEnd`).toBe(true);
		expect(anchors.get("r15000")).toBe(markdown.indexOf("| g14994 | [15000]"));
	});

	test.each([
		["lays out the page", "role=presentation", "\n\n"],
		["is a listing of code", 'class="js-file-line-container"', "\n"],
	])("that %s loses no row", async (_, attribute, between) => {
		const markdown = await markdownOf(`<table ${attribute}>${rows((n) => `<tr><td>line ${n}</td></tr>`)}</table>`);
		expect(markdown.includes(rows((n) => `line ${n}`).replaceAll("\n", between))).toBe(true);
	});

	test("of 4 MB needs under 64 MB of heap", async () => {
		const script = `
			const { htmlToMarkdown } = await import(${JSON.stringify(new URL("../../../src/web/extract/html.ts", import.meta.url))});
			const html = "<table>" + "<tr><td>10<td>20<td>30<td>40".repeat(150_000);
			console.log((await htmlToMarkdown(html, "https://site.test/")).markdown.split("\\n").length);`;
		const flags = ["--max-old-space-size=64", "--input-type=module", "-e", script];
		expect((await promisify(execFile)(process.execPath, flags)).stdout.trim()).toBe("150002");
	}, 120_000);
});
