import { existsSync, writeFileSync } from "node:fs";
import { text as readText } from "node:stream/consumers";
import { beforeEach, describe, expect, test } from "vitest";
import { toContent } from "../../src/mcp/connection/content.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { loopback, sandbox } from "../support.ts";
import { connectTo } from "./connect.ts";
import { fixture, logged } from "./servers.ts";

let box;
beforeEach(async () => {
	box = await sandbox({ env: { PRIVATE: "mine" } });
	enterSandbox(box);
});

function connect(...given: Parameters<typeof connectTo>) {
	const made = connectTo(...given);
	box.defer(() => made.connection.close());
	return made;
}

/** Answers a call with the `line` that it was sent. `onRequest` may answer first. */
async function rawOverHttp(type: string, onRequest = (_request, _response): unknown => false) {
	const { url } = await loopback(async (request, response) => {
		const { id, params } = JSON.parse((await readText(request)) || "{}");
		if (onRequest(request, response)) return;
		if (id === undefined) return void response.writeHead(request.method === "POST" ? 202 : 405).end();
		const greeting = '{"jsonrpc":"2.0","id":$ID,"error":null,"result":{"protocolVersion":"2025-03-26","tools":[]}}';
		const line = (params?.arguments?.line ?? greeting).replaceAll("$ID", id);
		response
			.writeHead(200, { "content-type": type })
			.end(type.includes("stream") ? `event: message\r\ndata: ${line}` : line);
	});
	return { url };
}

const HI = '{"content":[{"type":"text","text":"hi"}]}';

describe.each([
	["stdio", async () => fixture()],
	["JSON", () => rawOverHttp("application/json")],
	["mislabelled JSON", () => rawOverHttp("text/plain")],
	["an event stream", () => rawOverHttp("text/event-stream")],
])("over %s", (_name, entry) => {
	test("small departures from the protocol are understood", async () => {
		const { call } = connect(await entry());
		const answers = [
			`{"jsonrpc":"2.0","id":$ID,"result":${HI},"error":null}`,
			`{"jsonrpc":"2.0","id":$ID,"result":${HI},"error":{"code":0,"message":""}}`,
			`{"id":"$ID","result":${HI}}`,
			`\uFEFF{"jsonrpc":"2.0","id":$ID,"result":${HI}}`,
			`[{"jsonrpc":"2.0","id":null,"method":"notifications/other"},{"jsonrpc":"2.0","id":$ID,"result":${HI}}]`,
			'{"jsonrpc":"2.0","id":$ID,"result":{"content":"hi"}}',
			'{"jsonrpc":"2.0","id":$ID,"result":"hi"}',
			'{"jsonrpc":"2.0","id":$ID,"result":{"toolResult":"hi"}}',
		];
		for (const line of answers)
			expect((await toContent("s", await call("raw", { line })))[0].text, line).toContain("hi");
		for (const flag of ['"isError":1', '"isError":"true"', '"is_error":true']) {
			const line = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[],${flag}}}`;
			expect((await call("raw", { line })).isError, flag).toBe(true);
		}
		const errors = ['"error":"no luck"', '"result":null,"error":{"code":"E1","message":"no luck"}'];
		for (const error of errors) {
			await expect(call("raw", { line: `{"jsonrpc":"2.0","id":$ID,${error}}` })).rejects.toThrow("an error: no luck");
		}
	});
});

test.each(["2024-10-07", "2025-04-01", "1.0"])("a server that names the revision %s is used", async (revision) => {
	expect(await connect(fixture({ sloppy: true, revision })).text("args")).toBe("{}");
});

test("cookies go back beside the user's own, until they expire", async () => {
	const sent = [];
	const { url } = await rawOverHttp("application/json", (request, response) => {
		if (request.method === "POST") sent.push(request.headers.cookie);
		if (sent.length === 1) response.setHeader("set-cookie", ["node=7; Path=/; HttpOnly", "gone=1; Max-Age=0"]);
	});
	await connect({ url, headers: { Cookie: "mine=1" } }).connection.listed();
	expect([sent[0], sent.at(-1)]).toEqual(["mine=1", "mine=1; node=7"]);
});

test("a bare % in a URL's password is sent as it is", async () => {
	let login: string;
	const { url } = await rawOverHttp("application/json", (request) => {
		login = request.headers.authorization;
	});
	await connect({ url: url.replace("//", "//me:100%sure%21@") }).connection.listed();
	expect(login).toBe(`Basic ${btoa("me:100%sure!")}`);
});

test("a server that announces a change after each listing is listed ever more rarely", async () => {
	const log = box.path("server.log");
	const { connection } = connect(fixture({ log, restless: true }));
	const start = performance.now();
	await connection.listed();
	await expect.poll(() => logged(log, "tools/list").length).toBeGreaterThanOrEqual(5);
	expect(performance.now() - start).toBeGreaterThan(600);
});

test("tools for an app, or that need tasks, are left out with the reason", async () => {
	const tools = [
		{ name: "redraw", _meta: { ui: { visibility: ["app"] } } },
		{ name: "both", _meta: { ui: { visibility: ["app", "model"] } } },
		{ name: "research", execution: { taskSupport: "required" } },
		{ name: "either", execution: { taskSupport: "optional" } },
	];
	const { connection, listings } = connect(fixture({ tools }));
	await connection.listed();
	expect(listings[0].tools.map(({ name }) => name)).toEqual(["both", "either"]);
	expect(listings[0].faults).toEqual([
		"Not offered (meant for the server's own app): redraw.",
		"Not offered (needs MCP tasks): research.",
	]);
});

test("inheritEnv: false leaves a process its own variables and the basic ones", async () => {
	const { env } = JSON.parse(await connect({ ...fixture(), inheritEnv: false, env: { OWN: "1" } }).text("launch"));
	expect([env.PRIVATE, env.OWN, env.PATH]).toEqual([undefined, "1", process.env.PATH]);
});

describe("a process that signs in before it answers", () => {
	const slow = () => ({ ...fixture({ waitFor: box.path("signed-in") }), timeout: 2 });

	test.each([true, "no answer"])("is waited for past its timeout (%s)", async (answer) => {
		async function keepWaiting(output: string, signal: AbortSignal) {
			expect(output).toContain("Please authorize");
			writeFileSync(box.path("signed-in"), "");
			return answer === true || new Promise((resolve) => signal.addEventListener("abort", () => resolve(false)));
		}
		expect(await connect(slow(), { keepWaiting }).text("args")).toBe("{}");
		expect(existsSync(box.path("signed-in"))).toBe(true);
	});

	test("is stopped if the user says so", async () => {
		const { text } = connect(slow(), { keepWaiting: async () => false });
		await expect(text("args")).rejects.toThrow(/no answer in 2[\s\S]*Please authorize/);
	});
});

test("a call that is running when its entry goes still ends, and no new one starts", async () => {
	const log = box.path("server.log");
	const answer = Promise.withResolvers();
	const { connection, text } = connect(fixture({ log }), { elicit: () => answer.promise });
	const running = text("ask", { method: "elicitation/create" });
	await expect.poll(() => logged(log, "tools/call")).toHaveLength(1);
	const closed = connection.closeWhenDone();
	await expect(text("pid")).rejects.toThrow("turned off or changed");
	answer.resolve({ action: "decline" });
	expect(await running).toContain("decline");
	await closed;
});

test("a text resource is read in the encoding that it declares", async () => {
	const blob = Buffer.from("café", "latin1").toString("base64");
	const resource = { uri: "a://b", mimeType: "text/plain; charset=ISO-8859-1", blob };
	expect((await toContent("s", { content: [{ type: "resource", resource }] }))[0].text).toBe("café");
});
