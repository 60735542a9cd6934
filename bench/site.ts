/** The web on loopback: saved pages, a SearXNG endpoint, manuals of any size, real PDFs and a page built by a script. */
import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { serve } from "../test/harness/http.ts";
import type { PageQuestion } from "../test/harness/page-questions.ts";
import { DATA } from "../test/harness/sandbox.ts";

const SAVED = join(DATA, "pages/pages");
const HITS = 5;
/** From Debian's `r-doc-pdf` and `debian-reference-en`: 113, 236 and 261 pages. */
export const PDFS = [
	"/usr/share/R/doc/manual/R-intro.pdf",
	"/usr/share/R/doc/manual/R-exts.pdf",
	"/usr/share/debian-reference/debian-reference.en.pdf",
];

export type Site = { url: string; host: string };

export function requireData(): void {
	if (!existsSync(DATA)) throw new Error(`It needs the test data in ${DATA}. PI_ESSENTIALS_DATA names another folder.`);
}

/** Both sets are model-labelled. The held-out one was written after the ranking, on other pages. */
export function pageQuestions(): Record<"tuned" | "heldOut", PageQuestion[]> {
	const read = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));
	return { tuned: read(DATA, "page-questions.json"), heldOut: read(import.meta.dirname, "held-out-questions.json") };
}

const readSaved = (id: string) => gunzipSync(readFileSync(join(SAVED, `${id}.html.gz`))).toString("latin1");

/** Without a refresh or a link to a Markdown copy, either of which could lead away from loopback. */
export function savedPage(id: string): Buffer {
	const page = readSaved(id).replace(/(http-equiv=.?)refresh|(type=.?text\/)(?:x-)?markdown/gi, "$1$2");
	return Buffer.from(page, "latin1");
}

/** The ids of the saved pages that have no refresh, smallest first. */
export function pagesBySize(): string[] {
	const ids = readdirSync(SAVED).map((name) => name.replace(".html.gz", ""));
	const pages = ids.map((id) => ({ id, html: readSaved(id) }));
	const unaltered = pages.filter(({ html }) => !/http-equiv=.?refresh/i.test(html));
	return unaltered.sort((a, b) => a.html.length - b.html.length).map(({ id }) => id);
}

function sections(kilobytes: number): string {
	const words = "A stream hands its data on in pieces, and <code>pause()</code> holds the source until there is room. ";
	const section = (n: number) => `<section id="s${n}"><h2>Method ${n}</h2><p>${words.repeat(4)}
<a href="#s${n + 1}">Next</a></p><ul><li>Takes a <em>buffer</em></li><li>Returns <a href="/types">a count</a></li></ul>
<pre><code class="language-js"><span class="k">const</span> part = read(${n});\nwrite(part);</code></pre>
<table><tr><th>Name</th><th>Type</th></tr><tr><td>size</td><td>number</td></tr></table></section>`;
	const count = Math.floor((kilobytes * 1024) / section(10_000).length);
	return `<h1>Manual</h1>${Array.from({ length: count }, (_, n) => section(n)).join("")}`;
}

const HEAD = '<!doctype html><html><head><meta charset="utf-8"><title>Manual</title></head><body>';
const manual = (kilobytes: number) => `${HEAD}<main>${sections(kilobytes)}</main></body></html>`;
const app = (kilobytes: number) => `${HEAD}<div id="root"></div>
<script type="module">root.innerHTML = await (await fetch("/manual/${kilobytes}")).text()</script></body></html>`;

/**
 * For one of {@link pageQuestions}, its page comes second and the other hits are on other topics. A number gives
 * manuals of that many kilobytes.
 */
function hitsFor(query: string): string[] {
	if (/^\d+$/.test(query)) return Array.from({ length: HITS }, (_, n) => `/manual/${query}?hit=${n}`);
	const questions = Object.values(pageQuestions()).find((set) => set.some(({ question }) => question === query));
	const right = questions.find(({ question }) => question === query).page;
	const others = [...new Set(questions.map(({ page }) => page))].filter((page) => page !== right);
	return others
		.slice(1 - HITS)
		.toSpliced(1, 0, right)
		.map((page) => `/saved/${page}`);
}

const html = (body: string | Buffer): [string, Buffer] => {
	const bytes = Buffer.from(body);
	// As most servers do, it names the charset where that is UTF-8.
	return [isUtf8(bytes) ? "text/html; charset=utf-8" : "text/html", bytes];
};

const ROUTES: Record<string, (name: string) => [type: string, body: Buffer]> = {
	saved: (id) => html(savedPage(id)),
	manual: (kilobytes) => html(manual(Number(kilobytes))),
	app: (kilobytes) => html(app(Number(kilobytes))),
	pdf: (index) => ["application/pdf", readFileSync(PDFS[Number(index)])],
};

/** Serves `/search` and `/ROUTE/NAME` while `work` runs. A page is built once, so a warm-up round pays for that. */
export async function withSite<T>(work: (site: Site) => Promise<T>): Promise<T> {
	requireData();
	const built = new Map<string, [string, Buffer]>();
	const site = await serve((request, response) => {
		const { pathname, searchParams } = new URL(request.url, site.url);
		if (pathname === "/search") {
			const results = hitsFor(searchParams.get("q")).map((path, n) => ({ url: site.url + path, title: `Hit ${n}` }));
			return void response.setHeader("content-type", "application/json").end(JSON.stringify({ results }));
		}
		const [, route, name] = /^\/(\w+)\/([\w-]+)$/.exec(pathname) ?? [];
		if (!ROUTES[route]) return void response.writeHead(404).end();
		try {
			if (!built.has(pathname)) built.set(pathname, ROUTES[route](name));
		} catch {
			return void response.writeHead(404).end();
		}
		const [type, body] = built.get(pathname);
		response.setHeader("content-type", type).end(body);
	});
	return work(site).finally(site.close);
}
