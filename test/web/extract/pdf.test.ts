import { expect, test } from "vitest";
import { pdfToMarkdown } from "../../../src/web/extract/pdf.ts";
import { makePdf } from "./make-pdf.ts";

/** The same PDF with some of its source replaced by text of the same length, so that its offsets hold. */
const edited = (pdf: Uint8Array, from: string, to: string) =>
	Buffer.from(Buffer.from(pdf).toString("latin1").replace(from, to.padEnd(from.length)), "latin1");

test("pages get markers and anchors, and gaps become paragraphs", async () => {
	const bytes = makePdf(["one (a)\ntwo\n\n# three", "", "café"], { title: "A paper" });
	const { markdown, anchors, ...rest } = await pdfToMarkdown(bytes);
	expect(rest).toEqual({ title: "A paper", pages: 3 });
	expect(markdown).toBe("## Page 1\n\none (a)\ntwo\n\n\\# three\n\n## Page 2\n\n## Page 3\n\ncafé");
	expect(markdown.slice(anchors.get("page=3"))).toBe("## Page 3\n\ncafé");
	expect(bytes.length).toBeGreaterThan(0);
});

test("a long PDF, which several threads share, keeps every page in its place", async () => {
	const pages = Array.from({ length: 203 }, (_, at) => `Text of ${at + 1}`);
	const { markdown } = await pdfToMarkdown(makePdf(pages));
	expect(markdown).toBe(pages.map((text, at) => `## Page ${at + 1}\n\n${text}`).join("\n\n"));
});

test("monospaced lines are fenced with their indentation", async () => {
	const { markdown } = await pdfToMarkdown(edited(makePdf(["if a:\n    b()"]), "Helvetica", "Courier"));
	expect(markdown).toBe("## Page 1\n\n```\nif a:\n    b()\n```");
});

test("no text layer gives no text", async () => {
	expect(await pdfToMarkdown(makePdf(["", ""]))).toMatchObject({ markdown: "", pages: 2 });
});

test("a damaged or locked file names the cause", async () => {
	await expect(pdfToMarkdown(makePdf(["a"]).slice(0, 100))).rejects.toThrow(/^Unreadable PDF: .*Invalid PDF/);
	const trailer = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (${"o".repeat(32)}) /U (${"u".repeat(32)}) >> /ID [(a) (a)]`;
	await expect(pdfToMarkdown(makePdf(["a"], { trailer }))).rejects.toThrow(/^Locked PDF: it needs a password/);
});

test("an abort ends the reading", async () => {
	const stop = new AbortController();
	const reading = pdfToMarkdown(makePdf(Array(300).fill("a")), stop.signal);
	stop.abort(new Error("Esc"));
	await expect(reading).rejects.toThrow("Esc");
});
