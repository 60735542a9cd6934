import { readFileSync } from "node:fs";
import { constants, deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { pdfToMarkdown } from "../../../src/web/pdf/read.ts";
import { drawPdf, makePdf, textAt } from "./make-pdf.ts";

test("pages get markers and anchors, and gaps become paragraphs", async () => {
	const bytes = makePdf(["one (a)\ntwo\n\n# three", "", "café"], { title: "A paper" });
	const { markdown, anchors, ...rest } = await pdfToMarkdown(bytes);
	expect(rest).toEqual({ title: "A paper", pages: 3 });
	expect(markdown).toBe("## Page 1\n\none (a)\ntwo\n\n\\# three\n\n## Page 2\n\n## Page 3\n\ncafé");
	expect(markdown.slice(anchors.get("page=3"))).toBe("## Page 3\n\ncafé");
	expect(bytes.length).toBeGreaterThan(0);
});

test("a long PDF keeps every page in its place", async () => {
	const pages = Array.from({ length: 203 }, (_, at) => `Text of ${at + 1}`);
	const { markdown } = await pdfToMarkdown(makePdf(pages));
	expect(markdown).toBe(pages.map((text, at) => `## Page ${at + 1}\n\n${text}`).join("\n\n"));
});

test("no text layer gives no text", async () => {
	expect(await pdfToMarkdown(makePdf(["", ""]))).toMatchObject({ markdown: "", pages: 2 });
});

test("a damaged or locked file names the cause", async () => {
	await expect(pdfToMarkdown(makePdf(["a"]).slice(0, 100))).rejects.toThrow(/^Unreadable PDF: .*structure is invalid/);
	const trailer = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (${"o".repeat(32)}) /U (${"u".repeat(32)}) >> /ID [(a) (a)]`;
	await expect(pdfToMarkdown(makePdf(["a"], { trailer }))).rejects.toThrow(/^Locked PDF: it needs a password/);
});

test("a damaged page is marked, and the others are read", async () => {
	const source = Buffer.from(makePdf(["one", "two"])).toString("latin1");
	const { markdown } = await pdfToMarkdown(Buffer.from(source.replace("[5 0 R 7 0 R]", "[5 0 R 0 0 R]"), "latin1"));
	expect(markdown).toBe("## Page 1\n\none\n\n## Page 2\n\n(This page is damaged.)");
});

test("an abort ends the reading", async () => {
	const stop = new AbortController();
	const reading = pdfToMarkdown(makePdf(Array(300).fill("a")), stop.signal);
	stop.abort(new Error("Esc"));
	await expect(reading).rejects.toThrow("Esc");
});

describe("limits", () => {
	test("a small file that inflates to 1.1 GB is refused at the memory limit", async () => {
		const megabyte = deflateRawSync(Buffer.alloc(2 ** 20, " "), { finishFlush: constants.Z_FULL_FLUSH });
		const stream = `\x78\x9c${megabyte.toString("latin1").repeat(1100)}\x03\x00`;
		const before = process.memoryUsage.rss();
		await expect(pdfToMarkdown(drawPdf([stream], { filter: "/Filter /FlateDecode" }))).rejects.toThrow(
			"Too large: the PDF needs over 512 MB of memory",
		);
		expect(process.resourceUsage().maxRSS * 1024 - before).toBeLessThan(600 * 2 ** 20);
	}, 60_000);

	test("a page with too much text is refused", async () => {
		const lines = Array.from({ length: 600 }, (_, at) => textAt(0, 12 * at, `${at} ${"word ".repeat(200)}`));
		await expect(pdfToMarkdown(drawPdf([lines.join("")]))).rejects.toThrow("over 500,000 characters");
	}, 60_000);
});

describe("real manuals", () => {
	test("from pdfTeX: bookmarks, ligatures, code, and a table with no lines", async () => {
		const { markdown } = await pdfToMarkdown(readFileSync("/usr/share/R/doc/manual/R-intro.pdf"));
		expect(markdown).toContain(": 8 Probability distributions\n");
		expect(markdown).toContain("| beta | beta | shape1, shape2, ncp |");
		expect(markdown).toContain("The first step is to use scan()");
		expect(markdown).toMatch(/\n +blocks <- as\.factor\(blocks\) {2,}# minor safety move\n/);
		expect(markdown).toContain(
			"| Distribution | R name | additional arguments |\n| --- | --- | --- |\n| beta | beta |",
		);
	}, 60_000);

	test("from XeTeX: ruled tables whose cells wrap", async () => {
		const { markdown } = await pdfToMarkdown(readFileSync("/usr/share/debian-reference/debian-reference.en.pdf"));
		expect(markdown).toMatch(
			/\| doc-debian \| I:\d+ \| \d+ \| Debian Project documentation, \(Debian FAQ\) and other documents \|/,
		);
		expect(markdown.match(/^\| package \| popcon \| size \|/gm)?.length).toBeGreaterThan(60);
	}, 60_000);
});

test("a scanned page among others says that it was not read", async () => {
	const picture = "q 400 0 0 400 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";
	const { markdown } = await pdfToMarkdown(drawPdf([textAt(72, 700, "Cover"), picture]));
	expect(markdown).toMatch(/Cover\n\n## Page 2\n\n\(This page is a picture or a scan/);
});

test("what was filled in on a form is listed", async () => {
	const long = "word ".repeat(500).trim();
	const entries = ["/T (f1) /TU (Name) /V (Ada)", "/T (Paid) /AS /Yes", "/T (Late) /AS /Off", `/T (Why) /V (${long})`];
	const page = `/Annots [${entries.map((entry) => `<< /Subtype /Widget /Rect [0 0 9 9] ${entry} >>`).join(" ")}]`;
	const { markdown } = await pdfToMarkdown(makePdf(["Claim"], { page }));
	expect(markdown).toBe(`## Page 1\n\nClaim\n\nFilled in on this page:\n- Name: Ada\n- Paid: Yes\n- Why: ${long}`);
});

test("a table's last row keeps its columns alone on a page, and a running head is no row", async () => {
	const row = (y: number, ...cells: string[]) => cells.map((text, at) => textAt(72 + 100 * at, y, text)).join("");
	const head = (page: string) => row(770, "Accounts", "", page);
	const table = row(120, "Item", "Debit", "Credit") + row(105, "Rent", "500", "") + row(90, "Fee", "7", "8");
	const { markdown } = await pdfToMarkdown(drawPdf([head("1") + table, head("2") + row(700, "Sale", "", "500")]));
	expect(markdown).toContain("Accounts 2\n\n|  |  |  |\n| --- | --- | --- |\n| Sale |  | 500 |");
});
