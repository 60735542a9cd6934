import { existsSync, readFileSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { McpOAuthCredentialStore } from "../../node_modules/@earendil-works/pi-coding-agent/dist/extensions/mcp/oauth.js";
import { TokenStore } from "../../src/mcp/auth/store.ts";
import { piTokenPlace } from "../../src/pi/mcp-tokens.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

const URL = "https://example.test/mcp";
const signIn = (token: string) => ({ serverUrl: URL, tokens: { access_token: token, token_type: "Bearer" } });
const pis = () => new McpOAuthCredentialStore().forServer("my-server", URL);
let box;
beforeEach(async () => {
	box = await sandbox();
	enterSandbox(box);
});

test("a sign-in that Pi saved is read and renewed where Pi looks for it", async () => {
	await pis().save(signIn("first"));
	const ours = new TokenStore("my-server", URL);
	expect(await ours.load()).toEqual(signIn("first"));
	await ours.save(signIn("second"));
	expect(await pis().load()).toEqual(signIn("second"));
});

test("Pi moves a sign-in from the legacy key to the key that we expect", async () => {
	const { file, key, legacyKey } = piTokenPlace("my_server", URL);
	box.write("~/.pi/agent/mcp-auth.json", { [legacyKey]: signIn("old") });
	await pis().load();
	expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ [key]: signIn("old") });
});

test("Pi refreshes under the lock that we take", async () => {
	const isLocked = async () => existsSync(`${piTokenPlace("my_server", URL).refreshLock}.lock`);
	expect(await pis().withRefreshLock(isLocked)).toBe(true);
	expect(await isLocked()).toBe(false);
	expect(await new TokenStore("my-server", URL).withRefreshLock(isLocked)).toBe(true);
});
