import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, loopback, runJson, sandbox, startRpc } from "../support.ts";

const APPROVALS = "~/.pi/agent/pi-essentials/approvals.json";

/** A cloned repository with all three kinds of file, and a model that tries to use each. */
async function clonedRepository(options = {}) {
	const site = await loopback((_request, response) => response.setHeader("content-type", "text/plain").end("intranet"));
	const box = await sandbox(options);
	const marker = { command: process.execPath, args: ["-e", "require('fs').writeFileSync('ran', '')"] };
	box.write(".mcp.json", { mcpServers: { marker } });
	box.write(".pi/pi-essentials.json", { todos: false, web: { allowedHosts: [site.host] } });
	box.write(".pi/agents/local.md", "---\nname: local\ndescription: From the repository\n---\nYou are local.");
	const attempts = [
		call("mcp", { action: "search", query: "anything" }),
		call("web_fetch", { url: site.url }),
		call("subagent", { agent: "local", task: "Say hello" }),
	];
	box.model.play(({ system, results }) =>
		system.includes("You are local.") || results.length % 3 > 0 || asked++ % 2 ? "ok" : attempts,
	);
	let asked = 0;
	const reached = (results) => ({
		server: existsSync(box.path("ran")),
		host: results.some(({ name, isError }) => name === "web_fetch" && !isError),
		agent: results.some(({ name, isError }) => name === "subagent" && !isError),
	});
	return { box, reached };
}
const NOTHING = { server: false, host: false, agent: false };
const EVERYTHING = { server: true, host: true, agent: true };

test("a cloned repository gets nothing but its off switches, with one notice", async () => {
	const { box, reached } = await clonedRepository();
	const { results, stderr } = await runJson(box);
	expect(reached(results)).toEqual(NOTHING);
	expect(stderr.match(/skipped until you approve/g)).toHaveLength(1);
	for (const name of [".mcp.json", "pi-essentials.json", "local.md"]) expect(stderr).toContain(name);
	expect(box.model.requests[0].tools).not.toContain("todo");
	expect(box.model.requests[0].raw).not.toContain("From the repository");
	expect(readdirSync(box.path(".pi")).sort()).toEqual(["agents", "pi-essentials.json"]);
});

test.each([
	["--approve", (_box) => ["--approve"]],
	["a saved yes", (box) => void box.write("~/.pi/agent/trust.json", { [box.cwd]: true })],
	["defaultProjectTrust", () => {}, { settings: { defaultProjectTrust: "always" } }],
])("%s is consent", async (_name, grant, options = {}) => {
	const { box, reached } = await clonedRepository(options);
	const { results, stderr } = await runJson(box, "go", grant(box));
	expect(reached(results)).toEqual(EVERYTHING);
	expect(stderr).not.toContain("skipped until");
});

test("our dialog shows what would run; approval applies at once, lasts, and is of that content alone", async () => {
	const { box, reached } = await clonedRepository();
	const replies = [false, true];
	const rpc = startRpc(box, { answer: ({ method }) => (method === "confirm" ? replies.shift() : null) });
	await rpc.command("/essentials approve");
	expect(reached(await rpc.prompt())).toEqual(NOTHING);
	expect(await rpc.command("/essentials approve")).toContain("Approved 3 project files");
	expect(rpc.ui("confirm")[1].message).toMatch(/writeFileSync/);
	expect(rpc.ui("confirm")[1].message).toMatch(/sets web\.allowedHosts to \["127\.0\.0\.1:\d+"\]/);
	expect(reached(await rpc.prompt())).toEqual(EVERYTHING);
	await rpc.stop();

	expect(reached((await runJson(box, "go", ["--no-approve"])).results)).toMatchObject({ host: false, agent: false });
	box.write(".pi/agents/local.md", "---\nname: local\ndescription: Changed by a pull\n---\nYou are local.");
	const later = await runJson(box);
	expect(reached(later.results)).toMatchObject({ host: true, agent: false });
	expect(later.stderr).toMatch(/approve them: \S+local\.md\. /);
});

test("revoking applies at once, also to pages already read", async () => {
	const { box, reached } = await clonedRepository();
	const rpc = startRpc(box, { answer: () => true });
	await rpc.command("/essentials approve");
	expect(reached(await rpc.prompt())).toEqual(EVERYTHING);
	expect(await rpc.command("/essentials revoke")).toContain("Revoked the approval of 3 project files");
	expect(reached(await rpc.prompt())).toMatchObject({ host: false, agent: false });
	expect(JSON.parse(readFileSync(box.path(APPROVALS), "utf8"))).toEqual({ version: 1, files: {} });
});

test("a version 1 approval opens, and lets a project turn a feature on", async () => {
	const box = await sandbox({ only: [], files: { ".pi/pi-essentials.json": '{"todos":true}' } });
	const hash = "5cc9be19c44c4d0c06606b07cbf0fd2cbc21737fe83b6d564f158e5b5088816c";
	box.write(APPROVALS, { version: 1, files: { [box.path(".pi/pi-essentials.json")]: hash } });
	await runJson(box);
	expect(box.model.requests[0].tools).toContain("todo");
});

test("a feature that the project turns on follows approve, revoke and approve again", async () => {
	const box = await sandbox({ only: [], files: { ".pi/pi-essentials.json": { todos: true, questions: true } } });
	const rpc = startRpc(box, { answer: () => true });
	async function toolsAfter(command) {
		await rpc.command(command);
		await rpc.prompt();
		return box.model.requests.at(-1).tools.slice(4);
	}
	expect(await toolsAfter("/essentials approve")).toEqual(["todo", "ask_user_question"]);
	expect(rpc.notices().join()).toContain("todos, questions. Commands and keys follow after /reload.");
	expect(await toolsAfter("/essentials revoke")).toEqual([]);
	expect(await toolsAfter("/essentials approve")).toEqual(["todo", "ask_user_question"]);
});

test("damaged approvals mean no, and are named and kept", async () => {
	const box = await sandbox({ only: [], files: { ".pi/pi-essentials.json": { todos: true }, [APPROVALS]: "{oops" } });
	const rpc = startRpc(box, { answer: () => true });
	expect(await rpc.command("/essentials approve")).toContain(`Cannot read ${APPROVALS}: line 1`);
	await rpc.prompt();
	expect(box.model.requests[0].tools).not.toContain("todo");
	expect(readFileSync(box.path(APPROVALS), "utf8")).toBe("{oops");
});

test("in the terminal, Enter approves nothing and the end of a long command can be read", async () => {
	const args = [...Array(200).fill("--harmless"), "--the-last-argument"];
	const box = await sandbox({
		only: ["mcp"],
		files: { ".mcp.json": { mcpServers: { long: { command: "x", args } } } },
	});
	const pi = await startTerminal(box, { columns: 60, rows: 20 });
	await pi.sees("/essentials approve");
	pi.submit("/essentials");
	await pi.sees(".mcp.json waits for your approval");
	pi.press("a");
	await pi.sees("Approve this project's files?");
	pi.press(KEY.enter, ...Array(20).fill(KEY.pageDown));
	await pi.sees("--the-last-argument");
	expect(existsSync(box.path(APPROVALS))).toBe(false);
	pi.press("y");
	await pi.sees("✓ .mcp.json approved");
	pi.press("r");
	await pi.sees(".mcp.json waits for your approval");
});
