/** The dialogs, and the tool in the real CLI. */
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { newSheet, resultText, toOutcome } from "../../src/questions/answers.ts";
import { showRpcForm } from "../../src/questions/rpc-form.ts";
import { call, fc, runJson, sandbox, startRpc } from "../support.ts";
import { ask, CACHE, EXTRAS, itemsOf, NAME } from "./support.ts";

const only = ["questions"];
const isDialog = ({ method }) => method === "select" || method === "input";

/** Gives `replies` to the dialogs in turn, then dismisses. */
async function converse(question: object, replies: string[]) {
	const items = itemsOf(question);
	const sheet = newSheet(items);
	const titles: string[] = [];
	const dialog = async (title: string) => replies[titles.push(title) - 1];
	const form: any = { sheet, asker: "scout#2", signal: new AbortController().signal };
	const outcome = toOutcome(sheet, await showRpcForm({ select: dialog, input: dialog } as any, form));
	return { titles, outcome, text: resultText(items, outcome) };
}

test.each<[object, string[], string]>([
	[CACHE, ["2. Redis"], "cache: Redis"],
	[CACHE, ["redis"], "cache: Redis"],
	[CACHE, ["Skip"], "cache: skipped"],
	[CACHE, ["4. Other (type your own)", "2"], 'cache: typed "2"'],
	[CACHE, ["4. Other (type your own)", "", "1. Memory"], "cache: Memory"],
	[NAME, [""], "name: left blank"],
	[NAME, ["1"], 'name: typed "1"'],
	[EXTRAS, ["3 1, 1"], "extras: Logs, Traces"],
	[EXTRAS, ["1, metrics, alerts, too"], 'extras: Logs, Metrics, typed "alerts, too"'],
	[EXTRAS, ["１、３，監査、記録"], 'extras: Logs, Traces, typed "監査、記録"'],
	[EXTRAS, ["1,4", "8080"], 'extras: Logs, typed "8080"'],
	[EXTRAS, ["2 dashboards"], 'extras: typed "2 dashboards"'],
	[EXTRAS, ["1,000 alerts"], 'extras: typed "1,000 alerts"'],
	[EXTRAS, [""], "extras: skipped"],
	[{ ...EXTRAS, options: ["Run", "Skip"] }, ["Skip"], "extras: Skip"],
	[{ ...CACHE, id: "two\nlines" }, ["1"], "two lines: Memory"],
	[{ ...EXTRAS, minSelect: 0 }, [""], "extras: none"],
])("%j takes %j", async (question, replies, result) => {
	const { text, titles } = await converse(question, replies);
	expect(text).toBe(result);
	expect(titles).toHaveLength(replies.length);
});

test.each<[object, string, string]>([
	[{}, "1, 9", "There is no such option. Use the numbers from 1 to 4."],
	[{}, "0", "There is no such option"],
	[{}, "1.5", "There is no such option"],
	[{ allowOther: false }, "alerts", "takes no typed answer"],
	[{ minSelect: 2 }, "1", "You chose 1; choose 2 or more."],
	[{ maxSelect: 2 }, "1, 2, alerts", "You chose 3; choose up to 2."],
])("with %j, asks again after %j", async (fields, bad, why) => {
	const { text, titles } = await converse({ ...EXTRAS, ...fields }, [bad, "2,3"]);
	expect(titles[1]).toContain(why);
	expect(text).toBe("extras: Metrics, Traces");
});

test("a dialog has the asker, context and previews", async () => {
	const { titles } = await converse({ ...CACHE, context: "Busy API", options: [{ label: "A", preview: "a()" }] }, []);
	expect(titles).toEqual(["scout#2 asks: [Cache] Which cache?\n\nBusy API\n\nA:\na()"]);
});

test("no reply gets past the bounds", async () => {
	const reply = fc.string({ unit: fc.constantFrom(..."01234 ,.-x"), maxLength: 7 });
	await fc.assert(
		fc.asyncProperty(fc.array(reply), async (replies) => {
			const [answer] = (await converse({ ...EXTRAS, minSelect: 2, maxSelect: 2 }, replies)).outcome.answers;
			expect(answer.indices.length + Number(Boolean(answer.text))).toBe(answer.status === "answered" ? 2 : 0);
		}),
	);
});

test("over RPC: a form, a cancel, a bad call and an abort", async () => {
	const box = await sandbox({
		only,
		script: [ask(CACHE, EXTRAS, NAME), ask(CACHE, NAME), ask({ ...CACHE, recommended: 7 })],
	});
	const replies = ["2. Redis", "1, 3, alerts", "api", "1. Memory", null];
	const rpc = startRpc(box, { answer: () => replies.shift() });
	const [full, cancelled, bad] = await rpc.prompt();
	expect(full.text).toBe('cache: Redis\nextras: Logs, Traces, typed "alerts"\nname: typed "api"');
	expect(full.structuredContent.answers[0].values).toEqual(["Redis"]);
	expect(cancelled.details).toMatchObject({ cancelled: true, answers: [{ indices: [0] }, { status: "unanswered" }] });
	expect(bad).toMatchObject({ isError: true, text: expect.stringContaining("Indices count from 0") });
	const declared = box.model.requests[0].body.tools.find((tool) => tool.function.name === "ask_user_question");
	expect(encode(JSON.stringify(declared.function)).length).toBeLessThanOrEqual(215);

	box.model.play([[ask(CACHE), ask(NAME)]]);
	const from = rpc.events.length;
	const aborted = rpc.prompt();
	await rpc.waitFor(isDialog, from);
	await rpc.send({ type: "abort" });
	expect((await aborted).map(({ details }) => details.cancelled)).toEqual([true, true]);
	expect(rpc.events.slice(from).filter(isDialog)).toHaveLength(1);
});

test("the tool is absent in JSON mode, and back when that session goes on over RPC", async () => {
	const box = await sandbox({ only, script: [call("ask_user_question", CACHE)] });
	const { results } = await runJson(box);
	expect(box.model.requests[0].tools).not.toContain("ask_user_question");
	expect(results[0].isError).toBe(true);
	await startRpc(box, { args: ["--continue"] }).prompt();
	expect(box.model.requests.at(-1)?.prompts).toHaveLength(2);
	expect(box.model.requests.at(-1)?.tools).toContain("ask_user_question");
});

test("a new message withdraws a question that was offered again", async () => {
	const box = await sandbox({ only, script: [ask(CACHE), ask(NAME)] });
	const first = startRpc(box);
	await first.send({ type: "prompt", message: "go" });
	await first.waitFor(isDialog);
	await first.stop();
	const second = startRpc(box, {
		args: ["--continue"],
		answer: ({ method }) => (method === "input" ? "api" : undefined),
	});
	await second.waitFor(isDialog);
	expect(await second.prompt("never mind")).toMatchObject([{ text: 'name: typed "api"' }]);
});

test.each(["SIGTERM", "SIGKILL"] as const)("questions open at %s are offered again, once", async (signal) => {
	const box = await sandbox({ only, script: [[ask(CACHE), ask(NAME)]] });
	const first = startRpc(box);
	await first.send({ type: "prompt", message: "go" });
	await first.waitFor(isDialog);
	first.child.kill(signal);
	await first.exited;
	expect(first.output.stderr).toBe("");

	const second = startRpc(box, { args: ["--continue"], answer: ({ options }) => options?.[1] });
	await second.waitFor(({ method }) => method === "input");
	await second.stop();

	const third = startRpc(box, { args: ["--continue"], answer: () => "api" });
	await third.waitFor(({ type }) => type === "agent_settled");
	expect(third.events.filter(isDialog)).toHaveLength(1);
	expect(box.model.requests.at(-1)?.prompts.join("\n")).toMatch(/cache: Redis\n.*\nname: typed "api"/);
});
