import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../harness/http.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { loopback, mcpServer, sandbox } from "../support.ts";
import { connectTo } from "./connect.ts";
import { fixture, httpServer, isAlive, logged } from "./servers.ts";

let box;
let log: string;
beforeEach(async () => {
	box = await sandbox({ env: { GREETING: "!not a command" } });
	enterSandbox(box);
	log = box.path("server.log");
});

function connect(...given: Parameters<typeof connectTo>) {
	const made = connectTo(...given);
	box.defer(() => made.connection.close());
	return made;
}

async function remote(options?) {
	const server = await httpServer(options);
	onTestFinished(server.close);
	return server;
}

/** server-everything takes only a port number, so one that was just free is handed to it. */
async function everythingOver(transport: string) {
	const { port, close } = await serve(() => {});
	close();
	const { command, args } = mcpServer("everything", transport);
	const child = spawn(command, args, { env: { PORT: String(port) }, stdio: ["ignore", "ignore", "pipe"] });
	box.defer(() => child.kill());
	let output = "";
	child.stderr.on("data", (chunk) => {
		output += chunk;
	});
	while (!output.includes(String(port))) await once(child.stderr, "data");
	return `http://127.0.0.1:${port}`;
}

test.each([
	["stdio", async () => mcpServer("everything")],
	["Streamable HTTP", async () => ({ url: `${await everythingOver("streamableHttp")}/mcp` })],
	["legacy SSE, found by the failed POST", async () => ({ url: `${await everythingOver("sse")}/sse` })],
])("server-everything over %s", async (_name, entry) => {
	const elicit = async () => ({ action: "accept", content: { name: "Ada" } });
	const { connection, listings, text, call } = connect(await entry(), { elicit });
	expect(await text("get-sum", { a: 2, b: 3 })).toContain("5");
	const progress = [];
	await call(
		"trigger-long-running-operation",
		{ duration: 0.1, steps: 2 },
		{ onProgress: (step) => progress.push(step) },
	);
	expect(progress[0]).toMatchObject({ progress: 1, total: 2 });
	expect(JSON.stringify(await call("trigger-elicitation-request"))).toContain("Ada");
	await connection.listed();
	expect(listings.at(-1)).toMatchObject({
		hasResources: true,
		faults: ["Not offered (needs MCP tasks): simulate-research-query."],
	});
	expect(listings.at(-1).prompts.map(({ id }) => id)).toContain("mcp__test__args_prompt");
});

describe("a process", () => {
	test("gets its arguments, folder, variables and command values as written", async () => {
		box.write("sub dir/.env", "FROM_FILE=1\nPLAIN=loses");
		const env = { PLAIN: 5, KEPT: "${GREETING}", RUN: "!echo ran" };
		const { text } = connect({ ...fixture({}, "~/x", "a b; $HOME"), cwd: "sub dir", envFile: "sub dir/.env", env });
		expect(JSON.parse(await text("launch"))).toMatchObject({
			argv: [`${box.home}/x`, "a b; $HOME"],
			cwd: box.path("sub dir"),
			env: { PLAIN: "5", KEPT: "!not a command", RUN: "ran", FROM_FILE: "1" },
		});
	});

	test("is started once for parallel calls, and leaves no child behind", async () => {
		const { connection, text } = connect(fixture({ log }));
		const [child, ...pids] = await Promise.all(["child", "pid", "pid", "pid", "pid"].map((tool) => text(tool)));
		expect(logged(log, "start")).toEqual([`start ${pids[0]}`]);
		await connection.close();
		await expect.poll(() => [child, pids[0]].map(isAlive)).toEqual([false, false]);
	});

	test("stops when idle but never during a call, and its restart is told once", async () => {
		const { connection, text } = connect({ ...fixture(), idleTimeout: 0.001 });
		const kept = connect({ ...fixture(), idleTimeout: 0.001, lifecycle: "keep-alive" });
		await kept.text("pid");
		const [pid, slow] = await Promise.all([text("pid"), text("slow", { steps: 1, ms: 300 })]);
		expect(slow).toBe("done");
		await expect.poll(() => isAlive(pid)).toBe(false);
		expect(await text("pid")).not.toBe(pid);
		expect([connection.takeRestartReason(), connection.takeRestartReason()]).toEqual(["it had been idle", undefined]);
		expect(kept.connection.state).toBe("running");
	});

	test("that crashes shows its last output without secrets, is not asked again, and comes back", async () => {
		const { connection, text } = connect({ ...fixture({ log }), env: { API_KEY: "sk-123456789" } });
		await expect(text("crash")).rejects.toThrow(/exited.*may have run[\s\S]*out of cheese, key \[secret\]/);
		expect(connection.state).toBe("failed");
		await text("pid");
		expect(logged(log, "tools/call crash")).toHaveLength(1);
		expect(connection.takeRestartReason()).toContain("crashed");
	});

	test.each([
		[fixture({ fail: "missing DATABASE_URL" }), /did not start: it exited[\s\S]*missing DATABASE_URL/],
		[{ command: "no-such-program --flag" }, /the command no-such-program was not found/],
		[{ ...fixture(), cwd: "nowhere" }, /"cwd" .*nowhere does not exist/],
		[{ ...fixture(), env: { K: "!exit 4" } }, /the command for K exited with 4/],
		[{ ...fixture({ mute: true }), timeout: 0.2 }, /no answer in 200ms/],
		[{ url: "ftp://127.0.0.1" }, /"url" must start with http/],
	])("that cannot start says why (%#)", async (entry, cause) => {
		await expect(connect(entry).text("pid")).rejects.toThrow(cause);
	});

	test("that is closed while it starts is ended", async () => {
		const { connection, text } = connect(fixture({ log, mute: true }));
		const failed = expect(text("pid")).rejects.toThrow("was stopped");
		await expect.poll(() => logged(log, "initialize")).toHaveLength(1);
		await connection.close();
		await failed;
		expect(isAlive(logged(log, "start")[0].slice(6))).toBe(false);
	});

	test("that knows only the stateless revision is started again in it", async () => {
		expect(await connect(fixture({ log, stateless: true })).text("args", { a: 1 })).toBe('{"a":1}');
		expect(logged(log, "subscriptions/listen")).toHaveLength(1);
	});

	test("that sends too much fails at once", async () => {
		await expect(connect(fixture()).text("huge")).rejects.toThrow("larger than 16 MB");
	});
});

test("a call is cancelled on the server by an abort or a timeout, which progress and the user's answers put off", async () => {
	const elicit = () => sleep(900, { action: "decline" });
	const { connection, text } = connect(fixture({ log }), { elicit });
	await connection.listed();
	connection.server.entry.timeout = 0.6;
	const esc = new AbortController();
	const hanging = expect(text("hang", {}, { signal: esc.signal })).rejects.toThrow("Cancelled");
	await expect.poll(() => logged(log, "tools/call hang")).toHaveLength(1);
	esc.abort();
	await hanging;
	await expect(text("hang")).rejects.toThrow(/no answer in 600ms.*may have run/);
	await expect.poll(() => logged(log, "notifications/cancelled")).toHaveLength(2);
	expect(await text("slow", { steps: 18, ms: 50 })).toBe("done");
	expect(await text("ask", { method: "elicitation/create" })).toContain("decline");
});

test("a sloppy server keeps its sound tools, over pages and a cursor that never ends", async () => {
	const tools = [
		{ name: "a-b" },
		null,
		{ description: "no name" },
		{ name: "a_b", inputSchema: 7 },
		{ name: "c" },
		{ name: "c" },
	];
	const { connection, listings } = connect(fixture({ sloppy: true, pageSize: 2, tools }));
	await connection.listed();
	const hashed = expect.stringMatching(/^mcp__test__a_b_\w{8}$/);
	expect(listings[0].tools.map(({ id }) => id)).toEqual([hashed, hashed, "mcp__test__c"]);
	expect(listings[0].faults).toEqual(["Skipped 2 tools without a name."]);
});

test("a changed list is fetched", async () => {
	const { listings, text } = connect(fixture());
	await text("grow");
	await expect.poll(() => listings.at(-1)?.tools.at(-1).name).toBe("grown");
});

test("log messages go to mcp.log", async () => {
	const { text } = connect(mcpServer("everything"));
	await text("toggle-simulated-logging");
	await expect.poll(() => readFileSync(box.path("~/.pi/agent/mcp.log"), "utf8")).toMatch(/^\S+ \[test\] \w+ /);
});

describe("over HTTP", () => {
	test("parallel calls survive an expired session, each running once", async () => {
		const server = await remote();
		const { connection, text } = connect({ url: server.url });
		await text("first");
		server.session = "two";
		await Promise.all(["a", "b", "c"].map((tool) => text(tool)));
		expect(server.calls.sort()).toEqual(["a", "b", "c", "first"]);
		expect(connection.takeRestartReason()).toContain("expired");
	});

	test("a read is repeated after a 503, and a call is not", async () => {
		const server = await remote();
		const { text } = connect({ url: server.url });
		server.failures.push(503, 503);
		await expect(text("write")).rejects.toThrow(/503.*not repeated/);
		await text("read", {}, { repeatable: true });
		expect(server.calls).toEqual(["write", "read", "read"]);
	});

	test("a server that is gone is named as such", async () => {
		const server = await remote();
		server.close();
		await expect(connect({ url: server.url }).text("x")).rejects.toThrow(/did not start: .*ECONNREFUSED/);
	});

	test("a provider's key is looked up for each request, and a refusal names /login", async () => {
		const server = await remote({ oauth: true });
		let key = server.issue().access_token;
		const { text } = connect({ url: server.url, auth: { provider: "acme" } }, { providerKey: async () => key });
		await text("whoami");
		key = "revoked";
		await expect(text("whoami")).rejects.toThrow("/login acme");
	});

	test("headers follow neither a redirect nor an SSE endpoint to another site", async () => {
		const other = await remote();
		const moved = await loopback((_request, response) => response.writeHead(307, { location: other.url }).end());
		const stream = await loopback((request, response) =>
			request.method === "GET"
				? response
						.writeHead(200, { "content-type": "text/event-stream" })
						.write(`event: endpoint\ndata: ${other.url}\n\n`)
				: response.writeHead(405).end(),
		);
		const headers = { "X-Api-Key": "private-key" };
		await expect(connect({ url: moved.url, headers }).text("x")).rejects.toThrow("it redirects to");
		await expect(connect({ url: stream.url, headers }).text("x")).rejects.toThrow("asks for posts to");
		expect(other.headers).toEqual([]);
	});
});
