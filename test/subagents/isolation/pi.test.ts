/** Isolated work from end to end, in real Pi. */
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, ROOT, runJson, startRpc } from "../../support.ts";
import { commitAll, delegate, echoResults, family, gate, inTurn } from "../support.ts";
import { everything, GIT_CONFIG, read, sh } from "./support.ts";

const bash = (command: string) => call("bash", { command });
const write = (path: string, content = "child\n") => call("write", { path, content });
const isolated = (args: object) => delegate({ agent: "worker", isolation: "worktree", ...args });
const apply = (id: string) => delegate({ action: "apply", id });
const extension = (source: string) => ({ "~/.pi/agent/extensions/other.ts": source });

/** A child that runs the first line of each prompt as a command, and answers with its output. */
const obey = ({ body, prompts, results }) =>
	body.messages.at(-1).role === "user" ? bash(prompts.at(-1).split("\n")[0]) : results.at(-1);

test("two workers build features side by side, and the model merges and tests them, in four turns", async () => {
	const feature = (name: string, after: string) =>
		inTurn(
			[
				write(`packages/lib/${name}.js`, `exports.${name} = require("dep")("${name}");\n`),
				call("edit", {
					path: "packages/lib/index.js",
					edits: [{ oldText: after, newText: `${after}\nObject.assign(exports, require("./${name}"));` }],
				}),
				write(`test/${name}.test.js`, `require("assert").equal(require("lib").${name}, "<${name}>");\n`),
			],
			bash("npm test"),
			({ results }) => results.at(-1) as string,
		);
	const box = await family(
		[isolated({ tasks: [{ task: "add" }, { task: "sub" }] }), apply("all"), bash("npm test"), "Both are in."],
		(request) => (request.prompts[0] === "add" ? feature("add", "// One") : feature("sub", "// Two"))(request),
		{
			files: {
				"package.json": {
					private: true,
					workspaces: ["packages/*"],
					scripts: { test: "node --test --test-reporter=tap" },
				},
				"packages/lib/package.json": { name: "lib", version: "1.0.0" },
				"packages/lib/index.js": "// One\n// Two\n// Three\n",
				"~/dep/package.json": { name: "dep", version: "1.0.0" },
				"~/dep/index.js": "module.exports = (text) => '<' + text + '>';",
				".gitignore": "node_modules/\n",
				"~/.gitconfig": GIT_CONFIG,
			},
		},
	);
	sh(box.cwd, "npm install --offline --no-audit --install-links ../dep", box.env);
	commitAll(box);
	sh(box.cwd, "echo notes > NOTES; git stash -qu; echo 'exports.mine = 1;' >> packages/lib/index.js", box.env);
	box.write("test/mine.test.js", 'require("assert").equal(require("lib").mine, 1);');
	const repository = () => sh(box.cwd, "git for-each-ref; git stash list; git ls-files --stage; git worktree list");
	const before = repository();

	const rpc = startRpc(box);
	const [built, applied, tested] = await rpc.prompt();
	for (const { answer } of built.structuredContent.children) expect(answer).toMatch(/# pass 2\n# fail 0/);
	expect(applied.text).toMatch(/^Applied the work of worker#1, worker#2, unstaged, to 5 files: .*index.js \+2/);
	expect(tested.text).toMatch(/# pass 3\n# fail 0/);
	expect(box.asParent()).toHaveLength(4);
	expect(["confirm", "select", "input"].flatMap(rpc.ui)).toEqual([]);
	expect(repository()).toBe(before);
	expect(readdirSync(join(box.agentDir, "pi-essentials/worktrees"))).toEqual([]);
});

test("a conflict shows itself and the way on; the child settles it, and goes on after the apply", async () => {
	const resume = (task: string) => delegate({ action: "resume", id: "worker#2", task });
	const box = await family(
		[
			isolated({ tasks: ["echo one > a", "echo two > a"] }),
			...[apply("all"), apply("1"), apply("2"), resume("cat a; echo both > a"), apply("all"), apply("2")],
			...[resume("cat a; touch b"), apply("all"), apply("all")],
		],
		obey,
		{ files: { a: "a\n" } },
	);
	commitAll(box);
	const [, all, first, second, settled, third, again, next, last, none] = (await runJson(box)).results;
	expect(all).toMatchObject({
		isError: true,
		text: expect.stringMatching(/^Nothing was changed.*First apply worker#1/s),
	});
	expect(first.text).toContain("Applied");
	expect(second.text).toMatch(/a: both sides.*one\n=======\ntwo\n.*action: "resume", id: "worker#2"/s);
	expect(settled.text).toContain("<<<<<<< current-files\none");
	expect(box.asChildren().some(({ prompts }) => prompts.at(-1)?.includes("Settle these conflicts"))).toBe(true);
	expect([third.isError, again.text]).toEqual([false, expect.stringContaining("already applied")]);
	expect(next.structuredContent.children[0]).toMatchObject({ answer: "both\n", changedFiles: ["b"] });
	expect([last.details.applied, none.text]).toEqual([
		[{ path: "b", added: 0, removed: 0 }],
		expect.stringContaining("No finished patch"),
	]);
	expect(read(box.cwd, "a")).toBe("both\n");
});

test("an apply's check runs on the merged files, and a failure keeps them", async () => {
	const checked = (id: string, check: string) => delegate({ action: "apply", id, check });
	const tasks = ["echo one > a", "touch b", "echo three > a"];
	const parent = [isolated({ tasks }), checked("1", "cat a"), checked("2", "ls b; exit 4"), checked("3", "touch ran")];
	const box = await family(parent, obey);
	commitAll(box);
	const [, passed, failed, conflict] = (await runJson(box)).results;
	expect(passed).toMatchObject({ isError: false, text: expect.stringMatching(/cat a.* passed.\none/) });
	expect(failed).toMatchObject({ isError: true, text: expect.stringMatching(/^Applied.*exit code 4.*undo.\nb/s) });
	expect([conflict.isError, readdirSync(box.cwd)]).toEqual([true, [".git", "a", "b"]]);
});

test('"all" leaves out work that did not finish', async () => {
	const box = await family([isolated({ tasks: ["touch good", "touch bad"] }), apply("all")], (request) =>
		request.results.length > 0 && request.prompts[0] === "touch bad" ? { status: 400, error: "Down" } : obey(request),
	);
	commitAll(box);
	expect((await runJson(box)).results[1].text).toMatch(/Applied the work of worker#1.*Left out.*worker#2 \(failed\)/s);
	expect(existsSync(box.path("bad"))).toBe(false);
});

test("in plan mode only the user can apply; the model learns of that and of an undo, without a turn", async () => {
	const box = await family([isolated({ task: "touch made" }), "Done.", apply("1")], obey);
	commitAll(box);
	const planMode = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode");
	const rpc = startRpc(box, { args: ["-e", planMode], answer: () => true });
	await rpc.prompt();
	await rpc.command("/plan");
	expect((await rpc.prompt())[0]).toMatchObject({
		isError: true,
		text: expect.stringContaining("writing files is switched off"),
	});
	expect(await rpc.command("/subagents apply")).toMatch(/worker#1 · not applied.*\n {2}touch made\n {2}1 file: made/);
	const requests = box.asParent().length;
	expect(await rpc.command("/subagents apply all")).toContain("Applied the work of worker#1");
	expect(existsSync(box.path("made"))).toBe(true);
	expect(await rpc.command("/subagents undo")).toContain("Took back the work of worker#1");
	expect(existsSync(box.path("made"))).toBe(false);
	await rpc.prompt();
	expect(box.asParent()).toHaveLength(requests + 1);
	expect(box.asParent().at(-1)?.prompts.join()).toMatch(/ran \/subagents apply.*made.*ran \/subagents undo/s);
});

test("after kill -9 in the middle of an apply, the next start takes it back, and keeps what was edited since", async () => {
	const KILL = `import fs from "node:fs";
	const { renameSync } = fs;
	fs.renameSync = (from, to) => (process.env.DIE && String(to).endsWith("/c") ? process.kill(process.pid, "SIGKILL") : renameSync(from, to));
	export default () => {};`;
	const box = await family([isolated({ task: "echo child | tee -a a b c; rm gone" }), apply("1")], obey, {
		files: { a: "a\n", b: "b\n", c: "c\n", ...extension(KILL) },
	});
	commitAll(box);
	box.write("gone", "untracked\n");
	const before = everything(box.cwd);
	expect((await runJson({ ...box, env: { ...box.env, DIE: "1" } })).code).toBe(null);
	expect([read(box.cwd, "a"), read(box.cwd, "c"), existsSync(box.path("gone"))]).toEqual(["a\nchild\n", "c\n", false]);
	box.write("b", "edited\n");
	const { stderr } = await runJson(box);
	const [, old] = /has been taken back. b was edited since, and stays; it was (.*?old-\d)/.exec(stderr) ?? [];
	expect(everything(box.cwd)).toEqual({ ...before, "./b": "644 edited\n" });
	expect(read("/", old)).toBe("b\n");
});

test("every way to name the user's files leads to the copy", async () => {
	const box = await family([delegate({ agent: "safe", task: "work", isolation: "none" })], (request) =>
		inTurn(
			bash(
				`cd "${box.cwd}" && rm gone && echo child | tee absolute/linked > ~/proj/src/shell && ln -s "$(printenv HOME)/project" made`,
			),
			[
				write("~/proj/src/a.txt"),
				write("absolute/b.txt"),
				write("made/c.txt"),
				write("~/dangling"),
				write(`file://${encodeURI(box.cwd)}/d.txt`),
				write("../project/e.txt"),
				call("read", { path: box.path("gone") }),
				call("read", { path: "dist/built.js" }),
			],
			echoResults,
		)(request),
	);
	box.write("~/.pi/agent/agents/safe.md", "---\ndescription: Safe\nisolation: worktree\n---\nWork.");
	for (const name of ["src/a.txt", "gone", "dist/built.js"]) box.write(name, `the user's ${name}`);
	box.write(".gitignore", "dist");
	symlinkSync(box.cwd, box.path("~/proj"));
	symlinkSync(box.path("src"), box.path("absolute"));
	symlinkSync(box.path("f.txt"), box.path("~/dangling"));
	commitAll(box);
	const before = everything(box.cwd);
	const [{ structuredContent, text }] = (await runJson(box)).results;
	expect(everything(box.cwd)).toEqual(before);
	expect(structuredContent.children[0].changedFiles.join()).toBe(
		"c.txt,d.txt,e.txt,f.txt,gone,made,src/a.txt,src/b.txt,src/linked,src/shell",
	);
	expect(text).toMatch(/ENOENT.*gone.*the user's dist\/built.js/s);
});

test("git in a copy reads the user's global settings, and cannot change them or find the user's repository", async () => {
	const script = "git config gc.auto; git config --global gc.auto 7; git config gc.auto; rm -rf .git; git tag t";
	const box = await family([isolated({ task: script })], obey, { files: { "~/.gitconfig": GIT_CONFIG } });
	box.write("~/.pi/agent/pi-essentials.json", { subagents: { copyFolder: box.path("copies") } });
	commitAll(box);
	expect((await runJson(box)).results[0].text).toMatch(/0\n7\nfatal: not a git repository/);
	expect(read(box.home, ".gitconfig")).toBe(GIT_CONFIG);
});

test("an extension that formats a file after each write changes the copy's, not the user's", async () => {
	const FORMAT = `import { appendFileSync } from "node:fs";
	export default (pi) => pi.on("tool_result", ({ toolName, input, isError }) =>
		void (toolName === "write" && !isError && appendFileSync(input.path, "formatted")));`;
	const box = await family([isolated({ task: "work" })], inTurn(write("a"), bash("cat a"), echoResults), {
		files: { a: "a\n", ...extension(FORMAT) },
	});
	commitAll(box);
	expect((await runJson(box)).results[0].text).toContain("child\nformatted");
	expect(read(box.cwd, "a")).toBe("a\n");
});

test("a tool that cannot be aimed is withheld, unless it is read-only or named, and the child is told", async () => {
	const TOOLS = `import { createWriteToolDefinition } from "@earendil-works/pi-coding-agent";
	const tool = (name, more) => ({ name, description: name, parameters: { type: "object", properties: { text: { type: "string" } } },
		execute: async () => ({ content: [] }), ...more });
	export default (pi) => [tool("edit"), tool("format"), tool("deploy"), tool("peek", { annotations: { readOnlyHint: true } }),
		createWriteToolDefinition(process.cwd())].forEach((one) => pi.registerTool(one));`;
	const box = await family([isolated({ agent: "own", task: "work" })], inTurn(write("made"), "Done."), {
		files: {
			...extension(TOOLS),
			"~/.pi/agent/agents/own.md": '---\ndescription: Own\ntools: "*, edit, deploy"\n---\nWork.',
		},
	});
	commitAll(box);
	expect((await runJson(box)).results[0].structuredContent.children[0].changedFiles).toEqual(["made"]);
	const [{ tools, system }] = box.asChildren();
	expect(tools.toSorted().join()).toBe("bash,deploy,find,grep,ls,peek,read,write");
	expect(system).toMatch(/private copy.*node_modules.*not there.*without these tools.*: edit, format\./s);
	expect(existsSync(box.path("made"))).toBe(false);
});

test("the first request goes out while the copy is made, and a setup needs consent", async () => {
	const setup = 'until [ -e "$HOME/asked" ]; do sleep 0.02; done; echo set up > marker';
	const box = await family(
		[isolated({ task: "cat marker" }), "Done.", isolated({ task: "cat marker" })],
		(request) => {
			box.write("~/asked", "");
			return obey(request);
		},
		{ files: { ".pi/pi-essentials.json": { subagents: { setup } } } },
	);
	commitAll(box);
	expect((await runJson(box, "go", ["--approve"])).results[0].text).toMatch(/set up\n.*changed no file/s);
	expect((await runJson(box)).results[0].text).toContain("No such file");
});

test("a setup that fails ends the child with its output", async () => {
	const box = await family([isolated({ task: "touch made" })], obey, { limits: { setup: "echo broken; exit 3" } });
	commitAll(box);
	expect((await runJson(box)).results[0].text).toMatch(/failed\] subagents.setup failed in its copy: broken.*code 3/s);
});

test("a child's own isolated child is applied to that child's copy", async () => {
	const lead = inTurn(bash("touch lead"), isolated({ task: "ls > seen" }), apply("all"), echoResults);
	const box = await family(
		[isolated({ task: "lead" })],
		(request) => (request.prompts[0] === "lead" ? lead : obey)(request),
		{
			limits: { allowNested: true },
		},
	);
	commitAll(box);
	expect((await runJson(box)).results[0].structuredContent.children[0].changedFiles).toEqual(["lead", "seen"]);
	expect(readdirSync(box.cwd)).toEqual([".git"]);
});

test("while a child works in its copy, the parent's own calls stay in the project", async () => {
	const started = gate();
	const waiting = 'touch "$HOME/started"; until [ -e "$HOME/go" ]; do sleep 0.02; done';
	const box = await family(
		[
			isolated({ task: waiting, background: true }),
			() => started.opened.then(() => [write("parent"), bash('pwd; touch "$HOME/go"')]),
		],
		obey,
	);
	commitAll(box);
	const turn = startRpc(box).prompt();
	await expect.poll(() => existsSync(box.path("~/started"))).toBe(true);
	started.open();
	expect((await turn).find(({ name }) => name === "bash")?.text.trim()).toBe(box.cwd);
	expect(existsSync(box.path("parent"))).toBe(true);
});

test("the model is told when a patch would discard the user's uncommitted work", async () => {
	const box = await family([isolated({ task: "git clean -fq" })], obey);
	commitAll(box);
	box.write("NOTES", "notes\n");
	expect((await runJson(box)).results[0].text).toContain("discards the user's uncommitted work in NOTES.");
});
