/** The lines above a page say only what its heading and the call do not. */
import { expect, test } from "vitest";
import { html, internet, redirect } from "./support.ts";

test.each([
	["Streams", "Streams", false],
	["Reading `streams` | Acme", "Reading streams", false],
	["How to read a stream - Acme", "How to read from a stream", false],
	["Streams | Node.js v24.1 Documentation", "Streams", true],
	["How to read a stream - Acme", "Acme", true],
	["Streams", "", true],
])("the title %j above the heading %j is shown: %s", async (title, heading, isShown) => {
	const net = await internet({ "a.test": html(`<title>${title}</title><h1>${heading}</h1><p>Text`) });
	const { text, content } = await net.fetch("a.test");
	expect(text).toBe(isShown ? `Title: ${title}\n\n${content}` : content);
});

test("the URL is shown after a redirect", async () => {
	const net = await internet({ "a.test": redirect("http://b.test/new"), "b.test": html("<h1>New</h1>") });
	expect((await net.fetch("a.test")).text).toBe("URL: http://b.test/new\n\n# New");
});

test("an article's comments are named in a note, and read on request", async () => {
	const text = `<p>${"The article goes on for a while. ".repeat(40)}</p>`;
	const reply = "A reader found that the second step fails on a machine with no swap.";
	const page = `<meta property="article:published_time"><article>${text}</article><div id="comments"><p id="c1">${reply}`;
	const net = await internet({ "a.test": html(page) });
	const article = await net.fetch("a.test");
	expect(article.text).toMatch(/^Note: For the comments, add #reader-comments to the URL\.\n\nThe article.*while\.$/);
	expect(article.totalChars).toBe(article.content.length);
	expect((await net.fetch("a.test#reader-comments")).content).toBe(`## Reader comments\n\n${reply}`);
	expect((await net.fetch("a.test#c1")).content).toBe(reply);
	expect((await net.fetch({ cacheId: article.cacheId, find: "swap" })).content).toContain(reply);
	expect(net.requests).toHaveLength(1);
});
