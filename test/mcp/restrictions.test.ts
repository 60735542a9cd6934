import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fitsPattern } from "../../src/core/wildcards.ts";
import { exposureOf, parseEntry } from "../../src/mcp/config/entry.ts";
import { loadServers } from "../../src/mcp/config/load.ts";
import { addUp, keepsAll, needsApproval } from "../../src/mcp/config/restrictions.ts";
import { isUsable } from "../../src/mcp/config/server.ts";
import { escapeValue, escapeWord, expandValue, expandWord } from "../../src/mcp/config/variables.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, sandbox } from "../support.ts";

const USER = "~/.pi/agent/mcp.json";
const TOOLS = ["get_repo", "merge_pr", "delete_repo"];
const github = (written: object) => ({ name: "github", entry: parseEntry({ command: "x", ...written }) });
const offered = (server) => TOOLS.filter((tool) => exposureOf(server, tool) !== "hidden");
const asking = (server) => TOOLS.filter((tool) => needsApproval(server, tool));

async function load(files: object, { consent = true, from = "." } = {}) {
	const box = await sandbox({ files, env: { NAME: "value" } });
	enterSandbox(box);
	const asked = [];
	const config = loadServers({ cwd: join(box.cwd, from), consents: (file) => asked.push(file.path) > 0 && consent });
	return { box, asked, ...config };
}

describe("a tool list", () => {
	test.each([
		"delete_repo",
		"github_delete_repo",
		"github_delete_*",
		"mcp__github__delete_repo",
		"mcp_github_delete_repo",
		"github__delete_repo",
		"github/delete-repo",
		"mcp__*__delete_repo",
		"*_delete_repo",
		"git*_delete*",
		"Delete_Rep?",
	])("names a tool as %s", (pattern) => {
		expect(offered(github({ excludeTools: [pattern] }))).toEqual(["get_repo", "merge_pr"]);
		expect(offered(github({ includeTools: [pattern] }))).toEqual(["delete_repo"]);
		expect(asking(github({ approveTools: [pattern] }))).toEqual(["delete_repo"]);
	});

	test("names a whole server, or one without its -mcp", () => {
		expect(asking(github({ approveTools: ["mcp__github"] }))).toEqual(TOOLS);
		expect(offered({ ...github({ excludeTools: ["github_get_repo"] }), name: "github-mcp" })).not.toContain("get_repo");
	});

	test("does not take a pattern that merely fits the server's name for all its tools", () => {
		expect(offered({ ...github({ includeTools: ["get*", "*merge*"] }), name: "get-merged" })).toEqual(
			TOOLS.slice(0, 2),
		);
	});

	test.each([
		{ tools: ["merge_pr"] },
		{ allowedTools: ["merge_pr"] },
		{ enabled_tools: ["merge_pr", "get_repo"], disabled_tools: ["get_repo"] },
		{ includeTools: ["merge_pr", "get_repo"], tools: ["merge_pr", "delete_repo"] },
		{ tools: { include: ["merge_pr"] } },
		{ includeTools: ["merge_pr(owner, repo)"] },
		{ toolExposure: { github_get_repo: "hidden", mcp__github__delete_repo: "hidden" } },
		{ tools: { get_repo: false, merge_pr: true, delete_repo: { enabled: false } } },
		{ disallowedTools: ["*_repo"], directTools: true, toolExposure: { get_repo: "direct" } },
	])("%j", (written) => expect(offered(github(written))).toEqual(["merge_pr"]));

	test("of Codex's says which tools ask", () => {
		expect(asking(github({ tools: { merge_pr: { approval_mode: "prompt" } } }))).toEqual(["merge_pr"]);
		expect(asking(github({ default_tools_approval_mode: "prompt" }))).toEqual(TOOLS);
		expect(asking(github({ approveTools: true }))).toEqual(TOOLS);
		expect(asking(github({ autoApprove: ["get_repo"], alwaysAllow: [], trust: true }))).toEqual([]);
	});
});

test.each([
	{ sandboxEnabled: true },
	{ exludeTools: ["x"] },
	{ readOnly: true },
	{ allowedDomains: [] },
	{ requireApproval: "always" },
	{ inheritEnv: "no" },
	{ approveTools: "delete_*" },
	{ excludeTools: ["^delete_.*$"] },
	{ excludeTools: ["{merge_pr,delete_repo}"] },
	{ approveTools: ["merge_pr, delete_repo"] },
	{ ask: ["merge_pr"] },
	{ tool_configuration: { allowed_tools: ["get_repo"] } },
])("%j stops the server by name", (written) => expect(() => github(written)).toThrow(`"${Object.keys(written)}"`));

test.each([{ isActive: false }, { enable: false }, { Disabled: true }])("%j turns the server off", (written) => {
	expect(github(written).entry.enabled).toBe(false);
});

test("an entry that lost its command is named, although it has a restriction", async () => {
	const { problems } = await load({ [USER]: { mcpServers: { a: { comand: "x", args: [], excludeTools: ["t"] } } } });
	expect(problems[0].message).toContain('needs a "command"');
});

test("other clients' spellings of the environment, scopes and time limits", () => {
	const oauth = { scope: "a", scopes: ["b"], client_id: "id", redirectUri: "http://localhost:1/cb" };
	expect(parseEntry({ url: "u", inheritEnv: false, oauth, scopes: ["c"] })).toMatchObject({
		inheritEnv: false,
		oauth: { scope: "a b c", clientId: "id", callbackUrl: "http://localhost:1/cb" },
	});
	const limitOf = (timeout) => github({ timeout }).entry.requestTimeoutMs ?? github({ timeout }).entry.timeout * 1000;
	expect([600_000, 30_000, 3600, 60].map(limitOf)).toEqual([600_000, 30_000, 3_600_000, 60_000]);
});

describe("restrictions from outside the entry", () => {
	const mcpServers = { github: { command: "x" }, other: { command: "y" } };

	test.each([
		{ settings: { approveTools: ["github_merge_pr"] }, permissions: { deny: ["Bash", "mcp__github__delete_repo"] } },
		{ settings: { approve_tools: ["github_merge_pr"], disabledTools: ["github_delete_*"], freezeDirectTools: true } },
		{ approveTools: ["github_merge_pr"], excludeTools: ["github_delete_repo"] },
		{ permission: { "*": "allow", "github_merge*": "ask" }, tools: { github_delete_repo: false } },
		{ permission: { "github_*": "deny", "github_get_*": "allow", github_merge_pr: "ask" } },
	])("%j", async (rules) => {
		const [server, other] = (await load({ [USER]: { ...rules, mcpServers } })).servers;
		expect([offered(server), asking(server)]).toEqual([["get_repo", "merge_pr"], ["merge_pr"]]);
		expect([offered(other), asking(other)]).toEqual([TOOLS, []]);
	});

	test.each([{ mcp: { excluded: ["github"] } }, { mcp: { allowed: ["other"] } }])("%j", async (rules) => {
		const { servers, problems } = await load({ [USER]: { ...rules, mcpServers } });
		expect([servers.filter(isUsable).map(({ name }) => name), problems]).toEqual([["other"], []]);
	});

	test("the user's settings and overrides hold for a project's server, which cannot lift them", async () => {
		const { servers } = await load({
			[USER]: { settings: { approveTools: ["merge_*"] }, mcpServers: { github: { excludeTools: ["delete_*"] } } },
			".mcp.json": { mcpServers: { github: { command: "x", approveTools: false } } },
			".pi/mcp.json": { mcpServers: { github: { toolExposure: { delete_repo: "direct" } } } },
		});
		expect([offered(servers[0]), asking(servers[0])]).toEqual([["get_repo", "merge_pr"], ["merge_pr"]]);
	});

	test.each([{ approveTools: "merge_pr" }, { aproveTools: ["merge_pr"] }])(
		"the settings %j stop the servers of other files too, by name",
		async (settings) => {
			const { servers } = await load({ [USER]: { settings }, ".mcp.json": { mcpServers } });
			const named = expect.stringContaining(`settings of ${USER}, "${Object.keys(settings)}"`);
			expect(servers.map(({ problem }) => problem)).toEqual([named, named]);
		},
	);

	test("the user can turn off or hide a server that a project defines", async () => {
		const mine = { github: { toolExposure: { "*_repo": "hidden" } }, other: { enabled: false } };
		const { servers } = await load({ [USER]: { mcpServers: mine }, ".mcp.json": { mcpServers } });
		expect([offered(servers[0]), isUsable(servers[1])]).toEqual([["merge_pr"], false]);
	});

	test("a project's server of the same name still keeps out and asks for what the user's did", async () => {
		const github = { url: "u", excludeTools: ["delete_*"], approveTools: ["merge_*"] };
		const { servers } = await load({ [USER]: { mcpServers: { github } }, ".mcp.json": { mcpServers } });
		expect([offered(servers[0]), asking(servers[0])]).toEqual([["get_repo", "merge_pr"], ["merge_pr"]]);
	});

	test("a project that only restricts needs no consent", async () => {
		const files = { [USER]: { mcpServers }, ".mcp.json": { mcpServers: { github: { tools: ["get_repo"] } } } };
		const { servers, asked } = await load(files, { consent: false });
		expect([offered(servers[0]), asked]).toEqual([["get_repo"], []]);
	});
});

test("in a repository's sub-folder, the root's servers need consent and run from the root", async () => {
	const files = { ".git/HEAD": "", "app/x": "", ".mcp.json": { mcpServers: { a: { command: "./run" } } } };
	const { box, servers, asked } = await load(files, { from: "app" });
	expect([asked, servers[0].folder]).toEqual([[join(box.cwd, ".mcp.json")], box.cwd]);
});

test("$env:NAME is a variable, unless it is PowerShell's own, and an entry's own variable is the program's", async () => {
	await load({});
	expect([expandValue("Bearer $env:NAME", "/"), expandWord("$env:NAME", "/")]).toEqual(["Bearer value", "value"]);
	const argsOf = (written) => parseEntry(written).args.map((word) => expandWord(word, "/"));
	expect(argsOf({ command: "pwsh", args: ["$env:NEW = '${NAME}'"] })).toEqual(["$env:NEW = 'value'"]);
	expect(argsOf({ command: "npx", args: ["A:${AUTH}"], env: { AUTH: "x" } })).toEqual(["A:${AUTH}"]);
});

test("escaped text comes back as it was", async () => {
	const piece = fc.constantFrom("$", "{", "}", "!", "env:", "A", ":-", "input:", " ");
	await fc.assert(
		fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
			const text = pieces.join("");
			expect([expandWord(escapeWord(text), "/"), expandValue(escapeValue(text), "/")]).toEqual([text, text]);
		}),
		{ numRuns: 3000 },
	);
});

test("a pattern fits what its regular expression would, and none stalls", async () => {
	const text = (...letters) => fc.array(fc.constantFrom(...letters), { maxLength: 7 }).map((all) => all.join(""));
	await fc.assert(
		fc.property(text("a", "1", "*", "?"), text("a", "1"), (pattern, name) => {
			const plain = new RegExp(`^${pattern.replaceAll("*", ".*").replaceAll("?", ".")}$`);
			expect(fitsPattern(pattern, name)).toBe(plain.test(name));
		}),
		{ numRuns: 2000 },
	);
	expect(fitsPattern(`${"*?".repeat(40)}!`, "a".repeat(80))).toBe(false);
});

test("adding restrictions keeps all of each", async () => {
	const names = fc.array(fc.constantFrom("a", "b", "c"));
	const one = fc.record({ includeLists: fc.array(names), excludeTools: names, inheritEnv: fc.boolean() });
	await fc.assert(fc.property(one, one, (a, b) => keepsAll(a, addUp(a, b)) && keepsAll(b, addUp(a, b))));
	expect(keepsAll({ includeLists: [["a"]] }, { includeLists: [["a", "b"]] })).toBe(false);
});
