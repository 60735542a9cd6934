import { expect, test } from "vitest";
import { isVirtual, modelRuntimeOf } from "../../src/pi/model-runtime.ts";
import { startTerminal } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

test("an extension's context leads to the session's own model runtime", async () => {
	let found;
	const probe = (pi) =>
		pi.on("session_start", (_event, ctx) => {
			found = modelRuntimeOf(ctx);
		});
	const pi = await startTerminal(await sandbox({ only: [] }), { extensions: [probe] });
	expect(found).toBe(pi.runtime.session.modelRuntime);
});

test("a Pi without it is named as the cause", () => {
	expect(() => modelRuntimeOf({ modelRegistry: {} } as any)).toThrow("This Pi does not share its models");
});

test("the name of a virtual model's API", async () => {
	const models = new URL("core/virtual-models.js", import.meta.resolve("@earendil-works/pi-coding-agent"));
	const { VIRTUAL_MODEL_API } = await import(models.href);
	expect(isVirtual({ api: VIRTUAL_MODEL_API })).toBe(true);
});
