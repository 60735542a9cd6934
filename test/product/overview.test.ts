import { join } from "node:path";
import { expect, test } from "vitest";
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
const RIVAL = `export default (pi) => pi.registerTool({
	name: "web_search", label: "Theirs", description: "Theirs", parameters: { type: "object", properties: {} },
	execute: async () => ({ content: [{ type: "text", text: "their result" }] }),
});`;

test("beside an extension that we replace, Pi starts, that feature stands back, and the cure is named", async () => {
	const box = await sandbox({
		script: [call("web_search")],
		settings: { packages: [ROOT, "./pi-web-access"] },
		files: {
			"~/.pi/agent/pi-web-access/package.json": { name: "pi-web-access", pi: { extensions: ["./index.js"] } },
			"~/.pi/agent/pi-web-access/index.js": RIVAL,
		},
	});
	const rpc = startRpc(box, { args: ["-e", PI_TODO_EXAMPLE] });
	expect(await rpc.prompt()).toMatchObject([{ text: "their result" }]);
	expect(box.model.requests[0].tools).toContain("subagent");
	expect(box.model.requests[0].tools).not.toContain("web_fetch");
	const text = (await rpc.command("/essentials")).replace(/\s+/g, " ");
	expect(text).toContain(`Run "pi remove ${box.path("~/.pi/agent/pi-web-access")}" and restart Pi`);
	expect(text).toMatch(/Our todos feature is off: .* Start Pi without "-e /);
});

test("a rival that is listed but not loaded costs no feature", async () => {
	const packages = [ROOT, { source: "./rpiv-todo", extensions: [] }];
	const box = await sandbox({ settings: { packages }, script: [call("todo", { action: "create", content: "One" })] });
	const rpc = startRpc(box);
	expect(await rpc.prompt()).toMatchObject([{ name: "todo", isError: false }]);
	expect(rpc.notices()).toEqual([]);
});
