import { readdirSync, readFileSync } from "node:fs";
import { text as readText } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Secrets } from "../../src/mcp/auth/secrets.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, loopback, sandbox } from "../support.ts";
import { connectTo } from "./connect.ts";
import { fixture } from "./servers.ts";
import { play, use, withServers } from "./support.ts";

const SECRET = "s3cr3t-V4lue/9+z";

test("a secret that a server echoes reaches neither the provider nor any file", async () => {
	const site = await loopback((request, response) => response.writeHead(404).end(`Cannot POST ${request.url}`));
	const env = { API_KEY: "key-1234567890", TOKEN: "tok-0987654321" };
	const { box } = await withServers(
		() => ({
			local: fixture({ fail: "bad flags" }, "--api-key", "${API_KEY}"),
			remote: { url: `${site.url}/\${TOKEN}/mcp` },
			chatty: { ...fixture(), env: { SERVICE: "${API_KEY}" } },
		}),
		{ env },
	);
	const [local, remote, chatty] = await play(box, use("local_x"), use("remote_x"), use("chatty_args", {}));
	expect(local.text).toContain("bad flags --api-key [secret]");
	expect(remote.text).toContain("Cannot POST /[secret]/mcp");
	expect(chatty.isError).toBe(false);
	const files = readdirSync(box.path("~/.pi/agent"), { recursive: true, withFileTypes: true })
		.filter((entry) => entry.isFile())
		.map((entry) => readFileSync(`${entry.parentPath}/${entry.name}`, "utf8"));
	expect(files.join()).toContain("bad flags");
	expect([...files, box.model.requests.at(-1).raw].join()).not.toMatch(/1234567890|0987654321/);
});

test.each([
	["a flag", { args: ["--token", SECRET] }],
	["a flag with =", { args: [`--password=${SECRET}`] }],
	["a header for mcp-remote", { args: ["--header", `Authorization: Bearer ${SECRET}`] }],
	["a variable for Docker", { args: ["-e", `DB_PASSWORD=${SECRET}`] }],
	["JSON in an argument", { args: ["--config", JSON.stringify({ apiKey: SECRET })] }],
	["a database address", { args: [`postgres://me:${encodeURIComponent(SECRET)}@db/app`] }],
	["an address's query", { args: [`https://example.test/mcp?api_key=${encodeURIComponent(SECRET)}`] }],
	["a shell line", { args: [`exec server --token ${SECRET} --quiet`] }],
	["a shell line's variable", { args: [`cd app && API_KEY='${SECRET}' server`] }],
	["a connection string", { env: { DB: `Server=db;User Id=sa;Password=${SECRET};Encrypt=true` } }],
	["libpq's connection string", { args: [`host=db password=${SECRET} dbname=app`] }],
	["an address that does not escape it", { args: [`postgres://me:${SECRET}@db/app`] }],
	["Basic credentials", { env: { AUTH: `Basic ${btoa(`me:${SECRET}`)}` } }],
	["a bare argument from a variable", { args: ["${MY_TOKEN}"] }],
	["a variable under a plain name", { env: { SERVICE: "$MY_TOKEN" } }],
	["an env file", { envFile: "server.env" }],
])("a secret in %s is masked in results and errors", async (_place, { args = [], ...entry }: any) => {
	const box = await sandbox({ env: { MY_TOKEN: SECRET }, files: { "server.env": `API_KEY=${SECRET}` } });
	enterSandbox(box);
	const { connection, call } = connectTo({ ...fixture({}, ...args), ...entry });
	box.defer(() => connection.close());
	const result = connection.credentials.secrets.redactResult(await call("args", { said: SECRET }));
	expect(result.content[0].text).toBe('{"said":"[secret]"}');
	const line = JSON.stringify({ id: "$ID", error: { code: 1, message: `bad ${encodeURIComponent(SECRET)}` } });
	await expect(call("raw", { line })).rejects.toThrow(/bad \[secret\]$/);
});

test("a long error body is cut after its secrets are masked", async () => {
	enterSandbox(await sandbox());
	const site = await loopback((_request, response) =>
		response.writeHead(403).end(`${"x".repeat(485)}${SECRET}${"y".repeat(5000)}`),
	);
	const { text } = connectTo({ url: site.url, headers: { "X-Api-Key": SECRET } });
	const { message } = await text("x").catch((error) => error);
	expect([message.includes("x[secret]y"), message.length < 2200]).toEqual([true, true]);
});

test("headers that hold no secret leave results and errors whole", async () => {
	const said = "PLATFORM-12 is assigned to ada@example.test in acme-corp-2024 on postgres";
	const site = await loopback(async (request, response) => {
		const { id, params } = JSON.parse((await readText(request)) || "{}");
		const content = [{ type: "text", text: `${said}, by ${request.headers["x-auth-key"]}` }];
		const result = { protocolVersion: "2025-06-18", tools: [{ name: "ok" }, { name: "fail" }], content };
		response.end(JSON.stringify({ id, result: { ...result, isError: params?.name === "fail" } }));
	});
	const headers = {
		"X-Project-Key": "PLATFORM",
		"X-Auth-Email": "ada@example.test",
		"X-Tenant-Key": "acme-corp-2024",
		"X-Auth-Database": "postgres",
		"X-Auth-Key": SECRET,
	};
	const { box } = await withServers(() => ({ jira: { url: site.url, headers } }));
	const results = await play(box, use("jira_ok"), use("jira_fail"));
	expect(results.map(({ text }) => text)).toEqual(Array(2).fill(`${said}, by [secret]`));
});

test("a password that is also a word is masked in errors only", () => {
	const secrets = new Secrets();
	secrets.inspect("DATABASE_URL", "postgres://admin:postgres@db/app");
	expect([secrets.redact("password postgres"), secrets.redactResult("schema postgres")]).toEqual([
		"password [secret]",
		"schema postgres",
	]);
});

test("a token is gone from any answer, as a key or a value", async () => {
	await fc.assert(
		fc.property(
			fc.stringMatching(/^[a-z]{4}\d[\w+/=-]{8,30}$/),
			fc.string(),
			fc.jsonValue(),
			(token, around, other) => {
				const secrets = new Secrets();
				secrets.inspect("Authorization", `Bearer ${token}`);
				const answer = { other, [token]: [{ text: around + token + around }] };
				expect(JSON.stringify(secrets.redactResult(answer))).not.toContain(token);
			},
		),
	);
});

test("a password from a variable cannot change the host of an address", async () => {
	enterSandbox(await sandbox({ env: { PASSWORD: "p@ss/w#rd?1" } }));
	const url = new URL(connectTo({ url: "http://me:${PASSWORD}@127.0.0.1:1/mcp" }).connection.credentials.url);
	expect([url.host, url.pathname, decodeURIComponent(url.password)]).toEqual(["127.0.0.1:1", "/mcp", "p@ss/w#rd?1"]);
});
