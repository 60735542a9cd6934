import { execFileSync, spawn } from "node:child_process";
import { existsSync, globSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, onTestFinished, test } from "vitest";
import { createTour, MANUAL, PROMPT } from "../../demo/tour.ts";
import { copyCheckout, pack } from "../harness/pack.ts";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { readForm } from "../questions/support.ts";
import { call, loopback, ROOT, runPi, startRpc } from "../support.ts";
import { makePdf } from "../web/pdf/make-pdf.ts";

async function tour(options?) {
	const box = await createTour(options);
	onTestFinished(box.close);
	return box;
}

const pickRedis = ({ options }) => options.find((option) => option.includes("Redis"));

async function expectWholeTour(box) {
	const rpc = startRpc(box, { answer: pickRedis });
	const results = await rpc.prompt(PROMPT);
	const said = (tool) => results.flatMap(({ name, text }) => (name === tool ? text : [])).join("\n");
	expect(results.filter(({ isError }) => isError)).toEqual([]);
	expect(said("mcp")).toMatch(/mcp__everything__get_sum.*The sum of 19 and 23 is 42/s);
	expect(said("web_search")).toContain(`${box.site.url}/docs/tui`);
	const blocks = MANUAL.match(/^```\w+\n.*?^```/gms);
	expect(blocks.length).toBeGreaterThan(1);
	for (const block of blocks) expect(said("web_fetch")).toContain(block);
	expect(said("subagent")).toMatch(/calls loadPrices.*Check passed.*Check passed.*Applied the work/s);
	expect(readFileSync(box.path("prices.ts"), "utf8")).toContain("coffee");
	expect(readFileSync(box.path("server.ts"), "utf8")).toContain("PORT");
	expect(said("ask_user_question")).toContain("Redis");
	const panel = rpc.ui("setWidget").filter(({ widgetKey }) => widgetKey === "essentials-todos");
	expect(panel.at(-2).widgetLines[0]).toContain("5/5");
	expect(panel.at(-1).widgetLines).toBeUndefined();
	expect(rpc.notices()).toEqual([]);
	expect(rpc.output.stderr).toBe("");
}

/** PDFs are read in a thread, which finds its files and its library by itself. */
async function expectPdf(box) {
	box.site.server.removeAllListeners("request").on("request", (_, response) => response.end(makePdf(["In a PDF"])));
	box.model.play([{ name: "web_fetch", args: { url: `${box.site.url}/a.pdf` } }]);
	const [result] = await startRpc(box).prompt();
	expect(result.text).toContain("In a PDF");
}

/** The tour in a home with nothing installed, where npm still has the developer's registry and cache. */
function emptyTour() {
	const npmSettings = Object.entries(process.env).filter(([name]) =>
		/^(npm_config_(registry|cache|cafile)|\w+_proxy|node_extra_ca_certs)$/i.test(name),
	);
	const env = {
		npm_config_userconfig: join(homedir(), ".npmrc"),
		npm_config_cache: join(homedir(), ".npm"),
		...Object.fromEntries(npmSettings),
	};
	return tour({ settings: { packages: [] }, env });
}

async function install(box, source) {
	const { code, stderr } = await runPi({ ...box, env: { ...box.env, PI_OFFLINE: "" } }, ["install", source]);
	expect(code, stderr).toBe(0);
}

test("installed from a tarball, one conversation uses all five", { timeout: 300_000 }, async () => {
	const box = await emptyTour();
	await install(box, `npm:pi-essentials@file:${pack(box.path("~/packed"))}`);
	expect(existsSync(box.path("~/packed/dist"))).toBe(false);
	expect(existsSync(join(box.agentDir, "npm/node_modules/pi-essentials/dist/bundle.cjs"))).toBe(true);
	await expectWholeTour(box);
	await expectPdf(box);
});

test("installed from git, one conversation uses all five", { timeout: 300_000 }, async () => {
	const box = await emptyTour();
	const repository = box.path("~/served/owner/pi-essentials.git");
	const git = (cwd, ...args) => execFileSync("git", args, { cwd, env: box.env, encoding: "utf8" });
	copyCheckout(repository);
	git(repository, "init", "-q");
	git(repository, "add", "-A");
	git(repository, "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-qm", "All");
	const { server, port } = await loopback(() => {});
	// One `git daemon` for each connection, so that no port has to be guessed.
	server.removeAllListeners("connection").on("connection", (socket) => {
		const daemon = spawn("git", ["daemon", "--inetd", "--export-all", `--base-path=${box.path("~/served")}`]);
		socket.pipe(daemon.stdin);
		daemon.stdout.pipe(socket);
	});
	await install(box, `git:git://127.0.0.1:${port}/owner/pi-essentials.git`);
	await expectWholeTour(box);
	await expectPdf(box);
});

test("a clone whose libraries were never installed says what to run, and where", async () => {
	const box = await tour({ settings: { packages: ["./copy"] } });
	const copy = join(box.agentDir, "copy");
	copyCheckout(copy);
	const { stderr } = await runPi(box, ["-p", "go"]);
	expect(stderr).toContain(`is not installed. Run "npm ci" in ${copy}`);
});

test("after an update, /reload runs the new code, and until then the old code stays whole", async () => {
	const reloader = `export default (pi) => pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });`;
	const box = await tour({
		settings: { packages: ["./copy"] },
		files: { "~/.pi/agent/extensions/again.ts": reloader },
	});
	const copy = join(box.agentDir, "copy");
	copyCheckout(copy);
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"), "junction");
	execFileSync(process.execPath, [join(copy, "scripts/build.ts")]);
	box.model.play([]);
	await runPi(box, ["-p", "Hello"]);
	// Damaged compiled code is made anew.
	const [compiled] = globSync("dist/*.cache", { cwd: copy }).map((name) => join(copy, name));
	writeFileSync(compiled, "");
	const rpc = startRpc(box);
	expect(await rpc.command("/todos")).toContain("No todos");
	await rpc.prompt();
	expect(readFileSync(compiled).length).toBeGreaterThan(0);
	// The length stays, so V8 alone would take the old compiled code for it.
	const bundle = join(copy, "dist/bundle.cjs");
	writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("No todos", "Updated!"));
	expect(await rpc.command("/todos")).toContain("No todos");
	await rpc.command("/again");
	expect(await rpc.command("/todos")).toContain("Updated");
});

test("each request starts with the bytes of the one before, so the provider's cache holds", async () => {
	const box = await tour();
	await expectWholeTour(box);
	const requests = box.model.requests.filter(({ tools }) => tools.includes("todo"));
	const prefixes = requests.map(({ body }) => JSON.stringify([body.tools, ...body.messages]).slice(0, -1));
	expect(prefixes.length).toBeGreaterThan(10);
	for (const [at, prefix] of prefixes.slice(1).entries())
		expect(prefix.slice(0, prefixes[at].length)).toBe(prefixes[at]);
});

test("tools, system prompt and skill add at most 1,500 tokens", async () => {
	const [ours, bare] = await Promise.all(
		[{}, { packages: [] }].map(async (settings) => {
			const box = await tour({ settings });
			box.model.play([]);
			await startRpc(box).prompt();
			const [{ system, body }] = box.model.requests;
			// Paths differ from run to run; count the ones of a usual install.
			const usual = system
				.replaceAll(box.home, "/home/user")
				.replace(`${ROOT}/skills`, "/home/user/.pi/agent/npm/node_modules/pi-essentials/skills");
			return countTokens(usual) + countTokens(JSON.stringify(body.tools));
		}),
	);
	expect(ours - bare).toBeGreaterThan(700);
	expect(ours - bare).toBeLessThanOrEqual(1500);
});

test("every tool works when all are called at once, first thing, on a cold cache", async () => {
	const box = await tour({ env: { JITI_FS_CACHE: "false" } });
	const calls = [
		call("mcp", { action: "call", server: "everything", tool: "echo", args: { message: "hi" } }),
		call("web_search", { query: "pi" }),
		call("web_fetch", { url: `${box.site.url}/docs/tui` }),
		call("subagent", { agent: "scout", task: "Say hello" }),
		call("todo", { action: "create", content: "One" }),
		call("ask_user_question", { question: "Which?", options: ["Memory", "Redis"] }),
	];
	box.model.play([calls]);
	const results = await startRpc(box, { answer: pickRedis }).prompt();
	expect(results.filter(({ isError }) => isError)).toEqual([]);
	expect(results.map(({ name }) => name).sort()).toEqual(calls.map(({ name }) => name).sort());
});

test("in the terminal, the tour shows its plan and ends on the person's answer", async () => {
	const pi = await startTerminal(await tour(), { columns: 100, rows: 36 });
	pi.submit(PROMPT);
	expect(await pi.sees("Shared, one more service to run")).toMatch(/Todos.*4\/5/);
	readForm();
	pi.press(KEY.down, KEY.enter);
	expect(await pi.sees("That was all five")).toMatch(/The form told me: .*Redis/);
	await pi.loses(/── (Todos|Subagents|Web)|MCP:/);
});

test("features that are off register nothing", async () => {
	const box = await tour({ config: { mcp: false, web: false, subagents: false, todos: false, questions: false } });
	const rpc = startRpc(box);
	await rpc.prompt();
	expect(box.model.requests[0].tools).toEqual(["read", "bash", "edit", "write"]);
	const { commands } = (await rpc.send({ type: "get_commands" })).data;
	const ours = commands.filter(({ source, sourceInfo }) => source === "extension" && sourceInfo.path.startsWith(ROOT));
	expect(ours.map(({ name }) => name)).toEqual(["essentials"]);
});
