import { execSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseJsonc } from "../../src/core/files.ts";
import { exposureOf, parseEntry, writtenForm } from "../../src/mcp/config/entry.ts";
import { loadServers } from "../../src/mcp/config/load.ts";
import { findOffers } from "../../src/mcp/import/offers.ts";
import { enterSandbox, KEY, startTerminal } from "../harness/terminal.ts";
import { call, sandbox, startRpc } from "../support.ts";
import { fixture } from "./servers.ts";
import { USER, use } from "./support.ts";

const APP = process.platform === "darwin" ? "~/Library/Application Support" : "~/.config";
const DESKTOP = `${APP}/Claude/claude_desktop_config.json`;
const AGENT = "---\nname: helper\ndescription: Helps: a lot\ntools: Read, Grep\n---\nHelp.\n";
const run = (...args: string[]) => ({ command: "npx", args });

/** `files` may be a function of the sandbox. */
async function find(files) {
	const box = await sandbox({ env: { XDG_CONFIG_HOME: "", CLAUDE_CONFIG_DIR: "", CODEX_HOME: "" } });
	for (const [name, content] of Object.entries(typeof files === "function" ? files(box) : files))
		box.write(name, content);
	enterSandbox(box);
	const found = findOffers(box.cwd, loadServers({ cwd: box.cwd }).servers);
	const servers = found.offers.filter(({ server }) => server);
	const written = Object.fromEntries(servers.map(({ name, server }) => [name, writtenForm(server.entry)]));
	return { box, ...found, written };
}

describe("each client's servers become entries that mean the same", () => {
	test("Claude Code", async () => {
		const { written, offers } = await find((box) => ({
			"~/.claude.json": {
				history: "x".repeat(6_000_000),
				mcpServers: {
					a: { type: "stdio", ...run("a"), env: { P: "!pa$word", K: "${KEY:-d}" }, timeout: 600_000 },
					off: { type: "sse", url: "https://off.test/sse" },
				},
				projects: { [box.cwd]: { mcpServers: { local: run("local") }, disabledMcpServers: ["off"] }, "/gone": {} },
			},
			"~/.claude/settings.json": { permissions: { deny: ["mcp__a__wipe", "Bash"], ask: ["mcp__local"] } },
		}));
		expect(written).toEqual({
			a: { ...run("a"), env: { P: "$!pa$$word", K: "${KEY:-d}" }, timeout: 600, excludeTools: ["wipe"] },
			off: { type: "sse", url: "https://off.test/sse", enabled: false },
			local: { ...run("local"), approveTools: ["*"] },
		});
		expect(offers.map(({ cautions }) => cautions.join())).toEqual(["", "", expect.stringMatching(/yours in every/)]);
	});

	test("Claude Desktop, Cursor, VS Code and Windsurf", async () => {
		const { written, box } = await find({
			[DESKTOP]: { mcpServers: { desk: { ...run("A:${AUTH}"), env: { AUTH: "${x}" } } } },
			"~/.cursor/mcp.json": { mcpServers: { cur: { url: "https://c.test", headers: { K: "${env:K} $5" } } } },
			"~/.cursor/cli-config.json": { permissions: { deny: ["Mcp(cur:wipe)"] } },
			".vscode/mcp.json":
				'\uFEFF{ // mine\r\n"servers": {"code": {"command": "./run", "args": ["${workspaceFolder}/x", "${input:api-key}"]},},}',
			"~/.codeium/windsurf/mcp_config.json": {
				mcpServers: { wind: { serverUrl: "https://w.test", disabledTools: ["x"] } },
			},
		});
		expect(written).toEqual({
			desk: { ...run("A:$${AUTH}"), env: { AUTH: "$${x}" } },
			cur: { url: "https://c.test", headers: { K: "${K} $$5" }, excludeTools: ["wipe"] },
			code: { command: "./run", args: [`${box.cwd}/x`, "${API_KEY}"], cwd: box.cwd },
			wind: { url: "https://w.test", excludeTools: ["x"] },
		});
	});

	test("Codex", async () => {
		const { written } = await find({
			"~/.codex/config.toml": `model = "x"
				[mcp_servers.a]
				command = "npx"
				env = { P = "$5" }
				env_vars = ["TOKEN"]
				tool_timeout_sec = 90
				enabled_tools = ["get", "merge"]
				disabled_tools = ["get"]
				[mcp_servers.a.tools.merge]
				approval_mode = "prompt"
				[mcp_servers."b.c"]
				url = "https://b.test"
				bearer_token_env_var = "B"
				http_headers = { X = "!x" }
				env_http_headers = { Y = "Y" }
				scopes = ["read"]
				oauth.client_id = "id"
				enabled = false`,
		});
		expect(written).toEqual({
			a: {
				command: "npx",
				env: { TOKEN: "${TOKEN:-}", P: "$$5" },
				inheritEnv: false,
				timeout: 90,
				includeTools: ["get", "merge"],
				excludeTools: ["get"],
				approveTools: ["merge"],
			},
			"b.c": {
				url: "https://b.test",
				headers: { X: "$!x", Y: "${Y:-}", Authorization: "Bearer ${B}" },
				oauth: { clientId: "id", scope: "read" },
				enabled: false,
			},
		});
	});

	test("Gemini", async () => {
		const { written } = await find({
			"~/.gemini/settings.json": {
				mcp: { excluded: ["sse"] },
				mcpServers: {
					a: { ...run("$DIR"), env: { P: "pa$word" }, timeout: 3000, trust: true, includeTools: ["get", "put"] },
					sse: { url: "https://g.test/sse" },
					http: { httpUrl: "https://g.test/mcp" },
				},
			},
			"~/.gemini/mcp-server-enablement.json": { http: { enabled: false } },
			"~/.gemini/policies/mine.toml": '[[rule]]\nmcpName = "a"\ntoolName = "put"\ndecision = "ask_user"',
		});
		expect(written).toEqual({
			a: { ...run("${DIR}"), env: { P: "pa$$word" }, timeout: 3, includeTools: ["get", "put"], approveTools: ["put"] },
			sse: { url: "https://g.test/sse", type: "sse", enabled: false },
			http: { url: "https://g.test/mcp", enabled: false },
		});
	});

	test("OpenCode, in both layouts", async () => {
		const { written } = await find({
			"~/.config/opencode/opencode.json": {
				mcp: { a: { type: "local", command: ["npx", "a"], environment: { K: "{env:K}", T: "it's {file:./key}" } } },
				tools: { "a_delete*": false },
			},
			"~/.config/opencode/key": "from the file\n",
			"opencode.jsonc": {
				mcp: { servers: { b: { type: "remote", url: "https://o.test", oauth: false, timeout: 2000 } } },
			},
		});
		expect(written).toEqual({
			a: { ...run("a"), env: { K: "${K}", T: expect.stringMatching(/^!/) }, excludeTools: ["delete*"] },
			b: { url: "https://o.test", auth: false, timeout: 2 },
		});
		expect(execSync(written.a.env.T.slice(1), { encoding: "utf8" })).toBe("it's from the file");
	});
});

test("twins merge with all their restrictions, a taken name is kept, and what Pi has is left out", async () => {
	const { written, known, offers } = await find({
		[USER]: { mcpServers: { mine: run("mine"), github: run("ours") } },
		[DESKTOP]: { mcpServers: { again: run("mine"), twin: { ...run("t"), disabledTools: ["a"] } } },
		"~/.cursor/mcp.json": {
			mcpServers: { t: { ...run("t"), excludeTools: ["t_b"] }, github: { ...run("x"), excludeTools: ["github_wipe"] } },
		},
	});
	const hides = (name, tool) => exposureOf({ name, entry: parseEntry(written[name]) }, tool) === "hidden";
	expect([Object.keys(written), known]).toEqual([["twin", "github-cursor"], 1]);
	expect([hides("twin", "a"), hides("twin", "b"), hides("github-cursor", "wipe")]).toEqual([true, true, true]);
	expect(offers[1].cautions).toEqual(["is renamed, as another server is called github"]);
});

test("a project's .mcp.json stays the project's, and gains only Claude Code's restrictions", async () => {
	const { written } = await find({
		".mcp.json": { mcpServers: { a: run("a"), b: run("b") } },
		".claude/settings.local.json": { permissions: { deny: ["mcp__a__wipe"] } },
	});
	expect(written).toEqual({ a: { excludeTools: ["wipe"] } });
});

test("what cannot be kept is left out by name, and stops nothing else", async () => {
	const { written, skipped } = await find({
		"~/.claude.json": { mcpServers: { a: run("a") } },
		"~/.claude/settings.json": "{ oops",
		"~/.codex/config.toml": 'key = "sk-secret\n',
		[`${APP}/Code/User/mcp.json`]: { servers: { boxed: { ...run("b"), sandboxEnabled: true }, fine: run("c") } },
	});
	expect(Object.keys(written)).toEqual(["fine"]);
	const causes = [
		/settings.json cannot be read/,
		/^a of Claude Code.*may restrict it/,
		/^boxed.*sandboxEnabled/,
		/toml.*line 1/,
	];
	expect(skipped).toEqual(causes.map((cause) => expect.stringMatching(cause)));
	expect(skipped.join()).not.toContain("sk-secret");
});

test("a Google sign-in is left out by name, and a slow start keeps its time", async () => {
	const { written, skipped } = await find({
		"~/.gemini/settings.json": { mcpServers: { g: { url: "https://a.test", authProviderType: "google_credentials" } } },
		"~/.codex/config.toml": '[mcp_servers.slow]\ncommand = "x"\nstartup_timeout_sec = 180\n',
	});
	expect([written.slow.timeout, skipped]).toEqual([180, [expect.stringMatching(/^g of Gemini.*authProviderType/)]]);
});

test("limits that Pi's own entry lacks are named", async () => {
	const { written, skipped } = await find({
		[USER]: { mcpServers: { mine: run("a"), kept: { ...run("b"), excludeTools: ["x"] } } },
		[DESKTOP]: { mcpServers: { a: { ...run("a"), excludeTools: ["x"] }, b: { ...run("b"), excludeTools: ["x"] } } },
	});
	const named = "the limits on a in Claude Desktop (does not offer x), which your own mine lacks";
	expect([written, skipped]).toEqual([{}, [named]]);
});

test("secrets are masked, but cannot mask a command", async () => {
	const mcpServers = {
		a: { ...run("--api-key", "SECRET1", "--header", "Authorization: Bearer SECRET2"), env: { TOKEN: "SECRET3" } },
		b: {
			url: "https://u:SECRET4@b.test/s/SECRET5aa11bb22cc33dd44ee55/mcp?a=1&key=SECRET6",
			headers: { "X-Api-Key": "SECRET7" },
		},
		c: { command: "sh", args: ["-c", "TOKEN=SECRET8 first; second"], env: { DB: "pg://u:SECRET9@h" } },
	};
	const shown = (await find({ [DESKTOP]: { mcpServers } })).offers.flatMap(({ effects }) => effects).join("\n");
	expect(shown).not.toContain("SECRET");
	expect(shown).toContain('runs sh -c "TOKEN=•••••• first; second"');
});

test.each([[[]], [["-builtin:mcp"]]])(
	"over RPC with %j, it ends with servers and agents usable",
	async (extensions) => {
		const files = {
			[USER]: "// mine\n",
			[DESKTOP]: {
				mcpServers: { a: { ...fixture({}, "${x}"), env: { P: "!pa$word" } }, bad: fixture({ fail: "no license" }) },
			},
			".cursor/mcp.json": { mcpServers: { theirs: fixture({ theirs: true }) } },
			"~/.claude/agents/team/helper.md": AGENT,
		};
		const box = await sandbox({ only: ["mcp"], settings: { extensions }, files });
		const before = statSync(box.path(DESKTOP)).mtimeMs;
		const rpc = startRpc(box, { answer: ({ options }) => options[0] });
		await rpc.waitFor(({ message }) => message?.includes?.("have 3 MCP servers and 1 agent"));
		expect(await rpc.command("/essentials import")).toMatch(
			/Added 2 servers.*\na: \d+ tools\n.*no license.*Copied 1 agent/s,
		);
		expect(rpc.ui("select")[0].title).toMatch(/\[ \] theirs.*\n.*would become yours in every project/);

		box.model.play([use("a_launch")]);
		expect(JSON.parse((await rpc.prompt())[0].text)).toMatchObject({ argv: ["${x}"], env: { P: "!pa$word" } });
		expect(await rpc.command("/mcp")).toMatch(/\na +running/);
		const read = (name: string) => readFileSync(box.path(name), "utf8");
		expect(read(USER)).toMatch(/^\/\/ mine\n/);
		expect(Object.keys(parseJsonc(read(USER)).mcpServers)).toEqual(["a", "bad"]);
		expect([statSync(box.path(USER)).mode & 0o777, statSync(box.path(DESKTOP)).mtimeMs]).toEqual([0o600, before]);
		expect(read("~/.pi/agent/agents/team/helper.md")).toBe(AGENT);
		expect(JSON.parse(read("~/.pi/agent/settings.json")).extensions).toEqual(["-builtin:mcp"]);
		expect(rpc.ui("confirm")).toEqual([]);
		expect(JSON.parse(read("~/.pi/agent/pi-essentials/mcp.json")).told).toContain("import");
	},
);

test("in the terminal, a list is ticked and VS Code's prompt is asked", async () => {
	const servers = { one: fixture({ one: 1 }), two: { ...fixture(), env: { K: "${input:key}" } } };
	const files = { [`${APP}/Code/User/mcp.json`]: { inputs: [{ id: "key", description: "Your key" }], servers } };
	const box = await sandbox({ only: ["mcp"], files });
	const pi = await startTerminal(box, { rows: 30 });
	pi.submit("/essentials import");
	await pi.sees(/Servers of VS Code\s+❯ \[x\] one/);
	pi.press(" ");
	await pi.sees("1 of 2");
	pi.press(KEY.enter);
	await pi.sees("two needs: Your key");
	pi.submit('a$b"');
	await pi.sees(/two: \d+ tools/);
	expect(JSON.parse(readFileSync(box.path(USER), "utf8"))).toEqual({
		mcpServers: { two: { ...fixture(), env: { K: 'a$$b"' } } },
	});
});

test("an imported agent can be delegated to at once", async () => {
	const box = await sandbox({ only: ["mcp", "subagents"], files: { "~/.claude/agents/team/helper.md": AGENT } });
	const rpc = startRpc(box, { answer: ({ options }) => options?.[0] ?? true });
	await rpc.command("/essentials import");
	box.model.play([call("subagent", { agent: "helper", task: "Say hi." }), "Hi."]);
	expect((await rpc.prompt())[0]).toMatchObject({ isError: false, text: expect.stringContaining("Hi.") });
});
