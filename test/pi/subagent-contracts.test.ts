/** What children rely on in Pi. That a fork repeats the last request, under its cache key, is shown in test/subagents/fork.test.ts. */

import { stream } from "@earendil-works/pi-ai/api/openai-responses";
import {
	createBashToolDefinition,
	createGrepToolDefinition,
	createLsToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { textOf } from "../../src/core/text.ts";
import { exitCodeOf } from "../../src/pi/exit-code.ts";
import { foundNothing, possibleFilesOf, splitLookupOutput } from "../../src/pi/lookup-output.ts";
import { withoutPrefix } from "../../src/pi/prefix.ts";
import { appendHistory } from "../../src/pi/session-history.ts";
import { asToolCall } from "../../src/pi/tool-context.ts";
import { startTerminal } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

test("a command can run a tool through the session's hooks", async () => {
	const seen: unknown[] = [];
	const probe = (pi) => {
		pi.on("tool_call", ({ toolName }) => void seen.push(toolName));
		pi.registerCommand("probe", {
			async handler(_typed, commandCtx) {
				const { ctx, prompt } = asToolCall(commandCtx, "probe");
				seen.push((await ctx.executeTool("read", { path: "AGENTS.md" })).result.content, prompt.contextFiles?.length);
			},
		});
	};
	const pi = await startTerminal(await sandbox({ only: [], files: { "AGENTS.md": "Rules." } }), {
		extensions: [probe],
	});
	await pi.prompt("Hello.");
	await pi.prompt("/probe");
	expect(seen).toEqual(["read", [{ type: "text", text: "Rules." }], 1]);
});

test("a Pi that does not allow that is named as the cause", () => {
	expect(() => asToolCall({ cwd: "." } as any, "probe")).toThrow("This Pi does not let a command run tools");
});

test("a history that is added at the start is sent, and a Pi that does not allow it is named", async () => {
	const past = [{ role: "user" as const, content: "Earlier.", timestamp: 0 }];
	const box = await sandbox({ only: [] });
	const pi = await startTerminal(box, {
		extensions: [(pi) => void pi.on("session_start", (_, ctx) => appendHistory(ctx, past))],
	});
	await pi.prompt("Now.");
	expect(box.model.requests[0].prompts).toEqual(["Earlier.", "Now."]);
	expect(() => appendHistory({ sessionManager: {} } as any, past)).toThrow("This Pi cannot be given a history");
});

test("an exit code is read from the shell's result, or from its wording alone", async () => {
	const bash: any = createBashToolDefinition(process.cwd());
	const result = await bash.execute("1", { command: "echo out; exit 7" });
	expect([result, { ...result, structuredContent: undefined }].map(exitCodeOf)).toEqual([7, 7]);
	expect(exitCodeOf({ content: [{ type: "text", text: "Blocked by user" }], isError: true })).toBeUndefined();
	const echoed = await bash.execute("2", { command: "echo Command exited with code 0; exit 7" });
	expect(exitCodeOf({ ...echoed, structuredContent: undefined })).toBe(7);
});

test("the form in which Pi's lookups give their files, their notice and an empty result", async () => {
	const { cwd } = await sandbox({ files: { "a.txt": "before\nhit\nafter\nhit\n", "b.txt": "" } });
	const run = async (tool: any, args) => textOf((await tool.execute("1", args)).content);
	const grep = createGrepToolDefinition(cwd);
	const matches = splitLookupOutput(await run(grep, { pattern: "hit", context: 1, limit: 1 }));
	expect(matches.lines.map(possibleFilesOf)).toEqual([["a.txt"], ["a.txt"], ["a.txt"]]);
	expect(matches.notices).toEqual([expect.stringContaining("limit")]);
	expect(foundNothing(await run(grep, { pattern: "absent" }))).toBe(true);
	const listed = splitLookupOutput(await run(createLsToolDefinition(cwd), { limit: 1 }));
	expect(listed).toEqual({ lines: ["a.txt"], notices: [expect.stringContaining("limit")] });
});

test("a reply that has lost its prefix is sent without the ids that tie it to its thinking", async () => {
	const from = { api: "openai-responses", provider: "openai" };
	const model = { ...from, id: "m", baseUrl: "http://127.0.0.1:9", input: ["text"], reasoning: true };
	const thinking = { type: "thinking", thinking: "Hm.", thinkingSignature: '{"type":"reasoning","id":"rs_1"}' };
	const content = [thinking, { type: "toolCall", id: "call_1|fc_1", name: "read", arguments: {} }];
	const reply = { ...from, role: "assistant", model: "m", content, stopReason: "toolUse" };
	async function sent(messages) {
		let body;
		function onPayload(payload) {
			body = JSON.stringify(payload);
			throw new Error("Nothing is to be sent.");
		}
		await stream(model, { messages }, { apiKey: "key", onPayload }).result();
		return body;
	}
	expect(await sent([reply])).toMatch(/rs_1.*fc_1/);
	const moved = await sent(withoutPrefix([reply]));
	expect(moved).toContain("call_1");
	expect(moved).not.toMatch(/rs_1|fc_1/);
});
