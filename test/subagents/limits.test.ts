/** The session's caps, and the warning before a child's own limits. */
import { describe, expect, test, vi } from "vitest";
import { Budget } from "../../src/subagents/children/budget.ts";
import { Child } from "../../src/subagents/children/child.ts";
import { Fleet } from "../../src/subagents/children/fleet.ts";
import { RunLimits } from "../../src/subagents/conversation/limits.ts";
import { call, fc, runJson, startRpc } from "../support.ts";
import { delegate, family, inTurn } from "./support.ts";

/** Each of its six replies costs $0.002, for 1,100 tokens. */
const sixTurns = inTurn(...Array(5).fill(call("ls")), "Finished.");
const scout = (task = "look") => delegate({ agent: "scout", task });

describe.each(["in-process", "process"])("with the %s runner", (runner) => {
	test.each([
		[{ maxCost: 0.003 }, "$0.004, and the limit is $0.003 (subagents.maxCost)"],
		[{ maxTokens: 2000 }, "2,200 tokens, and the limit is 2,000 tokens (subagents.maxTokens)"],
	])("%j stops a child between turns, holds after a restart, and lets it resume once raised", async (cap, told) => {
		const box = await family([scout()], sixTurns, { limits: { runner, ...cap } });
		const [stopped] = (await runJson(box)).results;
		expect(stopped.text).toContain(`[scout#1 stopped] This session's children have used ${told}`);

		const resume = delegate({ action: "resume", id: "1" });
		box.parent.push(scout(), resume);
		const refused = (await runJson(box, "go", ["--continue"])).results;
		expect(refused).toMatchObject(Array(2).fill({ isError: true, text: expect.stringContaining(told) }));
		expect(box.asChildren()).toHaveLength(2);

		box.write("~/.pi/agent/pi-essentials.json", { subagents: { runner } });
		box.parent.push(resume);
		expect((await runJson(box, "go", ["--continue"])).results[0].text).toBe("[scout#1 done]\nFinished.");
		expect(box.asChildren()).toHaveLength(6);
	});

	test("a child that a cap stops before its first request can be resumed", async () => {
		const calls = [delegate({ agent: "scout", chain: ["a", "b"] }), delegate({ action: "status" })];
		const box = await family(calls, ({ prompts }) => `Did ${prompts[0]}.`, { limits: { runner, maxCost: 0.001 } });
		expect((await runJson(box)).results[1].text).toMatch(/scout#2 stopped.*2\/16 spawned · \$0\.002 of \$0\.001$/s);
		box.write("~/.pi/agent/pi-essentials.json", { subagents: { runner } });
		box.parent.push(delegate({ action: "resume", id: "2" }));
		expect((await runJson(box, "go", ["--continue"])).results[0].text).toBe("[scout#2 done]\nDid b.");
	});

	test("a child is warned before its last turns, and reports in time", async () => {
		const box = await family(
			[scout()],
			({ prompts }) => (prompts.length > 1 ? `Reporting. ${prompts[1]}` : call("ls")),
			{ limits: { runner, maxTurns: 8 } },
		);
		expect((await runJson(box)).results[0].text).toMatch(/^\[scout#1 done\]\nReporting\. You have [23] turns left/);
	});
});

describe("at a cap the user is asked", () => {
	async function answering(choose: (options: string[]) => string | null, calls, limits) {
		const box = await family(calls, sixTurns, { limits });
		const rpc = startRpc(box, { answer: ({ options }) => choose(options) });
		return { box, rpc, results: await rpc.prompt() };
	}
	const three = () => delegate({ agent: "scout", tasks: ["a", "b", "c"] });

	test("once for all the children, who then go on, also after a restart", async () => {
		const { box, rpc, results } = await answering(([, lift]) => lift, [three()], { maxCost: 0.005 });
		expect(results[0].text.match(/done\]/g)).toHaveLength(3);
		expect(rpc.ui("select").map(({ title }) => title)).toEqual([expect.stringContaining("the limit is $0.005")]);
		await rpc.stop();
		box.parent.push(scout());
		expect((await runJson(box, "go", ["--continue"])).results[0].text).toContain("done]");
	});

	test("again when what they allowed is used up", async () => {
		const { rpc, results } = await answering(([more]) => more, [scout()], { maxTokens: 2000 });
		expect(results[0].text).toContain("done]");
		expect(rpc.ui("select").map(({ options }) => options[0])).toEqual(Array(2).fill("Allow 2,000 tokens more"));
	});

	test("and after a no, only if they resume a child themselves", async () => {
		const { rpc, results } = await answering((options) => options.at(-1) as string, [three(), scout()], {
			maxCost: 0.005,
		});
		expect(results[0].text.match(/stopped\]/g)).toHaveLength(3);
		expect(results[1]).toMatchObject({ isError: true, text: expect.stringContaining("subagents.maxCost") });
		expect(rpc.ui("select")).toHaveLength(1);
		await rpc.command("/subagents resume 1");
		await expect.poll(() => rpc.ui("select")).toHaveLength(2);
	});

	test("at the spawn budget too", async () => {
		let asked = 0;
		const calls = [three(), three(), scout(), delegate({ action: "status" })];
		const { results } = await answering(([more]) => (asked++ === 0 ? more : null), calls, { spawnBudget: 2 });
		expect(results.map(({ isError }) => isError)).toEqual([false, true, true, false]);
		expect([asked, results[3].text.split("\n").at(-1)]).toEqual([2, "3/3 spawned"]);
	});

	test("and cancelling the child takes the question away without answering it", async () => {
		const box = await family([delegate({ task: "a", background: true })], sixTurns, { limits: { maxTokens: 1 } });
		const rpc = startRpc(box);
		await rpc.prompt();
		await rpc.waitFor(({ method }) => method === "select");
		await rpc.command("/subagents cancel all");
		box.parent.push(scout());
		await rpc.send({ type: "prompt", message: "go" });
		await expect.poll(() => rpc.ui("select")).toHaveLength(2);
	});
});

test("a child is warned once near its time limit, and waiting at a cap is not its time", ({ onTestFinished }) => {
	vi.useFakeTimers();
	onTestFinished(() => void vi.useRealTimers());
	const fleet = new Fleet();
	const child = new Child(1, { agent: { name: "worker" } } as any, { cwd: "." });
	const warnings: string[] = [];
	child.deliver = (text) => warnings.push(text);
	const limits = new RunLimits(child, { fleet } as any, { maxTurns: 100, timeoutMs: 30 * 60_000 });
	function pass(minutes: number, atCap = false) {
		child.run.atCap = atCap;
		fleet.changed();
		vi.advanceTimersByTime(minutes * 60_000);
		limits.warnIfNearEnd();
	}
	pass(26);
	pass(60, true);
	expect(warnings).toEqual([]);
	pass(2);
	pass(1);
	expect([warnings, child.run.active]).toEqual([[expect.stringContaining("You have 2m00s left")], true]);
	pass(1);
	expect(child.run.status).toBe("stopped");
});

test("a call whose approval waits behind the inspector waits for the user", () => {
	const fleet = new Fleet();
	const child = new Child(1, { agent: { name: "worker" } } as any, { cwd: "." });
	child.run.calls.add({ name: "web_fetch", args: {} });
	expect(fleet.waitsForUser(child)).toBe(false);
	fleet.setDialogsWait(true);
	expect(fleet.waitsForUser(child)).toBe(true);
});

test("whatever calls come at once and whatever the user answers, ids are unique and only their yes adds children", async () => {
	const sizes = fc.array(fc.integer({ min: 1, max: 5 }), { maxLength: 8 });
	await fc.assert(
		fc.asyncProperty(fc.scheduler(), sizes, fc.nat(2), async (scheduler, wanted, yeses) => {
			let asked = 0;
			const ask = ({ options }) => scheduler.schedule(Promise.resolve(asked++ < yeses ? options[0] : undefined));
			const budget = new Budget({ appendEntry() {} } as any, [], {
				limits: () => ({ spawnBudget: 5 }) as any,
				ask,
				unused: () => 0,
			});
			const idsFrom = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);
			const calls = wanted.map((count) =>
				budget.take(count).then(
					(first) => idsFrom(first, count),
					() => [],
				),
			);
			const ids = (await scheduler.waitFor(Promise.all(calls))).flat();
			expect(ids).toEqual(idsFrom(1, ids.length));
			expect(ids.length).toBeLessThanOrEqual(5 * (1 + yeses));
			expect(asked).toBeLessThanOrEqual(yeses + 1);
		}),
	);
});
