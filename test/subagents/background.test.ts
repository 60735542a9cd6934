/** When and where the results of background children arrive. */
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, startRpc } from "../support.ts";
import { delegate, family, gate, letChildrenEnd } from "./support.ts";

/** Children that each answer when the test lets them. */
async function waiting(parent, ...tasks: string[]) {
	const answers = Object.fromEntries(tasks.map((task) => [task, gate<string>()]));
	const box = await family(parent, ({ prompts }) => answers[prompts[0]].opened);
	const arrived = () =>
		(box.asParent().at(-1)?.prompts ?? [])
			.filter((prompt) => prompt.startsWith("Result of"))
			.map((prompt) => prompt.match(/Did \w+/g)?.join());
	return { box, arrived, finish: (task: string) => answers[task].open(`Did ${task}.`) };
}

test("each result arrives when its child ends, together with any others that are ready", async () => {
	const tasks = ["a", "b", "c"];
	const { box, arrived, finish } = await waiting([delegate({ tasks, background: true })], ...tasks);
	const rpc = startRpc(box);
	await rpc.prompt();
	const busy = gate<string>();
	box.parent.push(() => busy.opened);
	finish("b");
	await expect.poll(arrived).toEqual(["Did b"]);
	await letChildrenEnd(rpc, () => ["a", "c"].map(finish));
	busy.open("Noted.");
	await expect.poll(() => arrived().map((text) => text?.split(",").sort().join())).toEqual(["Did b", "Did a,Did c"]);
});

test("a parent that is at work gets a result at its next step, and is not woken for it again", async () => {
	const next = gate<any>();
	const { box, arrived, finish } = await waiting([delegate({ task: "a", background: true }), () => next.opened], "a");
	const rpc = startRpc(box);
	const turn = rpc.prompt();
	await expect.poll(() => box.asParent()).toHaveLength(2);
	await letChildrenEnd(rpc, () => finish("a"));
	next.open(call("bash", { command: "true" }));
	await turn;
	expect([box.asParent().length, arrived()]).toEqual([3, ["Did a"]]);
	await rpc.prompt();
	expect([box.asParent().length, arrived()]).toEqual([4, ["Did a"]]);
});

test.each(["in the same Pi", "after a reload"])("a result waits for its own branch, %s", async (when) => {
	const { box, arrived, finish } = await waiting(["Hello.", delegate({ task: "a", background: true })], "a");
	const pi = await startTerminal(box);
	const { session } = pi.runtime;
	await pi.prompt("first");
	const before = session.sessionManager.getLeafId() as string;
	await pi.prompt("second");
	const own = session.sessionManager.getLeafId() as string;
	await session.navigateTree(before);
	finish("a");
	await expect.poll(() => JSON.stringify(session.sessionManager.getEntries())).toContain('"status":"done"');
	await pi.prompt("elsewhere");
	if (when === "after a reload") await session.reload();
	await pi.prompt("still elsewhere");
	expect([box.asParent().length, arrived()]).toEqual([5, []]);

	await session.navigateTree(own);
	await pi.prompt("back");
	expect([box.asParent().length, arrived()]).toEqual([6, ["Did a"]]);
});

test("/subagents background frees the parent, and no result is lost or stopped by Esc", async () => {
	const { box, arrived, finish } = await waiting([delegate({ tasks: ["a", "b"] })], "a", "b");
	const rpc = startRpc(box);
	expect(await rpc.command("/subagents background")).toBe("Pi is not waiting for a subagent.");
	const turn = rpc.prompt();
	finish("a");
	await rpc.waitFor(
		({ widgetLines }) => widgetLines?.[0].includes("1 running · 2/16") && widgetLines[0].includes("1.1k"),
	);
	expect(await rpc.command("/subagents background")).toBe("Sent worker#1, worker#2 to the background.");
	expect((await turn)[0].text).toMatch(/^The user sent worker#1, worker#2 to the background/);
	await expect.poll(arrived).toEqual(["Did a"]);
	await rpc.send({ type: "abort" });
	finish("b");
	await expect.poll(arrived).toEqual(["Did a", "Did b"]);
});

test("the inspector sends a foreground call to the background", async () => {
	const { box, arrived, finish } = await waiting([delegate({ task: "a" })], "a");
	const pi = await startTerminal(box);
	const turn = pi.prompt();
	await pi.sees("1 running");
	pi.press(KEY.down);
	await pi.sees("b background");
	pi.press("b");
	await turn;
	await pi.loses("b background");
	finish("a");
	await expect.poll(arrived).toEqual(["Did a"]);
});
