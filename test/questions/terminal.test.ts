import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, sandbox } from "../support.ts";

test("main", async () => {
	const box = await sandbox({
		only: ["questions"],
		script: [call("ask_user_question", { question: "Which?", options: ["A", "B"] })],
	});
	const pi = await startTerminal(box);
	pi.submit("go");
	console.log(await pi.sees("esc cancel"));
	pi.press(KEY.down, KEY.enter);
	console.log(await pi.sees("Done."));
	expect(pi.results()[0].text).toBe("q1: B");
});
