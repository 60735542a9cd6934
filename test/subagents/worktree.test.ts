import { chmodSync, copyFileSync, existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { expect, test } from "vitest";
import { call, runJson, startRpc } from "../support.ts";
import { commitAll, delegate, echoResults, family, git, hang, inTurn, isRunning } from "./support.ts";

const bash = (command: string) => call("bash", { command });
const isolated = (args: object) => delegate({ agent: "worker", isolation: "worktree", ...args });
const stored = (box, folder: string) => readdirSync(join(box.agentDir, "pi-essentials", folder));

/** Every file's bytes and executable bit, or a link's target. */
function contents(root: string) {
	const names = (readdirSync(root, { recursive: true }) as string[]).filter((name) => !/^\.git(\/|$)/.test(name));
	return Object.fromEntries(
		names.flatMap((name) => {
			const path = join(root, name);
			const stats = lstatSync(path);
			if (stats.isDirectory()) return [];
			return [[name, stats.isSymbolicLink() ? readlinkSync(path) : [readFileSync(path, "hex"), stats.mode & 0o100]]];
		}),
	);
}

function expectNoWorktree(box) {
	expect(stored(box, "worktrees")).toEqual([]);
	expect(git(box.cwd, "worktree", "list").trim().split("\n")).toHaveLength(1);
}

test("from a sub-folder of a dirty tree, the patch reproduces the work byte for byte", async () => {
	const box = await family([isolated({ task: "work" })], (request) =>
		inTurn(
			[
				call("write", { path: "new é.txt", content: "crlf  \r\nno newline" }),
				call("edit", { path: box.path("dirty.txt"), edits: [{ oldText: "unstaged", newText: "edited" }] }),
			],
			bash(`cd .. && printf '\\0\\1\\377' > blob.bin && printf 'caf\\351 cr\\350me\\n' >> latin1.txt && rm gone.txt &&
				chmod +x run.sh && ln -s run.sh link && echo more >> untracked.txt && echo c > committed.txt &&
				git add committed.txt && git -c user.name=a -c user.email=a@b commit -qnm mine &&
				cp -R . "$HOME/expected" && echo x > built.log && rm .git`),
			echoResults,
		)(request),
	);
	const files = { "sub/a": "a", "dirty.txt": "old\n", "gone.txt": "g", "run.sh": "r", ".gitignore": "*.log" };
	for (const [name, text] of Object.entries(files)) box.write(name, text);
	box.write("latin1.txt", Buffer.from("déjà\n", "latin1"));
	commitAll(box);
	box.write("dirty.txt", "staged\n");
	git(box.cwd, "add", "dirty.txt");
	box.write("dirty.txt", "staged\nunstaged\n");
	box.write("untracked.txt", "u\n");
	git(box.cwd, "config", "apply.whitespace", "fix");
	git(box.cwd, "config", "diff.noprefix", "true");
	chmodSync(box.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n"), 0o755);
	const state = () => [contents(box.cwd), readFileSync(box.path(".git/index")), git(box.cwd, "for-each-ref")];
	const before = state();

	const rpc = startRpc({ ...box, cwd: box.path("sub") }, { answer: () => approve });
	let approve = false;
	const [{ text, structuredContent }] = await rpc.prompt();
	const { patch, changedFiles } = structuredContent.children[0];
	expect(changedFiles.join()).toBe(
		"blob.bin,committed.txt,dirty.txt,gone.txt,latin1.txt,link,run.sh,sub/new é.txt,untracked.txt",
	);
	expect(text).toContain(`Patch, not applied: ${patch}`);
	expect(text).toContain("git ignores them: built.log");
	expect(isAbsolute(patch) && patch.endsWith(".patch")).toBe(true);
	expectNoWorktree(box);
	await rpc.command("/subagents apply worker#1");
	expect(rpc.ui("confirm")[0].message).toContain("9 files");
	expect(state()).toEqual(before);

	approve = true;
	expect(await rpc.command("/subagents apply 1")).toContain("Applied");
	expect(contents(box.cwd)).toEqual(contents(box.path("~/expected")));
	expect(await rpc.command("/subagents apply 1")).toContain("already applied");
});

test.each([
	["core.autocrlf=true", "true", ""],
	["core.autocrlf=input", "input", ""],
	["text=auto", "false", "* text=auto"],
	["text eol=crlf", "false", "*.txt text eol=crlf"],
])("under %s, the copy and the patch keep every line ending", async (_name, autocrlf, rule) => {
	const change = `cp -R . "$HOME/seen"; git status --porcelain; printf 'new\\r\\n' | tee -a crlf.txt > new-crlf.txt
		printf 'new\\n' | tee -a lf.txt mixed.txt > new-lf.txt; printf 'a\\r\\n' > flipped.txt; git add -A 2> /dev/null`;
	const box = await family(
		[isolated({ task: change }), delegate({ action: "resume", id: "1", task: 'cp -R . "$HOME/expected"' })],
		({ body, prompts, results }) =>
			body.messages.at(-1).role === "user" ? bash(prompts.at(-1) as string) : (results.at(-1) as string),
		{
			files: {
				".gitattributes": rule,
				"lf.txt": "a\nb\n",
				"crlf.txt": "a\r\nb\r\n",
				"mixed.txt": "a\r\nb\nc\nd\ne\n",
				"flipped.txt": "a\n",
			},
		},
	);
	git(box.cwd, "init", "-q");
	git(box.cwd, "config", "core.autocrlf", autocrlf);
	commitAll(box);
	const before = contents(box.cwd);
	const rpc = startRpc(box, { answer: () => true });
	const [first] = await rpc.prompt();
	expect(first.structuredContent.children[0].answer).toBe("(no output)");
	expect(contents(box.path("~/seen"))).toEqual(before);
	expect(await rpc.command("/subagents apply 1")).toContain("Applied");
	expect(contents(box.cwd)).toEqual(contents(box.path("~/expected")));
	expect(readFileSync(box.path("crlf.txt"), "utf8")).toBe("a\r\nb\r\nnew\r\n");
	expect(readFileSync(box.path("flipped.txt"), "utf8")).toBe("a\r\n");
});

test("a file that the child wrote is in the patch although git ignores it", async () => {
	const write = (path: string) => call("write", { path, content: "mine" });
	const box = await family(
		[isolated({ task: "work" })],
		inTurn([write("notes/[plan].md"), write("notes/gone"), write(".env")], bash("rm notes/gone; touch a.log"), "Done."),
		{ files: { ".gitignore": "notes/\n.env", ".env": "the user's" } },
	);
	commitAll(box);
	box.write(".git/info/exclude", "*.log");
	const rpc = startRpc(box, { answer: () => true });
	const [{ text }] = await rpc.prompt();
	expect(text).toMatch(/1 file: notes\/\[plan\].md \+1\n.*ignores them: .env, a.log$/s);
	await rpc.command("/subagents apply 1");
	expect(readFileSync(box.path("notes/[plan].md"), "utf8")).toBe("mine");
});

test("in a sparse checkout, the patch holds a file outside it, and deletes none that was left out", async () => {
	const box = await family([isolated({ task: "work" })], inTurn(bash("mkdir new; echo n > new/f"), "Done."), {
		files: { "in/f": "", "out/f": "", ".gitattributes": "* text=auto" },
	});
	commitAll(box);
	git(box.cwd, "sparse-checkout", "set", "in");
	expect((await runJson(box)).results[0].structuredContent.children[0].changedFiles).toEqual(["new/f"]);
});

test("parallel jobs get a worktree each, a chain shares one, and a failed child resumes on its own work", async () => {
	const box = await family(
		[
			isolated({ tasks: ["touch a; ls", "touch b; ls", "git init -q inner && cd inner && touch f"] }),
			isolated({ chain: ["touch c", "touch d; ls"] }),
			isolated({ task: "touch fail" }),
			delegate({ action: "resume", id: "6", task: "touch e; ls" }),
		],
		({ body, prompts, results }) => {
			if (body.messages.at(-1).role === "user") return bash(prompts.at(-1) as string);
			return prompts.at(-1) === "touch fail" ? { status: 400, error: "Down" } : (results.at(-1) as string);
		},
	);
	git(box.cwd, "init", "-q");
	const results = (await runJson(box)).results;
	const outcomes = results.flatMap(({ structuredContent }) => structuredContent.children);
	expect(outcomes.map(({ changedFiles }) => changedFiles?.join())).toEqual([
		"a",
		"b",
		"inner/f",
		undefined,
		"c,d",
		"fail",
		"e,fail",
	]);
	expect([0, 1, 4, 6].map((index) => outcomes[index].answer)).toEqual(["a\n", "b\n", "c\nd\n", "e\nfail\n"]);
	expect(outcomes[5].status).toBe("failed");
	expect(contents(box.cwd)).toEqual({});
});

test("outside a repository nothing starts, and the budget is kept", async () => {
	const box = await family([isolated({ task: "work" }), delegate({ action: "status" })], hang);
	const [result, status] = (await runJson(box)).results;
	expect(result).toMatchObject({ isError: true, text: expect.stringContaining("needs a git repository") });
	expect(status.text).toContain("0/16 spawned");
});

const RELOAD = 'export default (pi) => pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });';

async function busyChild(background: boolean) {
	const box = await family(
		[isolated({ task: "work", background })],
		() => bash('echo kept > work.txt; echo $$ > "$HOME/pid.tmp"; mv "$HOME/pid.tmp" "$HOME/pid"; exec sleep 60'),
		{ files: { "~/.pi/agent/extensions/again.ts": RELOAD } },
	);
	commitAll(box);
	const rpc = startRpc(box);
	await rpc.send({ type: "prompt", message: "go" });
	if (background) await rpc.waitFor(({ type }) => type === "agent_settled");
	await expect.poll(() => existsSync(box.path("~/pid"))).toBe(true);
	return { box, rpc, pid: Number(readFileSync(box.path("~/pid"), "utf8")) };
}

function expectSaved(box) {
	const [patch, ...others] = stored(box, "patches").filter((name) => name.endsWith(".patch"));
	expect(others).toEqual([]);
	expect(readFileSync(join(box.agentDir, "pi-essentials", "patches", patch), "utf8")).toContain("+kept");
	expectNoWorktree(box);
	return basename(patch, ".patch");
}

async function fork(rpc) {
	const { data } = await rpc.send({ type: "get_fork_messages" });
	expect((await rpc.send({ type: "fork", entryId: data.messages[0].entryId })).success).toBe(true);
}

/** Leaves for another session, and comes back. */
async function resume(rpc) {
	const { data } = await rpc.send({ type: "get_state" });
	const other = join(dirname(data.sessionFile), "other.jsonl");
	copyFileSync(data.sessionFile, other);
	for (const sessionPath of [other, data.sessionFile]) {
		expect((await rpc.send({ type: "switch_session", sessionPath })).success).toBe(true);
	}
}

test.each([
	["Esc", false, (rpc) => rpc.send({ type: "abort" })],
	["/new in the foreground", false, (rpc) => rpc.send({ type: "new_session" })],
	["/new", true, (rpc) => rpc.send({ type: "new_session" })],
	["/clone", true, (rpc) => rpc.send({ type: "clone" })],
	["/fork", true, fork],
	["/fork in the foreground", false, fork],
	["/resume", true, resume],
	["/resume in the foreground", false, resume],
	["/reload", true, (rpc) => rpc.command("/again")],
	["/subagents cancel", true, (rpc) => rpc.command("/subagents cancel all")],
	["exit", true, (rpc) => rpc.stop()],
])("%s stops a child and its command, and saves its patch", async (name, background, end) => {
	const { box, rpc, pid } = await busyChild(background);
	await end(rpc);
	expectSaved(box);
	await expect.poll(() => isRunning(pid)).toBe(false);
	if (name === "/reload" || name.startsWith("/resume")) {
		box.parent.push(delegate({ action: "status" }));
		expect((await rpc.prompt())[0].text).toMatch(/Task: work\n.*Patch.*1\/16 spawned/s);
		expect(box.asParent().at(-1)?.raw).toMatch(/worker#1 (cancelled|interrupted).*Patch, not applied/s);
	}
	await rpc.stop();
	expect(rpc.output.stderr).toBe("");
	expect(rpc.events.filter(({ type }) => type === "extension_error")).toEqual([]);
});

test("after a crash, the next start saves the patch and removes the worktree", async () => {
	const { box, rpc, pid } = await busyChild(true);
	await runJson(box);
	expect(stored(box, "worktrees")).toHaveLength(3);
	rpc.child.kill("SIGKILL");
	process.kill(pid);
	await rpc.exited;
	const starts = await Promise.all([runJson(box), runJson(box)]);
	const name = expectSaved(box);
	expect(starts.filter(({ stderr }) => stderr.includes(`/subagents apply ${name}`))).toHaveLength(1);
	await runJson(box, `/subagents apply ${name}`);
	expect(readFileSync(box.path("work.txt"), "utf8")).toBe("kept\n");
});

test("if the patch cannot be written, the worktree stays", async () => {
	const box = await family(
		[isolated({ task: "work" })],
		inTurn(bash("echo kept > work.txt; touch ../../patches"), "Done."),
	);
	commitAll(box);
	const [{ text, details }] = (await runJson(box)).results;
	expect(details.children[0].problem).toMatch(/^The copy stays in /);
	const kept = /The copy stays in (.*), as not all of it could be saved: ENOTDIR/.exec(text)?.[1] as string;
	expect(readFileSync(join(kept, "work.txt"), "utf8")).toBe("kept\n");
});
