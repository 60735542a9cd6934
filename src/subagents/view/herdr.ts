/** Shows a child in a pane of the Herdr terminal multiplexer, which follows a transcript file. */
import { execFile } from "node:child_process";
import { createWriteStream } from "node:fs";
import { promisify } from "node:util";
import { saveOutput } from "../../core/output.ts";
import { powerShellQuote, shellQuote } from "../../core/quoting.ts";
import { errorMessage, safeLine } from "../../core/text.ts";
import type { Limits } from "../children/budget.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import { headline } from "../results/report.ts";
import { partsOf } from "./transcript-parts.ts";

const TIMEOUT_MS = 10_000;

export function herdrAvailable({ herdr }: Limits): boolean {
	return herdr && process.env.HERDR_ENV === "1";
}

async function runHerdr(...args: string[]): Promise<string> {
	return (await promisify(execFile)("herdr", args, { timeout: TIMEOUT_MS })).stdout;
}

/** Writes the conversation to `path` as it grows, until the child ends. */
function follow(child: Child, fleet: Fleet, path: string): void {
	const file = createWriteStream(path, { flags: "a" });
	const unwatch = fleet.watch(update);
	// The pane is only a view: on a full disk it stops, and the child goes on.
	file.on("error", unwatch);
	let written = 0;
	function update(): void {
		for (const { messages } = child; written < messages.length; written++) {
			for (const { text, indented } of partsOf(messages, written)) {
				file.write(`${indented ? text.replace(/^/gm, "  ") : text}\n`);
			}
		}
		if (child.run.lane) return;
		unwatch();
		file.end(`${safeLine(headline(child))}\n`);
	}
	update();
}

export async function openPane(child: Child, fleet: Fleet, limits: Limits): Promise<void> {
	if (!limits.herdr) throw new Error("Herdr panes are off. Set subagents.herdr to true.");
	if (!herdrAvailable(limits)) throw new Error("Pi is not running inside Herdr. Use /subagents to watch a child here.");
	const { cwd } = child.home;
	const path = await saveOutput(`${child.id}.log`, `${child.id}\n`);
	// Herdr types this into the user's shell, so it holds nothing that a model wrote.
	const command =
		process.platform === "win32"
			? `Get-Content -Wait -Encoding utf8 -LiteralPath ${powerShellQuote(path)}`
			: `tail -n +1 -f ${shellQuote(path)}`;
	try {
		const split = await runHerdr("pane", "split", "--current", "--direction", "right", "--cwd", cwd, "--no-focus");
		await runHerdr("pane", "run", JSON.parse(split).result.pane.pane_id, command);
	} catch (error) {
		throw new Error(`Herdr did not open a pane: ${safeLine(errorMessage(error))}`, { cause: error });
	}
	follow(child, fleet, path);
}
