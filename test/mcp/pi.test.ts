import { existsSync, readdirSync, readFileSync } from "node:fs";
import { encode } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, mcpServer, runJson, runPi, sandbox, startRpc } from "../support.ts";
import { fixture, isAlive, logged } from "./servers.ts";
import { mcp, USER, use, withServers } from "./support.ts";

test("one conversation with two real servers, behind a permission hook", async () => {
	const gate = `export default (pi) => pi.on("tool_call", ({ toolName }) =>
		toolName === "mcp__files__write_file" ? { block: true, reason: "No writing." } : undefined)`;
	const { box } = await withServers(
		() => ({ everything: mcpServer("everything"), files: mcpServer("filesystem", ".") }),
		{
			files: { "~/.pi/agent/extensions/gate.ts": gate, "é note.txt": "one" },
		},
	);
	const path = box.path("é note.txt");
	const steps: [object, string | RegExp, boolean?][] = [
		[{ action: "search", query: "add two numbers" }, /^mcp__everything__get_sum\(a: number, b: number\) - Returns/],
		[{ action: "call", tool: "everything_get_sum", args: '{"a":1,"b":2}' }, "is 3"],
		[{ action: "call", tool: "edit_file", args: { path, edits: '[{"oldText":"one","newText":"two"}]' } }, "+two"],
		[{ action: "call", tool: "mcp__files__read_text_file", args: { path } }, /^two$/],
		[{ action: "call", tool: "write_file", args: { path, content: "" } }, "No writing.", true],
		[{ action: "call", tool: "read_text_file", args: { path: box.path("missing") } }, "ENOENT", true],
		[{ action: "call", tool: "ecco" }, "Nearest: mcp__everything__echo", true],
		[{ action: "call", tool: "echo" }, "Put these in args: mcp__everything__echo(message: string)", true],
		[{ action: "describe", tool: "get-structured-content" }, /args: .*Chicago[\s\S]*returns: [\s\S]*About the server/],
		[{ action: "call", tool: "get-tiny-image" }, "image"],
		[{ action: "search", server: "files", limit: 2 }, /more: add offset 2\.$/],
		[{ action: "resources", query: "architecture" }, /^everything: demo:\S+architecture.md/],
		[{ action: "read", uri: "demo://resource/dynamic/text/1" }, "Resource 1"],
		[{ action: "disable", server: "files" }, "disabled for this project"],
		[{ action: "call", tool: "mcp__files__read_text_file", args: { path } }, '"files" is disabled', true],
		[{ action: "status" }, /everything +running +\d+ tools, \d prompts, resources +~.*\nfiles +disabled/],
	];
	box.model.play(steps.map(([args]) => mcp(args)));
	const { results, stderr } = await runJson(box);
	for (const [at, [, text, isError = false]] of steps.entries()) {
		expect(results[at].text).toMatch(text);
		expect(results[at].isError, results[at].text).toBe(isError);
	}
	expect(results[9].content.map(({ type }) => type)).toContain("image");
	expect([stderr, existsSync(box.path(".pi"))]).toEqual(["", false]);
	expect(new Set(box.model.requests.map(({ body, system }) => JSON.stringify([body.tools, system]))).size).toBe(1);
	const declared = box.model.requests[0].body.tools.find((tool) => tool.function.name === "mcp");
	expect(declared.function.description).toContain("everything, files");
	expect(encode(JSON.stringify(declared)).length).toBeLessThanOrEqual(190);
});

test("a server starts only when needed, a broken one stops no other, and a damaged cache is rebuilt", async () => {
	const { box, starts } = await withServers((logging) => ({
		a: logging("a"),
		b: logging("b"),
		bad: logging("bad", { fail: "no license" }),
	}));
	const counts = () => ["a", "b", "bad"].map((name) => starts(name).length);
	const run = async (...steps) => {
		box.model.play(steps);
		return (await runJson(box)).results.map(({ text }) => text);
	};
	const search = mcp({ action: "search", query: "pid" });
	await run(use("a_pid"));
	expect(counts()).toEqual([1, 0, 0]);
	const [found] = await run(search, search);
	expect(found).toMatch(/mcp__a__pid[\s\S]*mcp__b__pid[\s\S]*"bad" did not start[\s\S]*no license/);
	expect(counts()).toEqual([1, 1, 1]);

	const cache = "~/.pi/agent/pi-essentials/mcp-cache";
	for (const name of readdirSync(box.path(cache)))
		box.write(`${cache}/${name}`, '{"version":1,"listing":{"tools":[null]}}');
	expect(await run(use("pid"))).toEqual([expect.stringContaining("ambiguous. Use one of: mcp__a__pid, mcp__b__pid")]);
	expect(["a", "b"].flatMap(starts).filter(isAlive)).toEqual([]);
});

test("describe starts the server; Esc, a kill, /new, /fork, /resume and /reload leave Pi working and nothing running", async () => {
	const { box, starts, log } = await withServers((logging) => ({ a: logging("a") }));
	box.write(
		"~/.pi/agent/extensions/restart.ts",
		'export default (pi) => pi.registerCommand("restart", { handler: (_, ctx) => ctx.reload() })',
	);
	const rpc = startRpc(box);
	await rpc.command("/mcp tools");
	expect(await rpc.command("/mcp disconnect")).toContain("Stopped a");
	box.model.play([mcp({ action: "describe", tool: "pid" })]);
	await rpc.prompt();
	await expect.poll(() => starts("a")).toHaveLength(2);

	const sessionPath = (await rpc.send({ type: "get_state" })).data.sessionFile;

	async function interrupt(how: () => unknown) {
		const before = logged(log("a"), "tools/call hang").length;
		box.model.play([use("hang"), use("pid")]);
		const turn = rpc.prompt();
		await expect.poll(() => logged(log("a"), "tools/call hang")).toHaveLength(before + 1);
		await how();
		return (await turn).map(({ text }) => text);
	}
	await interrupt(() => rpc.send({ type: "abort" }));
	await expect.poll(() => logged(log("a"), "notifications/cancelled")).toHaveLength(1);
	const [killed, next] = await interrupt(() => process.kill(Number(starts("a")[1]), "SIGKILL"));
	expect([killed, next]).toEqual([
		expect.stringContaining("may have run"),
		expect.stringContaining("restarted because it had crashed"),
	]);
	await interrupt(() => rpc.send({ type: "new_session" }));
	expect(starts("a").filter(isAlive)).toEqual([]);
	await interrupt(async () => {
		const [{ entryId }] = (await rpc.send({ type: "get_fork_messages" })).data.messages;
		expect((await rpc.send({ type: "fork", entryId })).success).toBe(true);
	});
	expect(starts("a").filter(isAlive)).toEqual([]);
	await interrupt(async () => expect((await rpc.send({ type: "switch_session", sessionPath })).success).toBe(true));
	expect(starts("a").filter(isAlive)).toEqual([]);
	// Pi reloads only between runs.
	await interrupt(() => rpc.send({ type: "abort" }));
	await rpc.command("/restart");
	expect(starts("a").filter(isAlive)).toEqual([]);
	expect(await rpc.command("/mcp")).toMatch(/^Server .*\na +idle +\d+ tools/);
	expect(rpc.events.filter(({ type }) => type === "extension_error")).toEqual([]);
});

test("a server starts while the model writes its call, unless the tool is hidden", async () => {
	const { box, starts, log } = await withServers((logging) => ({
		a: logging("a"),
		b: { ...logging("b"), toolExposure: { pid: "hidden" } },
	}));
	await runPi(box, ["-p", "/mcp tools"]);
	const rpc = startRpc(box);
	box.model.play([[{ ...use("mcp__b__pid"), streamMs: 20_000 }, use("mcp__a__pid")]]);
	const turn = rpc.prompt();
	await expect.poll(() => logged(log("a"), "tools/list")).toHaveLength(2);
	await rpc.send({ type: "abort" });
	await turn;
	expect([starts("b").length, logged(log("a"), "tools/call")]).toEqual([1, []]);
});

test("tools that plan mode turned off stay off, and one that is no longer direct is not declared", async () => {
	const { box } = await withServers((logging) => ({
		a: logging("a"),
		b: { ...logging("b"), exposure: "codemode" },
	}));
	const late = (exposure: string) => JSON.stringify({ ...fixture({ tools: [{ name: "one" }] }), exposure });
	box.write(
		"~/.pi/agent/extensions/plan.ts",
		`export default (pi) => {
			pi.registerCommand("plan", { handler: async () => pi.setActiveTools(["read", "mcp"]) });
			pi.registerCommand("late", { handler: async (config) => pi.registerMcpServer("late", JSON.parse(config)) });
		}`,
	);
	const rpc = startRpc(box, { args: ["--tools", "read,write,codemode,mcp,mcp__*"] });
	const declaredAfter = async (command: string) => {
		await rpc.command(command);
		box.model.play([use("a_pid")]);
		expect((await rpc.prompt())[0].isError).toBe(false);
		return box.model.requests.at(-1).tools.toSorted();
	};
	expect(await declaredAfter("/plan")).toEqual(["mcp", "read"]);
	expect(await declaredAfter(`/late ${late("direct")}`)).toEqual(["mcp", "mcp__late__one", "read"]);
	expect(await declaredAfter(`/late ${late("codemode")}`)).toEqual(["mcp", "read"]);
});

test("when our folder cannot be written, tools still work and a choice says why it was not saved", async () => {
	const { box } = await withServers((logging) => ({ a: logging("a") }));
	// A file in each folder's place fails for root too, unlike a read-only mode.
	for (const name of ["mcp-cache", "output", "mcp.json/x"]) box.write(`~/.pi/agent/pi-essentials/${name}`, "");
	box.model.play([use("a_args", { long: "x".repeat(30_000) }), mcp({ action: "disable" })]);
	const [long, disabled] = (await runJson(box)).results;
	expect([long.isError, long.text]).toEqual([false, expect.stringContaining("could not be saved")]);
	expect([disabled.isError, disabled.text]).toEqual([true, expect.stringContaining("pi-essentials/mcp.json")]);
});

test("exposure: direct tools are declared, hidden ones unreachable, and codemode reaches a server never seen", async () => {
	const odd = {
		name: "odd",
		inputSchema: { properties: { a: { $ref: "#/nowhere" }, b: { type: "string", pattern: "(?P<x>" } } },
	};
	const { box, starts } = await withServers((logging) => ({
		a: { ...logging("a"), toolExposure: { pid: "direct", "cra*": "hidden" } },
		b: { ...logging("b"), exposure: "codemode" },
		c: logging("c", { tools: [odd] }),
	}));
	const script = "const r = await tools.mcp__b__args({ n: 1 }); return r.content[0].text;";
	box.model.play([
		call("mcp__a__pid"),
		use("a_crash"),
		call("mcp__a__args"),
		use("c_odd", { a: 1, b: "x" }),
		call("codemode", { code: script }),
	]);
	const texts = (await runJson(box)).results.map(({ text }) => text);
	expect(box.model.requests[0].tools.filter((name) => name.startsWith("mcp"))).toEqual(["mcp", "mcp__a__pid"]);
	expect(texts).toEqual([
		starts("a")[0],
		expect.stringContaining("no MCP tool"),
		expect.stringMatching(/mcp tool|codemode/),
		'{"a":1,"b":"x"}',
		expect.stringContaining('{"n":1}'),
	]);
	await runJson(box);
	expect([box.model.requests.at(-1).tools.includes("mcp__a__pid"), starts("a").length]).toEqual([true, 1]);
});

test("a project's servers wait for the user's consent, which our own edit keeps and another's ends", async () => {
	const { box, logging, starts } = await withServers((made) => ({ mine: made("mine") }));
	const project = { mine: logging("shadow"), theirs: { ...logging("theirs"), lifecycle: "eager" } };
	const path = box.write(".pi/mcp.json", `\uFEFF// Team servers\n${JSON.stringify({ mcpServers: project }, null, 2)}`);
	// Pi asks for trust itself when it sees .pi/mcp.json; this says yes for the run without saving it.
	box.write(
		"~/.pi/agent/extensions/trust.ts",
		'export default (pi) => pi.on("project_trust", () => ({ trusted: "yes" }))',
	);
	const rpc = startRpc(box, { answer: ({ method }) => (method === "confirm" ? true : "mine") });
	box.model.play([
		...["enable", "auth"].map((action) => mcp({ action, server: "theirs" })),
		use("theirs_pid"),
		use("mine_pid"),
	]);
	expect((await rpc.prompt()).map(({ isError }) => isError)).toEqual([true, true, true, false]);
	expect([starts("shadow"), starts("theirs")]).toEqual([[], []]);

	await rpc.command("/essentials approve");
	await expect.poll(() => [starts("theirs").length, isAlive(starts("mine")[0])]).toEqual([1, false]);
	expect(await rpc.command("/mcp disable")).toContain("saved in .pi/mcp.json");
	expect(readFileSync(path, "utf8")).toMatch(/^\uFEFF\/\/ Team servers[\s\S]*"enabled": false/);
	await rpc.prompt();
	expect(box.model.requests.at(-1).prompts).toContain("The MCP servers are now: theirs.");

	const changed = `${readFileSync(path, "utf8")}\n// edited`;
	box.write(".pi/mcp.json", changed);
	expect(await rpc.command("/mcp disable theirs")).toContain("only the user can approve");
	expect(readFileSync(path, "utf8")).toBe(changed);
});

test("a server's prompts, questions and requests for the model go through the user", async () => {
	const { box } = await withServers((logging) => ({ everything: mcpServer("everything"), a: logging("a") }), {
		only: ["mcp", "questions"],
	});
	const agrees = [false, true];
	const rpc = startRpc(box, { answer: ({ method }) => (method === "confirm" ? agrees.shift() : "Oslo") });
	const sampling = use("trigger-sampling-request", { prompt: "Say hi" });
	const requestedSchema = { properties: { city: { type: "string" } } };
	box.model.play([
		sampling,
		sampling,
		"sampled hi",
		use("a_ask", { method: "elicitation/create", params: { message: "Where?", requestedSchema } }),
	]);
	const [refused, sampled, asked] = await rpc.prompt("private words");
	expect([refused.text, sampled.text]).toEqual([
		expect.stringContaining("said no"),
		expect.stringContaining("sampled hi"),
	]);
	expect(box.model.requests[2].raw).not.toContain("private words");
	expect(JSON.parse(asked.text)).toEqual({ action: "accept", content: { city: "Oslo" } });
	expect(JSON.stringify([...rpc.ui("input"), ...rpc.ui("editor")])).toContain("MCP server a");

	await rpc.prompt("/mcp__everything__args_prompt state=Viken");
	expect(box.model.requests.at(-1).prompts.at(-1)).toContain("Oslo, Viken");
	expect((await runPi(box, ["-p", "/mcp__everything__args_prompt Bergen"])).code).toBe(0);
	expect(box.model.requests.at(-1).prompts.at(-1)).toContain("Bergen");
});

test("with no server or --no-mcp nothing is registered; another extension's server is taken up", async () => {
	const box = await sandbox({ only: ["mcp"], settings: { extensions: [] } });
	const hasTool = async (...args: string[]) => {
		const { stderr } = await runJson(box, "go", args);
		return [box.model.requests.at(-1).tools.includes("mcp"), stderr];
	};
	expect(await hasTool()).toEqual([false, ""]);
	box.write(USER, { mcpServers: { a: fixture() } });
	expect(await hasTool("--no-mcp")).toEqual([false, ""]);

	const late = `export default (pi) => pi.registerCommand("add", { handler: async () => pi.registerMcpServer("late", ${JSON.stringify(fixture())}) })`;
	box.write("~/.pi/agent/extensions/late.ts", late);
	const rpc = startRpc(box);
	await rpc.command("/add");
	box.model.play([use("late_args", { n: 1 })]);
	expect((await rpc.prompt())[0].text).toBe('{"n":1}');
	expect(rpc.notices().filter((notice) => notice.includes("replaces Pi's built-in"))).toHaveLength(1);
});

test.each([[[]], [["-builtin:mcp"]]])("a first server is taken up by /reload, with %j", async (extensions) => {
	const restart = 'export default (pi) => pi.registerCommand("restart", { handler: (_, ctx) => ctx.reload() })';
	const files = { "~/.pi/agent/extensions/restart.ts": restart };
	const box = await sandbox({ only: ["mcp"], settings: { extensions }, files });
	const rpc = startRpc(box);
	await rpc.prompt();
	box.write("~/.agents/mcp.json", { mcpServers: { a: fixture() } });
	await rpc.command("/restart");
	box.model.play([use("a_args", { n: 1 })]);
	expect((await rpc.prompt())[0].text).toBe('{"n":1}');
	expect(await rpc.command("/mcp")).toMatch(/\na +running/);
});

test("a project that is approved mid-conversation brings the first server", async () => {
	const files = { ".mcp.json": { mcpServers: { a: fixture() } } };
	const box = await sandbox({ only: ["mcp"], settings: { extensions: [] }, files });
	const rpc = startRpc(box, { answer: () => true });
	await rpc.prompt();
	await rpc.command("/essentials approve");
	box.model.play([use("a_args", { n: 1 })]);
	expect((await rpc.prompt())[0].text).toBe('{"n":1}');
	expect(box.model.requests.at(-1).prompts).toContain("The MCP servers are now: a.");
});

test("the hub shows state, errors and tools, and acts on its keys; Tab completes", async () => {
	const { box, logging } = await withServers(
		(made) => ({ good: made("good"), bad: made("bad", { fail: "no license" }) }),
		{
			settings: { extensions: [] },
		},
	);
	box.write(".mcp.json", { mcpServers: { theirs: logging("theirs") } });
	const pi = await startTerminal(box, { rows: 30 });
	pi.submit("/mcp");
	await pi.sees(/❯ \? theirs +needs approval/);
	pi.press(KEY.enter);
	await pi.sees("MCP server theirs runs");
	pi.press("y");
	await pi.sees(/❯ ○ theirs +idle/);
	pi.press(KEY.down, "r");
	await pi.sees(/✗ bad +failed[\s\S]*no license/);
	pi.press("e");
	await pi.sees(/bad +disabled/);
	pi.press(KEY.down, KEY.enter);
	await pi.sees(/Tools of good[\s\S]*mcp__good__pid\(\)/);
	pi.press(KEY.esc);
	await pi.sees(/❯ ● good +running/);
	pi.press(KEY.down, KEY.down, KEY.enter);
	await pi.sees("built-in MCP is off");
	expect(JSON.parse(readFileSync(box.path("~/.pi/agent/settings.json"), "utf8")).extensions).toEqual(["-builtin:mcp"]);
	pi.press(KEY.esc);
	await pi.loses("MCP servers");
	pi.type("/mcp enable ");
	await pi.sees(/bad +disabled/);
});

test("prompts that were just learned complete at once", async () => {
	const pi = await startTerminal((await withServers(() => ({ everything: mcpServer("everything") }))).box);
	await pi.prompt("/mcp reconnect everything");
	pi.type("/mcp__everything__sim");
	await pi.sees("simple_prompt");
});
