/** An isolated child in a project of 5,000 tracked files and 500 MB of `node_modules`, beside pi-subagents' worktrees. */
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import type { Rpc } from "../test/harness/cli.ts";
import { call, type Step } from "../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { withPeers, withUs } from "./contenders.ts";
import {
	inSandbox,
	interleave,
	isChild,
	SLOW_ROUNDS,
	type Suite,
	startPi,
	streamed,
	TASK,
	timeCall,
	timed,
	upTo,
} from "./measure.ts";
import { commitProject, editSources, git } from "./project.ts";
import { compared } from "./rows.ts";

const PEER = "pi-subagents";
const CHANGED_FILES = 20;
const task = `${TASK} change the files.`;

const child: Step = ({ results }) =>
	results.length === 0 ? call("bash", { command: `${editSources(CHANGED_FILES)} && pwd` }) : "Changed.";

async function delegate(box: Sandbox, rpc: Rpc, args: object) {
	const { ms, repliedAt } = await timeCall(box, rpc, streamed(call("subagent", args)), /Changed\./, child);
	const [first, second] = box.model.requests.filter(isChild);
	const folder = second.results[0].trim();
	if (!folder.startsWith("/") || folder === box.cwd) throw new Error(`It did not work in a copy: ${folder}`);
	return { request: first.at - repliedAt, whole: ms };
}

const suite: Suite = (print) =>
	inSandbox({}, async (project) => {
		const { cwd, path, write } = project;
		commitProject(project, 4999);
		const filler = randomBytes(25_000);
		for (const file of upTo(20_000)) write(`node_modules/package${file % 1000}/lib/file${file}.js`, filler);

		const inPi = (options: SandboxOptions, work: (box: Sandbox, rpc: Rpc) => Promise<Record<string, number>>) => () =>
			inSandbox(options, async (home) => work({ ...home, cwd }, await startPi({ ...home, cwd })));
		const contenders = {
			ours: inPi(withUs(), async (box, rpc) => {
				const times = await delegate(box, rpc, { task, isolation: "worktree" });
				const applied = new RegExp(`^Applied .* ${CHANGED_FILES} files`);
				const { ms } = await timeCall(box, rpc, call("subagent", { action: "apply", id: "all" }), applied);
				git(cwd, "restore", ".");
				return { ...times, apply: ms };
			}),
			peer: inPi(withPeers([PEER]), (box, rpc) =>
				delegate(box, rpc, { agent: "delegate", task, async: false, worktree: true }),
			),
			async plain() {
				const worktree = await timed(() => git(cwd, "worktree", "add", "--detach", path("~/added")));
				rmSync(path("~/added"), { recursive: true });
				git(cwd, "worktree", "prune");
				return { worktree };
			},
		};
		const { ours, peer, plain } = await interleave(contenders, SLOW_ROUNDS);
		const row = (name: string, value: number, beside: [string, number], ratio?: number) =>
			print(compared({ name, unit: "ms", ours: value, beside, goal: ratio && { ratio } }));
		row("An isolated child's first request", ours.request, [PEER, peer.request], 2);
		row("Its whole job, with 500 MB of `node_modules` copied", ours.whole, [`${PEER}, no copy`, peer.whole]);
		row(`Applying its ${CHANGED_FILES} files`, ours.apply, ["`git worktree add`", plain.worktree], 1);
	});

export default suite;
