/** Reading a long page: parts, the outline and fragments. */
import { describe, expect, test } from "vitest";
import { endOfPart, outline, structureOf } from "../../src/web/fetch/structure.ts";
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
		const headings = outline(structureOf({ text, isMarkdown: true }).headings, 40);
		expect([headings.length, headings.filter(({ level }) => level === 2).length]).toEqual([40, 10]);
		expect(Number(headings.at(-1)?.text)).toBeGreaterThan(950);
	});

	test("a page of 750,000 headings is cut with a few looks at them, not one search for each line", () => {
		const page = { text: "# a\n\n".repeat(750_000), isMarkdown: true };
		const structure = structureOf(page);
		let looks = 0;
		structure.headings = new Proxy(structure.headings, {
			get(headings, key) {
				if (++looks > 200_000) throw new Error("Too many looks at the headings.");
				return headings[key];
			},
		});
		expect(endOfPart(page, 0, 32_000)).toBe(32_000);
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
