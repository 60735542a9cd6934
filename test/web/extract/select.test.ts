import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";
import { DATA } from "../../support.ts";

const read = (html: string) => htmlToMarkdown(html, "https://site.test/a/page");
const sentences = (word: string, count = 1) =>
	`<p>${`${word} is here, in a sentence that is long enough to be read as prose. `.repeat(count)}</p>`;
const TEXT = sentences("Text", 4).repeat(6);
const LINKS = '<a href="/1">NOISE</a> <a href="/2">two</a> <a href="/3">three</a>';
const ARTICLE = '<meta property="article:published_time" content="2020-01-01">';

describe("is dropped", () => {
	test.each([
		["a landmark", `<nav>NOISE</nav><footer>NOISE</footer><div role="dialog">NOISE</div>`],
		["a part named by its class", '<div class="siteSidebar">NOISE</div><ul id="share_bar"><li>NOISE</ul>'],
		["hidden text", '<p hidden>NOISE<p style="display: none">NOISE<p><span class="sr-only">NOISE</span>'],
		["a consent box longer than the page", `<div id="cookie-banner">${sentences("NOISE", 99)}</div>`],
		[
			"teasers",
			`<div><h3>Related stories</h3>${LINKS}</div><p><b>Read more:</b> <a href="/x">NOISE and much else besides</a>`,
		],
		["a newsletter's box", '<div><p>NOISE</p><form><input type="email"></form></div>'],
		["a box that asks for a phone number", '<div><p>NOISE</p><form><input type="tel"></form></div>'],
		["the page's own contents", '<div class="toc"><a href="#a">NOISE</a><a href="#b">b</a></div>'],
		["contents named in two words", '<div id="toc_container"><a href="#a">NOISE</a><a href="#b">b</a></div>'],
		["a phone's copy", '<div class="md:hidden">NOISE</div><div class="responsive_showPhone">NOISE</div>'],
		["a member's profile", '<dl class="userstats"><dt>NOISE</dl><div data-role="memberSignature">NOISE</div>'],
		[
			"a script that writes a script",
			`<script><!--\ndocument.write('<script src="a"></script>'); NOISE //--></script>`,
		],
		[
			"a shop's drawer and a slide's clone",
			'<div class="cart-drawer">NOISE</div><div class="slick-cloned">NOISE</div>',
		],
		["more of the blog", `<div><h2>Explore more articles</h2>${LINKS}</div>`],
		["a member's signature", '<div class="post"><div class="signature">NOISE</div></div>'],
	])("%s", async (_, html) => {
		const { markdown } = await read(`<main><h1>Title</h1>${TEXT}${html}${TEXT}</main>`);
		expect(markdown).toContain("Text is here");
		expect(markdown).not.toContain("NOISE");
	});

	test("unnamed furniture around the text", async () => {
		const { markdown } = await read(
			`<div>${LINKS}</div><div><div>${TEXT}</div><div>NOISE</div></div><div>© NOISE</div>`,
		);
		expect(markdown).toMatch(/^Text is here[^N]*prose\.$/);
	});

	test("the site's header and the links above the headline, but not a warning there", async () => {
		const header = `<header><h2><a href="/">NOISE</a></h2>${LINKS}</header>`;
		const above = `<p><a href="/news">NOISE</a></p>${sentences("Outdated")}`;
		const { markdown } = await read(
			`${header}${above}<h1>Title</h1>${TEXT}<header>${LINKS.replace("NOISE", "KEPT")}</header>`,
		);
		expect(markdown).toMatch(/^Outdated.*# Title.*KEPT/s);
	});

	test("an article's teasers that no box holds", async () => {
		const teasers = '<p>You may also like...<p><a href="/1">NOISE</a><p><a href="/2">NOISE</a>';
		const { markdown } = await read(`${ARTICLE}<article>${TEXT}${teasers}<p>End</article>`);
		expect(markdown).toMatch(/prose\.\n\nEnd$/);
	});
});

describe("an article's comments", () => {
	const reply = `<div id="c1">${sentences("Reply")}<a class="share" href="/s">NOISE</a></div><form><input type="email"></form>`;

	test.each(["comments", "discussion"])("named %s follow it, with their anchors", async (name) => {
		const { markdown, commentsAt, anchors } = await read(
			`${ARTICLE}<article>${TEXT}</article><div id="${name}">${name === "comments" ? reply : reply.split("<form")[0]}</div>`,
		);
		expect(markdown.slice(0, commentsAt)).toBe((await read(TEXT)).markdown);
		expect(markdown.slice(commentsAt)).toMatch(/^\n\n## Reader comments\n\nReply is here.*prose\.$/);
		for (const id of [name, "c1"]) expect(anchors.get(id)).toBe(markdown.indexOf("Reply"));
	});

	test.each(["", '<a href="/a">More</a>'])("are not a section about comments %s", async (link) => {
		const section = `<section id="comments"><h2>Comments</h2>${sentences("KEPT")}${link}</section>`;
		const { markdown, commentsAt } = await read(`${ARTICLE}<article>${TEXT}${section}${TEXT}</article>`);
		expect(markdown).toContain("## Comments\n\nKEPT");
		expect(commentsAt).toBeUndefined();
	});
});

describe("above the text", () => {
	const article = `<article><h1>Lamps</h1>${TEXT.repeat(3)}</article>`;
	const OLD = "This version is no longer maintained.";

	test.each([
		`<main><div class="alert alert-warning">${OLD}</div>${article}</main>`,
		`${ARTICLE}<main><div class="theme-doc-version-banner">${OLD} <a href="/2">See 2.0</a></div><div>${article}</div></main>`,
		`${ARTICLE}<main><p>${OLD}</p>${article}</main>`,
		`<div id="outdated-warning">${OLD}</div><main>${article}</main>`,
	])("a warning about the page stays: %#", async (html) => {
		expect((await read(html)).markdown).toContain(OLD);
	});

	test("a warning about the browser goes", async () => {
		const html = `<div class="outdated">Your browser is too old for this site.</div><main>${article}</main>`;
		expect((await read(html)).markdown).not.toContain("browser");
	});
});

test.each(["", ARTICLE])("a terse changelog stays beside a longer introduction: %#", async (head) => {
	const releases = ["v2.1.0 (May)", "2.0"].map((name) => `<h2>${name}</h2><ul><li>Fix a crash</li></ul>`).join("");
	const { markdown } = await read(
		`${head}<main><div><h1>Changes</h1>${TEXT}</div><div class="x">${releases}</div></main>`,
	);
	expect(markdown).toMatch(/## v2\.1\.0 \(May\)\n\n- Fix a crash\n\n## 2\.0/);
});

describe("is kept", () => {
	test.each([
		["code, wherever it stands", '<div class="sidebar" hidden><pre>KEPT</pre></div>'],
		["a section named after its heading", `<section id="cookies"><h2>Cookies</h2>${sentences("KEPT")}</section>`],
		["a signature in a manual", '<div class="signature">KEPT(a, b)</div>'],
		["a note or a footnote", '<aside class="footnote">KEPT</aside>'],
		["a folded answer", `<div class="accordion-body" hidden>${sentences("KEPT")}</div>`],
		[
			"text that a button unfolds",
			`<div><button aria-expanded="false">Returns</button><div hidden>${sentences("KEPT")}</div></div>`,
		],
		[
			"the button that unfolds it",
			`<div><button aria-expanded="false">KEPT</button><div>${sentences("Text")}</div></div>`,
		],
		[
			"an operation's summary",
			'<div><button class="op-summary" aria-expanded="false"><span>GET</span> KEPT</button></div>',
		],
		["a folded table", `<div class="specs" hidden><table>${"<tr><td>KEPT<td>12 kg".repeat(20)}</table></div>`],
		[
			"the hours beside a contact form",
			`${TEXT}<div><p>KEPT 9:00 to 17:00</p><form><input type="tel"><input type="email"></form></div>`,
		],
		["a question on a button", "<button>Is it KEPT?</button>"],
		["what shows on a wide screen", '<div class="hidden md:block">KEPT</div>'],
		["a class that is only a topic", '<div class="tag-social has-sidebar">KEPT</div>'],
		["a class with a build's hash", '<div class="Card_title__AdGy0">KEPT</div>'],
		["a class that is only a style", '<div class="group/tooltip decoration-skip-ink bg-sidebar">KEPT</div>'],
		["a post filed under a noisy word", '<div class="post-7 status-publish service-advertising">KEPT</div>'],
		["goods in a noisy category", '<div class="product product_cat-cookies">KEPT</div>'],
		[
			"a row's name with its tooltip",
			`<table><tr><th>Part<th>Price<tr><td><div class="tooltip">KEPT${sentences("Tip", 2)}</div><td>2</table>`,
		],
		[
			"a word or a cell with a noisy class",
			'<p>Open the <span class="menu">KE</span>PT<table><tr><td class="login">a<td>b</table>',
		],
		["further reading", `<h2>See also</h2><ul><li>${LINKS.replace("NOISE", "KEPT")}</ul>`],
		["a manual's links in wrappers", `<h2>See also</h2><div><div><p>${LINKS.replace("NOISE", "KEPT")}</div></div>`],
		["a sidebar among paragraphs", `<div class="sidebar">${sentences("KEPT")}</div>`],
		["an abstract", `<section><h1>Guide</h1><aside class="topic">${sentences("KEPT")}</aside></section>`],
		["a table of related items", '<table class="related"><tr><th>KEPT<th>b<tr><td>1<td>2</table>'],
		["contents that lead to other pages", '<div class="toc"><a href="/a">KEPT</a> <a href="/b">b</a></div>'],
		[
			"the most popular plan",
			`<div class="recommended"><b>Most popular</b>${sentences("KEPT")}<a href="/buy">Buy</a></div>`,
		],
		["a section called Recommended", `<div><h2>Recommended</h2>${sentences("KEPT")}${LINKS}</div>`],
	])("%s", async (_, html) => {
		expect((await read(`<main>${TEXT}${html}${TEXT}</main>`)).markdown).toContain("KEPT");
	});

	test.each([
		["a short question above long answers", `<div><p>KEPT?</div><div id="answers">${TEXT}</div>`],
		["a short reply below a long post", `<article>${TEXT}</article><div class="comments">${sentences("KEPT")}</div>`],
		["a short post beside a long one", `<div class="post">${TEXT}</div><div class="post">${sentences("KEPT")}</div>`],
		[
			"comments on a page that is a thread",
			`${ARTICLE}<div itemtype="https://schema.org/QAPage">${TEXT}<div class="comments">${sentences("KEPT")}</div></div>`,
		],
		[
			"a layout named after its sidebar, beside a longer consent text",
			`<h1>Title</h1><div class="sidebar-right">${sentences("KEPT", 9)}</div><footer>${TEXT}</footer>`,
		],
		["an index under its headline", `<h1>Book</h1><nav>${'<a href="/a">KEPT</a> '.repeat(9)}</nav>`],
		["a table beside the text", `<article>${TEXT}</article><div><table><tr><th>KEPT<th>b<tr><td>1<td>2</table></div>`],
		["a page that is all links", `<nav>${'<a href="/a">KEPT</a> '.repeat(40)}</nav>`],
		["a page for readers without scripts", `<div id="app"></div><noscript>${sentences("KEPT", 20)}</noscript>`],
		["text that React streams in", `<main>${TEXT}</main><div hidden id="S:1"><pre>KEPT</pre></div>`],
		[
			"a short section beside a long one",
			`<div class="a">${TEXT}</div><div class="b"><h2>Prices</h2>${sentences("KEPT", 2)}</div>`,
		],
		[
			"replies on a forum that calls itself an article",
			`${ARTICLE}<link rel="canonical" href="/forum/1">${TEXT}<div class="comments">${sentences("KEPT")}</div>`,
		],
		[
			"a short section of a WordPress page that is no post",
			`<link href="/wp-content/a.css"><div class="a">${TEXT}</div><div class="b"><h2>Prices</h2>${sentences("KEPT", 2)}</div>`,
		],
		[
			"a shop's grid beside a long sales text",
			`<div class="a">${TEXT}</div><div class="b"><ul>${'<li><a href="/p">KEPT mouse</a> $30'.repeat(4)}</ul></div>`,
		],
		[
			"the latest news on a front page",
			`<div>${TEXT}</div><div><h2>Latest news</h2>${`<div><a href="/n">KEPT</a>${sentences("News", 4)}</div>`.repeat(3)}</div>`,
		],
		["a headline above the text", `<title>KEPT</title><div><h1>KEPT</h1></div><article>${TEXT}</article>`],
		["a manual's summary beside its headline", `<div><h1>ls</h1><p>ls - KEPT</div><div>${TEXT}</div>`],
	])("%s", async (_, html) => expect((await read(html)).markdown).toContain("KEPT"));

	test("one copy of a typeset formula", async () => {
		const formula =
			'<span><span style="display:none"><math alttext="a^2"></math></span><span aria-hidden="true">a2</span></span>';
		expect((await read(`<p>So ${formula}.`)).markdown).toBe("So $a^2$.");
	});
});

describe("a name alone drops no section of the content", () => {
	const section = (tag: string, name: string, title = "<h2>How it works</h2>") =>
		`<${tag} ${name}>${title}${sentences("KEPT", 2)}</${tag}>`;
	const others = (tag: string) => `<${tag}><h2>Other</h2>${TEXT}</${tag}>`;

	test.each([
		...["login", "pagination", "sharing", "cookie-consent", "breadcrumbs"].flatMap((name) => [
			`<main>${others("section")}${section("section", `id="${name}"`)}</main>`,
			`<main>${others("div")}${section("div", `class="${name}"`)}</main>`,
			`<article><h2>Other</h2>${TEXT}${section("div", `id="${name}"`)}</article>`,
			`${others("section")}${section("section", `class="${name}"`)}`,
			`${others("div")}${section("div", `id="${name}"`)}`,
		]),
		`<main>${TEXT}${section("div", 'id="login"', "")}</main>`,
		`<main>${TEXT}${section("div", 'class="pagination"', "")}</main>`,
		`<div><h1>Guide</h1>${TEXT}${section("div", 'id="sharing"')}</div>`,
		`<main>${TEXT}<h2 class="login">KEPT</h2>${TEXT}</main>`,
		`<main>${TEXT}<div class="cookie-table"><table><tr><th>Name<th>Days<tr><td>KEPT<td>2</table></div></main>`,
		`<main>${TEXT}<div><h2>Share this folder with a team</h2>${sentences("KEPT")}<a href="/a">How</a></div></main>`,
		`<main>${TEXT}${section("section", 'class="login"', "")}</main>`,
		`<main>${TEXT}${sentences("KEPT").replace("<p>", '<p class="feedback">')}</main>`,
		`<main>${others("section")}<section id="menu"><h2>Soups</h2><ul><li>KEPT</ul></section></main>`,
		`<main>${TEXT}<ul class="menu">${"<li>KEPT soup, $9".repeat(30)}</ul></main>`,
	])("case %#", async (html) => expect((await read(html)).markdown).toContain("KEPT"));
});

describe("a thread", () => {
	const question = sentences("Question", 8);
	const thread = (...posts: string[]) =>
		posts.map((post, n) => `<div class="post" id="post-10${n}"><b>member${n}</b>${post}</div>`).join("");

	test("gives a long post once, and its opening where it is quoted", async () => {
		const reply = `<blockquote>member0 said:${question}</blockquote>${sentences("Reply")}`;
		const { markdown } = await read(thread(question, reply, sentences("Last")));
		expect(markdown.match(/Question is here/g)).toHaveLength(9);
		expect(markdown).toMatch(/> member0 said:\n>\n> Question is here.* \[… as above\]\n\nReply is here/);
	});

	test.each([
		["an excerpt", sentences("Question", 7)],
		["a changed copy", question.replace("long", "short")],
	])("keeps %s whole", async (_, quoted) => {
		expect(
			(await read(thread(question, `<blockquote>${quoted}</blockquote>`, TEXT.slice(0, 99)))).markdown,
		).not.toContain("as above");
	});

	test.each([
		["code", (version: string) => `<pre>install ${version}</pre>`],
		["a link's address", (version: string) => `<a href="/${version}">here</a>`],
	])("keeps the words around %s that differs from the earlier post's", async (_, part) => {
		const post = (version: string) => sentences("First", 4) + part(version) + sentences("Then", 4);
		const { markdown } = await read(thread(post("v1"), post("v2"), sentences("Last")));
		expect(markdown).toContain("v2");
		expect(markdown).not.toContain("as above");
	});

	test("names each post's author", async () => {
		const post = (text: string) => `<article><aside class="authorPane"><a href="/u">maker</a></aside>${text}</article>`;
		const { markdown } = await read(thread(post(question), post(sentences("Reply")), post(sentences("Last"))));
		expect(markdown.match(/maker/g)).toHaveLength(3);
	});

	test.each(["pre", "code"])("keeps repeated code in <%s> whole", async (tag) => {
		const code = `<${tag}>${"const answer = compute(question);<br>".repeat(20)}</${tag}>`;
		expect(
			(await read(thread(code, `<blockquote>${code}</blockquote>`, question))).markdown.match(/const/g),
		).toHaveLength(40);
	});

	test("keeps the author in a box that starts with an edit's date", async () => {
		const byline = "<div><div>edited May 2, 2024</div> <div>answered May 1, 2024 KEPT</div></div>";
		const { markdown } = await read(thread(question, sentences("Reply") + byline, sentences("Last")));
		expect(markdown).toMatch(/prose\.\s+answered May 1, 2024 KEPT/);
	});

	test("drops NodeBB's preview of the post that is answered", async () => {
		const preview = `<div component="post/parent">${sentences("NOISE", 2)}</div>`;
		const { markdown } = await read(thread(question, preview + sentences("Reply"), sentences("Last")));
		expect(markdown).toMatch(/member1\S*\s+Reply is here/);
	});

	test("drops the forum's notes on a post, and not a member's words", async () => {
		const notes =
			"<div>Last edited: May 2, 2024</div><dl class=postprofile><dd>Location: NOISE</dl><div>3 Likes</div><h3><a href=#p1>Re: NOISE</a></h3>";
		const words =
			"<div>I found it.<br><b>Location:</b> /etc/KEPT<br>Edited line 3 too</div><div><div>Location: /usr/KEPT</div><div>Thanks</div></div>";
		const { markdown } = await read(
			thread(question + notes, `<div class="message-body">${words}</div>`, sentences("Last")),
		);
		expect(markdown).not.toMatch(/NOISE|Last edited|Likes/);
		expect(markdown).toMatch(/Location:\*\* \/etc\/KEPT\nEdited line 3 too\s+Location: \/usr\/KEPT/);
	});
});

test("a box's copy for another screen is dropped, and equal values side by side are not", async () => {
	const boxes = (second: string) =>
		`<div><div class="a">${sentences("Twice")}</div><div class="${second}">${sentences("Twice")}</div></div>`;
	expect((await read(boxes("b"))).markdown.match(/Twice/g)).toHaveLength(1);
	expect((await read(boxes("a"))).markdown.match(/Twice/g)).toHaveLength(2);
});

describe("a text that two records share stays", () => {
	const text = "Twice: the most items to return in one page, from 1 to 100, and 20 if left out.";

	test.each([
		["a parameter's", `<div><div>${text}</div></div><details><div class="more">${text}</div></details>`],
		[
			"a plan's",
			`<div>Free<ul><li class="a">${text}</ul></div><div><div>Pro<ul><li class="b">${text}</ul></div></div>`,
		],
		[
			"a striped row's",
			`<div><div>list</div><div class="even">${text}</div><div>find</div><div class="odd">${text}</div></div>`,
		],
	])("%s", async (_, html) => expect((await read(html)).markdown.match(/Twice/g)).toHaveLength(2));
});

describe("after a story", () => {
	const story = (inside: string, beside = "") =>
		`${ARTICLE}<main><article><h1>Title</h1><div>${TEXT}</div>${inside}</article>${beside}</main>`;
	const thrice = (part: (n: number) => string) => [1, 2, 3].map(part).join("");
	const picks = thrice(
		(n) => `<div><h3><a href="/${n}">KEPT, the lamp that came ${n}</a></h3>${sentences("Why", 3)}</div>`,
	);
	const cards = thrice((n) => `<a href="/${n}"><h3>KEPT ${n}</h3></a>`);

	test("a note on the author is dropped", async () => {
		const note = `<div class="post-author"><img src="/me.png">${sentences("NOISE", 2)}</div>`;
		expect((await read(`${ARTICLE}<article>${TEXT}${note}</article>`)).markdown).not.toContain("NOISE");
	});

	test.each([
		["its picks", story(`<div class="list">${picks}</div>`)],
		["its next steps", `${ARTICLE}<article>${TEXT}<h2 id="next">Next steps</h2><div>${cards}</div></article>`],
		[
			"titles that link to themselves",
			`${ARTICLE}<article>${TEXT}<div>${thrice((n) => `<h2><a href="#v${n}">KEPT ${n}</a></h2>`)}</div></article>`,
		],
		[
			"a note by the author",
			`${ARTICLE}<article>${TEXT}<div class="author-note">${sentences("KEPT", 3)}</div></article>`,
		],
		["its second part", story("", `<div>${TEXT}${"<p>KEPT".repeat(3)}</div>`)],
		[
			"its live entries",
			story(
				"",
				thrice(() => `<article class="entry"><h2>KEPT</h2>${sentences("Entry", 12)}</article>`),
			),
		],
		[
			"paragraphs that fell out of it",
			story(
				"",
				thrice(() => sentences("KEPT")),
			),
		],
		[
			"its recipe",
			story("", `<section><h2>Recipe</h2><ul>${"<li>KEPT".repeat(3)}${"<li>200 g of flour".repeat(20)}</ul></section>`),
		],
	])("%s: kept", async (_, html) => {
		const { markdown, commentsAt } = await read(html);
		expect(markdown.slice(0, commentsAt).match(/KEPT/g)).toHaveLength(3);
	});
});

test("cards that lead elsewhere are dropped after an article, and kept within it", async () => {
	const cards = (title: string) => `<div>${`<a href="/x"><h3>${title}</h3></a>`.repeat(3)}</div>`;
	const { markdown } = await read(`${ARTICLE}<article>${TEXT}${cards("KEPT")}${TEXT}${cards("NOISE")}</article>`);
	expect(markdown).toMatch(/KEPT.*prose\.$/s);
});

test("a page that is only a frame links to it", async () => {
	const frames =
		'<noscript><iframe src="/t"></iframe></noscript><iframe hidden src="/h"></iframe><iframe src="/in"></iframe>';
	expect((await read(frames)).markdown).toBe("[Frame](https://site.test/in)");
	expect((await read(TEXT + frames)).markdown).not.toContain("Frame");
});

test("the title is one line, from <title> or else the first heading", async () => {
	expect((await read("<svg><title>Icon</title></svg><title> A &amp;\n B </title>")).title).toBe("A & B");
	expect((await read("<h1>Only</h1>")).title).toBe("Only");
});

test.each([
	[`<meta http-equiv="Refresh" content="0; URL='../b'">`, "https://site.test/b"],
	['<base href="/v2/"><meta http-equiv="refresh" content="3;url=b">', "https://site.test/v2/b"],
	['<meta http-equiv="refresh" content="600; url=/logout">', undefined],
	['<meta http-equiv="refresh" content="5">', undefined],
	['<noscript><meta http-equiv="refresh" content="0; url=/no-js"></noscript>', undefined],
])("the refresh of %s", async (html, target) => expect((await read(html)).refresh).toBe(target));

test.each([
	["shell", '<div id="root"></div><script src="a.js"></script>'],
	["shell", "<noscript>You need to enable JavaScript to run this app.</noscript><script src=a.js></script>"],
	["shell", '<meta name="description" content="An app"><nav><a href="/">Home</a></nav><p>Loading…<script>a()</script>'],
	["wall", "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>"],
	["wall", "<p>Please verify you are a human<script>a()</script>"],
	["wall", '<script src="https://ct.captcha-delivery.com/c.js"></script>'],
	[undefined, "<p>OK"],
	[undefined, '<h1>Status</h1><p>All systems work.</p><script src="analytics.js"></script>'],
	[undefined, '<img src="a.png" alt="A comic"><script src="analytics.js"></script>'],
	[undefined, `<title>Access denied for user</title>${sentences("Fix")}<script>a()</script>`],
	[
		undefined,
		`${sentences("Post")}<noscript>Please enable JavaScript to view the comments.</noscript><script>a()</script>`,
	],
	[undefined, `<title>Just a moment of calm</title>${TEXT}<script>a()</script>`],
])("obstacle %s: %s", async (obstacle, html) => expect((await read(html)).obstacle).toBe(obstacle));

const SCORER = join(DATA, "score-pages.mjs");

test("the saved pages are read to the stated quality", async ({ skip }) => {
	skip(!existsSync(SCORER), `No saved pages in ${DATA}`);
	const { loadSet, score } = await import(pathToFileURL(SCORER).href);
	const { labels, readPage } = loadSet(join(DATA, "pages"));
	const texts = new Map();
	for (const { id, url, encoding = "utf-8" } of labels) {
		const html = new TextDecoder(encoding).decode(readPage(id));
		const { markdown, commentsAt } = await htmlToMarkdown(html, url || "https://site.test/");
		texts.set(id, markdown.slice(0, commentsAt));
	}
	const { overall, byType } = score(labels, texts);
	expect(overall.codeFenced).toBeGreaterThan(0.99);
	expect(overall.rows).toBeGreaterThan(0.99);
	expect(overall.recall).toBeGreaterThan(0.97);
	expect(overall.f1).toBeGreaterThan(0.9);
	expect(byType.article.f1).toBeGreaterThan(0.95);
	expect(byType.forum.f1).toBeGreaterThan(0.82);
}, 120_000);
