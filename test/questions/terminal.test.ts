/** The form inside Pi's real terminal UI. */
import type { ExtensionContext, ExtensionFactory } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { readConfigFiles } from "../../src/core/config/load.ts";
import type { QuestionsFeature } from "../../src/core/contracts.ts";
import { Host } from "../../src/core/host.ts";
import { registerQuestions } from "../../src/questions/index.ts";
import { Dialogs } from "../../src/ui/dialogs.ts";
import { Panels } from "../../src/ui/panel.ts";
import type { Script } from "../harness/model.ts";
import { KEY, type PiTerminal, startTerminal, type TerminalOptions } from "../harness/terminal.ts";
import { call, sandbox } from "../support.ts";
import { ask, CACHE, EXTRAS, NAME, readForm, stopClock } from "./support.ts";

const only = ["questions"];

async function asked(script: Script, options?: TerminalOptions) {
	const box = await sandbox({ only, script, files: { "notes.txt": "Read earlier" } });
	const pi = await startTerminal(box, options);
	pi.submit("go");
	await pi.sees(/esc (cancel|back)/);
	readForm();
	return { box, pi };
}

async function results(pi: PiTerminal) {
	await pi.sees("Done.");
	return pi.results().map(({ text }) => text);
}

async function clickOn(pi: PiTerminal, text: string) {
	const lines = (await pi.sees(text)).split("\n");
	const y = lines.findLastIndex((line) => line.includes(text));
	pi.click(lines[y].indexOf(text), y);
}

function waitEvents() {
	const events: any[] = [];
	const extension: ExtensionFactory = (pi) => {
		for (const name of ["agent:input_required", "herdr:blocked"])
			pi.events.on(name, (data) => events.push([name, data]));
	};
	const sent = () =>
		events.filter(([name]) => name === "herdr:blocked").map(([, data]) => `${data.active} ${data.label}`);
	return { events, extension, sent };
}

function busyPanels(count: number): ExtensionFactory {
	return async (pi) => {
		const host = new Host(pi, await readConfigFiles(process.cwd()));
		const panels = new Panels(host);
		const shown = (["todos", "subagents", "web"] as const).slice(0, count).map((name) => panels.create(name));
		pi.on("session_start", async (event, ctx) => {
			await host.start(ctx, event.reason);
			ctx.ui.setStatus("busy", "a status line");
			for (const panel of shown) panel.show({ rows: 9, render: ({ rows }) => Array(rows).fill("panel row") });
		});
	};
}

/** The feature as other features get it, with a tool that calls ours the way that a subagent does. */
async function wired(script: Script = [], extensions: ExtensionFactory[] = []) {
	const seen = {} as { questions: QuestionsFeature; ctx: ExtensionContext; child?: string; tool: any };
	const wiring: ExtensionFactory = async (pi) => {
		const host = new Host(pi, await readConfigFiles(process.cwd()));
		seen.questions = registerQuestions(host, { dialogs: new Dialogs(host), currentChild: () => seen.child });
		pi.on("session_start", (_event, ctx) => void Object.assign(seen, { ctx }));
		pi.registerTool({
			name: "spawn",
			label: "spawn",
			description: "Starts a child",
			parameters: { type: "object", properties: {} } as any,
			async execute(_id, _args, _signal, _onUpdate, ctx) {
				seen.tool = ctx;
				return { content: [], details: {} };
			},
		});
	};
	const pi = await startTerminal(await sandbox({ only: [], script }), { extensions: [...extensions, wiring] });
	const serverAsks = (asker: string, signal?: AbortSignal) =>
		seen.questions.ask(seen.ctx, { id: "same", asker, signal, questions: [{ question: `From ${asker}?` }] });
	return { pi, seen, serverAsks };
}

test("keys meant for a message never answer the form, and the message survives", async () => {
	const typing = Promise.withResolvers<void>();
	const pi = await startTerminal(await sandbox({ only, script: [() => typing.promise.then(() => ask(CACHE))] }));
	pi.submit("go");
	pi.type("also fix");
	typing.resolve();
	await pi.sees("Your draft: also fix");
	readForm();
	pi.type(" 1 test");
	pi.press(KEY.enter, KEY.enter);
	await pi.sees("Draft kept");
	pi.press(KEY.tab, "2");
	expect(await results(pi)).toEqual(["cache: Redis"]);
	expect(pi.screen()).toMatch(/─\n ?also fix 1 test\n─/);
});

test("a message begun just as the form opens over an empty editor goes to the draft", async () => {
	const reply = Promise.withResolvers<any>();
	const pi = await startTerminal(await sandbox({ only, script: [() => reply.promise] }));
	pi.submit("go");
	stopClock();
	reply.resolve(ask(CACHE));
	await vi.waitUntil(() => pi.log.statuses.some(({ state }) => state === "blocked"), 30_000);
	pi.type("1 more");
	readForm();
	pi.type(" step");
	pi.press(KEY.enter);
	await pi.sees("Your draft: 1 more step");
	pi.press(KEY.tab, "2");
	expect(await results(pi)).toEqual(["cache: Redis"]);
	expect(pi.screen()).toMatch(/─\n ?1 more step\n─/);
});

test("a form rings the bell and sends a notification that names the question", async () => {
	const { pi } = await asked([ask(CACHE)]);
	expect(pi.log.written).toContain("\x07\x1b]777;notify;Pi;Which cache?");
});

test("Pi's external editor writes a note and an answer, and its failure loses nothing", async () => {
	const box = await sandbox({ only, script: [ask(CACHE)], settings: { externalEditor: "sh edit.sh" } });
	const editorRuns = (script: string) => box.write("edit.sh", script);
	const pi = await startTerminal(box);
	pi.submit("go");
	await pi.sees("esc cancel");
	readForm();
	const ctrlG = "\x07";
	editorRuns('echo "too small" >> "$1"');
	pi.press(ctrlG);
	await pi.sees("✎ too small");
	pi.press(KEY.enter, "4", "a");
	editorRuns("exit 3");
	pi.press(ctrlG);
	await pi.sees("exited with code 3");
	editorRuns(`printf ' file\\n  on disk\\n' >> "$1"`);
	pi.press(ctrlG);
	await pi.sees("on disk");
	pi.press(KEY.enter);
	expect(await results(pi)).toEqual(['cache: typed "a file\\n  on disk"; note on Memory: "too small"']);
});

test("an expanded card shows the whole of a long answer, and none of the model's text", async () => {
	const { pi } = await asked([ask(NAME, CACHE)], { rows: 60 });
	pi.press(KEY.paste("1\n2\n3\n4\n5\n6\nlast line"), KEY.enter, KEY.esc, KEY.esc);
	await pi.sees("Done.");
	pi.press(KEY.ctrlO);
	expect(await pi.sees("last line")).not.toMatch(/Assume no answer|name: typed/);
});

const LONG = {
	header: "Long",
	question: `${"Why is this so? ".repeat(106)}ENDS`,
	options: [{ label: "First", preview: Array.from({ length: 60 }, (_, n) => `line ${n + 1}.`).join("\n") }, "Second"],
};
const sizes = (["fullscreen", "regular"] as const).flatMap((mode) =>
	[80, 40].flatMap((columns) => [0, 1, 3].map((panels) => ({ mode, columns, panels }))),
);

test.each(sizes)("a long question fits $columns x 15, $mode, with $panels panels", async ({ panels, ...options }) => {
	const { pi } = await asked([ask(LONG, CACHE)], { ...options, rows: 15, extensions: [busyPanels(panels)] });
	const essentials = /\[○ Long\].*\n.*[\s\S]*❯ 1 ○ First[\s\S]*esc cancel/;
	expect(await pi.sees(essentials)).toContain("Why is this so?");
	expect(pi.screen().includes("panel row")).toBe(panels > 0);
	pi.press(...Array(130).fill(KEY.pageDown));
	expect(await pi.sees("line 60.")).toMatch(essentials);
});

test("control sequences in a question change neither title nor screen", async () => {
	const evil = "a\x1b]2;owned\x07b\x1b[2Jc";
	const option = { label: evil, description: evil, preview: evil, value: evil };
	const { pi } = await asked([ask({ question: evil, id: evil, context: evil, options: [option] }, CACHE)]);
	expect(await pi.sees("1 ○ abc")).toContain(" go\n");
	pi.log.written = pi.log.written.slice(pi.log.written.indexOf("abc"));
	pi.press("1", "1");
	await pi.sees("abc: abc");
	pi.press(KEY.enter);
	await pi.sees("Done.");
	expect(pi.log.written).not.toContain("\x1b]2;owned");
	expect(pi.log.written).not.toContain("\x1b[2J");
	expect(JSON.stringify(pi.log.statuses)).not.toContain("owned");
});

test("CJK, emoji and a three-line paste keep their shape through a resize", async () => {
	const options = [{ label: "日本語のとても長いラベルです🎉", preview: "甲\n乙" }, "中文"];
	const { pi } = await asked([ask({ question: "どれ？", options })]);
	pi.press(KEY.paste("一 one\n  二 two\n三 three"));
	await pi.sees(/● 一 one.*\n {8}二 two.*\n {6}三 three/);
	pi.resize(30, 20);
	await pi.sees(/○ 日本語のとても長いラベ\n {6}ルです🎉[\s\S]*● 一 one\n {8}二 two\n {6}三 three/);
	pi.press(KEY.enter);
	expect(await results(pi)).toEqual(['"どれ？": typed "一 one\\n  二 two\\n三 three"']);
});

test("two calls in a turn are asked in order, with balanced events, Pi's blocked status and a card", async () => {
	const { events, extension, sent } = waitEvents();
	const { pi } = await asked([[ask(CACHE), ask(EXTRAS, NAME)]], { extensions: [extension], rows: 40 });
	await pi.sees("+1 waiting");
	expect(pi.log.statuses.at(-1)).toMatchObject({ state: "blocked", kind: "question", message: "Which cache?" });
	pi.press("2");
	await pi.sees("Which extras?");
	readForm();
	pi.press("1", KEY.enter, KEY.esc, KEY.esc, KEY.esc);
	expect((await results(pi))[0]).toBe("cache: Redis");
	expect(pi.screen()).toMatch(
		/✓ Redis[\s\S]*✓ Which extras\?\n {3}Logs\n ○ Name the service\n {3}unanswered\n Cancelled/,
	);
	expect(sent()).toEqual(["true Which cache?", "false Which cache?", "true Which extras?", "false Which extras?"]);
	const payload = { version: 1, id: expect.stringMatching(/^call_/), source: "ask_user", active: true };
	expect(events[0]).toEqual(["agent:input_required", { ...payload, label: "Which cache?" }]);
	expect(events).toHaveLength(8);
	expect(pi.log.statuses.at(-1).state).not.toBe("blocked");
});

test("rows and tabs can be clicked, and the transcript still scrolls", async () => {
	const story = Array.from({ length: 40 }, (_, n) => `Story ${n}.`).join("\n\n");
	const { pi } = await asked([[story, ask(CACHE, EXTRAS)]]);
	pi.press(...Array(20).fill(KEY.pageUp));
	await pi.sees("Story 0.");
	pi.press(...Array(20).fill(KEY.pageDown));
	for (const text of ["Redis", "Traces", "Logs", "Review", "Submit"]) await clickOn(pi, text);
	expect(await results(pi)).toEqual(["cache: Redis\nextras: Logs, Traces"]);
});

test("the wheel scrolls what is under it, and Ctrl+O expands the transcript under the form", async () => {
	const { pi } = await asked([call("read", { path: "notes.txt" }), ask({ ...LONG, question: "Which?" })], { rows: 40 });
	const wheelDown = (x: number, y: number) => `\x1b[<65;${x + 1};${y + 1}M`;
	const lines = (await pi.sees("line 1.")).split("\n");
	pi.press(
		...Array(60).fill(
			wheelDown(
				70,
				lines.findIndex((line) => line.includes("line 1.")),
			),
		),
	);
	expect(await pi.sees("line 60.")).toContain("❯ 1 ○ First");
	expect(pi.screen()).not.toContain("Read earlier");
	pi.press(KEY.ctrlO);
	expect(await pi.sees("Read earlier")).toContain("line 60.");
});

test("a form open at a quit comes back on resume, with what was answered", async () => {
	const { extension, sent } = waitEvents();
	const extras = { ...EXTRAS, question: `${"Think it over. ".repeat(5)}Which extras?` };
	const { box, pi } = await asked([ask(CACHE, extras)], { extensions: [extension] });
	pi.press("2");
	const resume = pi.runtime.session.sessionFile;
	await pi.quit();
	expect(sent()).toEqual(["true Which cache?", "false Which cache?"]);

	const again = await startTerminal(box, { resume, rows: 40 });
	await again.sees("✓ Cache [○ Extras]");
	readForm();
	again.press("3", KEY.enter, KEY.enter);
	expect(await again.sees("Done.")).toMatch(
		/ask 2 questions: Which cache.*\n ✓ Which cache\?[\s\S]*extras\?\n {3}Traces/,
	);
	expect(box.model.requests.at(-1)?.prompts.at(-1)).toContain("cache: Redis\nextras: Traces");
});

test("a child asks after its parent's turn, in one queue with servers, and each is named", async () => {
	const { pi, seen, serverAsks } = await wired([call("spawn")]);
	await pi.prompt();
	seen.child = "scout#2";
	const child = seen.tool.executeTool("ask_user_question", CACHE);
	await pi.sees("scout#2 asks");
	readForm();
	const giveUp = new AbortController();
	const [gone, kept] = [serverAsks("slack", giveUp.signal), serverAsks("github")];
	await pi.sees("+2 waiting");
	giveUp.abort();
	expect(await gone).toMatchObject({ cancelled: true, answers: [{ status: "unanswered" }] });
	await pi.sees("+1 waiting");
	pi.press("3");
	expect((await child).result.details.answers[0].labels).toEqual(["None"]);
	await pi.sees("github asks");
	readForm();
	pi.submit("yes");
	expect(await kept).toMatchObject({ cancelled: false, answers: [{ text: "yes" }] });
});

test("a form waits for another extension's dialog", async () => {
	const { pi, seen, serverAsks } = await wired();
	const first = seen.ctx.ui.confirm("Run it?", "");
	await pi.sees("Run it?");
	void serverAsks("github");
	await vi.waitUntil(() => pi.log.written.includes("notify;Pi;github asks"), 30_000);
	pi.press(KEY.enter);
	expect(await first).toBe(true);
	await pi.sees("github asks");
});

test("a form that replaces one of Pi's own screens does not take the keys meant for it", async () => {
	const { pi, serverAsks } = await wired();
	pi.submit("/settings");
	await pi.sees("Auto-compact");
	const answers = serverAsks("github");
	await pi.sees("github asks");
	readForm();
	pi.press(KEY.enter, KEY.down, KEY.enter, KEY.up, KEY.enter);
	await pi.sees("Press Tab to answer");
	pi.press(KEY.tab, "y", KEY.enter);
	expect((await answers).answers[0].text).toBe("y");
});

test.each(["newSession", "reload"])("%s settles the forms, open and waiting", async (how) => {
	const { extension, sent } = waitEvents();
	const { pi, serverAsks } = await wired([], [extension]);
	const both = Promise.all([serverAsks("one"), serverAsks("two")]);
	await pi.sees("one asks");
	await (how === "reload" ? pi.runtime.session.reload() : pi.runtime.newSession());
	expect((await both).map(({ cancelled }) => cancelled)).toEqual([true, true]);
	await pi.loses("asks");
	expect(sent()).toEqual(["true From one?", "false From one?"]);
});
