import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";
import { fc } from "../../support.ts";

const PAGE = "https://site.test/docs/page.html";
const convert = (html: string) => htmlToMarkdown(html, PAGE, { whole: true });
const markdownOf = async (html: string) => (await convert(html)).markdown;
const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const fence = (code: string, language = "") => `\`\`\`${language}\n${code}\n\`\`\``;

function check(cases: Record<string, [html: string, markdown: string]>) {
	test.each(Object.entries(cases))("%s", async (_, [html, markdown]) => expect(await markdownOf(html)).toBe(markdown));
}

describe("prose", () => {
	check({
		"whitespace collapses": ["<p> a\n b&nbsp;c </p><div>d<br>e<br><br>f</div>", "a b c\n\nd\ne\n\nf"],
		"marks hug their text": ["a<b> b </b>c <i></i><del>d</del> <b>e</b><b>f</b>", "a **b** c ~~d~~ **ef**"],
		"a mark around blocks": ["<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"],
		"nothing needless is escaped": ["a_b * 2 [x] &lt;T&gt; C:\\dir #1", "a_b * 2 [x] <T> C:\\dir #1"],
		"prose never opens a block": ["<p># a<p>``` b<p>&gt; c", "\\# a\n\n\\``` b\n\n\\> c"],
		"a heading is one plain line": ["<h2><b>a</b><br><div>b</div></h2><h3> </h3>", "## a b"],
		"a version in a heading": ["<h2>API <small><pre> 1.0 </pre></small></h2>", "## API `1.0`"],
		"nested quotes": ["<blockquote><p>a<blockquote>b</blockquote>c</blockquote>", "> a\n>\n> > b\n>\n> c"],
		"powers keep their meaning": ["10<sup>6</sup> x<sub>i+1</sub> 2<sup>nd</sup>", "10^6 x_(i+1) 2nd"],
		"labels that touch": ['<div><span class="a">3 beds</span><span class="a">2 baths</span></div>', "3 beds 2 baths"],
		"Japanese wraps without a space": [
			"<p>設定を\n  変更 する<ruby>漢<rp>(<rp></rp></rp><rt>かん</rt></ruby>",
			"設定を変更 する漢(かん)",
		],
		"Korean wraps with one": ["<p>설정을\n변경", "설정을 변경"],
		"what is not shown": ["<style>a{}</style><script>'</p>'</script><svg><text>x</text></svg><!-- y -->z", "z"],
	});
});

describe("lists", () => {
	check({
		nested: ['<ol start="9"><li>a<ul><li>b<li><p>c</ul><li>d</ol>e', "9. a\n   - b\n   - c\n10. d\n\ne"],
		"a list straight in a list": ["<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- c"],
		"code in an item": ["<ol><li>a<pre>b\n  c</pre>d</ol>", "1. a\n\n   ```\n   b\n     c\n   ```\n\n   d"],
		tasks: ["<ul><li><input type=checkbox checked>a<li><input type=checkbox>b</ul>", "- [x] a\n- [ ] b"],
		definitions: ["<dl><dt>f(<em>*args</em>)<dd><p>a<p>b<dt>g<dd>c</dl>", "- f(*args)\n  a\n\n  b\n\n- g\n  c"],
		"a bullet around a section": ["<ul><li><h2>a</h2><p>b</ul>", "## a\n\nb"],
	});
});

describe("code", () => {
	check({
		"a fence outlasts the backticks in it": ["<pre>````\na\n```</pre>", "`````\n````\na\n```\n`````"],
		inline: ["<p>a<code> b </code><code>`c`</code>", "a `b` `` `c` ``"],
		"one link in code": ['<p><code><a href="/t">T</a></code>', "[`T`](https://site.test/t)"],
		"CRLF and entities": ["<pre>\r\n\ta &amp;&amp;&nbsp;b\r\nc\r\n</pre>", fence("\ta && b\nc")],
		"lines as boxes": ["<pre><div>a</div><div></div>\n<div> b<br></div></pre>", fence("a\n\n b")],
		"lines as spans": [
			'<pre><span class="line">a</span><span class="line"></span><span class="line">b</span>\n<span class="line">c</span></pre>',
			fence("a\n\nb\nc"),
		],
		"a block without <pre>": ["<div><code>a<br>\n&nbsp;b</code></div>", fence("a\n b")],
		"two versions in one block": [
			'<pre><code class="language-js">a\nb</code><code class="language-ts">c\nd</code></pre>',
			`${fence("a\nb", "js")}\n\n${fence("c\nd", "ts")}`,
		],
		"an editor": ['<div class="cm-content"><div>a</div><div>b</div></div>', fence("a\nb")],
		"inline line numbers": [
			'<pre><span class="linenos">1</span>x = <span class="token number">2</span><button>Copy</button></pre>',
			fence("x = 2"),
		],
		"unnamed line numbers": [
			"<pre><div><span>1</span><div>a</div></div><div><span>2</span><div>3</div></div></pre>",
			fence("a\n3"),
		],
		"numbers that are the code": ['<pre><span class="hljs-number">1</span> a\n<span>2</span></pre>', fence("1 a\n2")],
		"a gutter column": ['<table><tr><td class="gutter"><pre>1\n2</pre><td><pre>a\nb</pre></table>', fence("a\nb")],
		"digits under such a class": [
			'<pre class="line-numbers"><code class="line-numbers">42</code></pre><pre>a</pre>',
			`${fence("42")}\n\n${fence("a")}`,
		],
		"a class about line numbers": ['<pre class="line-numbers">a</pre>', fence("a")],
		tabs: [
			"<div><button role=tab>npm</button><button role=tab>pip</button></div><div role=tabpanel><pre>a</pre></div><div role=tabpanel hidden><pre>b</pre></div>",
			`**npm**\n\n${fence("a")}\n\n**pip**\n\n${fence("b")}`,
		],
	});

	test.each([
		['<pre><code class="hljs language-C++">a</code></pre>', "c++"],
		['<div class="highlight-python3 notranslate"><div class="highlight"><pre>a</pre></div></div>', "python3"],
		['<div class="highlight highlight-source-ts"><pre>a</pre></div>', "ts"],
		['<pre data-language="toml">a</pre>', "toml"],
		['<pre class="brush: js">a</pre>', "js"],
		['<pre class="rust example">a</pre>', "rust"],
		['<pre lang="en" class="language-none">a</pre>', ""],
		['<pre data-lang="a`b">a</pre>', ""],
	])("the language of %s", async (html, language) => expect(await markdownOf(html)).toBe(fence("a", language)));

	test("any code comes back verbatim inside a fence that it cannot close", async () => {
		const unit = fc.constantFrom("`", "```", "\n", " ", "\t", "<b>", "&lt;", "a", "語", "😀", "|");
		await fc.assert(
			fc.asyncProperty(fc.string({ unit }), async (middle) => {
				const code = `a${middle}z`;
				const [, ticks, inside] = /^(`{3,})\n(.*)\n\1$/s.exec(await markdownOf(`<pre>${escaped(code)}</pre>`)) ?? [];
				expect(inside).toBe(code);
				expect(code).not.toContain(ticks);
			}),
		);
	});

	test("long code is whole wherever the page is cut into pieces", async () => {
		const code = Array.from({ length: 20_000 }, (_, n) => `${n}<😀&`).join("\n");
		expect(await markdownOf(`<pre>${escaped(code).replaceAll("\n", "\r\n")}</pre>`)).toBe(fence(code));
	});
});

describe("tables", () => {
	check({
		plain: [
			"<table><caption>T</caption><tr><th>a<th>b<tr><td><code>x|y</code><td><p>1<p>2</table>",
			"T\n\n| a | b |\n| --- | --- |\n| `x\\|y` | 1<br>2 |",
		],
		"no header": ["<table><tr><td>a<td>b<tr><td>c<td>d</table>", "|  |  |\n| --- | --- |\n| a | b |\n| c | d |"],
		"spans keep the columns in line": [
			"<table><tr><th>a<th>b<th>c<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5<tr><td colspan=2>6<td>7</table>",
			"| a | b | c |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n| 1 | 4 | 5 |\n| 6 |  | 7 |",
		],
		"an absurd span": [
			"<table><tr><th colspan=1000000000>a<th>b<tr><td colspan=1000000000 rowspan=1e9>c<td>d</table>",
			"| a | b |\n| --- | --- |\n| c | d |",
		],
		"code in a cell": [
			"<table><tr><th>Name<th>Use<tr><td>a<td><pre>b\nc</pre><tr><td>d<td>e</table>",
			`Name: a\n\nUse:\n\n${fence("b\nc")}\n\n| Name | Use |\n| --- | --- |\n| d | e |`,
		],
		layout: ["<table><tr><td>a<td><h1>b</h1>c<tr><td>d<td>e</table>", "a\n\n# b\n\nc\n\nd\n\ne"],
		"a stray end tag": [
			"<div><table><tr><th>a</div><th>b<tr><td>c<td>d</table></div>",
			"| a | b |\n| --- | --- |\n| c | d |",
		],
	});
});

describe("links and pictures", () => {
	check({
		absolute: ['<a href="../a b?c=1&copy=2&amp;d">x</a>', "[x](https://site.test/a%20b?c=1&copy=2&d)"],
		"with a base": ['<base href="/v2/"><a href="a">x</a>', "[x](https://site.test/v2/a)"],
		"within the page": ['<a href="page.html#b">x</a>', "[x](#b)"],
		parentheses: [
			'<a href="/a_(b)">x</a> <a href="/a)">y</a>',
			"[x](https://site.test/a_(b)) [y](https://site.test/a%29)",
		],
		"nowhere to go": ['<a href="javascript:go()">x</a> <a href="#">y</a><a href="/z"></a>', "x y"],
		"its own address": ['<a href="https://a.test/">https://a.test</a>', "https://a.test"],
		"repeated at once": ['<a href="/t">T</a> or <a href="/t">T</a>', "[T](https://site.test/t) or T"],
		"repeated under another heading": [
			'<a href="/t">T</a><h2>B</h2><a href="/t">T</a>',
			"[T](https://site.test/t)\n\n## B\n\n[T](https://site.test/t)",
		],
		"repeated after the same words led elsewhere": [
			'<a href="/a">T</a> <a href="/b">T</a> <a href="/a">T</a>',
			"[T](https://site.test/a) [T](https://site.test/b) [T](https://site.test/a)",
		],
		"a permalink that spells its fragment": ['<h2>x<a href="#s2">#s2</a></h2>', "## x"],
		"around blocks": ['<a href="/a"><h2>x</h2><p>y</p></a>', "## [x](https://site.test/a)\n\ny"],
		permalinks: ['<h2><a href="#a">x</a><a href="#a">¶</a></h2><a href="#xor">^</a>', "## x\n\n[^](#xor)"],
		"a lazy picture": [
			'<img alt="a [b]" src="data:image/gif;base64,AA" data-src="c.png">',
			"![a \\[b\\]](https://site.test/docs/c.png)",
		],
		"a data: picture": ['<img alt="plot" src="data:image/png;base64,AA">', "![plot]()"],
		"a link around a picture with no address": ['<a href="/a"><img alt="Build"></a>', "[Build](https://site.test/a)"],
		"icons and emoji": ['a<img alt="x" width="16" src="i.png"> <img alt="🎉" src="e.png">', "a 🎉"],
		"a figure": [
			'<figure><img src="/a.png"><figcaption>A cat</figcaption></figure>',
			"![A cat](https://site.test/a.png)",
		],
		frames: ['<frameset><frame name="Index" src="/a"></frameset>', "[Index](https://site.test/a)"],
	});
});

describe("formulas", () => {
	check({
		"TeX annotation": [
			'<math display="block"><semantics><mi>x</mi><annotation encoding="application/x-tex">\\pi &lt; 4</annotation></semantics></math>',
			"$$\\pi < 4$$",
		],
		MathML: [
			"<math><mfrac><msup><mi>x</mi><mn>2</mn></msup><msqrt><mi>y</mi></msqrt></mfrac></math>",
			"$\\frac{x^{2}}{\\sqrt{y}}$",
		],
		MathJax: ['a <script type="math/tex">b<c</script>', "a $b<c$"],
	});
});

test("anchors point at the start of the line that they name", async () => {
	const { markdown, anchors } = await convert(`<p>intro</p><section id="a"><h2>A<a id="mark" href="#mark">#</a></h2>
		<p>text<a name="b"></a></p><h2>B</h2><a id="user-content-c" href="#c"></a>
		<table><tr><th>x<th>y<tr id="row"><td>1<td>2</table><ul><li id="item">i</ul>`);
	const lines = [...anchors].map(([name, offset]) => [name, markdown.slice(offset).split("\n")[0]]);
	expect(Object.fromEntries(lines)).toEqual({
		a: "## A",
		mark: "## A",
		b: "## B",
		"user-content-c": "## B",
		c: "## B",
		row: "| 1 | 2 |",
		item: "- i",
	});
});

test("one-line versions of a sample stay apart", async () => {
	const html =
		'<pre><code class="language-js mjs">import a;</code><code class="language-js cjs">require(a);</code></pre>';
	expect((await htmlToMarkdown(html, PAGE)).markdown).toBe("```js\nimport a;\n```\n\n```js\nrequire(a);\n```");
});

describe("broken and hostile markup", () => {
	test.each([
		["an unclosed CDATA", "<![CDATA[ x><p>end"],
		["30,000 nested elements", `${"<div><b><ul><li><table><tr><td>".repeat(5000)}end`],
		["a huge attribute", `<a href="/${"a".repeat(3_000_000)}">end</a>`],
		["a self-closed script", '<script src="a.js"/><p>end'],
		["an unclosed drawing", "<div><svg><path></div>end"],
	])("%s", async (_, html) => {
		const { markdown } = await htmlToMarkdown(html, PAGE);
		expect(markdown).toMatch(/^[\s*-]*end\**$/);
	});

	test("tag soup loses no word", async () => {
		const tags = "p div b a ul ol li dl dt dd table tr td th caption pre code h2 blockquote br form sup math".split(
			" ",
		);
		const tag = fc.constantFrom(...tags.flatMap((name) => [`<${name} id=${name} href=/>`, `</${name}>`]), "", "");
		await fc.assert(
			fc.asyncProperty(fc.array(tag, { size: "medium" }), async (parts) => {
				const words = parts.flatMap((part, n) => (part ? [] : [`w${n}w`]));
				const { markdown, anchors } = await convert(parts.map((part, n) => part || ` w${n}w `).join(""));
				expect([...new Set(markdown.match(/w\d+w/g))].sort()).toEqual(words.sort());
				for (const offset of anchors.values()) expect(offset === 0 || markdown[offset - 1] === "\n").toBe(true);
			}),
			{ numRuns: 2000 },
		);
	});

	test("a large page gives way to other work, which can abort it", async () => {
		const stop = new AbortController();
		setImmediate(() => stop.abort(new Error("Esc")));
		await expect(htmlToMarkdown("<p>a <b>b</b>".repeat(500_000), PAGE, { signal: stop.signal })).rejects.toThrow("Esc");
	});
});
