/** Delegation beside pi-subagents in the foreground, with children that answer at once. */
import { call, type Step } from "../test/harness/model.ts";
import type { SandboxOptions } from "../test/harness/sandbox.ts";
import { withPeers, withUs } from "./contenders.ts";
import {
	inSandbox,
	inTurn,
	interleave,
	median,
	type Suite,
	startPi,
	streamed,
	TASK,
	timeCall,
	upTo,
} from "./measure.ts";
import { compared } from "./rows.ts";

const PEER = "pi-subagents";
const answer: Step = () => "The child's answer.";
const answers = (count: number) => new RegExp(`(The child's answer.*){${count}}`, "s");
const jobs = (count: number, agent: string) => upTo(count).map((n) => ({ agent, task: `${TASK} answer ${n}.` }));

const session = (options: SandboxOptions, one: object, eight: object) => () =>
	inSandbox(options, async (box) => {
		const rpc = await startPi(box);
		const first = await timeCall(box, rpc, streamed(call("subagent", one)), answers(1), answer);
		const repeats = await inTurn(upTo(3), () => timeCall(box, rpc, call("subagent", one), answers(1), answer));
		const parallel = await timeCall(box, rpc, call("subagent", eight), answers(8), answer);
		return { first: first.ms, repeat: median(repeats.map(({ ms }) => ms)), parallel: parallel.ms };
	});

const suite: Suite = async (print) => {
	const { ours, peer } = await interleave({
		// The peer runs up to 20 children at once.
		ours: session(withUs(undefined, { subagents: { maxConcurrency: 8 } }), jobs(1, "worker")[0], {
			tasks: jobs(8, "worker"),
		}),
		peer: session(
			withPeers([PEER]),
			{ ...jobs(1, "delegate")[0], async: false },
			{ workflow: "parallel", async: false, args: { tasks: jobs(8, "delegate") } },
		),
	});
	const row = (name: string, key: keyof typeof ours, ratio: number) =>
		print(compared({ name, unit: "ms", ours: ours[key], beside: [PEER, peer[key]], goal: { ratio } }));
	row("First subagent of a session", "first", 10);
	row("A later subagent", "repeat", 3);
	row("Eight in parallel", "parallel", 10);
};

export default suite;
