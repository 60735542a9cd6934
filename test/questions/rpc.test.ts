import { expect, test } from "vitest";
import { call, sandbox, startRpc } from "../support.ts";

test("main", async () => {
	const box = await sandbox({
		only: ["questions"],
		script: [call("ask_user_question", { question: "Which?", options: ["A", "B"] })],
	});
	const [result] = await startRpc(box, { answer: ({ options }) => options[1] }).prompt();
	expect(result.text).toBe("q1: B");
});
