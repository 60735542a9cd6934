import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Value } from "typebox/value";
import { expect, test } from "vitest";
import { readConfigFiles } from "../../src/core/config/load.ts";
import { resolveConfig } from "../../src/core/config/resolve.ts";
import { ConfigSchema } from "../../src/core/config/schema.ts";
import { displayValue } from "../../src/core/config/setting.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, ROOT, sandbox } from "../support.ts";

const USER = "~/.pi/agent/pi-essentials.json";
const PROJECT = ".pi/pi-essentials.json";
const read = (path) => readFileSync(join(ROOT, path), "utf8");

async function loadConfig(cwd, consents?) {
	const files = await readConfigFiles(cwd);
	return { ...resolveConfig(files, consents), problems: files.flatMap(({ problems }) => problems) };
}

async function load(files, consented = false) {
	const box = await sandbox({ files });
	enterSandbox(box);
	const loaded = await loadConfig(box.cwd, () => consented);
	return { ...loaded, box, said: loaded.problems.map(({ message, cure }) => `${message} ${cure}`) };
}

test.each([
	["http://me:secret@search.example/", '"http://••••••@search.example/"'],
	["http://far.example#@localhost", '"http://far.example#@localhost"'],
	["http://far.example?@localhost", '"http://far.example?@localhost"'],
])("%s is shown with its real host and no password", (value, shown) => {
	expect(displayValue({ key: "web.search.searxngUrl", value, schema: {} })).toBe(shown);
});

test("with no file, every feature is on and the risky options are off", async () => {
	const { config, said } = await load({});
	expect(said).toEqual([]);
	expect(config).toMatchObject({
		mcp: { enabled: true, requestTimeoutMs: 60_000 },
		web: { enabled: true, allowedHosts: [], allowFakeIp: false, fetch: { jinaFallback: false, maxBytes: 10_485_760 } },
		subagents: { enabled: true, allowNested: false, runner: "in-process", spawnBudget: 16 },
		todos: { enabled: true },
		questions: { enabled: true },
	});
});

test("a file with every long-standing option applies as it is", async () => {
	const file = {
		mcp: { enabled: true, requestTimeoutMs: 30000, idleTimeoutMs: 600000 },
		web: {
			enabled: true,
			allowedHosts: [],
			search: { provider: "auto", timeoutMs: 15000, maxResults: 5, braveApiKey: "BSA_..." },
			fetch: { timeoutMs: 15000, maxBytes: 2097152, maxChars: 32000, jinaFallback: true },
		},
		subagents: {
			maxConcurrency: 4,
			maxParallel: 8,
			maxOutputBytes: 51200,
			spawnBudget: 16,
			allowNested: false,
			herdr: true,
		},
	};
	const { config, said } = await load({ [USER]: { ...file, todos: true, questions: true } });
	expect(said).toEqual([]);
	expect(config).toMatchObject(file);
});

test("comments, trailing commas, a BOM and CRLF are fine", async () => {
	const text = '\ufeff// mine\r\n{\r\n"todos": false, /* off */\r\n"web": {"allowedHosts": "wiki.lan",},\r\n}\r\n';
	const { config, said } = await load({ [USER]: text });
	expect(said).toEqual([]);
	expect([config.todos.enabled, config.web.allowedHosts]).toEqual([false, ["wiki.lan"]]);
});

test("each mistake is named with its cure, and the rest applies", async () => {
	const web = { maxBytes: 5, search: { provider: "brav", maxResults: 99, timeoutMs: 7, exaApiKey: 12345 } };
	const { config, said } = await load({ [USER]: { tods: false, web } });
	expect(said).toEqual([
		`${USER}: unknown key "tods". Did you mean "todos"?`,
		`${USER}: unknown key "web.maxBytes". Did you mean "web.fetch.maxBytes"?`,
		expect.stringMatching(/"web.search.provider" cannot be "brav"\. Use one of auto, .* Did you mean "brave"\?$/),
		`${USER}: "web.search.maxResults" cannot be 99. Use a whole number from 1 to 20.`,
		expect.stringContaining('"web.search.exaApiKey" cannot be ••••••'),
	]);
	expect(config.web.search).toMatchObject({ provider: "auto", maxResults: 5, timeoutMs: 7 });
});

test("a file that cannot be parsed is named with its line, and left alone", async () => {
	const text = '{\n"todos": false\n"web": false\n}';
	const { config, said, box } = await load({ [USER]: text, [PROJECT]: { mcp: false } });
	expect(said).toEqual([`${USER} was skipped: line 3: comma expected. Correct the file.`]);
	expect([config.todos.enabled, config.mcp.enabled]).toEqual([true, false]);
	expect(readFileSync(box.path(USER), "utf8")).toBe(text);
});

const files = {
	[USER]: { mcp: false, web: { fetch: { maxChars: 500 } } },
	[PROJECT]: { mcp: true, todos: false, web: { allowedHosts: ["10.0.0.1"] }, subagents: { runner: "process" } },
};

test("without consent a project only switches things off", async () => {
	const { config } = await load(files);
	expect(config).toMatchObject({ mcp: { enabled: false }, todos: { enabled: false }, web: { allowedHosts: [] } });
});

test("with consent a project wins key by key, except for what only the user may set", async () => {
	const { config, said, settings, box } = await load(files, true);
	expect(config).toMatchObject({
		mcp: { enabled: true },
		web: { allowedHosts: ["10.0.0.1"], fetch: { maxChars: 500 } },
		subagents: { runner: "in-process" },
	});
	expect(said).toEqual([expect.stringContaining('a project cannot set "subagents.runner"')]);
	expect(settings.find(({ key }) => key === "web.allowedHosts").file).toBe(box.path(PROJECT));
});

test("any file at all gives a valid config", async () => {
	const { box } = await load({});
	const key = fc.constantFrom("web", "mcp", "search", "fetch", "enabled", "provider", "keys", "__proto__", "toString");
	const { value } = fc.letrec((tie) => ({
		value: fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(key, tie("value"), { maxKeys: 3 })),
	}));
	await fc.assert(
		fc.asyncProperty(
			fc.oneof(
				value.map((json) => JSON.stringify(json)),
				fc.string(),
			),
			async (text) => {
				box.write(USER, text);
				const { config } = await loadConfig(box.cwd);
				expect(Value.Check(ConfigSchema, JSON.parse(JSON.stringify(config)))).toBe(true);
			},
		),
	);
});

test("the published schema is current (npm run schema), and the example satisfies it", async () => {
	const published = JSON.parse(read("schemas/pi-essentials.schema.json"));
	expect(published.properties).toEqual(
		JSON.parse(JSON.stringify(ConfigSchema.properties, (key, value) => (key === "required" ? undefined : value))),
	);
	expect(Value.Check(published, JSON.parse(read("examples/pi-essentials.json")))).toBe(true);
	expect(Value.Check(published, { web: { fetch: true } })).toBe(false);
});

test("the manual lists exactly the options, with their defaults", async () => {
	const { settings } = await load({});
	const listed = [...read("docs/configuration.md").matchAll(/^\| `(\w[\w.]+)` \| (.*?) \|/gm)];
	expect(listed.map(([, key, value]) => [key, value])).toEqual(
		settings.map(({ key, value }) => [key, value === undefined ? "none" : `\`${JSON.stringify(value)}\``]),
	);
});

test.for([
	['{ "web": { "search": { "searxngUrl": "http://home.test" } }', "searxng"],
	['{ "web": { "search": { "searxngUrl": "home.test" } } }', "searxng"],
	['{ "web": { "searxngURL": "http://home.test" } }', "searxng"],
	['{ "wbe": { "search": { "searxngUrl": "http://home.test" } } }', "searxng"],
	['{ "web": { "search": { "searxngUrl": "home.test", "provider": "brave" } } }', "brave"],
	['{ "web": { "search": { "maxResults": 0 } } } // no SearXNG yet', "auto"],
])("a SearXNG setting that is lost to a slip opens no public provider: %s", async ([text, provider]) => {
	const { config, problems } = await load({ [USER]: text });
	expect(problems).toHaveLength(1);
	expect(config.web.search.provider).toBe(provider);
});
