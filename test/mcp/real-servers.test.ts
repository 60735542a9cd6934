/** Other people's servers: Playwright's on Debian's chromium, and oidc-provider as the authorization server. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { CookieJar } from "../../src/core/cookies.ts";
import { beginSignIn } from "../../src/mcp/auth/sign-in.ts";
import { serve } from "../harness/http.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { thirdParty } from "../harness/third-party.ts";
import { loopback, sandbox } from "../support.ts";
import { connectTo } from "./connect.ts";
import { mcp, play, use, withServers } from "./support.ts";

const CHROMIUM = "/usr/bin/chromium";

test("@playwright/mcp opens a page and takes a screenshot with no arguments", { timeout: 180_000 }, async ({
	skip,
}) => {
	skip(!existsSync(CHROMIUM), "chromium is not installed");
	const cli = join(thirdParty("@playwright/mcp", "0.0.88"), "cli.js");
	const site = await loopback((_request, response) =>
		response.setHeader("content-type", "text/html").end("<h1>Hello there</h1>"),
	);
	const args = [cli, "--headless", "--isolated", "--no-sandbox", "--executable-path", CHROMIUM];
	const { box } = await withServers(() => ({ playwright: { command: process.execPath, args, timeout: 120 } }));
	const [found, opened, snapshot, screenshot] = await play(
		box,
		mcp({ action: "search", query: "take a screenshot" }),
		use("browser_navigate", { url: site.url }),
		use("browser_snapshot"),
		use("browser_take_screenshot"),
	);
	expect(found.text).toMatch(/^mcp__playwright__browser_take_screenshot\(/);
	expect(opened.isError, opened.text).toBe(false);
	expect(snapshot.text).toContain("Hello there");
	expect(
		screenshot.content.map(({ type }) => type),
		screenshot.text,
	).toContain("image");
});

describe("with oidc-provider", { timeout: 120_000 }, () => {
	/** An MCP server that takes the provider's tokens, and whose tools answer with the token's scope. */
	async function setUp(clients = []) {
		// It warns at length about its settings for development.
		for (const level of ["warn", "info"] as const) vi.spyOn(console, level).mockImplementation(() => {});
		const entry = join(thirdParty("oidc-provider", "9.16.1"), "lib/index.js");
		const { default: Provider } = await import(pathToFileURL(entry).href);
		const box = await sandbox();
		enterSandbox(box);
		let handle: (request, response) => void;
		const issuer = await loopback((request, response) => handle(request, response));
		const provider = new Provider(issuer.url, {
			clients,
			features: {
				registration: { enabled: true },
				resourceIndicators: { getResourceServerInfo: () => ({ scope: "notes extra" }) },
			},
		});
		handle = provider.callback();
		const grants = [];
		provider.on("grant.success", ({ oidc }) => grants.push(oidc.params.grant_type));

		let token;
		const server = await loopback(async (request, response) => {
			const json = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
			if (request.url.includes("oauth-protected-resource")) {
				return json({
					resource: `${server.url}/mcp`,
					authorization_servers: [issuer.url],
					scopes_supported: ["notes"],
				});
			}
			token = await provider.AccessToken.find(request.headers.authorization?.slice("Bearer ".length));
			if (!token) return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
			const { id } = JSON.parse((await readText(request)) || "{}");
			if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
			json({
				id,
				result: { protocolVersion: "2025-11-25", tools: [], content: [{ type: "text", text: token.scope }] },
			});
		});

		function connect(oauth?: object) {
			const { connection, text } = connectTo({ url: `${server.url}/mcp`, oauth });
			box.defer(() => connection.close());
			async function signIn() {
				await expect(text("scope")).rejects.toThrow("needs a sign-in");
				const { url, finished } = await beginSignIn(connection.credentials, new AbortController().signal);
				await Promise.all([agreeInBrowser(url), finished]);
				await connection.restartSignedIn();
			}
			return { scope: () => text("scope"), signIn };
		}
		return { provider, grants, connect, lastToken: () => token };
	}

	/** Follows redirects, and fills in the provider's login and consent forms. */
	async function agreeInBrowser(address: string) {
		const jar = new CookieJar();
		let url = new URL(address);
		let body: URLSearchParams | undefined;
		for (;;) {
			const headers = { cookie: jar.header(url) };
			const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
			jar.store(url, response.headers.getSetCookie());
			const page = await response.text();
			if (response.status >= 400) throw new Error(page.slice(-600));
			const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
			body = prompt && new URLSearchParams({ prompt, login: "user", password: "any" });
			if (!prompt && !response.headers.has("location")) return;
			url = new URL(response.headers.get("location") ?? url, url);
		}
	}

	test("an expired token is refreshed, and the entry's scopes add to the server's", async () => {
		const { connect, grants, lastToken } = await setUp();
		const { scope, signIn } = connect({ scopes: ["extra"] });
		await signIn();
		expect((await scope()).split(" ").sort()).toEqual(["extra", "notes"]);
		await lastToken().destroy();
		await scope();
		expect(grants).toEqual(["authorization_code", "refresh_token"]);
	});

	test.each([true, false])("a forgotten client registers again (with a refresh token: %s)", async (refreshes) => {
		const { provider, connect, lastToken } = await setUp();
		const { scope, signIn } = connect();
		await signIn();
		const forgotten = lastToken().clientId;
		if (!refreshes) await provider.RefreshToken.revokeByGrantId(lastToken().grantId);
		await lastToken().destroy();
		if (!refreshes) await expect(scope()).rejects.toThrow("needs a sign-in");
		await provider.Client.adapter.destroy(forgotten);
		await signIn();
		expect(lastToken().clientId).not.toBe(forgotten);
	});

	test.each([
		["localhost", "/callback", (callbackPort) => ({ callbackPort })],
		["127.0.0.1", "/callback", (callbackPort) => ({ callbackPort })],
		["localhost", "/oauth/done", (port) => ({ redirectUri: `http://localhost:${port}/oauth/done` })],
	])("a client that was registered for %s%s signs in", async (host, path, settings) => {
		const { port, close } = await serve(() => {});
		close();
		const client = {
			client_id: "mine",
			token_endpoint_auth_method: "none",
			redirect_uris: [`http://${host}:${port}${path}`],
		};
		const { scope, signIn } = (await setUp([client])).connect({ clientId: "mine", ...settings(port) });
		await signIn();
		expect(await scope()).toBe("notes");
	});
});
