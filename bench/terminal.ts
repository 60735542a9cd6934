/** The real CLI's terminal UI, driven through pipes, so that what is timed includes Pi's loader and its drawing. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { PI_CLI } from "../test/harness/cli.ts";
import type { Sandbox } from "../test/harness/sandbox.ts";

/** Pi starts its terminal UI on pipes when they claim to be a terminal. */
const AS_TERMINAL = `data:text/javascript,${encodeURIComponent(`
	Object.assign(process.stdin, { isTTY: true, setRawMode() {} });
	Object.assign(process.stdout, { isTTY: true, columns: 100, rows: 40 });
`)}`;

export function openTerminal(box: Sandbox, args: string[] = []) {
	const pi = spawn(process.execPath, ["--import", AS_TERMINAL, PI_CLI, ...args], { cwd: box.cwd, env: box.env });
	const exited = once(pi, "close");
	const stop = () => pi.kill() && exited;
	box.defer(stop);
	pi.stdout.setEncoding("utf8").resume();

	/** When `text` is next drawn. */
	const paints = (text: string) =>
		new Promise<number>((resolve, reject) => {
			const check = (chunk: string) => {
				if (!chunk.includes(text)) return;
				pi.stdout.off("data", check);
				resolve(performance.now());
			};
			pi.stdout.on("data", check);
			AbortSignal.timeout(60_000).onabort = () => reject(new Error(`Pi never drew "${text}".`));
		});
	const press = (keys: string) => void pi.stdin.write(keys);

	return {
		pid: pi.pid,
		stop,
		paints,
		press,
		/** Milliseconds from pressing `keys` until `text` is drawn. */
		async timeKeys(keys: string, text: string) {
			const pressed = performance.now();
			press(keys);
			return (await paints(text)) - pressed;
		},
	};
}
