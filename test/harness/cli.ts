/** The real Pi CLI in a sandbox, which loads the package through Pi's own loader. */
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { ROOT, type Sandbox } from "./sandbox.ts";

export const PI_CLI = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");

export interface ToolResult {
	name: string;
	text: string;
	isError: boolean;
	content: any[];
	details: any;
	structuredContent?: any;
}

/** The results of the model's own tool calls among `events`, in the order that they ended. */
export function toolResults(events: any[]): ToolResult[] {
	return events
		.filter((event) => event.type === "tool_execution_end" && !event.parentToolCallId)
		.map(({ toolName, result, isError }) => ({
			...result,
			name: toolName,
			isError,
			text: result.content.flatMap((part) => part.text ?? []).join("\n"),
		}));
}

function spawnPi(box: Sandbox, args: string[]) {
	const child = spawn(process.execPath, [PI_CLI, ...args], { cwd: box.cwd, env: box.env });
	const output = { stdout: "", stderr: "" };
	/** Each JSON line of stdout, with `at`, the `performance.now()` of its arrival. */
	const events: any[] = [];
	const news = new EventEmitter().setMaxListeners(0);
	let partial = "";
	child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
		const at = performance.now();
		output.stdout += chunk;
		const lines = chunk.split("\n");
		lines[0] = partial + lines[0];
		partial = lines.pop() ?? "";
		for (const line of lines.filter((line) => line.startsWith('{"'))) {
			events.push({ ...JSON.parse(line), at });
			news.emit("event", events.at(-1));
		}
	});
	child.stderr.setEncoding("utf8").on("data", (chunk) => {
		output.stderr += chunk;
	});
	// A test may kill Pi while a command is on its way.
	child.stdin.on("error", () => {});
	const exited = once(child, "close").then(([code]) => code as number | null);
	async function stop() {
		child.kill("SIGTERM");
		const force = setTimeout(() => child.kill("SIGKILL"), 10_000);
		await exited;
		clearTimeout(force);
	}
	box.defer(stop);
	return { child, output, events, news, exited, stop };
}

/** Runs Pi to its end with exactly these arguments. */
export async function runPi(box: Sandbox, args: string[]) {
	const { child, output, events, exited } = spawnPi(box, args);
	child.stdin.end();
	const code = await exited;
	return { code, ...output, events, results: toolResults(events) };
}

/** Runs one prompt in JSON mode. */
export function runJson(box: Sandbox, prompt = "go", args: string[] = []) {
	return runPi(box, ["--mode", "json", ...args, "-p", prompt]);
}

export interface RpcOptions {
	args?: string[];
	/** Answers a dialog: a string is its value, a boolean confirms, null cancels, and undefined leaves it open. */
	answer?: (request: any) => string | boolean | null | undefined | Promise<string | boolean | null | undefined>;
}

export type Rpc = ReturnType<typeof startRpc>;

export function startRpc(box: Sandbox, { args = [], answer }: RpcOptions = {}) {
	const { child, output, events, news, exited, stop } = spawnPi(box, ["--mode", "rpc", ...args]);
	const write = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
	let commands = 0;

	/** The first event from index `from` on that matches, past or future. */
	function waitFor(matches: (event: any) => unknown, from = 0): Promise<any> {
		const past = events.slice(from).find(matches);
		if (past) return Promise.resolve(past);
		return new Promise((resolve, reject) => {
			const check = (event: any) => {
				if (!matches(event)) return;
				news.off("event", check);
				resolve(event);
			};
			news.on("event", check);
			exited.then((code) => reject(new Error(`Pi exited with ${code}: ${output.stderr}`)));
		});
	}

	/** Sends an RPC command and returns its response. */
	function send(command: object) {
		const id = `command-${++commands}`;
		write({ id, ...command });
		return waitFor((event) => event.id === id, events.length);
	}

	function respond(request: any, reply: string | boolean | null) {
		const body =
			typeof reply === "string" ? { value: reply } : reply === null ? { cancelled: true } : { confirmed: reply };
		write({ type: "extension_ui_response", id: request.id, ...body });
	}

	news.on("event", async (event) => {
		if (event.type !== "extension_ui_request" || !["select", "confirm", "input", "editor"].includes(event.method))
			return;
		const reply = await answer?.(event);
		if (reply !== undefined) respond(event, reply);
	});

	const ui = (method: string) =>
		events.filter((event) => event.type === "extension_ui_request" && event.method === method);

	return {
		child,
		output,
		events,
		exited,
		stop,
		waitFor,
		send,
		respond,
		/** Every UI request of one kind, such as `setWidget`. */
		ui,
		notices: (): string[] => ui("notify").map(({ message }) => message),
		/** Runs a prompt until the agent settles, and returns that turn's tool results. */
		async prompt(message = "go") {
			const from = events.length;
			const response = await send({ type: "prompt", message });
			if (!response.success) throw new Error(response.error);
			await waitFor((event) => event.type === "agent_settled", from);
			return toolResults(events.slice(from));
		},
		/** Runs a slash command to its end, and returns what it told the user. */
		async command(message: string) {
			const told = ui("notify").length;
			await send({ type: "prompt", message });
			return ui("notify")
				.slice(told)
				.map((notice) => notice.message)
				.join("\n");
		},
	};
}
