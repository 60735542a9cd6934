/** Pages built by scripts, in a real Chromium. Every name leads to a loopback server of the test's own. */
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import {
	mkdirSync,
	mkdtempSync,
	readdirSync,
	readFileSync,
	rmSync,
	symlinkSync,
	utimesSync,
	writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findBrowser } from "../../src/web/browser/executable.ts";
import { thirdParty } from "../harness/third-party.ts";
import { call, loopback, sandbox, startRpc } from "../support.ts";
import { html, internet, json, redirect } from "./support.ts";

const ON = { fetch: { browser: true, timeoutMs: 60_000 } };
const FILLER = "These words make the page long enough to count as done. ".repeat(5);
const file = (type: string, ...path: string[]) => ({
	body: readFileSync(join(...path)),
	headers: { "content-type": type },
});
/** A shell whose module `script` can `show` a text. */
const app = (script: string) =>
	html(`<!doctype html><title>App</title><div id="root"></div><script type="module">
	const show = (text) => { root.innerHTML = "<p>" + text + "<p>${FILLER}" };
	${script}</script>`);

/** A temporary folder for the browser's profile, whose name also marks its processes. */
function watchLeftovers() {
	const folder = mkdtempSync(join(tmpdir(), "pi-b-"));
	onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
	const processes = () =>
		execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" })
			.split("\n")
			.filter((line) => line.includes(folder));
	return { folder, processes, files: () => readdirSync(folder) };
}

describe.skipIf(!findBrowser() || process.platform === "win32")("in the user's browser", { timeout: 120_000 }, () => {
	test("Swagger UI gives its operations, and a link to one opens it", async () => {
		const dist = thirdParty("swagger-ui-dist", "5.36.0");
		const limit = { name: "limit", in: "query", description: "At most 37 pets", schema: { type: "integer" } };
		const get = { tags: ["pets"], operationId: "list", summary: "List all pets", parameters: [limit], responses: {} };
		const post = { tags: ["pets"], summary: "Adopt a pet", responses: {} };
		const spec = { openapi: "3.0.0", info: { title: "Pet shop", version: "1" }, paths: { "/pets": { get, post } } };
		const routes = {
			"api.test/": file("text/html", dist, "index.html"),
			"api.test/swagger-initializer.js": {
				body: readFileSync(join(dist, "swagger-initializer.js"), "utf8").replace(/url: ".*"/, 'url: "spec.json"'),
			},
			"api.test/spec.json": json(spec),
			"api.test": ({ url }) =>
				/\.(js|css)$/.test(url.pathname)
					? file(url.pathname.endsWith("css") ? "text/css" : "text/javascript", dist, url.pathname)
					: { status: 404 },
		};
		const net = await internet(routes, { web: ON });
		const page = await net.fetch("https://api.test/");
		expect(page.content).toMatch(/Pet shop.*GET.*\/pets.*List all pets.*POST.*Adopt a pet/s);
		const opened = await net.fetch("https://api.test/#/pets/list");
		expect(opened.content).toContain("At most 37 pets");
		// The browser's calls to its maker were neither resolved nor dialled.
		expect(new Set(net.resolved)).toEqual(new Set(["api.test"]));
	});

	test("Docsify gives the page of each route, from the section that is named", async () => {
		const routes = {
			"docs.test/": html(
				'<!doctype html><meta charset="utf-8"><div id="app"></div><script src="//cdn.test/d.js"></script>',
			),
			"cdn.test": file("text/javascript", thirdParty("docsify", "5.1.0"), "dist/docsify.min.js"),
			"docs.test/README.md": `# Home\n\n${FILLER}`,
			"docs.test/guide.md": `# Guide\n\n${FILLER}\n\n## Setup\n\n\`\`\`js\nrun("é");\n\`\`\`\n\n| A | B |\n|-|-|\n| 1 | 2 |`,
		};
		const net = await internet(routes, { web: ON });
		expect((await net.fetch("http://docs.test/")).content).toMatch(/^# .*Home/);
		const { content, notes } = await net.fetch("http://docs.test/#/guide?id=setup");
		expect(content).toMatch(/^## .*Setup.*```js\nrun\("é"\);\n```.*\| ?1 ?\| ?2 ?\|/s);
		expect(notes).toEqual([expect.stringContaining("run in the user's browser")]);
	});

	test("cookies, POSTs, redirects, credentials, workers, dialogs and shadow trees work", async () => {
		const routes = {
			"a.test/start": { status: 302, headers: { location: "/", "set-cookie": "id=7" } },
			"a.test/": app(`alert("Welcome");
				const posted = await (await fetch("/old", { method: "POST", body: "é" })).text();
				const { data } = await new Promise((done) => { new Worker("/worker.js").onmessage = done });
				show(posted + " " + data + "<p id=host>");
				host.attachShadow({ mode: "open" }).innerHTML = "In the shade";`),
			"a.test/old": { status: 307, headers: { location: "/api" } },
			"a.test/api": ({ method, body, headers }) => `${method} ${body} ${headers.cookie} ${headers.authorization}`,
			"a.test/worker.js": {
				body: 'fetch("https://b.test/").then((reply) => reply.text()).then(postMessage)',
				headers: { "content-type": "text/javascript" },
			},
			"b.test": ({ headers }) => ({
				body: `${headers.cookie} ${headers.authorization}`,
				headers: { "access-control-allow-origin": "*" },
			}),
		};
		const net = await internet(routes, { web: ON });
		const { content } = await net.fetch("https://me:pw@a.test/start");
		expect(content).toContain(`POST é id=7 Basic ${btoa("me:pw")} undefined undefined`);
		expect(content).toContain("In the shade");
		expect(net.requests.filter(({ url }) => url.href === "http://a.test/")).toHaveLength(1);
	});

	test("a page whose menu comes first is waited for, and a killed Pi's old profile is removed", async () => {
		const script = `show("Loading…"); setTimeout(() => show("Here at last"), 1200)`;
		const net = await internet({ "a.test": app(script) }, { web: ON });
		const { folder, files } = watchLeftovers();
		const kept = ["of-another-program", "pi-essentials-browser-in-use"];
		for (const name of [...kept, "pi-essentials-browser-old"]) {
			mkdirSync(join(folder, name));
			if (!name.endsWith("in-use")) utimesSync(join(folder, name), 0, 0);
		}
		vi.stubEnv("TMPDIR", folder);
		expect((await net.fetch("a.test")).content).toContain("Here at last");
		expect(files()).toEqual(kept);
	});

	test("a page reaches no private host by any means, downloads nothing and leaves nothing", async () => {
		const inner = await loopback((_request, response) => response.end("private"));
		const stun = createSocket("udp4").bind(0, "127.0.0.1");
		await once(stun, "listening");
		onTestFinished(() => void stun.close());
		const contacts: string[] = [];
		inner.server.on("connection", () => contacts.push("tcp"));
		stun.on("message", () => contacts.push("udp"));
		const routes = {
			"a.test/": app(`const url = "${inner.url}/";
				const ended = (target) => new Promise((done) => { target.onload = target.onerror = target.onmessage = done });
				const add = (tag, fields) => document.head.appendChild(Object.assign(document.createElement(tag), fields));
				add("link", { rel: "preconnect", href: url });
				add("a", { href: "/file.zip", download: "file.zip" }).click();
				navigator.sendBeacon(url);
				open(url);
				const urls = ["stun:127.0.0.1:${stun.address().port}", "turn:${inner.host}?transport=tcp"];
				const peer = new RTCPeerConnection({ iceServers: [{ urls, username: "a", credential: "b" }] });
				peer.createDataChannel("a");
				await peer.setLocalDescription();
				const worker = new Blob(["fetch('" + url + "').catch(() => postMessage(0))"]);
				await Promise.allSettled([
					fetch(url), fetch("/hop"), fetch("http://inner.test/"), fetch("http://allowed.test/"),
					ended(add("script", { src: url })), ended(add("img", { src: url })), ended(add("iframe", { src: url })),
					ended(new WebSocket("ws://${inner.host}")), ended(new Worker(URL.createObjectURL(worker))),
				]);
				show("All tried");`),
			"a.test/hop": redirect(inner.url),
			"a.test/file.zip": { body: "PK", headers: { "content-disposition": "attachment" } },
		};
		const dns = { "inner.test": ["127.0.0.1"], "allowed.test": ["127.0.0.1"] };
		const choose = vi.fn();
		const net = await internet(routes, { web: { ...ON, allowedHosts: ["allowed.test"] }, dns, choose });
		const leftovers = watchLeftovers();
		for (const name of ["TMPDIR", "HOME"]) vi.stubEnv(name, leftovers.folder);
		const { content, notes } = await net.fetch("http://a.test/");
		expect(content).toContain("All tried");
		expect(notes.at(-1)).toMatch(/^Some of its requests failed. Blocked/);
		expect([contacts, new Set(net.hosts()), choose.mock.calls]).toEqual([[], new Set(["a.test"]), []]);
		expect(leftovers.files()).toEqual([]);
		await expect.poll(leftovers.processes).toEqual([]);
	});

	test("the browser itself opens no connection, and starts no mail program", async () => {
		const net = await internet({ "a.test": app('location = "mailto:a@a.invalid"') }, { web: ON });
		const { folder, files } = watchLeftovers();
		const script = (name: string, line: string) =>
			writeFileSync(join(folder, name), `#!/bin/sh\n${line}`, { mode: 0o700 });
		script("browser", `exec "${findBrowser()}" --log-net-log="${folder}/net.json" "$@"`);
		script("xdg-email", `touch "${folder}/mailed"`);
		vi.stubEnv("CHROME_PATH", join(folder, "browser"));
		vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
		await expect(net.fetch("a.test")).rejects.toThrow("The page led to one that failed");
		expect(files()).not.toContain("mailed");
		const log = readFileSync(join(folder, "net.json"), "utf8");
		expect([log.includes("a.test"), log.match(/"address":"[^"]*"/g)]).toEqual([true, null]);
	});

	test("the browser's environment has no secret, whether its name or its value shows it", async () => {
		const net = await internet({ "a.test": app('show("Drawn")') }, { web: ON });
		const { folder } = watchLeftovers();
		const script = `#!/bin/sh\nenv | grep ^APP_ > "${folder}/env"\nexec "${findBrowser()}" "$@"`;
		writeFileSync(join(folder, "browser"), script, { mode: 0o700 });
		vi.stubEnv("CHROME_PATH", join(folder, "browser"));
		const variables = { APP_TOKEN: "abc", APP_DATABASE: "postgres://me:abc@db.invalid/", APP_MODE: "test" };
		for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
		await net.fetch("a.test");
		expect(readFileSync(join(folder, "env"), "utf8")).toBe("APP_MODE=test\n");
	});

	test("a dev server's page reaches the hosts that the user allowed, and a public page that it leads to does not", async () => {
		const routes = {
			"localhost:5173/": app('show(await (await fetch("http://localhost:8080/")).text())'),
			"localhost:5173/away": app('location = "http://a.test/"'),
			"a.test": app('show(await fetch("http://localhost:8080/").catch(() => "Refused"))'),
			"localhost:8080": { body: "From the API", headers: { "access-control-allow-origin": "*" } },
		};
		const choose = async (_question, options) => options[0];
		const net = await internet(routes, { web: ON, dns: { localhost: ["127.0.0.1"] }, choose });
		await net.fetch("localhost:8080");
		expect((await net.fetch("localhost:5173")).content).toContain("From the API");
		expect((await net.fetch("localhost:5173/away")).content).toContain("Refused");
	});

	test("at the deadline a page that still loads gives what it has, and one that hangs is an error", async () => {
		const routes = {
			"a.test/": app('show("So far"); fetch("/never")'),
			"a.test/never": () => undefined,
			"b.test/": app("for (;;);"),
		};
		const net = await internet(routes, { web: { fetch: { browser: true, timeoutMs: 6000 } } });
		const leftovers = watchLeftovers();
		vi.stubEnv("TMPDIR", leftovers.folder);
		expect((await net.fetch("a.test")).text).toMatch(/still loading after 6 s.*So far/s);
		await expect(net.fetch("b.test")).rejects.toThrow(/^JavaScript shell.*No browser read it. Timed out/s);
		await expect.poll(leftovers.processes).toEqual([]);
	});

	test.each([
		["shows nothing", 'new WebSocket("wss://a.test/")', "showed nothing more. It uses a WebSocket"],
		["goes to a private host", 'location = "http://inner.test/"', "led to one that failed. Blocked"],
		["goes to a missing page", 'location = "/gone"', "HTTP 404"],
	])("a page that %s is an error", async (_name, script, message) => {
		const routes = { "a.test/": app(script), "a.test/gone": { ...html(`<p>${FILLER}`), status: 404 } };
		const net = await internet(routes, { web: ON, dns: { "inner.test": ["127.0.0.1"] } });
		await expect(net.fetch("a.test")).rejects.toThrow(message);
	});

	test.each(["abort", "kill"])("no process is left after Pi's %s", async (ending) => {
		let isRunning = false;
		const site = await loopback((request, response) => {
			if (request.url === "/never") isRunning = true;
			else response.setHeader("content-type", "text/html").end(app('fetch("/never")').body);
		});
		const leftovers = watchLeftovers();
		// Without its cache, Pi would compile the whole package again.
		symlinkSync(join(tmpdir(), "jiti"), join(leftovers.folder, "jiti"));
		const web = { ...ON, allowedHosts: [site.host] };
		const box = await sandbox({ only: ["web"], config: { web }, env: { TMPDIR: leftovers.folder } });
		const rpc = startRpc(box);
		box.model.play([call("web_fetch", { url: site.url })]);
		await rpc.send({ type: "prompt", message: "go" });
		await expect.poll(() => isRunning, { timeout: 90_000 }).toBe(true);
		expect(leftovers.processes()).not.toEqual([]);
		if (ending === "kill") rpc.child.kill("SIGKILL");
		else await rpc.send({ type: "abort" });
		await expect.poll(leftovers.processes, { timeout: 30_000 }).toEqual([]);
	});
});
