/** A sandbox with servers in the user's file, and calls of the `mcp` tool. */
import { call, runJson, sandbox } from "../support.ts";
import { fixture, logged } from "./servers.ts";

export const USER = "~/.pi/agent/mcp.json";
export const mcp = (args: object) => call("mcp", args);
export const use = (tool: string, args = {}) => mcp({ action: "call", tool, args });

/** `servers` gets a function that makes a fixture which logs to `~/<name>.log`. */
export async function withServers(servers: (logging) => object, options = {}) {
	const box = await sandbox({ only: ["mcp"], ...options });
	const log = (name: string) => box.path(`~/${name}.log`);
	const logging = (name: string, more = {}) => fixture({ log: log(name), ...more });
	box.write(USER, { mcpServers: servers(logging) });
	const starts = (name: string) => logged(log(name), "start").map((line) => line.slice(6));
	return { box, logging, starts, log };
}

/** Has the model make these calls in one run of Pi, and returns their results. */
export async function play(box, ...steps) {
	box.model.play(steps);
	return (await runJson(box)).results;
}
