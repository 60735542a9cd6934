import { describe, expect, test } from "vitest";
import { fitArguments } from "../../src/mcp/catalog/arguments.ts";
import { lineFilter, quoteInexactNumbers } from "../../src/mcp/connection/mend.ts";
import { prepareArguments } from "../../src/mcp/tool/declaration.ts";
import { call, fc } from "../support.ts";
import { asTools } from "./real-tools.ts";
import { fixture, PIXEL } from "./servers.ts";
import { mcp, play, use, withServers } from "./support.ts";

const string = { type: "string" };
const integer = { type: "integer" };
const properties = {
	assignee: string,
	id: integer,
	slug: { ...string, pattern: "^\\A[a-z]+\\Z$" },
	state: { ...string, enum: ["open", "closed"], nullable: true },
	due: { ...string, format: "date" },
	page: { ...integer, minimum: 1 },
	offset: integer,
	draft: { type: "boolean" },
	labels: { type: "array", items: string },
	fields: { type: "array", items: string, minItems: 1 },
	sort: { type: "object", properties: { by: { enum: ["date"] } }, required: ["by"] },
	edits: { type: "array", items: { properties: { line: { ...integer, minimum: 1 }, text: string, id: integer } } },
	meta: { type: "object", additionalProperties: string },
	old: { type: "number", minimum: 0, exclusiveMinimum: true, required: false },
	either: {
		oneOf: [
			{ ...string, format: "date" },
			{ ...string, format: "email" },
		],
	},
};
const wire = { name: "wire", inputSchema: { properties, additionalProperties: false } };
const strict = {
	name: "args",
	inputSchema: { properties: { title: string, scale: { default: "css" } }, required: ["title", "scale"] },
};
const argumentsIn = ({ text }) => /"arguments":(.*),"_meta"/.exec(text)?.[1] ?? text;

test("arguments reach the server as the model meant them, through mcp, a direct call and a script", async () => {
	const entry = { ...fixture({ tools: [wire, strict] }), exposure: "codemode", toolExposure: { wire: "direct" } };
	const { box } = await withServers(() => ({ s: entry }));
	const kept = {
		assignee: null,
		slug: "abc",
		state: null,
		edits: [{ text: null }],
		meta: { a: "" },
		old: 1,
		either: "a@b.test",
	};
	const blanks = { assignee: "", offset: 0, draft: false, labels: [] };
	const refused = { slug: "", state: "", due: "", page: 0, id: "", fields: [], sort: { by: "" }, unknown: "" };
	const cases: [sent: object, arrived: string][] = [
		[use("s_wire", kept), JSON.stringify(kept)],
		[call("mcp__s__wire", kept), JSON.stringify(kept)],
		[
			use("s_wire", { ...blanks, ...refused, edits: [{ line: 0, text: "" }] }),
			JSON.stringify({ ...blanks, edits: [{ text: "" }] }),
		],
		[
			use("s_wire", { id: "9007199254740993", edits: [{ id: "9007199254740992" }] }),
			'{"id":9007199254740993,"edits":[{"id":9007199254740992}]}',
		],
		[
			use("s_wire", { id: 2 ** 53 }),
			"args.id is too large to be read exactly as a number. Send its digits as a string.",
		],
		[
			call("mcp__s__wire", { id: "9007199254740993" }),
			"args.id would be rounded. Make this call through the mcp tool, which keeps it exact.",
		],
		[use("s_wire", { id: 2.5 }), "args.id must be integer, not 2.5."],
		[use("s_wire", { meta: { a: null } }), "args.meta.a must be string, not null."],
		[use("s_args", { title: null }), "args.title must be string, not null."],
		[use("s_args", { title: "" }), '{"title":"","scale":"css"}'],
	];
	const script = call("codemode", { code: "return (await tools.mcp__s__wire({ assignee: null })).content[0].text" });
	const results = await play(box, ...cases.map(([sent]) => sent), script);
	expect(results.pop().text).toContain('"arguments":{"assignee":null}');
	expect(results.map(argumentsIn)).toEqual(cases.map(([, arrived]) => arrived));
});

test("a call with every other field of the mcp tool filled does what the plain call does", () => {
	const fillers = { query: "", tool: "", args: {}, server: "", uri: "", redirectUrl: "", offset: 0 };
	const plain = [
		{ action: "search", query: "x" },
		{ action: "search", server: "s" },
		{ action: "call", tool: "t" },
		{ action: "call", tool: "t", args: { text: "", count: 0 } },
		{ action: "read", uri: "a://b" },
		{ action: "auth", server: "s" },
	];
	for (const sent of plain) {
		expect(prepareArguments({ ...fillers, ...sent })).toEqual(sent);
		expect(prepareArguments({ ...fillers, args: "", query: null, ...sent })).toEqual(sent);
	}
	expect(() => prepareArguments({ action: "call", tool: "t", recursive: false })).toThrow("inside args: recursive");
});

test("a schema that takes anything changes nothing", async () => {
	const [{ parameters }] = asTools("s", [{ name: "t" }]);
	const isSmall = (value) => !/\d{16}/.test(JSON.stringify(value));
	await fc.assert(
		fc.property(fc.dictionary(fc.string(), fc.jsonValue().filter(isSmall)), (args) => {
			expect(JSON.stringify(fitArguments(args, parameters, Number))).toBe(JSON.stringify(args));
		}),
	);
});

test("results keep their numbers, and nothing in one breaks or floods the conversation", async () => {
	const { box } = await withServers(() => ({ s: fixture() }));
	const raw = (result: string) => use("s_raw", { line: `{"jsonrpc":"2.0","id":$ID,"result":${result}}` });
	const images = (...data: string[]) =>
		raw(JSON.stringify({ content: data.map((one) => ({ type: "image", data: one, mimeType: "image/png" })) }));
	const [large, mirrored, cut, many, blank, error] = await play(
		box,
		raw('{"structuredContent":{"id":9007199254740993,"ratio":0.1,"mean":NaN}}'),
		raw(
			'{"content":[{"type":"text","text":"{\\"id\\":9007199254740993}"}],"structuredContent":{"id":9007199254740993}}',
		),
		images(btoa(atob(PIXEL).slice(0, 45))),
		images(...Array(12).fill(PIXEL)),
		raw('{"content":[{"type":"text","text":" \\n"}]}'),
		use("s_raw", { line: `{"id":$ID,"error":{"code":1,"message":"${"x".repeat(100_000)}"}}` }),
	);
	expect(large.text).toBe(
		'[Very long numbers are quoted, to keep them exact.]\n{"id":"9007199254740993","ratio":0.1,"mean":"NaN"}',
	);
	expect(mirrored.text).toBe('{"id":9007199254740993}');
	expect(cut.content).toEqual([{ type: "text", text: expect.stringContaining("damaged: saved to") }]);
	expect(many.content.filter(({ type }) => type === "image")).toHaveLength(10);
	expect(many.text).toContain("2 more attachments, as JSON: saved to");
	expect(blank.text).toBe("(no output)");
	expect([error.isError, error.text.length < 2200]).toEqual([true, true]);
});

test("a name in another script never runs a different tool or server", async () => {
	const { box } = await withServers(() => ({ 数据: fixture({ tools: [{ name: "删除记录" }, { name: "c++" }] }) }));
	const results = await play(
		box,
		use("删除记录"),
		use("数据_删除记录"),
		use("查询记录"),
		use("mcp__数据__查询记录"),
		use("c#"),
		mcp({ action: "call", server: "文件", tool: "删除记录" }),
	);
	expect(results.map(({ isError }) => isError)).toEqual([false, false, true, true, true, true]);
});

describe("mending", () => {
	test("never changes a value that JavaScript can hold", async () => {
		const holdable = fc.jsonValue().filter((value) => !/(?<![.\d])\d{16,}(?![.\d])/.test(JSON.stringify(value)));
		await fc.assert(
			fc.property(holdable, (value) => {
				const json = JSON.stringify([value, "NaN 12345678901234567890"]);
				expect(quoteInexactNumbers(json)).toBe(json);
			}),
		);
	});

	test("sees whole lines, wherever the chunks end", async () => {
		await fc.assert(
			fc.property(
				fc.array(fc.string({ unit: "grapheme", minLength: 1 })),
				fc.integer({ min: 1, max: 9 }),
				(lines, size) => {
					const bytes = Buffer.from(lines.map((line) => `${line}\r\n`).join(""));
					const filter = lineFilter((line) => `<${line}>`);
					const output = [];
					for (let at = 0; at < bytes.length; at += size) output.push(filter(bytes.subarray(at, at + size)));
					expect(Buffer.concat(output).toString()).toBe(lines.map((line) => `<${line}>\r\n`).join(""));
				},
			),
		);
	});
});

test("a decimal is quoted if parsing would change its digits", () => {
	const changed = ["9007199254740993.0", "9.007199254740993e15", "1e400", "1e-400"];
	for (const number of changed) expect(quoteInexactNumbers(`[${number}]`)).toBe(`["${number}"]`);
	const kept = "[0.10000000000000001,0.30000000000000004,1e300,0.0000000000000000]";
	expect(quoteInexactNumbers(kept)).toBe(kept);
});

test("another language's pattern inside not or if is left to the server", async () => {
	const foreign = { pattern: "(?P<name>x)" };
	const conditional = JSON.parse(
		`{"if": {"properties": {"a": ${JSON.stringify(foreign)}}}, "then": {"required": ["b"]}}`,
	);
	const inputSchema = { properties: { a: { type: "string", not: foreign } }, ...conditional };
	const { box } = await withServers(() => ({ a: fixture({ tools: [{ name: "t", inputSchema }] }) }));
	expect((await play(box, use("a_t", { a: "y" })))[0].text).toBe('{"a":"y"}');
});
