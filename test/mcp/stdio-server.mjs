/** A small stdio server with the faults that real ones have. Its one argument is JSON that chooses them. */
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const options = JSON.parse(process.argv[2] ?? "{}");
const note = (line) => options.log && appendFileSync(options.log, `${line}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const never = new Promise(() => {});
const asked = new Map();
let lastLine;

async function fileAppears(path) {
	while (!existsSync(path)) await new Promise((resolve) => setTimeout(resolve, 20));
}

const handlers = {
	pid: () => text(process.pid),
	args: (args) => text(JSON.stringify(args)),
	launch: () => text(JSON.stringify({ argv: process.argv.slice(3), env: process.env, cwd: process.cwd() })),
	hang: () => never,
	/** Answers with the request as it arrived. */
	wire: () => text(lastLine),
	/** Answers with exactly this line, the request's id in place of `$ID`. */
	raw({ line }) {
		process.stdout.write(`${line.replaceAll("$ID", JSON.parse(lastLine).id)}\n`);
		return never;
	},
	crash() {
		console.error(`out of cheese, key ${process.env.API_KEY}`);
		process.exit(3);
	},
	huge: () => text("x".repeat(17 * 1024 * 1024)),
	grow() {
		tools.push({ name: "grown", inputSchema: {} });
		send({ method: "notifications/tools/list_changed" });
		return text("grown");
	},
	async slow({ steps, ms }, { progressToken }) {
		for (let progress = 1; progress <= steps; progress++) {
			await new Promise((resolve) => setTimeout(resolve, ms));
			send({ method: "notifications/progress", params: { progressToken, progress, total: steps } });
		}
		return text("done");
	},
	async ask({ method, params, waitFor }) {
		if (waitFor) await fileAppears(waitFor);
		const id = `ask-${asked.size}`;
		send({ id, method, params });
		return text(JSON.stringify(await new Promise((resolve) => asked.set(id, resolve))));
	},
	child: () => text(spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "ignore" }).pid),
};
const tools =
	options.tools ??
	(options.toolsFile
		? JSON.parse(readFileSync(options.toolsFile, "utf8")).tools
		: Object.keys(handlers).map((name) => ({ name, inputSchema: { type: "object" } })));

const methods = {
	initialize: ({ protocolVersion }) =>
		options.sloppy
			? { protocolVersion: options.revision ?? protocolVersion }
			: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "fixture", version: "1" } },
	"server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: { listChanged: true } } }),
	"subscriptions/listen": () => never,
	"tools/list"({ cursor = 0 }) {
		if (options.restless) setImmediate(send, { method: "notifications/tools/list_changed" });
		const end = Number(cursor) + (options.pageSize ?? tools.length);
		const last = options.sloppy ? cursor : undefined;
		return { tools: tools.slice(cursor, end), nextCursor: end < tools.length ? String(end) : last };
	},
	"tools/call": ({ name, arguments: args, _meta = {} }) => (handlers[name] ?? handlers.args)(args, _meta),
};

note(`start ${process.pid}`);
if (options.fail) {
	console.error(options.fail, ...process.argv.slice(3));
	process.exit(1);
}
if (options.waitFor) {
	console.error("Please authorize this client in your browser.");
	await fileAppears(options.waitFor);
}
if (options.sloppy) console.log("Server listening, and this is not JSON");
for await (const line of createInterface({ input: process.stdin })) {
	lastLine = line;
	const { id, method, params = {}, result, error } = JSON.parse(line);
	note(`${method} ${params.name ?? ""}`.trim());
	if (!method) asked.get(id)(result ?? error);
	else if (method === "initialize" && options.stateless) {
		send({ id, error: { code: -32601, message: "no handshake here" } });
		process.exit(1);
	} else if (id !== undefined && !options.mute)
		Promise.resolve(methods[method](params)).then((result) => send({ id, result }));
}
