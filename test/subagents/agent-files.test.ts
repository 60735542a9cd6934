/** What agent files mean, as plain functions. */
import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { judgeCall } from "../../src/subagents/agents/call-rules.ts";
import { parseAgentFile } from "../../src/subagents/agents/file.ts";
import { findAgent, searchAgents } from "../../src/subagents/agents/find.ts";
import { readAgentFiles } from "../../src/subagents/agents/folders.ts";
import { listAgents } from "../../src/subagents/agents/listing.ts";
import { powersGained } from "../../src/subagents/agents/power.ts";
import { chooseModel, modelName, resolveModel } from "../../src/subagents/jobs/models.ts";
import { chooseTools } from "../../src/subagents/tools/access.ts";
import { fc, sandbox } from "../support.ts";

const parse = (lines) => parseAgentFile(`---\ndescription: Helps\n${lines}\n---\nHelp.`, "helper.md");
const agentWith = (lines) => parse(lines).agent;

describe("front matter", () => {
	const text = [
		"---",
		"name: code-reviewer",
		'description: Use it after edits. Example: user: "review #12"',
		"tools: Read, WebFetch, mcp__github",
		"model: sonnet",
		"effort: High # costly",
		"max_turns: 7",
		"skills: [tidy]",
		"color: blue",
		"---",
		"Review.",
	].join("\n");

	test.each([
		text,
		text.replaceAll(" ", "\u00a0"),
		`\uFEFF${text.replaceAll("\n", "\r\n")}`,
		`\n${text.replaceAll("\n", " \n")}\n`,
	])("Claude Code's spelling loads, however it was saved (%#)", (saved) => {
		expect(parseAgentFile(saved, "x.md").agent).toEqual({
			name: "code-reviewer",
			description: 'Use it after edits. Example: user: "review #12"',
			tools: ["read", "web_fetch", "webfetch", "mcp__github"],
			deniedTools: [],
			model: "sonnet",
			thinking: "high",
			maxTurns: 7,
			skills: ["tidy"],
			callRules: [],
			notes: [],
			prompt: "Review.",
		});
	});

	test.each(["C++ Expert", "UI/UX Designer", "Data & Analytics (Lead)"])(
		"the title %s yields to the file's name",
		(title) => {
			const { agent, fault } = parseAgentFile(`---\nname: ${title}\ndescription: Helps\n---\n`, "team/expert.md");
			expect([agent.name, fault]).toEqual(["expert", undefined]);
		},
	);

	test("a description may run on in examples, and swallows no key", () => {
		const examples =
			'Use it. Examples:\n\n<example>\nContext: A bug\nuser: "Fix"\nassistant: "Yes"\nuser: "Go"\n</example>';
		const { agent } = parseAgentFile(`---\ndescription: ${examples}\ntools: Read\n---\nFix.`, "fixer.agent.md");
		expect(agent).toMatchObject({ name: "fixer", description: examples.replace(/\s+/g, " "), tools: ["read"] });
	});

	test("the body is verbatim", async () => {
		const line = fc.constantFrom("description: x", "tools: *", "---", "a\u00a0b", "  indented", "$& $1", "", "\\n");
		await fc.assert(
			fc.property(fc.array(line), fc.constantFrom('"Quoted"', "Bare: text"), (lines, description) => {
				const body = ["  Start", ...lines, "End"].join("\n");
				return parseAgentFile(`---\ndescription: ${description}\n---\n\n${body}\n`, "a.md").agent.prompt === body;
			}),
		);
	});

	test("a huge file is read in one pass", () => {
		const lines = "word word\n".repeat(200_000);
		expect(parseAgentFile(`---\ndescription: A\n${lines}`, "a.md").fault).toContain("between two --- lines");
		expect(parseAgentFile(`---\ndescription: A\n---\n${" \n".repeat(1e6)}B`, "a.md").agent.prompt).toBe("B");
	});
});

describe("restrictions", () => {
	const active = ["read", "bash", "edit", "write", "web_fetch", "mcp", "subagent", "deploy", "mcp__shown__get"];
	const callable = [...active, "grep", "mcp__git_hub__push", "mcp__docs__get"];
	const given = (agent) => chooseTools(agent, { callable, active, allowNested: true });
	const everything = given(agentWith(""));

	test.each([
		["permission: {bash: deny}", "bash"],
		["permission: {edit: deny, webfetch: deny, task: deny}", "edit write web_fetch subagent"],
		['permission: {"*": allow, doom_loop: ask, bash: {"*": allow}}', ""],
		['permission: {bash: {"*": deny, "git diff*": allow}}', "subagent"],
		['permission: {read: {"*.env": deny}}', "read grep"],
		['permission: {"Bash(git push:*)": deny}', "subagent"],
		["permission: {read: ask}", "subagent grep"],
		["permission: {mcp: ask, deploy: ask}", "mcp deploy mcp__shown__get"],
		["disallowedTools: Bash(*)", "bash"],
		['permissions: [{action: shell, resource: "git *", effect: allow}]', ""],
		["permission: {mcp: deny}", "mcp mcp__shown__get"],
		['permissions: [{action: shell, resource: "*", effect: deny}]', "bash"],
		["tools: {bash: false, write: false, read: true}", "bash write"],
		["tools: {edit: false, write: true}", "edit"],
		['tools: {"shown_*": false}', "mcp mcp__shown__get"],
		["disallowedTools: Bash\ndisallowed_tools: [Write]", "bash write"],
		["disallowedTools: Read(./.env), Edit(src/**)", "read edit write grep"],
		["excludeTools: run_shell_command, deploy", "bash deploy"],
		["allowed_subagents: none", "subagent"],
		["permissionMode: bypassPermissions", ""],
		["tools: *", ""],
		["tools: All tools", ""],
		["hooks: {}", ""],
	])("%s takes away %j", (lines, lost) => {
		const { agent, fault } = parse(lines);
		expect([fault, everything.filter((name) => !given(agent).includes(name)).join(" ")]).toEqual([undefined, lost]);
	});

	test.each([
		["permission: deny", ""],
		['permission: {"*": deny, read: allow}', "read"],
		['permission: {bash: allow, "*": deny}', ""],
		['tools: Read, Bash\npermission: {"*": ask, read: allow, edit: allow}', "read"],
		['tools: {"*": false, grep: true}', "grep"],
		['permission: {"*": deny, read: allow, bash: {"git *": allow}}', "read"],
		["permissionMode: plan", "read web_fetch grep"],
		["permissionMode: plan\ntools: Read, Write, Bash", "read"],
		["readonly: true\nmcpServers: [docs]", "read web_fetch grep"],
		["sandbox_mode: read-only", "read web_fetch grep"],
		["extensions: false", "read bash edit write grep"],
		["tools: Read\nmcpServers: [docs]", "read mcp__docs__get"],
		["tools: mcp, mcp__*\nmcpServers: git-hub", "mcp__git_hub__push"],
		["tools: read_file, mcp:docs/get", "read mcp__docs__get"],
		["tools: Bash(*)", "bash"],
		["tools: Bash (git diff:*)", "bash"],
		['permission: {"*": deny, bash: ask}', "bash"],
		['permission: {bash: ask, "*": deny}', ""],
		["tools: read, bash\nallowed-tools: read, write", "read"],
	])("%s leaves %j", (lines, left) => {
		const { agent, fault } = parse(lines);
		expect([fault, given(agent).join(" ")]).toEqual([undefined, left]);
	});

	test.each(['permission: {edit: {"*.lock": deny}}', "tools: Edit(src/**)", "disallowedTools: Edit(src/**)"])(
		"%s says what it cost",
		(lines) => expect(agentWith(lines).notes).toEqual([expect.stringContaining("It went without edit")]),
	);

	const REVIEWER = 'permission: {bash: {"git diff": allow, "git log*": allow, "*": ask}}';
	const GIT = 'permission: {bash: {"*": deny, "git *": allow, "git commit *": ask, "git push*": deny}}';
	test.each([
		[REVIEWER, "git diff", "allow"],
		[REVIEWER, "git log --format='%h %s'\n", "allow"],
		[REVIEWER, "git diff --stat", "ask"],
		[REVIEWER, "git log | head", "ask"],
		['permission: {"*": deny, bash: {"git *": allow, "git push*": deny}}', "ls", "deny"],
		[GIT, "git", "allow"],
		[GIT, "gitk", "deny"],
		[GIT, "git commit -m x", "ask"],
		[GIT, 'git  "push" origin', "deny"],
		...["; ls", " && ls", "\nls", " > a", " $(ls)", " `ls`", " <(ls)"].map((more) => [GIT, `git log${more}`, "deny"]),
		["tools: Bash(npm test:*), Bash(g++ a.c)", "npm test -- a", "allow"],
		["tools: Bash(npm test:*), Bash(g++ a.c)", "g++ a.c", "allow"],
		["tools: Bash(npm test:*)", "npm testing", "deny"],
		["tools: Bash(npm test:*), Bash", "ls", "allow"],
		["tools: Bash(git:*)\ndisallowedTools: Bash(git push:*)", "git push", "deny"],
		["disallowedTools: Bash(rm:*)", "cd a && rm b", "deny"],
		["disallowedTools: Bash(rm:*)", "/bin/rm b", "ask"],
		['permission: {shell: {"*": allow, "rm *": ask}}', "env rm b", "ask"],
	])("under %s, %j gets %s", (lines, command, verdict) => {
		const agent = agentWith(lines);
		expect([given(agent).includes("bash"), judgeCall(agent.callRules, "bash", { command })]).toEqual([true, verdict]);
	});

	test.each([
		["hooks: {PreToolUse: [{matcher: Bash}]}", "hooks.PreToolUse"],
		["permission: {external_directory: deny}", "permission.external_directory"],
		["permission: {tools: {write: deny}}", "permission.tools"],
		["permissions: {network: false}", "permissions.network"],
		["permission: {bash: never}", "permission"],
		["permissions: [read]", "permissions"],
		["permissionMode: dontAsk", "permissionMode"],
		["mcpServers: [{db: {command: npx}}]", "mcpServers"],
		["disalowedTools: Bash", "disalowedTools"],
		["constraints: {forbidden_paths: [.git]}", "constraints.forbidden_paths"],
		["runner: {type: external-cli}", "runner"],
		["maxCost: 1", "maxCost"],
		["tools:", "tools"],
		["readonly: mostly", "readonly"],
		["maxTurns: few", "maxTurns"],
		["isolation: docker", "isolation"],
		["thinking: low\neffort: high", "effort"],
	])("%s refuses the file by name", (lines, key) => {
		const { agent, fault } = parse(`name: Worker\n${lines}`);
		expect(fault).toContain(`"${key}`);
		expect(() => findAgent("worker", [agent])).toThrow(fault);
	});

	test.each(["  tools: read", "tools：read", "disallowed tools: bash"])(
		"%j is not taken for the description",
		(line) => {
			expect(parse(line).fault).toMatch(/tools" must be a key/);
		},
	);

	test.each(["disable: true", "enabled: false", "mode: primary"])("%s switches the agent off", (lines) => {
		expect(() => findAgent("helper", [agentWith(lines)])).toThrow("switches it off");
	});

	const choices = [
		...["", "tools: read", "tools: bash, mcp__docs", "tools: mcp__*", "tools: de*", "readonly: true"],
		...["disallowedTools: bash", "disallowedTools: mcp__docs__get", "mcpServers: docs", "permission: {edit: ask}"],
	];
	test("an edit that yields a tool is always told from one that does not", () => {
		for (const [before, after] of choices.flatMap((a) => choices.map((b) => [agentWith(a), agentWith(b)]))) {
			const gains = given(after).some((name) => !given(before).includes(name));
			if (gains) expect(powersGained(before, after), JSON.stringify([before, after])).not.toEqual([]);
			expect(powersGained(after, { ...after, prompt: "New." })).toEqual([]);
		}
	});

	test.each([
		["maxTurns: 5", "maxTurns: 6", "may take more turns"],
		["isolation: worktree", "", "works in your files, not in a copy"],
		["tools: Bash(git:*)", "tools: Bash", "has other rules for bash"],
		["tools: Bash(git:*)", "tools: Bash(git:*), Bash(rm:*)", "has other rules for bash"],
		["tools: read, Bash(git:*)", "tools: read", ""],
		["", "permission: {edit: ask}", ""],
		["", "model: opus", "runs on opus"],
		["tools: read", "tools: Read, Glob, Bash", "gets find, bash"],
		["maxTurns: 5", "maxTurns: 4\ntools: read\neffort: low", ""],
	])("from %j to %j it %s", (before, after, gain) => {
		expect(powersGained(agentWith(before), agentWith(after)).join()).toBe(gain);
	});
});

test("sub-folders and Pi's example agents load, and each bad file is named", async () => {
	const box = await sandbox();
	const files = {
		"README.md": "About these.",
		"a.md": "---\nname: twin\ndescription: One\n---",
		"b.md": "---\nname: twin\ndescription: Two\n---",
		"c.md": "No front matter.",
		"d.md": "---\ndescription: D\nthinking: hard\n---",
		"e.md": "---\ndescription: E\ntools: [read\n---",
		"deep/er/nested.md": "---\ndescription: Nested\n---",
		"deep/a.md": "---\nname: twin\ndescription: One\n---",
		"deep/notes.md": "# Notes",
		"deep/tidy/SKILL.md": "---\nname: tidy\ndescription: A skill\n---",
	};
	for (const [name, text] of Object.entries(files)) box.write(`.pi/agents/${name}`, text);
	const examples = resolve("node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/agents");
	symlinkSync(examples, box.path(".pi/agents/linked"));
	symlinkSync("..", box.path(".pi/agents/deep/loop"));
	symlinkSync("nowhere", box.path(".pi/agents/f.md"));
	const found = readAgentFiles(box.cwd);
	const usable = found.files.filter(({ scope, fault }) => scope === "project" && !fault);
	expect(usable.map(({ agent }) => agent.name).join(" ")).toBe("twin planner reviewer scout worker nested");
	expect(found.problems.map(({ message }) => /(\w)\.md: /.exec(message)?.[1])).toEqual([..."bcdef"]);
});

describe("many agents", () => {
	test("any number adds at most 300 tokens", async () => {
		const word = fc.constantFrom("review", "k8s", "PostgreSQL", "データベース", "审查", "проверка", "e2e", "v3");
		const words = (most, gap) => fc.array(word, { minLength: 1, maxLength: most }).map((all) => all.join(gap));
		const agent = fc.record({ name: words(4, "-"), description: words(60, " ") });
		const agents = fc.oneof(fc.array(agent, { maxLength: 12 }), fc.array(agent, { maxLength: 200, size: "max" }));
		await fc.assert(fc.property(agents, (some: any) => encode(listAgents(some)).length <= 300));
	});

	const crowd = Array.from({ length: 150 }, (_, at) => agentWith(`name: expert-${at}`));
	const dba = { ...agentWith("name: dba"), description: "Helps to migrate PostgreSQL schemas" };

	test("a topic finds an agent by any form of its words", () => {
		expect(searchAgents("postgres migrations", [...crowd, dba]).described).toEqual([dba]);
		expect(searchAgents("expert-77", crowd).described[0]).toBe(crowd[77]);
	});

	test("an unknown name gets the nearest, and Claude Code's own get ours", () => {
		expect(() => findAgent("dbas", [...crowd, dba])).toThrow(
			/^There is no agent "dbas". The nearest are dba, .{0,99}$/,
		);
		expect(["general-purpose", "Explore"].map((name) => findAgent(name, []).name)).toEqual(["worker", "scout"]);
	});
});

describe("models", () => {
	const models: any[] = [
		...["own/main", "own/llama:8b", "a/main", "a/twin", "b/twin", "b/claude-opus-4", "anthropic/claude-opus-4"],
		...["a/claude-3-7-sonnet-20250219", "a/claude-sonnet-4-20250514", "a/claude-sonnet-4-5-20250929"],
		"a/claude-sonnet-4-5",
	].map((name) => ({ provider: name.split("/")[0], id: name.split("/")[1] }));

	test.each([
		["main", "own/main", undefined],
		["A/Main:high", "a/main", "high"],
		["a/main#low", "a/main", "low"],
		["llama:8b", "own/llama:8b", undefined],
		["inherit", "own/main", undefined],
		["sonnet", "a/claude-sonnet-4-5", undefined],
		["Opus[1m]", "anthropic/claude-opus-4", undefined],
	])("%s is %s", (written, name, level) => {
		const { model, thinking } = resolveModel(written, models, models[0]);
		expect([modelName(model), thinking]).toEqual([name, level]);
	});

	const choose = (called, lines, byAgent = {}) =>
		chooseModel(called, agentWith(lines), { model: models[0], thinking: "medium", available: () => models, byAgent });

	test.each(["mai", "own/twin", "haiku", "twin"])("%s in a call or the config is not swapped", (written) => {
		expect(() => choose(written, "")).toThrow(/not available|Several providers/);
		expect(() => choose(undefined, "", { helper: written })).toThrow("subagents.models.helper: ");
	});

	test.each([
		[undefined, "model: haiku:low", {}, "own/main low"],
		[undefined, "model: sonnet\neffort: high", {}, "a/claude-sonnet-4-5 high"],
		[undefined, "model: gone\neffort: high", { Helper: "a/main:low" }, "a/main low"],
		[undefined, "model: a/twin:low", { helper: { thinking: "max" } }, "a/twin max"],
		[undefined, "", { helper: "high", other: "gone" }, "own/main high"],
		["b/twin", "model: gone", { helper: "gone" }, "b/twin medium"],
		["b/twin:off", "effort: high", { helper: "a/main:low" }, "b/twin off"],
	])("call %s, file %j and config %j give %s", (called, lines, byAgent, expected) => {
		const { model, thinking } = choose(called, lines, byAgent);
		expect(`${modelName(model)} ${thinking}`).toBe(expected);
	});

	test("a file's exact model is not swapped", () => {
		expect(() => choose(undefined, "model: anthropic/claude-haiku-4-5")).toThrow("The file of helper: ");
	});
});
