/** The web on loopback: a SearXNG endpoint, saved pages, manuals of any size, and real PDFs. */
import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { serve } from "../test/harness/http.ts";
import { DATA } from "../test/harness/sandbox.ts";

const MB = 1024 * 1024;
export const LATER_PAGES = 15;
/** From Debian's `r-doc-pdf` and `debian-reference-en`. */
export const PDFS = [
	{ name: "R-intro.pdf (113 pages)", path: "/usr/share/R/doc/manual/R-intro.pdf" },
	{ name: "R-exts.pdf (236 pages)", path: "/usr/share/R/doc/manual/R-exts.pdf" },
	{ name: "Debian Reference PDF (261 pages)", path: "/usr/share/debian-reference/debian-reference.en.pdf" },
];

function manual(bytes: number): string {
	const words = "A stream hands its data on in pieces, and <code>pause()</code> holds the source until there is room. ";
	const section = (n: number) => `<section id="s${n}"><h2>Method ${n}</h2><p>${words.repeat(4)}
<a href="#s${n + 1}">Next</a></p><ul><li>Takes a <em>buffer</em></li><li>Returns <a href="/types">a count</a></li></ul>
<pre><code class="language-js"><span class="k">const</span> part = read(${n});\nwrite(part);</code></pre>
<table><tr><th>Name</th><th>Type</th></tr><tr><td>size</td><td>number</td></tr></table></section>`;
	const sections = Array.from({ length: Math.floor(bytes / section(10_000).length) }, (_, n) => section(n));
	return `<!doctype html><html><head><meta charset="utf-8"><title>Manual</title></head>
<body><main><h1>Manual</h1>${sections.join("")}</main></body></html>`;
}

/** Saved pages at even steps of size, the median one first. Generated pages where the data is absent. */
function usualPages(): Buffer[] {
	const folder = join(DATA, "pages/pages");
	if (!existsSync(folder)) return Array.from({ length: LATER_PAGES + 1 }, () => Buffer.from(manual(100_000)));
	const saved = readdirSync(folder)
		.map((name) => gunzipSync(readFileSync(join(folder, name))))
		// A refresh could lead away from loopback.
		.filter((page) => !/http-equiv=.?refresh/i.test(page.toString("latin1")))
		.sort((a, b) => a.length - b.length);
	const spread = Array.from({ length: LATER_PAGES }, (_, n) => (n + 0.5) / LATER_PAGES);
	return [0.5, ...spread].map((share) => saved[Math.floor(share * saved.length)]);
}

export function startSite() {
	const pages = usualPages();
	const results = Array.from({ length: 20 }, (_, n) => ({
		url: `https://a.test/${n}`,
		title: `Hit ${n}`,
		content: "Text",
	}));
	const routes = {
		search: () => ["application/json", JSON.stringify({ results })],
		// As most servers do, it names the charset where that is UTF-8.
		page: (n: number) => [isUtf8(pages[n]) ? "text/html; charset=utf-8" : "text/html", pages[n]],
		manual: (megabytes: number) => ["text/html", manual(megabytes * MB)],
		pdf: (n: number) => ["application/pdf", readFileSync(PDFS[n].path)],
	};
	const built = new Map();
	const answer = (path: string) => {
		const [, route, number] = path.split(/[/?]/);
		const key = `${route}/${Number(number)}`;
		if (!built.has(key)) built.set(key, routes[route](Number(number)));
		return built.get(key);
	};
	for (const path of ["/manual/1", "/manual/6", "/manual/10"]) answer(path);
	return serve((request, response) => {
		const [type, body] = answer(request.url ?? "");
		response.setHeader("content-type", type).end(body);
	});
}
