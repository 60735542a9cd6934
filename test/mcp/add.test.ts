import { existsSync, lstatSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { parseJsonc } from "../../src/core/files.ts";
import { writtenForm } from "../../src/mcp/config/entry.ts";
import { withoutEntry } from "../../src/mcp/config/save.ts";
import { readTyped } from "../../src/mcp/config/typed.ts";
import { fc, sandbox, startRpc } from "../support.ts";
import { fixture, httpServer } from "./servers.ts";
import { USER, use } from "./support.ts";

const npx = (...args: string[]) => ({ command: "npx", args });

test.each([
	["https://mcp.linear.app/mcp", { linear: { url: "https://mcp.linear.app/mcp" } }],
	["http://localhost:3000/mcp", { local: { url: "http://localhost:3000/mcp" } }],
	['docs https://a.test -H "X-Key: ${K}"', { docs: { url: "https://a.test", headers: { "X-Key": "${K}" } } }],
	["npx @playwright/mcp@latest --headless", { playwright: npx("@playwright/mcp@latest", "--headless") }],
	[
		'npx -y @modelcontextprotocol/server-filesystem "a b"',
		{ filesystem: npx("-y", "@modelcontextprotocol/server-filesystem", "a b") },
	],
	["npx mcp-remote https://mcp.notion.com/mcp", { notion: npx("mcp-remote", "https://mcp.notion.com/mcp") }],
	["git uvx mcp-server-git", { git: { command: "uvx", args: ["mcp-server-git"] } }],
	[
		"KEY=1 node weather/dist/index.js",
		{ weather: { command: "node", args: ["weather/dist/index.js"], env: { KEY: "1" } } },
	],
	["mine ./run -e x", { mine: { command: "./run", args: ["-e", "x"] } }],
	["claude mcp add --transport sse a https://a.test", { a: { url: "https://a.test", type: "sse" } }],
	["pi mcp add a --env K=v \\\n -- npx -- x", { a: { ...npx("--", "x"), env: { K: "v" } } }],
	[
		'```json\n{"mcpServers": {"a": {"command": "npx", "args": ["x"]}, "b": {"url": "u"}}}\n```',
		{ a: npx("x"), b: { url: "u" } },
	],
	['"a": {"url": "u", "tools": ["t"]},', { a: { url: "u", includeTools: ["t"] } }],
	[`claude mcp add-json b '{"url": "u"}'`, { b: { url: "u" } }],
	["$ npx -y slack-mcp", { slack: npx("-y", "slack-mcp") }],
	["localhost:3000/mcp", { local: { url: "http://localhost:3000/mcp" } }],
	[
		"claude mcp add --transport http --client-id 1.2 --callback-port 3118 slack https://a.test",
		{ slack: { url: "https://a.test", oauth: { clientId: "1.2", callbackPort: 3118 } } },
	],
	[
		"pi mcp add a --url https://a.test --exposure direct --oauth-client-name=me",
		{ a: { url: "https://a.test", exposure: "direct", oauth: { clientName: "me" } } },
	],
	['{"command": "npx", "args": ["slack-mcp"]}', { slack: npx("slack-mcp") }],
	['{"settings": {"approveTools": true}, "servers": {"a": {"url": "u"}}}', { a: { url: "u", approveTools: ["*"] } }],
])("/mcp add %s", (typed, saved) => {
	expect(Object.fromEntries(readTyped(typed).map(([name, entry]) => [name, writtenForm(entry)]))).toEqual(saved);
});

test.each([
	['{"url": ', "not valid JSON"],
	["{}", 'needs a "command"'],
	["https://a.test --what", "does not know --what"],
	["-s project a https://a.test", "leave out the scope"],
])("/mcp add %s is refused", (typed, cause) => expect(() => readTyped(typed)).toThrow(cause));

test("removing an entry keeps the others and every comment around it", async () => {
	const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " // note\n", " /* note, */ ");
	const layout = fc.tuple(fc.array(fc.tuple(gap, gap), { minLength: 1, maxLength: 3 }), gap, fc.boolean(), fc.nat());
	await fc.assert(
		fc.property(layout, ([gaps, last, trailingComma, pick]) => {
			const entries = gaps.map(([before, after], index) => `${before}"s${index}": {"url": "u"}${after}`);
			const text = `{"mcpServers": {${entries.join(",")}${trailingComma ? "," : ""}${last}}}`;
			const name = `s${pick % gaps.length}`;
			const edited = withoutEntry(text, name);
			const { [name]: _gone, ...others } = parseJsonc(text).mcpServers;
			expect(parseJsonc(edited).mcpServers).toEqual(others);
			expect(edited.match(/note/g)).toEqual(text.match(/note/g));
		}),
		{ numRuns: 1000 },
	);
});

test("only what works is saved, nothing is replaced unasked, and remove undoes it", async () => {
	const original =
		'{\r\n\t// mine\r\n\t"mcpServers": {\r\n\t\t"old": { "url": "http://127.0.0.1:1", "enabled": false } // why\r\n\t}\r\n}';
	const box = await sandbox({ only: ["mcp"], files: { "~/dotfiles/mcp.json": original } });
	symlinkSync(box.path("~/dotfiles/mcp.json"), box.path(USER));
	const read = () => readFileSync(box.path(USER), "utf8");
	const rpc = startRpc(box, { answer: () => false });
	const add = (name: string, entry: object) => rpc.command(`/mcp add ${name} ${JSON.stringify(entry)}`);
	expect(await add("bad", fixture({ fail: "no license" }))).toMatch(/bad was not saved.*no license/s);
	expect(await add("old", fixture())).toContain("You have a server old");
	expect(read()).toBe(original);

	expect(await add("a", { ...fixture(), excludeTools: ["pid"] })).toMatch(/Added a to .* tools: args, launch/);
	box.model.play([use("a_args")]);
	expect((await rpc.prompt())[0].text).toBe("{}");
	expect(await rpc.command("/mcp remove a")).toBe(`Removed a from ${USER}.`);
	expect(await rpc.command("/mcp")).not.toMatch(/\na /);
	expect(parseJsonc(read())).toEqual(parseJsonc(original));
	expect(read()).toMatch(/\/\/ mine\r\n.*\/\/ why\r\n/s);
	expect([lstatSync(box.path(USER)).isSymbolicLink(), rpc.ui("confirm").length]).toEqual([true, 1]);
});

test("a server that wants a sign-in gets one before it is saved", async () => {
	const server = await httpServer({ oauth: true });
	const box = await sandbox({ only: ["mcp"], env: { BROWSER: "no-such-browser" } });
	box.defer(server.close);
	let agrees = false;
	async function answer() {
		if (!agrees) return null;
		await fetch(/http\S+\/authorization\S+/.exec(rpc.notices().at(-1))[0]);
	}
	const rpc = startRpc(box, { answer });
	expect(await rpc.command(`/mcp add ${server.url}`)).toMatch(/not saved.*cancelled/);
	expect(existsSync(box.path(USER))).toBe(false);
	agrees = true;
	expect(await rpc.command(`/mcp add ${server.url}`)).toContain("It has 2 tools: whoami, admin.");
	await rpc.command("/mcp remove local");
	expect(readFileSync(box.path("~/.pi/agent/pi-essentials/mcp-oauth.json"), "utf8")).not.toContain("access-token");
});

test("a first server is added, used and removed although Pi's own /mcp is loaded", async () => {
	const box = await sandbox({ only: ["mcp"], settings: { extensions: [] } });
	const rpc = startRpc(box, { answer: () => "Not now" });
	await rpc.prompt();
	expect(await rpc.command("/mcp")).toContain("No MCP servers configured");
	expect(await rpc.command(`/mcp add a ${JSON.stringify(fixture())}`)).toContain("Added a");
	box.model.play([use("a_args")]);
	expect((await rpc.prompt())[0].text).toBe("{}");
	expect(await rpc.command("/mcp")).toMatch(/\na +running/);
	expect(await rpc.command("/mcp remove a")).toContain("Removed a");
});

test("a script of this project is saved by its whole path, and a folder is not", async () => {
	const box = await sandbox({ only: ["mcp"], files: { "tools/server.mjs": readFileSync(fixture().args[0]) } });
	expect(await startRpc(box).command("/mcp add mine node tools/server.mjs {} .")).toContain("Added mine");
	const { args } = parseJsonc(readFileSync(box.path(USER), "utf8")).mcpServers.mine;
	expect(args).toEqual([box.path("tools/server.mjs"), "{}", "."]);
});
