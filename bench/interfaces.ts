/** The two ways in which a user reaches the real Pi CLI. Each step gives the milliseconds that the user waits. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PI_CLI, startRpc } from "../test/harness/cli.ts";
import type { Sandbox } from "../test/harness/sandbox.ts";
import { KEY } from "../test/harness/terminal.ts";
import { timed } from "./measure.ts";

/** Longer than Pi's frame interval and its wait after Esc, so that no step is timed with the one before. */
const SETTLE_MS = 100;
const PATIENCE_MS = 120_000;

/** Pi starts its terminal UI on pipes when they claim to be a terminal. */
const AS_TERMINAL = `data:text/javascript,${encodeURIComponent(`
	Object.assign(process.stdin, { isTTY: true, setRawMode() {} });
	Object.assign(process.stdout, { isTTY: true, columns: 100, rows: 40 });
`)}`;

export interface SlashCommand {
	line: string;
	/** What it tells the user in the end. */
	tells: string;
	/** What its screen in the terminal shows, and the key that leaves it. After Esc, nothing more is told. */
	screen?: [shows: string, key: string];
}

export interface Pi {
	pid: number;
	/** Sends a prompt, and waits for the model's `answer`. Returns when it was sent. */
	prompt(answer: string): Promise<number>;
	command(command: SlashCommand): Promise<number>;
	stop(): Promise<unknown>;
}

/** Each starts Pi with a prompt, and waits for the model's `answer`. */
export const INTERFACES = { terminal: openTerminal, rpc: openRpc };

async function openTerminal(box: Sandbox, args: string[], answer: string): Promise<Pi> {
	const argv = ["--import", AS_TERMINAL, PI_CLI, ...args, "go"];
	const pi = spawn(process.execPath, argv, { cwd: box.cwd, env: box.env });
	const exited = once(pi, "close");
	const stop = async () => pi.kill() && exited;
	box.defer(stop);
	let drawn = "";
	pi.stdout.setEncoding("utf8").on("data", (chunk) => {
		drawn += chunk;
	});

	async function draws(text: string) {
		const signal = AbortSignal.timeout(PATIENCE_MS);
		while (!drawn.includes(text)) {
			await once(pi.stdout, "data", { signal }).catch(() => {
				throw new Error(`Pi never drew "${text}", but: ${drawn.slice(-2000)}`);
			});
		}
	}

	async function press(key: string, text = "") {
		await sleep(SETTLE_MS);
		drawn = "";
		const at = performance.now();
		pi.stdin.write(key);
		await draws(text);
		return { at, ms: performance.now() - at };
	}

	await draws(answer);
	return {
		pid: pi.pid,
		stop,
		prompt: async (answer) => (await press(`go${KEY.enter}`, answer)).at,
		async command({ line, tells, screen }) {
			await press(KEY.paste(line));
			if (!screen) return (await press(KEY.enter, tells)).ms;
			const [shows, key] = screen;
			const opening = await press(KEY.enter, shows);
			const leaving = await press(key, key === KEY.esc ? "" : tells);
			return opening.ms + leaving.ms;
		},
	};
}

async function openRpc(box: Sandbox, args: string[]): Promise<Pi> {
	const rpc = startRpc(box, { args, answer: ({ options }) => options?.[0] ?? true });
	await rpc.prompt();
	return {
		pid: rpc.child.pid,
		stop: rpc.stop,
		async prompt() {
			const at = performance.now();
			await rpc.prompt();
			return at;
		},
		command: ({ line, tells }) =>
			timed(async () => {
				const told = await rpc.command(line);
				if (!told.includes(tells)) throw new Error(`${line} told: ${told}`);
			}),
	};
}
