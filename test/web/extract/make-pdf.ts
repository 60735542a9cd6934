/** A real PDF with one page for each string, in Latin-1. An empty string gives a page with no text layer. */
export function makePdf(pages: string[], { title = "", trailer = "" } = {}): Uint8Array {
	const literal = (text: string) => `(${text.replace(/[\\()]/g, "\\$&")})`;
	const objects = [
		"<< /Type /Catalog /Pages 2 0 R >>",
		`<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${5 + 2 * at} 0 R`).join(" ")}] >>`,
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
		`<< /Title ${literal(title)} >>`,
		...pages.flatMap((text, at) => {
			const lines = text.split("\n");
			// Text outside the page is not read, so the page grows to hold it.
			const width = lines.reduce((most, line) => Math.max(most, 144 + 11 * line.length), 612);
			const height = Math.max(792, 144 + 12 * lines.length);
			const stream = `BT /F1 10 Tf 12 TL 72 ${height - 72} Td ${lines.map((line) => `${literal(line)} '`).join(" ")} ET`;
			return [
				`<< /Type /Page /Parent 2 0 R /MediaBox [0 0 ${width} ${height}] /Contents ${6 + 2 * at} 0 R /Resources << /Font << /F1 3 0 R >> >> >>`,
				`<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
			];
		}),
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
