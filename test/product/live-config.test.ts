import { expect, test } from "vitest";
import { startTerminal } from "../harness/terminal.ts";
import { call, runJson, sandbox, startRpc } from "../support.ts";

const USER = "~/.pi/agent/pi-essentials.json";
const setting = async (rpc, key) => (await rpc.command("/essentials")).match(new RegExp(`${key} +(\\S+)`))[1];

test("an edit that only restricts applies at the next prompt, and the model is told", async () => {
	const box = await sandbox();
	const rpc = startRpc(box);
	await rpc.prompt();
	box.write(USER, { subagents: { spawnBudget: 2 }, web: { fetch: { maxChars: 99_000 } } });
	await rpc.prompt();
	const [first, second] = box.model.requests;
	expect(second.prompts.join()).toContain("subagents.spawnBudget: 16 → 2");
	expect([second.system, second.body.tools]).toEqual([first.system, first.body.tools]);
	expect(rpc.ui("confirm")).toEqual([]);
	expect(await setting(rpc, "web.fetch.maxChars")).toBe("99000");
});

test.for([true, false])("an edit that gives more power asks once: %s", async (agrees) => {
	const box = await sandbox({ files: { ".pi/pi-essentials.json": { subagents: { maxParallel: 3 } } } });
	const rpc = startRpc(box, { answer: ({ title }) => agrees || title.startsWith("Approve") });
	await rpc.prompt();
	const search = { braveApiKey: "secret-key" };
	box.write(USER, { web: { allowedHosts: ["10.0.0.1"], search }, subagents: { spawnBudget: 2 } });
	await rpc.prompt();
	await rpc.prompt();
	expect(rpc.ui("confirm").map(({ message }) => message)).toEqual([
		'web.allowedHosts: [] → ["10.0.0.1"]\nweb.search.braveApiKey: not set → ••••••',
	]);
	// Approving another file must not let the declined edit in.
	await rpc.command("/essentials approve");
	expect(await setting(rpc, "subagents.maxParallel")).toBe("3");
	expect(await setting(rpc, "web.allowedHosts")).toBe(agrees ? '["10.0.0.1"]' : "[]");
	expect(await setting(rpc, "subagents.spawnBudget")).toBe("2");
	expect(box.model.requests.at(-1).raw).not.toContain("secret-key");
});

test("stopping the agent ends the question that its call raised, and grants nothing", async () => {
	const editThenDelegate = () => {
		box.write(USER, { web: { allowFakeIp: true } });
		return call("subagent", { action: "agents" });
	};
	const box = await sandbox({ script: [editThenDelegate] });
	const pi = await startTerminal(box);
	const prompt = pi.prompt();
	await pi.sees("Apply these changes?");
	await pi.runtime.session.abort();
	await prompt;
	await pi.loses("Apply these changes?");
	await pi.sees("Not approved");
});

test("breaking the file lifts no restriction", async () => {
	const box = await sandbox({ config: { web: false } });
	const rpc = startRpc(box, { answer: () => true });
	await rpc.prompt();
	box.write(USER, '{ "web": false ,,');
	await rpc.prompt();
	expect(box.model.requests[1].tools).not.toContain("web_fetch");
	expect(rpc.notices().join()).toContain("The settings stay as they were");
});

test("an edited project file needs consent again", async () => {
	const box = await sandbox();
	const rpc = startRpc(box, { answer: () => true });
	await rpc.prompt();
	box.write(".pi/pi-essentials.json", { web: { allowFakeIp: true } });
	await rpc.prompt();
	expect(rpc.notices().join()).toContain("skipped until you approve them: .pi/pi-essentials.json");
	expect(await setting(rpc, "web.allowFakeIp")).toBe("false");
});

test("in a sub-folder, the repository's own config applies, after consent", async () => {
	const config = { todos: false, subagents: { spawnBudget: 5 } };
	const box = await sandbox({ files: { ".git/HEAD": "", ".pi/pi-essentials.json": config, "app/a.txt": "" } });
	const inApp = { ...box, cwd: box.path("app") };
	await runJson(inApp);
	expect(box.model.requests[0].tools).not.toContain("todo");
	const rpc = startRpc(inApp, { answer: () => true });
	expect(await setting(rpc, "subagents.spawnBudget")).toBe("16");
	await rpc.command("/essentials approve");
	expect(await setting(rpc, "subagents.spawnBudget")).toBe("5");
});
