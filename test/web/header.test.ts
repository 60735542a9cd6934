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
