import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { DECLARATION } from "../../src/questions/schema.ts";
import { fc } from "../support.ts";
import { itemsOf } from "./support.ts";

const one = (fields: object) => itemsOf({ questions: [{ question: "Which?", options: ["A", "B"], ...fields }] })[0];
const starred = (item) => item.choices.filter(({ recommended }) => recommended).map(({ label }) => label);

test.each([
	[{ multiple: true }, { multi: true, min: 1 }],
	[
		{ multi: true, multiSelect: true, minSelect: "2" },
		{ multi: true, min: 2 },
	],
	[
		{ multiple: false, custom: true },
		{ multi: false, other: true },
	],
	[{ custom: false }, { other: false }],
	[{ allowOther: false }, { other: false }],
	[{ noOther: true }, { other: false }],
	[{ multiSelect: false, multiple: true }, { multi: true }],
	[{ multiSelect: true, minSelect: 0 }, { min: 0 }],
	[
		{ multiSelect: true, minSelect: 0, maxSelect: 0 },
		{ min: 1, max: Infinity },
	],
	[{ options: [{ label: 0, value: 0 }] }, { choices: [{ label: "0", value: "0" }] }],
	[
		{ freeText: true, options: [] },
		{ choices: [], other: true, min: 0 },
	],
	[
		{ options: null, header: null },
		{ choices: [], header: "" },
	],
	[{ description: "# Background" }, { context: "# Background" }],
	[{ options: '[{"label":"A","value":7}]' }, { choices: [{ label: "A", value: "7" }] }],
	[{ options: ["{}", 8080] }, { choices: [{ label: "{}" }, { label: "8080" }] }],
	[{ minSelect: 1, maxSelect: 1 }, { multi: false }],
])("takes %j", (fields, item) => expect(one(fields)).toMatchObject(item));

test.each([
	{ recommended: 1 },
	{ recommended: "B" },
	{ recommended: "1" },
	{ options: ["A", { label: "B", value: "b" }], recommended: "b" },
	{ options: ["A", "B (Recommended)"], recommended: "B (Recommended)" },
	{ options: ["A", "B (Recommended)"] },
	{ options: ["A", "B (recommended)"], recommended: 1 },
	{ options: [{ label: "A" }, { label: "B", recommended: true }] },
])("reads the recommendation of %j", (fields) => expect(starred(one(fields))).toEqual(["B"]));

test("a recommendation in a string is a label before it is an index", () => {
	expect(starred(one({ options: ["1", "2", "4"], recommended: "2" }))).toEqual(["2"]);
	expect(starred(one({ options: ["1", "2", "4"], recommended: 0 }))).toEqual(["1"]);
});

test("fields filled in with nothing count as not sent", () => {
	const options = ["A", "B"].map((label) => ({ label, value: "", description: "", preview: "", recommended: false }));
	for (const recommended of ["", false]) expect(one({ id: "", header: "", options, recommended })).toEqual(one({}));
});

const BLANK_OPTION = { label: "", description: "", preview: "", value: "", recommended: false };
const BLANK = {
	id: "",
	header: "",
	context: "",
	options: [],
	multiSelect: false,
	minSelect: 0,
	maxSelect: 0,
	noOther: false,
};

test.each<any>([
	{},
	{ options: [{ label: "A" }, { label: "B (Recommended)" }] },
	{ options: [{ label: "A" }, { label: "B" }], multiSelect: true },
	{ options: [{ label: "A" }, { label: "B" }], multiSelect: true, maxSelect: 2 },
	{ options: [{ label: "A" }, { label: "B" }], multiSelect: true, minSelect: 2, noOther: true },
])("with every other field filled in, %j asks the same", (plain) => {
	const options = (plain.options ?? [{}]).map((option) => ({ ...BLANK_OPTION, ...option }));
	const expected = itemsOf({ questions: [{ question: "Which?", ...plain }] });
	const nulls = Object.fromEntries(Object.keys(BLANK).map((name) => [name, null]));
	for (const blank of [BLANK, nulls, { ...BLANK, allowOther: false }]) {
		expect(itemsOf({ question: "", questions: [{ question: "Which?", ...blank, ...plain, options }] })).toEqual(
			expected,
		);
	}
});

test("the declaration stays within its tokens", () => {
	expect(encode(JSON.stringify(DECLARATION)).length).toBeLessThanOrEqual(190);
});

test("a multi-select may recommend several", () => {
	expect(starred(one({ multi: true, recommended: [0, 1] }))).toEqual(["A", "B"]);
});

test("takes a question at top level, alone, as JSON text or as a bare string", () => {
	const question = { question: "Which?", options: ["A", "B"] };
	for (const args of [question, { questions: question }, { questions: JSON.stringify([question]) }, [question]]) {
		expect(itemsOf(args)).toEqual([one({})]);
	}
	expect(itemsOf({ questions: ["Why?"] })).toMatchObject([{ question: "Why?", choices: [] }]);
});

test.each([
	[{ options: ["A"], choices: ["B"] }, /"options" and "choices" .* disagree/],
	[{ allowOther: true, noOther: true }, /disagree/],
	[{ custom: true, allowOther: false }, /disagree/],
	[{ freeText: true, custom: false }, /disagree/],
	[{ recommended: 2 }, /2 is none of the 2 options. Indices count from 0/],
	[{ recommended: -1 }, /none of the/],
	[{ recommended: 0.5 }, /none of the/],
	[{ recommended: 0, options: ["A", "B (Recommended)"] }, /Several options are recommended/],
	[{ multi: true, minSelect: 3, custom: false }, /"minSelect" must be from 0 to 2/],
	[{ multi: true, maxSelect: -1 }, /"maxSelect" must be from 1 to 3/],
	[{ multi: true, minSelect: 2, maxSelect: 1 }, /is above "maxSelect"/],
	[{ maxSelect: 2 }, /set "multiSelect"/],
	[{ question: " " }, /blank/],
	[{ options: ["A", ""] }, /Option 2 has a blank/],
	[{ options: "[A, B]" }, /not valid JSON/],
	[{ options: Array.from({ length: 51 }, (_, n) => `${n}`) }, /at most 50 options, not 51/],
])("refuses %j", (fields, message) => {
	expect(() => one(fields)).toThrow(message);
	expect(() => one(fields)).toThrow(/^Question 1: /);
});

test("refuses no questions, too many, and a repeated id", () => {
	expect(() => itemsOf({})).toThrow("at least one question");
	expect(itemsOf({ questions: Array(20).fill("Why?") })).toHaveLength(20);
	expect(() => itemsOf({ questions: Array(21).fill("Why?") })).toThrow("at most 20 questions, not 21");
	expect(() => itemsOf({ questions: Array(2).fill({ id: "a", question: "Why?" }) })).toThrow('2: The id "a" is taken');
});

test("a made-up id never takes a given one", () => {
	expect(itemsOf({ questions: ["Why?", { id: "q1", question: "How?" }] }).map(({ id }) => id)).toEqual(["q1_", "q1"]);
});

test("a model's own Other is merged, and the other options keep their indices", () => {
	expect(one({ options: ["Other (please specify)", "Other database"] })).toMatchObject({
		merged: { index: 0 },
		choices: [{ index: 1, label: "Other database" }],
	});
	expect(one({ options: ["A", "Other"], allowOther: false }).choices).toHaveLength(2);
});

test("any arguments give a form that can be answered, or an error that is ours or the schema's", async () => {
	const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.boolean(), fc.integer({ min: -1, max: 4 }));
	const keys = "id multi multiSelect minSelect maxSelect custom freeText recommended options description".split(" ");
	const fields = fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 3 });
	await fc.assert(
		fc.property(fields, (given) => {
			let item;
			try {
				item = one(given);
			} catch (error: any) {
				expect(error.cause ?? error).not.toBeInstanceOf(TypeError);
				return;
			}
			expect(item.min).toBeLessThanOrEqual(Math.min(item.max, item.choices.length + Number(item.other)));
		}),
		{ numRuns: 1000 },
	);
});
