/** The skill's recipes, run as they are written. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, ROOT, runJson, startRpc } from "../support.ts";
import { family, inTurn } from "./support.ts";

const skill = readFileSync(join(ROOT, "skills/pi-essentials/SKILL.md"), "utf8");
const recipe = (title: string) =>
	call("codemode", { code: /```js\n(.*?)```/s.exec(skill.slice(skill.indexOf(`### Recipe: ${title}`)))?.[1] });
const withCodemode = { only: ["subagents", "questions"], settings: { defaultTools: ["+codemode"] } };
const down = { status: 400, error: "Down" };

test.each([
	["one scout fails", call("submit_result", { result: ["a.ts:1 leaks"] }), /scout#2.*Down.*Confirmed: a\.ts:1 leaks/s],
	["every scout fails", down, /scout#1.*scout#2.*No findings/s],
])("fan out, then review, when %s", async (_when, first, outcome) => {
	const box = await family(
		[recipe("fan out")],
		({ prompts: [task] }) => {
			if (task.startsWith("Confirm")) return `Confirmed: ${task.split("\n")[1]}`;
			return task.includes("a.ts") ? first : down;
		},
		withCodemode,
	);
	const [result] = (await runJson(box)).results;
	expect(result).toMatchObject({ isError: false, text: expect.stringMatching(outcome) });
	expect(box.asParent()).toHaveLength(2);
});

test.each(["Yes", "No", undefined])("plan, approve, then execute, when the user answers %s", async (label) => {
	const box = await family(
		[recipe("plan")],
		(request) =>
			request.prompts[0].startsWith("Plan this")
				? "Write paging.js."
				: inTurn(call("write", { path: "paging.js", content: "" }), "Written.")(request),
		{ ...withCodemode, files: { "package.json": { scripts: { test: "node paging.js" } } } },
	);
	const rpc = startRpc(box, {
		answer: ({ options }) => options.find((option) => label && option.includes(label)) ?? null,
	});
	const [result] = await rpc.prompt();
	expect(rpc.ui("select")[0].title).toContain("Write paging.js.");
	expect([result.isError, existsSync(box.path("paging.js"))]).toEqual([false, label === "Yes"]);
	expect(result.text).toMatch(label === "Yes" ? /"npm test",\s*"exitCode":\s*0/ : /"plan":\s*"scout#1"/);
});
