import { describe, expect, test } from "vitest";
import { htmlToMarkdown } from "../../../src/web/extract/html.ts";
import { fc } from "../../support.ts";

const read = (html: string) => htmlToMarkdown(html, "https://site.test/a/page");
const TEXT = "Retries wait twice as long each time, up to thirty seconds, and then the call fails.";
const SHELL = '<div id="__next">Loading…</div><script src="/app.js"></script>';
const json = (value: unknown) => JSON.stringify(value).replaceAll("<", "\\u003c");
const nextData = (pageProps: unknown) =>
	`<script id="__NEXT_DATA__" type="application/json">${json({ props: { pageProps }, buildId: "a1" })}</script>`;
const linkedData = (value: unknown) => `<script type="application/ld+json">${json(value)}</script>`;
const flight = (...chunks: string[]) =>
	chunks.map((chunk) => `<script>self.__next_f.push([1,${json(chunk)}])</script>`).join("");
const element = (type: string, props: object) => ["$", type, null, props];

describe("a shell is read from", () => {
	const MARKDOWN = `# Retry\n\n${TEXT}\n\n\`\`\`html\n<p>  a</p>\n\`\`\``;
	const RUNS = [
		{ text: "Note: ", marks: ["strong"] },
		{ text: TEXT, marks: [] },
	];
	const QUESTION = { "@type": "Question", name: "Why?", acceptedAnswer: { text: `<p>${TEXT}</p>` } };

	test.each([
		["plain props", nextData({ post: { id: "a1", title: "Retry", body: TEXT }, copy: TEXT }), `## Retry\n\n${TEXT}`],
		["a priced item", nextData({ name: "Pro", price: 0, id: 7, about: TEXT }), `## Pro\n\nprice: 0\n\n${TEXT}`],
		["HTML in props", nextData({ html: `<p>${TEXT}</p><pre>a\n b</pre>` }), `${TEXT}\n\n\`\`\`\na\n b\n\`\`\``],
		["Markdown in props", nextData({ source: MARKDOWN }), MARKDOWN],
		["rich text in props", nextData({ body: [{ _type: "block", children: RUNS }] }), `Note: ${TEXT}`],
		["Japanese in props", nextData({ body: "設定を変更します。".repeat(9) }), "設定を変更します。".repeat(9)],
		["JSON-LD", linkedData({ "@graph": [{ headline: "Retry", articleBody: TEXT }] }), `## Retry\n\n${TEXT}`],
		["questions in JSON-LD", linkedData({ mainEntity: [QUESTION] }), `## Why?\n\n${TEXT}`],
		[
			"JSON-LD with raw line feeds",
			`<script type="application/ld+json">{"articleBody": "${TEXT}\nEnd"}</script>`,
			`${TEXT} End`,
		],
	])("%s", async (_, data, markdown) => {
		expect(await read(SHELL + data)).toMatchObject({ markdown, fromData: true, obstacle: undefined });
	});

	test("Next.js's stream, wherever it is cut into scripts", async () => {
		const code = "café()\n  2:x";
		const layout = element("$L1", {
			notFound: element("p", { children: "This page could not be found." }),
			children: "$L3",
		});
		const page = [
			element("h1", { children: "Retry" }),
			element("p", { children: [TEXT, " ", element("$L1", { href: "/b", children: "$$5" })] }),
			element("pre", { children: "$2" }),
		];
		const stream = [
			'1:I[7,["a.js"],"default"]\n',
			`0:${json(element("main", { children: [element("nav", { children: "Home" }), layout] }))}\n`,
			`2:T${Buffer.byteLength(code).toString(16)},${code}`,
			`3:${json(page)}\n`,
		].join("");
		await fc.assert(
			fc.asyncProperty(fc.nat(stream.length), async (cut) => {
				const { markdown } = await read(SHELL + flight(stream.slice(0, cut), stream.slice(cut)));
				expect(markdown).toBe(`# Retry\n\n${TEXT} [$5](https://site.test/b)\n\n\`\`\`\n${code}\n\`\`\``);
			}),
		);
	});

	test("Next.js's segments, and elements that are used twice", async () => {
		const cells = [element("td", { children: element("svg", { "aria-label": "Yes" }) }), "$L3"];
		const page = element("main", {
			children: [
				element("$L9", { title: "Plans", children: element("p", { children: TEXT }) }),
				element("p", { style: { display: "none" }, children: "Hidden" }),
				element("table", { children: [element("tr", { children: cells }), element("tr", { children: "$L4" })] }),
			],
		});
		const rows = {
			1: [["children", { d: { r: page } }]],
			0: { t: { c: "$Q1" } },
			3: ["$", "td", null, "$5"],
			5: { children: 0 },
			4: ["$L3", "$1:0:1:d:r:props:children:2:props:children:0:props:children:0"],
		};
		const stream = Object.entries(rows).map(([id, row]) => `${id}:${json(row)}\n`);
		const { markdown } = await read(SHELL + flight(...stream));
		expect(markdown).toBe(`## Plans\n\n${TEXT}\n\n|  |  |\n| --- | --- |\n| Yes | 0 |\n| 0 | Yes |`);
	});

	test("Discourse's first posts", async () => {
		const posts = [
			{ username: "asker", created_at: "2024-05-01T10:00:00Z", cooked: `<p>${TEXT.repeat(200)}</p>` },
			{ username: "helper", created_at: "2024-05-02T10:00:00Z", cooked: "<p>Yes.</p>" },
		];
		const topic = JSON.stringify({ title: "Retry?", post_stream: { posts, stream: [1, 2, 3] } });
		const data = JSON.stringify({ topic_7: topic }).replaceAll('"', "&quot;");
		const { markdown } = await read(`<div class="hidden" id="data-preloaded" data-preloaded="${data}"></div>${SHELL}`);
		expect(markdown.replace(TEXT.repeat(200), "…")).toBe(
			"# Retry?\n\n## asker, 2024-05-01\n\n…\n\n## helper, 2024-05-02\n\nYes.\n\nThe page carries 2 of the topic's 3 posts.",
		);
	});
});

test("a title and a byline are followed by the text that only the data has", async () => {
	const body = TEXT.repeat(5);
	const { markdown } = await read(`<h1>Retry</h1><p>From the team</p>${linkedData({ articleBody: body })}`);
	expect(markdown).toBe(`# Retry\n\nFrom the team\n\n${body}`);
});

test("a page that shows its text is not read twice", async () => {
	const body = TEXT.repeat(5);
	expect(await read(`<p>${body}</p>${nextData({ body })}`)).toMatchObject({ markdown: body, fromData: undefined });
});

test.each([
	["its description", `<meta name="description" content="${TEXT}">${nextData({ summary: TEXT })}`],
	["a description in JSON-LD", linkedData({ "@type": "WebSite", description: TEXT })],
	["translations and addresses", nextData({ messages: { a: TEXT }, image: `https://a.test/${"a".repeat(99)}` })],
	["compiled code", nextData({ mdx: `const { a, b } = props; return _jsx("p", { children: "${TEXT}" })` })],
	["scraps around compiled MDX", nextData({ source: { compiledSource: "a()" }, teaser: TEXT })],
	["broken data", `<script id="__NEXT_DATA__">{"props":</script>${flight('0:["$","p",null,{"chi', "\n1:Tffff,")}`],
	["rows that point at each other", flight('0:["$1"]\n1:["$2","$1"]\n2:"$1"\n')],
	["an element that holds itself twice", flight(`0:["$1"]\n1:${json(element("$L9", { children: ["$1", "$1"] }))}\n`)],
	["a drawing", nextData({ d: "M10 10L20 20 C1 2 M3 4 L5 6 ".repeat(9) })],
	["data nested very deep", `<script id="__NEXT_DATA__">{"props":${"[".repeat(50_000)}${"]".repeat(50_000)}}</script>`],
])("a shell that carries only %s stays a shell", async (_, data) => {
	expect(await read(SHELL + data)).toMatchObject({ obstacle: "shell", fromData: undefined });
});

test("any JSON is read without an error", async () => {
	await fc.assert(
		fc.asyncProperty(fc.jsonValue(), async (value) => {
			const page = await read(SHELL + nextData(value) + linkedData(value) + flight(`0:${json(value)}\n`));
			expect(page.obstacle === "shell" || page.fromData).toBe(true);
		}),
	);
});

test("what the head says is told apart from the text", async () => {
	const head = `<meta name="description" content="A forum"><meta name="generator" content="Discourse 3.2">
		<link rel="alternate" type="text/markdown" href="page.md">`;
	expect(await read(head)).toMatchObject({
		markdown: "",
		description: "A forum",
		generator: "Discourse 3.2",
		markdownUrl: "https://site.test/a/page.md",
	});
});
