import { expect, test } from "vitest";
import { advisedError, curableError, joinErrors, rewordError, withFailureDetails } from "../../src/core/errors.ts";

test("an error keeps its two texts apart when it is reworded and joined", () => {
	const first = rewordError(advisedError("No file.", "Pass another."), (text) => `Job 1: ${text}`);
	const { message, summary } = joinErrors([first, curableError("Too large.", "raise max"), new Error("Busy."), "End."]);
	expect(message).toBe("Job 1: No file. Pass another.\nToo large. The user can raise max.\nBusy.\nEnd.");
	expect(summary).toBe("Job 1: No file.\nToo large. You can raise max.\nBusy.\nEnd.");
});

test("a tool's error becomes a failed result with small details, and any other is still thrown", async () => {
	const failing = (error) => withFailureDetails({ execute: () => Promise.reject(error) }).execute();
	const result = await failing(advisedError("x".repeat(5000), "Stop."));
	expect(result.isError).toBe(true);
	expect(result.content[0].text).toHaveLength(5006);
	expect(result.details.failure).toHaveLength(1000);
	await expect(failing(new TypeError("A bug"))).rejects.toThrow("A bug");
});
