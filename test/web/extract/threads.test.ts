import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";

const read = (html: string) => htmlToMarkdown(html, "https://site.test/a/page");
const sentence = (word: string) => `<p>${word} is here, in a sentence that is long enough to be read as prose.</p>`;

test.each([
	["a change of state", (n: number) => `${n % 2 ? "reopened" : "closed"} this`],
	["a review's verdict", (n: number) => `Patch Set ${n}: Code-Review${n % 2 ? "+2" : "-1"}`],
	["a rating", (n: number) => `${n} out of 5 stars`],
	["a date in another language", (n: number) => `vor ${n + 2} Tagen`],
	["a short reply", () => "Same here"],
])("a thread keeps %s that recurs between its posts", async (_, line) => {
	const names = ["ann", "ben", "ann", "ben", "ann", "ben"];
	const posts = names.map(
		(name, n) => `<div class="a" id="post-10${n}"><div class="b"><a href="/members/${name}">${name}</a></div>
			<div class="c">${sentence(`Post${n}`).repeat(4)}</div><div class="d">${line(n)}</div></div>`,
	);
	const { markdown } = await read(posts.join(""));
	expect(markdown.match(/(?<=prose\.\n\n)(?!Post).+/g)).toEqual(names.map((_, n) => line(n)));
});

describe("the comments on a question and its answers", () => {
	const item = (type: string, html: string) => `<div itemtype="https://schema.org/${type}">${html}</div>`;
	const text = (word: string) => `<div itemprop="text">${sentence(word)}</div>`;
	const comment = (words: string) => item("Comment", `<span itemprop="text">${words}</span>`);
	const page = (html: string) => read(item("QAPage", item("Question", text("Question") + html)));

	test("are held back, each under the opening of its post", async () => {
		const answer = item("Answer", `${text("Answer")}<div><b itemprop="author">ann</b>${comment("Use -f")}</div>`);
		const { markdown, commentsAt } = await page(comment("Which version?") + answer);
		expect(markdown.slice(0, commentsAt)).toMatch(/^Question is.*prose\.\s+Answer is.*prose\.\s+\*\*ann\*\*$/);
		expect(markdown.slice(commentsAt)).toMatch(/On “Question is.*\s+Which version\?\s+On “Answer is.*\s+Use -f$/);
	});

	test.each([
		["there are no answers", comment("KEPT")],
		["they follow an answer as replies", item("Answer", text("Answer")) + comment("KEPT")],
		["they hold a block of code", item("Answer", text("Answer") + item("Comment", "<pre>KEPT</pre>"))],
		[
			"they share a box with other text",
			item("Answer", `${text("Answer")}<div>${sentence("KEPT").repeat(2)}${comment("Thanks")}</div>`),
		],
		[
			"they share a box with the answers, however many they are",
			`<div>${comment("Why?").repeat(300)}${item("Answer", "KEPT")}</div>`,
		],
	])("stay in place if %s", async (_, html) => {
		const { markdown, commentsAt } = await page(html);
		expect(markdown).toContain("KEPT");
		expect(commentsAt).toBeUndefined();
	});
});

test.each([
	"https://site.test/discussion/12/lamps",
	"https://discuss.site.test/d/12",
	"https://site.test/topic/12-lamps",
])("a page at %s keeps its replies in place, though it calls itself an article", async (url) => {
	const html = `<meta property="og:type" content="article">${sentence("Post").repeat(20)}<div class="comments">${sentence("Reply")}</div>`;
	expect((await read(html)).commentsAt).toBeDefined();
	const { markdown, commentsAt } = await htmlToMarkdown(html, url);
	expect(markdown).toContain("Reply");
	expect(commentsAt).toBeUndefined();
});

test("a manual about threads is no thread, so what two functions share is given whole", async () => {
	const shared = ["Spawns", "Panics", "Errors", "Safety", "Limits", "Signals", "Stacks"].map(sentence).join("");
	const html = `<h2>spawn</h2>${shared}<h2>spawn_scoped</h2>${shared}`;
	const { markdown } = await htmlToMarkdown(html, "https://docs.test/1.80/std/thread/index.html");
	expect(markdown.match(/Stacks/g)).toHaveLength(2);
	expect((await htmlToMarkdown(html, "https://site.test/thread/12")).markdown).toContain("as above");
});
