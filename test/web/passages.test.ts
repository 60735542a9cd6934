/** `find`: exact matches, ranked passages, and how they are quoted. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { findPassages } from "../../src/web/passages/find.ts";
import { cutPieces } from "../../src/web/passages/pieces.ts";
import { fetchTool } from "../../src/web/tools.ts";
import { answers } from "../harness/page-questions.ts";
import { DATA, fc } from "../support.ts";
import { makePdf } from "./pdf/make-pdf.ts";
import { html, internet } from "./support.ts";

const prose = "Plain words fill this paragraph. ".repeat(6).trim();
const filler = (text = prose) => `${text}\n\n`.repeat(40);
const section = (n: number) => `## Part ${n}\n\n${prose}\n\n\`\`\`sh\n# a comment\n\nrun ${n}\n\`\`\`\n\n`;
const MANUAL = `# Manual\n\n${Array.from({ length: 12 }, (_, n) => section(n)).join("")}`;
const find = (text: string, query: string, limit = 1000) => findPassages({ text, isMarkdown: true }, query, { limit });
const anyText = fc
	.array(
		fc.constantFrom(
			...["\n", "\n\n", "\r\n", " ", "\n# ", "\n```", "😀", "é", "İ", "語", "word", prose, "*", "\\", "](", ")", ":"],
			...["\n| a | b |", "\n| --- | --- |\n"],
		),
		{ size: "large", maxLength: 300 },
	)
	.map((pieces) => pieces.join(""));

describe("a phrase", () => {
	test("gives passages with offsets and headings, and the call for more", async () => {
		const net = await internet({ "a.test": MANUAL }, { web: { fetch: { maxChars: 700 } } });
		const one = await net.fetch({ url: "a.test/manual.md", find: "RUN 7" });
		expect(one.text).toMatch(/^\[offset \d+.*Part 7[\s\S]*run 7[\s\S]*\[1 exact match in/s);
		const seen: string[] = [];
		for (let args: any = { cacheId: one.cacheId, find: "run" }; args; ) {
			const { passages, text, content } = await net.fetch(args);
			expect(content.length).toBeLessThanOrEqual(700);
			for (const passage of passages) expect(MANUAL.startsWith(passage.text, passage.offset)).toBe(true);
			seen.push(...content.match(/run \d+/g));
			args = JSON.parse(/More: web_fetch\((.*)\)\]/.exec(text)?.[1] ?? "null");
		}
		expect(seen).toEqual(Array.from({ length: 12 }, (_, n) => `run ${n}`));
		expect((await net.fetch({ cacheId: one.cacheId, find: "zebra" })).text).toMatch(/No match[\s\S]*## Part 11/);
	});

	test.each([
		["max_size", "set max\\_size here"],
		["very big file", "a **very**\n`big` file"],
		['"very big"', "a very big file"],
		["a.b(c)", "call a.b(c) now"],
		["def __init__", "def __init__(self)"],
		["=>", "a => b"],
	])("%j is found in %j", (wanted, text) => expect(find(text, wanted).matches).toBe(1));

	test("comes before passages that only have its words, and its own section before mentions", () => {
		const text = `${filler()}The timeout, the timeout of a socket, socket.\n\n${filler()}One socket timeout.\n\n${filler()}`;
		expect(find(text, "socket timeout", 3000).content).toMatch(/One socket timeout[\s\S]*timeout of a socket/);
		const api = `${filler(`See readFile. ${prose}`)}## readFile(path)\n\nGives the bytes.\n\n${filler()}`;
		expect(find(api, "readFile").content).toMatch(/^\[offset \d+\]\n## readFile\(path\)\n\nGives the bytes/);
	});

	test("runs of punctuation do not make the search blow up", () => {
		expect(find("\\".repeat(5000), `${"\\".repeat(100)}x`).matches).toBe(0);
		expect(find("*** ".repeat(2000), `${"* ".repeat(90)}x`).matches).toBe(0);
	});
});

describe("a question", () => {
	test.each([
		["other endings", "Why are connections closing?", "An idle connection is closed after a minute."],
		["synonyms", "How do I delete a folder?", "Call rm to remove a directory."],
		["parts of names", "high water mark", "Set `highWaterMark` or `HIGH_WATER_MARK`."],
		["accents", "Ou est le resume ?", "Voici le résumé de la réunion."],
		["German compounds", "Wie ändere ich die Reihenfolge?", "Die Sortierreihenfolge hängt vom Gebietsschema ab."],
		["Russian endings", "Сколько стоит доставка?", "За доставку мы берём сто рублей."],
		["Japanese", "タイムアウトの初期値は何ですか", "接続のタイムアウトは既定で三十秒です。"],
		["Chinese", "如何修改默认端口", "端口可以在配置文件里设置。"],
		["Korean", "기본 포트는 무엇입니까", "서버의 포트를 설정 파일에서 바꾼다."],
		["Thai", "วิธีเปลี่ยนรหัสผ่าน", "ตั้งรหัสผ่านใหม่ได้ที่หน้าบัญชี"],
		["Arabic", "ما هو المنفذ الافتراضي", "يستخدم الخادم المنفذ ٨٠."],
	])("is answered across %s", (_kind, question, answer) => {
		const { content, matches } = find(`${filler()}${answer}\n\n${filler()}`, question, 600);
		expect([matches, content]).toEqual([0, expect.stringContaining(answer)]);
	});

	test("a link's target is not its text", () => {
		expect(find(`${filler()}[Home](https://a.test/socket/timeout)`, "timeout of sockets").passages).toEqual([]);
	});

	test("costs a fifth of a full part, says that nothing is exact, and names sections to go on with", async () => {
		const text = Array.from({ length: 300 }, (_, n) => section(n)).join("");
		const net = await internet({ "a.test": text });
		const args = fetchTool.prepareArguments({ url: "a.test/a.md", prompt: "Which words fill it?", find: "", limit: 0 });
		const found = await net.fetch(args);
		expect(found.text.length).toBeLessThan(7000);
		const [, offset, heading] =
			/No exact match.*\nNext closest sections, by offset:\n(\d+) (.*)/.exec(found.text) ?? [];
		expect(text.startsWith(heading, Number(offset))).toBe(true);
		expect((await net.fetch({ ...args, limit: 20_000 })).content.length).toBeGreaterThan(19_000);
	});

	test("gets all of a short page, and the start of one that has none of its words", async () => {
		const net = await internet({ "a.test/short": prose, "a.test/long": filler() });
		expect((await net.fetch({ url: "a.test/short", find: "Summarize the main points" })).content).toBe(prose);
		const long = await net.fetch({ url: "a.test/long", find: "Summarize the main points" });
		expect(long.text).toMatch(/^Note: No word of find is in the page.*\n\nPlain words[\s\S]*Next: web_fetch/);
	});

	test("also gets the start of the section that the URL points at", async () => {
		const net = await internet({ "a.test": `Refunds take days.\n\n${filler()}## Terms\n\nNo pets.\n\n${filler()}` });
		const { content } = await net.fetch({ url: "a.test/a.md#terms", find: "Is there a refund?" });
		expect(content).toMatch(/## Terms\n\nNo pets[\s\S]*Refunds take days/);
	});

	test("is answered from a PDF, with the page's number", async () => {
		const pages = Array.from({ length: 200 }, (_, n) => (n === 76 ? "Refunds take nine days." : prose.slice(0, 60)));
		const net = await internet({ "a.test": { body: makePdf(pages) } });
		const { content } = await net.fetch({ url: "a.test/a.pdf", find: "How long does a refund take?" });
		expect(content).toMatch(/Page 77\s+Refunds take nine days/);
	});
});

describe("a passage", () => {
	test("holds the whole of a code block, once, with the line that announces it", () => {
		const code = `\`\`\`js\n${`needle();\n\n${"step();\n".repeat(100)}`.repeat(3)}\`\`\``;
		const text = `${filler()}An example:\n\n${code}\n\n${filler()}`;
		for (const wanted of ["an example", "needle"]) {
			const { content, nextOffset } = find(text, wanted, 6000);
			expect([content.split(code).length, nextOffset]).toEqual([2, undefined]);
		}
	});

	test("from code that is too long says so, and is fenced", () => {
		const steps = "step();\n".repeat(500);
		const { content } = find(`~~~\n${steps}needle();\n${steps}~~~`, "needle");
		expect(content).toMatch(/^\[offset \d+, inside code\]\n~~~\nstep[^~]*needle[^~]*\n~~~\n\[The code goes on\.\]$/);
	});

	test("from deep in a list item names the item", () => {
		const option = (name: string, last: string) => `- [${name}](#${name})\n${`  ${prose}\n\n`.repeat(9)}  ${last}\n`;
		const text = `## Options\n\n${option("timeout", "Default: 30")}${option("retries", "Default: 3 times")}`;
		expect(find(text, "3 times", 500).content).toMatch(/^\[offset \d+, under "Options", in "retries"\]/);
		const pieces = cutPieces({ text, isMarkdown: true }, 0, 500);
		expect(pieces.map(({ start }) => start)).toContain(text.indexOf("- [retries]"));
	});

	test("from a long table has its header and whole rows", () => {
		const header = "| Plan | About | Price |\n| --- | --- | --- |\n";
		const rows = Array.from({ length: 300 }, (_, n) => `| plan${n} | ${prose.repeat(n === 200 ? 6 : 1)} | $${n} |\n`);
		const { content } = find(`## Prices\n\n${header}${rows.join("")}`, "plan200 cost", 3000);
		expect(content).toContain(`under "Prices", after its table's header]\n${header}| plan`);
		expect(content).toContain(rows[200].trim());
		expect(find(`${header}${rows[0]}\n${filler()}needle`, "needle").content).not.toContain("Plan");
	});
});

describe("any text", () => {
	const limits = fc.integer({ min: 1, max: 2000 });

	test("is cut into pieces of whole characters that add up to it", async () => {
		await fc.assert(
			fc.property(anyText, limits, fc.boolean(), (text, limit, isMarkdown) => {
				const pieces = cutPieces({ text, isMarkdown }, 0, limit).map(({ start, end }) => text.slice(start, end));
				expect(pieces.join("")).toBe(text);
				for (const piece of pieces) {
					expect(piece.isWellFormed() && piece.length > 0 && piece.length <= Math.max(2, limit)).toBe(true);
				}
			}),
		);
	});

	test("has each of its phrases found, in verbatim passages that do not overlap", async () => {
		await fc.assert(
			fc.property(anyText, fc.nat(), limits, (text, at, limit) => {
				const start = at % ([...text].length || 1);
				const wanted = [...text].slice(start, start + 8).join("");
				fc.pre(wanted.trim() !== "");
				const { passages, matches, nextOffset = 1 } = find(text, wanted, limit);
				expect(Math.min(matches, passages.length, nextOffset)).toBeGreaterThan(0);
				let end = -1;
				for (const { offset, text: quoted } of passages.toSorted((a, b) => a.offset - b.offset)) {
					expect(offset > end && text.startsWith(quoted, offset) && quoted.isWellFormed()).toBe(true);
					end = offset + quoted.length;
				}
			}),
		);
	});

	test("is quoted within the limit", async () => {
		await fc.assert(
			fc.property(anyText, fc.integer({ min: 1000, max: 4000 }), (text, limit) => {
				expect(find(text, "語 paragraphs b", limit).content.length).toBeLessThanOrEqual(limit);
			}),
		);
	});
});

const QUESTIONS = join(DATA, "page-questions.json");
test.skipIf(!existsSync(QUESTIONS))(`three in four of ${QUESTIONS} are answered in 7,000 characters`, async () => {
	const questions = JSON.parse(readFileSync(QUESTIONS, "utf8"));
	const saved = ({ url }) => gunzipSync(readFileSync(join(DATA, "pages/pages", `${url.pathname}.html.gz`)));
	const net = await internet({ "a.test": (request) => ({ ...html(""), body: saved(request) }) });
	let [answered, characters] = [0, 0];
	for (const question of questions) {
		const { text } = await net.fetch({ url: `a.test/${question.page}`, find: question.question });
		answered += Number(answers(text, question));
		characters += text.length;
	}
	expect(answered / questions.length).toBeGreaterThanOrEqual(0.75);
	expect(characters / questions.length).toBeLessThanOrEqual(7000);
});
