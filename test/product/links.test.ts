/** Every link within the manual leads to a file, and to a heading in it. */
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Marked } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

function tokensOf(path: string, type: string) {
	const marked = new Marked();
	const found = [];
	marked.walkTokens(marked.lexer(readFileSync(path, "utf8")), (token) => {
		if (token.type === type) found.push(token);
	});
	return found;
}

/** As GitHub names a heading. */
const anchorOf = ({ text }) =>
	text
		.toLowerCase()
		.replace(/[^\p{L}\p{N} _-]/gu, "")
		.replaceAll(" ", "-");

function leadsSomewhere(page: string, href: string) {
	const [file, anchor] = href.split("#");
	const target = file ? resolve(dirname(page), file) : page;
	return existsSync(target) && (!anchor || tokensOf(target, "heading").map(anchorOf).includes(anchor));
}

test.each(globSync(["*.md", "{docs,skills}/**/*.md"], { cwd: ROOT }))("the links of %s lead somewhere", (name) => {
	const page = join(ROOT, name);
	const local = tokensOf(page, "link").filter(({ href }) => !URL.canParse(href));
	expect(local.map(({ href }) => href).filter((href) => !leadsSomewhere(page, href))).toEqual([]);
});
