import { expect, test } from "vitest";
import { pdfToMarkdown } from "../../../src/web/pdf/read.ts";
import { toReadingOrder } from "../../../src/web/pdf/right-to-left.ts";
import { cjkFont, drawPdf, namedGlyphs, textAt } from "./make-pdf.ts";

async function read(stream: string, options = {}) {
	return (await pdfToMarkdown(drawPdf([stream], options))).markdown.replace("## Page 1\n\n", "");
}
const codesAt = (x: number, y: number, hex: string) => `BT /F3 10 Tf ${x} ${y} Td <${hex}> Tj ET\n`;
const lines = (x: number, texts: string[], font?: string) =>
	texts.map((text, at) => textAt(x, 700 - 12 * at, text, font)).join("");

test.each([
	["UniJIS-UCS2-H", "Japan1", "65e5672c8a9e", "日本語"],
	["UniJIS-UTF16-H", "Japan1", "65e5672c8a9e", "日本語"],
	["UniJIS-UTF16-H", "Japan1", "d842dfb791ce5bb6", "𠮷野家"],
	["UniJIS-UTF32-H", "Japan1", "000065e50000672c00008a9e", "日本語"],
	["UniJIS-UTF8-H", "Japan1", "e697a5e69cace8aa9e", "日本語"],
	["UniKS-UTF8-H", "Korea1", "ed959ceab880204142", "한글 AB"],
	["90ms-RKSJ-H", "Japan1", "93fa967b8cea", "日本語"],
	["EUC-H", "Japan1", "c6fccbdcb8ec", "日本語"],
	["H", "Japan1", "467c4b5c386c", "日本語"],
	["Identity-H", "Japan1", "0cd40e8a07a0", "日本語"],
	["UniGB-UCS2-H", "GB1", "4e2d6587", "中文"],
	["GBK-EUC-H", "GB1", "d6d0cec4", "中文"],
	["ETen-B5-H", "CNS1", "a4a4a4e5", "中文"],
	["UniKS-UCS2-H", "Korea1", "d55cae00", "한글"],
	["KSCms-UHC-H", "Korea1", "c7d1b1db", "한글"],
])("text in %s is read without its font", async (encoding, ordering, hex, text) => {
	const stream = textAt(72, 712, "Before") + codesAt(72, 700, hex);
	expect(await read(stream, { font: cjkFont(encoding, ordering) })).toBe(`Before\n${text}`);
});

test("vertical writing is read down each line, from the right", async () => {
	const stream = codesAt(300, 700, "65e5672c8a9e3067") + codesAt(288, 700, "66f8304d307e3059");
	expect(await read(stream, { font: cjkFont("UniJIS-UCS2-V", "Japan1") })).toBe("日本語で\n書きます");
});

test("characters that the font does not name come with a caution", async () => {
	const text = await read(codesAt(72, 700, "002400250026"), { font: cjkFont("Identity-H", "Identity") });
	expect(text).toContain("its text may be wrong");
});

test("ligatures become letters, and TeX's accents join theirs", async () => {
	const font = namedGlyphs("/o /ffi /c /e /dieresis");
	expect(await read("BT /F3 10 Tf 72 700 Td [(ABCD) -400 (E) 450 (A)] TJ ET", { font })).toBe("office ö");
});

test("an exponent keeps its mark", async () => {
	expect(await read("BT /F1 10 Tf 72 700 Td (10) Tj /F1 7 Tf 4 Ts (6) Tj ET")).toBe("10^6");
});

test("right-to-left text is in reading order, and its numbers are not reversed", async () => {
	const font = namedGlyphs("/afii57689 /afii57676 /afii57669 /afii57677 /one /two /space");
	const widths = font.replace(
		"/Encoding",
		"/FirstChar 65 /LastChar 71 /Widths [500 500 500 500 500 500 300] /Encoding",
	);
	expect(await read(textAt(72, 700, "EFGDCBA", "F3"), { font: widths })).toBe("שלום 12");
	expect(toReadingOrder(".Pi Agent )םלוע( 1,250.50 םולש")).toBe("שלום 1,250.50 (עולם) Pi Agent.");
	expect(toReadingOrder("(םלוע) םולש")).toBe("שלום (עולם)");
	expect(toReadingOrder("The words םלוע םולש mean (hello).")).toBe("The words שלום עולם mean (hello).");
});

test.each([30, 90, 180, 270])("text turned by %i degrees keeps its words and lines", async (degrees) => {
	const [cos, sin] = [Math.cos, Math.sin].map((of) => Number(of((degrees * Math.PI) / 180).toFixed(4)));
	const stream = `${cos} ${sin} ${-sin} ${cos} 300 400 cm ${textAt(0, 0, "first line")}${textAt(0, -12, "second line")}`;
	expect(await read(stream)).toBe("first line\nsecond line");
});

test("monospaced lines are fenced with their spacing", async () => {
	const code = ["if a:      # one", "    b()    # two"];
	expect(await read(lines(72, code, "F2"))).toBe(["```", ...code, "```"].join("\n"));
});

test("two columns of prose are read one after the other", async () => {
	const column = (name: string) =>
		Array.from({ length: 8 }, (_, at) => `Line ${at} of the ${name} column, which is prose`);
	const text = await read(lines(72, column("left")) + lines(320, column("right")));
	expect(text).toBe(`${column("left").join("\n")}\n\n${column("right").join("\n")}`);
});

test("a broken word is joined once the document is seen to break words", async () => {
	expect(await read(lines(72, ["A cost-", "effective plan"]))).toBe("A cost-\neffective plan");
	const text = await read(lines(72, ["A session is a ses-", "sion, for ma-", "trices and a non-", "root user"]));
	expect(text).toBe("A session is a session,\nfor matrices\nand a non-\nroot user");
});

test("a tight line of prose keeps its spaces, and is not code", async () => {
	const words = "[(one) -170 (or) -170 (two) -170 (and) -150 (some) -170 (more) -170 (words)] TJ";
	const text = await read(`BT /F1 10 Tf 72 700 Td ${words} ET`);
	expect(text).toBe("one or two and some more words");
});

test("a listing that sets a proportional font in slots is code, with whole words", async () => {
	const slots =
		"BT /F1 10 Tf 72 700 Td [(r) -150 (e) -90 (t) -170 (u) -80 (r) -150 (n) -700 (x)] TJ 0 -12 Td (}) Tj ET";
	expect(await read(slots)).toBe("```\nreturn x\n}\n```");
});
