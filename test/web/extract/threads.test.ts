import { expect, test } from "vitest";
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

test("the comments under an answer stay in place, as they often correct it", async () => {
	const item = (type: string, html: string) => `<div itemtype="https://schema.org/${type}">${html}</div>`;
	const text = (word: string) => `<div itemprop="text">${sentence(word)}</div>`;
	const answer = item("Answer", text("Answer") + item("Comment", '<span itemprop="text">Use -f since 2.0</span>'));
	const { markdown, commentsAt } = await read(item("QAPage", item("Question", text("Question") + answer)));
	expect(markdown).toMatch(/Answer is.*Use -f since 2\.0/s);
	expect(commentsAt).toBeUndefined();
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
