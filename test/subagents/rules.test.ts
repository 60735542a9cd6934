import { describe, expect, test } from "vitest";
import { parseAgentFile } from "../../src/subagents/agents/file.ts";
import { findAgent } from "../../src/subagents/agents/find.ts";
import { Child } from "../../src/subagents/children/child.ts";
import { Slots } from "../../src/subagents/children/slots.ts";
import { insertPrevious, planLanes } from "../../src/subagents/jobs/jobs.ts";
import { validateAnswer } from "../../src/subagents/jobs/output-schema.ts";
import { shareBytes } from "../../src/subagents/results/report.ts";
import { Input, prepareArguments } from "../../src/subagents/tool.ts";
import { chooseTools } from "../../src/subagents/tools/access.ts";
import { secretNames } from "../../src/subagents/tools/secrets.ts";
import { fc } from "../support.ts";

const models: any[] = [
	"own/main",
	"own/llama:8b",
	"a/main",
	"a/twin",
	"b/twin",
	"a/claude-3-7-sonnet-20250219",
	"a/claude-sonnet-4-20250514",
	"a/claude-sonnet-4-5-20250929",
	"a/claude-sonnet-4-5",
].map((name) => ({ provider: name.split("/")[0], id: name.split("/")[1] }));
const choices = { custom: [], cwd: process.cwd(), maxParallel: 2, model: models[0], available: () => models };
const plan = (args: unknown) => planLanes(prepareArguments(args), choices);
const agentWith = (lines: string) => parseAgentFile(`---\ndescription: Helps\n${lines}\n---\nHelp.`, "helper.md").agent;

describe("arguments", () => {
	test("a job's own fields win over the call's, and a chain is isolated as a whole", () => {
		const [shared, own] = [{ type: "object", title: "shared" }, { type: "object" }];
		const chain = [
			"a",
			{ agent: "Oracle", prompt: "b", outputSchema: JSON.stringify(own), isolation: "worktree", todo: "#3" },
		];
		expect(plan({ agent: "scout", task: "", tasks: [], model: null, outputSchema: shared, chain })).toMatchObject([
			[
				{ agent: { name: "scout" }, task: "a", outputSchema: shared, isolated: true },
				{ agent: { name: "oracle" }, task: "b", outputSchema: own, isolated: true, todo: 3 },
			],
		]);
	});

	test.each([
		[{ agent: "scout" }, 'exactly one of "task", "tasks" and "chain"'],
		[{ agent: "scout", task: "a", chain: ["b"] }, "exactly one"],
		[{ tasks: [{ agent: "../x", task: "a" }] }, 'tasks[0]: There is no agent "../x"'],
		[{ agent: "scout", tasks: ["a", "b", "c"] }, "One call takes 2 tasks, not 3"],
		[{ agent: "scout", task: " " }, '"task" is missing'],
		[{ agent: "scout", task: "x".repeat(3_000_000) }, "larger than 2 MB"],
		[{ agent: "scout", task: "a", outputSchema: { count: "integer" } }, "must be a JSON Schema"],
		[{ agent: "scout", task: "a", outputSchema: { properties: { a: { pattern: "(" } } } }, "is not valid"],
		[{ agent: "scout", tasks: [{ task: "a", isolation: "docker" }] }, 'is "none" or "worktree"'],
		[{ task: "a", cwd: "package.json" }, '"cwd" must be a folder that exists'],
		[{ isolation: "worktree", chain: ["a", { task: "b", cwd: "src" }] }, 'need the same "cwd"'],
		[{ tasks: [{ task: "a", check: ["npm", "test"] }] }, '"check" must be text'],
	])("refusal %#", (args, message) => expect(() => plan(args)).toThrow(message));

	test("any input gives jobs or a plain error", async () => {
		const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("scout", "main", "worktree"));
		const job = fc.dictionary(fc.constantFrom("agent", "task", "model", "outputSchema", "todo", "fork"), value);
		const args = fc.record({ agent: fc.constant("scout"), tasks: fc.oneof(fc.array(job, { maxLength: 2 }), value) });
		await fc.assert(
			fc.property(args, (input) => {
				let outcome: string;
				try {
					outcome = plan(input).every(([{ task }]) => task.trim()) ? "jobs" : "blank task";
				} catch (error) {
					outcome = (error as Error).name;
				}
				expect(["jobs", "Error"]).toContain(outcome);
			}),
			{ numRuns: 500 },
		);
	});

	test("{previous} is inserted as it is", async () => {
		const answer = fc.string({ unit: fc.constantFrom("$&", "$1", "$$", "$`", "{previous}", "a") });
		await fc.assert(fc.property(answer, (text) => insertPrevious("<{previous}>", text) === `<${text}>`));
	});
});

describe("tools", () => {
	const active = ["read", "bash", "edit", "write", "todo", "mcp", "subagent", "codemode"];
	const callable = [...active, "grep", "mcp__git_hub__push", "mcp__docs__get"];
	const given = (agent, on = active) => chooseTools(agent, { callable, active: on, allowNested: false }).join(" ");

	test.each([
		["scout", "read grep"],
		["reviewer", "read bash grep"],
		["oracle", "read bash grep"],
		["worker", "read bash edit write mcp grep"],
	])("%s gets %s", (name, tools) => expect(given(findAgent(name, []))).toBe(tools));

	test.each([
		["tools: [Read, TodoWrite, todo, Task]", "read"],
		["tools: []", ""],
		["allowed-tools: Bash(git:*)", "bash"],
		["tools: mcp__git-hub", "mcp__git_hub__push"],
		["disallowedTools: Write, Edit, Bash, mcp__docs__*", "read grep"],
	])("%s gives %j", (lines, tools) => expect(given(agentWith(lines))).toBe(tools));

	test("MCP tools need the parent's mcp, and lookups its read", () => {
		expect(given(agentWith("tools: mcp__*, grep, bash"), ["bash"])).toBe("bash");
	});

	test("secrets are told from settings", () => {
		const secret =
			"MCP_URL BRAVE_API_KEY GH_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD npm_config__auth SENTRY_DSN";
		const plain = "PATH PWD SSH_AUTH_SOCK GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM KEYBOARD GIT_CONFIG_KEY_0 XAUTHORITY";
		const env = Object.fromEntries(`${secret} ${plain}`.split(" ").map((name) => [name, "x"]));
		const urls = { DB: "postgres://me:pw@db/app", SITE: "https://example.com:8080/a@b", KEPT_KEY: "x" };
		expect(secretNames({ ...env, ...urls }, ["KEPT_KEY"]).join(" ")).toBe(`${secret} DB`);
	});
});

test("shares of the output keep to both limits and cut no more than they must", async () => {
	await fc.assert(
		fc.property(fc.array(fc.nat(5000), { maxLength: 16 }), fc.nat(2000), (sizes, each) => {
			const shares = shareBytes(sizes, each, 2 * each);
			const total = shares.reduce((sum, share) => sum + share, 0);
			const wanted = sizes.reduce((sum, size) => sum + Math.min(size, each), 0);
			expect(shares.every((share, index) => share <= Math.min(each, sizes[index]))).toBe(true);
			expect(total).toBeLessThanOrEqual(2 * each);
			expect(total).toBeGreaterThanOrEqual(Math.min(wanted, 2 * each - sizes.length));
		}),
	);
});

test("whatever is cancelled when, slots are never exceeded and every child is let go", async () => {
	await fc.assert(
		fc.asyncProperty(fc.scheduler(), fc.array(fc.boolean(), { maxLength: 10 }), async (scheduler, cancels) => {
			const slots = new Slots(() => 2);
			const children = cancels.map(
				(_, index) => new Child(index, plan({ agent: "scout", task: "a" })[0][0], { cwd: "." }),
			);
			let running = 0;
			const endings = children.map(async (child, index) => {
				if (cancels[index]) void scheduler.schedule(Promise.resolve()).then(() => child.run.end("cancelled"));
				await slots.take(child);
				if (child.run.active) {
					expect(++running).toBeLessThanOrEqual(2);
					await scheduler.schedule(Promise.resolve());
					running--;
				}
				slots.free(child);
			});
			await scheduler.waitFor(Promise.all(endings));
		}),
	);
});

test("a field that would be ignored is refused, unless it is only a caption", () => {
	const job = { agent: "worker", task: "a" };
	expect(() => plan({ ...job, worktree: true })).toThrow(/no "worktree".*isolation/);
	expect(() => plan({ tasks: [{ ...job, tools: "read" }] })).toThrow(/tasks\[0\].*no "tools"/);
	expect(plan({ tasks: [{ ...job, description: "A job", cwd: null, fork: "true" }] })[0][0].fork).toBe(true);
});

describe("a model that fills every field", () => {
	const fillerFor = (schema) =>
		schema.enum?.[0] ??
		{ string: "", integer: 0, boolean: false, object: {}, array: schema.items && [filled(schema.items, {})] }[
			schema.type
		];
	function filled(schema, plain) {
		const fill = ([key, field]) => {
			const given = plain[key];
			return [key, Array.isArray(given) ? given.map((job) => filled(field.items, job)) : (given ?? fillerFor(field))];
		};
		return Object.fromEntries(Object.entries<any>(schema.properties).map(fill));
	}

	test.each([
		{ task: "a" },
		{ agent: "scout", tasks: [{ task: "a" }, { task: "b", agent: "oracle", todo: 2 }], fork: true },
		{ chain: [{ task: "a" }, { task: "b" }], isolation: "worktree", check: "npm test" },
		{ action: "status" },
		{ action: "resume", id: "worker#1", model: "a/main" },
		{ action: "apply", id: "all" },
	])("means the same by %j", (plain) => expect(prepareArguments(filled(Input, plain))).toEqual(plain));

	test.each([
		["status", { agent: "scout", task: "a" }],
		["status", { task: "a" }],
		["cancel", { task: "a" }],
		["apply", { agent: "worker", task: "a" }],
		["agents", { agent: "worker", task: "a" }],
		["resume", { chain: [{ task: "a" }] }],
	])("starts a child in place although it picked the action %s for %j", (action, job) => {
		const prepared = prepareArguments(filled(Input, { ...job, action, isolation: "worktree" }));
		expect(prepared).toEqual({ ...job, strayIsolation: true });
		expect(prepareArguments(prepared)).toEqual(prepared);
	});

	test.each([
		{ action: "status", task: "check on them" },
		{ action: "status", agent: "scout", task: "a", id: "scout#1" },
		{ action: "resume", agent: "worker", task: "Go on", id: "" },
		{ action: "agents", task: "terraform", id: "" },
	])("starts no child for %j", (call) => expect(prepareArguments(call).action).toBe(call.action));

	test("adds no job by a blank item, whichever isolation it picked there", () => {
		const tasks = [{ task: "", agent: "", isolation: "worktree", todo: 0 }];
		expect(prepareArguments({ task: "a", tasks })).toEqual({ task: "a" });
		expect(prepareArguments({ action: "status", id: "", tasks })).toEqual({ action: "status" });
	});

	test("does not undo the call's defaults with a job's fillers, or lose a schema's own blanks", () => {
		const outputSchema = { type: "object", properties: { n: { minimum: 0 } }, additionalProperties: false };
		const job = { task: "a", isolation: "none", model: "", cwd: " ", outputSchema: { type: "", properties: {} } };
		expect(plan({ isolation: "worktree", outputSchema, tasks: [job] })[0][0]).toMatchObject({
			agent: { name: "worker" },
			isolated: true,
			outputSchema,
		});
	});
});

test.each([
	[{ type: "array", items: { type: "string" } }, ["a"], [{}]],
	[{ enum: ["yes", "no"] }, "no", "maybe"],
	[{ type: "array", items: { $ref: "#/$defs/id" }, $defs: { id: { type: "integer" } } }, [1], ["x"]],
	[{ type: "array", items: { $ref: "#" } }, [[[]]], [[{}]]],
])("the outputSchema %j need not describe an object", (outputSchema, fits, misfits) => {
	const [[job]] = plan({ task: "a", outputSchema });
	expect(validateAnswer(job.outputSchema, fits)).toEqual(fits);
	expect(() => validateAnswer(job.outputSchema, misfits)).toThrow("Validation failed");
});
