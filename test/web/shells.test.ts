/** What is tried for a page that scripts build, short of running a browser. */
import { describe, expect, test, vi } from "vitest";
import { html, internet, json, redirect } from "./support.ts";

const shell = (head = "") => html(`<title>App</title>${head}<div id="root"></div><script src="/app.js"></script>`);
const markdown = (body: string) => ({ body, headers: { "content-type": "text/markdown" } });
const ARTICLE = "The words that the page carries as data. ".repeat(5);
const CARRIED = `<script type="application/ld+json">${JSON.stringify({ "@type": "Article", articleBody: ARTICLE })}</script>`;

describe("the Markdown twin", () => {
	test.each([
		["/docs/a", "/docs/a.md"],
		["/docs/a/?utm_source=x", "/docs/a.md"],
		["/docs/a.html", "/docs/a.md"],
		["/", "/index.md"],
	])("of %s is at %s", async (path, twin) => {
		const net = await internet({ "a.test": shell(), [`a.test${twin}`]: "# A\n\n## Use\n\nRun it." });
		const { content, notes } = await net.fetch(`a.test${path}#use`);
		expect([content, notes[0]]).toEqual(["## Use\n\nRun it.", expect.stringContaining("Markdown copy")]);
	});

	test("is where the page says, and comes before the text that it carries", async () => {
		const link = '<link rel="alternate" type="text/markdown" href="/raw?id=3">';
		const net = await internet({
			"a.test": shell(CARRIED),
			"a.test/b": shell(link + CARRIED),
			"a.test/raw": markdown("B"),
		});
		expect((await net.fetch("a.test/b?id=3")).content).toBe("B");
		expect((await net.fetch("a.test/c")).text).toMatch(/text that it carries.*The words that/s);
	});

	test.each([
		["the app's HTML", "/a", shell()],
		["HTML that is called Markdown", "/a", markdown("<!DOCTYPE html><div id=root>")],
		["JSON", "/a", json({ error: "none" })],
		["a word for every path", "/a", "OK"],
		["nothing", "/a", markdown("\n")],
		["the site's index", "/a", redirect("/llms.txt")],
		["that of a page without the query", "/a?id=3", markdown("Another")],
		["that of a page without the route", "/a#/guide", markdown("Another")],
	])("is not %s", async (_name, path, twin) => {
		const net = await internet({ "a.test/a": shell(), "a.test/a.md": twin, "a.test/llms.txt": markdown("# Index") });
		await expect(net.fetch(`a.test${path}`)).rejects.toThrow(/^JavaScript shell/);
	});
});

test("a description is given as one, and never as the page", async () => {
	const meta = '<meta name="description" content="A forum">';
	const net = await internet({ "a.test": shell(meta), "b.test": html(meta) });
	await expect(net.fetch("a.test")).rejects.toThrow(/^JavaScript shell.*It describes itself as: A forum/s);
	expect(await net.fetch("b.test")).toMatchObject({
		content: "",
		notes: expect.arrayContaining(["It describes itself as: A forum"]),
	});
});

describe("web.fetch.browser", () => {
	/** The browser is a program that does not exist, so that a try shows as a failure to start it. */
	async function tries(browser: string | boolean, answers?: (string | undefined)[]) {
		const choose = answers && vi.fn(async () => answers.shift());
		const net = await internet({ "a.test": shell() }, { web: { fetch: { browser } }, choose });
		vi.stubEnv("CHROME_PATH", "/no/such/browser");
		const tried = async () => /could not be started/.test((await net.fetch("a.test").catch((error) => error)).message);
		return { net, tried, results: [await tried(), await tried()], asked: choose?.mock.calls.length ?? 0 };
	}

	test.each([
		[true, [], [true, true], 0],
		[false, [], [false, false], 0],
		["ask", undefined, [false, false], 0],
		["ask", ["Yes, for this session"], [true, true], 1],
		["ask", ["No"], [false, false], 1],
		["ask", [undefined, "Yes, for this session"], [false, true], 2],
	])("%s, answered %j", async (browser, answers, results, asked) => {
		expect(await tries(browser, answers)).toMatchObject({ results, asked });
	});

	test("remembers Always in every project, until it is revoked", async () => {
		const { net, tried, results } = await tries("ask", ["Always", "No"]);
		const [grant] = net.fetcher.grants("/elsewhere");
		expect([results, grant.label]).toEqual([[true, true], "web_fetch may use your browser in every project"]);
		await grant.revoke();
		expect(await tried()).toBe(false);
	});
});
