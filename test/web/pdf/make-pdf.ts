/** Real PDFs, written by hand. */

const literal = (text: string) => `(${text.replace(/[\\()]/g, "\\$&")})`;

const standardFont = (name: string, encoding = "/WinAnsiEncoding") =>
	`<< /Type /Font /Subtype /Type1 /BaseFont /${name} /Encoding ${encoding} >>`;

/** A font that is not embedded, whose codes are in one of PDF's predefined encodings. */
export const cjkFont = (encoding: string, ordering: string) => `<< /Type /Font /Subtype /Type0 /BaseFont /Mincho
/Encoding /${encoding} /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /Mincho
/CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 2 >>
/FontDescriptor << /Type /FontDescriptor /FontName /Mincho /Flags 5 /FontBBox [0 -120 1000 880] >> >>] >>`;

/** A font in which A, B, C… draw the glyphs with these names. */
export const namedGlyphs = (names: string) => standardFont("Helvetica", `<< /Differences [65 ${names}] >>`);

/** Draws text at 10 points. F1 is Helvetica, F2 Courier, and F3 the `font` option. */
export const textAt = (x: number, y: number, text: string, font = "F1") =>
	`BT /${font} 10 Tf ${x} ${y} Td ${literal(text)} Tj ET\n`;

/** A page for each stream of drawing operators. The other options are PDF source, added to their dictionaries. */
export function drawPdf(streams: string[], { title = "", trailer = "", font = "null", page = "", filter = "" } = {}) {
	const fonts = `/F1 ${standardFont("Helvetica")} /F2 ${standardFont("Courier")} /F3 ${font}`;
	const objects = [
		`<< /Type /Catalog /Pages 2 0 R ${page.includes("/Widget") ? "/AcroForm << >>" : ""} >>`,
		`<< /Type /Pages /Count ${streams.length} /Kids [${streams.map((_, at) => `${5 + 2 * at} 0 R`).join(" ")}] >>`,
		`<< /Font << ${fonts} >> >>`,
		`<< /Title ${literal(title)} >>`,
		...streams.flatMap((stream, at) => [
			`<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${6 + 2 * at} 0 R /Resources 3 0 R ${page} >>`,
			`<< /Length ${stream.length} ${filter} >>\nstream\n${stream}\nendstream`,
		]),
	];
	let file = "%PDF-1.4\n";
	let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
	for (const [at, object] of objects.entries()) {
		table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
		file += `${at + 1} 0 obj\n${object}\nendobj\n`;
	}
	const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R ${trailer}>>\nstartxref\n${file.length}\n%%EOF\n`;
	return new Uint8Array(Buffer.from(file + table + end, "latin1"));
}

/** One page for each string, in Latin-1. An empty string gives a page with no text layer. */
export function makePdf(pages: string[], options: Parameters<typeof drawPdf>[1] = {}): Uint8Array {
	const lines = (text: string) => text.split("\n").map((line, at) => textAt(72, 708 - 12 * at, line));
	return drawPdf(
		pages.map((text) => lines(text).join("")),
		options,
	);
}
