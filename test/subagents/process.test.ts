/** What is particular to the process runner. What it shares is in delegation.test.ts. */
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runJson, startRpc } from "../support.ts";
import { delegate, family, hang, isRunning } from "./support.ts";

async function waitingChild(options = {}, prepare = (_box) => {}) {
	const box = await family([delegate({ agent: "scout", task: "a private task" })], hang, {
		limits: { runner: "process" },
		...options,
	});
	prepare(box);
	const rpc = startRpc(box);
	await rpc.send({ type: "prompt", message: "go" });
	await expect.poll(() => box.asChildren()).toHaveLength(1);
	return { box, rpc, pid: Number(execFileSync("pgrep", ["-P", `${rpc.child.pid}`], { encoding: "utf8" })) };
}

function setApiKey(box, apiKey: string | undefined) {
	const models = JSON.parse(readFileSync(box.path("~/.pi/agent/models.json"), "utf8"));
	models.providers.scripted.apiKey = apiKey;
	box.write("~/.pi/agent/models.json", models);
}

test.skipIf(!existsSync("/proc/self/environ"))(
	"it gets its model's key and no other secret, and ends on Esc",
	async () => {
		const env = { SCRIPTED_API_KEY: "for-the-model", BRAVE_API_KEY: "third-party", MCP_URL: "mcp", DB_PASS: "model" };
		const { rpc, pid } = await waitingChild({ env }, (box) => setApiKey(box, "$SCRIPTED_API_KEY"));
		const seen = readFileSync(`/proc/${pid}/environ`, "utf8");
		expect(Object.keys(env).filter((name) => seen.includes(`${name}=`))).toEqual(["SCRIPTED_API_KEY"]);
		expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain("private task");
		await rpc.send({ type: "abort" });
		expect(isRunning(pid)).toBe(false);
	},
);

test("it gets a key that was given with --api-key", async () => {
	const box = await family([delegate({ agent: "scout", task: "a" })], () => "Signed.", {
		limits: { runner: "process" },
	});
	setApiKey(box, undefined);
	const { results } = await runJson(box, "go", ["--model", "scripted/main", "--api-key", "from-the-flag"]);
	expect(results[0].text).toBe("[scout#1 done]\nSigned.");
});

test("it gets a key whose command needs a secret", async () => {
	const box = await family([delegate({ agent: "scout", task: "a" })], () => "Signed.", {
		limits: { runner: "process" },
		env: { VAULT_TOKEN: "opens-the-vault" },
	});
	setApiKey(box, '!test -n "$VAULT_TOKEN" && echo from-the-vault');
	expect((await runJson(box)).results[0].text).toBe("[scout#1 done]\nSigned.");
});

test("it does not outlive a killed parent", async () => {
	const { rpc, pid } = await waitingChild();
	rpc.child.kill("SIGKILL");
	await expect.poll(() => isRunning(pid)).toBe(false);
});

test("its death is an error that names the signal", async () => {
	const { rpc, pid } = await waitingChild();
	process.kill(pid, "SIGKILL");
	const { result, isError } = await rpc.waitFor(({ type }) => type === "tool_execution_end");
	expect([isError, result.content[0].text]).toEqual([true, "[scout#1 failed] Its Pi process ended with SIGKILL."]);
});
