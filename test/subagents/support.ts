/** A scripted model that plays the parent and its children apart. */
import { execFileSync } from "node:child_process";
import type { ModelRequest, Reply, Step } from "../harness/model.ts";
import type { Sandbox, SandboxOptions } from "../harness/sandbox.ts";
import { call, sandbox } from "../support.ts";

export const isChild = (request: ModelRequest) => request.raw.includes("You are a subagent.");
export const delegate = (args: object) => call("subagent", args);

/** Files that give Pi the command `/again`, as RPC has no `/reload`. */
export const RELOAD = {
	"~/.pi/agent/extensions/again.ts":
		'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
};

/** A reply that never comes. */
export const hang = ({ signal }: ModelRequest) =>
	new Promise<Reply>((resolve) => signal.addEventListener("abort", () => resolve("")));

/** Plays `steps` in order, counting the replies that the conversation already holds. */
export const inTurn =
	(...steps: (Reply | Step)[]): Step =>
	(request) => {
		const turn = request.body.messages.filter(({ role }) => role === "assistant").length;
		const step = steps[Math.min(turn, steps.length - 1)];
		return typeof step === "function" ? step(request) : step;
	};

/** A child's answer that repeats what its tools told it. */
export const echoResults: Step = ({ results }) => results.join("\n");

/** Runs `finish` once the panel is up, and resolves when the panel leaves, as no child works any more. */
export async function letChildrenEnd(rpc, finish: () => unknown) {
	await rpc.waitFor(({ widgetKey }) => widgetKey === "essentials-subagents");
	finish();
	await rpc.waitFor(({ widgetKey, widgetLines }) => widgetKey === "essentials-subagents" && !widgetLines);
}

export function gate<T = void>() {
	let open = (_value: T) => {};
	const opened = new Promise<T>((resolve) => {
		open = resolve;
	});
	return { open, opened };
}

/** The parent takes its replies from `parent`, to which a test may add; every child is played by `child`. */
export async function family(
	parent: (Reply | Step)[],
	child: Step,
	options: SandboxOptions & { limits?: object } = {},
) {
	const script: Step = (request) => {
		if (isChild(request)) return child(request);
		const step = parent.shift() ?? "Done.";
		return typeof step === "function" ? step(request) : step;
	};
	const config = { subagents: options.limits ?? {}, ...options.config };
	const box = await sandbox({ only: ["subagents"], ...options, config, script });
	return {
		...box,
		parent,
		script,
		asChildren: () => box.model.requests.filter(isChild),
		asParent: () => box.model.requests.filter((request) => !isChild(request)),
	};
}

export function git(cwd: string, ...args: string[]): string {
	const identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"];
	return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
}

export function commitAll({ cwd }: Sandbox) {
	git(cwd, "init", "-q");
	git(cwd, "add", "-A");
	git(cwd, "commit", "-q", "--allow-empty", "-m", "start");
}

export function isRunning(pid: number): boolean {
	try {
		return !execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).startsWith("Z");
	} catch {
		return false;
	}
}
