import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fitArguments } from "../../src/mcp/catalog/arguments.ts";
import { matchTools } from "../../src/mcp/catalog/match.ts";
import { nearTools } from "../../src/mcp/catalog/names.ts";
import { ToolIndex } from "../../src/mcp/catalog/search.ts";
import { signature, toolSummary } from "../../src/mcp/catalog/signature.ts";
import { MAX_TEXT_BYTES, toContent } from "../../src/mcp/connection/content.ts";
import { readArguments } from "../../src/mcp/prompts.ts";
import { elicit } from "../../src/mcp/servers/elicitation.ts";
import { prepareArguments } from "../../src/mcp/tool/declaration.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, sandbox } from "../support.ts";
import { asTools, hasRealTools, ranksOf, realTools } from "./real-tools.ts";
import { PIXEL } from "./servers.ts";

const named = (server: string, ...names: string[]) =>
	asTools(
		server,
		names.map((name) => ({ name })),
	);

describe("search", () => {
	test("finds the right one of 157 real tools", ({ skip }) => {
		skip(!hasRealTools, "the real tool lists are not on this machine");
		const index = new ToolIndex(realTools());
		const ranks = ranksOf((query) => index.search(query));
		const share = (top: number) => ranks.filter((rank) => rank <= top).length / ranks.length;
		expect(share(1)).toBeGreaterThanOrEqual(0.8);
		expect(share(5)).toBeGreaterThanOrEqual(0.95);
	});

	const index = new ToolIndex(
		named("git", "listPullRequests", "create_pull_request", "delete-directory", "make_directories"),
	);
	test.each([
		["open a PR", "create_pull_request"],
		["which PRs are there", "listPullRequests"],
		["new folder", "make_directories"],
		["remove dir", "delete-directory"],
		["directroy", "make_directories"],
	])("%s", (query, tool) => expect(index.search(query)[0].name).toBe(tool));

	test.each([
		["heap dump", "take_heapsnapshot"],
		["progress updates", "get_progress_updates"],
		["reviews", "get_reviews"],
	])("a word's start, and a plural without a verb: %s", (query, tool) => {
		const names = [
			"read_graph",
			"take_heapsnapshot",
			"update_progress",
			"get_progress_updates",
			"create_review",
			"get_reviews",
		];
		expect(new ToolIndex(named("s", ...names)).search(query)[0].name).toBe(tool);
	});

	test("takes any text", async () => {
		await fc.assert(fc.property(fc.string({ unit: "binary" }), (query) => index.search(query).length <= 4));
	});
});

test("a name is taken in each of its forms, and never guessed", () => {
	const tools = [...named("chrome-devtools", "take_screenshot", "click"), ...named("other", "click")];
	const ids = (name: string) => matchTools(name, tools).map(({ id }) => id);
	for (const name of [
		"mcp__chrome_devtools__take_screenshot",
		"chrome_devtools_take_screenshot",
		"take_screenshot",
		"chrome-devtools/take-screenshot",
	]) {
		expect(ids(name)).toEqual(["mcp__chrome_devtools__take_screenshot"]);
	}
	expect([ids("click").length, ids("take_screnshot")]).toEqual([2, []]);
	expect(nearTools("take_screnshot", tools)[0]).toBe("mcp__chrome_devtools__take_screenshot");
});

describe("schemas", () => {
	const $defs = {
		Edit: {
			type: "object",
			properties: { old: { type: "string" }, next: { $ref: "#/$defs/Edit" } },
			required: ["old"],
		},
	};
	const properties = {
		body: { type: ["string", "object"] },
		edits: { type: "array", items: { $ref: "#/$defs/Edit" } },
		mode: { anyOf: [{ enum: ["a", "b"] }, { type: "null" }] },
	};
	const [tool] = asTools("s", [{ name: "edit", inputSchema: { properties, required: ["edits"], $defs } }]);

	test("become a signature", () => {
		expect(signature(tool)).toBe(
			'mcp__s__edit(body?: string|object, edits: {old: string, next?: object}[], mode?: "a"|"b"|null)',
		);
	});

	test("keep only the definitions that they reach", () => {
		const kept = { "a/b": { items: { $ref: "#/$defs/Edit/properties/old" } }, ...$defs };
		const inputSchema = { properties: { a: { $ref: "#/$defs/a~1b" } }, $defs: { ...kept, Unused: { type: "object" } } };
		expect(asTools("s", [{ name: "t", inputSchema }])[0].parameters.$defs).toEqual(kept);
	});

	test("have JSON text parsed only where text would not do", () => {
		const sent = { body: '{"a":1}', edits: '["{\\"old\\":\\"[1]\\"}"]', extra: "[1]" };
		expect(fitArguments(sent, tool.parameters, Number)).toEqual({ ...sent, edits: [{ old: "[1]" }] });
	});

	test("of any shape give a short line", async () => {
		const key = fc.constantFrom("type", "properties", "items", "anyOf", "$ref", "enum", "required", "a");
		const { schema } = fc.letrec((tie) => ({
			schema: fc.dictionary(
				key,
				fc.oneof(
					{ maxDepth: 4 },
					fc.constantFrom("array", "object", "#", "#/properties/a"),
					tie("schema"),
					fc.array(tie("schema"), { maxLength: 2 }),
				),
				{ maxKeys: 4 },
			),
		}));
		await fc.assert(
			fc.property(schema, fc.string({ unit: "binary", maxLength: 300 }), (inputSchema, description) => {
				const [made] = asTools("s", [{ name: "t", description, inputSchema }]);
				expect(signature(made) + toolSummary(made)).toMatch(/^[^\p{Cc}]{1,600}$/u);
			}),
		);
	});
});

test("arguments are taken as models send them", () => {
	expect(prepareArguments({ name: "t", arguments: '{"a":null}', server: "", query: null })).toEqual({
		action: "call",
		tool: "t",
		args: { a: null },
	});
	expect(prepareArguments({ action: "auth_complete", code: "c" })).toEqual({
		action: "auth-complete",
		redirectUrl: "c",
	});
	expect([{}, { search: "x" }, { describe: "t" }].map((sent) => prepareArguments(sent).action)).toEqual([
		"status",
		"search",
		"describe",
	]);
	expect(() => prepareArguments({ tool: "t", args: "{oops" })).toThrow("args must be an object");
	expect(() => prepareArguments({ action: "call", tool: "t", dryRun: true })).toThrow("dryRun");
});

test("a prompt's arguments come by name or in order", () => {
	const wanted = [{ name: "city" }, { name: "note" }];
	expect(readArguments('"New York" it\'s a=b here', wanted)).toEqual({ city: "New York", note: "it's a=b here" });
	expect(readArguments("note=x Los Angeles", wanted)).toEqual({ city: "Los Angeles", note: "x" });
	expect(() => readArguments("stray", [])).toThrow('no argument for "stray"');
});

describe("a result", () => {
	const text = (value: string) => ({ type: "text", text: value });
	const texts = async (result) => (await toContent("s", result)).map((part) => part.text ?? part.mimeType);

	test.each([
		[[text('{ "b": 2, "a": 1 }')], { a: 1, b: 2 }, 1],
		[[text("hello")], { content: "hello" }, 1],
		[[text("1"), text("2")], { result: [1, 2] }, 2],
		[[text("Found 2")], { ids: [4, 5] }, 2],
		[[], { a: 1 }, 1],
	])("shows text %j and structure %j unless they repeat", async (content, structuredContent, count) => {
		expect(await texts({ content, structuredContent })).toHaveLength(count);
	});

	test("sends real pictures to the model, and other data and long text to files", async () => {
		enterSandbox(await sandbox());
		const image = (bytes: string, mimeType: string) => ({ type: "image", data: btoa(bytes), mimeType });
		const blocks = [
			image(atob(PIXEL), "image/jpeg"),
			image("<svg/>", "image/svg+xml"),
			image("junk", "image/png"),
			null,
		];
		const [picture, svg, junk] = await texts({ content: blocks });
		expect([picture, junk]).toEqual(["image/png", expect.stringContaining("saved to")]);
		expect(readFileSync(/saved to (.*\.svg)\]/.exec(svg)[1], "utf8")).toBe("<svg/>");

		const long = "é\n".repeat(20_000);
		const [cut, kept] = await texts({ content: [blocks[0], text(long)] });
		expect([Buffer.byteLength(cut) <= MAX_TEXT_BYTES, kept]).toEqual([true, "image/png"]);
		expect(readFileSync(/ in (.*)\]$/.exec(cut)[1], "utf8")).toBe(long);
	});
});

describe("elicitation", () => {
	const properties = {
		age: { type: "integer", minimum: 1 },
		mail: { type: "string", format: "email" },
		size: { type: "string", default: "m" },
		tags: {
			type: "array",
			items: { anyOf: ["a", "b"].map((value) => ({ const: value, title: value.toUpperCase() })) },
		},
		ok: { type: "boolean" },
	};
	const request = { message: "Who?", requestedSchema: { properties, required: ["age"] } };
	/** Each round answers by field: text is typed, a list is picked, and the rest is skipped. */
	const user = (...rounds) => {
		const forms = [];
		const ask = async (questions) => {
			const given = rounds[forms.push(questions) - 1];
			const answers = questions.map(({ id }) => ({
				status: given?.[id] ? "answered" : "skipped",
				text: given?.[id],
				indices: Array.isArray(given?.[id]) ? given[id] : [],
			}));
			return { answers, cancelled: !given };
		};
		return { ask, forms };
	};

	test("gives typed values and defaults, and asks again only for what was wrong", async () => {
		const { ask, forms } = user({ age: "old", mail: "nope", tags: [1], ok: [1] }, { age: "7", mail: "a@example.test" });
		const content = { age: 7, mail: "a@example.test", size: "m", tags: ["b"], ok: false };
		expect(await elicit(request, ask)).toEqual({ action: "accept", content });
		expect(forms[1].map(({ id }) => id)).toEqual(["age", "mail"]);
	});

	test("is cancelled by Esc, declined by skipping, and opens only web pages", async () => {
		expect(await elicit(request, user().ask)).toEqual({ action: "cancel" });
		expect(await elicit(request, user({}).ask)).toEqual({ action: "decline" });
		await expect(elicit({ mode: "url", url: "file:///notes.txt" }, user().ask)).rejects.toThrow("Only an http");
	});
});
