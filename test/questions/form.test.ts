/** Keys and layout, on the real component with a bare screen around it. */
import { initTheme } from "@earendil-works/pi-coding-agent";
import { CURSOR_MARKER, getKeybindings, stripTerminalSequences, visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { newSheet, resultText, toOutcome } from "../../src/questions/answers.ts";
import { showTerminalForm } from "../../src/questions/view/screen.ts";
import { PLAIN } from "../../src/ui/frame.ts";
import { KEY } from "../harness/terminal.ts";
import { fc } from "../support.ts";
import { CACHE, EXTRAS, itemsOf, NAME, readForm, stopClock } from "./support.ts";

const { up, down, left, right, enter, esc, tab, shiftTab, backspace, pageDown, pageUp, paste } = KEY;
initTheme("dark");

function open(questions: unknown[], { width = 80, rows = 40, asker = "", unread = false } = {}) {
	const items = itemsOf({ questions });
	const sheet = newSheet(items);
	let component;
	let closed = false;
	const tui = { terminal: { rows }, children: [], requestRender() {}, renderNow() {} };
	const ui: any = {
		getEditorText: () => "",
		setEditorText() {},
		custom: async (factory) => {
			component = factory(tui, PLAIN, getKeybindings(), () => (closed = true));
		},
	};
	const { signal } = new AbortController();
	const queue = { waiting: 0, watch: () => () => {} };
	if (unread) stopClock();
	const ending = showTerminalForm(ui, { sheet, asker, headline: "", signal, followsDialog: true, queue });
	if (!unread) readForm();
	const lines = (): string[] => component.render(width);
	lines();
	return {
		lines,
		isOpen: () => !closed,
		screen: () => stripTerminalSequences(lines().join("\n")),
		/** Words are typed a letter at a time. */
		press(...keys: string[]) {
			for (const key of keys.flatMap((key) => (key.startsWith(esc) ? [key] : [...key]))) {
				if (!closed) component.handleInput(key);
				lines();
			}
		},
		outcome: async () => toOutcome(sheet, await ending),
		result: async () => resultText(items, toOutcome(sheet, await ending)),
	};
}

const CANCELLED = "The user cancelled. Assume no answer that is not given here.";
const KITTY_ENTER_REPEAT = "\x1b[13;1:2u";

test.each<[string, unknown[], string[], string]>([
	["Enter chooses", [CACHE], [down, enter], "cache: Redis"],
	["a digit chooses", [CACHE], ["93"], "cache: None"],
	["a full-width digit chooses", [CACHE], ["２"], "cache: Redis"],
	["full-width digits and spaces tick", [EXTRAS], ["　３", enter], "extras: Logs, Traces"],
	["full-width text stays as it was typed", [CACHE], [up, "２台", enter], 'cache: typed "２台"'],
	["without an id, the header names the answer", [{ ...CACHE, id: "" }], ["1"], "Cache: Memory"],
	["without either, the question does", [{ question: "Why?" }], [enter], '"Why?": left blank'],
	[
		"twin headers are told apart",
		[CACHE, EXTRAS].map((question) => ({ ...question, id: "", header: "A" })),
		["11", enter, enter],
		"A (question 1): Memory\nA (question 2): Logs",
	],
	["j and k move, over Other and around", [CACHE], ["jjjjjk", "kk", enter], "cache: None"],
	["a Kitty key is a key", [CACHE], ["\x1b[106u", "\x1b[13u"], "cache: Redis"],
	[
		"a held Enter answers once",
		[CACHE, NAME],
		[enter, KITTY_ENTER_REPEAT, "x", enter, enter],
		'cache: Memory\nname: typed "x"',
	],
	["a recommendation is not preselected", [{ ...CACHE, recommended: 1 }], [esc], `${CANCELLED}\ncache: unanswered`],
	["s skips", [CACHE], [" s"], "cache: skipped"],
	["Other takes lines", [CACHE], ["4a\nb", enter], 'cache: typed "a\\nb"'],
	["typing on Other starts the answer", [CACHE], [up, "sqlite 3", enter], 'cache: typed "sqlite 3"'],
	["Esc keeps the editor's text", [CACHE], ["4ab", esc, " c", enter], 'cache: typed "abc"'],
	["a later choice replaces typed text", [CACHE], ["4ab", up, enter], "cache: None"],
	["a blank Other is no answer", [CACHE], ["4", enter, "1"], "cache: Memory"],
	["a paste is text, not keys", [CACHE], [paste("1\n  s\n2"), enter], 'cache: typed "1\\n  s\\n2"'],
	["a long paste comes back whole", [NAME], [paste("x".repeat(2000)), enter], `name: typed "${"x".repeat(2000)}"`],
	["a typed answer may be blank", [NAME], [enter], "name: left blank"],
	["a typed question can be skipped", [NAME], ["a", esc, "s"], "name: skipped"],
	[
		"text set aside by a skip can be confirmed",
		[NAME, CACHE],
		["a", esc, "s", left, enter, "1", enter],
		'name: typed "a"\ncache: Memory',
	],
	["two ticks and typed text all come back", [EXTRAS], ["314own", enter], 'extras: Logs, Traces, typed "own"'],
	["Enter never ticks", [EXTRAS], [enter, " ", down, enter], "extras: Logs"],
	["Space unticks Other", [EXTRAS], ["14x", esc, " ", up, enter], "extras: Logs"],
	["ticks stop at the most", [{ ...EXTRAS, maxSelect: 2 }], ["1234", enter], "extras: Logs, Metrics"],
	["Enter waits for the least", [{ ...EXTRAS, minSelect: 2 }], ["1", enter, "3", enter], "extras: Logs, Traces"],
	["none can be an answer", [{ ...EXTRAS, minSelect: 0 }], [enter], "extras: none"],
	[
		"too few is not an answer",
		[{ ...EXTRAS, minSelect: 2 }, CACHE],
		["1", tab, "1", enter],
		"extras: unanswered (too few chosen: Logs)\ncache: Memory",
	],
	["a note needs no choice", [EXTRAS], ["nwhy?", enter, enter], 'extras: unanswered; note on Logs: "why?"'],
	["a note stays on an option not chosen", [CACHE], ["nslow", esc, "2"], 'cache: Redis; note on Memory: "slow"'],
	["N notes the form", [CACHE], ["Nthanks", enter, enter], 'cache: Memory\nNote on the whole form: "thanks"'],
	[
		"a cancel returns what was answered",
		[CACHE, EXTRAS],
		["2", esc, esc],
		`${CANCELLED}\ncache: Redis\nextras: unanswered`,
	],
	["a key between two Escs disarms", [CACHE], [" ", esc, down, esc, enter], "cache: Redis"],
	[
		"tabs keep answers",
		[CACHE, EXTRAS],
		[" ", tab, "2", backspace, right, right, shiftTab, tab, enter],
		"cache: Memory\nextras: Metrics",
	],
	[
		"a correction returns to the review",
		[CACHE, NAME],
		["1a", enter, "12nok", enter, enter],
		'cache: Redis\nname: typed "a"\nNote on the whole form: "ok"',
	],
	["the key that unfolds does nothing else", [CACHE], ["z1", "2"], "cache: Redis"],
	["values are given", [{ ...CACHE, options: [{ label: "A, B", value: "ab" }] }], ["1"], 'cache: "A, B" (value "ab")'],
	["twin labels are told apart", [{ ...CACHE, options: ["A", "A"] }], ["2"], "cache: A (index 1)"],
	[
		"a merged Other is reported",
		[{ ...CACHE, options: ["Other", "A"] }],
		["1"],
		"cache: A\n(Your own Other option in cache was merged with the built-in one.)",
	],
])("%s", async (_name, questions, keys, result) => {
	const form = open(questions);
	form.press(...keys);
	expect(form.isOpen(), form.screen()).toBe(false);
	expect(await form.result()).toBe(result);
});

test("details carry ids, indices, labels, values, text and notes", async () => {
	const form = open([{ ...EXTRAS, options: ["Other", { label: "Logs", value: "logs" }] }]);
	form.press("1nall", enter, "2more", enter);
	const notes = [{ index: 1, label: "Logs", text: "all" }];
	expect(await form.outcome()).toEqual({
		answers: [
			{ id: "extras", status: "answered", indices: [1], labels: ["Logs"], values: ["logs"], text: "more", notes },
		],
		cancelled: false,
	});
});

test.each([[["1"]], [["s"]], [[enter]], [[esc]], [[down, enter]], [[paste("x"), enter]]])(
	"%j, pressed as the form opens, answers nothing",
	async (keys) => {
		for (const question of [CACHE, NAME]) {
			const form = open([question], { unread: true });
			form.press(...keys);
			expect(form.isOpen()).toBe(true);
		}
	},
);

test("an input method finds the cursor on the Other row before the first character", () => {
	const form = open([CACHE]);
	const cursorLine = () => form.lines().find((line) => line.includes(CURSOR_MARKER));
	expect(cursorLine()).toBeUndefined();
	form.press(up);
	expect(cursorLine()).toContain(`4 ○ ${CURSOR_MARKER}Other`);
});

test("the key that folds is not offered where it would start an answer", () => {
	const form = open([CACHE], { width: 160 });
	expect(form.screen()).toContain("z fold");
	form.press(up);
	expect(form.screen()).not.toContain("z fold");
});

test("a preview is highlighted beside the options, or below them when narrow", () => {
	const options = [{ label: "Memory", preview: "```ts\nconst a = 1;\n```" }, "Redis (Recommended)"];
	const wide = open([{ ...CACHE, options }]);
	expect(wide.screen()).toMatch(/Redis ★\srecommended +│ +const a = 1;/);
	expect(wide.lines().join("")).not.toContain("const a = 1");
	expect(open([{ ...CACHE, options }], { width: 50 }).screen()).toMatch(/Other.*\n.*\n │ +const a = 1;/);
	const height = wide.lines().length;
	wide.press(down);
	expect(wide.lines()).toHaveLength(height);
});

test("a narrow form still names who asks, beside the active tab", () => {
	const form = open([CACHE, EXTRAS], { width: 40, asker: "MCP server github" });
	expect(form.screen()).toMatch(/^── MCP server github +\[○ Cache\]›/);
});

test("a sketch keeps its shape, and Markdown cannot spell a control sequence", () => {
	const options = [{ label: "A", preview: "def __init__(a, *b, *c):\n    <pass>" }];
	const form = open([{ ...CACHE, options, context: "a &#27;[2J [b](http://x/&#7;&#27;[2J)" }]);
	expect(form.screen()).toMatch(/│ def __init__\(a, \*b, \*c\): *\n.*│ {5}<pass>/);
	expect(form.lines().join("")).not.toContain("\x1b[2J");
});

test.each([
	["# Redis\n\n- needs `URL`", /│ - needs URL/],
	["| a | b |\n|---|---|\n| 1 | 2 |", /│ │ 1 │ 2 │/],
	["A **managed** tier", /│ A managed tier/],
	["f(**a, **b)\n2**8 + 2**4 * __x__", /│ 2\*\*8 \+ 2\*\*4 \* __x__/],
	["# retry\n- old(__x__)\n+ new(__x__)", /│ \+ new\(__x__\)/],
])("the preview %j is drawn as what it is", (preview, drawn) => {
	expect(open([{ ...CACHE, options: [{ label: "A", preview }] }]).screen()).toMatch(drawn);
});

test.each([100, 50])("paging through a long code preview at %i columns shows every line, and one end", (width) => {
	const code = Array.from({ length: 60 }, (_, n) => `call(${n});`);
	const preview = ["Like this:", "", "", "", "```ts", ...code, "```", "Done."].join("\n");
	const form = open([{ ...CACHE, options: [{ label: "A", preview }] }], { width, rows: 24 });
	const pages = Array.from({ length: 12 }, () => {
		const page = form.screen();
		form.press(pageDown);
		return page;
	});
	expect([...new Set(pages.join().match(/call\(\d+\);/g))]).toEqual(code);
	expect(pages[0].match(/```/g)).toHaveLength(1);
	expect(pages.at(-1)).toMatch(/call\(59\);.*\n.*```.*\n.*\n.*Done\..*\n enter/);
});

test("the page keys reach the end of a long list, and of an option taller than the form", () => {
	const list = open([{ ...CACHE, options: Array.from({ length: 50 }, (_, n) => `o${n}`) }], { rows: 15 });
	list.press(...Array(8).fill(pageDown));
	expect(list.screen()).toContain("❯ 51 ○ Other");
	const tall = open([{ ...CACHE, options: [{ label: "A", description: `${"word ".repeat(300)}END` }] }], { rows: 12 });
	tall.press(...Array(8).fill(pageDown));
	expect(tall.screen()).toContain("END");
	tall.press(...Array(8).fill(pageUp));
	expect(tall.screen()).toContain("❯ 1 ○ A");
});

test("whatever is asked and pressed, the form fits, shows where the user is, and keeps to its bounds", async () => {
	const words = fc.constantFrom(
		"a",
		"word ",
		"漢字",
		"👩‍👩‍👧",
		"\n",
		"\t",
		"\x1b[2J",
		"**",
		"```",
		"|-|",
		"x".repeat(90),
	);
	const text = fc.array(words, { maxLength: 12 }).map((parts) => `t${parts.join("")}`);
	const option = fc.record({ label: text, description: text, preview: text }, { requiredKeys: ["label"] });
	const options = fc.array(option, { maxLength: 12 });
	const question = fc.record(
		{ question: text, header: text, context: text, options, multi: fc.boolean(), custom: fc.boolean() },
		{ requiredKeys: ["question"] },
	);
	const keys = fc.constantFrom(up, down, left, tab, enter, esc, backspace, paste("漢\n字"), ..." 12nNsjx\n");
	const size = fc.record({ width: fc.integer({ min: 36, max: 130 }), rows: fc.integer({ min: 4, max: 40 }) });
	const forms = fc.array(question, { minLength: 1, maxLength: 6 });
	await fc.assert(
		fc.asyncProperty(forms, size, fc.array(keys, { minLength: 10, maxLength: 30 }), async (questions, at, pressed) => {
			const form = open(questions, { ...at, asker: "reviewer#12" });
			for (const key of pressed) {
				form.press(key);
				const lines = form.lines();
				expect(lines.length).toBeLessThan(at.rows);
				for (const line of lines) expect(visibleWidth(line)).toBeLessThanOrEqual(at.width);
				expect(lines.join("")).not.toContain("\x1b[2J");
				expect(lines.join("\n")).toMatch(new RegExp(`❯|${CURSOR_MARKER}`));
				expect(form.screen()).toMatch(/esc (cancel|back)/);
				if (questions.length > 1) expect(stripTerminalSequences(lines[0])).toMatch(/\[.+\]/);
			}
			form.press(esc, esc, esc);
			for (const [index, { indices, text }] of (await form.outcome()).answers.entries()) {
				if (!questions[index].multi) expect(indices.length + Number(Boolean(text))).toBeLessThanOrEqual(1);
			}
		}),
		{ numRuns: 150 },
	);
});
