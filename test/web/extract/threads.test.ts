import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";

const read = (html: string) => htmlToMarkdown(html, "https://site.test/a/page");
const sentence = (word: string) => `<p>${word} is here, in a sentence that is long enough to be read as prose.</p>`;

describe("a forum's template, with names that say nothing", () => {
	const AUTHORS = ["ann", "ben", "ann", "ben"];
	const profile = (name: string) => `<a href="/members/${name}">${name}</a>`;
	const thread = (around: (n: number) => string, author = profile, first = "") => {
		const posts = AUTHORS.map(
			(name, n) => `<div class="a" id="post-10${n}"><div class="b">${author(name)}</div>${around(n)}
				<div class="c">${sentence(`Post${n}`).repeat(4)}<p>Thanks</p></div></div>`,
		);
		return read(first + posts.join(""));
	};

	test("loses its ranks, counts and signatures, and no author or word of a post", async () => {
		const { markdown } = await thread(
			(n) =>
				`<div class="d">Stammgast</div><div class="e">${n}7 Beiträge</div><div class="f">${sentence("Motto")}</div>`,
		);
		expect(markdown).not.toMatch(/Stammgast|Beiträge|Motto/);
		expect(markdown.match(/\[(?:ann|ben)\]|^(?:ann|ben)$/gm)).toHaveLength(4);
		expect(markdown.match(/Thanks/g)).toHaveLength(4);
	});

	test.each([
		["a date", "<div>May 2, 2024</div>", /2024/g],
		["a time in any language", "<div><time>gestern</time></div>", /gestern/g],
		["a post's number", "<div>#4</div>", /#4/g],
		["a score", '<div class="votes">17</div>', /17/g],
		["a mark of staff", "<div>Moderator</div>", /Moderator/g],
	])("keeps %s", async (_, line, kept) => {
		expect((await thread(() => line)).markdown.match(kept)).toHaveLength(4);
	});

	test("is left whole if the authors' names cannot be told from it", async () => {
		const { markdown } = await thread(() => "<div>Stammgast</div>", String);
		expect(markdown.match(/^(?:ann|ben|Stammgast)$/gm)).toHaveLength(8);
	});

	test("does not take in the lines that recur within an opening post", async () => {
		const opening = `<div class="a"><ul>${"<li>Failed".repeat(4)}</ul>${sentence("Question")}</div>`;
		expect((await thread(() => "", profile, opening)).markdown.match(/Failed/g)).toHaveLength(4);
	});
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
