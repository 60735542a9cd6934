/** Reading a long page: parts, the outline, fragments and find. */
import { describe, expect, test } from "vitest";
import { findPassages } from "../../src/web/fetch/find.ts";
import { endOfPart, outline } from "../../src/web/fetch/structure.ts";
import { fc } from "../support.ts";
import { html, internet, redirect } from "./support.ts";

const prose = "Plain words fill this paragraph. ".repeat(6).trim();
const section = (n: number) => `## Part ${n}\n\n${prose}\n\n\`\`\`sh\n# a comment\n\nrun ${n}\n\`\`\`\n\n`;
const MANUAL = `# Manual\n\n${Array.from({ length: 12 }, (_, n) => section(n)).join("")}`;
const manual = () => internet({ "a.test": MANUAL }, { web: { fetch: { maxChars: 700 } } });
const anyText = fc
	.array(fc.constantFrom("\n", "\n\n", "\r\n", " ", "# ", "```", "😀", "é", "word", "*", "\\", "("), {
		size: "large",
		maxLength: 300,
	})
	.map((pieces) => pieces.join(""));

describe("parts", () => {
	test("following each next call gives the whole page, cut between blocks", async () => {
		const net = await manual();
		const parts: string[] = [];
		for (let args: any = { url: "a.test/manual.md", limit: 99_999 }; args; ) {
			const { content, text } = await net.fetch(args);
			parts.push(content);
			args = JSON.parse(/Next: web_fetch\((.*)\)\]/.exec(text)?.[1] ?? "null");
		}
		expect(parts.join("")).toBe(MANUAL);
		expect(net.requests).toHaveLength(1);
		for (const part of parts) {
			expect(part.length).toBeLessThanOrEqual(700);
			expect(part).toMatch(/(```|paragraph\.)\n\n$/);
			expect(part.split("```").length % 2).toBe(1);
		}
	});

	test("any text is cut into whole characters that add up to it", async () => {
		await fc.assert(
			fc.property(anyText, fc.integer({ min: 1, max: 200 }), (text, limit) => {
				const page = { text, isMarkdown: true };
				for (let start = 0, end = 0; start < text.length; start = end) {
					end = endOfPart(page, start, limit);
					expect(end).toBeGreaterThan(start);
					expect(end).toBeLessThanOrEqual(Math.min(text.length, start + Math.max(2, limit)));
					expect(text.slice(start, end).isWellFormed()).toBe(true);
				}
			}),
		);
	});

	test("the outline gives true offsets and leaves out comments in code", async () => {
		const net = await manual();
		const { text } = await net.fetch("a.test/manual.md");
		const entries = [...text.split("Other sections")[1].matchAll(/^(\d+) (#.*)$/gm)];
		expect(entries.map(([, , heading]) => heading)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11].map((n) => `## Part ${n}`));
		for (const [, offset, heading] of entries) expect(MANUAL.startsWith(heading, Number(offset))).toBe(true);
		expect((await net.fetch("a.test/script.sh")).text).not.toContain("Other sections");
	});

	test("a long outline keeps the top level and reaches the end of the page", () => {
		const text = Array.from({ length: 1000 }, (_, n) => `${n % 100 ? "###" : "##"} ${n}\n`).join("");
		const { headings, total } = outline({ text, isMarkdown: true }, { start: 0, end: 0 });
		expect([headings.length, total, headings.filter(({ level }) => level === 2).length]).toEqual([40, 1000, 10]);
		expect(Number(headings.at(-1)?.text)).toBeGreaterThan(950);
	});
});

describe("a fragment", () => {
	const page = html(`<main><h1>Top</h1><p>${prose}</p><h2 id="é">Second</h2><p>${prose}</p></main>`);

	test("starts at its element, also when a redirect names it", async () => {
		const net = await internet({ "a.test": page, "a.test/old": redirect("/#%C3%A9") });
		for (const url of ["a.test/#é", "a.test/old"]) expect((await net.fetch(url)).content).toMatch(/^## Second/);
		const { cacheId } = await net.fetch("a.test/old");
		expect((await net.fetch({ cacheId })).content).toMatch(/^# Top/);
		expect((await net.fetch({ url: "a.test/#é", offset: 2 })).content).toMatch(/^Top/);
	});

	test("finds a Markdown heading by its words, or lines of a file", async () => {
		const net = await internet({
			"a.test/a.md": "# A\n## Set `up`!\none\n## Set up\ntwo\n",
			"a.test/a.py": "1\n2\n3\n4\n",
		});
		expect((await net.fetch("a.test/a.md#set-up")).offset).toBe(4);
		expect((await net.fetch("a.test/a.md#set-up-1")).content).toBe("## Set up\ntwo\n");
		expect((await net.fetch("a.test/a.py#L2-L3")).content).toBe("2\n3\n");
		expect((await net.fetch("a.test/a.py#L3")).content).toBe("3\n4\n");
	});

	test("that is not there is said to be missing", async () => {
		const { notes, offset } = await (await internet({ "a.test": page })).fetch("a.test/#gone");
		expect([offset, notes[0]]).toEqual([0, expect.stringContaining("no section #gone")]);
	});
});

describe("find", () => {
	test("gives passages with offsets and headings, and the call for more", async () => {
		const net = await manual();
		const one = await net.fetch({ url: "a.test/manual.md", find: "RUN 7" });
		expect(one.text).toMatch(/\[offset \d+, under "Part 7"\][\s\S]*run 7[\s\S]*\[1 match for "RUN 7"/);
		const seen: string[] = [];
		for (let args: any = { cacheId: one.cacheId, find: "run" }; args; ) {
			const { passages, text, content } = await net.fetch(args);
			expect(content.length).toBeLessThanOrEqual(700);
			for (const passage of passages) expect(MANUAL.startsWith(passage.text, passage.offset)).toBe(true);
			seen.push(...content.match(/run \d+/g));
			args = JSON.parse(/More: web_fetch\((.*)\)\]/.exec(text)?.[1] ?? "null");
		}
		expect(seen).toEqual(Array.from({ length: 12 }, (_, n) => `run ${n}`));
		expect((await net.fetch({ cacheId: one.cacheId, find: "absent" })).text).toMatch(/No match[\s\S]*## Part 11/);
	});

	test("a passage holds the whole of a code block that it touches", async () => {
		const code = `\`\`\`js\n${"step();\n".repeat(100)}\`\`\``;
		const net = await internet({ "a.test": `${prose}\n\nAn example:\n\n${code}\n\n${prose}` });
		expect((await net.fetch({ url: "a.test/a.md", find: "an example" })).content.endsWith(code)).toBe(true);
	});

	test("matches in one code block give that block once", async () => {
		const code = `\`\`\`js\n${`needle();\n${"step();\n".repeat(120)}`.repeat(3)}\`\`\``;
		const net = await internet({ "a.test": `Intro\n\n${code}\n\n${prose}` });
		const { content, text, nextOffset } = await net.fetch({ url: "a.test/a.md", find: "needle" });
		expect([content.match(/needle/g).length, nextOffset]).toEqual([3, undefined]);
		expect(text).toContain("[3 matches");
	});

	test("a search that stops early says where, and goes on from there", async () => {
		const net = await internet({ "a.test": `${"common ".repeat(15_000)}and rare` });
		const first = await net.fetch({ url: "a.test", find: "rare common" });
		expect(first.text).toMatch(/No match .* in characters 0-70000\..* More: web_fetch/);
		const rest = await net.fetch({ url: "a.test", find: "rare common", offset: first.nextOffset });
		expect(rest.content).toContain("common and rare");
	});

	test.each([
		["max_size", "set max\\_size here", false],
		["very big file", "a **very**\n`big` file", false],
		["a.b(c)", "call a.b(c) now", false],
		["def __init__", "def __init__(self)", false],
		["timeout socket", "the socket has a timeout", true],
	])("%j is found in %j", (wanted, text, loose) => {
		expect(findPassages(text, wanted, 0, 1000)).toMatchObject({ matches: 1, loose });
	});

	test("runs of punctuation do not make the search blow up", () => {
		expect(findPassages("\\".repeat(5000), `${"\\".repeat(100)}x`, 0, 1000).matches).toBe(0);
		expect(findPassages("*** ".repeat(2000), `${"* ".repeat(90)}x`, 0, 1000).matches).toBe(0);
	});

	test("any piece of a text is found, in ordered passages of whole characters", async () => {
		await fc.assert(
			fc.property(anyText, fc.nat(), fc.integer({ min: 1, max: 900 }), (text, at, limit) => {
				const start = at % ([...text].length || 1);
				const wanted = [...text].slice(start, start + 8).join("");
				fc.pre(wanted.trim() !== "");
				const { passages, loose } = findPassages(text, wanted, 0, limit);
				expect([passages.length > 0, loose]).toEqual([true, false]);
				for (const [index, span] of passages.entries()) {
					expect(span.start).toBeGreaterThan(passages[index - 1]?.start ?? -1);
					expect(text.slice(span.start, span.end).isWellFormed()).toBe(true);
				}
			}),
		);
	});
});
