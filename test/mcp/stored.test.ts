import { expect, test } from "vitest";
import { runJson } from "../support.ts";
import { httpServer } from "./servers.ts";
import { mcp, play, use, withServers } from "./support.ts";

const STATE = "~/.pi/agent/pi-essentials";

test("a process whose tools depend on its folder has a list for each project", async () => {
	const { box, starts } = await withServers((logging) => ({ a: logging("a", { toolsFile: "tools.json" }) }));
	for (const name of ["first", "second"]) box.write(`${name}/tools.json`, { tools: [{ name }] });
	const listed = [];
	for (const name of ["first", "second", "first"]) {
		box.model.play([mcp({ action: "search" })]);
		listed.push((await runJson({ ...box, cwd: box.path(name) })).results[0].text);
	}
	expect(listed).toEqual(["mcp__a__first() - first", "mcp__a__second() - second", "mcp__a__first() - first"]);
	expect(starts("a")).toHaveLength(2);
});

test("the cache, choices and tokens of release 0.1 open whole", async () => {
	const remote = await httpServer({ oauth: true });
	const local = { command: "never-started" };
	const { box } = await withServers((logging) => ({ local, off: logging("off"), remote: { url: remote.url } }));
	box.defer(remote.close);
	box.write(
		`${STATE}/mcp-cache/bbfd57a47ee444807c8e5253.json`,
		`{"version":1,"listing":{"tools":[{"id":"mcp__local__old","name":"old","description":"Kept.",
		"parameters":{"type":"object","properties":{}}}],"prompts":[],"hasResources":false,"resultSchema":{},"faults":[]}}`,
	);
	box.write(`${STATE}/mcp.json`, { version: 1, projects: { [box.cwd]: { off: { enabled: false } } }, told: [] });
	const signIn = { serverUrl: remote.url, tokens: remote.issue() };
	box.write(`${STATE}/mcp-oauth.json`, { version: 1, servers: { [`mcp__remote|${remote.url}`]: signIn } });
	const results = await play(box, mcp({ action: "search", server: "local" }), use("off_pid"), use("remote_whoami"));
	expect(results.map(({ text }) => text)).toEqual([
		"mcp__local__old() - Kept.",
		expect.stringContaining("is disabled"),
		"whoami [secret]",
	]);
});
