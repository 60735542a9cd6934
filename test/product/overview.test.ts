import { join } from "node:path";
import { expect, test } from "vitest";
import { thirdParty } from "../harness/third-party.ts";
import { call, mcpServer, ROOT, runPi, sandbox, startRpc } from "../support.ts";

test("/essentials shows features, sources, consent and problems, and no secret", async () => {
	const search = { braveApiKey: "secret-key", searxngUrl: "http://me:secret-password@127.0.0.1:1/" };
	const box = await sandbox({
		config: { todos: false, web: { search }, subagent: true },
		env: { TAVILY_API_KEY: "secret-variable" },
		files: {
			"~/.pi/agent/mcp.json": { mcpServers: { good: mcpServer("everything"), bad: { command: "${NOT_SET}" } } },
			".pi/pi-essentials.json": { subagents: { spawnBudget: 99 } },
		},
	});
	const text = await startRpc(box).command("/essentials");
	expect(text).toContain(".pi/pi-essentials.json waits for your approval");
	expect(text).toMatch(/unknown key "subagent"\.\s+Did you mean "subagents"\?/);
	expect(text).toContain("NOT_SET");
	expect(text).toMatch(/todos +off in ~\/\.pi\/agent\/pi-essentials\.json/);
	expect(text).toMatch(/searxng.*brave.*tavily/i);
	expect(text).toMatch(/token store/i);
	expect(text).toContain("web.search.braveApiKey   ••••••        ~/.pi/agent/pi-essentials.json");
	expect(text).toContain("subagents.spawnBudget    16            default");
	expect(text).not.toContain("secret-");
	expect((await runPi(box, ["-p", "/essentials"])).stderr).toContain("subagents.spawnBudget    16            default");
});

const PI_TODO_EXAMPLE = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/todo.ts");

test("beside an extension that we replace, Pi starts, that feature stands back, and the cure is named", async () => {
	const box = await sandbox();
	const rpc = startRpc(box, { args: ["-e", PI_TODO_EXAMPLE] });
	await rpc.prompt();
	expect(box.model.requests[0].tools).toContain("subagent");
	const text = (await rpc.command("/essentials")).replace(/\s+/g, " ");
	expect(text).toMatch(/Our todos feature is off: .* Start Pi without "-e /);
});

test.for([
	["@ollama/pi-web-search", "0.0.5"],
	["@juicesharp/rpiv-web-tools", "2.11.0"],
])("beside %s, Pi starts and only our web tools stand back", { timeout: 300_000 }, async ([name, version]) => {
	const box = await sandbox({ settings: { packages: [ROOT, thirdParty(name, version)] } });
	const rpc = startRpc(box);
	await rpc.prompt();
	const [{ tools, body }] = box.model.requests;
	expect(tools).toEqual(expect.arrayContaining(["web_search", "web_fetch", "subagent", "todo"]));
	expect(body.tools[tools.indexOf("web_fetch")].function.parameters.properties.find).toBeUndefined();
	expect(await rpc.command("/essentials")).toMatch(/Our web_search: stands back.*Our web_fetch: stands back/s);
});

test("a rival that is listed but not loaded costs no feature", async () => {
	const packages = [ROOT, { source: "./rpiv-todo", extensions: [] }];
	const box = await sandbox({ settings: { packages }, script: [call("todo", { action: "create", content: "One" })] });
	const rpc = startRpc(box);
	expect(await rpc.prompt()).toMatchObject([{ name: "todo", isError: false }]);
	expect(rpc.notices()).toEqual([]);
});
