/** The client under test: the product's connection, sign-in and elicitation, with a user who agrees to everything. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beginSignIn } from "../../../src/mcp/auth/sign-in.ts";
import { elicit } from "../../../src/mcp/servers/elicitation.ts";
import { connectTo } from "../connect.ts";

const MAX_SIGN_INS = 3;
const { MCP_CONFORMANCE_SCENARIO: scenario = "", MCP_CONFORMANCE_PROTOCOL_VERSION: revision } = process.env;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "pi-conformance-"));
Object.assign(process.env, { PI_CODING_AGENT_DIR: home, PI_ESSENTIALS_KEYRING: "off" });

/** Says yes to each yes-or-no question that has no default, and skips the rest. */
const ask = async (questions) => ({
	cancelled: false,
	answers: questions.map(({ options, question }) => ({
		status: options && !question.includes("default:") ? "answered" : "skipped",
		indices: [0],
	})),
});

const { connection, listings } = connectTo(
	{
		url: process.argv.at(-1),
		protocol: revision === "2026-07-28" ? revision : "auto",
		timeout: 170,
		oauth: {
			clientId: context.client_id,
			clientSecret: context.client_secret,
			clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
			grantType: scenario.includes("client-credentials") ? "client_credentials" : undefined,
		},
	},
	{ elicit: (params) => elicit(params, ask) },
);

const SAMPLES = { number: 2, integer: 2, string: "text", boolean: true };
const sampleArguments = ({ properties, required = [] }) =>
	Object.fromEntries(required.map((name) => [name, SAMPLES[properties[name]?.type]]));

async function useEverything() {
	await connection.listed();
	// That server only lists.
	if (scenario === "json-schema-ref-no-deref") return;
	const { tools, prompts, hasResources } = listings.at(-1);
	if (scenario === "json-schema-2020-12-preservation") {
		const schema = tools.find(({ name }) => name === "json_schema_2020_12_tool").parameters;
		context.toolCalls = [{ name: "json_schema_echo", arguments: { schema } }];
	}
	const calls =
		context.toolCalls ?? tools.map((tool) => ({ name: tool.name, arguments: sampleArguments(tool.parameters) }));
	await Promise.all(
		calls.map((call) => connection.request((client, options) => client.callTool(call.name, call.arguments, options))),
	);
	await connection.request(async (client) => {
		for (const { name } of prompts) await client.request("prompts/get", { name });
		for (const { uri } of hasResources ? await client.listResources() : []) await client.readResource(uri);
	});
}

async function signIn() {
	const { url, finished } = await beginSignIn(connection.credentials, new AbortController().signal);
	await Promise.all([fetch(url), finished]);
	await connection.stop("the user signed in");
}

try {
	for (let signIns = 0; ; signIns++) {
		try {
			await useEverything();
			break;
		} catch (error) {
			if (connection.state !== "needs sign-in" || signIns === MAX_SIGN_INS) throw error;
			await signIn();
		}
	}
} catch (error) {
	console.error(error.message);
	process.exitCode = 1;
} finally {
	await connection.close();
	rmSync(home, { recursive: true, force: true });
}
