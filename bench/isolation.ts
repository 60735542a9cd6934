/** An isolated child in a project of 5,000 tracked files and 500 MB of `node_modules`, beside pi-subagents' worktrees. */
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Rpc, startRpc } from "../test/harness/cli.ts";
import { call, type ModelRequest, type Reply } from "../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { inSandbox, interleave, STREAM_MS, type Suite, timeCall, timed, upTo } from "./measure.ts";
import { peer, peerFiles } from "./peers.ts";

const TASK = "Change the files.";
const PEER = "pi-subagents";
const CHANGED_FILES = 20;
const isChild = ({ prompts }: ModelRequest) => prompts.some((prompt) => prompt.includes(TASK));
const source = (number: number) => `src/part${number % 100}/file${number}.ts`;

const git = (cwd: string, ...args: string[]) =>
	execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@localhost", ...args], { cwd, stdio: "pipe" });

/** Tracked files of 4 KB, and 20,000 dependency files of 25 KB. */
function makeProject(root: string) {
	function write(name: string, content: string | Buffer) {
		mkdirSync(dirname(join(root, name)), { recursive: true });
		writeFileSync(join(root, name), content);
	}
	const code = (file: number) => upTo(100).map((line) => `export const value${line} = compute(${file}, ${line});\n`);
	for (const file of upTo(4999)) write(source(file), code(file).join(""));
	write(".gitignore", "node_modules/\n");
	const filler = randomBytes(25_000);
	for (const file of upTo(20_000)) write(`node_modules/package${file % 1000}/lib/file${file}.js`, filler);
	git(root, "init", "-q");
	git(root, "add", "-A");
	git(root, "-c", "gc.auto=0", "commit", "-qm", "Start");
	git(root, "gc", "-q");
}

/** Times, from the end of the parent's reply, the child's first request and the result of its first command. */
async function delegate(box: Sandbox, rpc: Rpc, args: object) {
	const parent: Reply[] = [{ ...call("subagent", args), streamMs: STREAM_MS }];
	const command = `sed -i.old 1d ${upTo(CHANGED_FILES).map(source).join(" ")} && rm src/*/*.old && pwd`;
	box.model.play((request) => {
		if (!isChild(request)) return parent.shift() ?? "Done.";
		return request.results.length === 0 ? call("bash", { command }) : "Changed.";
	});
	const from = box.model.requests.length;
	const [result] = await rpc.prompt();
	const [asked, ...later] = box.model.requests.slice(from);
	const [first, second] = later.filter(isChild);
	const folder = second?.results[0].trim();
	if (!folder?.startsWith("/") || folder === box.cwd) throw new Error(`It did not work in a copy: ${result.text}`);
	const since = (at: number) => at - asked.at - STREAM_MS;
	const end = rpc.events.findLast(({ type }) => type === "tool_execution_end").at;
	return { request: since(first.at), command: since(second.at), whole: since(end) };
}

const suite: Suite = (report) =>
	inSandbox({}, async ({ cwd, path }) => {
		makeProject(cwd);
		const inPi = (options: SandboxOptions, work: (box: Sandbox, rpc: Rpc) => Promise<Record<string, number>>) => () =>
			inSandbox(options, async (own) => {
				const box = { ...own, cwd };
				const rpc = startRpc(box);
				await rpc.prompt("Hello.");
				return work(box, rpc);
			});
		const { us, them, plain } = await interleave({
			us: inPi({ only: ["subagents"] }, async (box, rpc) => {
				const times = await delegate(box, rpc, { agent: "worker", task: TASK, isolation: "worktree" });
				const { ms, result } = await timeCall(box, rpc, "subagent", { action: "apply", id: "all" });
				if (result.details.applied.length !== CHANGED_FILES) throw new Error(`Not applied: ${result.text}`);
				git(cwd, "restore", ".");
				return { ...times, apply: ms };
			}),
			them: inPi({ settings: { packages: [peer(PEER)] }, files: peerFiles() }, (box, rpc) =>
				delegate(box, rpc, { agent: "delegate", task: TASK, async: false, worktree: true }),
			),
			async plain() {
				const worktree = await timed(() => git(cwd, "worktree", "add", "--detach", path("~/added")), 1);
				const copy = await timed(
					() => cpSync(join(cwd, "node_modules"), path("~/added/node_modules"), { recursive: true }),
					1,
				);
				rmSync(path("~/added"), { recursive: true });
				git(cwd, "worktree", "prune");
				return { worktree, copy };
			},
		});
		const row = (name: string, ours: number, beside: string, value: number, ratio?: number) =>
			report({ name, unit: "ms", ours, versus: { name: beside, value }, goal: ratio ? { ratio } : undefined });
		row("An isolated child's first request", us.request, PEER, them.request, 2);
		row(`An apply of ${CHANGED_FILES} files`, us.apply, "git worktree add", plain.worktree, 1);
		row(
			"Its first command ends, if the model answers at once",
			us.command,
			"git worktree add, then cpSync",
			plain.worktree + plain.copy,
		);
		row("The whole job, with saving and removal", us.whole, `${PEER}, which copies no node_modules`, them.whole);
	});

export default suite;
