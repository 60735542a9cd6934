/** Servers for the tests: the stdio fixture, and an HTTP server that is its own authorization server. */
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { serve } from "../harness/http.ts";

export const fixture = (options: object = {}, ...args: string[]) => ({
	command: process.execPath,
	args: [join(import.meta.dirname, "stdio-server.mjs"), JSON.stringify(options), ...args],
});

/** A PNG, in base64. */
export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** The lines of a fixture's log that start with `start`. */
export const logged = (log: string, start: string): string[] =>
	(existsSync(log) ? readFileSync(log, "utf8").split("\n") : []).filter((line) => line.startsWith(start));

export function isAlive(pid: number | string): boolean {
	try {
		process.kill(Number(pid), 0);
		// In a container nobody may collect an orphan that has exited.
		return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
	} catch {
		return false;
	}
}

/** Refresh tokens rotate, so a second use of one fails. The tool `admin` needs that scope, and `whoami` echoes the token. */
export async function httpServer({ oauth = false, legacy = false } = {}) {
	const state = {
		session: "one",
		/** Statuses to answer the next MCP requests with. */
		failures: [] as number[],
		calls: [] as string[],
		grants: [] as string[],
		headers: [] as any[],
		registrations: 0,
		access: new Map<string, string>(),
		refresh: new Map<string, string>(),
	};
	const codes = new Map<string, URLSearchParams>();
	let issued = 0;
	/** Where a `legacy` SSE server answers. */
	let stream: ServerResponse;

	function issue(scope = "read") {
		const tokens = { access_token: `access-token-${++issued}`, refresh_token: `refresh-token-${issued}` };
		state.access.set(tokens.access_token, scope);
		state.refresh.set(tokens.refresh_token, scope);
		return { ...tokens, token_type: "Bearer", expires_in: 3600, scope };
	}

	function grant(form: URLSearchParams, authorization = "") {
		state.grants.push(form.get("grant_type"));
		if (form.get("grant_type") === "client_credentials")
			return authorization === `Basic ${btoa("robot:robot-secret")}` && issue();
		const scope = state.refresh.get(form.get("refresh_token"));
		if (state.refresh.delete(form.get("refresh_token"))) return issue(scope);
		const request = codes.get(form.get("code"));
		const proof = createHash("sha256")
			.update(`${form.get("code_verifier")}`)
			.digest("base64url");
		return request?.get("code_challenge") === proof && issue(request.get("scope") ?? undefined);
	}

	const server = await serve(async (request, response) => {
		const { url } = server;
		const { pathname, searchParams } = new URL(request.url, url);
		const body = await readText(request);
		const json = (value: unknown, status = 200, headers = {}) =>
			void response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
		if (pathname.includes("oauth-protected-resource"))
			return json({ resource: `${url}/mcp`, authorization_servers: [url] });
		if (pathname.includes("oauth-authorization-server")) {
			const endpoints = ["authorization", "token", "registration"].map((name) => [
				`${name}_endpoint`,
				`${url}/${name}`,
			]);
			return json({ issuer: url, response_types_supported: ["code"], ...Object.fromEntries(endpoints) });
		}
		if (pathname === "/registration")
			return json({ ...JSON.parse(body), client_id: `client-${++state.registrations}` });
		if (pathname === "/authorization") {
			const code = `code-${codes.size}`;
			codes.set(code, searchParams);
			return json({}, 302, {
				location: `${searchParams.get("redirect_uri")}?code=${code}&state=${searchParams.get("state")}`,
			});
		}
		if (pathname === "/token") {
			const tokens = grant(new URLSearchParams(body), request.headers.authorization);
			return tokens ? json(tokens) : json({ error: "invalid_grant" }, 400);
		}
		if (legacy ? request.method === "POST" && pathname === "/mcp" : request.method !== "POST") return json({}, 405);

		const token = request.headers.authorization?.replace("Bearer ", "");
		state.headers.push(request.headers);
		if (oauth && !state.access.has(token)) return json({}, 401, { "www-authenticate": 'Bearer scope="read"' });
		if (request.method === "GET") {
			stream = response.writeHead(200, { "content-type": "text/event-stream" });
			return void stream.write("event: endpoint\ndata: /messages\n\n");
		}
		const { id, method, params } = JSON.parse(body);
		function answer(result: object) {
			const message = { jsonrpc: "2.0", id, result };
			if (legacy) stream.write(`data: ${JSON.stringify(message)}\n\n`);
			return legacy ? json({}, 202) : json(message, 200, { "mcp-session-id": state.session });
		}
		if (params?.name === "admin" && !state.access.get(token)?.includes("admin")) {
			return json({}, 403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="admin"' });
		}
		if (method === "initialize") {
			return answer({ ...params, capabilities: { tools: {} }, serverInfo: { name: "http", version: "1" } });
		}
		if (!legacy && request.headers["mcp-session-id"] !== state.session) return json({}, 404);
		if (id === undefined) return json({}, 202);
		if (method === "tools/list")
			return answer({ tools: ["whoami", "admin"].map((name) => ({ name, inputSchema: {} })) });
		state.calls.push(params?.name ?? method);
		if (state.failures.length > 0) return json({}, state.failures.shift());
		answer({ content: [{ type: "text", text: `${params?.name} ${token}` }] });
	});
	return Object.assign(state, { url: `${server.url}/mcp`, close: server.close, issue });
}
