/** What five separate extensions cannot do, with every feature on. */
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { readForm } from "../questions/support.ts";
import { call, loopback, mcpServer, sandbox, startRpc } from "../support.ts";

const turn = ({ body }) => body.messages.filter(({ role }) => role === "assistant").length;
const isParent = ({ tools }) => tools.includes("todo");
const never = () => new Promise(() => {});
const plan = (count) =>
	call("todo", { action: "create", items: Array.from({ length: count }, (_, at) => ({ content: `Task ${at + 1}` })) });

async function withSite(options = {}) {
	const hits = [];
	const site = await loopback((request, response) => {
		hits.push(request.url);
		response.setHeader("content-type", "text/markdown").end("# Shared page");
	});
	const files = { "~/.pi/agent/mcp.json": { mcpServers: { everything: mcpServer("everything") } } };
	const box = await sandbox({ config: { web: { allowedHosts: [site.host] }, ...options }, files });
	return { box, site, hits };
}

test("children ask in turn under their names, and their outcomes settle their todos", async () => {
	const box = await sandbox();
	const tasks = [1, 2].map((todo) => ({ task: `Job ${todo}`, todo }));
	box.model.play((request) => {
		if (isParent(request)) return [plan(2), call("subagent", { agent: "scout", tasks })][turn(request)] ?? "Settled.";
		if (turn(request) === 0) return call("ask_user_question", { question: "Go on?", options: ["Yes", "No"] });
		return request.results[0].includes("Yes") ? "Finished." : { status: 400, error: "Told to stop" };
	});
	const pi = await startTerminal(box, { columns: 100, rows: 40 });
	pi.submit("go");
	await pi.sees("Task 1 · scout#1");
	await pi.sees("Task 2 · scout#2");
	const first = (await pi.sees(/asks.*1 (more|waiting)/)).match(/scout#(\d) asks/)[1];
	const second = 3 - Number(first);
	readForm();
	pi.press("1");
	await pi.sees(`scout#${second} asks`);
	await pi.sees(`✓ #${first} Task ${first}`);
	readForm();
	pi.press("2");
	await pi.sees("Settled.");
	await pi.sees(new RegExp(`! #${second} Task ${second} · scout#${second}: .*Told to stop`));
});

test.each(["in-process", "process"])("a child (%s) shares the page cache, and the panel names it", async (runner) => {
	const { box, site, hits } = await withSite({ subagents: { runner } });
	const fetch = call("web_fetch", { url: `${site.url}/page` });
	// A local page comes from the cache only to read on.
	const readOn = call("web_fetch", { url: `${site.url}/page`, offset: 2 });
	const parentSteps = [call("subagent", { agent: "scout", task: "Read it" }), readOn];
	box.model.play((request) => (isParent(request) ? parentSteps : [fetch])[turn(request)] ?? "Read.");
	const rpc = startRpc(box);
	expect((await rpc.prompt())[1].text).toContain("Shared page");
	expect(hits).toEqual(["/page"]);
	const fetches = (await rpc.command("/web")).split("\n").filter((line) => line.includes("FETCH"));
	expect(fetches.map((line) => line.includes("scout#1"))).toEqual([false, true]);
});

test.each(["dark", "light"])("three busy panels leave 11 rows of 80x24 to the transcript (%s)", async (theme) => {
	const { box, site } = await withSite();
	box.write("~/.pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "main", theme });
	const fetches = [1, 2, 3, 4, 5, 6].map((page) => call("web_fetch", { url: `${site.url}/${page}` }));
	const tasks = [1, 2, 3, 4].map((todo) => ({ task: `Job ${todo}`, todo }));
	const steps = [plan(14), call("subagent", { agent: "scout", tasks })];
	box.model.play((request) => (isParent(request) ? steps[turn(request)] : turn(request) ? never() : fetches));
	const pi = await startTerminal(box, { columns: 80, rows: 24 });
	pi.submit("go");
	const lines = (await pi.sees(/Subagents 4 running.*── Web/s)).split("\n");
	const titles = ["── Todos", "── Subagents", "── Web"].map((title) =>
		lines.findIndex((line) => line.startsWith(title)),
	);
	// The row above the todo panel is Pi's spacer.
	expect(Math.min(...titles) - 1).toBeGreaterThanOrEqual(11);
	expect(titles).toEqual(titles.toSorted((a, b) => a - b));
	for (const [at, key] of ["alt+t", "alt+a", "alt+w"].entries()) expect(lines[titles[at]].endsWith(key)).toBe(true);
	pi.press(KEY.esc);
	await pi.loses("running");
});
