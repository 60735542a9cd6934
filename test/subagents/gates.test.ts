/** Children beside real permission and sandbox extensions: they see and do nothing that their parent may not. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { thirdParty } from "../harness/third-party.ts";
import { call, runJson, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, inTurn } from "./support.ts";

const bash = (command: string) => call("bash", { command });
const write = (path: string) => call("write", { path, content: "child\n" });
const worker = (isolation?: string) => delegate({ agent: "worker", task: "work", isolation });
const PLACES = [
	["in place", undefined, "in-process"],
	["isolated", "worktree", "in-process"],
	["isolated, as a process", "worktree", "process"],
];
const FILES = {
	".env": "TOKEN=hunter2\n",
	"a-1- b.txt": "TOKEN is documented\n",
	"private/plan.md": "TOKEN hunter3\n",
};

const permissionSystem = () => thirdParty("@gotgenes/pi-permission-system", "20.7.3");
const RULES = "~/.pi/agent/extensions/pi-permission-system/config.json";

async function withRules(permission: object, parent, child, options: any = {}) {
	const box = await family(parent, child, {
		...options,
		files: {
			...FILES,
			...options.files,
			[RULES]: { permission: { "*": "allow", bash: { "*": "allow" }, ...permission } },
		},
	});
	commitAll(box);
	const asked: string[] = [];
	const rpc = startRpc(box, {
		args: ["-e", permissionSystem(), ...(options.args ?? [])],
		answer: ({ title }) => (asked.push(title) ? "No" : null),
	});
	return { box, asked, rpc, results: await rpc.prompt() };
}

describe.each(PLACES)("under pi-permission-system, a child %s", (_name, isolation, runner) => {
	test("finds nothing with grep, find or ls that read may not show", async () => {
		const lookups = [
			call("grep", { pattern: "TOKEN", context: 1, glob: "!.git" }),
			call("grep", { pattern: "TOKEN", path: ".env" }),
			call("grep", { pattern: "hunter|documented", limit: 1 }),
			call("find", { pattern: "*.md" }),
			call("ls", { path: "private" }),
			call("read", { path: ".env" }),
		];
		const read = { "*": "allow", "*.env": "deny", "private/*": "deny" };
		const { box } = await withRules({ read }, [worker(isolation)], inTurn(lookups, "Done."), { limits: { runner } });
		const { results, raw } = box.asChildren()[1];
		const [match, denied, none] = [
			"a-1- b.txt:1: TOKEN is documented",
			expect.stringContaining("not permitted"),
			"No matches found",
		];
		expect(results).toEqual([match, denied, match, none, none, denied]);
		expect(raw).not.toMatch(/hunter\d|plan.md/);
	});

	test("obeys rules on the project's paths, and is never outside it", async () => {
		const child = ({ system }) => {
			const cwd = /\/[^\n]*(project|project-\w{6})$/m.exec(system)?.[0];
			const writes = [
				write("migrations/1.sql"),
				write(`${cwd}/migrations/2.sql`),
				write("alias/3.sql"),
				write(`${cwd}/ok.txt`),
			];
			return [...writes, call("ls"), bash(`cd "${cwd}" && ls`), bash("rm .env")];
		};
		const rules = {
			write: { "*": "allow", "migrations/*": "deny" },
			bash: { "*": "ask", "rm *": "deny", "ls *": "allow", "ln *": "allow", "cd *": "allow" },
			external_directory: "ask",
		};
		const steps = inTurn(bash("ln -s migrations alias"), child, "Done.");
		const { box, asked } = await withRules(rules, [worker(isolation)], steps, {
			limits: { runner },
			files: { "migrations/0.sql": "" },
		});
		const refused = box.asChildren()[2].results.map((text) => text.includes("not permitted"));
		// In place, a relative rule misses a path through a link, as it does for the parent.
		expect(refused).toEqual([false, true, true, Boolean(isolation), false, false, false, true]);
		expect(asked).toEqual([]);
		expect(existsSync(box.path("ok.txt"))).toBe(!isolation);
	});
});

test.each([undefined, "worktree"])("a cwd hides no path in a command from the rules (%s)", async (isolation) => {
	const { box, asked } = await withRules(
		{ path: { "*": "allow", "app/keys/*": "deny" } },
		[delegate({ task: "work", cwd: "app", isolation })],
		inTurn([bash("cat keys/a"), bash("echo x > './keys/new'"), bash("cat ./open")], "Done."),
		{ files: { "app/keys/a": "hunter4", "app/open": "open" } },
	);
	const denied = expect.stringContaining("not permitted");
	expect([box.asChildren()[1].results, asked]).toEqual([[denied, denied, "open"], []]);
});

test("the model cannot apply a file that it may not write, or see one in a conflict that it may not read", async () => {
	const apply = (id: string) => delegate({ action: "apply", id });
	const { box, results, rpc } = await withRules(
		{ write: { "*": "allow", "migrations/*": "deny" }, read: { "*": "allow", "private/*": "deny" } },
		[
			delegate({
				agent: "worker",
				isolation: "worktree",
				tasks: ["mkdir migrations; touch fine migrations/1.sql", "echo child > private/plan.md"],
			}),
			apply("1"),
			bash("sed -i s/TOKEN/token/ private/plan.md"),
			apply("2"),
		],
		(request) => inTurn(bash(request.prompts[0]), "Done.")(request),
	);
	expect(results[1]).toMatchObject({
		isError: true,
		text: expect.stringContaining("a change to migrations/1.sql was refused"),
	});
	expect(existsSync(box.path("fine"))).toBe(false);
	expect(results[3].text).toContain("private/plan.md: both sides");
	expect(JSON.stringify([results, rpc.notices()])).not.toContain("hunter3");
});

test("a skill that is denied to the parent is neither listed to a child nor given to it", async () => {
	const skill = (name: string) => [
		`~/.pi/agent/skills/${name}/SKILL.md`,
		`---\nname: ${name}\ndescription: About ${name}\n---\nDo ${name}.`,
	];
	const files = {
		...Object.fromEntries(["open", "closed"].map(skill)),
		"~/.pi/agent/agents/own.md": "---\ndescription: Own\nskills: open, closed\n---\nWork.",
	};
	const parent = [worker(), delegate({ agent: "own", task: "work" })];
	const { box } = await withRules({ skill: { "*": "allow", closed: "deny" } }, parent, () => "Done.", { files });
	const seen = box.asChildren().map(({ system }) => system.match(/(About|Do) (open|closed)/g));
	expect(seen).toEqual([["About open"], ["Do open"]]);
});

test("where every read is asked about, one lookup asks five times at most", async () => {
	const files = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`many/${n}.txt`, "x"]));
	const { asked, results } = await withRules(
		{ read: "ask" },
		[worker()],
		inTurn(call("ls", { path: "many" }), echoResults),
		{ files },
	);
	expect(asked).toHaveLength(5);
	expect(results[0].text).toContain("Narrow the search");
});

test("what an extension masks in read's results is masked in a lent grep", async () => {
	const MASK = `export default (pi) => pi.on("tool_result", ({ toolName, content }) =>
		toolName === "read" ? { content: [{ type: "text", text: content[0].text.replace(/hunter\\d/, "***") }] } : undefined);`;
	const box = await family([worker()], inTurn(call("grep", { pattern: "TOKEN=" }), echoResults), {
		files: { ...FILES, "~/.pi/agent/extensions/mask.ts": MASK },
	});
	expect((await runJson(box)).results[0].text).toContain(".env:1: TOKEN=***");
});

test.each(["in-process", "process"])("a child's tools are declared as its parent's are (%s)", async (runner) => {
	const box = await family([worker()], () => "Done.", { limits: { runner } });
	const models = [{ id: "main", compat: { supportsStrictMode: true } }];
	const scripted = { baseUrl: `${box.model.url}/v1`, api: "openai-completions", apiKey: "none", models };
	box.write("~/.pi/agent/models.json", { providers: { scripted } });
	await runJson(box);
	const basic = ({ body }) => body.tools.filter((tool) => /^(read|bash|edit|write)$/.test(tool.function.name));
	expect(basic(box.asChildren()[0]).map((tool) => tool.function.strict)).toEqual([true, true, true, true]);
	expect(basic(box.asChildren()[0])).toEqual(basic(box.asParent()[0]));
});

const canSandbox =
	process.platform === "darwin" || spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-net", "true"]).status === 0;

describe.runIf(canSandbox)("under pi-sandbox", () => {
	async function sandboxed(parent, child, { copies = true, args = [] as string[], files = {} } = {}) {
		const limits = copies ? { copyFolder: "~/copies" } : {};
		const box = await family(parent, child, { limits, files: { ...FILES, ...files } });
		mkdirSync(box.path("~/copies"));
		const filesystem = {
			denyRead: [box.path("private")],
			allowRead: ["*.txt"],
			allowWrite: [".", "~/copies"],
			denyWrite: [".env"],
		};
		box.write("~/.pi/agent/sandbox.json", { network: { allowedDomains: [], deniedDomains: [] }, filesystem });
		commitAll(box);
		const { results, stderr } = await runJson(box, "go", ["-e", thirdParty("pi-sandbox", "0.4.3"), ...args]);
		return { box, results, stderr };
	}

	test.each([undefined, "worktree"])("a child (isolation: %s) is held as its parent is", async (isolation) => {
		const calls = [
			bash('echo x > "$HOME/escaped"; cat private/plan.md; echo made > made.txt'),
			write(".env"),
			call("grep", { pattern: "TOKEN" }),
			call("read", { path: "private/plan.md" }),
		];
		const parent = [worker(isolation), ...(isolation ? [delegate({ action: "apply", id: "1" })] : [])];
		const { box } = await sandboxed(parent, inTurn(calls, "Done."));
		const { results, raw } = box.asChildren()[1];
		expect(results[1]).toContain("denyWrite");
		expect(results[2]).toBe("a-1- b.txt:1: TOKEN is documented");
		expect(raw).not.toMatch(/hunter\d/);
		expect(["~/escaped", "made.txt", "private/plan.md"].map((name) => existsSync(box.path(name)))).toEqual([
			false,
			true,
			true,
		]);
	});

	test("a copy that the shell cannot write is said at once, with the setting", async () => {
		const { box, results } = await sandboxed([worker("worktree")], () => "Done.", { copies: false });
		expect(results[0]).toMatchObject({
			isError: true,
			text: expect.stringMatching(/cannot write in .*subagents.copyFolder/),
		});
		expect(box.asChildren()).toEqual([]);
	});

	test("with pi-permission-system too, an allow-list sees the child's command as it was written", async () => {
		const permission = { "*": "allow", bash: { "*": "ask", "touch *": "allow" }, external_directory: "deny" };
		const options = { args: ["-e", permissionSystem()], files: { [RULES]: { permission } } };
		const { results } = await sandboxed([worker("worktree")], inTurn(bash("touch made.txt"), echoResults), options);
		expect(results[0].structuredContent.children[0].changedFiles).toEqual(["made.txt"]);
	});
});
