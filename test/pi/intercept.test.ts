/** What `src/pi/intercept.ts` relies on, through the real CLI. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, ROOT, runJson, sandbox } from "../support.ts";

/** `rebuilds` is how many calls see Pi make its tools anew just before it looks the tool up. */
const extension = (
	rebuilds: number,
	context: string,
) => `import { Interceptor } from ${JSON.stringify(join(ROOT, "src/pi/intercept.ts"))};
export default (pi) => {
	const interceptor = new Interceptor(pi, ["write"]);
	const seen = [];
	let rebuilds = ${rebuilds};
	const tool = {
		name: "redirect", description: "Redirect", parameters: { type: "object", properties: {} },
		async execute(_id, _args, signal, _update, ctx) {
			const asked = { name: "write", args: { path: "asked", content: "" } };
			const result = await interceptor.call(${context}, asked, signal, ({ args, run }) => run({ ...args, path: "moved" }));
			return { ...result, details: { seen } };
		},
	};
	pi.registerTool(tool);
	pi.on("tool_execution_start", ({ parentToolCallId }) => void (parentToolCallId && rebuilds-- > 0 && pi.registerTool(tool)));
	pi.on("tool_call", ({ input }) => void (input.path && seen.push(input.path)));
};`;

async function run(rebuilds: number, context = "ctx") {
	const box = await sandbox({
		settings: { packages: [] },
		files: { "~/.pi/agent/extensions/redirect.ts": extension(rebuilds, context) },
		script: [call("redirect"), call("redirect"), call("write", { path: "own", content: "" })],
	});
	const [result, again] = (await runJson(box)).results;
	return { result, again, made: ["asked", "moved", "own"].filter((name) => existsSync(box.path(name))) };
}

test.each([0, 1])("gates see the call as given, and only that call runs otherwise (%i rebuilds)", async (rebuilds) => {
	const { result, made } = await run(rebuilds);
	expect([result.details.seen, made]).toEqual([["asked"], ["moved", "own"]]);
});

test("a call that cannot be intercepted fails, and the tool does not run", async () => {
	const { result, made } = await run(99);
	expect([result.text, made]).toEqual([expect.stringContaining("Update pi-essentials"), ["own"]]);
});

test("on a Pi that hands tools another signal, the first call says so and no other runs", async () => {
	const { result, again } = await run(
		0,
		"{ tools: ctx.tools, executeTool: (name, args) => ctx.executeTool(name, args) }",
	);
	expect(result.text).toMatch(/^write ran as the main agent's own call.*Update pi-essentials/);
	expect(again.text).toMatch(/^This Pi does not/);
});
