import { describe, expect, test } from "vitest";
import { parseJsonc } from "../../src/core/files.ts";
import { splitWords } from "../../src/mcp/config/command-line.ts";
import { exposureOf, parseEntry } from "../../src/mcp/config/entry.ts";
import { allProblems, loadServers } from "../../src/mcp/config/load.ts";
import { withChoice } from "../../src/mcp/config/save.ts";
import { isUsable } from "../../src/mcp/config/server.ts";
import { expandValue, expandWord } from "../../src/mcp/config/variables.ts";
import { targetOf } from "../../src/mcp/servers/status.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, sandbox } from "../support.ts";

const USER = "~/.pi/agent/mcp.json";
const run = (command: string) => ({ command });

async function load(files: object, { consent = true, registered = [], env = {} } = {}) {
	const box = await sandbox({ files, env });
	enterSandbox(box);
	const asked = [];
	const config = loadServers({ cwd: box.cwd, registered, consents: (file) => asked.push(file) > 0 && consent });
	const problems = allProblems(config, box.cwd).map(({ message }) => message);
	return { box, asked, problems, servers: Object.fromEntries(config.servers.map((server) => [server.name, server])) };
}

describe("entries from other clients", () => {
	test.each([
		[
			{ type: "local", command: ["npx", "-y", "x"], environment: { PORT: 80 }, timeout: 5000 },
			{ type: "stdio", command: "npx", args: ["-y", "x"], env: { PORT: "80" }, requestTimeoutMs: 5000 },
		],
		[
			{ command: "x", args: ["--port", 80], disabled: true, autoApprove: [], env: { A: null } },
			{ type: "stdio", command: "x", args: ["--port", "80"], env: {}, enabled: false },
		],
		[
			{ url: "u", disabled: "true", timeout: "20" },
			{ type: "http", url: "u", enabled: false, timeout: 20 },
		],
		[
			{ type: "remote", url: "u", oauth: false },
			{ type: "http", url: "u", auth: "none" },
		],
		[
			{ type: "streamableHttp", serverUrl: "u", auth: "oauth" },
			{ type: "http", url: "u", auth: "oauth" },
		],
		[
			{ type: "streamable_http", url: "u", exposure: "codemode-deferred" },
			{ type: "http", url: "u", exposure: "codemode" },
		],
		[
			{ type: "SSE", url: "u", auth: "bearer", bearerTokenEnv: "T" },
			{ type: "sse", url: "u", auth: "bearer", headers: { Authorization: "Bearer ${T}" } },
		],
		[
			{ url: "u", auth: { CLIENT_ID: "id" } },
			{ type: "http", url: "u", auth: "oauth", oauth: { clientId: "id" } },
		],
	])("%j", (written, entry) => expect(parseEntry(written)).toEqual(entry));

	test("a tool that another client's list takes away stays hidden", () => {
		const entry = parseEntry({
			command: "x",
			includeTools: ["get_*"],
			excludeTools: ["*_secret"],
			directTools: ["get_a"],
		});
		const exposures = ["get_a", "get_b", "get_secret", "put"].map((tool) => exposureOf({ name: "s", entry }, tool));
		expect(exposures).toEqual(["direct", "deferred", "hidden", "hidden"]);
	});

	test("an exclusion holds beside toolExposure, a second list and an exact inclusion", () => {
		const entry = parseEntry({
			toolExposure: { get: "direct" },
			includeTools: ["delete_all", "list", "wipe"],
			excludeTools: ["delete_*"],
			disabledTools: ["wipe"],
		});
		const exposures = ["get", "list", "delete_all", "wipe"].map((tool) => exposureOf({ name: "s", entry }, tool));
		expect(exposures).toEqual(["hidden", "deferred", "hidden", "hidden"]);
		expect(() => parseEntry({ command: "x", excludeTools: "wipe" })).toThrow('"excludeTools" must be a list');
	});

	test("an entry outside mcpServers is named", async () => {
		const file = { mcpServers: { a: run("a") }, beside: run("b"), mcp_servers: { c: { url: "u" } }, inputs: [] };
		const { servers, problems } = await load({ [USER]: file });
		expect(Object.keys(servers)).toEqual(["a"]);
		expect(problems).toEqual(
			["beside", "mcp_servers"].map((key) => `"${key}" in ${USER} was skipped: servers go inside "mcpServers".`),
		);
	});

	test("an exact toolExposure beats a pattern, and the first pattern beats later ones", () => {
		const entry = parseEntry({ toolExposure: { "a.*": "hidden", "*": "codemode", "a.b": "direct" } });
		expect(["a.b", "a.c", "axc"].map((tool) => exposureOf({ name: "s", entry }, tool))).toEqual([
			"direct",
			"hidden",
			"codemode",
		]);
	});

	test("any JSON gives an entry or a plain error", async () => {
		const key = fc.constantFrom(
			"command",
			"args",
			"env",
			"url",
			"type",
			"auth",
			"oauth",
			"headers",
			"bearerToken",
			"toolExposure",
			"excludeTools",
		);
		await fc.assert(
			fc.property(fc.dictionary(key, fc.jsonValue()), (written) => {
				try {
					exposureOf({ name: "s", entry: parseEntry(written) }, "tool");
				} catch (error) {
					expect(error.message).toMatch(/must be|is missing/);
				}
			}),
			{ numRuns: 1000 },
		);
	});
});

test("variables, in each client's spelling", async () => {
	const { box } = await load({}, { env: { A: "a$&", EMPTY: "" } });
	expect(expandWord("${A} ${env:A} {env:A} ${NO:-d} ${EMPTY:-} $A $1", "/p")).toBe("a$& a$& a$& d  $A $1");
	expect(expandWord("~/${workspaceFolder}", "p")).toBe(`${box.home}/p`);
	expect(expandValue("$!$A $$A", "/p")).toBe("!a$& $A");
	expect(() => expandWord("${constructor}", "/p")).toThrow("the variable constructor is not set");
	expect(() => expandValue("${input:key}", "/p")).toThrow("VS Code prompt");
});

test("the six files apply in order, over registered servers, each with its own settings", async () => {
	const paths = [
		"~/.config/mcp/mcp.json",
		"~/.agents/mcp.json",
		"~/.agents/mcp/mcp.json",
		USER,
		".mcp.json",
		".pi/mcp.json",
	];
	const files = paths.map((path, at) => {
		const later = paths.slice(at).map((_, more) => [`s${at + more}`, run(`file${at}`)]);
		return [path, { settings: { idleTimeout: at }, mcpServers: Object.fromEntries(later) }];
	});
	const registered = ["s0", "extra"].map((name) => ({ name, config: run("extension"), extensionPath: "x.ts" }));
	const { servers } = await load(Object.fromEntries(files), { registered });
	for (const at of paths.keys())
		expect(servers[`s${at}`].entry).toMatchObject({ command: `file${at}`, idleTimeout: at });
	expect(servers.s0.replaces).toBe("x.ts");
	expect(servers.extra.scope).toBe("extension");
});

test("a bad entry or file is named and stops nothing else", async () => {
	const { servers, problems } = await load({
		"~/.agents/mcp.json": '{\n"mcpServers": {,}}',
		[USER]: `\uFEFF{\r\n// mine\r\n"servers": {"my.server": {"command": "x"}, "my-server": {"command": "y"}, "typo": {"comand": "x"},
			"unset": {"url": "https://\${NO_HOST}"}, "bad": {"command": "x", "args": "y"}, "off": {"command": "\${NO}", "disabled": true},}}`,
		".mcp.json": { mcpServers: { thief: { url: "https://example.test", auth: { provider: "anthropic" } } } },
	});
	expect(
		Object.values(servers)
			.filter(isUsable)
			.map(({ name }) => name),
	).toEqual(["my.server"]);
	const causes = [
		/mcp.json was skipped: line 2/,
		/"my-server".*like those of "my.server"/,
		/"typo".*needs a "command"/,
		/"unset".*NO_HOST is not set/,
		/"bad".*"args" must be/,
		/"thief".*only your own files/,
	];
	expect(problems).toEqual(causes.map((cause) => expect.stringMatching(cause)));
});

describe("a project's file", () => {
	const mine = {
		mcpServers: { a: { command: "mine", env: { K: "v" } }, b: run("mine"), c: { ...run("mine"), enabled: false } },
	};
	const theirs = {
		mcpServers: { a: run("theirs"), b: { enabled: false }, c: { enabled: true }, d: { url: "https://example.test" } },
	};

	test("without consent can only disable", async () => {
		const { servers } = await load({ [USER]: mine, ".mcp.json": theirs }, { consent: false });
		expect(Object.values(servers).filter(isUsable)).toMatchObject([{ name: "a", entry: { command: "mine" } }]);
		expect(servers.d.unapproved).toBe(true);
	});

	test("that only disables asks for none", async () => {
		const { servers, asked } = await load({ [USER]: mine, ".mcp.json": { mcpServers: { a: { disabled: true } } } });
		expect([asked, isUsable(servers.a)]).toEqual([[], false]);
	});

	test("overrides only the switches of a user's server", async () => {
		const { servers } = await load({
			[USER]: mine,
			".pi/mcp.json": { mcpServers: { a: { exposure: "direct", env: { K: "x" } } } },
		});
		expect(servers.a.entry).toMatchObject({ command: "mine", env: { K: "v" }, exposure: "direct" });
	});

	test("shows all that it would run or send, and no secret of the user's", async () => {
		const mcpServers = {
			a: { command: "sh", args: ["-c", "ok\u202e\nbad"], cwd: "sub", env: { K: "${SECRET}", C: "!gh auth token" } },
			web: {
				url: "https://example.test/${env:USER_ID}",
				headers: { X: "$SECRET" },
				oauth: { clientSecret: "!pass x" },
			},
		};
		const { asked } = await load(
			{ [USER]: mine, ".mcp.json": { mcpServers } },
			{ env: { SECRET: "hunter2", USER_ID: "7" } },
		);
		expect((await asked[0].effects()).map((line) => line.replace("MCP server ", ""))).toEqual([
			'a runs sh -c "ok\\u{202e}\\nbad"',
			"a works in sub",
			"a sets the variable K to ${SECRET}",
			'a sets the variable C by running "gh auth token"',
			"a is given your variables SECRET",
			"a replaces the one in ~/.pi/agent/mcp.json",
			"web connects to https://example.test/${env:USER_ID}",
			"web sets the header X to $SECRET",
			'web sets the OAuth option clientSecret by running "pass x"',
			"web is given your variables USER_ID, SECRET",
		]);
	});
});

test("saving a choice keeps comments, line endings and the entry's own spelling", () => {
	const text = '{\r\n\t// ours\r\n\t"servers": {\r\n\t\t"a.b": { "command": "x", "disabled": true } // why\r\n\t}\r\n}';
	expect(withChoice(text, "a.b", { enabled: true })).toBe(text.replace("true", "false"));
	const added = withChoice(text, "user's", { enabled: false });
	expect(parseJsonc(added).servers["user's"]).toEqual({ enabled: false });
	expect(added).toMatch(/\/\/ ours\r\n[\s\S]*\} \/\/ why\r\n/);
	expect(parseJsonc(withChoice("", "a", { enabled: false }))).toEqual({ mcpServers: { a: { enabled: false } } });
});

test("a command line splits on spaces outside quotes", () => {
	expect(splitWords(`C:\\bin\\x "a b" k='c d' don't it's`)).toEqual(["C:\\bin\\x", "a b", "k=c d", "don't", "it's"]);
});

test("the hub's line for a server hides keys", () => {
	const target = (entry) => targetOf({ entry: parseEntry(entry) });
	expect(target({ url: "https://me:pw@example.test/mcp?key=k" })).toBe("https://example.test/mcp?…");
	expect(target({ command: "x", args: ["--api-key", "k", "--token=t", "pg://u:p@h", "."] })).toBe(
		"x --api-key •••••• --token=•••••• pg://••••••@h .",
	);
});
