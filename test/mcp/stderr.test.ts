import { expect, test } from "vitest";
import { withStderr } from "../../src/mcp/connection/faults.ts";

test.each([2, 20])("both readers get a crash's error line once, above a trace of %i lines", (depth) => {
	const trace = Array.from({ length: depth }, (_, at) => `    at step${at} (a.js)`);
	const stderr = ["Starting", "Error: Cannot find module 'x'", ...trace, "", "Node.js v24"].join("\n");
	const { message, summary } = withStderr("It exited.", stderr);
	expect(message.match(/Cannot find module/g)).toHaveLength(1);
	expect(summary).toBe("It exited.\nError: Cannot find module 'x'\nNode.js v24");
});
