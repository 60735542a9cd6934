import { existsSync, readFileSync, statSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { beginSignIn, finishSignIn } from "../../src/mcp/auth/sign-in.ts";
import { describeStore, TokenStore } from "../../src/mcp/auth/store.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { call, runJson, runPi, sandbox, startRpc } from "../support.ts";
import { connectTo } from "./connect.ts";
import { httpServer } from "./servers.ts";

/** Stands in for the system's keyring, with Windows' limit. */
const keyring = vi.hoisted(() => new Map<string, Uint8Array>());
vi.mock("@napi-rs/keyring", () => ({
	AsyncEntry: function (_service: string, account: string) {
		this.getSecret = async () => keyring.get(account) ?? null;
		this.deleteCredential = async () => keyring.delete(account);
		this.setSecret = async (secret: Uint8Array) => {
			if (secret.length > 2560) throw new Error("too long");
			keyring.set(account, secret);
		};
	},
}));

const OUR_FILE = "~/.pi/agent/pi-essentials/mcp-oauth.json";
const PI_FILE = "~/.pi/agent/mcp-auth.json";
let box;
let server;
beforeEach(async () => {
	server = await httpServer({ oauth: true });
	box = await sandbox({
		only: ["mcp"],
		files: { "~/.pi/agent/mcp.json": { mcpServers: { test: { url: server.url } } } },
	});
	box.defer(server.close);
	// No real browser opens.
	box.env.BROWSER = box.path("no-browser");
	enterSandbox(box);
	keyring.clear();
});

const read = (name: string) => readFileSync(box.path(name), "utf8");
const addressIn = (text: string) => /http\S+\/authorization\S+/.exec(text)[0];
/** Where a browser on another machine would end up. */
const redirectOf = async (url: string) => (await fetch(url, { redirect: "manual" })).headers.get("location");

function connect(entry = {}) {
	const made = connectTo({ url: server.url, ...entry });
	box.defer(() => made.connection.close());
	async function begin() {
		const listening = new AbortController();
		const { url, finished } = await beginSignIn(made.connection.credentials, listening.signal);
		finished.catch(() => {});
		box.defer(() => listening.abort());
		return { url, finished };
	}
	async function signIn() {
		const { url, finished } = await begin();
		await Promise.all([fetch(url), finished]);
		await made.connection.stop("signed in");
		return new URL(url).searchParams;
	}
	return { ...made, begin, signIn };
}

test("a step-up keeps the granted scope, the client and, until it is finished, the old tokens", async () => {
	const { text, signIn, begin } = connect();
	await expect(text("whoami")).rejects.toThrow("needs a sign-in: /mcp auth test");
	await signIn();
	expect(statSync(box.path(OUR_FILE)).mode & 0o077).toBe(0);
	await expect(text("admin")).rejects.toThrow("needs a sign-in");
	expect((await signIn()).get("scope")).toBe("read admin");
	expect(await text("admin")).toBe("admin access-token-2");
	expect(server.registrations).toBe(1);
	await begin();
	expect(await connect().text("whoami")).toBe("whoami access-token-2");
});

test("a configured client is not registered, and a pasted address must be this sign-in's", async () => {
	const { connection, begin, text } = connect({ oauth: { clientId: "mine", scope: "extra" } });
	const { url } = await begin();
	expect(url).toMatch(/client_id=mine.*scope=extra/);
	const address = await redirectOf(url);
	await expect(finishSignIn(connection.credentials, `${address}0`)).rejects.toThrow("a different sign-in");
	await finishSignIn(connection.credentials, new URL(address).searchParams.get("code"));
	expect([await text("whoami"), server.registrations]).toEqual(["whoami access-token-1", 0]);
});

test("over legacy SSE: a sign-in, one refresh for parallel calls, and a step-up", async () => {
	const legacy = await httpServer({ oauth: true, legacy: true });
	box.defer(legacy.close);
	const { text, signIn } = connect({ url: legacy.url });
	await expect(text("whoami")).rejects.toThrow("needs a sign-in");
	await signIn();
	expect(await text("whoami")).toBe("whoami access-token-1");
	legacy.access.clear();
	expect(await Promise.all([text("whoami"), text("whoami")])).toEqual(Array(2).fill("whoami access-token-2"));
	await expect(text("admin")).rejects.toThrow("needs a sign-in");
	expect((await signIn()).get("scope")).toBe("read admin");
	expect(await text("admin")).toBe("admin access-token-3");
});

test("five parallel calls cause one refresh", async () => {
	const { text, signIn } = connect();
	await signIn();
	await text("whoami");
	server.access.clear();
	await Promise.all(Array.from({ length: 5 }, () => text("whoami")));
	expect(server.grants).toEqual(["authorization_code", "refresh_token"]);
});

test("client credentials need no browser, and are renewed once when refused", async () => {
	const oauth = { grantType: "client_credentials", clientId: "robot", clientSecret: "!echo robot-secret" };
	const { text } = connect({ oauth });
	await text("whoami");
	server.access.clear();
	await Promise.all([text("whoami"), text("whoami")]);
	expect(server.grants).toEqual(["client_credentials", "client_credentials"]);
	await expect(connect({ oauth: { ...oauth, clientSecret: "wrong" } }).text("x")).rejects.toThrow(
		"refused (invalid_grant)",
	);
});

test("the keyring comes first, the file takes what it cannot, and logout empties both", async () => {
	delete process.env.PI_ESSENTIALS_KEYRING;
	await connect().signIn();
	server.access.clear();
	expect(await connect().text("whoami")).toBe("whoami access-token-2");
	expect([keyring.size, read(OUR_FILE).includes("token"), await describeStore()]).toEqual([1, false, "system keyring"]);

	const large = { serverUrl: server.url, tokens: { access_token: "x".repeat(3000), token_type: "Bearer" } };
	await new TokenStore("test", server.url).save(large);
	expect(await new TokenStore("test", server.url).load()).toEqual(large);
	expect(await new TokenStore("test", server.url).remove()).toBe(true);
	expect([keyring.size, JSON.parse(read(OUR_FILE)).servers]).toEqual([0, {}]);
});

test("a damaged token file is named and never overwritten", async () => {
	box.write(OUR_FILE, "{ half");
	await expect(connect().text("whoami")).rejects.toThrow(/Cannot read .*mcp-oauth.json/);
	expect(read(OUR_FILE)).toBe("{ half");
});

test("five Pi processes refresh a sign-in from `pi mcp login` once, in Pi's file, and never show the token", async () => {
	const tokens = server.issue();
	const state = { serverUrl: server.url, tokens, tokensExpireAt: 1, clientInformation: { client_id: "pi" } };
	box.write(PI_FILE, { [`mcp__test|${server.url}`]: state, other: { serverUrl: "kept" } });
	box.model.play(({ results }) =>
		results.length > 0 ? "Done." : call("mcp", { action: "call", tool: "test_whoami" }),
	);
	const runs = await Promise.all(Array.from({ length: 5 }, () => runJson(box)));
	expect(runs.map(({ results }) => results[0].text)).toEqual(Array(5).fill("whoami [secret]"));
	expect(runs.map(({ stdout }) => stdout).join()).not.toContain("access-token");
	expect(server.grants).toEqual(["refresh_token"]);
	expect(read(PI_FILE)).toMatch(/refresh-token-2[\s\S]*kept/);
	expect(existsSync(box.path(OUR_FILE))).toBe(false);
	expect((await runPi(box, ["mcp", "list"])).stdout).toContain("whoami");
});

test("in Pi: the footer, /mcp login, logout, and a paste that finishes in another process", async () => {
	const rpc = startRpc(box);
	box.model.play([call("mcp", { action: "search", query: "who" })]);
	expect((await rpc.prompt())[0].text).toContain("needs a sign-in");
	expect(rpc.ui("setStatus").at(-1).statusText).toBe("MCP: 1 needs sign-in · /mcp");

	const login = rpc.command("/mcp login test");
	await fetch(addressIn((await rpc.waitFor(({ message }) => message?.includes?.("/authorization"))).message));
	expect(await login).toContain("Signed in to test: 2 tools.");
	expect(await rpc.command("/mcp-auth test")).toContain("Already signed in");
	expect(await rpc.command("/mcp logout test")).toBe("Signed out of test.");
	expect(read(OUR_FILE)).not.toContain("token");

	const address = await redirectOf(addressIn((await runPi(box, ["-p", "/mcp auth-start test"])).stderr));
	box.model.play([call("mcp", { action: "auth-complete", server: "test", redirectUrl: address })]);
	expect((await rpc.prompt())[0].text).toBe("Signed in to test: 2 tools.");
});
