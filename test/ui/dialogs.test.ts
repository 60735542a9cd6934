import { expect, test } from "vitest";
import { complete } from "../../src/ui/command.ts";
import { Dialogs } from "../../src/ui/dialogs.ts";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

async function open({ notify = true, columns = 80 } = {}) {
	let dialogs;
	let ctx;
	const extension = (pi) => {
		dialogs = new Dialogs({ pi, config: { notify } });
		pi.on("session_start", (_event, given) => {
			ctx = given;
		});
	};
	const pi = await startTerminal(await sandbox(), { columns, extensions: [extension] });
	return { pi, dialogs, ctx };
}

test("dialogs take turns, one that is aborted leaves the queue, and a stray Enter says no", async () => {
	const { pi, dialogs, ctx } = await open();
	const stop = new AbortController();
	const answers = Promise.all([
		dialogs.confirm(ctx, { title: "First?" }),
		dialogs.confirm(ctx, { title: "Second?", signal: stop.signal }),
		dialogs.choose(ctx, { title: "Third?", options: ["Once", "Always", "No"] }),
	]);
	await pi.sees("First?");
	stop.abort();
	await expect.poll(() => dialogs.waiting).toBe(1);
	pi.press("y", KEY.enter);
	await pi.sees("Third?");
	pi.press(KEY.down, KEY.enter);
	expect(await answers).toEqual([false, false, "Once"]);
	expect(pi.log.written).not.toContain("Second?");
});

test("a dialog waits for another extension's", async () => {
	const { pi, dialogs, ctx } = await open();
	const theirs = ctx.ui.confirm("Their gate", "");
	await pi.sees("Their gate");
	const ours = dialogs.confirm(ctx, { title: "Ours?" });
	await expect.poll(() => pi.log.written).toContain("notify;Pi;Ours?");
	pi.press(KEY.enter);
	expect(await theirs).toBe(true);
	await pi.sees("Ours?");
	pi.press(KEY.up, KEY.enter);
	expect(await ours).toBe(true);
});

test.for([true, false])("a waiting dialog rings and notifies, with its text kept as text: %s", async (notify) => {
	const { pi, dialogs, ctx } = await open({ notify });
	void dialogs.confirm(ctx, { title: "Run a;b\x07\x1b]0;x\x07?" });
	await pi.sees("Run a;b?");
	expect(pi.log.written.includes("\x07\x1b]777;notify;Pi;Run a,b?\x1b\\")).toBe(notify);
});

test("a dialog behind one that the user opened rings at once, and once for all that wait", async () => {
	const { pi, dialogs, ctx } = await open();
	void dialogs.select(ctx, "Their own", ["a"]);
	await pi.sees("Their own");
	void dialogs.confirm(ctx, { title: "First?" });
	void dialogs.confirm(ctx, { title: "Second?" });
	await expect.poll(() => pi.log.written).toContain("notify;Pi;First?");
	pi.press(KEY.esc);
	await pi.sees("First?");
	pi.press(KEY.esc);
	await pi.sees("Second?");
	expect(pi.log.written.match(/notify;Pi;/g)).toHaveLength(1);
});

test("the end of a long text can be read at 40 columns", async () => {
	const { pi, dialogs, ctx } = await open({ columns: 40 });
	void dialogs.confirm(ctx, { title: "Run?", body: `${"word ".repeat(200)}rm -rf` });
	expect(await pi.sees(/lines 1-\d+ of/)).not.toContain("rm -rf");
	pi.press(...Array(5).fill(KEY.pageDown));
	expect(await pi.sees("rm -rf")).toContain("❯ No");
});

test.for([
	["ap", ["apply "]],
	["apply", []],
	["apply work", ["apply worker#2", "apply worker#21"]],
	["apply worker#2", []],
	["constructor ", []],
])("completing %j offers nothing once Enter should run it", async ([typed, values]) => {
	const apply = { about: "", run() {}, complete: () => [{ value: "worker#2" }, { value: "worker#21" }] };
	expect((await complete({ bare() {}, subcommands: { apply } }, typed)).map(({ value }) => value)).toEqual(values);
});
