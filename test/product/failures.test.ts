/** A failed call in Pi's real terminal UI: the model is told what to do next, and the user is shown only the cause. */
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, sandbox } from "../support.ts";

test.each([
	["todo", { action: "create", items: [{ content: "a", colour: "red" }] }, 'no field "colour".', "Its fields are"],
	["todo", { action: "clear", items: [{ id: 1 }] }, "takes no items. Nothing was changed.", "use delete"],
	["todo", { action: "explode" }, "Validation failed", "Received arguments"],
	["ask_user_question", { questions: "[{" }, "is not valid JSON.", "Send an array"],
	["ask_user_question", { question: "Which?", options: ["A", " "] }, 'blank "label".', "Name it"],
	["subagent", { agent: "nobody", task: "Look" }, 'no agent "nobody".', "Choose from"],
	["web_fetch", { cacheId: "gone" }, "within one session.", "Pass the url again"],
	["web_search", { query: "a", domains: ["not a domain!"] }, "Bad domain:", 'Write "a.com"'],
])("%s with %j", async (tool, args, cause, advice) => {
	const box = await sandbox({ script: [call(tool, args), "Done."] });
	const pi = await startTerminal(box, { columns: 160, rows: 50 });
	await pi.prompt();
	expect(await pi.sees(cause)).not.toContain(advice);
	const [result] = pi.results();
	expect(result.isError).toBe(true);
	expect(result.content[0].text).toContain(advice);
	pi.press(KEY.ctrlO);
	await pi.sees(advice);
});
