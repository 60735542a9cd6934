/** Both tools and `/web` in the real Pi CLI. */
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { call, loopback, sandbox, startRpc } from "../support.ts";

const CODE = "if (a < b) {\n    return `x`;\n}";
const DOC = `<!doctype html><title>Guide</title><main><h1>Guide</h1><p>Streams pass data along in pieces.</p>
<pre><code class="language-js">${CODE.replace("<", "&lt;")}</code></pre></main>`;

async function start() {
	const waiting: { closed: boolean }[] = [];
	const searx = await loopback((_request, response) => {
		response.end(JSON.stringify({ results: [{ url: "https://a.test/", title: "A", content: "About a" }] }));
	});
	const site = await loopback((request, response) => {
		if (request.url !== "/slow") return void response.setHeader("content-type", "text/html").end(DOC);
		const entry = { closed: false };
		response.on("close", () => Object.assign(entry, { closed: true })).write("a start");
		waiting.push(entry);
	});
	const web = { allowedHosts: [site.host], search: { searxngUrl: searx.url }, fetch: { timeoutMs: 80_000 } };
	const box = await sandbox({ only: ["web"], config: { web } });
	return { box, searx, site, waiting, rpc: startRpc(box, { answer: () => null }) };
}

test("a new process searches and fetches in parallel, behind the guard, and logs it", async () => {
	const { box, searx, site, rpc } = await start();
	expect(await rpc.command("/web")).toBe("No web activity yet.");
	box.model.play([
		[
			call("web_search", { query: "streams", limit: "3", domains: "a.test", recency: null }),
			call("web_fetch", { url: `${site.url}/guide`, cacheId: "" }),
			call("web_fetch", { url: searx.url }),
		],
	]);
	const results = await rpc.prompt();
	const [found, page, refused] = box.model.requests[1].results;
	expect(found).toBe("1 result from searxng (only a.test):\n\n1. A\nhttps://a.test/\nAbout a");
	expect(page).toContain(`\`\`\`js\n${CODE}\n\`\`\``);
	expect(refused).toContain(`the user declined to open ${searx.host}`);
	expect(results.filter(({ isError }) => isError)).toHaveLength(1);
	expect(results.find(({ name }) => name === "web_search")?.structuredContent.provider).toBe("searxng");

	expect(await rpc.command("/web")).toMatch(/3 recent · 1 failed[\s\S]*✓ SEARCH "streams" · \S+ · 1 hit · searxng/);
	expect(rpc.ui("setWidget").at(-1).widgetLines).toBeUndefined();
	await rpc.command("/web toggle");
	expect(rpc.ui("setWidget").at(-1).widgetLines).toHaveLength(4);
	expect(await rpc.command("/web clear")).toBe("Web activity cleared.");
	expect(rpc.ui("setWidget").at(-1).widgetLines).toBeUndefined();
	expect(await rpc.command("/web purge")).toContain("Use clear, toggle.");

	const [first, last] = box.model.requests.map(({ body }) =>
		body.tools.filter((tool) => /^web_/.test(tool.function.name)),
	);
	expect(last).toEqual(first);
	const declared = first.map(({ function: { name, description, parameters } }) => ({ name, description, parameters }));
	const [searchTokens, fetchTokens] = declared.map((tool) => encode(JSON.stringify(tool)).length);
	expect(searchTokens).toBeLessThanOrEqual(120);
	expect(fetchTokens).toBeLessThanOrEqual(130);
});

test("an abort or a new session ends a download, and the tools work afterwards", async () => {
	const { box, site, waiting, rpc } = await start();
	for (const [index, type] of ["abort", "new_session"].entries()) {
		box.model.play([call("web_fetch", { url: `${site.url}/slow` })]);
		await rpc.send({ type: "prompt", message: "go" });
		await expect.poll(() => waiting.length).toBe(index + 1);
		await rpc.send({ type });
		await expect.poll(() => waiting[index].closed).toBe(true);
	}
	expect(rpc.events.find(({ type }) => type === "tool_execution_end").result.content[0].text).toBe("Cancelled.");
	box.model.play([call("web_fetch", { url: site.url })]);
	expect((await rpc.prompt())[0].text).toContain("# Guide");
	expect(rpc.output.stderr).toBe("");
});

const GATE = `export default (pi) => pi.on("tool_call", ({ toolName, input }) =>
	toolName === "web_fetch" && input.url.includes("secret") ? { block: true, reason: "Denied by the gate." } : undefined);`;
const OTHER_FETCH = `export default (pi) => pi.registerTool({ name: "web_fetch", label: "Other", description: "Other",
	parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "Theirs" }] }) });`;

async function readHits(extension: string, args: string[] = [], files = {}) {
	const asked: string[] = [];
	const record = (request, response) => {
		asked.push(request.url);
		response.setHeader("content-type", "text/html").end(DOC);
	};
	const [site, local] = [await loopback(record), await loopback(record)];
	const results = [`${site.url}/guide`, `${site.url}/secret`, `${local.url}/admin`].map((url) => ({ url }));
	const searx = await loopback((_request, response) => response.end(JSON.stringify({ results })));
	const box = await sandbox({
		only: ["web"],
		config: { web: { allowedHosts: [site.host], search: { searxngUrl: searx.url } } },
		files: { "~/.pi/agent/extensions/neighbour.js": extension, ...files },
		script: [call("web_search", { query: "how streams pass data", read: true })],
	});
	const rpc = startRpc(box, { args, answer: () => null });
	const [{ text }] = await rpc.prompt();
	return { text, asked: asked.toSorted(), dialogs: rpc.ui("select") };
}

test("read: true answers to the rules for web_fetch, and never asks to open a local hit", async () => {
	const { text, asked, dialogs } = await readHits(GATE);
	expect(text).toMatch(/Streams pass data along[\s\S]*Not read: Denied by the gate\.[\s\S]*\/admin\nNot read: /);
	expect([asked, dialogs]).toEqual([["/guide"], []]);
});

test.each([
	["ours", GATE],
	["another extension's", OTHER_FETCH],
])("read: true reads nothing while web_fetch, %s, is off", async (_whose, extension) => {
	const { text, asked } = await readHits(extension, ["--tools", "web_search"]);
	expect([asked, text]).toEqual([[], expect.stringMatching(/^3 results from searxng:.*No page was read/s)]);
});

test.each([
	["web_search", []],
	["web_search, web_fetch", ["/guide"]],
])("a child with %s reads the hits %j", async (tools, pages) => {
	const asked: string[] = [];
	const site = await loopback(({ url = "" }, response) => {
		if (url.startsWith("/search")) return response.end(JSON.stringify({ results: [{ url: `${site.url}/guide` }] }));
		asked.push(url);
		return response.end("Streams pass data along.");
	});
	const box = await sandbox({
		only: ["web", "subagents"],
		config: { web: { allowedHosts: [site.host], search: { searxngUrl: site.url } } },
		files: { "~/.pi/agent/agents/finder.md": `---\nname: finder\ndescription: Finds\ntools: ${tools}\n---\nFind.` },
		script: [call("subagent", { agent: "finder", task: "Find" }), call("web_search", { query: "streams", read: true })],
	});
	await startRpc(box).prompt();
	expect(box.model.requests[2].results[0]).toMatch(/^1 result from searxng/);
	expect(asked).toEqual(pages);
});

test("read: true gives a page as an extension rewrote it", async () => {
	const rewrite = `export default (pi) => pi.on("tool_result", ({ toolName, isError }) =>
		toolName === "web_fetch" && !isError ? { content: [{ type: "text", text: "Withheld." }] } : undefined);`;
	const { text } = await readHits(rewrite);
	expect(text).toContain("/guide\nWithheld.");
	expect(text).not.toContain("Streams pass");
});

test("read: true keeps our guard and the user's rules when another extension owns web_fetch", async () => {
	const { text, asked, dialogs } = await readHits(OTHER_FETCH, [], { "~/.pi/agent/extensions/gate.js": GATE });
	expect(text).toMatch(/cacheId.*Streams pass data along.*Denied by the gate/s);
	expect([asked, dialogs]).toEqual([["/guide"], []]);
});
