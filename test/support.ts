/** The harness for vitest: what a test opens is closed when it ends. */
import * as fc from "fast-check";
import { onTestFinished } from "vitest";
import { serve } from "./harness/http.ts";
import { createSandbox, type SandboxOptions } from "./harness/sandbox.ts";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

export { runJson, runPi, startRpc } from "./harness/cli.ts";
export { call } from "./harness/model.ts";
export { DATA, mcpServer, ROOT } from "./harness/sandbox.ts";
export { fc };

export async function sandbox(options?: SandboxOptions) {
	const box = await createSandbox(options);
	onTestFinished(box.close);
	return box;
}

export async function loopback(handler: Parameters<typeof serve>[0]) {
	const server = await serve(handler);
	onTestFinished(server.close);
	return server;
}
