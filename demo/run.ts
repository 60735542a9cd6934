/** `npm run demo`: real Pi plays the tour in a throwaway home, with no key and no network. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { PI_CLI } from "../test/harness/cli.ts";
import { createTour, PROMPT } from "./tour.ts";

if (!process.stdin.isTTY || !process.stdout.isTTY) {
	console.error("The demo ends on a question for you, so it needs a terminal.");
	process.exit(1);
}

const box = await createTour({ pauseMs: 1200 });
const pi = spawn(process.execPath, [PI_CLI, "--no-session", PROMPT], { cwd: box.cwd, env: box.env, stdio: "inherit" });
// Outlive Pi, so that the throwaway home is always removed.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => pi.kill(signal));
const [code] = await once(pi, "exit");
await box.close();
process.exitCode = code ?? 1;
