/** Pi's real terminal UI inside this process, on an emulated screen. It skips Pi's loader: use `cli.ts` for that. */
import { setTimeout as sleep } from "node:timers/promises";
import {
	createAgentSessionFromServices,
	createAgentSessionRuntime,
	createAgentSessionServices,
	type ExtensionFactory,
	InteractiveMode,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import type { Terminal } from "@earendil-works/pi-tui";
import xterm from "@xterm/headless";
import essentials from "../../index.ts";
import { toolResults } from "./cli.ts";
import type { Sandbox } from "./sandbox.ts";

export const KEY = {
	up: "\x1b[A",
	down: "\x1b[B",
	right: "\x1b[C",
	left: "\x1b[D",
	enter: "\r",
	esc: "\x1b",
	tab: "\t",
	shiftTab: "\x1b[Z",
	backspace: "\x7f",
	pageUp: "\x1b[5~",
	pageDown: "\x1b[6~",
	ctrlO: "\x0f",
	alt: (letter: string) => `\x1b${letter}`,
	paste: (text: string) => `\x1b[200~${text}\x1b[201~`,
};

function emulatedTerminal(columns: number, rows: number) {
	const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
	const listeners = { input: (_data: string) => {}, resize: () => {} };
	/** Everything that Pi wrote, and each program status that it reported. */
	const log = { written: "", statuses: [] as any[] };
	const write = (data: string) => {
		log.written += data;
		emulator.write(data);
	};
	const ignore = () => {};
	const terminal: Terminal = {
		get columns() {
			return emulator.cols;
		},
		get rows() {
			return emulator.rows;
		},
		kittyProtocolActive: false,
		start: (input, resize) => void Object.assign(listeners, { input, resize }),
		write,
		moveBy: (lines) => lines && write(`\x1b[${Math.abs(lines)}${lines > 0 ? "B" : "A"}`),
		clearLine: () => write("\x1b[K"),
		clearFromCursor: () => write("\x1b[J"),
		clearScreen: () => write("\x1b[2J\x1b[H"),
		drainInput: async () => {},
		stop: ignore,
		hideCursor: ignore,
		showCursor: ignore,
		setTitle: ignore,
		setProgress: ignore,
		setProgramStatus: (status) => void log.statuses.push(status),
	};
	emulator.onData((reply) => listeners.input(reply));
	return { emulator, terminal, listeners, log };
}

/** Gives this process the sandbox's environment and directory until the sandbox closes. */
export function enterSandbox(box: Sandbox) {
	const before = { env: { ...process.env }, cwd: process.cwd() };
	const enter = ({ env, cwd }: { env: object; cwd: string }) => {
		for (const name of Object.keys(process.env)) if (!name.startsWith("VITEST")) delete process.env[name];
		Object.assign(process.env, env);
		process.chdir(cwd);
	};
	enter(box);
	box.defer(() => enter(before));
}

export interface TerminalOptions {
	columns?: number;
	rows?: number;
	mode?: "fullscreen" | "regular";
	/** Loaded before ours. */
	extensions?: ExtensionFactory[];
	/** Pi's own extensions, which only its CLI loads by itself. */
	builtIns?: { name: string; factory: ExtensionFactory; builtin: true }[];
	/** A session file to resume. */
	resume?: string;
}

export type PiTerminal = Awaited<ReturnType<typeof startTerminal>>;

export async function startTerminal(box: Sandbox, options: TerminalOptions = {}) {
	const { columns = 80, rows = 24, mode: tuiMode = "fullscreen", extensions = [], builtIns = [], resume } = options;
	enterSandbox(box);
	const { agentDir } = box;
	const events: any[] = [];
	const recorder: ExtensionFactory = (pi) => void pi.on("tool_execution_end", (event) => void events.push(event));
	const runtime = await createAgentSessionRuntime(
		async ({ cwd, sessionManager, sessionStartEvent }) => {
			const resourceLoaderOptions = {
				noExtensions: true,
				additionalExtensionPaths: builtIns.map(({ name }) => `builtin:${name}`),
				extensionFactories: [...builtIns, recorder, ...extensions, essentials],
			};
			const services = await createAgentSessionServices({ cwd, agentDir, resourceLoaderOptions });
			const [failure] = services.resourceLoader.getExtensions().errors;
			if (failure) throw new Error(failure.error);
			const created = await createAgentSessionFromServices({ services, sessionManager, sessionStartEvent });
			return { ...created, services, diagnostics: services.diagnostics };
		},
		{ cwd: box.cwd, agentDir, sessionManager: resume ? SessionManager.open(resume) : SessionManager.create(box.cwd) },
	);
	const { emulator, terminal, listeners, log } = emulatedTerminal(columns, rows);
	const mode = new InteractiveMode(runtime, { terminal, tuiMode });
	let running = true;
	async function quit() {
		if (!running) return;
		running = false;
		await runtime.dispose();
		mode.stop();
	}
	box.defer(quit);
	await mode.init();
	// What `mode.run()` does with a submitted message, without its update checks.
	void (async () => {
		while (running) await runtime.session.prompt(await mode.getUserInput());
	})();

	function screen() {
		const { active } = emulator.buffer;
		const line = (y: number) =>
			active
				.getLine(active.viewportY + y)
				?.translateToString(true)
				.trimEnd() ?? "";
		return Array.from({ length: emulator.rows }, (_, y) => line(y)).join("\n");
	}
	async function until(shown: boolean, text: string | RegExp) {
		const deadline = Date.now() + 30_000;
		while ((typeof text === "string" ? screen().includes(text) : text.test(screen())) !== shown) {
			if (Date.now() > deadline) throw new Error(`The screen ${shown ? "lacks" : "still has"} ${text}:\n${screen()}`);
			await sleep(5);
		}
		return screen();
	}
	const press = (...keys: string[]) => {
		for (const key of keys) listeners.input(key);
	};

	return {
		runtime,
		emulator,
		log,
		screen,
		press,
		quit,
		/** Waits until the screen has `text`, and returns the screen. */
		sees: (text: string | RegExp) => until(true, text),
		loses: (text: string | RegExp) => until(false, text),
		type: (text: string) => press(...text),
		/** Enters a message or slash command as a user does. */
		submit: (text: string) => press(KEY.paste(text), KEY.enter),
		/** Runs a prompt to its end. */
		prompt: (text = "go") => runtime.session.prompt(text),
		results: () => toolResults(events),
		/** Clicks a cell, counted from 0. */
		click: (x: number, y: number) => press(`\x1b[<0;${x + 1};${y + 1}M`, `\x1b[<0;${x + 1};${y + 1}m`),
		resize(newColumns: number, newRows: number) {
			emulator.resize(newColumns, newRows);
			listeners.resize();
		},
	};
}
