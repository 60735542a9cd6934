/** What `src/pi/tools.ts` relies on, through the real CLI. */
import { expect, test } from "vitest";
import { Tools } from "../../src/pi/tools.ts";
import { startTerminal } from "../harness/terminal.ts";
import { RELOAD } from "../subagents/support.ts";
import { call, mcpServer, ROOT, sandbox, startRpc } from "../support.ts";

const OURS = ["todo", "ask_user_question", "subagent", "web_search", "web_fetch", "mcp"];
const register = (name) => `pi.registerTool({
	name: "${name}", label: "Theirs", description: "Theirs", parameters: { type: "object", properties: {} },
	execute: async () => ({ content: [{ type: "text", text: "their result" }] }),
})`;

function beside(source, order, options = {}) {
	return sandbox({
		...options,
		settings: { packages: order === "before" ? ["./other", ROOT] : [ROOT, "./other"] },
		files: {
			"~/.pi/agent/other/package.json": { name: "other", pi: { extensions: ["./index.js"] } },
			"~/.pi/agent/other/index.js": `export default (pi) => { ${source} }`,
			"~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } },
		},
	});
}

test.for([
	["web_search", "before", register("web_search")],
	["web_search", "after", register("web_search")],
	["web_fetch", "after", `pi.on("session_start", () => ${register("web_fetch")})`],
	["todo", "after", register("todo")],
	["subagent", "before", register("subagent")],
	["ask_user_question", "after", register("ask_user_question")],
	["mcp", "after", register("mcp")],
])("only our %s stands back for an extension loaded %s", async ([name, order, source]) => {
	const box = await beside(source, order, { script: [call(name)] });
	const rpc = startRpc(box);
	expect(await rpc.prompt()).toMatchObject([{ text: "their result" }]);
	expect(box.model.requests[0].tools.toSorted()).toEqual(["read", "bash", "edit", "write", ...OURS].toSorted());
	const text = (await rpc.command("/essentials")).replace(/\s+/g, " ");
	expect(text.match(/Our \w+: stands back/g)).toEqual([`Our ${name}: stands back`]);
	expect(text).toContain(`Run "pi remove ${box.path("~/.pi/agent/other")}"`);
	expect(rpc.output.stderr).toBe("");
});

test.for(["before", "after"])("an extension loaded %s ours can restrict the tools at start", async (order) => {
	const box = await beside(`pi.on("session_start", () => pi.setActiveTools(["read", "web_search"]))`, order);
	await startRpc(box).prompt();
	expect(box.model.requests[0].tools).toEqual(["read", "web_search"]);
});

test("the other tool stays in force, and a mode's choice too, after /reload, /new and a restart", async () => {
	const mode = `pi.on("session_start", () => pi.setActiveTools(["read", "web_search", "todo"]))`;
	const box = await beside(`${register("web_search")}; ${mode}`, "after");
	for (const [path, source] of Object.entries(RELOAD)) box.write(path, source);
	const rpc = startRpc(box);
	await rpc.command("/again");
	await rpc.prompt();
	await rpc.send({ type: "new_session" });
	await rpc.prompt();
	await rpc.stop();
	await startRpc(box, { args: ["-c"] }).prompt();
	const seen = box.model.requests.map(({ tools, body }) => `${tools} ${body.tools[1].function.description}`);
	expect(seen).toEqual(Array(3).fill("read,web_search,todo Theirs"));
});

test("--tools names our tools, and what a plan mode switched off stays off", async () => {
	const box = await beside(`pi.on("session_start", () => pi.setActiveTools(["read", "todo"]))`, "before");
	await startRpc(box, { args: ["--tools", "read,write,todo"] }).prompt();
	expect(box.model.requests[0].tools).toEqual(["read", "todo"]);
});

test("a batch in a running session leaves every tool under its name, and those in use active", async () => {
	let api;
	let tools;
	const tool = (name, exposure = "deferred") => ({ name, exposure, description: name, parameters: { type: "object" } });
	const batch = (prefix) => Array.from({ length: 50 }, (_, index) => tool(`${prefix}${index}`));
	const sizes = [];
	const extension = (pi) => {
		api = pi;
		tools = new Tools(pi);
		tools.register(...batch("a"));
		tools.declare({
			...tool("watcher", "direct"),
			prepareLoadout: ({ registered }) => void sizes.push(registered.length),
		});
		pi.on("session_start", () => tools.yieldTakenNames());
	};
	await startTerminal(await sandbox(), { extensions: [extension] });
	tools.activate("a7");
	const [namesBefore, activeBefore] = [api.getAllTools().map(({ name }) => name), api.getActiveTools()];
	sizes.length = 0;
	tools.register(...batch("b"), tool("shown", "direct"), { ...tool("a1"), description: "changed" });

	const added = [...batch("b").map(({ name }) => name), "shown"];
	const all = api.getAllTools();
	expect(all.map(({ name }) => name).toSorted()).toEqual([...namesBefore, ...added].toSorted());
	expect(all.find(({ name }) => name === "a1").description).toBe("changed");
	expect(api.getActiveTools()).toEqual([...activeBefore, "shown"]);
	// Only the last rebuild had them all to go through.
	expect(sizes.filter((size) => size > 50)).toEqual([all.length]);
});
